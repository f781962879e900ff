"""Taper's tensors, ops and autograd, with PyTorch's names."""
# ruff: noqa: E402, F401

import sys as _sys

from . import _loader

_loader.check_pytorch_is_private()

from . import _C

# The ops come from tables. This takes those that start with an underscore too.
globals().update((name, value) for name, value in vars(_C).items() if not name.startswith("__"))
_C.linalg.LinAlgError = _C.LinAlgError
for _name in ("fft", "linalg", "special"):
    _sys.modules[f"{__name__}.{_name}"] = getattr(_C, _name)

from . import _tensor, autograd
from ._dlpack import from_dlpack, from_numpy
from ._signatures import tensordot, unique, unique_consecutive
from .autograd import enable_grad, no_grad, set_grad_enabled
