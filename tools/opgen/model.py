"""Op tables, as the rest of the generator sees them."""

import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from .signature import Argument, Signature


class Form(Enum):
    """Where an op puts its result. The value is the suffix of its name."""

    FUNCTIONAL = ""
    INPLACE = "_"
    OUT = "_out"


@dataclass
class Rule:
    """The gradients of one or more inputs."""

    inputs: tuple[str, ...]
    formula: str
    # Replaces `formula` under create_graph.
    twin: str | None = None
    # Whether `twin` is a pointwise expression, whose operands must be tensors of one type.
    twin_is_pointwise: bool = False


@dataclass
class Lowering:
    """How an op takes complex, sparse, quantized or mkldnn tensors. By default, as they are."""

    # Expressions that stand for the functional and the in-place form.
    functional: str | None = None
    inplace: str | None = None
    # Whether they give only the values, below autograd, so that the op keeps its node.
    keeps_node: bool = False

    @property
    def is_as_is(self) -> bool:
        return self.functional is None and self.inplace is None


@dataclass
class Op:
    """One table entry. The fields are named for its keys."""

    id: str
    signature: Signature
    doc: str
    kind: str
    variants: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    constant: list[str] = field(default_factory=list)
    node: str | None = None
    body: str | None = None
    own_inplace: bool = False
    shape: str | None = None
    toggles: str | None = None
    retypes: str | None = None
    takes: list[str] = field(default_factory=list)
    holomorphic: bool = True
    cpu_only: bool = False
    cpu_shortcut: bool = False
    shares: bool = False
    addend: str | None = None
    any_device: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    # Whether it is an overload that another entry's `numbers` asks for.
    is_derived: bool = False

    math: str | None = None
    kernel: str | None = None
    dtype: str = "promote"
    accepts: list[str] = field(default_factory=lambda: ["bool", "integer", "floating"])
    parameters: list[str] = field(default_factory=list)
    masks: list[str] = field(default_factory=list)
    check: str | None = None
    divisor: str | None = None

    rules: list[Rule] = field(default_factory=list)
    # "none" or "refuse" for an op without rules.
    grad: str | None = None
    # By representation. The op refuses those that are missing.
    lowerings: dict[str, Lowering] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return self.signature.arguments

    @property
    def results(self) -> tuple[Argument, ...]:
        return self.signature.results

    @property
    def tensors(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.is_tensor]

    @property
    def differentiable_inputs(self) -> list[Argument]:
        """In the order of the rules, which is that of the node's edges."""
        tensors = {tensor.name: tensor for tensor in self.tensors}
        return [tensors[name] for rule in self.rules for name in rule.inputs]

    @property
    def forms(self) -> list[Form]:
        forms = [Form.FUNCTIONAL]
        if self.own_inplace or {"inplace", "inplace_function"} & set(self.variants):
            forms.append(Form.INPLACE)
        if "out" in self.variants:
            forms.append(Form.OUT)
        return forms

    @property
    def recorded_forms(self) -> list[Form]:
        """The forms that create an autograd node of their own."""
        forms = [Form.FUNCTIONAL] if self.rules else []
        if Form.INPLACE in self.forms and self.kind != "composite" and self.grad != "refuse":
            forms.append(Form.INPLACE)
        return forms

    @property
    def has_kernel(self) -> bool:
        return self.kind not in ("composite", "view") and self.kernel is None

    @property
    def categories(self) -> list[str]:
        """The categories of dtype that a pointwise op's kernel computes in."""
        real = ["floating"] if self.dtype == "to_float" else self.accepts
        return [*real, "complex"] if self.takes_as_is("complex") else real

    def takes_as_is(self, representation: str) -> bool:
        return representation in self.lowerings and self.lowerings[representation].is_as_is

    @property
    def conjugates_saved(self) -> bool:
        """Whether its formulas run on complex values. See Note [Complex gradients]."""
        lowering = self.lowerings.get("complex")
        return self.holomorphic and bool(lowering and (lowering.is_as_is or lowering.keeps_node))

    def has_kernel_on(self, backend: str) -> bool:
        return self.has_kernel and (backend == "cpu" or not (self.cpu_only or self.cpu_shortcut))

    @property
    def mask_bits(self) -> str:
        """A C++ literal with a bit set for each operand of a pointwise op that is a mask."""
        return bin(sum(1 << k for k, a in enumerate(self.arguments) if a.name in self.masks))

    @property
    def divisor_index(self) -> int:
        return [a.name for a in self.arguments].index(self.divisor) if self.divisor else -1

    @property
    def node_name(self) -> str:
        """A C++ expression."""
        name = self.node or camel_case(self.name) + "Backward0"
        return name if '"' in name else f'"{name}"'

    @property
    def destinations(self) -> list[str]:
        """The leading arguments of the out form."""
        return ["out"] if len(self.results) == 1 else [result.name for result in self.results]


@dataclass
class Table:
    """One TOML file."""

    name: str
    ops: list[Op]


@dataclass
class Family:
    """A folder of tables."""

    folder: Path
    tables: list[Table]
    # Of the tensors that it lowers, if it is named for a representation.
    layouts: list[str]
    dtypes: list[str]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def ops(self) -> list[Op]:
        return [op for table in self.tables for op in table.ops]

    def own_headers(self, *names: str) -> list[str]:
        """The include paths of those of the hand-written headers `names` that the family has."""
        return [f"aten/ops/{self.name}/{name}" for name in names if (self.folder / name).exists()]


def camel_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def mentions(expression: str, name: str) -> bool:
    """Whether C++ `expression` uses the variable `name`, rather than a member or a function."""
    return re.search(rf'(?<![\w.:"]){name}\b(?![(:"])', expression) is not None
