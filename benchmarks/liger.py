"""Liger's training kernels beside PyTorch's, in each pass: python benchmarks/liger.py [NAME...]

It needs the liger-kernel package, and gpuhost's on PYTHONPATH. The sizes are those of Llama 3 8B.
"""

import sys
from collections.abc import Callable
from typing import Any

import gpuhost
import torch
from liger_kernel import transformers as liger
from liger_kernel.ops import LigerSiLUMulFunction
from torch import Tensor

Setting = tuple[Any, Any, list[Tensor], list[str]]  # PyTorch's, Liger's, the arguments, clobbers


def normal(*shape: int) -> Tensor:
    return torch.randn(*shape, dtype=torch.bfloat16, device="cuda", requires_grad=True)


def rms_norm() -> Setting:
    plain, fused = torch.nn.RMSNorm(4096, eps=1e-6), liger.LigerRMSNorm(4096)
    torch.nn.init.uniform_(plain.weight, 0.5, 1.5)
    fused.load_state_dict(plain.state_dict())
    return plain.cuda().bfloat16(), fused.cuda().bfloat16(), [normal(8192, 4096)], []


def swiglu() -> Setting:
    def plain(gate: Tensor, up: Tensor) -> Tensor:
        return torch.nn.functional.silu(gate) * up

    arguments = [normal(8192, 14336), normal(8192, 14336)]
    return plain, LigerSiLUMulFunction.apply, arguments, ["gate", "up"]


def rope() -> Setting:
    def plain(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
        return [x * cos + torch.cat([-x[..., 64:], x[..., :64]], -1) * sin for x in (q, k)]

    angles = torch.outer(torch.arange(8192.0), 5e5 ** (-torch.arange(64) / 64)).repeat(1, 1, 2)
    tables = [one.cuda().bfloat16() for one in (angles.cos(), angles.sin())]
    heads = [normal(1, 8192, count, 128).transpose(1, 2) for count in (32, 8)]
    return plain, liger.liger_rotary_pos_emb, heads + tables, ["q", "k"]


def cross_entropy() -> Setting:
    def plain(logits: Tensor, labels: Tensor) -> Tensor:
        return torch.nn.functional.cross_entropy(logits.float(), labels).to(logits.dtype)

    arguments = [normal(4096, 128256), torch.randint(128256, [4096], device="cuda")]
    return plain, liger.LigerCrossEntropyLoss(), arguments, ["logits"]


KERNELS: list[Callable[[], Setting]] = [rms_norm, swiglu, rope, cross_entropy]

if __name__ == "__main__":
    for kernel in (one for one in KERNELS if one.__name__ in sys.argv or len(sys.argv) == 1):
        plain, fused, arguments, clobbers = kernel()
        for passes in ("forward", "backward", "both"):
            functions = {"PyTorch": plain, "Liger": fused}
            options = {"reference": plain, "passes": passes, "clobbers": clobbers}
            print(kernel.__name__, gpuhost.bench(functions, *arguments, **options), "", sep="\n")
