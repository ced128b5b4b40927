#!/usr/bin/env python3
"""Grades each KernelBench problem's own model as its solution, and times the whole process.

Usage: benchmarks/grading.py PROBLEM.py..., with gpuhost on PATH
"""

import collections
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def grade_itself(problem: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        solution = Path(folder, "same.py")
        solution.write_bytes(problem.read_bytes() + b"\nModelNew = Model\n")
        command = ["gpuhost", "grade", str(problem), str(solution), "--out", "-"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    failure = {"status": "no result", "message": done.stderr}
    return next((line for line in lines if line.get("variant") == "same"), failure)


def main() -> None:
    waits = []
    statuses: collections.Counter[str] = collections.Counter()
    for problem in map(Path, sys.argv[1:]):
        start = time.perf_counter()
        case = grade_itself(problem)
        waits.append(time.perf_counter() - start)
        statuses[case["status"]] += 1
        notes = ["signed"] if case.get("signed_draw") else []
        notes += [f"{one['answer']} would pass" for one in case.get("trivial_answers", [])]
        detail = case["message"] or ", ".join(notes)
        print(f"{problem.stem[:36]:36} {waits[-1]:5.1f} s {case['status']:8}{detail}", flush=True)
    print(f"{dict(statuses)}; median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s")


if __name__ == "__main__":
    main()
