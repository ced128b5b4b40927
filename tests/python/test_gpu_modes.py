"""The timers, loads and tools that need a GPU."""

import shutil

import pytest
from support import PLUGINS, ROOT, assert_case, cases, needs, write

pytestmark = needs("torch", "triton", "cupy", "jax", gpu=True)
LIBRARIES = PLUGINS / "gpu_libraries.py"


def test_other_timers_and_loads():
    run = ["run", ROOT / "examples/layer_norm/layer_norm.py", "--filter", "fused"]
    assert_case(cases(*run, "--set", "timer=events")["fused"], "ok")
    assert cases(*run, "--set", "load=sustained")["fused"]["checked"] == "load_end"
    graph = cases(*run, "--set", "timer=graph", "--set", "cache=warm")["fused"]
    assert_case(graph, "skipped", "no graph")
    assert cases(*run, "--profile")["fused"]["launches"] == 1


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
def test_the_sanitizer():
    variants = '["with_triton", "reads_past_the_end"]'
    scenario = f'[[bench]]\nplugin = "{LIBRARIES}"\nvariants = {variants}\nparams.n = 1001\n'
    found = cases("run", write("s.toml", scenario), "--sanitize")
    assert found["with_triton"]["status"] == "ok", found["with_triton"]["message"]
    assert_case(found["reads_past_the_end"], "wrong", "memcheck")
