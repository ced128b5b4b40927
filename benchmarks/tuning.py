#!/usr/bin/env python3
"""Measures `gpuhost tune` on a GPU, with empty caches: every configuration, and then five searches.

Usage: benchmarks/tuning.py FILE [GPUHOST]

FILE has one variant to tune, with no autotune list.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from typing import Any


def tune(gpuhost: str, *arguments: str) -> tuple[float, list[dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as cache:
        caches = {"XDG_CACHE_HOME": cache, "TRITON_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        environment = {**os.environ, **caches}
        command = [gpuhost, "tune", *arguments, "--out", "-"]
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"failed: {' '.join(command)}\n{done.stderr}")
    return seconds, [json.loads(line) for line in done.stdout.splitlines()]


def winner(lines: list[dict[str, Any]]) -> dict[str, Any]:
    return next(line for line in lines if line["kind"] == "best")


def main() -> None:
    file, gpuhost = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "build/gpuhost"
    seconds, lines = tune(gpuhost, file, "--exhaustive")
    best = winner(lines)
    trials = [line for line in lines if line.get("candidate", {}).get("stage") == "trial"]
    statuses = dict(Counter(trial["status"] for trial in trials))
    least_ns = best["time"]["median_ns"]
    print(f"{best['device_name']}, all {best['tried']}: {seconds:.1f} s, {statuses}")
    print(f"  {least_ns:.0f} ns with {best['tuning']}")
    for seed in range(1, 6):
        seconds, lines = tune(gpuhost, file, "--seed", str(seed))
        found = winner(lines)
        behind = found["time"]["median_ns"] / least_ns - 1
        print(f"seed {seed}: {seconds:.1f} s, {found['tried']} tried, {behind:+.1%} from the best")


if __name__ == "__main__":
    main()
