#!/usr/bin/env python3
"""Sets the tuned gemv against cuBLAS on random shapes, and exits with 1 if it misses its target.

Each shape runs in both layouts, in f32 and f64. Its elements, 10^5 to 10^8, and then its rows are
drawn log-uniformly, with no side under 32. Every third shape is rounded to multiples of 16.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys

LEAST_RATIO = 0.98
SCENARIO = """
measure = {{ budget = "15ms", min_launches = 40 }}
[[bench]]
plugin = "gemv"
variants = ["tuned", "cublas"]
points = [{points}]
params = {{ layout = ["col", "row"], type = ["f32", "f64"] }}
"""


def draw_shapes(count: int, seed: int) -> list[tuple[int, int]]:
    generator = random.Random(seed)
    shapes: dict[tuple[int, int], None] = {}
    while len(shapes) < count:
        elements = 10 ** generator.uniform(5, 8)
        rows = 32 * (elements / 32**2) ** generator.random()
        step = 16 if len(shapes) % 3 == 0 else 1
        shapes[round(rows / step) * step, round(elements / rows / step) * step] = None
    return list(shapes)


def measure(gpuhost: str, shapes: list[tuple[int, int]]) -> dict[str, dict[str, float]]:
    """Each variant's median, by the parameters in its id."""
    points = ", ".join(f"{{ rows = {rows}, cols = {cols} }}" for rows, cols in shapes)
    ran = subprocess.run(
        [gpuhost, "run", "-", "--out", "-"],
        input=SCENARIO.format(points=points),
        capture_output=True,
        text=True,
        check=False,
    )
    medians: dict[str, dict[str, float]] = {}
    for line in map(json.loads, ran.stdout.splitlines()):
        if line["kind"] != "case":
            continue
        if "time" not in line:
            sys.exit(f"{line['id']}: {line['status']}, {line.get('message', '')}")
        _, variant, point = line["id"].split("/", 2)
        medians.setdefault(point, {})[variant] = line["time"]["median_ns"]
    if ran.returncode != 0:
        sys.exit(ran.stderr)
    return medians


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("gpuhost", nargs="?", default="build/gpuhost")
    parser.add_argument("--shapes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    medians = measure(options.gpuhost, draw_shapes(options.shapes, options.seed))
    ratios = {point: times["cublas"] / times["tuned"] for point, times in medians.items()}
    for point in sorted(ratios, key=ratios.__getitem__)[:10]:
        print(f"{point:<56}{medians[point]['tuned'] / 1000:9.2f} µs{ratios[point]:8.3f}")
    missed = sum(ratio < LEAST_RATIO for ratio in ratios.values())
    print(
        f"{len(ratios)} cases: geometric mean {statistics.geometric_mean(ratios.values()):.3f},"
        f" {sum(ratio < 1 for ratio in ratios.values())} under 1, {missed} under {LEAST_RATIO}"
    )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
