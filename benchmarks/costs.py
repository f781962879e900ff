"""What each workload must compute or move, and so the least time that this machine could take.

Only products count as work, at two operations for each multiply-add of the plain algorithm. Only
operands and results count as traffic, once each.
"""

import itertools
from dataclasses import dataclass

from libraries import ROOT, output_of

MIB = 1 << 20


@dataclass(frozen=True)
class Cost:
    flops: float = 0
    bytes: int = 0


def training(first: int, *rest: int) -> Cost:
    """Layers of these multiply-adds. Each has two gradients, but the first's input needs none."""
    return Cost(flops=2 * (2 * first + 3 * sum(rest)))


def linears(rows: int, *widths: int) -> list[int]:
    return [rows * inputs * outputs for inputs, outputs in itertools.pairwise(widths)]


def filters(batch: int, side: int, inputs: int, outputs: int) -> int:
    return batch * side * side * 9 * inputs * outputs


def resnet() -> Cost:
    stages = [(32, 3, 16), (16, 16, 32), (8, 32, 64)]
    entries = [filters(32, side, before, width) for side, before, width in stages]
    return training(*entries, *(6 * filters(32, side, width, width) for side, _, width in stages))


def gpt() -> Cost:
    tokens, width = 8 * 128, 256
    attention = tokens * 128 * width  # Two products, of which causality leaves half.
    return training(0, 4 * (12 * tokens * width * width + attention), tokens * width * 2048)


COSTS = {
    "small_ops": Cost(flops=500 * 2 * 8),
    "small_graph": Cost(flops=500 * 3 * 8),
    "policy_mlp": training(*linears(32, 16, 64, 64, 4)),
    # The value and its two derivatives take four products, and backward two for each.
    "second_order": training(0, 4 * 256 * 32 * 32),
    "mlp": training(*linears(128, 784, 512, 256, 10)),
    "cnn": training(filters(64, 28, 1, 32), filters(64, 14, 32, 64), *linears(64, 3136, 128, 10)),
    "resnet": resnet(),
    "gpt": gpt(),
    "lstm": training(50 * 32 * 512 * 64, 3 * 50 * 32 * 512 * 128),
    "graph_conv": training(20_000 * 64 * 64 + 200_000 * (64 + 16), 20_000 * 64 * 16),
    # Three real transforms of 512 lines, at 2.5 n log n.
    "spectral": Cost(flops=3 * 512 * 2.5 * 1024 * 10, bytes=4 * MIB),
    "matmul": Cost(flops=2 * 1024**3),
    "pointwise": Cost(bytes=8 * MIB),
    "softmax": Cost(bytes=8 * MIB),
    "column_sum": Cost(bytes=16 * MIB),
    "transpose_copy": Cost(bytes=32 * MIB),
}


peaks: dict[int, float] = {}


def limits(threads: int, working_set: int) -> tuple[float, float]:
    """Measures operations a second, and bytes a second within that many bytes."""
    program = ROOT / "bazel-bin/benchmarks/limits"
    flops, bandwidth = output_of(program, f"--threads={threads}", f"--bytes={working_set}").split()
    # A neighbour can only lower a peak, so the best so far is the truest.
    peaks[threads] = max(peaks.get(threads, 0), float(flops))
    return peaks[threads], float(bandwidth)


def describe_machine(threads: int) -> str:
    (flops, in_cache), (_, in_memory) = limits(threads, 8 * MIB), limits(threads, 1024 * MIB)
    return (
        f"On {threads} thread(s), the FMA peak is {flops / 1e9:.0f} GFLOPS, and a copy moves "
        f"{in_cache / 1e9:.0f} GB/s within 8 MiB and {in_memory / 1e9:.0f} GB/s within 1 GiB.\n"
    )


def share_of_limit(workload: str, threads: int, microseconds: float) -> str:
    """The least possible time over the actual, and which limit sets it: FMA or Copy."""
    cost = COSTS[workload]
    flops, bandwidth = limits(threads, cost.bytes)
    seconds, limit = max((cost.flops / flops, "F"), (cost.bytes / bandwidth, "C"))
    return f"{seconds * 1e6 / microseconds:.0%} {limit}"
