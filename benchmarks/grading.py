#!/usr/bin/env python3
"""Measures `gpuhost grade` on a GPU, with gpuhost on PATH.

Usage: benchmarks/grading.py PART..., or benchmarks/grading.py PROBLEM.py...

  waits       12 solutions with nothing to compile (target: 14 s), and each further one (0.8 s)
  extensions  30 load_inline solutions, with empty caches (8 times as fast as one after another)
  alone       each of some solutions' times in a batch, beside compilers, over its time alone (2%)
  verdicts    100 solutions to 20 problems, against the verdicts that their names predict
  PROBLEM.py  a KernelBench problem's own model as its solution
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from grading_corpus import PROBLEMS, Module, Problem, in_cuda

Case = dict[str, Any]


def grade(
    folder: Path, pairs: Iterable[tuple[Path, Path]], *options: str
) -> tuple[float, list[Case]]:
    """The whole process's time, and the solutions' cases. Its caches are in `folder`."""
    lines = (json.dumps({"problem": str(one), "solution": str(two)}) for one, two in pairs)
    (batch := folder / "batch.jsonl").write_text("\n".join(lines))
    caches = {one: str(folder / one) for one in ("TORCH_EXTENSIONS_DIR", "TRITON_CACHE_DIR")}
    command = ["gpuhost", "grade", "--batch", str(batch), "--out", "-", *options]
    start = time.perf_counter()
    done = subprocess.run(
        command, env=os.environ | caches, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode > 1:
        print(done.stderr)
    cases = map(json.loads, done.stdout.splitlines())
    return seconds, [one for one in cases if one["kind"] == "case" and one["variant"] != "model"]


def written(folder: Path, problem: Problem) -> list[tuple[Path, Path]]:
    file, solutions = problem.write(folder)
    return [(file, one) for one in solutions]


def tally(cases: list[Case]) -> str:
    return f"{sum(one['status'] == 'ok' for one in cases)} of {len(cases)} ok"


def waits(folder: Path) -> None:
    for name in ("gelu", "layer_norm", "linear"):
        seconds = {}
        for count in (12, 24):
            solutions: dict[str, Module | str] = {
                f"s{i}": PROBLEMS[name].model for i in range(count)
            }
            problem = replace(PROBLEMS[name], solutions=solutions)
            seconds[count], cases = grade(folder, written(folder / f"{name}_{count}", problem))
        further = (seconds[24] - seconds[12]) / 12
        print(
            f"{name}: 12 in {seconds[12]:.1f} s, and {further:.2f} s for each further; "
            f"{tally(cases)}"
        )


def extensions_of(folder: Path, count: int) -> list[tuple[Path, Path]]:
    solutions: dict[str, Module | str] = {
        f"s{i}": in_cuda(f"v > 0 ? v : {i} * 0.f") for i in range(count)
    }
    return written(folder / "extensions", replace(PROBLEMS["relu"], solutions=solutions))


def extensions(folder: Path) -> None:
    first, *others = extensions_of(folder, 31)
    each, _ = grade(folder, [first])
    seconds, cases = grade(folder, others)
    print(
        f"one extension in {each:.0f} s, and 30 others in {seconds:.0f} s, which is "
        f"{30 * each / seconds:.1f} times as fast as one after another; {tally(cases)}"
    )


def alone(folder: Path) -> None:
    """In the batch, all but two of the compilers are kept busy until the last solution runs."""
    repeats = "--repeat", "3"
    pairs = []
    for name in ("gelu", "softmax", "matmul", "conv", "transformer"):
        problem = replace(PROBLEMS[name], solutions={name: PROBLEMS[name].model})
        pairs += written(folder / name, problem)
    spinner = Module(
        "return x",
        first=f"import os\nwhile not os.path.exists({str(folder / 'done')!r}):\n"
        "    sum(range(10**6))",
    )
    last = Module(f"open({str(folder / 'done')!r}, 'w').close(); return x.relu()")
    busy: dict[str, Module | str] = {
        f"busy{i}": spinner for i in range(len(os.sched_getaffinity(0)) - 2)
    }
    first = written(folder / "busy", replace(PROBLEMS["relu"], solutions=busy))
    ending = written(folder / "last", replace(PROBLEMS["relu"], solutions={"last": last}))
    together = grade(folder, first + pairs + ending, *repeats)[1]
    for pair in pairs:
        apart = grade(folder, [pair], *repeats)[1]
        batched = [one for one in together if one["variant"] == pair[1].stem]
        for field in ("median_ns", "call_ns"):
            a, b = (
                statistics.median(one["time"][field] for one in cases) for cases in (apart, batched)
            )
            spread = (
                max(one["time"][field] for one in apart) / min(one["time"][field] for one in apart)
                - 1
            )
            print(
                f"{pair[1].stem:12} {field:9} {a / 1e3:7.1f} us alone (range {spread:.1%}), "
                f"{b / a - 1:+.1%} in a batch"
            )


def verdict_of(case: Case) -> str:
    codes = [one["code"] for one in case["findings"]]
    marks = [
        one.removesuffix("_weights") for one in codes if one in ("untested_weights", "overflows")
    ]
    return "+".join(marks) or (
        "right" if case["status"] == "ok" else case["grade"].get("stage", "none")
    )


def verdicts(folder: Path) -> None:
    pairs = [pair for name, problem in PROBLEMS.items() for pair in written(folder / name, problem)]
    seconds, cases = grade(folder, pairs)
    missed = [one for one in cases if verdict_of(one) != one["variant"].partition("_")[0]]
    for case in missed:
        print(f"{case['id']}: {verdict_of(case)}: {case['message']}")
    print(
        f"{len(cases) - len(missed)} of {len(pairs)} as predicted, in {seconds:.0f} s; "
        f"{tally(cases)}"
    )


def grade_itself(folder: Path, problem: Path) -> None:
    (solution := folder / "same.py").write_text("ModelNew = Model\n")
    seconds, (case,) = grade(folder, [(problem, solution)])
    notes = [one["code"] for one in case["findings"]]
    print(
        f"{problem.stem[:36]:36} {seconds:5.1f} s "
        f"{case['status']:8}{case['message'] or ' '.join(notes)}"
    )


def main() -> None:
    parts = {one.__name__: one for one in (waits, extensions, alone, verdicts)}
    for word in sys.argv[1:] or sys.exit(__doc__):
        with tempfile.TemporaryDirectory() as folder:
            if word in parts:
                parts[word](Path(folder))
            else:
                grade_itself(Path(folder), Path(word))


if __name__ == "__main__":
    main()
