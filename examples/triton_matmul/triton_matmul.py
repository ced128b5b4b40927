"""c = a @ b in f16, with a Triton kernel for `gpuhost tune` to configure."""

import gpuhost
import torch
import triton
import triton.language as tl
from torch import Tensor

plugin = gpuhost.Plugin("triton_matmul", size=2048)


@plugin.inputs
def inputs(size: int) -> tuple[Tensor, Tensor]:
    return torch.randn(size, size).half(), torch.randn(size, size).half()


@plugin.reference
def reference(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


@plugin.work
def work(size: int) -> gpuhost.Work:
    return gpuhost.Work(flops=2 * size**3)


plugin.gpu(reference, name="library")


@triton.jit
def multiply_tile(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    size: tl.constexpr,
    rows: tl.constexpr,
    cols: tl.constexpr,
    depth: tl.constexpr,
) -> None:
    row = (tl.program_id(0) * rows + tl.arange(0, rows))[:, None]
    col = (tl.program_id(1) * cols + tl.arange(0, cols))[None, :]
    sums = tl.zeros((rows, cols), tl.float32)
    for first in range(0, size, depth):
        k = first + tl.arange(0, depth)
        sums += tl.dot(tl.load(a + row * size + k[None, :]), tl.load(b + k[:, None] * size + col))
    tl.store(c + row * size + col, sums.to(tl.float16))


@plugin.gpu(
    tune={
        "rows": [64, 128],
        "cols": [64, 128, 256],
        "depth": [64, 128],
        "warps": [4, 8],
    },
    where=[
        "size % rows == 0 and size % cols == 0 and size % depth == 0",
        "rows * cols <= 4096 * warps",
    ],
)
def tiled(a: Tensor, b: Tensor, *, rows: int, cols: int, depth: int, warps: int) -> Tensor:
    """Triton, a block for each tile"""
    c, size = torch.empty_like(a), len(a)
    multiply_tile[size // rows, size // cols](a, b, c, size, rows, cols, depth, num_warps=warps)
    return c
