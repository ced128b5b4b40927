#!/usr/bin/env python3
"""Sets gpuhost's times for chains and graphs of small kernels beside those of untraced.cu.

Usage: benchmarks/tracer.py [GPUHOST]

The targets are 2% or 1 µs for the device's time; and for a call's, 10% where the device is the
limit and 25% where the host is.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
KERNELS = ["1", "2", "4", "5", "10", "50", "200", "1000"]


def output_of(*command: object) -> list[str]:
    words = list(map(str, command))
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout.splitlines()


def main() -> None:
    gpuhost = sys.argv[1] if len(sys.argv) > 1 else "build/gpuhost"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "untraced")
        output_of("nvcc", "-O2", "-arch=native", HERE / "untraced.cu", "-o", program)
        rows = [list(map(int, line.split())) for line in output_of(program, *KERNELS)]
    plain = {(row[0], bool(row[1])): row[2:] for row in rows}
    sweeps = [f"kernels={','.join(KERNELS)}", "graph=false,true", "cache=cold,warm"]
    lines = output_of(gpuhost, "run", HERE / "chain.cu", "-o-", *(f"--set={x}" for x in sweeps))
    print("µs                     gpuhost  no CUPTI           per call  plain loop")
    for case in map(json.loads, lines):
        if case["kind"] != "case":
            continue
        kernels, graph, time = case["params"]["kernels"], case["params"]["graph"], case["time"]
        cache = ["cold", "warm"].index(case["cache"])
        events_cost = plain[0, False][cache] - time["floor_ns"]
        device, loop = plain[kernels, graph][cache] - events_cost, plain[kernels, graph][2]
        ours, call = time["median_ns"], time["call_ns"]
        print(
            f"{'graph' if graph else 'chain'} of {kernels:4}, {case['cache']} {ours / 1e3:9.2f} "
            f"{device / 1e3:9.2f} {ours / device - 1:+7.1%}   {call / 1e3:9.2f} "
            f"{loop / 1e3:11.2f} {call / loop - 1:+7.1%}"
        )


if __name__ == "__main__":
    main()
