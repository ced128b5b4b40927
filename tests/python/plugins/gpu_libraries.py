"""One problem, stated in NumPy, for each library that runs on a GPU."""

import cupy
import gpuhost
import jax
import numpy as np
import torch
import triton
import triton.language as tl

plugin = gpuhost.Plugin("gpu_libraries", n=gpuhost.Parameter(1 << 20, size=True))


@plugin.inputs
def inputs(n):
    return np.random.randn(n).astype(np.float32), np.random.randn(n).astype(np.float32)


@plugin.reference
def reference(x, y):
    return x * y + x


@triton.jit
def kernel(x, y, z, n, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    a = tl.load(x + at, at < n)
    tl.store(z + at, a * tl.load(y + at, at < n) + a, at < n)


@plugin.gpu(library="torch", tune={"block": [1024, 256]})
def with_triton(x, y, out, block):
    kernel[(triton.cdiv(len(x), block),)](x, y, out, len(x), block)


autotuned_kernel = triton.autotune([triton.Config({"block": n}) for n in (256, 1024)], [])(kernel)


@plugin.gpu(library="torch")
def autotuned(x, y):
    z = torch.empty_like(x)
    autotuned_kernel[lambda meta: (triton.cdiv(len(x), meta["block"]),)](x, y, z, len(x))
    return z


@plugin.gpu(library="torch")
@torch.compile
def compiled(x, y):
    return x * y + x


@plugin.gpu(library="torch")
@torch.compile(mode="reduce-overhead")
def compiled_to_a_graph(x, y):
    return y * x + x


@plugin.gpu(library="cupy")
def with_cupy(x, y):
    return cupy.add(x * y, x)


@plugin.gpu(library="jax")
@jax.jit
def with_jax(x, y):
    return x * y + x


@plugin.gpu(library="torch", faulty=True)
def reads_past_the_end(x, y, out):
    kernel[(len(x) // 1024 + 1,)](x, y, torch.empty(2 * len(x)), len(x) + len(x) % 2, 1024)
    kernel[(len(x) // 1024 + 1,)](x, y, out, len(x), 1024)


@plugin.gpu(faulty=True)
def no_library(x, y):
    return x * y + x
