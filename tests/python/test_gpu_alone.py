"""Tests to which tests/gpu/run gives the whole card."""

import shutil
import subprocess
import sys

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


def test_bench_takes_turns_with_torchs_profiler():
    """In a process of its own, since that profiler may keep CUPTI for good."""
    script = """if True:
        import gpuhost, torch, warnings
        warnings.filterwarnings("ignore", ".*Profiler clears events at the end of each cycle")
        x = torch.rand(8192, 8192, device="cuda")
        def timed():
            result = gpuhost.bench(torch.sqrt, x, reference=torch.sqrt)
            assert result.status == "ok", result
            return result
        def profiled(work):
            with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as seen:
                made = work()
                torch.cos(x)
                torch.cuda.synchronize()
            (event,) = [one for one in seen.events() if "cos_kernel" in one.name]
            assert 0.5 < 1e3 * event.device_time / before.median_ns < 2, event
            return made
        before = timed()
        profiled(lambda: None)
        after = timed()
        assert after.record["timer"] == "trace", after
        assert 0.8 < after.median_ns / before.median_ns < 1.25, (before, after)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            during = profiled(timed)
        assert during.record["timer"] == "wall" and "host's clock" in repr(during), during
        assert any("a profiler is recording" in str(one.message) for one in said)
        assert timed().record["timer"] == "trace"
        """
    subprocess.run([sys.executable, "-c", script], check=True)
