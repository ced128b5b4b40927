#!/usr/bin/env python3
"""Sets the tuned kernels' speed-ups against their targets, and exits with 1 if one is missed.

build/gpuhost run scenarios/peers.toml --out peers.jsonl
benchmarks/peers.py peers.jsonl
"""

import argparse
import json
import statistics
import sys
from dataclasses import dataclass
from typing import Any

Case = dict[str, Any]


@dataclass(frozen=True)
class Target:
    title: str
    benches: tuple[str, ...]
    mean: float  # the least geometric mean
    lowest: float  # the least of any one case


TARGETS = (
    Target("reduction, f32 sum, against CUB", ("peers_sum",), 1.42, 1.0),
    Target("gemv, f32 column-major, against cuBLAS", ("peers_gemv",), 1.8, 0.99),
    Target("gemv, bf16 and f16 row-major, against cuBLAS", ("peers_half_gemv",), 1.15, 0.99),
    Target(
        "other types, layouts and shapes",
        (
            "peers_other_sums",
            "peers_odd_sums",
            "peers_f64_gemv",
            "peers_row_gemv",
            "peers_odd_gemv",
        ),
        1.1,
        0.95,
    ),
    Target("elementwise, against the faster 1 GiB copy", ("peers_elementwise",), 0.97, 0.97),
)


def microseconds(case: Case) -> float:
    if "time" not in case:
        raise ValueError(f"{case['id']} has no time: {case['status']}, {case.get('message', '')}")
    return float(case["time"]["median_ns"]) / 1000


def speed(case: Case) -> float:
    return float(case["bytes"]) / microseconds(case)


def peer_of(tuned: Case, cases: list[Case]) -> Case:
    """The fastest other variant that was measured in the same way, on the same device."""
    copied = tuned["bench"] == "peers_elementwise"
    bench = "peers_copy" if copied else tuned["bench"]
    alike = ("device", "repeat", "cache", "timer") + (() if copied else ("params",))
    peers = [
        case
        for case in cases
        if case["bench"] == bench
        and case["variant"] != "tuned"
        and all(case[key] == tuned[key] for key in alike)
    ]
    if not peers:
        raise ValueError(f"{tuned['id']} has nothing to be compared with")
    return max(peers, key=speed)


def judge(target: Target, cases: list[Case]) -> bool:
    print(f"{target.title:<72}{'tuned µs':>10}{'peer µs':>10}{'ratio':>8}")
    ratios = []
    for bench in target.benches:
        tuned_cases = [c for c in cases if c["bench"] == bench and c["variant"] == "tuned"]
        if not tuned_cases:
            raise ValueError(f"it has no bench {bench}; is it from scenarios/peers.toml?")
        for tuned in tuned_cases:
            peer = peer_of(tuned, cases)
            ratios.append(speed(tuned) / speed(peer))
            times = f"{microseconds(tuned):10.2f}{microseconds(peer):10.2f}"
            print(f"  {tuned['id']:<70}{times}{ratios[-1]:8.3f}")
    mean = statistics.geometric_mean(ratios)
    met = mean >= target.mean and min(ratios) >= target.lowest
    print(
        f"  {'met' if met else 'MISSED'}: geometric mean {mean:.3f} (target {target.mean}),"
        f" lowest {min(ratios):.3f} (target {target.lowest})\n"
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", help="a results file of scenarios/peers.toml")
    path = parser.parse_args().results
    try:
        with open(path, encoding="utf-8") as file:
            cases = [line for line in map(json.loads, file) if line["kind"] == "case"]
        verdicts = [judge(target, cases) for target in TARGETS]
    except (OSError, ValueError) as error:
        print(f"{path}: {error}", file=sys.stderr)
        return 2
    except (KeyError, TypeError):
        print(f"{path}: not a gpuhost results file", file=sys.stderr)
        return 2
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
