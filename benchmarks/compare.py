"""Builds the workloads against Taper and LibTorch, checks that they agree, and prints the ratios.

Both builds use one compiler at -O2, and Taper's is made as a user's is: from an installation.
On a GPU, LibTorch is the one inside the PyTorch of --python, built against by the system's g++.
"""

import argparse
import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chart import write_chart
from costs import describe_machine, share_of_limit
from libraries import Library, conda_libtorch, install_taper, libtorch_of, output_of
from sweep import DTYPES, sweep

SIZE_TOLERANCE = 1e-3  # Relative.
PATTERN_TOLERANCE = 0.02
CHAIN_LENGTHS = (750_000, 3_000_000)
HEADING = (
    "| Workload        | Threads | LibTorch (us) |  Taper (us) | Speed-up | Of limit "
    "| LibTorch (MiB) | Taper (MiB) | Agree |\n"
    "|-----------------|--------:|--------------:|------------:|---------:|---------:"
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


def run(library: Library, workload: str, threads: int, options: argparse.Namespace) -> Result:
    """Runs one workload in a process of its own, so that none inherits another's heap."""
    flags = {"threads": threads, "seconds": options.seconds, "device": options.device}
    if options.callers > 1:
        flags["callers"] = options.callers
    command = [str(library.folder / options.program), workload]
    command += [word for name, value in flags.items() for word in (f"--{name}", str(value))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    microseconds, size, pattern = map(float, output.split()[1:])
    return Result(microseconds, size, pattern, usage.ru_maxrss / 1024)


@contextlib.contextmanager
def busy_cores(count: int) -> Iterator[None]:
    """Keeps `count` processes spinning, as a shared machine's other users would."""
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def compare_workload(
    taper: Library, libtorch: Library, workload: str, threads: int, options: argparse.Namespace
) -> tuple[float, bool]:
    """Prints one row of the table, and returns the speed-up and whether the results agree."""
    # Taking turns spreads any drift in the machine's speed over both.
    with busy_cores(options.busy):
        pairs = [
            [run(each, workload, threads, options) for each in (taper, libtorch)]
            for _ in range(options.rounds)
        ]
    ours = statistics.median(result.microseconds for result, _ in pairs)
    theirs = statistics.median(reference.microseconds for _, reference in pairs)
    our_peak, their_peak = (max(pair[i].mebibytes for pair in pairs) for i in (0, 1))
    wrong = [f"NO: {a} against {b}" for a, b in pairs if not a.agrees_with(b)]
    share = share_of_limit(workload, threads, ours) if options.has_limits else ""
    print(
        f"| {workload:<15} | {threads:>7} | {theirs:>13,.1f} | {ours:>11,.1f} "
        f"| {theirs / ours:>7.2f}x | {share:>8} | {their_peak:>14.0f} | {our_peak:>11.0f} "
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
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the speed-ups in")
    parser.add_argument("--busy", type=int, default=0, help="other processes to keep spinning")
    parser.add_argument("--models", action="store_true", help="time those of models.cc instead")
    parser.add_argument("--callers", type=int, default=1, help="threads that train a model each")
    parser.add_argument("--sweep", choices=DTYPES, help="time every op, or those named, instead")
    parser.add_argument("--chains", action="store_true", help="measure long graphs instead")
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("--python", help="a Python with PyTorch; on a GPU, python3 by default")
    parser.add_argument("--built", type=Path, help="a folder with Taper's workloads, already built")
    options = parser.parse_args()
    if options.device != "cpu":
        options.python = options.python or "python3"
    is_local = options.device == "cpu" and not options.built
    if (options.chains or options.models or options.sweep) and not is_local:
        parser.error("--chains, --models and --sweep take neither --device nor --built")
    if min(options.rounds, options.callers, *options.threads) < 1:
        parser.error("--rounds, --callers and --threads must be at least 1")
    if options.callers > 1 and not options.models:
        parser.error("--callers needs --models")
    options.program = "models" if options.models else "workloads"
    options.has_limits = is_local and not options.models
    return options


def compare(options: argparse.Namespace, scratch: Path) -> bool:
    taper = Library([], [], options.built.resolve()) if options.built else install_taper(scratch)
    libtorch = libtorch_of(options.python, scratch) if options.python else conda_libtorch(scratch)
    if options.sweep:
        sweep(taper, libtorch, options.sweep, options.workloads)
        return True
    if options.chains:
        compare_chains(taper, libtorch)
        return True
    print("Building the workloads against both libraries...", file=sys.stderr)
    if not options.built:
        taper.build(options.program)
    known = output_of(taper.folder / options.program, "--list").split()
    if unknown := [name for name in options.workloads if name not in known]:
        sys.exit(f"benchmarks/run: no workload is named {unknown[0]}; there are {', '.join(known)}")
    libtorch.build(options.program)

    if options.has_limits:
        output_of("tools/bazel", "build", "//benchmarks:limits")
        for threads in options.threads:
            print(describe_machine(threads))

    print(HEADING)
    rows = {
        (workload, threads): compare_workload(taper, libtorch, workload, threads, options)
        for threads in options.threads
        for workload in options.workloads or known
    }
    ratios = {key: ratio for key, (ratio, _) in rows.items()}
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios.values()):.2f}x")
    if options.chart:
        write_chart(options.chart, ratios)
    if not options.workloads and not options.built and not options.models:
        ours, theirs = taper.build("small_program"), libtorch.build("small_program")
        print(
            f"\nBuilding small_program.cc: LibTorch {theirs:.1f} s, Taper {ours:.1f} s, "
            f"{theirs / ours:.2f}x"
        )
    return all(agrees for _, agrees in rows.values())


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
