"""What gpuhost.verify adds to calling a function and its reference: python benchmarks/verify.py

It needs PyTorch, and gpuhost's package on PYTHONPATH. The target is 30 ms.
"""

import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

import gpuhost
import torch
from torch import Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TARGET_MS = 30


def by_steps(x: Tensor, weight: Tensor) -> Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(1, keepdim=True) + 1e-6) * weight).to(x.dtype)


def reference(x: Tensor, weight: Tensor) -> Tensor:
    return torch.nn.functional.rms_norm(x, weight.shape, weight, 1e-6)


def both_calls(arguments: list[Tensor], passes: str) -> None:
    for function in (by_steps, reference):
        y = function(*arguments)
        if passes != "forward":
            torch.autograd.grad(y, arguments, y)


def times_ms(call: Callable[[], Any]) -> list[float]:
    times = []
    for _ in range(21):
        start = time.perf_counter()
        call()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return times


if __name__ == "__main__":
    print(torch.cuda.get_device_name() if DEVICE == "cuda" else "CPU")
    for dtype in (torch.float32, torch.bfloat16):
        for passes in ("forward", "backward", "both"):
            shapes = (64, 256), (256,)
            given = [torch.randn(one, device=DEVICE).to(dtype).requires_grad_() for one in shapes]
            plain = times_ms(functools.partial(both_calls, given, passes))
            checked = times_ms(
                functools.partial(
                    gpuhost.verify, by_steps, *given, reference=reference, passes=passes
                )
            )
            added = statistics.median(checked) - statistics.median(plain)
            verdict = "met" if added <= TARGET_MS else "MISSED"
            print(f"{dtype} {passes:8} adds {added:5.1f} ms, {verdict}; first {checked[0]:.0f} ms")
