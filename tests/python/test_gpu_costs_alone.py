"""What a Python variant costs its caller. On a busy card a case may make only one call for that."""

import time

import gpuhost
import pytest
from support import QUICK, assert_case, cases, needs, write
from support import gpuhost as command

pytestmark = needs("torch", "cupy", "jax", gpu=True)
MIB = 1 << 20
TWICE = """
    import os, time, gpuhost, torch
    plugin = gpuhost.Plugin("twice", n=1 << 20)
    plugin.inputs(lambda n: torch.randn(n))
    plugin.reference(lambda x: 2 * x)
    """


def test_the_peak_of_each_allocator():
    variants = """
        import cupy, jax
        @plugin.gpu
        def pytorch(x):
            return (x + 1) + (x - 1)
        @plugin.gpu
        def into_out(x, out):
            torch.add(x, x, out=out)
        @plugin.gpu(library="cupy")
        def with_cupy(x):
            cupy.empty(64 << 20, "u1")
            return x + x
        @plugin.gpu
        def from_the_driver(x):
            y, workspace = x + x, cupy.cuda.runtime.malloc(32 << 20)
            cupy.cuda.runtime.free(workspace)
            return y
        @plugin.gpu(library="jax")
        def with_jax(x):
            return x + x
        """
    found = cases("run", write("twice.py", TWICE, variants), *QUICK)
    for case in found.values():
        assert_case(case, "ok")
        assert case["time"]["call_ns"] > 0
    assert {name: case.get("peak_bytes") for name, case in found.items()} == {
        "pytorch": 12 * MIB,
        "into_out": 0,
        "with_cupy": 64 * MIB,
        "from_the_driver": 36 * MIB,
        "with_jax": None,
    }


def test_a_loop_keeps_the_default_device_only_for_a_variant_that_needs_it():
    variants = """
        def note(name):
            with open(name, "a") as file:
                file.write(str(torch._C._len_torch_function_stack()))
        @plugin.gpu
        def named(x):
            note("named.log")
            return x + x + torch.zeros(len(x), device=x.device)
        @plugin.gpu
        def unnamed(x):
            note("unnamed.log")
            return x + x + torch.zeros(len(x))
        """
    for case in cases("run", write("twice.py", TWICE, variants), *QUICK).values():
        assert_case(case, "ok")
    for name, is_lifted in [("named.log", True), ("unnamed.log", False)]:
        with open(name) as log:
            assert ("0" in log.read()) == is_lifted


def test_the_gate_refuses_more_time_on_the_host_and_more_memory():
    variant = """
        CHANGE = os.environ["CHANGE"]
        @plugin.gpu
        def twice(x):
            time.sleep(0.03 if CHANGE == "sleep" else 0)
            torch.empty(1 << 26 if CHANGE == "memory" else 0)
            return x + x
        """
    write("twice.py", TWICE, variant)
    for change in ("none", "sleep", "memory"):
        done = command("run", "twice.py", *QUICK, "-o", f"{change}.jsonl", CHANGE=change)
        assert done.returncode == 0, done.stdout
    for change, words in [("sleep", "each call took"), ("memory", "held 4 MiB of memory")]:
        done = command("compare", "none.jsonl", f"{change}.jsonl")
        assert (done.returncode, words in done.stdout) == (1, True), done.stdout


def test_bench_gives_the_calls_the_memory_and_the_kernels():
    import torch

    def slow(x):
        time.sleep(0.02)
        return x.sin() + x.cos()

    x = torch.randn(MIB, device="cuda")
    result = gpuhost.bench(slow, x, reference=lambda x: x.sin() + x.cos())
    assert (result.status, result.peak_bytes) == ("ok", 12 * MIB)
    assert result.call_ns > 20e6
    names = " ".join(one.name for one in result.kernels)
    assert all(word in names for word in ("sin", "cos", "add")), names
    assert sum(one.share for one in result.kernels) == pytest.approx(1, abs=0.01)
    for words in ("per call in a loop", "12 MiB", result.kernels[0].name):
        assert words in repr(result)
