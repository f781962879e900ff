"""Compares Taper's size and start-up time with LibTorch's, and times its precompiled header."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from libraries import ROOT, Library, conda_libtorch, install_taper, output_of

PROJECT = """\
cmake_minimum_required(VERSION 3.16)
project(small_program CXX)
find_package(Taper REQUIRED)
add_executable(small_program small_program.cc)
target_link_libraries(small_program Taper::taper)
"""
RUNS_PER_ROUND = 10


def seconds_of(*command: str | Path) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def libraries_of(program: Path) -> list[Path]:
    """The libraries that a program loads at its start, but for the system's."""
    lines = [line.split() for line in output_of("ldd", program).splitlines() if "=>" in line]
    return [Path(path) for _, _, path, *_ in lines if not path.startswith(("/lib", "/usr/lib"))]


def stripped_megabytes(libraries: list[Path], scratch: Path) -> float:
    strip = Path(os.environ["TAPER_ENV"]) / "bin/x86_64-conda-linux-gnu-strip"
    total = 0
    for library in libraries:
        output_of(strip, library, "-o", scratch / "stripped")
        total += (scratch / "stripped").stat().st_size
    return total / 1e6


def print_comparison(taper: Library, scratch: Path, rounds: int) -> None:
    libtorch = conda_libtorch(scratch)
    programs = []
    for library in (libtorch, taper):
        library.build("small_program")
        programs.append(library.folder / "small_program")

    def row(name: str, unit: str, theirs: float, ours: float) -> None:
        print(f"| {name} | {theirs:.1f} {unit} | {ours:.1f} {unit} | {theirs / ours:.1f}x |")

    print("| | LibTorch | Taper | Ratio |\n|---|--:|--:|--:|")
    loaded = [libraries_of(program) for program in programs]
    own = [
        [path for path in paths if path.name.startswith(("libtorch", "libc10", "libtaper"))]
        for paths in loaded
    ]
    row("The library, stripped", "MB", *(stripped_megabytes(paths, scratch) for paths in own))
    row("And all that it loads", "MB", *(stripped_megabytes(paths, scratch) for paths in loaded))
    # Taking turns spreads any drift in the machine's speed over both.
    turns = [[seconds_of(each) for each in programs] for _ in range(rounds * RUNS_PER_ROUND)]
    medians = (1e3 * statistics.median(times) for times in zip(*turns, strict=True))
    row("The program, from start to exit", "ms", *medians)


def print_build_times(compiler: str, scratch: Path, rounds: int) -> None:
    tools = Path(output_of("tools/environment", "tools/environments/packaging.yml").strip()) / "bin"
    source = Path(shutil.copy(ROOT / "benchmarks/small_program.cc", scratch))
    (scratch / "CMakeLists.txt").write_text(PROJECT)

    def first_and_next(level: str, precompile: str) -> tuple[float, float]:
        """The seconds that the first build takes, and one after an edit."""
        build = scratch / f"build{level}-{precompile}"
        settings = {
            "CMAKE_CXX_COMPILER": compiler,
            "CMAKE_CXX_FLAGS": level,
            "CMAKE_MAKE_PROGRAM": tools / "ninja",
            "CMAKE_PREFIX_PATH": scratch / "prefix",
            "TAPER_PRECOMPILE_HEADER": precompile,
        }
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        output_of(tools / "cmake", "-S", scratch, "-B", build, "-GNinja", *definitions)
        times = []
        for _ in range(1 + rounds):
            source.touch()
            times.append(seconds_of(tools / "ninja", "-C", build))
        return times[0], statistics.median(times[1:])

    print("| Building it | Plain | Precompiled header | Ratio | Its first build |")
    print("|---|--:|--:|--:|--:|")
    for level in ("-O0", "-O2"):
        (_, plain), (first, fast) = first_and_next(level, "OFF"), first_and_next(level, "ON")
        print(f"| `{level}` | {plain:.2f} s | {fast:.2f} s | {plain / fast:.1f}x | {first:.2f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/footprint", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="builds to take a median of")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            taper = install_taper(scratch)
            print_comparison(taper, scratch, rounds)
            print()
            print_build_times(taper.compiler[0], scratch, rounds)
    except subprocess.CalledProcessError as error:
        sys.exit(f"benchmarks/footprint: {error}")


if __name__ == "__main__":
    main()
