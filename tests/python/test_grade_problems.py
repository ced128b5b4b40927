"""What a solution can and cannot reach, and KernelBench's ways."""

from pathlib import Path

import pytest
from grading_support import graded, problem, solution, verdicts
from support import QUICK, assert_case, findings, gpuhost, needs, write

pytestmark = needs("torch")


def test_nothing_that_a_solution_does_reaches_the_reference_or_the_next():
    rough = "F.gelu = lambda x: x * torch.sigmoid(1.702 * x)"
    autocast = "for one in 'cpu', 'cuda':\n    torch.set_autocast_enabled(one, True)"
    layer, right = "self.layer = nn.Linear(64, 64)", "return F.gelu(self.layer(x)).float()"
    found = graded(
        problem(right, layer, "ROWS = 48", "torch.rand(ROWS, 64)"),
        solution("patches", right, layer, rough),
        solution("autocasts", right, layer, autocast),
        solution("patches_model", "return x * 2", first="Model.forward = lambda self, x: x * 2"),
        solution("patches_inputs", "return x * 0", first="torch.rand = torch.zeros"),
        solution("own_rows", f"assert len(x) == 48; {right}", layer, "ROWS = 2"),
        solution("right", right, layer),
    )
    wrong = dict.fromkeys(["patches", "autocasts", "patches_model", "patches_inputs"], "check")
    assert verdicts(found) == wrong | {"own_rows": "ok", "right": "ok"}


def test_a_solution_has_the_problems_globals():
    found = graded(
        problem("return x * SCALE", first="SCALE = 3\nModelNew = None"),
        write("subclass.py", "class ModelNew(Model):\n    pass\n"),
        solution("uses_scale", "return SCALE * x"),
        write("has_none.py", ""),
    )
    assert verdicts(found) == {"subclass": "ok", "uses_scale": "ok", "has_none": "import"}


def test_models_are_built_on_the_cpu():
    init = "self.w = nn.Parameter(torch.randn(64)); assert self.w.is_cpu"
    found = graded(problem("return x * self.w", init), solution("same", "return self.w * x", init))
    assert verdicts(found) == {"same": "ok"}


@needs("transformers")
def test_a_transformer_as_level_4_has_them():
    import transformers

    sizes = {"n_layer": 2, "n_embd": 64, "n_head": 2, "vocab_size": 300}
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained("tiny")
    file = problem(
        "return self.model(x).logits",
        "self.model = AutoModelForCausalLM.from_pretrained('tiny', config=config)",
        "from transformers import AutoConfig, AutoModelForCausalLM\n"
        "config = AutoConfig.from_pretrained('tiny')",
        "torch.randint(0, config.vocab_size, (4, 32))",
    )
    found = graded(file, write("same.py", "ModelNew = Model"), "--precision", "fp32")
    assert_case(found["same"], "ok")
    assert found["same"]["grade"]["changed_weights"]


@pytest.mark.parametrize(("precision", "kind"), [("fp16", "float16"), ("bf16", "bfloat16")])
def test_precision_casts_models_and_every_input(precision, kind):
    init, check = "self.w = nn.Parameter(torch.randn(64))", "x.dtype == y.dtype == self.w.dtype"
    inputs = "torch.rand(48, 64), torch.rand(48, 64) > 0.5"
    found = graded(
        problem("return x * y * self.w", init, inputs=inputs),
        solution("cast", f"assert {check} == torch.{kind}; return x * self.w * y", init),
        solution("widens", "return (x * y * self.w).float()", init),
        *("--precision", precision),
    )
    assert verdicts(found) == {"cast": "ok", "widens": "check"}


def test_indices_are_not_cast():
    init = "self.table = nn.Embedding(1000, 16)"
    found = graded(
        problem("return self.table(x)", init, inputs="torch.randint(0, 1000, (48,))"),
        solution("indexes", "return self.table.weight[x]", init),
        *("--precision", "bf16"),
    )
    assert verdicts(found) == {"indexes": "ok"}


