#!/usr/bin/env python3
"""Times the same launches by gpuhost.bench and by Triton's do_bench, in one process on a GPU.

Usage: benchmarks/beside_do_bench.py, with gpuhost, PyTorch and Triton installed
"""

import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

import gpuhost
import torch
import triton
import triton.language as tl
from triton.testing import do_bench

CALLS = 7


@triton.jit
def softmax_kernel(x: tl.tensor, y: tl.tensor, width: tl.constexpr) -> None:
    offsets = tl.program_id(0) * width + tl.arange(0, width)
    values = tl.load(x + offsets).to(tl.float32)
    weights = tl.exp(values - tl.max(values))
    tl.store(y + offsets, weights / tl.sum(weights))


def in_triton(x: Any) -> Any:
    y = torch.empty_like(x)
    softmax_kernel[(len(x),)](x, y, x.shape[1])
    return y


def in_torch(x: Any) -> Any:
    return x.softmax(1)


SIDE_STREAM = torch.cuda.Stream()


def on_another_stream(x: Any) -> Any:
    with torch.cuda.stream(SIDE_STREAM):
        return in_torch(x)


def by_gpuhost(function: Callable[[Any], Any], x: Any) -> float:
    result = gpuhost.bench(function, x, reference=in_torch)
    assert result.median_ns is not None, result
    return result.median_ns / 1e3


def by_do_bench(function: Callable[[Any], Any], x: Any) -> float:
    return 1e3 * float(do_bench(functools.partial(function, x), return_mode="median"))


def medians(
    timer: Callable[..., float], *arguments: Any, calls: int = CALLS
) -> tuple[float, float]:
    """The reading in µs, and the wait for it in ms."""
    readings, waits = [], []
    for _ in range(calls):
        torch.cuda.synchronize()
        start = time.perf_counter()
        readings.append(timer(*arguments))
        waits.append(1e3 * (time.perf_counter() - start))
    return statistics.median(readings), statistics.median(waits)


def main() -> None:
    print(torch.cuda.get_device_name(), "torch", torch.__version__, "triton", triton.__version__)
    for row, (function, shape) in enumerate(
        [
            (in_triton, (16, 1024)),
            (in_triton, (4096, 4096)),
            (in_torch, (4096, 4096)),
            (on_another_stream, (4096, 4096)),
        ]
    ):
        x = torch.randn(shape, dtype=torch.bfloat16, device="cuda")
        function(x)
        if row == 0:
            firsts = [medians(one, function, x, calls=1)[1] for one in (by_gpuhost, by_do_bench)]
            print(f"first call in a process: gpuhost {firsts[0]:.0f} ms, do_bench {firsts[1]:.0f}")
        ours, theirs = (medians(timer, function, x) for timer in (by_gpuhost, by_do_bench))
        print(
            f"{function.__name__:18} {shape!s:13} gpuhost {ours[0]:6.2f} µs in {ours[1]:3.0f} ms; "
            f"do_bench {theirs[0]:6.2f} µs in {theirs[1]:3.0f} ms; wait {ours[1] / theirs[1]:.2f}×"
        )


if __name__ == "__main__":
    main()
