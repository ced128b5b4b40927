"""Tests to which tests/gpu/run gives the whole card."""

import shutil

import pytest
from support import PLUGINS, QUICK, assert_case, cases, needs, write

pytestmark = needs("torch", "triton", "cupy", "jax", gpu=True)
LIBRARIES = PLUGINS / "gpu_libraries.py"


def test_counters():
    run = ["run", LIBRARIES, "--filter", "with_(triton|cupy)", *QUICK]
    found = cases(*run, "--counters")
    for variant in ("with_triton", "with_cupy"):
        assert_case(found[variant], "ok")
        assert "dram_bytes" in [one["name"] for one in found[variant]["counters"]]


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
def test_the_sanitizer():
    variants = '["with_triton", "reads_past_the_end"]'
    scenario = f'[[bench]]\nplugin = "{LIBRARIES}"\nvariants = {variants}\nparams.n = 1001\n'
    found = cases("run", write("s.toml", scenario), "--sanitize")
    assert found["with_triton"]["status"] == "ok", found["with_triton"]["message"]
    assert_case(found["reads_past_the_end"], "wrong", "memcheck")
