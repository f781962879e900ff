"""Emits the table from which the Python module makes its functions, methods and operators.

Each form of an op gets one thunk, which reads its arguments by slot, and a list of parameters for
each way to call it. python/op_table.h has the types, and python/binding.cc is the one parser.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import cpp
from .model import Family, Form, Op
from .signature import Argument, Layer, TableError

# The family of python/overloads.toml, whose entries are only their bodies.
_OWN_FAMILY = "python"
_SUBMODULES = ("fft", "linalg", "special")
_METHODS = "Tensor"

# Overloads that exist for the sake of C++, or that python/overloads.toml replaces.
_LEFT_OUT_TYPES = {"Backend", "TypeMeta", "int32"}
_LEFT_OUT_IDS = {"stft", "to", "to_device"}

_KEYWORD_ONLY_TYPES = {"Generator?", "Layout?", "MemoryFormat", "MemoryFormat?", "ScalarType?"}
_KEYWORD_ONLY_NAMES = {"implicit", "indexing", "path", "stable"}
# Defaults that C++ cannot have, since a call would be ambiguous or a later argument has none.
_TOLERANCES = {"atol": "None", "rtol": "None"}
_MORE_DEFAULTS = {
    "clamp": {"min": "None"},
    "norm": {"p": "2"},
    **{f"conv{n}d": {"bias": "None", "stride": "1"} for n in (1, 2, 3)},
    **dict.fromkeys(("linalg_pinv", "linalg_matrix_rank"), _TOLERANCES),
}
# These take their tensors one by one as well as in a list.
_VARIADIC = set(
    "atleast_1d atleast_2d atleast_3d block_diag broadcast_tensors cartesian_prod chain_matmul "
    "einsum meshgrid".split()
)

# The method `add` is also `__add__`, and `add_` is `__iadd__`.
_OPERATORS = {
    **{name: name for name in "abs add eq ge gt le lt matmul mul ne neg pow sub".split()},
    "bitwise_and": "and",
    "bitwise_left_shift": "lshift",
    "bitwise_not": "invert",
    "bitwise_or": "or",
    "bitwise_right_shift": "rshift",
    "bitwise_xor": "xor",
    "div": "truediv",
    "floor_divide": "floordiv",
    "is_nonzero": "bool",
    "positive": "pos",
    "remainder": "mod",
}
_NO_INPLACE_OPERATOR = {"abs", "eq", "ge", "gt", "invert", "le", "lt", "ne", "neg"}

# By type in a table: its `Kind`, and the C++ type of its values or of its elements.
_KINDS = {
    "Tensor": ("kTensor", "Tensor"),
    "Tensor[]": ("kTensors", "Tensor"),
    "Tensor?[]": ("kOptionalTensors", "Tensor"),
    "Scalar": ("kNumber", "Scalar"),
    "Scalar[]": ("kNumbers", "Scalar"),
    "int": ("kInt", "int64_t"),
    "int[]": ("kInts", "int64_t"),
    "float": ("kFloat", "double"),
    "float[]": ("kFloats", "double"),
    "bool": ("kBool", "bool"),
    "bool[3]": ("kBools", "bool"),
    "str": ("kString", "std::string"),
    "ScalarType": ("kDtype", "ScalarType"),
    "Device": ("kDevice", "Device"),
    "Layout": ("kLayout", "Layout"),
    "MemoryFormat": ("kMemoryFormat", "MemoryFormat"),
    "Generator": ("kGenerator", "Generator"),
}

# What a `TensorOptions` argument stands for, in the order in which `Arguments::options` reads it.
_OPTIONS = (
    Argument("ScalarType?", "dtype", "None"),
    Argument("Layout?", "layout", "None"),
    Argument("Device?", "device", "None"),
    Argument("bool?", "requires_grad", "None"),
    Argument("bool?", "pin_memory", "None"),
)

_DEFAULTS = {
    "true": "True",
    "false": "False",
    "at::Reduction::Mean": "1",
    "MemoryFormat::Contiguous": "contiguous_format",
}

# By variant: the form, and whether it is a method.
_VARIANTS = {
    "function": (Form.FUNCTIONAL, False),
    "method": (Form.FUNCTIONAL, True),
    "inplace": (Form.INPLACE, True),
    "inplace_function": (Form.INPLACE, False),
    "out": (Form.OUT, False),
}


@dataclass(frozen=True)
class _Parameter:
    argument: Argument
    slot: int
    passing: str = "kPositional"

    def initializer(self) -> str:
        argument = self.argument
        kind, _ = _KINDS[argument.type.removesuffix("?")]
        takes_none = str(argument.type.endswith("?")).lower()
        default = "nullptr" if argument.default is None else _quoted(_in_python(argument.default))
        return (
            f'{{"{argument.name}", {kind}, {self.passing}, {takes_none}, {self.slot}, {default}}}'
        )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _in_python(default: str) -> str:
    return _DEFAULTS.get(default, default.replace("{", "[").replace("}", "]"))


def _read(argument: Argument, slot: int) -> str:
    """The expression with which a thunk reads an argument."""
    if argument.type == "TensorOptions":
        return f"a.options({slot}, {argument.default or '{}'})"
    if argument.type == "bool[3]":
        return f"a.mask<3>({slot})"
    plain = argument.type.removesuffix("?")
    if plain not in _KINDS:
        raise TableError(f"Python has no type for {argument.type}")
    accessor = "list" if plain.endswith("[]") else "get"
    if plain != argument.type and not argument.is_tensor:
        accessor = "optional_" + accessor
    return f"a.{accessor}<{_KINDS[plain][1]}>({slot})"


class _Call:
    """One form of an op: its thunk, and the parameters that fill the thunk's slots."""

    def __init__(self, op: Op, form: Form, *, is_own: bool) -> None:
        self.op, self.form, self.is_own = op, form, is_own
        self.thunk = f"call_{op.id}{form.value}"
        self.parameters: list[_Parameter] = []
        self.reads: list[str] = []
        if form is Form.OUT:
            count = len(op.results)
            self._add(Argument("Tensor" if count == 1 else "Tensor[]", "out"), "kKeyword")
            self.reads += [f"a.destination({index}, {count})" for index in range(count)]
        for argument in op.arguments:
            if form is Form.OUT and argument.name == "options":
                continue
            self.reads.append(_read(argument, len(self.parameters)))
            if argument.type == "TensorOptions":
                for option in _OPTIONS:
                    self._add(option, "kKeyword")
                continue
            more = _MORE_DEFAULTS.get(op.name, {})
            argument = replace(argument, default=more.get(argument.name, argument.default))
            by_name = argument.type in _KEYWORD_ONLY_TYPES or argument.name in _KEYWORD_ONLY_NAMES
            by_name |= more is _TOLERANCES and argument.name in more
            self._add(argument, "kKeyword" if by_name and not is_own else "kPositional")

    def _add(self, argument: Argument, passing: str) -> None:
        self.parameters.append(_Parameter(argument, len(self.parameters), passing))

    def definition(self) -> list[str]:
        op = self.op
        returns = op.signature.return_type if self.form is Form.FUNCTIONAL else "void"
        if self.is_own:
            named = zip(op.arguments, self.reads, strict=True)
            body = [f"{a.declaration(Layer.INTERNAL)} = {read};" for a, read in named]
            body.append(f"return {op.body};")
        else:
            body = [f"return internal::{op.id}{self.form.value}({', '.join(self.reads)});"]
        return cpp.block(f"{returns} {self.thunk}([[maybe_unused]] const Arguments& a)", body)

    def listed(self, *, is_method: bool) -> list[_Parameter]:
        """The parameters in Python's order and with its names."""

        def rank(parameter: _Parameter) -> tuple[bool, bool, bool]:
            name = parameter.argument.name
            return (
                not (is_method and name == "self"),
                parameter.passing == "kKeyword",
                name == "out",
            )

        listed = sorted(self.parameters, key=rank)
        positional = [p for p in listed if p.passing == "kPositional"]
        for index, parameter in enumerate(listed):
            argument = parameter.argument
            if argument.name == "self" and not is_method:
                listed[index] = replace(parameter, argument=replace(argument, name="input"))
            is_lone_shape = positional[is_method:] == [parameter] and argument.type == "int[]"
            is_gathered = self.op.name in _VARIADIC and argument.type == "Tensor[]"
            if parameter.passing == "kPositional" and (is_lone_shape or is_gathered):
                listed[index] = replace(parameter, passing="kVariadic")
        return listed

    @property
    def returned_slot(self) -> int:
        """Of the tensors that it writes to and returns, or -1."""
        if self.form is Form.FUNCTIONAL:
            return -1
        name = "out" if self.form is Form.OUT else "self"
        return next(p.slot for p in self.parameters if p.argument.name == name)


