"""RMS normalization in bf16, with the gradients of its input and its weight."""

from typing import Any

import gpuhost
import torch
import triton
import triton.language as tl
from torch import Tensor

EPSILON = tl.constexpr(1e-6)

plugin = gpuhost.Plugin(
    "rms_norm",
    rows=gpuhost.Parameter(16384, size=True),
    cols=gpuhost.Parameter(4096, size=True, maximum=16384),
)


@plugin.inputs
def inputs(rows: int, cols: int) -> tuple[Tensor, Tensor]:
    x, weight = torch.randn(rows, cols), 0.5 + torch.rand(cols)
    return x.bfloat16().requires_grad_(), weight.bfloat16().requires_grad_()


@plugin.reference(backward=True)
def reference(x: Tensor, weight: Tensor) -> Tensor:
    wide = x.float()
    scale = torch.rsqrt(wide.square().mean(1, keepdim=True) + EPSILON.value)
    return (wide * scale * weight).to(x.dtype)


@plugin.work
def work(rows: int, cols: int, passes: str) -> gpuhost.Work:
    arrays = {"forward": 2, "backward": 3, "both": 5}[passes]
    return gpuhost.Work(bytes=2 * arrays * rows * cols)


plugin.gpu(reference, name="eager")
plugin.gpu(torch.compile(reference), name="compiled")


@triton.jit
def forward_rows(
    x: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    scales: tl.tensor,
    cols: tl.tensor,
    block: tl.constexpr,
) -> None:
    row, col = tl.program_id(0).to(tl.int64), tl.arange(0, block)
    at, inside = row * cols + col, col < cols
    values = tl.load(x + at, inside, 0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(values * values) / cols + EPSILON)
    tl.store(scales + row, scale)
    tl.store(y + at, values * scale * tl.load(weight + col, inside), inside)


@triton.jit
def backward_rows(
    x: tl.tensor,
    weight: tl.tensor,
    scales: tl.tensor,
    dy: tl.tensor,
    partial_sums: tl.tensor,
    rows: tl.tensor,
    cols: tl.tensor,
    block: tl.constexpr,
) -> None:
    """Writes dx over dy. Each program adds up its own rows' part of the weight's gradient."""
    col = tl.arange(0, block)
    inside = col < cols
    weights = tl.load(weight + col, inside, 0).to(tl.float32)
    total = tl.zeros([block], tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        at, scale = tl.cast(row, tl.int64) * cols + col, tl.load(scales + row)
        normalized = tl.load(x + at, inside, 0).to(tl.float32) * scale
        incoming = tl.load(dy + at, inside, 0).to(tl.float32)
        total += incoming * normalized
        weighted = incoming * weights
        along = tl.sum(weighted * normalized) / cols
        tl.store(dy + at, scale * (weighted - along * normalized), inside)
    tl.store(partial_sums + tl.program_id(0) * cols + col, total, inside)


class RmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, programs: int) -> Tensor:
        rows, cols = x.shape
        y, scales = torch.empty_like(x), x.new_empty(rows, dtype=torch.float32)
        forward_rows[(rows,)](x, weight, y, scales, cols, triton.next_power_of_2(cols), num_warps=8)
        context.save_for_backward(x, weight, scales)
        context.programs = min(programs, rows)
        return y

    @staticmethod
    def backward(context: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight, scales = context.saved_tensors
        (rows, cols), dy = x.shape, dy.contiguous()
        partial_sums = x.new_empty(context.programs, cols, dtype=torch.float32)
        block = triton.next_power_of_2(cols)
        backward_rows[(context.programs,)](
            x, weight, scales, dy, partial_sums, rows, cols, block, num_warps=8
        )
        return dy, partial_sums.sum(0).to(weight.dtype), None


@plugin.gpu(tune={"programs": [512, 128, 256, 1024]})
def fused(x: Tensor, weight: Tensor, programs: int) -> Tensor:
    """Triton, with a backward pass that allocates nothing of the input's size"""
    return RmsNorm.apply(x, weight, programs)
