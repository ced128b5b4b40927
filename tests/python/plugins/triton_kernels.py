"""Kernels for the tests. With no GPU, Triton still compiles them for sm_90, and a stand-in for
its driver then hands each launch to its interpreter. EVENTS names a file that notes what is done.
"""

import os
import time
from types import SimpleNamespace

import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

ON_GPU = os.environ["KERNELS_ON"] == "gpu"
CRASHES_COMPILER, HANGS_COMPILER = 6, 7  # as numbers of stages


def note(event):
    with open(os.environ["EVENTS"], "a") as file:
        file.write(f"{event} {os.getpid()}\n")


def on_compiled(*, metadata, cache_hit, **_):
    if not cache_hit:
        note("compiled")
    if metadata["num_stages"] == CRASHES_COMPILER:
        os.abort()
    if metadata["num_stages"] == HANGS_COMPILER:
        time.sleep(600)


def benchmark(call, quantiles):
    note("benchmarked")
    call()
    return [1.0] * len(quantiles)


def interpreting(source, _metadata):
    from triton.runtime.interpreter import InterpretedFunction

    return lambda x, y, z, *rest: InterpretedFunction(source.fn.fn)[x, y, z](*rest[6:])


triton.knobs.compilation.listener = on_compiled
if not ON_GPU:
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _: 0,
            get_current_target=lambda: GPUTarget("cuda", 90, 32),
            launcher_cls=interpreting,
            utils=SimpleNamespace(
                get_device_properties=lambda _: {"max_shared_mem": 227 << 10},
                load_binary=lambda *_: (1, 1, 32, 0, 1024),
            ),
        )
    )


def tuned(kernel, *entries, **options):
    """An entry is a Config, or the value of SPAN."""
    configs = [one if isinstance(one, triton.Config) else entry(one) for one in entries]
    return triton.autotune(configs, key=["n"], do_bench=benchmark, **options)(kernel)


def entry(span, **options):
    return triton.Config({"SPAN": span}, **options)


@triton.jit
def scale(x, y, n, factor, SPAN: tl.constexpr):
    """Right only if SPAN divides n, since its grid rounds down."""
    tl.static_assert(SPAN >= 16)
    places = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    tl.store(y + places, factor * tl.load(x + places))
    if SPAN == 2048:
        tl.store(y + (1 << 44), 0.0)
    if SPAN == 1024:  # this needs 256 KiB of shared memory
        tile = tl.arange(0, 64)[:, None] * n + tl.arange(0, 512)[None, :]
        product = tl.dot(tl.load(x + tile), tl.trans(tl.load(y + tile)))
        tl.store(y, tl.sum(product))


@triton.jit
def add_to(x, y, n, SPAN: tl.constexpr, MASKED: tl.constexpr):
    """Right only if y was zero. With a SPAN of 64 it takes negative values for zero."""
    places = tl.program_id(0) * SPAN + tl.arange(0, SPAN)
    inside = places < (n if MASKED else 1 << 30)
    values = tl.load(x + places, inside)
    if SPAN == 64:
        values = tl.maximum(values, 0.0)
    tl.store(y + places, tl.load(y + places, inside) + values, inside)


def scaled(kernel, x, factor, **keywords):
    y = torch.zeros_like(x)
    kernel[lambda meta: (max(1, len(x) // meta["SPAN"]),)](x, y, len(x), factor, **keywords)
    return y


def added(kernel, x, y):
    kernel[lambda meta: (triton.cdiv(len(x), meta["SPAN"]),)](x, y, len(x))
    return y


masked_add_to = triton.heuristics({"MASKED": lambda given: given["n"] % given["SPAN"] != 0})(add_to)
