"""Sets `call_ns` and `peak_bytes` of Python plugins beside a plain loop and PyTorch's own count.

Usage: python benchmarks/callers_cost.py [GPUHOST]

This file is the plugin too. The loops run in a process in which CUPTI never starts. The targets
are 10% where the device is the limit, 25% where the host is, and 5% for memory.
"""

import functools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import gpuhost
import torch

WIDTH = 256
ROWS = (32, 32768)
plugin = gpuhost.Plugin("callers_cost", rows=ROWS[0])
plugin.inputs(lambda rows: torch.randn(rows, WIDTH))


def layers(x: Any) -> Any:
    for _ in range(4):
        x = torch.nn.functional.gelu(torch.nn.functional.layer_norm(x, [WIDTH])) + x
    return x


@functools.cache
def captured(rows: int) -> tuple[Any, Any, Any]:
    graph, x = torch.cuda.CUDAGraph(), torch.zeros(rows, WIDTH, device="cuda")
    layers(x)
    with torch.cuda.graph(graph):
        y = layers(x)
    return graph, x, y


def graphed(x: Any) -> Any:
    graph, held, y = captured(len(x))
    held.copy_(x)
    graph.replay()
    return y.clone()


def waits(x: Any) -> Any:
    y = layers(x)
    torch.cuda.synchronize()
    return y


VARIANTS: dict[str, Callable[[Any], Any]] = {
    "eager": layers,
    "compiled": torch.compile(layers, dynamic=False),
    "graphed": graphed,
    "waits": waits,
}
plugin.reference(layers)
for variant, function in VARIANTS.items():
    plugin.gpu(function, name=variant)


def loop_ns(function: Callable[[Any], Any], x: Any) -> float:
    calls, rounds = 200, []
    for _ in range(6):
        start = time.perf_counter_ns()
        for _ in range(calls):
            function(x)
        torch.cuda.synchronize()
        rounds.append((time.perf_counter_ns() - start) / calls)
    return statistics.median(rounds[1:])


def peak_bytes(function: Callable[[Any], Any], x: Any) -> int:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    function(x)
    return int(torch.cuda.max_memory_allocated() - before)


def main() -> None:
    command = [sys.argv[1] if len(sys.argv) > 1 else "build/gpuhost", "run", __file__, "-o-"]
    command += ["--set", f"rows={ROWS[0]},{ROWS[1]}"]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    print("µs and bytes       device  per call  plain loop          peak_bytes   PyTorch's")
    for case in map(json.loads, lines.splitlines()):
        if case["kind"] != "case":
            continue
        rows, function = case["params"]["rows"], VARIANTS[case["variant"]]
        x = torch.randn(rows, WIDTH, device="cuda")
        device, call, loop = (
            case["time"]["median_ns"],
            case["time"]["call_ns"],
            loop_ns(function, x),
        )
        print(
            f"{case['variant']:9} {rows:6} {device / 1e3:8.1f} {call / 1e3:9.1f} "
            f"{loop / 1e3:11.1f} {call / loop - 1:+7.1%} {case['peak_bytes']:11} "
            f"{peak_bytes(function, x):11}"
        )


if __name__ == "__main__":
    main()
