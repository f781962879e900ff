"""The few ops whose arguments or results in Python are not those in the op tables."""

from collections.abc import Sequence
from typing import Any

from . import _C
from ._C import Tensor


def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """Returns the distinct values or slices, and the inverse and the counts where asked."""
    if dim is None:
        results = _C._unique2(input, sorted, return_inverse, return_counts)
    else:
        results = _C.unique_dim(input, dim, sorted, return_inverse, return_counts)
    return _wanted(results, return_inverse, return_counts)


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """Like `unique`, but merges only neighbours."""
    results = _C.unique_consecutive(input, return_inverse, return_counts, dim)
    return _wanted(results, return_inverse, return_counts)


def _wanted(results: Sequence[Tensor], inverse: bool, counts: bool) -> Any:
    extras = [each for each, wanted in zip(results[1:], (inverse, counts), strict=True) if wanted]
    return (results[0], *extras) if extras else results[0]


def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] = 2) -> Tensor:
    """Contracts the last `dims` dimensions of `a` with the first of `b`, or two lists of them."""
    if isinstance(dims, int):
        if dims < 0:
            raise ValueError(f"tensordot: dims must not be negative, but it is {dims}")
        dims = list(range(-dims, 0)), list(range(dims))
    return _C.tensordot(a, b, *dims)
