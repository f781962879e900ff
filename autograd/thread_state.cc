#include "taper/autograd/thread_state.h"

#include <future>

#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/replay.h"
#include "taper/aten/ops/autocast.h"
#include "taper/aten/ops/observer.h"
#include "taper/autograd/pass_streams.h"

namespace torch::autograd {

[[gnu::tls_model("initial-exec")]] __thread ThreadState thread_state;

void continue_on_new_stack(function_ref<void()> task) {
  std::async(std::launch::async, [task, mode = c10::detail::disregarded_flags, state = thread_state,
                                  take = Take::current(), streams = current_streams(),
                                  observer = at::observer(),
                                  casts = at::autocast::Settings::current()] {
    const at::autocast::Guard as_before(casts);
    at::set_observer(observer);
    const MultiStreamGuard guard(streams);
    c10::detail::disregarded_flags = mode;
    thread_state = state;
    Take::current() = take;
    task();
  }).get();
}

}  // namespace torch::autograd
