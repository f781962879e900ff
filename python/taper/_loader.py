"""What must hold before the library is loaded."""

import sys


def check_pytorch_is_private() -> None:
    """Refuses a process in which Taper would get PyTorch's symbols of the same names."""
    if "torch" not in sys.modules:
        return
    import ctypes

    # Only PyTorch defines c10::UndefinedTensorImpl::_singleton.
    if hasattr(ctypes.CDLL(None), "_ZN3c1019UndefinedTensorImpl10_singletonE"):
        raise ImportError(
            "taper cannot be imported after PyTorch has been loaded with RTLD_GLOBAL, as "
            "TORCH_USE_RTLD_GLOBAL does; import taper and its extensions first"
        )
