#!/usr/bin/env python3
"""Sets gpuhost's times for chains and graphs of small kernels beside those of untraced.cu.

Usage: benchmarks/tracer.py [GPUHOST]

The targets are 2% or 1 µs for the device's time; and for a call's, 10% where the device is the
limit and 25% where the host is. A chain's time differs from one process to the next, with or
without gpuhost, so each figure is the median of several, with their range.
"""

import collections
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
KERNELS = ["2", "5", "10", "200", "1000"]
CACHES = ["cold", "warm"]
PROCESSES = 11


def output_of(*command: object) -> list[str]:
    words = list(map(str, command))
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout.splitlines()


def shown(times_ns: list[float]) -> str:
    middle = statistics.median(times_ns)
    return f"{middle / 1e3:8.2f} ±{(max(times_ns) - min(times_ns)) / 2 / middle:3.0%}"


def beside(ours: list[float], plain: list[float]) -> str:
    excess = statistics.median(ours) / statistics.median(plain) - 1
    return f"{shown(ours)} {shown(plain)} {excess:+7.1%}"


def main() -> None:
    gpuhost = sys.argv[1] if len(sys.argv) > 1 else "build/gpuhost"
    plain = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "untraced")
        output_of("nvcc", "-O2", "-arch=native", HERE / "untraced.cu", "-o", program)
        for _ in range(PROCESSES):
            for line in output_of(program, *KERNELS):
                kernels, graph, *times = map(int, line.split())
                for name, time in zip([*CACHES, "loop"], times, strict=True):
                    plain[kernels, bool(graph), name].append(float(time))

    settings = [f"kernels={','.join(KERNELS)}", "graph=false,true", f"cache={','.join(CACHES)}"]
    command = [gpuhost, "run", HERE / "chain.cu", "-o-", f"--repeat={PROCESSES}"]
    ours = collections.defaultdict(list)
    for case in map(json.loads, output_of(*command, *(f"--set={one}" for one in settings))):
        if case["kind"] == "case":
            params = case["params"]
            ours[params["kernels"], params["graph"], case["cache"]].append(case["time"])

    print(f"{'µs':19} {'gpuhost':>13} {'no CUPTI':>13} {'per call':>23} {'plain loop':>13}")
    for (kernels, graph, cache), timings in sorted(ours.items()):
        events_cost = statistics.median(plain[0, False, cache]) - timings[0]["floor_ns"]
        device = [one - events_cost for one in plain[kernels, graph, cache]]
        print(
            f"{'graph' if graph else 'chain'} of {kernels:4}, {cache}",
            beside([one["median_ns"] for one in timings], device) + "  ",
            beside([one["call_ns"] for one in timings], plain[kernels, graph, "loop"]),
        )


if __name__ == "__main__":
    main()
