"""DLPack's Python protocol, as the array API standard has it, and NumPy by way of that."""

import importlib
from typing import Any

from . import _C
from ._C import Tensor

# As `stream`, this says that the consumer orders the work itself.
_NO_STREAM = -1


def to_dlpack(
    self: Tensor,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    """Lends the tensor's memory as a capsule."""
    if self.requires_grad:
        raise BufferError("cannot export a tensor that requires grad; use detach()")
    if self.is_cpu and stream not in (None, _NO_STREAM):
        raise BufferError(f"a CPU tensor has no streams, but got the stream {stream}")
    is_versioned = max_version is not None and max_version[0] >= _C._dlpack_version[0]
    return _C._to_capsule(self, is_versioned, dl_device, copy, stream != _NO_STREAM)


def from_dlpack(array: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """Makes a tensor over the memory of another library's array, or of a capsule.

    An array that is read-only, is misaligned or has negative strides is copied, or with
    `copy=False` refused. With `copy=True` every array is copied.
    """
    if _has(array, "is_neg"):
        # PyTorch would export the memory without its lazy sign.
        if copy is False:
            raise BufferError("from_dlpack: the tensor has a lazy negative bit; use resolve_neg()")
        array = array.resolve_neg()
    tensor = _C._from_capsule(_capsule_of(array), copy)
    moved = tensor.to(device)
    if moved is not tensor and copy is False:
        raise ValueError(
            f"from_dlpack: cannot move from {tensor.device} to {device} without a copy"
        )
    return moved


def from_numpy(array: Any) -> Tensor:
    """Makes a tensor over the memory of a NumPy array. It never copies."""
    if not isinstance(array, importlib.import_module("numpy").ndarray):
        raise TypeError(f"from_numpy: takes a NumPy array, not {type(array).__name__}")
    return from_dlpack(array, copy=False)


def read_array(array: Any) -> Tensor:
    """The values of any array, for a caller that is going to copy them."""
    if getattr(array, "requires_grad", False):
        array = array.detach()
    if _has(array, "is_conj"):
        array = array.resolve_conj()
    try:
        return from_dlpack(array)
    except BufferError:
        # NumPy cannot export some arrays as they are, such as those in another byte order.
        if not hasattr(array, "astype"):
            raise
        return from_dlpack(array.astype(array.dtype.newbyteorder("="), order="C"))


def to_numpy(self: Tensor, *, force: bool = False) -> Any:
    """Returns a NumPy array over the same memory. `force` detaches or copies if need be."""
    if force:
        self = self.detach().cpu().resolve_conj().resolve_neg()
    if not self.is_cpu:
        raise TypeError(f"numpy: the tensor is on {self.device}; use cpu()")
    if self.dtype in (_C.bfloat16, _C.complex32):
        raise TypeError(f"numpy: NumPy has no {self.dtype.name}; convert the tensor with to()")
    return importlib.import_module("numpy").from_dlpack(self)


def as_array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    array = to_numpy(self)
    dtype = array.dtype if dtype is None else dtype
    if copy is False and array.dtype != dtype:
        raise ValueError(f"cannot convert {self.dtype} to {dtype} without a copy")
    return array.astype(dtype, copy=bool(copy))


def _has(array: Any, lazy_bit: str) -> bool:
    return hasattr(array, lazy_bit) and getattr(array, lazy_bit)()


def _capsule_of(array: Any) -> object:
    if not hasattr(array, "__dlpack__"):
        return array
    try:
        return array.__dlpack__(max_version=_C._dlpack_version)
    except TypeError:
        # A producer from before DLPack 1.0.
        return array.__dlpack__()
