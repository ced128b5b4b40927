"""a * x + y"""

import importlib.util
from typing import Any

import gpuhost
import numpy as np

plugin = gpuhost.Plugin("@NAME@", n=gpuhost.Parameter(1 << 20, "elements", size=True), a=2.5)


@plugin.inputs
def inputs(n: int) -> tuple[Any, Any]:
    """Called again for each draw, with NumPy's generator seeded."""
    return np.random.randn(n).astype(np.float32), np.random.randn(n).astype(np.float32)


@plugin.reference
def reference(x: Any, y: Any, a: float) -> Any:
    """Also run in double precision, which sets the tolerance."""
    return a * x + y


@plugin.work
def work(n: int) -> gpuhost.Work:
    return gpuhost.Work(bytes=12 * n, flops=2 * n)


@plugin.cpu
def cpu(x: Any, y: Any, a: float, out: Any) -> None:
    """NumPy, writing to the output that it is given"""
    np.multiply(x, a, out=out)
    out += y


if importlib.util.find_spec("torch"):

    @plugin.gpu(library="torch")
    def gpu(x: Any, y: Any, a: float) -> Any:
        """PyTorch, returning its result"""
        return y.add(x, alpha=a)
