"""Emits `at::internal`: for each form of an op, the way from its arguments to its kernel."""

from . import cpp, lowering, public_api
from .model import Family, Form, Op, camel_case, mentions
from .signature import Argument


def emit(family: Family) -> str:
    slots, functions = [], []
    for op in family.ops:
        if op.has_kernel:
            slots.append(f"constinit decltype(kernels::{op.id}) kernels::{op.id}({_written(op)});")
        for form in op.recorded_forms:
            slot = f"recorders::{op.id}{form.value}"
            slots.append(f"decltype({slot}) {slot};")
        if op.kind == "pointwise":
            functions.append(_pointwise_description(op))
        # A functional lowering may call the in-place one.
        for form in reversed(op.forms):
            functions += lowering.functions(op, form, _via_functional)
        for form in op.forms:
            body = [
                _interception(op, form),
                *_mutability_checks(op, form),
                *lowering.before_autograd(op, form),
                *_autograd_branch(op, form),
                *lowering.after_autograd(op, form),
                *_BODIES.get(op.kind, _primitive)(op, form),
            ]
            functions += cpp.block(
                cpp.internal_head(op, form, f"internal::{op.id}{form.value}"), body
            )
    return cpp.source(
        [
            f"aten/ops/{family.name}/ops.gen.h",
            f"aten/ops/{family.name}/shapes.gen.h",
            "aten/ops/op_forms.h",
            *family.own_headers("shapes.h", "composites.h"),
            *lowering.headers(family),
        ],
        ['#pragma GCC diagnostic ignored "-Wunused-parameter"', ""],
        cpp.namespace("at", [*slots, "", *functions, "", *public_api.definitions(family)]),
    )


def _written(op: Op) -> str:
    """A C++ literal with a bit set for each argument of the kernel that it writes to."""
    written = [*(True for _ in op.results), *(argument.written for argument in op.arguments)]
    return bin(sum(1 << k for k, is_written in enumerate(written) if is_written))


def _targets(op: Op, form: Form) -> list[str]:
    """The caller's tensors that receive the results."""
    return {Form.FUNCTIONAL: [], Form.INPLACE: ["self"], Form.OUT: op.destinations}[form]


def _interception(op: Op, form: Form) -> str:
    arguments = (argument.name for argument in cpp.internal_arguments(op, form))
    passed = ", ".join(["own_name", f"&internal::{op.id}{form.value}", *arguments])
    test = f'const char* const own_name = "{op.name}{form.value}"; intercepts(own_name)'
    return f"if ({test}) [[unlikely]] return intercept({passed});"


def _mutability_checks(op: Op, form: Form) -> list[str]:
    written = (*_targets(op, form), *(tensor.name for tensor in op.tensors if tensor.written))
    return [f'check_mutable("{op.name}{form.value}", {tensor});' for tensor in written]


def _autograd_branch(op: Op, form: Form) -> list[str]:
    """Hands the call to autograd, or refuses it, when a tensor that matters is tracked."""
    name = f'"{op.name}{form.value}"'
    lines = [
        f'if (tracks({t.name})) refuse_derivative({name}, "{t.name}", {t.name});'
        for t in op.tensors
        if op.grad == "refuse" or t.written or t.name in op.constant
    ]
    differentiable = [tensor.name for tensor in op.differentiable_inputs]
    if form is Form.OUT:
        if len(op.destinations) > 1:
            lines.append(f"check_distinct({name}, {{{', '.join(op.destinations)}}});")
        lines += [
            f"if (tracks({tensor})) refuse_out({name}, {tensor});"
            for tensor in (*op.destinations, *differentiable)
        ]
    elif form in op.recorded_forms:
        if form is Form.INPLACE and "self" not in differentiable:
            differentiable.append("self")
        # A view finds its tangent through its base, so only reverse mode has work to do.
        test = "records" if op.kind == "view" else "tracks"
        call = f"recorders::{op.id}{form.value}({cpp.names(op.arguments)})"
        lines.append(f"if ({test}({', '.join(differentiable)})) return {call};")
    return lines


