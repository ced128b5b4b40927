#!/usr/bin/env python3
"""Measures, on a GPU, what references on the device cost, how well a sustained load repeats, and
how counters over time agree with ncu's.

Usage: benchmarks/tensor_cores.py [BUILD_FOLDER]
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
GPUHOST = str(BUILD / "gpuhost")
LARGE = str((BUILD / "tests/fixtures/large.so").absolute())
GEMM = "plugin = 'gemm'\nvariants = 'cublas'\nparams = { m = 8192, n = 8192, k = 8192 }\n"
READ = "plugin = 'bandwidth'\nvariants = 'read'\nparams.bytes = '64Mi'\n"


@dataclass
class Run:
    seconds: float
    case: dict[str, Any]


def output_of(command: list[str], bench: str) -> str:
    scenario = "[[bench]]\n" + bench
    done = subprocess.run(command, input=scenario, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"failed: {bench}{done.stdout}{done.stderr}")
    return done.stdout


def run(bench: str, *options: str) -> Run:
    start = time.perf_counter()
    lines = output_of([GPUHOST, "run", "-", "--out", "-", *options], bench).splitlines()
    return Run(time.perf_counter() - start, json.loads(lines[1]))


def seconds_of(bench: str) -> float:
    return statistics.median(run(bench).seconds for _ in range(3))


def spread(values: list[float]) -> str:
    return f"{(max(values) - min(values)) / statistics.median(values):.1%}"


def measure_checks() -> None:
    print(f"bf16 8192³, the whole process: {seconds_of(GEMM):.2f} s (target 1.5)")
    large = f"plugin = '{LARGE}'\n"
    start = seconds_of(large + "variants = 'relu'\nparams.n = 1\nmeasure.max_samples = 1\n")
    print(f"a process with next to no work, which is taken off those below: {start:.2f} s")
    relu = seconds_of(large + "variants = 'relu'\nparams.n = '1Gi'\n")
    print(f"a case with 4 GiB of output: {relu - start:.2f} s (target 1)")
    scatter = large + "variants = 'scatter'\nparams.n = '32Mi'\nmeasure.min_samples = 200\n"
    print(f"200 launches of a 128 MiB scatter: {seconds_of(scatter) - start:.2f} s (target 1)")


def measure_loads() -> None:
    for budget in ("100ms", "1s"):
        timing = run(GEMM + f"measure.budget = '{budget}'\n").case["time"]
        print(f"a burst with a budget of {budget}: {timing['median_ns'] / 1e6:.3f} ms", end=" ")
        print(f"from {len(timing['samples_ns'])} samples, ended by {timing['stop']}")
    runs = [run(GEMM + "measure.load = 'sustained'\n") for _ in range(5)]
    times = [one.case["time"]["median_ns"] / 1e6 for one in runs]
    joules = [one.case["energy"]["joules"] for one in runs]
    print(f"sustained, five processes of {statistics.median(one.seconds for one in runs):.1f} s:")
    print(f"  {statistics.median(times):.3f} ms, spread {spread(times)} (target 2%)")
    print(f"  {statistics.median(joules):.3f} J, spread {spread(joules)} (target 3%)")


def our_counter(bench: str, metric: str) -> float:
    counters = run(bench, "--counter", metric).case["counters"]
    return float(next(one["value"] for one in counters if one["name"] == metric))


def ncu_counter(bench: str, metric: str) -> float:
    # By default ncu would lock the card's clocks.
    ncu = ["ncu", "--clock-control=none", "--profile-from-start=off", "--csv", "--metrics", metric]
    lines = output_of([*ncu, GPUHOST, "run", "-", "--out", "/dev/null", "--profile"], bench)
    row = next(line for line in lines.splitlines() if f'"{metric}"' in line)
    return float(row.rsplit(",", 1)[1].strip('"'))


def measure_counter(bench: str, metric: str) -> None:
    print(f"{metric}, five processes each (target: within 5%):")
    for tool, counter in (("gpuhost", our_counter), ("ncu", ncu_counter)):
        values = [counter(bench, metric) for _ in range(5)]
        print(f"  {tool}: {statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})")


def main() -> None:
    measure_checks()
    measure_loads()
    if shutil.which("ncu") is None:
        print("counters: skipped, as there is no ncu")
        return
    measure_counter(READ, "dram__throughput.avg.pct_of_peak_sustained_elapsed")
    measure_counter(GEMM, "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed")


if __name__ == "__main__":
    main()
