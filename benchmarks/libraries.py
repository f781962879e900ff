"""Builds one source against Taper, as a user would, and against LibTorch."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GROUPS = ("-DWITH_COMPLEX", "-DWITH_SEQUENCE", "-DWITH_SPARSE")


@dataclass(frozen=True)
class Library:
    """How to build a program against one of the two libraries, and where the programs go."""

    compiler: list[str]
    flags: list[str]
    folder: Path

    def compile(self, *arguments: str | Path, output: str) -> Path:
        """Runs the compiler, and returns the path of what it made."""
        self.folder.mkdir(exist_ok=True)
        output_of(*self.compiler, *arguments, "-o", self.folder / output, *self.flags)
        return self.folder / output

    def build(self, program: str) -> float:
        """Compiles and links benchmarks/<program>.cc, and returns the seconds that took."""
        start = time.perf_counter()
        self.compile("-O2", *GROUPS, ROOT / "benchmarks" / f"{program}.cc", output=program)
        return time.perf_counter() - start


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def install_taper(scratch: Path) -> Library:
    tools = Path(os.environ["TAPER_ENV"]) / "bin"
    output_of("tools/bazel", "run", "//:install", "--", scratch / "prefix")
    description = scratch / "prefix/lib/pkgconfig/taper.pc"
    flags = output_of(tools / "pkg-config", "--cflags", "--libs", description).split()
    compiler = [str(tools / "x86_64-conda-linux-gnu-g++"), "-std=c++17"]
    return Library(compiler, flags, scratch / "taper")


def conda_libtorch(scratch: Path) -> Library:
    return Library(["tools/libtorch-cxx"], [], scratch / "libtorch")


def libtorch_of(python: str, scratch: Path) -> Library:
    """The LibTorch inside a Python's PyTorch."""
    script = "import torch; print(torch.__version__); print(torch.__path__[0])"
    version, home = output_of(python, "-c", script).splitlines()
    print(f"LibTorch is that of PyTorch {version}.")
    includes = [f"-isystem{home}/include", f"-isystem{home}/include/torch/csrc/api/include"]
    # Nothing refers to the CUDA kernels, which register themselves when libtorch.so loads them.
    flags = [
        f"-L{home}/lib",
        f"-Wl,-rpath,{home}/lib",
        "-Wl,--no-as-needed,--allow-shlib-undefined",
    ]
    libraries = ["-ltorch", "-ltorch_cpu", "-lc10"]
    return Library(["g++", "-std=c++20", *includes], flags + libraries, scratch / "libtorch")
