"""Plugins with backward=True, under the commands, on the GPU if there is one."""

import json

from support import QUICK, ROOT, assert_case, cases, gpuhost, has_gpu, lines_of, needs, write

pytestmark = needs("torch")
PLUGIN = """\
import gpuhost, torch
plugin = gpuhost.Plugin("cubes", n=gpuhost.Parameter(64, size=True))
@plugin.inputs
def inputs(n):
    return torch.randn(n, 8, requires_grad=True), torch.rand(8, requires_grad=True)
@plugin.reference(backward=True)
def reference(x, w):
    return x**3 * w
class Cube(torch.autograd.Function):
    @staticmethod
    def forward(context, x, slope):
        context.save_for_backward(x)
        context.slope = slope
        return x**3
    @staticmethod
    def backward(context, dy):
        x = context.saved_tensors[0].data
        return x.mul_(x).mul_(dy).mul_(context.slope), None
"""


def plugin_with(text):
    return write("cubes.py", PLUGIN, text.replace("DEVICE", "gpu" if has_gpu() else "cpu"))


FUSED = '@plugin.DEVICE(clobbers="x")\ndef fused(x, w):\n    return Cube.apply(x, 3) * w\n'


def by_passes(*words):
    lines = lines_of(gpuhost(*words, *QUICK, "--out", "-").stdout)
    return {({**one["defaults"], **one["params"]}["passes"], one["variant"]): one for one in lines}


def test_all_three_passes():
    plugin = plugin_with(
        FUSED
        + """
@plugin.DEVICE(clobbers="x")
def too_steep(x, w):
    return Cube.apply(x, 3.01) * w
first = []
@plugin.DEVICE
def keeps_dy(x, w):
    y = reference(x, w)
    y.register_hook(lambda dy: first.append(dy.clone()) or first[0])
    return y
@plugin.work
def work(passes):
    return gpuhost.Work(items=len(passes))
"""
    )
    found = by_passes("run", plugin, "--set", "passes=forward,backward,both")
    assert len(found) == 9
    for (passes, variant), case in found.items():
        is_right = passes == "forward" or variant == "fused"
        assert_case(case, *(["ok"] if is_right else ["wrong", "grad of x["]))
        assert (case["inputs"], case["items"]) == ("fresh", len(passes))
    saved = {key[0]: one.get("saved_bytes") for key, one in found.items() if key[1] == "fused"}
    assert saved == {"forward": None, "backward": 2 * 64 * 8 * 4 + 8 * 4, "both": None}
    assert {key[0] for key in by_passes("run", plugin)} == {"both"}


def test_fixed_inputs_still_get_a_forward_pass_each():
    run = "run", plugin_with(FUSED), "--set", "passes=backward", "--set", "inputs=fixed"
    assert_case(cases(*run, *QUICK)["fused"], "ok")


def test_a_random_result_that_is_written_over_with_a_generator_among_the_globals():
    plugin = plugin_with("""
generator = torch.Generator()
class Scaled(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        y = x.exp() * (1 + float(torch.rand((), generator=generator, device="cpu")))
        context.save_for_backward(y)
        return y
    @staticmethod
    def backward(context, dy):
        return context.saved_tensors[0].data.mul_(dy)
plugin.inputs(lambda n: torch.randn(n, requires_grad=True))
plugin.reference(torch.exp, backward=True)
@plugin.check
def check(y, x, gradients, result_gradients):
    torch.testing.assert_close(gradients[0], y * result_gradients[0])
plugin.DEVICE(lambda x: Scaled.apply(x), name="scaled", clobbers="out")
""")
    lines = lines_of(gpuhost("run", plugin, "--set", "inputs=fixed", *QUICK, "-o", "-").stdout)
    lines += lines_of(gpuhost("run", plugin, *QUICK, "-o", "-").stdout)
    assert [(one["inputs"], one["status"]) for one in lines] == [("fixed", "ok"), ("fresh", "ok")]


def test_draws_that_are_all_alike_still_show_a_remembered_gradient():
    plugin = plugin_with("""
@plugin.inputs
def inputs():
    return torch.arange(1.0, 65).view(8, 8).requires_grad_(), torch.arange(1.0, 9).requires_grad_()
first = []
@plugin.DEVICE
def remembers(x, w):
    x = x * 1
    x.register_hook(lambda dx: first.append(dx.clone()) or first[0])
    return reference(x, w)
""")
    assert_case(cases("run", plugin, *QUICK)["remembers"], "wrong", "grad of x stayed the same")


def test_a_module_for_each_size():
    plugin = plugin_with("""
@plugin.inputs
def inputs(n):
    return torch.nn.Linear(8, n), torch.randn(4, 8)
@plugin.reference(backward=True)
def reference(layer, x):
    return layer(x)
@plugin.DEVICE
def right(layer, x):
    return x @ layer.weight.T + layer.bias
@plugin.DEVICE
def no_bias(layer, x):
    return x @ layer.weight.T + layer.bias.detach()
""")
    run = "run", plugin, "--set", "n=3,5", "--set", "cache=cold,warm", *QUICK, "--out", "-"
    lines = lines_of(gpuhost(*run).stdout)
    assert len(lines) == 8
    for case in lines:
        assert_case(case, *(["ok"] if case["variant"] == "right" else ["wrong", "bias is missing"]))


def test_tuning_rejects_a_wrong_gradient():
    plugin = plugin_with("""
@plugin.DEVICE(clobbers="x", tune={"slope": [3, 2]})
def fused(x, w, slope):
    return Cube.apply(x, slope) * w
""")
    done = gpuhost("tune", plugin, "--set", "passes=backward", *QUICK, "--out", "-")
    statuses = {one["tuning"]["slope"]: one["status"] for one in lines_of(done.stdout)}
    assert statuses == {3: "ok", 2: "wrong"}, done.stderr
    assert [one["tuning"] for one in lines_of(done.stdout, "best")] == [{"slope": 3}]


def test_check_reports_and_compare():
    plugin = plugin_with(FUSED)
    checked = gpuhost("check", plugin)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    run = gpuhost("run", plugin, "--set", "passes=backward,both", *QUICK, "--out", "a.jsonl")
    assert " saved " in run.stdout and "4.03 KiB" in run.stdout
    assert gpuhost("report", "a.jsonl", "--format", "csv").stdout.count("saved_bytes") == 1
    compared = gpuhost("compare", "a.jsonl", "a.jsonl", "--format", "json")
    assert compared.returncode == 0 and "passes=backward" in json.dumps(json.loads(compared.stdout))


def test_what_cannot_be_differentiated_says_so():
    plugin = plugin_with("@plugin.DEVICE\ndef writes(x, w, out):\n    out.copy_(x**3 * w)\n")
    assert_case(cases("run", plugin)["writes"], "skipped", "takes and returns PyTorch's tensors")
    write("taken.py", PLUGIN.replace("n=gpuhost", "passes=3, n=gpuhost"))
    assert "that name is taken" in gpuhost("list", "taken.py").stderr


@needs("triton", gpu=True)
def test_the_example():
    lines = lines_of(gpuhost("run", ROOT / "examples/rms_norm/rms_norm.toml", "--out", "-").stdout)
    assert len(lines) == 9
    for case in lines:
        assert_case(case, "ok")
