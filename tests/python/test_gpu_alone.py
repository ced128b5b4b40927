"""Tests to which tests/gpu/run gives the whole card."""

from support import PLUGINS, QUICK, assert_case, cases, needs

pytestmark = needs("torch", "triton", "cupy", "jax", gpu=True)


def test_counters():
    run = ["run", PLUGINS / "gpu_libraries.py", "--filter", "with_(triton|cupy)", *QUICK]
    found = cases(*run, "--counters")
    for variant in ("with_triton", "with_cupy"):
        assert_case(found[variant], "ok")
        assert "dram_bytes" in [one["name"] for one in found[variant]["counters"]]
