"""Times every op's forward and backward against LibTorch's, and lists those that lag."""

import collections
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from libraries import ROOT, Library, output_of

DTYPES = ("float32", "float64", "bfloat16")
FLOOR = 0.7
ROUNDS, LINES_PER_TURN = 2, 60
HARNESS = [f"tests/samples/{name}.cc" for name in ("input", "sample", "snapshot", "trial")]


class Point(NamedTuple):
    op: str
    row: str
    size: str
    shapes: str
    layout: str
    direction: str


Times = dict[Point, float]


def build(library: Library) -> Path:
    """Joins the sources into two files, since LibTorch's headers are slow to compile."""
    sources = library.folder.with_suffix(".sources")
    sources.mkdir()
    (sources / "taper").symlink_to(ROOT)
    harness = [ROOT / path for path in HARNESS] + sorted(ROOT.glob("benchmarks/sweep/*.cc"))
    (sources / "harness.cc").write_text("".join(f'#include "{path}"\n' for path in harness))
    # Each file of samples gets a namespace, since they use the same private names.
    (sources / "samples.cc").write_text(
        '#include "taper/tests/samples/sample.h"\n'
        + "".join(
            f"namespace {path.stem} {{ namespace samples {{ using namespace ::samples; }}\n"
            f'#include "{path}"\n}}\n'
            for path in sorted(ROOT.glob("tests/aten/ops/*_samples.cc"))
        )
    )
    flags = ["-std=c++20", f"-idirafter{sources}", "-c"]
    objects = [
        library.compile(*flags, level, sources / f"{name}.cc", output=f"{name}.o")
        for name, level in (("harness", "-O1"), ("samples", "-O0"))
    ]
    return library.compile(*objects, output="sweep")


def parse(output: str) -> Times:
    rows = [line.split() for line in output.splitlines()]
    return {Point(*words[:-1]): float(words[-1]) for words in rows}


def measure(program: Path, dtype: str, plan: list[str]) -> Times:
    # The libraries' warnings of deprecated ops would bury the report.
    run = subprocess.run(
        [program, "time", dtype], input="".join(plan), capture_output=True, text=True, check=True
    )
    return parse(run.stdout)


def ratios_of(ours: Times, theirs: Times) -> Times:
    return {point: theirs[point] / ours[point] for point in ours if point in theirs}


def measure_both(programs: list[Path], dtype: str, plan: list[str]) -> tuple[Times, Times]:
    """The libraries take turns, so that both meet the machine in one mood, and keep their best."""
    ours: Times = {}
    theirs: Times = {}
    for _ in range(ROUNDS):
        for first in range(0, len(plan), LINES_PER_TURN):
            for program, times in zip(programs, (ours, theirs), strict=True):
                turn = measure(program, dtype, plan[first : first + LINES_PER_TURN])
                times |= {point: min(time, times.get(point, time)) for point, time in turn.items()}
        # Only what lags is timed again.
        lagging = {(p.row, p.size) for p, ratio in ratios_of(ours, theirs).items() if ratio < FLOOR}
        plan = [line for line in plan if (line.split()[0], line.split()[2]) in lagging]
    return ours, theirs


def report(ours: Times, theirs: Times) -> None:
    ratios = ratios_of(ours, theirs)
    groups = collections.defaultdict(list)
    for point, ratio in ratios.items():
        groups[point.size, point.layout, point.direction].append(ratio)
    print(f"| Size | Layout | Pass | Timings | Geometric mean | Below {FLOOR}x |")
    print("|---|---|---|--:|--:|--:|")
    for group, values in groups.items():
        mean, lagging = statistics.geometric_mean(values), sum(value < FLOOR for value in values)
        print(f"| {' | '.join(group)} | {len(values)} | {mean:.2f}x | {lagging} |")

    worst: dict[str, Point] = {}
    for point in sorted(ratios, key=ratios.__getitem__):
        if ratios[point] < FLOOR:
            worst.setdefault(point.op, point)
    ops, grown = ({p.op for p in ratios if size in ("", p.size)} for size in ("", "large"))
    print(f"\nOf {len(ops)} ops, {len(grown)} have a large size and {len(worst)} lag somewhere.\n")
    print("| Op | Worst at | LibTorch (us) | Taper (us) | Ratio |\n|---|---|--:|--:|--:|")
    for op, point in worst.items():
        where = f"{point.shapes.removeprefix(':')} {point.layout} {point.direction}"
        times = f"{theirs[point]:,.1f} | {ours[point]:,.1f}"
        print(f"| {op} | {where} | {times} | {ratios[point]:.2f}x |")
    if failed := sorted({point.op for point in theirs if point not in ours}):
        print(f"\nOnly LibTorch ran some size of: {', '.join(failed)}")


def sweep(taper: Library, libtorch: Library, dtype: str, ops: list[str]) -> None:
    print("Building the sweep against both libraries...", file=sys.stderr)
    with ThreadPoolExecutor() as pool:
        programs = list(pool.map(build, (taper, libtorch)))
    plan = output_of(programs[0], "plan", dtype, *ops).splitlines(keepends=True)
    if unknown := set(ops) - {line.split()[1] for line in plan}:
        sys.exit(f"benchmarks/run: no row of the samples starts with the op {min(unknown)}")
    report(*measure_both(programs, dtype, plan))
