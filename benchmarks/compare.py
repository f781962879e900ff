"""Builds the workloads against Taper and LibTorch, checks that they agree, and prints the ratios.

Both builds use one compiler at -O2, and Taper's is made as a user's is: from an installation.
On a GPU, LibTorch is the one inside the PyTorch of --python, built against by the system's g++.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SIZE_TOLERANCE = 1e-3  # Relative.
PATTERN_TOLERANCE = 0.02
GROUPS = ("-DWITH_COMPLEX", "-DWITH_SEQUENCE", "-DWITH_SPARSE")
CHAIN_LENGTHS = (750_000, 3_000_000)
HEADING = (
    "| Workload        | Threads | LibTorch (us) |  Taper (us) | Speed-up "
    "| LibTorch (MiB) | Taper (MiB) | Agree |\n"
    "|-----------------|--------:|--------------:|------------:|---------:"
    "|---------------:|------------:|-------|"
)


@dataclass(frozen=True)
class Result:
    """One line of the workloads' output, and the peak resident memory of their process."""

    microseconds: float
    size: float
    pattern: float
    mebibytes: float

    def agrees_with(self, reference: "Result") -> bool:
        return (
            abs(self.size - reference.size) <= SIZE_TOLERANCE * abs(reference.size)
            and abs(self.pattern - reference.pattern) <= PATTERN_TOLERANCE
        )


@dataclass(frozen=True)
class Library:
    """How to build a program against one of the two libraries, and where the programs go."""

    compiler: list[str]
    flags: list[str]
    folder: Path

    def build(self, program: str) -> float:
        """Compiles and links benchmarks/<program>.cc, and returns the seconds that took."""
        self.folder.mkdir(exist_ok=True)
        start = time.perf_counter()
        source, binary = ROOT / "benchmarks" / f"{program}.cc", self.folder / program
        output_of(*self.compiler, "-O2", *GROUPS, source, "-o", binary, *self.flags)
        return time.perf_counter() - start

    def run(self, workload: str, threads: int, seconds: float, device: str) -> Result:
        """Runs one workload in a process of its own, so that none inherits another's heap."""
        options = ["--threads", str(threads), "--seconds", str(seconds), "--device", device]
        command = [str(self.folder / "workloads"), *options, workload]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        microseconds, size, pattern = map(float, output.split()[1:])
        return Result(microseconds, size, pattern, usage.ru_maxrss / 1024)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def install_taper(scratch: Path) -> Library:
    tools = Path(os.environ["TAPER_ENV"]) / "bin"
    output_of("tools/bazel", "run", "//:install", "--", scratch / "prefix")
    description = scratch / "prefix/lib/pkgconfig/taper.pc"
    flags = output_of(tools / "pkg-config", "--cflags", "--libs", description).split()
    compiler = [str(tools / "x86_64-conda-linux-gnu-g++"), "-std=c++17"]
    return Library(compiler, flags, scratch / "taper")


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


def compare_workload(
    taper: Library, libtorch: Library, workload: str, threads: int, options: argparse.Namespace
) -> tuple[float, bool]:
    """Prints one row of the table, and returns the speed-up and whether the results agree."""
    # Taking turns spreads any drift in the machine's speed over both.
    pairs = [
        [each.run(workload, threads, options.seconds, options.device) for each in (taper, libtorch)]
        for _ in range(options.rounds)
    ]
    ours = statistics.median(result.microseconds for result, _ in pairs)
    theirs = statistics.median(reference.microseconds for _, reference in pairs)
    our_peak, their_peak = (max(pair[i].mebibytes for pair in pairs) for i in (0, 1))
    wrong = [f"NO: {a} against {b}" for a, b in pairs if not a.agrees_with(b)]
    print(
        f"| {workload:<15} | {threads:>7} | {theirs:>13,.1f} | {ours:>11,.1f} "
        f"| {theirs / ours:>7.2f}x | {their_peak:>14.0f} | {our_peak:>11.0f} "
        f"| {wrong[0] if wrong else 'yes':<5} |",
        flush=True,
    )
    return theirs / ours, not wrong


def compare_chains(taper: Library, libtorch: Library) -> None:
    """Prints the memory and time that each node of a long graph costs."""
    for library in (taper, libtorch):
        library.build("long_chain")
    print("| Op  |     Nodes | LibTorch (B) | Taper (B) | Share | LibTorch (ns) | Taper (ns) |")
    print("|-----|----------:|-------------:|----------:|------:|--------------:|-----------:|")
    for op, length in itertools.product(("add", "mul", "sin"), CHAIN_LENGTHS):
        (ours, our_time), (theirs, their_time) = (
            map(float, output_of(library.folder / "long_chain", op, str(length)).split())
            for library in (taper, libtorch)
        )
        print(
            f"| {op} | {length:>9,} | {theirs:>12,.0f} | {ours:>9,.0f} | {ours / theirs:>5.2f} "
            f"| {their_time:>13,.0f} | {our_time:>10,.0f} |",
            flush=True,
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("workloads", nargs="*", help="names; with none, all and the build time")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="thread counts")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each library takes")
    parser.add_argument("--seconds", type=float, default=1.0, help="length of a turn")
    parser.add_argument("--chains", action="store_true", help="measure long graphs instead")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("--python", help="a Python with PyTorch; on a GPU, python3 by default")
    parser.add_argument("--built", type=Path, help="a folder with Taper's workloads, already built")
    options = parser.parse_args()
    if options.device != "cpu":
        options.python = options.python or "python3"
    if options.chains and (options.device != "cpu" or options.built):
        parser.error("--chains measures host memory, and takes neither --device nor --built")
    if min(options.rounds, *options.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    return options


def compare(options: argparse.Namespace, scratch: Path) -> bool:
    taper = Library([], [], options.built.resolve()) if options.built else install_taper(scratch)
    libtorch = Library(["tools/libtorch-cxx"], [], scratch / "libtorch")
    if options.python:
        libtorch = libtorch_of(options.python, scratch)
    if options.chains:
        compare_chains(taper, libtorch)
        return True
    print("Building the workloads against both libraries...", file=sys.stderr)
    if not options.built:
        taper.build("workloads")
    known = output_of(taper.folder / "workloads", "--list").split()
    if unknown := [name for name in options.workloads if name not in known]:
        sys.exit(f"benchmarks/run: no workload is named {unknown[0]}; there are {', '.join(known)}")
    libtorch.build("workloads")

    print(HEADING)
    rows = [
        compare_workload(taper, libtorch, workload, threads, options)
        for threads in options.threads
        for workload in options.workloads or known
    ]
    print(f"\nGeometric mean: {statistics.geometric_mean(ratio for ratio, _ in rows):.2f}x")
    if not options.workloads and not options.built:
        ours, theirs = taper.build("small_program"), libtorch.build("small_program")
        print(
            f"\nBuilding small_program.cc: LibTorch {theirs:.1f} s, Taper {ours:.1f} s, "
            f"{theirs / ours:.2f}x"
        )
    return all(agrees for _, agrees in rows)


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            if not compare(options, Path(scratch)):
                sys.exit("benchmarks/run: Taper and LibTorch computed different things")
    except subprocess.CalledProcessError as error:
        sys.exit(f"benchmarks/run: {error}")


if __name__ == "__main__":
    main()
