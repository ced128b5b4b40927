"""The timers and loads that need a GPU."""

from support import ROOT, assert_case, cases, needs

pytestmark = needs("torch", "triton", "cupy", "jax", gpu=True)


def test_other_timers_and_loads():
    run = ["run", ROOT / "examples/layer_norm/layer_norm.py", "--filter", "fused"]
    assert_case(cases(*run, "--set", "timer=events")["fused"], "ok")
    assert cases(*run, "--set", "load=sustained")["fused"]["checked"] == "load_end"
    graph = cases(*run, "--set", "timer=graph", "--set", "cache=warm")["fused"]
    assert_case(graph, "skipped", "no graph")
    assert cases(*run, "--profile")["fused"]["launches"] == 1


def test_a_backward_pass_under_other_timers():
    run = ["run", ROOT / "examples/rms_norm/rms_norm.py", "--filter", "fused"]
    run += ["--set", "passes=backward", "--set", "rows=512"]
    assert_case(cases(*run, "--set", "timer=events")["fused"], "ok")
    assert_case(cases(*run, "--set", "load=sustained")["fused"], "skipped", "cannot restore")
    kernels = cases(*run)["fused"]["activity"]["kernels"]
    assert "backward_rows" in str(kernels) and "forward_rows" not in str(kernels)
