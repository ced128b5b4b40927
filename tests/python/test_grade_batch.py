"""Many problems at once: lines, streams, resuming, shards and the score."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from grading_support import line_for, problem, solution
from support import COMMAND, QUICK, assert_case, gpuhost, lines_of, needs, write

pytestmark = needs("torch")

# Each call of the model, in a process that has no solution, leaves a line.
COUNTED = "open('calls', 'a').write(f'{os.getpid()}\\n'); "


def two_problems():
    """Their lines take turns."""
    problem("return x.tanh()", path="a/problem.py")
    problem("return x.sin()", path="b/problem.py")
    solution("tanh", "return x.tanh()")
    solution("sin", "return x.sin()")
    return [line_for(f"{one}/problem.py", file) for file in ("tanh.py", "sin.py") for one in "ab"]


EXPECTED = {
    **dict.fromkeys(["problem/model", "problem/tanh", "problem-2/model", "problem-2/sin"], "ok"),
    **dict.fromkeys(["problem/sin", "problem-2/tanh"], "wrong"),
}


def grade(*words, **environment):
    return gpuhost("grade", *words, *QUICK, **environment)


def statuses(path):
    found = lines_of(Path(path).read_text())
    assert len(found) == len({one["id"] for one in found})
    return {one["id"]: one["status"] for one in found}


def streaming(*words):
    return subprocess.Popen(
        [COMMAND, "grade", "--batch", "-", *QUICK, *words],
        env={**os.environ, "GPUHOST_PYTHON": sys.executable},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def answer_to(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    return next(one for one in map(json.loads, process.stdout) if "line" in one.get("grade", {}))


def test_a_batch_and_its_score():
    done = grade("--batch", write("batch.jsonl", *two_problems()), "--out", "grades.jsonl")
    assert (done.returncode, statuses("grades.jsonl")) == (1, EXPECTED)
    assert list(statuses("grades.jsonl"))[0] == "problem/model"
    for text in (done.stdout, gpuhost("report", "grades.jsonl").stdout):
        assert "Correct: 2 of 4 solutions to 2 problems (50%)" in text
        assert "fast_1" in text and "fast_2" in text and "wrong (check)" in text
    found = {one["id"]: one for one in lines_of(Path("grades.jsonl").read_text())}
    model, right = (
        max(one["median_ns"], one.get("call_ns", 0))
        for one in (found["problem-2/model"]["time"], found["problem-2/sin"]["time"])
    )
    told = found["problem-2/sin"]["grade"]
    assert (told["problem"], told["solution"], told["line"]) == ("b/problem.py", "sin.py", 4)
    assert told["speed_up"] == pytest.approx(model / right)


def test_a_bad_line_costs_that_line():
    good = two_problems()[0]
    faults = {
        "ends too soon": "{",
        'should be {"problem"': "[]",
        'no "solution"': '{"problem": "a/problem.py"}',
        "path of a file": '{"problem": 3, "solution": "sin.py"}',
        "absent.py": line_for("a/problem.py", "absent.py"),
        "nowhere.py": line_for("nowhere.py", "sin.py"),
        "defines no Model": line_for("tanh.py", "sin.py"),
        "end in .py": line_for("a/problem.py", "a"),
    }
    text = "\r\n".join(
        ["\ufeff" + good.strip(), "", *map(str.strip, faults.values()), good.strip()]
    )
    Path("batch.jsonl").write_bytes(text.encode())
    done = grade("--batch", "batch.jsonl", "--out", "-")
    found = {one["grade"]["line"]: one for one in lines_of(done.stdout) if "line" in one["grade"]}
    for line, words in enumerate(faults, 3):
        assert_case(found[line], "error", words)
    assert [(found[one]["variant"], found[one]["status"]) for one in (1, 11)] == [
        ("tanh", "ok"),
        ("tanh-2", "ok"),
    ]
    assert "Correct: 2 of 4 solutions" in done.stderr and "Not counted: 6" in done.stderr


def test_a_stream_is_answered_line_by_line_from_references_made_once():
    for name in "ab":
        problem(COUNTED + "return x.tanh()", path=f"{name}.py")
    solution("same", "return x.tanh()")
    calls = []
    with streaming("--out", "-") as process:
        for name in "ababab":
            assert_case(answer_to(process, line_for(f"{name}.py", "same.py")), "ok")
            calls.append(Path("calls").read_text().split())
        process.stdin.close()
        assert process.wait() == 0
    # A reference and a timed model for each. A noisy time may ask for a few more unseen draws.
    assert len(set(calls[-1])) == 4 and len(calls[-1]) - len(calls[1]) <= 12


def test_a_stream_may_use_its_files_again():
    line = line_for("problem.py", "mine.py")
    with streaming("--out", "-") as process:
        for model, mine, expected in [
            ("sin", "sin", ("problem/mine", "ok")),
            ("sin", "cos", ("problem/mine-2", "wrong")),
            ("cos", "cos", ("problem-2/mine", "ok")),
        ]:
            problem(f"return x.{model}()")
            solution("mine", f"return x.{mine}()")
            answer = answer_to(process, line)
            assert (answer["id"], answer["status"]) == expected
        process.stdin.close()


def test_a_stream_that_waits_can_be_stopped():
    with streaming("--out", "-") as process:
        answer_to(process, two_problems()[0])
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 128 + signal.SIGTERM


def test_resuming():
    lines = two_problems()
    words = "--batch", write("batch.jsonl", *lines[:3]), "--out", "grades.jsonl", "--resume"
    grade(*words)
    kept = Path("grades.jsonl").read_text().splitlines(keepends=True)[:3]
    write("grades.jsonl", *kept, '{"kind":"ca')
    write("batch.jsonl", *lines)
    done = grade(*words)
    text = Path("grades.jsonl").read_text()
    assert text.startswith("".join(kept)) and statuses("grades.jsonl") == EXPECTED
    assert "Correct: 2 of 4" in done.stdout
    assert gpuhost("merge", "--strict", "grades.jsonl", "-o", "whole.jsonl").returncode == 0

    assert grade(*words).returncode == 1
    for more, said in [
        (("--precision", "fp16"), "precision"),
        (("--set", "min_samples=11"), "sampling"),
    ]:
        done = grade(*words, *more)
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    solution("sin", "return x.sin() * 1")
    done = grade(*words)
    assert (done.returncode, "sin.py has changed" in done.stderr) == (2, True), done.stderr
    assert Path("grades.jsonl").read_text() == text


def test_resuming_one_problem_after_a_signal():
    two_problems()
    stops = "os.path.exists('again') or os.kill(int(open('pid').read()), 15) or time.sleep(9)"
    files = "a/problem.py", "tanh.py", solution("stops", f"{stops}; return x.tanh()")
    words = "grade", *files, *QUICK, "--out", "grades.jsonl"
    command = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh", COMMAND, *words]
    environment = {**os.environ, "GPUHOST_PYTHON": sys.executable}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode, "--resume" in done.stderr) == (143, True), done.stderr
    write("again", "")
    done = gpuhost(*words, "--resume")
    assert done.returncode == 0 and "Correct: 2 of 2" in done.stdout
    assert set(statuses("grades.jsonl")) == {f"problem/{one}" for one in ("model", "tanh", "stops")}


@pytest.mark.parametrize(
    ("words", "count", "solutions"),
    [(("--batch", "batch.jsonl"), 2, 4), (("a/problem.py", "tanh.py", "sin.py"), 3, 2)],
)
def test_shards_and_their_merge(words, count, solutions):
    write("batch.jsonl", *two_problems())
    for index in range(count):
        array = {"MIN": 0, "MAX": count - 1, "COUNT": count, "ID": index}
        job = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in array.items()}
        grade(*words, "--shard", "slurm", "--out", "part-{shard}.jsonl", **job)
    parts = [f"part-{index}.jsonl" for index in range(count)]
    assert gpuhost("merge", "--strict", *parts[1:], "-o", "some.jsonl").returncode == 1
    done = gpuhost("merge", "--strict", *parts, "-o", "all.jsonl")
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
    found = [one for one in lines_of(Path("all.jsonl").read_text()) if one["variant"] != "model"]
    assert len(found) == solutions and all(EXPECTED[one["id"]] == one["status"] for one in found)
    assert f"Correct: {solutions // 2} of {solutions}" in gpuhost("report", "all.jsonl").stdout


def test_repeats_and_methods():
    two_problems()
    done = grade("a/problem.py", "tanh.py", "--repeat", "2", "--set", "cache=cold,warm", "-o", "-")
    found = [(one["id"], one["repeat"]) for one in lines_of(done.stdout)]
    ids = [f"problem/{name}{point}" for point in ("", "/cache=warm") for name in ("model", "tanh")]
    assert found == [(one, repeat) for one in ids for repeat in (0, 1)]
