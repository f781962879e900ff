"""Draws speed-ups as an SVG bar chart."""

import html
import math
from pathlib import Path

LEFT, TOP, WIDTH, BAR, GAP = 130, 56, 520, 9, 9
COLOURS = ("#1f6fb2", "#f2a33a", "#3a9b6e", "#a05cb5")


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}"'
    return f"<text {place}>{html.escape(words)}</text>"


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def write_chart(path: Path, ratios: dict[tuple[str, int], float]) -> None:
    """Draws a group of bars for each workload, with one bar for each thread count."""
    workloads = list(dict.fromkeys(workload for workload, _ in ratios))
    counts = list(dict.fromkeys(threads for _, threads in ratios))
    pitch = len(counts) * BAR + GAP
    bottom, top_ratio = TOP + len(workloads) * pitch, math.ceil(max(ratios.values()))
    unit = WIDTH / top_ratio

    shapes = [text(LEFT, 20, "LibTorch's time over Taper's", size=15)]
    for tick in range(1, top_ratio + 1):
        shapes.append(box(LEFT + tick * unit, TOP - 4, 1, bottom - TOP + 4, "#ddd"))
        shapes.append(text(LEFT + tick * unit, bottom + 14, f"{tick}x", "middle"))
    for row, workload in enumerate(workloads):
        shapes.append(text(LEFT - 8, TOP + row * pitch + pitch / 2, workload, "end"))
    for series, threads in enumerate(counts):
        colour, legend = COLOURS[series % len(COLOURS)], LEFT + 100 * series
        shapes.append(box(legend, 32, BAR, BAR, colour))
        shapes.append(text(legend + 14, 41, f"{threads} thread{'s' * (threads > 1)}"))
        for row, workload in enumerate(workloads):
            ratio, y = ratios[workload, threads], TOP + row * pitch + series * BAR
            shapes.append(box(LEFT, y, ratio * unit, BAR, colour))
            shapes.append(text(LEFT + ratio * unit + 4, y + BAR - 1, f"{ratio:.1f}", size=9))
    shapes.append(box(LEFT + unit, TOP - 4, 1, bottom - TOP + 4, "#000"))

    width, height = LEFT + WIDTH + 40, bottom + 24
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
    lines = [svg + 'font-family="sans-serif">', box(0, 0, width, height, "#fff"), *shapes, "</svg>"]
    path.write_text("\n".join(lines) + "\n")
