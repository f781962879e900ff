#include "taper/aten/cpu/convolution/onednn_primitive.h"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "taper/aten/core/error.h"
#include "taper/aten/core/small_vector.h"
#include "taper/aten/cpu/scratch.h"

namespace at::cpu::onednn {
namespace {

using Arguments = SmallVector<dnnl_exec_arg_t>;

Scratch<std::byte> allocate_for(const dnnl::memory::desc& layout) {
  return Scratch<std::byte>(static_cast<int64_t>(layout.get_size()));
}

}  // namespace

const dnnl::engine& engine() {
  // Never destroyed, since other threads and static destructors may still run ops at exit.
  static const auto* const kEngine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *kEngine;
}

bool has_isa(dnnl::cpu_isa isa) {
  const auto bits = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

void reporting_errors(const char* op, function_ref<void()> work) {
  init_num_threads();
  try {
    work();
  } catch (const dnnl::error& error) {
    TORCH_CHECK(false, op, ": oneDNN failed: ", error.what());
  }
}

dnnl::primitive_attr user_scratchpad() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

ReadyPrimitive::ReadyPrimitive(const dnnl::primitive_desc& description,
                               const std::vector<Operand>& operands)
    : main_{dnnl::primitive(description), description.scratchpad_desc()} {
  for (const Operand& operand : operands) {
    Binding binding = {
        operand, description.query_md(dnnl::query::exec_arg_md, operand.argument), {}};
    if (binding.native_layout != operand.layout) {
      const auto& from = operand.is_output ? binding.native_layout : operand.layout;
      const auto& to = operand.is_output ? operand.layout : binding.native_layout;
      const dnnl::reorder::primitive_desc reorder(engine(), from, engine(), to, user_scratchpad());
      binding.reorder = {dnnl::reorder(reorder), reorder.scratchpad_desc()};
    }
    bindings_.push_back(std::move(binding));
  }
}

void ReadyPrimitive::run(std::initializer_list<const void*> data) const {
  dnnl::stream stream(engine());
  // The C++ interface takes the arguments as a hash map, which is slow to make for a small product.
  const auto execute = [&](const Step& step, Arguments arguments) {
    const Scratch<std::byte> bytes = allocate_for(step.scratchpad);
    const dnnl::memory scratchpad(step.scratchpad, engine(), bytes.data());
    arguments.push_back({DNNL_ARG_SCRATCHPAD, scratchpad.get()});
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(step.primitive.get(), stream.get(),
                               static_cast<int>(arguments.size()), arguments.data()),
        "could not execute a primitive");
    stream.wait();
  };

  SmallVector<dnnl::memory> ours;
  Arguments native;
  std::vector<std::pair<dnnl::memory, Scratch<std::byte>>> buffers;
  const auto* pointer = data.begin();
  for (const auto& [operand, native_layout, reorder] : bindings_) {
    // oneDNN's memory objects have no const form.
    ours.push_back(dnnl::memory(operand.layout, engine(), const_cast<void*>(*pointer++)));
    native.push_back({operand.argument, ours.back().get()});
    if (!reorder) continue;
    Scratch<std::byte> bytes = allocate_for(native_layout);
    const dnnl::memory reordered(native_layout, engine(), bytes.data());
    buffers.emplace_back(reordered, std::move(bytes));
    native.back().memory = reordered.get();
    if (!operand.is_output) {
      execute(*reorder, {{DNNL_ARG_FROM, ours.back().get()}, {DNNL_ARG_TO, reordered.get()}});
    }
  }
  execute(main_, native);
  for (size_t i = 0; i < bindings_.size(); ++i) {
    const auto& [operand, native_layout, reorder] = bindings_[i];
    if (reorder && operand.is_output) {
      execute(*reorder, {{DNNL_ARG_FROM, native[i].memory}, {DNNL_ARG_TO, ours[i].get()}});
    }
  }
}

}  // namespace at::cpu::onednn
