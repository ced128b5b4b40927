"""a * x + y"""

import importlib.util

import gpuhost
import numpy as np

plugin = gpuhost.Plugin("@NAME@", n=gpuhost.Parameter(1 << 20, "elements", size=True), a=2.5)


@plugin.inputs
def inputs(n):
    """Called again for each draw, with NumPy's generator seeded."""
    return np.random.randn(n).astype(np.float32), np.random.randn(n).astype(np.float32)


@plugin.reference
def reference(x, y, a):
    """Also run in double precision, which sets the tolerance."""
    return a * x + y


@plugin.work
def work(n):
    return gpuhost.Work(bytes=12 * n, flops=2 * n)


@plugin.cpu
def cpu(x, y, a, out):
    """NumPy, writing to the output that it is given"""
    np.multiply(x, a, out=out)
    out += y


if importlib.util.find_spec("torch"):

    @plugin.gpu(library="torch")
    def gpu(x, y, a):
        """PyTorch, returning its result"""
        return y.add(x, alpha=a)