def _form_constant(form: Form) -> str:
    return "WriteForm::kInPlace" if form is Form.INPLACE else "WriteForm::kOut"


def _composite(op: Op, form: Form) -> list[str]:
    if form is Form.FUNCTIONAL:
        return _composite_value(op)
    naming = [f"name_write(self, {op.node_name});"] if form is Form.INPLACE and op.node else []
    if form is Form.INPLACE and op.own_inplace:
        return [f"composite::{op.id}_({cpp.names(op.arguments)});", *naming]
    return [*_via_functional(op, form), *naming]


def _via_functional(op: Op, form: Form) -> list[str]:
    # The ops inside may save `self` for backward, and it is about to be overwritten.
    original = f"records({cpp.names(op.tensors)}) ? self.clone() : self"
    replaced = {"self": original} if form is Form.INPLACE else {"options": "out.options()"}
    passed = (replaced.get(argument.name, argument.name) for argument in op.arguments)
    targets = _targets(op, form)
    value = f"internal::{op.id}({', '.join(passed)})"
    computed = "computed" if len(targets) == 1 else f"[{', '.join(f'new_{t}' for t in targets)}]"
    sources = "computed" if len(targets) == 1 else ", ".join(f"new_{t}" for t in targets)
    written = ", ".join(targets)
    return [
        f"const auto {computed} = {value};",
        f'write_back("{op.name}", {_form_constant(form)}, {{{written}}}, {{{sources}}});',
    ]


def _composite_value(op: Op) -> list[str]:
    lines = [f'[[maybe_unused]] const char* const op = "{op.name}";', "using namespace composite;"]
    lines += [f"{t.name}.defined_impl(op);" for t in op.tensors if t.type == "Tensor"]
    value = op.body or f"composite::{op.id}({cpp.names(op.arguments)})"
    if op.grad == "none":
        lines.append("const AutoDispatchBelowAutograd untracked;")
    if op.rules and not op.shares:
        value = f"standalone({value})"
    elif op.node and not op.rules:
        value = f"with_node_name({value}, {op.node_name})"
    if any(argument.name == "options" for argument in op.arguments):
        lines.append("const bool wants_grad = options.requires_grad();")
        lines.append("options = options.requires_grad(std::nullopt);")
        value = f"with_requires_grad({value}, wants_grad)"
    return [*lines, f"return {value};"]


def _shape_call(op: Op) -> tuple[list[str], str]:
    """The statements that a shape expression needs before it, and the expression."""
    context = [
        f'[[maybe_unused]] const char* const op = "{op.name}";',
        "using namespace at::shape;",
    ]
    return context, op.shape or f"at::shape::{op.id}({_kernel_arguments(op)})"


def _view(op: Op, form: Form) -> list[str]:
    context, geometry = _shape_call(op)
    context.append("self.defined_impl(op);")
    if form is Form.INPLACE:
        return [*context, f"restride(op, self, {geometry});"]
    change = f", {op.toggles or op.retypes}" if op.toggles or op.retypes else ""
    return [*context, f"return make_view(op, self, {geometry}{change});"]


def _pointwise_constant(op: Op) -> str:
    return f"k{camel_case(op.id)}Op"


def _pointwise_description(op: Op) -> str:
    def bits(chosen: list[str]) -> int:
        return sum(1 << i for i, a in enumerate(op.arguments) if a.name in chosen)

    parameters = [*op.parameters, *(a.name for a in op.arguments if a.type == "float")]
    categories = [*op.accepts, "complex"] if op.takes_as_is("complex") else op.accepts
    accepts = " | ".join(f"PointwiseOp::k{camel_case(category)}" for category in categories)
    return (
        f'constexpr PointwiseOp {_pointwise_constant(op)}{{"{op.name}", '
        f"&kernels::{op.kernel or op.id}, PointwiseOp::k{camel_case(op.dtype)}, {accepts}, "
        f"{bits(parameters)}, {bits(op.masks)}, {_pointwise_check(op)}}};"
    )


