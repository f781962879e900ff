"""How to build a C++ extension against this package: with setuptools, or by

g++ -shared source.cc $(python -m taper.cpp_extension NAME) -o NAME.so
"""

import argparse
import importlib
import sysconfig
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent


def compile_flags(name: str) -> list[str]:
    """The flags for the sources of the module `name`, whose last part is TORCH_EXTENSION_NAME."""
    module = name.rpartition(".")[2]
    if not (module.isidentifier() and module.isascii()):
        raise ValueError(f"{name!r} is not the name of a module")
    return [
        "-std=c++17",
        "-fPIC",
        # These two keep the extension's symbols apart from PyTorch's of the same names.
        "-fvisibility=hidden",
        "-fno-gnu-unique",
        f"-DTORCH_EXTENSION_NAME={module}",
        f"-I{_PACKAGE / 'include'}",
        f"-I{sysconfig.get_path('include')}",
    ]


def link_flags() -> list[str]:
    """The flags that link the package's libtaper.so and its C++ runtime."""
    folders = [_PACKAGE / "lib", _PACKAGE / "lib/taper"]
    return [*(f"{flag}{folder}" for folder in folders for flag in ("-L", "-Wl,-rpath,")), "-ltaper"]


def CppExtension(name: str, sources: list[str], **keywords: Any) -> Any:
    """A `setuptools.Extension` with those flags."""
    keywords["extra_compile_args"] = [*compile_flags(name), *keywords.get("extra_compile_args", [])]
    keywords["extra_link_args"] = [*link_flags(), *keywords.get("extra_link_args", [])]
    return importlib.import_module("setuptools").Extension(name, sources, **keywords)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints the flags that build an extension.")
    parser.add_argument("name", help="the extension's module")
    try:
        print(*compile_flags(parser.parse_args().name), *link_flags())
    except ValueError as error:
        parser.error(str(error))
