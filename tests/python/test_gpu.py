"""The libraries that need a GPU."""

import os
import subprocess
import sys

import gpuhost
import pytest
from support import PLUGINS, QUICK, assert_case, cases, every_variant, needs, write

pytestmark = needs("torch", "triton", "cupy", "jax", gpu=True)
LIBRARIES = PLUGINS / "gpu_libraries.py"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return every_variant(LIBRARIES, tmp_path_factory.mktemp("libraries"))


@pytest.mark.parametrize(
    "variant",
    ["with_triton", "autotuned", "compiled", "compiled_to_a_graph", "with_cupy", "with_jax"],
)
def test_each_library(found, variant):
    case = found[variant]
    assert_case(case, "ok")
    assert (case["checked"], case["inputs"]) == ("every_launch", "fresh")
    assert not any(one["name"].startswith("gpuhost") for one in case["activity"]["kernels"])


def test_no_copy_is_in_the_time_of_a_result_that_is_returned(found):
    for variant in ("with_triton", "compiled", "with_jax"):
        assert found[variant]["activity"]["operations"] == 1


def test_versions(found):
    names = [one["name"] for one in found["with_jax"]["software"]]
    assert names == ["python", "numpy", "torch", "cupy", "jax", "triton"]


def test_numpy_is_for_the_cpu(found):
    assert_case(found["no_library"], "error", 'give library="torch"')


@pytest.mark.parametrize(
    ("module", "draw"),
    [
        ("cupy as xp", "xp.random.randn(256, 256).astype('float32')"),
        ("jax, jax.numpy as xp", "jax.random.normal(jax.random.key(seed), (256, 256))"),
    ],
    ids=["cupy", "jax"],
)
def test_a_problem_in_one_library(module, draw):
    source = f"""
        import gpuhost, {module}
        plugin = gpuhost.Plugin("product")
        plugin.inputs(lambda seed: {draw})
        plugin.reference(lambda x: x @ x)
        plugin.gpu(lambda x: xp.matmul(x, x), name="right")
        plugin.gpu(lambda x: x @ x.T, name="transposed")
        """
    found = cases("run", write("product.py", source), *QUICK)
    assert_case(found["right"], "ok")
    assert found["right"]["inputs"] == "fresh" and found["right"]["tolerance_used"] > 0
    assert_case(found["transposed"], "wrong")


def test_bench_in_cupy_and_jax(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import cupy
    import jax.numpy

    for xp in (cupy, jax.numpy):
        x = xp.arange(1 << 16, dtype="float32")
        result = gpuhost.bench(xp.sqrt, x, reference=lambda x: x**0.5)
        assert result.status == "ok", result
        kept = xp.sqrt(x)
        stale = gpuhost.bench(lambda x, y=kept: (-x, y)[1], x, reference=xp.sqrt)
        assert stale.message.startswith("its answer stayed the same"), stale
        assert xp.isfinite(kept).all()


def test_gradients_in_jax():
    script = """
        import gpuhost, jax
        def with_gradients(function):
            def passes(dy, *inputs):
                y, pull_back = jax.vjp(function, *inputs)
                return {"y": y, "grad": pull_back(dy)}
            return jax.jit(passes)
        arguments = jax.random.normal(jax.random.key(0), (2, 256, 256))
        for gate in (lambda s: s, jax.lax.stop_gradient):
            function = with_gradients(lambda x: x * gate(jax.nn.sigmoid(x)))
            print(gpuhost.bench(function, *arguments, reference=with_gradients(jax.nn.silu)).status)
        """
    command = [sys.executable, write("recipe.py", script)]
    environment = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["ok", "wrong"], done.stderr
