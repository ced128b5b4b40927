"""Layer normalization of each row, in bf16."""

import gpuhost
import torch
import triton
import triton.language as tl
from torch import Tensor

plugin = gpuhost.Plugin(
    "layer_norm",
    rows=gpuhost.Parameter(4096, size=True),
    cols=gpuhost.Parameter(4096, size=True, maximum=32768),
)


@plugin.inputs
def inputs(rows: int, cols: int) -> tuple[Tensor, Tensor]:
    x, weight = torch.randn(rows, cols), torch.rand(cols)
    return x.bfloat16(), gpuhost.constant(weight.bfloat16())


@plugin.reference
def reference(x: Tensor, weight: Tensor) -> Tensor:
    return torch.nn.functional.layer_norm(x, weight.shape, weight)


@plugin.work
def work(rows: int, cols: int) -> gpuhost.Work:
    return gpuhost.Work(bytes=4 * rows * cols)


plugin.gpu(reference, name="library")


@triton.jit
def normalize_rows(
    x: tl.tensor, weight: tl.tensor, y: tl.tensor, cols: tl.tensor, block: tl.constexpr
) -> None:
    col = tl.arange(0, block)
    at, inside = tl.program_id(0).to(tl.int64) * cols + col, col < cols
    row = tl.load(x + at, inside, 0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / cols, 0)
    scale = tl.rsqrt(tl.sum(centred * centred) / cols + 1e-5)
    tl.store(y + at, centred * scale * tl.load(weight + col, inside), inside)


@plugin.gpu(tune={"warps": [8, 4, 16]})
def fused(x: Tensor, weight: Tensor, warps: int) -> Tensor:
    """Triton, a block for each row"""
    rows, cols = x.shape
    y = torch.empty_like(x)
    normalize_rows[(rows,)](x, weight, y, cols, triton.next_power_of_2(cols), num_warps=warps)
    return y
