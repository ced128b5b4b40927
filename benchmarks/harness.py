#!/usr/bin/env python3
"""Measures gpuhost itself on a GPU: its wait, its excess, its steadiness and its memory.

Usage: benchmarks/harness.py [GPUHOST]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SMALL_CASES = """
[[bench]]
plugin = "reduction"
variants = ["tuned"]
[bench.params]
n = {{ from = 1001, to = {last}, step = 1 }}
"""


@dataclass
class Run:
    seconds: float
    medians_ns: dict[str, float]
    peak_mib: float  # of the largest process


def run(gpuhost: str, *arguments: str, scenario: str = "") -> Run:
    with tempfile.TemporaryDirectory() as folder:
        out, source = Path(folder, "out.jsonl"), Path(folder, "scenario.toml")
        source.write_text(scenario)
        command = [gpuhost, "run", *arguments, *([str(source)] if scenario else []), "-o", str(out)]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"failed: {' '.join(command)}")
        lines = [json.loads(line) for line in out.read_text().splitlines()]
    medians = {line["id"]: line["time"]["median_ns"] for line in lines if "time" in line}
    return Run(seconds, medians, usage.ru_maxrss / 1024)


def main() -> None:
    gpuhost = sys.argv[1] if len(sys.argv) > 1 else "build/gpuhost"
    points = [run(gpuhost, "timers", "--filter", "^points") for _ in range(10)]
    waits = sorted(one.seconds for one in points)
    print(f"eight points, cold and warm: {statistics.median(waits):.2f} s", end=" ")
    print(f"({waits[0]:.2f} to {waits[-1]:.2f} over 10 runs)")
    for case in points[0].medians_ns:
        if "cache=" in case:
            continue
        times = sorted(one.medians_ns[case] for one in points)
        middle = statistics.median(times)
        print(f"  {case:48} {middle:9.0f} ns, spread {(times[-1] - times[0]) / middle:.2%}")

    for count in (100, 1000):
        sweep = run(gpuhost, scenario=SMALL_CASES.format(last=1000 + count))
        print(
            f"{len(sweep.medians_ns)} small cases: {sweep.seconds:.1f} s, {sweep.peak_mib:.0f} MiB"
        )


if __name__ == "__main__":
    main()
