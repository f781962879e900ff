"""Adds to `Tensor` the methods that serve Python's protocols."""

from collections.abc import Callable, Iterator
from typing import Any

from . import _C, _dlpack, _printing, _signatures, autograd
from ._C import Tensor


def _converter(dtype: Any) -> Callable[..., Tensor]:
    def convert(self: Tensor, memory_format: Any = None) -> Tensor:
        return self.to(dtype=dtype, memory_format=memory_format)

    convert.__doc__ = f"Converts to {dtype}."
    return convert


class _Methods:
    __repr__ = _printing.tensor_repr
    __dlpack__ = _dlpack.to_dlpack
    __array__ = _dlpack.as_array
    # Makes NumPy's scalars leave `scalar * tensor` to the tensor.
    __array_priority__ = 1000
    numpy = _dlpack.to_numpy
    unique = _signatures.unique
    unique_consecutive = _signatures.unique_consecutive

    def __dlpack_device__(self: Tensor) -> Any:
        return _C._dlpack_device(self)

    def __len__(self: Tensor) -> Any:
        if self.ndim == 0:
            raise TypeError("len() of a 0-d tensor")
        return self.size(0)

    def __iter__(self: Tensor) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d tensor")
        return iter(self.unbind(0))

    def __contains__(self: Tensor, value: object) -> bool:
        return bool(self.eq(value).any())

    def __float__(self: Tensor) -> float:
        return float(self.item())

    def __int__(self: Tensor) -> int:
        return int(self.item())

    def __complex__(self: Tensor) -> complex:
        return complex(self.item())

    def __index__(self: Tensor) -> int:
        if self.numel() != 1 or self.is_floating_point() or self.is_complex():
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(self.item())

    def __format__(self: Tensor, format_spec: str) -> str:
        if self.ndim == 0:
            return format(self.item(), format_spec)
        return object.__format__(self, format_spec)

    def __deepcopy__(self: Tensor, memo: object) -> Tensor:
        if not self.is_leaf:
            raise RuntimeError("deepcopy: only a leaf can be copied; use detach() or clone()")
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        if self.grad is not None:
            copy.grad = self.grad.clone()
        return copy

    @property
    def grad_fn(self: Tensor) -> autograd.Node | None:
        name = self._node_name
        return None if name is None else autograd.Node(name)

    def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> autograd.HookHandle:
        """Calls `hook(grad)` in backward. If it returns a tensor, that replaces the gradient."""
        return autograd.HookHandle(self, hook)


for _name, _member in vars(_Methods).items():
    if callable(_member) or _name in ("__array_priority__", "grad_fn"):
        setattr(Tensor, _name, _member)
for _name in "bfloat16 bool cdouble cfloat double float half int long short".split():
    setattr(Tensor, _name, _converter(getattr(_C, _name)))
Tensor.byte = _converter(_C.uint8)
Tensor.char = _converter(_C.int8)
