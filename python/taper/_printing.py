"""The text of a tensor, laid out as PyTorch's is."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from . import _C
from ._C import Tensor

_LINE_WIDTH = 80
# A tensor with more elements shows only the edges of each dimension.
_MOST_ELEMENTS = 1000
_EDGE = 3

_OPENING = "tensor("


def tensor_repr(self: Tensor) -> str:
    text = _OPENING + _contents(self.detach())
    for note in _notes(self):
        fits = len(text) - text.rfind("\n") + len(note) + 2 <= _LINE_WIDTH
        text += (", " if fits else ",\n" + " " * len(_OPENING)) + note
    return text + ")"


def _contents(tensor: Tensor) -> str:
    indent = len(_OPENING)
    if tensor.is_sparse:
        parts = {"indices": tensor._indices(), "values": tensor._values()}
    elif tensor.layout is _C.sparse_csr:
        parts = {
            name: getattr(tensor, name)() for name in ("crow_indices", "col_indices", "values")
        }
    else:
        plain = tensor.dequantize() if tensor.is_quantized else tensor
        return _numbers(plain.to_dense() if plain.is_mkldnn else plain, indent)
    return (",\n" + " " * indent).join(
        f"{name}={_OPENING}{_numbers(part, 2 * indent + len(name) + 1)})"
        for name, part in parts.items()
    )


def _notes(tensor: Tensor) -> Iterator[str]:
    if not tensor.is_cpu:
        yield f"device='{tensor.device}'"
    is_sparse = tensor.layout in (_C.sparse_coo, _C.sparse_csr)
    if is_sparse or (tensor.numel() == 0 and tensor.ndim != 1):
        yield f"size={tensor.shape}"
    implied = [_C.get_default_dtype()]
    if tensor.numel() > 0:
        implied += [_C.int64, _C.bool, _C.promote_types(implied[0], _C.complex64)]
    if tensor.dtype not in implied:
        yield f"dtype={tensor.dtype}"
    if tensor.layout is not _C.strided:
        yield f"layout={tensor.layout}"
    if tensor.grad_fn is not None:
        yield f"grad_fn={tensor.grad_fn}"
    elif tensor.requires_grad:
        yield "requires_grad=True"


def _numbers(tensor: Tensor, indent: int) -> str:
    if tensor.numel() == 0:
        return "[]"
    tensor = tensor.cpu()
    rows = _edges(tensor) if tensor.numel() > _MOST_ELEMENTS else tensor.tolist()
    numbers = list(_flattened(rows))
    if not tensor.is_complex():
        return _nested(rows, tensor.ndim, indent, *_style(numbers))
    real, real_width = _style([number.real for number in numbers])
    imaginary, imaginary_width = _style([number.imag for number in numbers])

    def spell(number: complex) -> str:
        part = imaginary(number.imag).lstrip()
        return f"{real(number.real)}{'' if part.startswith('-') else '+'}{part}j"

    return _nested(rows, tensor.ndim, indent, spell, real_width + imaginary_width + 1)


def _edges(tensor: Tensor) -> Any:
    """Nested lists, with `...` for the middle of each long dimension."""
    if tensor.ndim == 0:
        return tensor.item()
    if len(tensor) <= 2 * _EDGE:
        return [_edges(row) for row in tensor]
    return [*_edges(tensor[:_EDGE]), ..., *_edges(tensor[-_EDGE:])]


def _flattened(rows: Any) -> Iterator[Any]:
    if isinstance(rows, list):
        for row in rows:
            yield from _flattened(row)
    elif rows is not ...:
        yield rows


def _style(numbers: list[Any]) -> tuple[Callable[[Any], str], int]:
    """One way to spell all of `numbers`, and the width that it pads them to."""
    pattern, measured = "{}", numbers
    if isinstance(numbers[0], float):
        measured = [number for number in numbers if number != 0 and math.isfinite(number)]
        low, high = (extreme(map(abs, measured), default=1.0) for extreme in (min, max))
        if high > 1000 * low or high > 1e8 or low < 1e-4:
            pattern = "{:.4e}"
        else:
            pattern = "{:#.0f}" if all(number.is_integer() for number in measured) else "{:.4f}"
    width = max((len(pattern.format(number)) for number in measured), default=1)
    return lambda number: pattern.format(number).rjust(width), width


def _nested(rows: Any, ndim: int, indent: int, spell: Callable[[Any], str], width: int) -> str:
    if ndim == 0:
        return spell(rows)
    if ndim == 1:
        words = [" ..." if number is ... else spell(number) for number in rows]
        per_line = max(1, (_LINE_WIDTH - indent) // (width + 2))
        pieces = [", ".join(words[i : i + per_line]) for i in range(0, len(words), per_line)]
    else:
        pieces = [
            "..." if row is ... else _nested(row, ndim - 1, indent + 1, spell, width)
            for row in rows
        ]
    separator = "," + "\n" * max(1, ndim - 1) + " " * (indent + 1)
    return f"[{separator.join(pieces)}]"
