"""Searches over a Python variant's values."""

import json
from pathlib import Path

from support import PLAIN, QUICK, ROOT, ROW_SUMS, gpuhost, lines_of, needs, write

TUNED = """
import time
@plugin.cpu(
    tune={
        "pause": [0.002, 0.0, 0.001],
        "add": [np.sum, lambda x, axis: x[:, 0]],
        "tile": [(1, 2)],
        "step": [3, 2],
    },
    where="n % step == 0",
)
def tuned(x, pause, add, tile, step):
    assert tile == (1, 2) and step == 3
    time.sleep(pause)
    return add(x, 1)
"""


def tune(*words):
    done = gpuhost("tune", *words, "--out", "-")
    assert done.returncode == 0, done.stderr
    return lines_of(done.stdout), lines_of(done.stdout, "best")


def test_values_of_any_kind_are_tuned_and_a_wrong_one_never_wins():
    cases, (best,) = tune(write("sums.py", ROW_SUMS, TUNED), *QUICK)
    assert best["tuning"] == {"pause": 0, "add": "sum", "tile": "(1, 2)", "step": 3}
    assert best["tried"] == 6
    assert {case["status"] for case in cases if case["tuning"]["add"] == "<lambda>"} == {"wrong"}


def test_no_trial_inherits_from_another():
    variant = """
    packed = {}
    @plugin.cpu(tune={"step": [1, 2, 3]})
    def keeps_its_step(x, step):
        return x.sum(1) * (packed.setdefault("step", step) == step)
    """
    cases, (best,) = tune(write("sums.py", ROW_SUMS, variant), *QUICK)
    assert best["tried"] == 3 and {case["status"] for case in cases} == {"ok"}


def test_a_rule_is_text_and_is_read_when_the_file_is():
    for where, words in [("lambda step: True", "must be text"), ("'n % stepp'", "stepp")]:
        variant = f"@plugin.cpu(tune={{'step': [1]}}, where={where})\ndef f(x, step):\n    pass\n"
        done = gpuhost("tune", write("sums.py", ROW_SUMS, variant))
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_tuple_can_be_set_and_a_number_among_other_values_is_exported_as_one():
    variant = """
    @plugin.cpu(tune={"tile": [(1, 2), (3, 4), (5, 6)], "step": [None, 4]})
    def v(x, tile, step):
        return x.sum(1) * (step == 4)
    """
    file = write("sums.py", ROW_SUMS, variant)
    cases, _ = tune(file, *QUICK, "--set", "tile=(3,4),(5, 6)", "--export", "best.json")
    assert {case["tuning"]["tile"] for case in cases} == {"(3, 4)", "(5, 6)"}
    assert json.loads(Path("best.json").read_text())["winners"][0]["tuning"]["step"] == 4
    assert gpuhost("run", file, *QUICK, "--tuned", "best.json").returncode == 0


def test_a_finalist_must_be_right_on_signed_inputs_if_any_other_is():
    variant = """
    import time
    plugin.inputs(lambda n: np.random.rand(n, 8).astype(np.float32))
    @plugin.cpu(tune={"pause": [0.0, 0.0001, 0.0002, 0.0003, 0.003, 0.02]})
    def v(x, pause):
        time.sleep(pause)
        return (x if pause == 0.003 else np.abs(x)).sum(1)
    """
    file = write("sums.py", ROW_SUMS, variant)
    cases, (best,) = tune(file, *QUICK)
    assert best["tuning"] == {"pause": 0.003}
    assert [case["tuning"] for case in cases if case.get("signed_draw")] == [best["tuning"]]
    assert sum(case["message"].startswith("when values are signed") for case in cases) == 5
    cases, _ = tune(file, *QUICK, "--set", "pause=0,0.0001")
    assert {case["status"] for case in cases} == {"ok"}


def test_one_that_hangs_on_signed_inputs_does_not_hide_one_that_is_right():
    variant = """
    import time
    plugin.inputs(lambda n: np.random.rand(n, 8).astype(np.float32))
    @plugin.cpu(tune={"pause": [0.0, 0.003, 0.02]})
    def v(x, pause):
        time.sleep(60 if pause == 0.02 and x.min() < 0 else pause)
        return (x if pause == 0.003 else np.abs(x)).sum(1)
    """
    cases, (best,) = tune(write("sums.py", ROW_SUMS, variant), *QUICK, "--set", "timeout=8s")
    assert best["tuning"] == {"pause": 0.003}
    assert {case["status"] for case in cases} == {"ok", "wrong", "timeout"}


def test_a_variant_with_no_values_and_no_lists_has_nothing_to_tune():
    done = gpuhost("tune", write("sums.py", ROW_SUMS, PLAIN))
    assert (done.returncode, "nothing to tune" in done.stderr) == (2, True), done.stderr


@needs("torch", "triton", gpu=True)
def test_the_triton_example():
    scenario = ROOT / "examples/triton_matmul/triton_matmul.toml"
    cases, (best,) = tune(scenario, "--set", "rows=128", "--set", "cols=256")
    assert (best["tried"], best["tuning"]["depth"]) == (2, 64)
    assert [case["cause"] for case in cases if case["status"] != "ok"] == ["resources"]
