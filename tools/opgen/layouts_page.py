"""Emits docs/layouts.md: which tensors exist on which devices, and which ops take them."""

import textwrap
from collections.abc import Iterable

from .model import Family, Op

_COLUMNS = {
    "bool": "Bool",
    "integer": "Integers",
    "floating": "Floating",
    "complex": "Complex",
    "quantized": "Quantized",
}

_PAGE = """\
# Layouts, devices and dtypes

`tools/bazel run //docs:update` generates this page from the op tables. [tensors.md](tensors.md)
says how to use each kind of tensor.

{table}

Floating means Half, BFloat16, Float and Double. Complex means ComplexFloat and ComplexDouble, and
ComplexHalf for storage. Quantized means QUInt8, QInt8 and QInt32.

Every op takes strided real tensors, unless it is made for another kind. Each other kind is taken by
the ops below, in all their forms, and any other op names the conversion that it needs.
{sections}"""


def emit(families: list[Family]) -> str:
    lowering = [family for family in families if family.layouts]
    common = _devices(op for family in families if not family.layouts for op in family.ops)
    cells = {("Strided", dtype): common for dtype in ("bool", "integer", "floating")}
    for family in lowering:
        own = [device for device in _devices(family.ops) if device in common]
        cells |= {(layout, dtype): own for layout in family.layouts for dtype in family.dtypes}

    rows = [["Layout", *_COLUMNS.values()], ["---"] * (len(_COLUMNS) + 1)]
    for layout in dict.fromkeys(layout for layout, _ in cells):
        devices = (", ".join(cells.get((layout, dtype), ["-"])) for dtype in _COLUMNS)
        rows.append([f"`k{layout}`", *devices])
    return _PAGE.format(
        table="\n".join(f"| {' | '.join(row)} |" for row in rows),
        sections="".join(_section(family.name, families) for family in lowering),
    )


def _devices(ops: Iterable[Op]) -> list[str]:
    """Those that have all the kernels of these ops."""
    kernels = [op for op in ops if op.has_kernel and not op.cpu_shortcut]
    return [d.upper() for d in ("cpu", "cuda") if all(op.has_kernel_on(d) for op in kernels)]


def _section(representation: str, families: list[Family]) -> str:
    names = {
        op.name
        for family in families
        for op in family.ops
        if op.variants and representation in op.lowerings
    }
    listed = ", ".join(
        f"`{name}`" for name in sorted(names, key=lambda name: (name.lstrip("_"), name))
    )
    return f"\n## {representation.capitalize()}\n\n{textwrap.fill(listed, 100)}\n"
