"""What becomes of the winners of Triton's autotune lists."""

import json
import os
from pathlib import Path

import pytest
from support import gpuhost, lines_of, needs, write
from triton_support import ONE_LIST, QUICK, Tuning, events, plugin, run_program

pytestmark = [needs("torch", "triton"), pytest.mark.usefixtures("triton_kernels")]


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
    for form in ("winners", "header"):
        done = gpuhost("report", "r.jsonl", "--format", form)
        assert (done.returncode, done.stdout) == (2, "") and "winners together" in done.stderr