def _pointwise_check(op: Op) -> str:
    if op.check is None:
        return "nullptr"
    bindings = "".join(
        f"const auto& {a.name} = operands[{i}].{'tensor' if a.is_tensor else 'scalar'}(); "
        for i, a in enumerate(op.arguments)
        if mentions(op.check, a.name)
    )
    head = "[](const char* op, ArrayRef<Operand> operands, ScalarType compute)"
    return f"{head} {{ {bindings}{op.check}; }}"


def _pointwise(op: Op, form: Form) -> list[str]:
    def operand(argument: Argument) -> str:
        is_plain = argument.type in ("Tensor", "Scalar")
        return argument.name if is_plain else f"Scalar({argument.name})"

    call = f"{_pointwise_constant(op)}, {{{', '.join(map(operand, op.arguments))}}}"
    if form is Form.FUNCTIONAL:
        return [f"return run_pointwise({call});"]
    target = "self" if form is Form.INPLACE else "out"
    return [f"run_pointwise({call}, {target}, {_form_constant(form)});"]


def _kernel_arguments(op: Op) -> str:
    return ", ".join(f"{a.name}_bases" if a.is_list else a.name for a in op.arguments)


def _gather_inputs(op: Op, form: Form) -> list[str]:
    """Chooses the backend, and starts again with plain copies of inputs that have lazy bits."""
    lines = [f'Dispatch dispatch("{op.name}");']
    for tensor in op.tensors:
        add = "add_optional" if "?" in tensor.type else "add"
        if tensor.name in op.any_device:
            add = "add_from_anywhere"
        if tensor.is_list:
            lines.append(f"const TensorBases {tensor.name}_bases = bases_of({tensor.name});")
            lines.append(f"for (const Tensor& each : {tensor.name}) dispatch.{add}(each);")
        else:
            lines.append(f"dispatch.{add}({tensor.name});")
    plain = ", ".join(
        f"{'unresolvable(dispatch, ' if a.written else 'resolved('}{a.name})"
        if a.is_tensor
        else a.name
        for a in op.arguments
    )
    if form is Form.INPLACE:
        result = f"internal::{op.id}({plain})"
        again = f"write_back(dispatch.op(), WriteForm::kInPlace, {{self}}, {{{result}}})"
    else:
        leading = "".join(f"{name}, " for name in op.destinations) if form is Form.OUT else ""
        again = f"internal::{op.id}{form.value}({leading}{plain})"
    return [*lines, f"if (dispatch.has_lazy_bits()) [[unlikely]] return {again};"]


def _primitive(op: Op, form: Form) -> list[str]:
    context, shape = _shape_call(op)
    count = len(op.results)
    written = [tensor.name for tensor in op.tensors if tensor.written]
    lines = [*_gather_inputs(op, form), *context]
    lines.append(f"auto specs = {shape};" if count else f"{shape};")
    lines += [f"check_writable(op, {name});" for name in written]
    specs = ["specs"] if count == 1 else [f"specs[{i}]" for i in range(count)]
    outputs = [f"output{i}" for i in range(count)]

    if form is Form.FUNCTIONAL:
        for output, spec in zip(outputs, specs, strict=True):
            lines.append(f"Tensor {output} = allocate({spec}, dispatch.device(), op);")
        passed = outputs
        moved = ", ".join(f"std::move({output})" for output in outputs)
        finish = {0: [], 1: ["return output0;"]}.get(count, [f"return {{{moved}}};"])
    else:
        targets = _targets(op, form)
        read = [tensor.name for tensor in op.tensors if tensor.name not in targets]
        for output, spec, target in zip(outputs, specs, targets, strict=True):
            lines.append(
                f"Destination {output}(op, {_form_constant(form)}, {target}, "
                f"std::move({spec}), dispatch.device());"
            )
            lines += [f"{output}.keep_apart_from({name});" for name in read]
        passed = [f"{output}.open()" for output in outputs]
        finish = [f"{output}.commit();" for output in outputs]

    lines.append(f"kernels::{op.id}({', '.join(['dispatch', *passed, _kernel_arguments(op)])});")
    return [*lines, *(f"note_written({name});" for name in written), *finish]


_BODIES = {"composite": _composite, "view": _view, "pointwise": _pointwise}
