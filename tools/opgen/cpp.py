"""Pieces of C++ text that several emitters share."""

from collections.abc import Iterable

from .model import Form, Op
from .signature import Argument, Layer

_BANNER = "// Generated from the op tables by tools/opgen."


def source(includes: Iterable[str], *parts: Iterable[str]) -> str:
    """A whole file. `includes` are <system> headers or paths below taper/."""
    lines = [f"#include {p}" if p.startswith("<") else f'#include "taper/{p}"' for p in includes]
    return "\n".join([_BANNER, *lines, "", *(line for part in parts for line in part), ""])


def header(includes: Iterable[str], *parts: Iterable[str]) -> str:
    return source(includes, *parts).replace(_BANNER, f"{_BANNER}\n#pragma once", 1)


def namespace(name: str, lines: Iterable[str]) -> list[str]:
    return [f"namespace {name} {{", *lines, f"}}  // namespace {name}", ""]


def block(head: str, lines: Iterable[str], end: str = "}") -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), end]


def parameters(arguments: Iterable[Argument], layer: Layer, *, default: bool = False) -> str:
    return ", ".join(argument.declaration(layer, default=default) for argument in arguments)


def names(arguments: Iterable[Argument]) -> str:
    return ", ".join(argument.name for argument in arguments)


def internal_arguments(op: Op, form: Form) -> list[Argument]:
    if form is not Form.OUT:
        return list(op.arguments)
    # A factory's destination says what its options would have said.
    inputs = [argument for argument in op.arguments if argument.name != "options"]
    return [*(Argument("Tensor", name) for name in op.destinations), *inputs]


def internal_head(op: Op, form: Form, name: str | None = None, *, default: bool = False) -> str:
    """The head of `at::internal::<id>` in one form, or of another function of the same type."""
    returns = op.signature.return_type if form is Form.FUNCTIONAL else "void"
    listed = parameters(internal_arguments(op, form), Layer.INTERNAL, default=default)
    return f"{returns} {name or op.id + form.value}({listed})"