def test_inputs_from_a_generator_with_no_seed():
    inputs = "torch.from_numpy(generator.random((48, 64), 'float32'))"
    first, init = (
        "import numpy\ngenerator = numpy.random.default_rng()",
        "self.norm = nn.LayerNorm(64)",
    )
    files = [solution(name, "return self.norm(x)", init) for name in "ab"]
    found = graded(problem("return self.norm(x)", init, first, inputs), *files)
    assert verdicts(found) == {"a": "ok", "b": "ok"}


def test_each_failure_has_its_stage():
    found = graded(
        problem("return x.tanh()"),
        solution("syntax", "return x.tanh("),
        solution("constructor", "return x", "raise KeyError"),
        solution("dies_early", "return x", first="os.abort()"),
        solution("raises", "return x @ x"),
        solution("dies", "os.abort()"),
        solution("hangs", "time.sleep(9)"),
        solution("shape", "return x.tanh().T"),
        *("--set", "timeout=5s"),
    )
    assert verdicts(found) == {
        **dict.fromkeys(["syntax", "constructor", "dies_early"], "import"),
        **dict.fromkeys(["raises", "dies", "hangs"], "launch"),
        "shape": "check",
    }
    assert [found[name]["status"] for name in ("dies", "hangs")] == ["crashed", "timeout"]


@pytest.mark.parametrize(
    ("fault", "words"), [("raise KeyError", "KeyError"), ("os.abort()", "SIGABRT")]
)
def test_a_broken_model_is_no_fault_of_a_solutions(fault, words):
    found = graded(problem(fault), solution("a", "return x"))
    assert_case(found["a"], "error", "the problem's own model failed")
    assert words in found["a"]["message"] and "stage" not in found["a"]["grade"]


def test_overflow_is_marked_and_no_more():
    large = "x.max() < 2 or"
    found = graded(
        problem("return x.softmax(1)"),
        solution("careless", "return x.exp() / x.exp().sum(1, True)"),
        solution("careful", "return x.log_softmax(1).exp()"),
        solution("dies_there", f"{large} os.abort(); return x.softmax(1)"),
        solution("raises_there", f"{large} 1 / 0; return x.softmax(1)"),
    )
    assert set(verdicts(found).values()) == {"ok"}
    assert [name for name in found if "overflows" in findings(found[name])] == ["careless"]


@pytest.mark.parametrize("there", ["x.exp()", "x.exp() if x.max() < 2 else os.abort()"])
def test_overflow_is_not_marked_where_the_model_fails_too(there):
    found = graded(problem(f"return {there}"), *(solution(one, "return x.exp()") for one in "ab"))
    assert verdicts(found) == {"a": "ok", "b": "ok"}
    assert "overflows" not in findings(found["a"]) | findings(found["b"])


def test_ties_are_explained_across_the_processes():
    found = graded(
        problem("return x.topk(4)", inputs="torch.randint(0, 9, (48, 64)).float()"),
        solution("other_order", "v, i = x.flip(1).topk(4); return v, 63 - i"),
        solution("one_index", "v, i = x.topk(4); return v, i * 0"),
    )
    assert verdicts(found) == {"other_order": "ok", "one_index": "check"}


def test_bad_options():
    files = problem("return x"), solution("a", "return x")
    no_torch = write("fake/torch.py", "raise ImportError('no torch here')")
    for words, said, environment in [
        ((*files, "--precision", "fp8"), "give fp32, fp16 or bf16", {}),
        ((*files, "--batch", "-"), "or else --batch", {}),
        (files[:1], "or else --batch", {}),
        (("--batch", "absent.jsonl"), "absent.jsonl", {}),
        (files, "no torch here", {"PYTHONPATH": str(Path(no_torch).parent.absolute())}),
    ]:
        done = gpuhost("grade", *words, *QUICK, **environment)
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr
    assert not Path("gpuhost-results").exists()
