#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include <initializer_list>
#include <optional>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/core/parallel.h"

namespace at::cpu::onednn {

/// The CPU engine, shared by all threads.
const dnnl::engine& engine();

/// Whether oneDNN may use these instructions here.
bool has_isa(dnnl::cpu_isa isa);

/// Runs `work` with our number of threads, and turns oneDNN's errors into ones that name `op`.
void reporting_errors(const char* op, function_ref<void()> work);

/// Attributes that make the caller supply a primitive's working memory. Only then may several
/// threads run one primitive at once.
dnnl::primitive_attr user_scratchpad();

/// A primitive divides its work, and sizes its scratchpad, for the threads at its creation. So this
/// belongs in the key of a cache.
inline int planned_threads() { return in_parallel_region() ? 0 : get_num_threads(); }

/// A primitive together with the reorders between its layouts and ours, ready to run on any thread.
class ReadyPrimitive {
 public:
  /// An argument of the primitive, such as `DNNL_ARG_SRC`, and the layout in which we hold it.
  struct Operand {
    int argument;
    dnnl::memory::desc layout;
    bool is_output = false;
  };

  ReadyPrimitive(const dnnl::primitive_desc& description, const std::vector<Operand>& operands);

  /// Runs on the memory of the operands, in the constructor's order. Any further pointers are
  /// unused.
  void run(std::initializer_list<const void*> data) const;

 private:
  struct Step {
    dnnl::primitive primitive;
    dnnl::memory::desc scratchpad;
  };

  struct Binding {
    Operand operand;
    dnnl::memory::desc native_layout;
    std::optional<Step> reorder;
  };

  Step main_;
  std::vector<Binding> bindings_;
};

}  // namespace at::cpu::onednn
