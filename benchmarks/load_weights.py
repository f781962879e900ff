"""Times loading a safetensors file and reading every weight, in Taper and in Python."""

import argparse
import math
import statistics
import sys
from pathlib import Path

from libraries import output_of

TURNS = 9

# The counterpart of load_weights.cc. The imports are not timed.
IN_PYTHON = """
import sys, time, torch, safetensors.torch
torch.set_num_threads(int(sys.argv[2]))
start = time.perf_counter()
weights = safetensors.torch.load_file(sys.argv[1])
total = sum(weight.sum().item() for weight in weights.values())
elapsed = time.perf_counter() - start
print(elapsed, int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024, total)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    file = parser.parse_args().file.resolve()
    output_of("tools/bazel", "build", "//benchmarks:load_weights")
    python = output_of("tools/environment", "tools/environments/python.yml").strip() + "/bin/python"
    commands = {
        "load_from": ["bazel-bin/benchmarks/load_weights", "load"],
        "map_from": ["bazel-bin/benchmarks/load_weights", "map"],
        "Python": [python, "-c", IN_PYTHON],
    }

    for threads in "1", "2":
        turns: dict[str, list[list[float]]] = {name: [] for name in commands}
        for _ in range(TURNS):
            for name, command in commands.items():
                turns[name].append(list(map(float, output_of(*command, file, threads).split())))
        sums = []
        for name, rows in turns.items():
            seconds, peak, total = map(statistics.median, zip(*rows, strict=True))
            share = peak / file.stat().st_size
            print(
                f"{name:9} {threads} threads: {seconds * 1000:5.0f} ms, peak {share:.2f}x the file"
            )
            sums.append(total)
        if not math.isclose(min(sums), max(sums), rel_tol=1e-4):
            sys.exit(f"The sums of the weights differ: {sums}")


if __name__ == "__main__":
    main()
