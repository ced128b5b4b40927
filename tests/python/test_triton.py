"""Triton's autotune lists, and compiling ahead: on a GPU if there is one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import PLUGINS, gpuhost, has_gpu, lines_of, needs, write

pytestmark = needs("torch", "triton")

QUICK = ("--set", "budget=5ms", "--set", "min_launches=10")
KERNELS = "import gpuhost, torch, triton\nfrom triton_kernels import *\n"
# 384 is three times 128, and no multiple of 256.
DOUBLES = """
plugin = gpuhost.Plugin("doubles", n=gpuhost.Parameter(384, size=False))
plugin.inputs(lambda n: torch.randn(n))
plugin.reference(lambda x: 2 * x)
variant = plugin.gpu if ON_GPU else plugin.cpu
"""
ONE_LIST = """
kernel = tuned(scale, {entries})
variant(lambda x: scaled(kernel, x, 2.0), name="v")
"""


@pytest.fixture(autouse=True)
def with_kernels(in_own_folder, monkeypatch):
    shutil.copy(PLUGINS / "triton_kernels.py", ".")
    monkeypatch.setenv("KERNELS_ON", "gpu" if has_gpu() else "cpu")
    monkeypatch.setenv("EVENTS", os.path.abspath("events"))
    monkeypatch.setenv("TRITON_CACHE_DIR", os.path.abspath("cache"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    if ptxas := shutil.which("ptxas") if not has_gpu() else None:
        monkeypatch.setenv("TRITON_PTXAS_PATH", ptxas)


def plugin(*parts):
    return write("doubles.py", KERNELS, DOUBLES, *parts)


def events(kind):
    """The process of each."""
    lines = Path("events").read_text().splitlines() if Path("events").exists() else []
    return [line.split()[1] for line in lines if line.startswith(kind)]


class Tuning:
    def __init__(self, *words, code=0, **environment):
        done = gpuhost("tune", *words, *QUICK, "--out", "-", **environment)
        assert done.returncode == code, done.stderr
        self.shown, self.cases = done.stderr, lines_of(done.stdout)
        self.winners = lines_of(done.stdout, "best")

    def trials(self, kernel=""):
        return [
            one
            for one in self.cases
            if one.get("candidate", {}).get("stage") == "trial" and kernel in one["id"]
        ]

    def statuses(self, kernel=""):
        return {one["tuning"]["SPAN"]: one["status"] for one in self.trials(kernel)}


def run_program(*parts):
    device = "device = 'cuda' if ON_GPU else 'cpu'\n"
    command = [sys.executable, write("program.py", KERNELS, device, *parts)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_each_entry_gets_its_verdict_and_only_a_right_one_wins():
    entries = """2048, 256, 8, 1024, 128, entry(32, num_warps=64), entry(64, maxnreg=64),
        entry(16, num_stages=CRASHES_COMPILER), entry(512, num_stages=HANGS_COMPILER)"""
    tuning = Tuning(plugin(ONE_LIST.format(entries=entries)), GPUHOST_COMPILE_TIMEOUT="15")
    assert [
        (one["tuning"]["SPAN"], one["status"], one.get("cause")) for one in tuning.trials()
    ] == [
        (2048, "crashed", None),
        (256, "wrong", None),
        (8, "error", "compiler"),
        (1024, "error", "resources"),
        (128, "ok", None),
        (32, "error", "resources"),
        (64, "ok", None),
        (16, "crashed", "compiler"),
        (512, "timeout", "compiler"),
    ]
    (best,) = tuning.winners
    assert best["id"] == "doubles/v/kernel=scale" and best["tuning"]["SPAN"] in (64, 128)
    assert best["ended"] == "exhausted" and [one["SPAN"] for one in best["wrong"]] == [2048, 256]
    assert "SPAN=256 num_warps=4 num_stages=3: " in tuning.shown
    assert tuning.cases[-1]["id"] == "doubles/v" and tuning.cases[-1]["tuning"] == best["tuning"]
    assert not events("benchmarked")


def test_winners_go_to_run_and_to_any_program_but_not_to_other_keys_or_cards():
    file = plugin(ONE_LIST.format(entries="256, 128"))
    Tuning(file, "--export", "best.json")

    (untuned,) = lines_of(gpuhost("run", file, *QUICK, "--out", "-").stdout)
    assert untuned["status"] == "wrong" and untuned["tuning"]["SPAN"] == 256
    assert untuned["autotuned"][0]["key"] == "384, torch.float32, torch.float32"
    os.remove("events")
    (case,) = lines_of(gpuhost("run", file, *QUICK, "--tuned", "best.json", "--out", "-").stdout)
    assert (case["status"], case["tuning"]["SPAN"]) == ("ok", 128) and not events("benchmarked")

    program = """
    kernel = tuned(scale, 256, 128, 64)
    gpuhost.use_winners("{}")
    for n in (384, 384, 512):
        scaled(kernel, torch.ones(n, device=device), 2.0)
        print(kernel.best_config.kwargs["SPAN"], end=" ")
    """
    done = run_program(program.format("best.json"))
    assert (done.stdout, len(events("benchmarked"))) == ("128 128 256 ", 3), done.stderr
    exported = json.loads(Path("best.json").read_text())
    best = exported["winners"][0]
    for change, words in [
        ({"device": "0", "device_name": "Another card"}, ""),
        ({"autotuner": best["autotuner"] | {"source": "0"}}, "has changed since it was tuned"),
        ({"wrong": [best["tuning"]]}, "none of its winners can be used"),
    ]:
        write("other.json", json.dumps(exported | {"winners": [best | change]}))
        done = run_program(program.format("other.json"))
        assert (done.stdout, words in done.stderr) == ("256 256 256 ", True), done.stderr


def test_use_winners_refuses_what_is_no_export():
    import gpuhost as package

    for text, words in [
        ("", "is not what `gpuhost tune --export` writes"),
        ('{"kind": "run"}', "it lacks 'format'"),
        ('{"format": 2, "winners": []}', "from a later gpuhost"),
        ('\ufeff{"format": 1, "winners": [{"tuning": {"BX": 4}}]}', "has no winner of a"),
    ]:
        with pytest.raises(ValueError, match=words):
            package.use_winners(write("best.json", text))


def test_each_list_of_both_passes_is_judged_alone_though_the_first_entries_are_wrong():
    variant = """
    class Subclass(triton.runtime.Autotuner):
        def run(self, *args, **kwargs):
            return super().run(*args, **kwargs)

    ahead = tuned(scale, 256, 128, 32)
    back = Subclass(scale, scale.arg_names, [entry(256), entry(64)], [], None, None)

    class Double(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: scaled(ahead, x, 2.0))
        backward = staticmethod(lambda ctx, dy: scaled(back, dy.contiguous(), 2.0))

    plugin.inputs(lambda n: torch.randn(n, requires_grad=True))
    plugin.reference(lambda x: 2 * x, backward=True)
    variant(lambda x: Double.apply(x), name="v")
    """
    tuning = Tuning(plugin(variant))
    assert tuning.statuses("kernel=scale/") == {256: "wrong", 128: "ok", 32: "ok"}
    assert tuning.statuses("kernel=scale#2/") == {256: "wrong", 64: "ok"}
    used = [one["values"] for one in tuning.cases[-1]["autotuned"]]
    assert used == [one["tuning"] for one in tuning.winners] and len(used) == 2
    assert tuning.cases[-1]["status"] == "ok"


def test_no_entry_is_blamed_for_a_variant_that_is_wrong_with_them_all():
    variant = """
    first, second = tuned(scale, 128, 64), tuned(masked_add_to, 32, 128)
    variant(lambda x: added(second, scaled(first, x, 3.0), torch.zeros_like(x)), name="v")
    """
    tuning = Tuning(plugin(variant), code=1)
    (case,) = tuning.cases
    assert case["message"].startswith("every choice of entries that was tried failed")


def test_hooks_pruning_and_heuristics_hold_and_a_finalist_must_take_signed_inputs():
    variant = """
    def zero(given):
        given["y"].zero_()

    def prune(configs, given, **_):
        return [one for one in configs if one.kwargs["SPAN"] < given["n"]]

    entries = [entry(span, pre_hook=zero) for span in (64, 256, 512)]
    kernel = tuned(masked_add_to, *entries, 128, prune_configs_by={"early_config_prune": prune})
    plugin.inputs(lambda n: torch.rand(n))
    variant(lambda x: added(kernel, 2 * x, torch.ones_like(x)), name="v")
    """
    tuning = Tuning(plugin(variant))
    assert tuning.statuses() == {64: "ok", 256: "ok", 128: "wrong"}
    assert tuning.winners[0]["tuning"]["SPAN"] == 256
    assert "SPAN=64 num_warps=4 num_stages=3: when values are signed: " in tuning.shown


def test_a_reference_that_calls_the_same_kernel_does_not_get_the_entry_on_trial():
    variant = """
    kernel = tuned(scale, 128, 256)
    plugin.reference(lambda x: scaled(kernel, x, 2.0))
    variant(lambda x: scaled(kernel, x, 2.0), name="v")
    """
    assert Tuning(plugin(variant)).statuses() == {128: "ok", 256: "wrong"}


def test_an_entry_is_tried_though_the_variant_kept_what_an_earlier_one_made():
    variant = """
    kernel, kept = tuned(scale, 128, 256, 64), {}
    @variant
    def v(x):
        if not kept:
            kept["twos"] = scaled(kernel, torch.ones_like(x), 2.0)
        return x * kept["twos"]
    """
    assert Tuning(plugin(variant)).statuses() == {128: "ok", 256: "wrong", 64: "ok"}


def test_check_fails_only_if_triton_could_pick_a_wrong_entry():
    done = gpuhost("check", plugin(ONE_LIST.format(entries="128, 256, 8")))
    assert done.returncode == 1, done.stdout
    assert (
        "Triton could pick scale with SPAN=256 num_warps=4 num_stages=3, which is wrong"
        in done.stdout
    )
    done = gpuhost("check", plugin(ONE_LIST.format(entries="8, 128, 64")))
    assert done.returncode == 0, done.stdout
    assert "Triton cannot use scale with SPAN=8" in done.stdout
    assert "3 trials of autotune entries" in done.stdout


def test_declared_values_are_compiled_ahead_in_other_processes():
    variant = """
    @variant(tune={"span": [128, 256, 64], "stages": [3, CRASHES_COMPILER]})
    def v(x, span, stages):
        note("called")
        return scaled(scale, x, 2.0, SPAN=span, num_stages=stages)
    """
    tuning = Tuning(plugin(variant))
    found = {
        tuple(one["tuning"].values()): one.get("cause", one["status"]) for one in tuning.trials()
    }
    crashes = {(span, 6): "compiler" for span in (128, 256, 64)}
    assert found == {(128, 3): "ok", (256, 3): "wrong", (64, 3): "ok"} | crashes
    compilers = events("compiled")
    assert len(compilers) == 6 and len(set(compilers)) > 1
    assert not set(compilers) & set(events("called"))


def test_a_kernel_that_does_not_fit_is_not_assembled_unless_the_variant_does_without_it():
    variant = """
    @variant(tune={"span": [128, 1024], "catches": [False]})
    def v(x, span, catches):
        try:
            return scaled(scale, x, 2.0, SPAN=span)
        except triton.OutOfResources if catches else ():
            return 2 * x
    """
    too_large = Tuning(plugin(variant)).trials()[1]
    assert too_large["cause"] == "resources" and "shared memory" in too_large["message"]
    assert len(events("compiled")) == 1
    caught = Tuning(plugin(variant.replace("False", "True")))
    assert [one["status"] for one in caught.trials()] == ["ok", "ok"]


def test_a_declared_space_is_searched_with_the_winners_of_its_lists():
    variant = """
    kernel = tuned(scale, 256, 128)
    @variant(tune={"factor": [2.0, 3.0]})
    def v(x, factor):
        return scaled(kernel, x, factor)
    """
    tuning = Tuning(plugin(variant))
    of_list, declared = tuning.winners
    assert (of_list["tuning"]["SPAN"], declared["tuning"]) == (128, {"factor": 2})


def test_lists_are_resumed_and_the_last_winners_stand_for_the_case():
    words = "tune", plugin(ONE_LIST.format(entries="16, 128")), *QUICK, "--out", "r.jsonl"
    assert gpuhost(*words, "--budget", "1ms").returncode == 0
    assert gpuhost(*words, "--budget", "1h", "--resume").returncode == 0
    lines = Path("r.jsonl").read_text()
    (best,) = lines_of(lines, "best")
    closings = [one for one in lines_of(lines) if one["id"] == "doubles/v"]
    assert best["tried"] == 2 and [one["repeat"] for one in closings] == [0, 1]
    assert closings[1]["tuning"] == best["tuning"]
    assert "repeats" not in gpuhost("report", "r.jsonl").stdout


def test_nothing_is_exported_if_the_case_fails_with_its_winners():
    variant = """
    kernel = tuned(scale, 128, 64)
    @variant
    def v(x):
        is_closing = os.popen("grep -sc '\\"repeat\\":3' r.jsonl").read() == "2\\n"
        return scaled(kernel, x, 3.0 if is_closing else 2.0)
    """
    done = gpuhost("tune", plugin(variant), *QUICK, "--out", "r.jsonl", "--export", "best.json")
    assert done.returncode == 1 and "fails with all its winners together" in done.stderr
    assert not Path("best.json").exists()


def test_a_triton_that_cannot_be_driven_is_named():
    other_insides = """
    def run(self, *args, **kwargs):
        return self.fn.run(*args, **kwargs, **self.configs[0].all_kwargs())
    triton.runtime.Autotuner.run = run
    """
    file = plugin(other_insides, ONE_LIST.format(entries="128, 64"))
    done = gpuhost("tune", file)
    assert done.returncode == 3 and "gpuhost cannot drive the autotuner of Triton 3." in done.stderr
    assert gpuhost("run", file, *QUICK).returncode == 0

    file = plugin(ONE_LIST.format(entries="128, 64"), "del kernel.base_fn\n")
    done = gpuhost("tune", file)
    assert done.returncode == 3 and "has no attribute 'base_fn'" in done.stderr
    assert gpuhost("run", file, *QUICK).returncode == 0
