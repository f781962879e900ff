#include "taper/aten/core/grad_mode.h"

namespace c10::detail {

[[gnu::tls_model("initial-exec")]] __thread uint8_t disregarded_flags = kTangentFlag;

}  // namespace c10::detail