def _names(op: Op, form: Form, *, is_method: bool) -> Iterator[tuple[str, str]]:
    """Where one variant goes, as (scope, name)."""
    suffix = "_" if form is Form.INPLACE else ""
    for name in (op.name, *op.aliases):
        prefix, _, rest = name.partition("_")
        if prefix not in _SUBMODULES:
            yield _METHODS if is_method else "", name + suffix
        elif not is_method and not suffix:
            yield prefix, rest
    if is_method and (operator := _OPERATORS.get(op.name)):
        if not suffix:
            yield _METHODS, f"__{operator}__"
        elif operator not in _NO_INPLACE_OPERATOR:
            yield _METHODS, f"__i{operator}__"


def _is_bound(op: Op) -> bool:
    types = {argument.type for argument in op.arguments}
    return op.id not in _LEFT_OUT_IDS and not types & _LEFT_OUT_TYPES


def emit(families: list[Family]) -> str:
    thunks: dict[str, list[str]] = {}
    # Many overloads have the same parameters. The values name their arrays.
    parameter_lists: dict[str, str] = {}
    overloads: dict[tuple[str, str], list[str]] = defaultdict(list)
    for family in families:
        for op in filter(_is_bound, family.ops):
            fields = " ".join(result.name for result in op.results) if len(op.results) > 1 else ""
            for form, is_method in (_VARIANTS[variant] for variant in op.variants):
                call = _Call(op, form, is_own=family.name == _OWN_FAMILY)
                thunks[call.thunk] = call.definition()
                text = ", ".join(p.initializer() for p in call.listed(is_method=is_method))
                array = parameter_lists.setdefault(text, f"kParameters{len(parameter_lists)}")
                entry = (
                    f'{{{array if text else "{}"}, {call.thunk}, {call.returned_slot}, "{fields}", '
                    f"{_quoted(op.doc)}}}"
                )
                for place in _names(op, form, is_method=is_method):
                    overloads[place].append(entry)

    lines = ["using enum Kind;", "using enum Passing;"]
    lines += [line for thunk in thunks.values() for line in thunk]
    lines += [
        f"constexpr Parameter {array}[] = {{{text}}};"
        for text, array in parameter_lists.items()
        if text
    ]
    functions = []
    for number, ((scope, name), entries) in enumerate(overloads.items()):
        lines.append(f"constexpr Overload kOverloads{number}[] = {{{', '.join(entries)}}};")
        functions.append(f'{{"{scope}", "{name}", kOverloads{number}}},')
    lines += cpp.block("constexpr Function kFunctions[] =", functions, "};")

    includes = ["autograd/autograd.h", "aten/ops/op_forms.h", "python/op_table.h"]
    includes += [f"aten/ops/{f.name}/ops.gen.h" for f in families if f.name != _OWN_FAMILY]
    table = ["ArrayRef<Function> op_table() { return kFunctions; }"]
    return cpp.source(
        includes, cpp.namespace("taper::python", ["namespace {", *lines, "}", *table])
    )
