from pathlib import Path

import pytest
from support import QUICK, assert_case, cases, findings, gpuhost, lines_of, needs, write

pytestmark = needs("torch")

MODEL = """\
import torch
import torch.nn as nn
class {name}(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.layer = nn.Linear(features, features)
    def forward(self, x):
        return {body}
"""
INPUTS = """\
def get_inputs():
    return [torch.rand(96, 64)]
def get_init_inputs():
    return [64]
"""


def problem(body):
    return write("1_Some problem.py", MODEL.format(name="Model", body=body), INPUTS)


def solution(path, body, first=""):
    return write(path, first, MODEL.format(name="ModelNew", body=body))


def test_each_solution_gets_a_verdict_and_a_speed_up():
    right = "(x @ self.layer.weight.T + self.layer.bias).clamp(min=0)"
    spoiler = "import torch\ntorch.Tensor.clamp = None\nraise KeyError('early')\n"
    files = [
        problem("torch.relu(self.layer(x))"),
        solution("broken.py", right, spoiler),
        solution("a/model.py", right, "import torch\ntorch.rand(5)\n"),
        solution("b/model.py", "self.layer(x)"),
        solution("zeroes.py", "torch.relu(self.layer(x.zero_()))"),
        solution("empty.py", "torch.empty_like(x + x)"),
        write("unnamed.py", ""),
    ]
    done = gpuhost("grade", *files, *QUICK, "--out", "grades.jsonl")
    assert done.returncode == 1 and "speed-up" in done.stdout
    text = Path("grades.jsonl").read_text()
    found = {line["variant"]: line for line in lines_of(text)}
    assert_case(found["model"], "ok")
    assert_case(found["broken"], "error", "broken.py:3: KeyError: 'early'")
    assert_case(found["model-2"], "ok")
    assert_case(found["model-3"], "wrong")
    assert_case(found["zeroes"], "wrong", "the input x was changed")
    assert_case(found["empty"], "wrong")
    assert_case(found["unnamed"], "error", "defines no ModelNew")
    assert found["model-2"]["signed_draw"] and "trivial_answers" not in found["model-2"]
    (run,) = lines_of(text, "run")
    assert run["benches"][0]["baseline"] == "model" and len(run["plugins"]) == len(files)


def test_the_signed_draw_refuses_the_input_as_a_relu():
    files = problem("torch.relu(x)"), solution("same.py", "x.relu()"), solution("x.py", "x.clone()")
    found = cases("grade", *files, *QUICK)
    assert_case(found["x"], "wrong", "the inputs had negative values")
    assert found["same"]["trivial_answers"] == [{"answer": "x", "refused_when_signed": True}]
    assert "weak_inputs" in findings(found["same"])


@pytest.mark.parametrize(
    ("body", "signed", "trivial"),
    [("torch.log(x + 0.1)", False, False), ("torch.relu(-x * x)", True, True)],
)
def test_what_a_problem_cannot_tell(body, signed, trivial):
    done = gpuhost("grade", problem(body), solution("same.py", body), *QUICK, "--out", "-")
    case = lines_of(done.stdout)[1]
    assert (done.returncode, case.get("signed_draw", False)) == (0, signed)
    assert ("trivial_answer" in findings(case)) == ("zeros would pass" in done.stderr) == trivial


def test_a_problem_whose_answer_is_rounding_noise():
    body = "(x - x.mean(1, keepdim=True)).mean(1)"
    case = cases("grade", problem(body), solution("same.py", body), *QUICK)["same"]
    assert_case(case, "ok")
    assert "trivial_answer" in findings(case)


def test_a_random_model_is_skipped():
    body = "nn.functional.dropout(x, 0.5)"
    found = cases("grade", problem(body), solution("same.py", body))
    assert_case(found["same"], "skipped", "draws random numbers")


def test_bad_files():
    same = solution("same.py", "x")
    for files, words in [
        ((same, same), "defines no Model"),
        ((problem("x"), "absent.py"), "absent.py"),
        ((problem("x"), write("notes.txt", "")), "end in .py"),
    ]:
        done = gpuhost("grade", *files)
        assert done.returncode == 2 and words in done.stderr, done.stderr
