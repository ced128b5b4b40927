"""Backward passes in bench and verify, on the GPU if there is one."""

import copy
import functools
import gc
import itertools
import random
import time
import types
import warnings
import weakref

import gpuhost
import numpy as np
import pytest
from support import has_gpu

torch = pytest.importorskip("torch")
F, nn = torch.nn.functional, torch.nn
PASSES = ["forward", "backward", "both"]
BACKWARD = PASSES[1:]


@pytest.fixture
def device():
    torch.manual_seed(1)
    return "cuda" if has_gpu() else "cpu"


@pytest.fixture
def leaf(device):
    def make(*shape, dtype=torch.float32):
        return torch.randn(*shape, device=device).to(dtype).requires_grad_()

    return make


def swiglu(gate, up):
    return F.silu(gate) * up


def with_backward(backward, forward=swiglu):
    """`backward` takes dy and then the inputs, any of which it may destroy."""

    class Kernel(torch.autograd.Function):
        @staticmethod
        def forward(context, *inputs):
            context.save_for_backward(*inputs)
            return forward(*inputs)

        @staticmethod
        def backward(context, dy):
            return backward(dy, *(one.data for one in context.saved_tensors))

    return Kernel.apply


def slopes(dy, gate, up):
    s = gate.sigmoid()
    return dy * up * s * (1 + gate * (1 - s)), dy * gate * s


def destroying(dy, gate, up):
    first, second = slopes(dy, gate, up)
    return up.copy_(first), dy.copy_(second)


def assert_status(result, status, words=""):
    assert (result.status, words in result.message) == (status, True), result
    assert (result.median_ns is None) == (status not in ("ok", "unverified"))


def refusal(function, *arguments, **options):
    with pytest.raises(AssertionError) as raised:
        gpuhost.verify(function, *arguments, **{"passes": "both", **options})
    return str(raised.value)


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_kernel_may_destroy_dy_and_the_inputs_that_it_names(leaf, device, passes, dtype):
    gate, up = leaf(64, 96, dtype=dtype), leaf(64, 96, dtype=dtype)
    before = up.detach().clone()
    result = gpuhost.bench(
        with_backward(destroying), gate, up, reference=swiglu, passes=passes, clobbers="up"
    )
    assert_status(result, "ok")
    assert result.record["truth"] == "f64" and result.record["checked"] == "every_launch"
    assert torch.equal(up, before) and gate.grad is None and up.grad is None
    assert result.saved_bytes == (2 * up.nbytes if passes == "backward" else None)
    if device == "cuda":
        assert result.call_ns > 0 and result.peak_bytes >= up.nbytes


def test_an_input_that_is_destroyed_unannounced(leaf):
    said = refusal(with_backward(destroying), leaf(8, 8), leaf(8, 8), reference=swiglu)
    assert "the input up was changed" in said and "clobbers" in said


def exp_in_its_result(in_place=False, forward_scale=1.0, gradient_scale=1.0):
    class Kernel(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            y = x.exp_() if in_place else x.exp()
            context.mark_dirty(*[x][:in_place])
            context.save_for_backward(y.mul_(forward_scale))
            return y

        @staticmethod
        def backward(context, dy):
            return context.saved_tensors[0].data.mul_(dy * (gradient_scale / forward_scale))

    return lambda x: Kernel.apply(x)


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize("options", [{"clobbers": "out"}, {"clobbers": "x", "in_place": "x"}])
def test_a_backward_pass_may_write_over_the_results_that_it_names(leaf, passes, options):
    x, in_place = leaf(32, 48), "in_place" in options
    options = {"reference": lambda x: x.exp(), "passes": passes, **options}
    for inputs in ("fresh", "fixed"):
        assert_status(gpuhost.bench(exp_in_its_result(in_place), x, inputs=inputs, **options), "ok")
    said = refusal(exp_in_its_result(in_place, forward_scale=1.01), x, **options)
    assert said.startswith(f"wrong: {options['clobbers']}["), said
    if passes != "forward":
        said = refusal(exp_in_its_result(in_place, gradient_scale=1.01), x, **options)
        assert said.startswith("wrong: grad of x["), said
        said = refusal(exp_in_its_result(in_place), x, **{**options, "clobbers": ()})
        assert f"wrote over the result {options['clobbers']} " in said and "clobbers" in said


def dropped_exp(seed, backward_seed=lambda own: own):
    """Its backward pass makes the mask again from the seed, and writes over the result."""

    def mask(seed, like):
        generator = torch.Generator(like.device).manual_seed(seed)
        return torch.rand(like.shape, generator=generator, device=like.device) < 0.5

    class Kernel(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.seed = int(seed())
            context.other_seed = backward_seed(context.seed)
            context.save_for_backward(x, y := x.exp() * mask(context.seed, x))
            return y

        @staticmethod
        def backward(context, dy):
            x, y = context.saved_tensors
            return y.data.copy_(dy * x.exp() * mask(context.other_seed, x))

    return lambda x: Kernel.apply(x)


def ties_result_to_gradient(y, x, gradients, result_gradients):
    torch.testing.assert_close(y, x.exp() * (y != 0))
    torch.testing.assert_close(gradients[0], y * result_gradients[0])


RANDOM = {"check": ties_result_to_gradient, "passes": "both", "clobbers": "out"}
SEEDS = {
    "python": lambda: random.randrange(1 << 30),
    "numpy": lambda: np.random.randint(1 << 30),
    "torch": lambda: torch.randint(1 << 30, ()),
    "own python": functools.partial(random.Random(1).getrandbits, 30),
    "own numpy": functools.partial(np.random.default_rng(1).integers, 1 << 30),
    "own legacy numpy": functools.partial(np.random.RandomState(1).randint, 1 << 30),
    "own torch": functools.partial(torch.randint, 1 << 30, (), generator=torch.Generator()),
}


@pytest.mark.parametrize("inputs", ["fresh", "fixed"])
@pytest.mark.parametrize("source", SEEDS)
def test_a_random_result_that_is_written_over_belongs_to_its_gradients(leaf, source, inputs):
    result = gpuhost.bench(dropped_exp(SEEDS[source]), leaf(32, 48), inputs=inputs, **RANDOM)
    assert_status(result, "ok")


@pytest.mark.parametrize("inputs", ["fresh", "fixed"])
@pytest.mark.parametrize("fault", ["the first", "the one before", "another"])
def test_a_backward_pass_that_comes_to_use_the_wrong_mask(leaf, fault, inputs):
    seeds = []

    def backward_seed(own):
        seeds.append(own)
        if len(seeds) < 8:
            return own
        return {"the first": seeds[0], "the one before": seeds[-2], "another": own + 1}[fault]

    kernel = dropped_exp(SEEDS["own torch"], backward_seed)
    result = gpuhost.bench(kernel, leaf(32, 48), inputs=inputs, **RANDOM)
    assert_status(result, "wrong", "the check failed")
    assert len(seeds) >= 8


def test_a_seed_that_cannot_be_rewound_gets_no_verdict_when_both_passes_are_timed(leaf):
    kernel, x = dropped_exp(itertools.count().__next__), leaf(32, 48)
    gpuhost.verify(kernel, x, **RANDOM)
    assert_status(gpuhost.bench(kernel, x, **{**RANDOM, "passes": "backward"}), "ok")
    assert_status(gpuhost.bench(kernel, x, **RANDOM), "error", "time the two passes apart")
    faulty = dropped_exp(itertools.count().__next__, lambda own: own + 1)
    assert_status(gpuhost.bench(faulty, x, **RANDOM), "wrong", "the check failed")


def test_no_copy_of_a_random_result_is_in_the_time_or_the_memory(leaf, device, monkeypatch):
    def slow_clone(tensor, clone=torch.Tensor.clone):
        time.sleep(0.02)
        return clone(tensor)

    monkeypatch.setattr(torch.Tensor, "clone", slow_clone)
    kernel, x = dropped_exp(SEEDS["torch"]), leaf(32, 48)
    result = gpuhost.bench(kernel, x, **RANDOM)
    assert_status(result, "ok")
    assert max(result.median_ns, result.call_ns or 0) < 20e6
    if device == "cuda":
        assert result.peak_bytes <= gpuhost.bench(kernel, x, passes="both").peak_bytes


def test_a_result_of_one_element_may_have_any_stride(leaf):
    def corner(x):
        return x.exp()[:1, 0]

    gpuhost.verify(corner, leaf(4, 4), reference=corner, passes="both")


@pytest.mark.parametrize("passes", BACKWARD)
def test_a_mismatch_names_its_gradient(leaf, passes):
    def one_element_off(dy, gate, up):
        first, second = slopes(dy, gate, up)
        first[3, 17] += 0.01
        return first, second

    arguments = with_backward(one_element_off), leaf(16, 32), leaf(16, 32)
    result = gpuhost.bench(*arguments, reference=swiglu, passes=passes)
    assert_status(result, "wrong", "grad of gate[3, 17]: got")
    assert_status(gpuhost.bench(*arguments, reference=swiglu), "ok")


@pytest.mark.parametrize("passes", BACKWARD)
def test_faults_of_a_backward_pass(leaf, device, passes):
    total, kept = torch.zeros(16, 32, device=device), []

    def adds_up(dy, gate, up):
        first, second = slopes(dy, gate, up)
        return first, total.add_(second)

    def remembers(dy, gate, up):
        first, second = slopes(dy, gate, up)
        kept.append(second)
        return first, kept[0].clone()

    def leaves_a_row(dy, gate, up):
        first, second = slopes(dy, gate, up)
        made = torch.empty_like(first)
        made[1:] = first[1:]
        return made, second

    for function, words in [
        (with_backward(adds_up), "grad of up["),
        (with_backward(remembers), "grad of up stayed the same"),
        (with_backward(leaves_a_row), "grad of gate[0, "),
        (with_backward(lambda *all: (slopes(*all)[0], None)), "grad of up is missing"),
        (with_backward(lambda dy, *rest: slopes(torch.ones_like(dy), *rest)), "grad of gate["),
        (with_backward(slopes, lambda gate, up: swiglu(gate, up) * 1.01), "out["),
        (lambda gate, up: swiglu(gate.detach(), up), "grad of gate is missing"),
        (lambda gate, up: swiglu(gate, up).detach(), "out has no backward pass"),
        (lambda gate, up: swiglu(gate, up)[1:], "out is float32[15, 32]"),
    ]:
        said = refusal(function, leaf(16, 32), leaf(16, 32), reference=swiglu, passes=passes)
        assert said.startswith("wrong: " + words), said


def test_a_missing_gradient_is_wrong_even_where_it_would_be_zero(leaf, device):
    zeros = torch.zeros(8, 8, device=device)
    said = refusal(
        lambda a, b: a.detach() * zeros + b,
        leaf(8, 8),
        leaf(8, 8),
        reference=lambda a, b: a * zeros + b,
    )
    assert "grad of a is missing" in said


def test_a_loss_is_given_a_gradient_other_than_one(leaf):
    def loss(x):
        return x.square().mean()

    right = with_backward(lambda dy, x: dy * 2 * x / x.numel(), loss)
    gpuhost.verify(right, leaf(16, 32), reference=loss, passes="both")
    ignores_dy = with_backward(lambda dy, x: 2 * x / x.numel(), loss)
    assert "grad of x[" in refusal(ignores_dy, leaf(16, 32), reference=loss)


def test_each_backward_pass_has_its_own_untimed_forward_pass(leaf):
    order = []

    def forward(gate, up):
        order.append("forward")
        time.sleep(0.02)
        return swiglu(gate, up)

    def backward(*given):
        order.append("backward")
        assert not torch._C._autograd._get_current_graph_task_keep_graph()
        return slopes(*given)

    kernel = with_backward(backward, forward)
    result = gpuhost.bench(kernel, leaf(8, 8), leaf(8, 8), reference=swiglu, passes="backward")
    assert_status(result, "ok")
    assert order[:-1] == ["forward", "backward"] * (len(order) // 2) and len(order) > 20
    assert max(result.median_ns, result.call_ns or 0) < 20e6


def test_the_forward_pass_is_that_of_training(leaf):
    seen = set()

    def function(x, y):
        seen.add((x.requires_grad, y.requires_grad))
        return x * y

    gpuhost.verify(function, leaf(8), leaf(8).detach(), reference=torch.mul)
    assert seen == {(True, False)}


class Norm(nn.Module):
    def __init__(self, like, gradient_scale=1.0, offset=0.0):
        super().__init__()
        self.scale = nn.Parameter(like.weight.detach() - offset)
        self.shift = nn.Parameter(like.bias.detach().clone())
        self.gradient_scale, self.offset = gradient_scale, offset

    def forward(self, x):
        scale = self.scale.detach() + self.gradient_scale * (self.scale - self.scale.detach())
        return F.layer_norm(x, scale.shape) * (scale + self.offset) + self.shift


@pytest.mark.parametrize("passes", BACKWARD)
@pytest.mark.parametrize("form", ["module", "closure", "method", "factory"])
def test_parameters_answer_to_the_references(leaf, device, passes, form):
    def given_as(module):
        factory = functools.cache(lambda: module)
        return {
            "module": module,
            "closure": lambda x: module(x),
            "method": module.forward,
            "factory": lambda x: factory()(x),
        }[form]

    norm, x = nn.LayerNorm(32, device=device), leaf(16, 32)
    options = {"reference": given_as(norm), "passes": passes}
    gpuhost.verify(given_as(Norm(norm)), x, **options)
    gpuhost.verify(given_as(Norm(norm)), x.detach(), **options)
    gpuhost.verify(given_as(Norm(norm, offset=1.0)), x, **options)
    assert "wrong: grad of weight[" in refusal(given_as(Norm(norm, 1.01)), x, **options)
    frozen = Norm(norm)
    frozen.scale.requires_grad_(False)
    assert " is missing" in refusal(given_as(frozen), x, **options)


def test_modules_are_paired_by_their_values_in_whatever_order_they_are_found(leaf, device):
    a, b = (nn.Linear(8, 8, device=device) for _ in range(2))
    reference = copy.deepcopy(nn.Sequential(a, b))
    gpuhost.verify(lambda x: b(a(x)), leaf(4, 8), reference=reference, passes="both")
    a, b = b, a
    gpuhost.verify(lambda x: a(b(x)), leaf(4, 8), reference=reference, passes="both")


def test_a_module_as_an_argument_and_a_bare_weight(leaf, device):
    layer, weight = nn.Linear(8, 8, device=device), leaf(8)

    def reference(layer, x):
        return layer(x) * weight

    result = gpuhost.bench(reference, layer, leaf(4, 8), reference=reference, passes="both")
    assert_status(result, "ok")
    assert result.record["truth"] == "f64"
    said = refusal(lambda m, x: m(x) * weight.detach(), layer, leaf(4, 8), reference=reference)
    assert "grad of parameter is missing" in said


def test_parameters_that_only_the_graph_shows(leaf, device):
    norm = nn.LayerNorm(32, device=device)
    held = types.SimpleNamespace(norm=norm, right=Norm(norm), wrong=Norm(norm, 1.01))
    options = {"reference": lambda x: held.norm(x), "passes": "both"}
    gpuhost.verify(lambda x: held.right(x), leaf(16, 32), **options)
    assert "grad of parameter" in refusal(lambda x: held.wrong(x), leaf(16, 32), **options)


def test_a_weight_with_a_history_is_a_parameter_and_keeps_it(leaf):
    source = leaf(8)
    weight = source.exp()
    options = {"reference": lambda x: x * weight, "passes": "both"}
    result = gpuhost.bench(lambda x: weight * x, leaf(4, 8), **options)
    assert (result.status, result.record["truth"]) == ("ok", "f64"), result
    assert "is missing" in refusal(lambda x: x * weight.detach(), leaf(4, 8), **options)
    weight.sum().backward()
    assert torch.equal(source.grad, weight)


def test_a_weight_that_double_precision_cannot_follow(leaf):
    held = types.SimpleNamespace(weight=leaf(8).clone())
    options = {"reference": lambda x: x * held.weight, "passes": "both"}
    result = gpuhost.bench(lambda x: held.weight * x, leaf(4, 8), **options)
    assert (result.status, result.record["truth"]) == ("ok", "f32"), result


def test_parameters_that_cannot_be_paired(leaf, device):
    norm = nn.LayerNorm(8, device=device)
    said = refusal(norm, leaf(4, 8), reference=lambda x: F.layer_norm(x, [8]))
    assert said.startswith("error: ") and "it trains weight[8], bias[8]" in said


def test_a_module_that_is_made_for_each_call_has_no_parameters(leaf, device):
    def function(x):
        return nn.LayerNorm(8, device=device)(x)

    gpuhost.verify(function, leaf(4, 8), reference=function, passes="both")


def test_a_parameter_that_only_some_inputs_reach(leaf, device):
    class Branches(nn.Module):
        def __init__(self):
            super().__init__()
            self.used, self.unused = (nn.Linear(8, 8, device=device) for _ in range(2))

        def forward(self, x):
            return self.used(x)

    reference = Branches()
    gpuhost.verify(copy.deepcopy(reference), leaf(4, 8), reference=reference, passes="both")


def checkpointed(module, reentrant):
    from torch.utils.checkpoint import checkpoint

    return lambda x: checkpoint(module, x, use_reentrant=reentrant, preserve_rng_state=False)


def mlp(device):
    return nn.Sequential(nn.Linear(32, 128), nn.GELU(), nn.Linear(128, 32)).to(device)


@pytest.mark.parametrize("passes", PASSES)
@pytest.mark.parametrize("reentrant", [None, False, True])
def test_the_callers_gradients_stay_as_they_were(leaf, device, passes, reentrant):
    reference, x, bare = mlp(device), leaf(16, 32), leaf(32)
    module = copy.deepcopy(reference)
    (module(x) * bare).sum().backward()
    module[0].bias.grad = None
    tensors = [x, bare, *module.parameters(), *reference.parameters()]
    before = [(one.grad, copy.deepcopy(one.grad)) for one in tensors]
    inner = module if reentrant is None else checkpointed(module, reentrant)
    gpuhost.verify(
        lambda x: inner(x) * bare, x, reference=lambda x: reference(x) * bare, passes=passes
    )
    for one, (held, values) in zip(tensors, before, strict=True):
        assert one.grad is held and (held is None or torch.equal(held, values))


def test_the_caller_may_hold_a_graph_of_the_same_parameters(leaf, device):
    module, x = mlp(device), leaf(16, 32)
    loss, filters = module(x).sum(), list(warnings.filters)
    gpuhost.verify(module, x, reference=module, passes="both")
    assert not [one for one in warnings.filters if one not in filters and "Grad" in str(one)]
    loss.backward()


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_saves_only_the_input(leaf, device, reentrant):
    module, x = mlp(device), leaf(16, 32)
    functions = {"plain": module, "checkpointed": checkpointed(module, reentrant)}
    table = gpuhost.bench(functions, x, reference=functions["checkpointed"], passes="backward")
    assert [one.record.get("truth") for one in table.values()] == ["f64", "f64"], table
    assert [one.saved_bytes for one in table.values()] == [9 * x.nbytes, x.nbytes]


def test_saved_bytes_count_a_contexts_attributes_and_survive_torch_func(leaf):
    class Early(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            gradient, value = torch.func.grad_and_value(lambda x: x.sin().sum())(x)
            context.save_for_backward(gradient)
            context.spare = torch.zeros_like(x)
            return value

        @staticmethod
        def backward(context, dy):
            return dy * context.saved_tensors[0] + context.spare

    x = leaf(16, 32)
    result = gpuhost.bench(Early.apply, x, reference=lambda x: x.sin().sum(), passes="backward")
    assert (result.status, result.saved_bytes) == ("ok", 2 * x.nbytes), result


@pytest.mark.parametrize("passes", PASSES)
def test_autocast_within_and_around(leaf, device, passes):
    module, x, weight = mlp(device), leaf(16, 32), leaf(8, 32)
    autocast = torch.autocast(device, torch.bfloat16)
    inside = autocast(copy.deepcopy(module).forward)
    gpuhost.verify(inside, x, reference=autocast(module.forward), passes=passes)
    said = refusal(lambda x: inside(x).float(), x, reference=module, passes=passes)
    assert said.startswith("wrong: out[")
    with torch.autocast(device, torch.bfloat16):
        gpuhost.verify(lambda x, w: x @ w.T, x, weight, reference=F.linear, passes=passes)
        gpuhost.verify(copy.deepcopy(module), x, reference=module, passes=passes)


@pytest.mark.parametrize("passes", PASSES)
def test_torch_compile(leaf, device, passes):
    torch.compiler.reset()
    module = mlp(device)
    backend = "inductor" if device == "cuda" else "aot_eager"
    compiled = torch.compile(copy.deepcopy(module), backend=backend)
    result = gpuhost.bench(compiled, leaf(16, 32), reference=module, passes=passes)
    assert_status(result, "ok")
    assert "fell_back" not in result.record and (passes != "backward" or result.saved_bytes > 0)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_callers_grad_mode_is_no_obstacle(leaf, mode):
    arguments = leaf(8, 8), leaf(8, 8)
    with mode():
        for passes in PASSES:
            gpuhost.verify(with_backward(slopes), *arguments, reference=swiglu, passes=passes)
        assert not torch.is_grad_enabled()


@pytest.mark.parametrize("passes", PASSES)
def test_work_in_place(leaf, passes):
    x, w = leaf(8, 8), leaf(8)

    def scale(x, w):
        x.mul_(w)

    gpuhost.verify(scale, x, w, reference=torch.mul, in_place="x", passes=passes)
    gpuhost.verify(scale, x.detach(), w, reference=torch.mul, in_place="x", passes=passes)
    gpuhost.verify(
        lambda x: x.relu_(), x.T, reference=lambda x: x.relu_(), clobbers="x", passes=passes
    )


def test_nested_arguments_and_results_of_several_kinds(leaf):
    def reference(pair, *, z):
        values, indices = (pair["a"] * pair["b"]).max(1)
        return {"values": values, "indices": indices, "power": (z * z.conj()).T, "none": None}

    def reordered(pair, *, z):
        return dict(reversed(reference(pair, z=z).items()))

    def skewed(pair, *, z):
        return reference({**pair, "b": 2 * pair["b"] - pair["b"].detach()}, z=z)

    pair = {"a": leaf(8, 8), "b": gpuhost.constant(leaf(8))}
    z = torch.complex(leaf(4, 3), leaf(4, 3))
    gpuhost.verify(reordered, pair, z=z, reference=reference, passes="both")
    assert "grad of pair.b[" in refusal(skewed, pair, z=z, reference=reference)


def test_dy_is_laid_out_as_the_result_is(leaf):
    seen = set()
    kernel = with_backward(lambda dy, x: seen.add(dy.stride()) or 2 * dy, lambda x: 2 * x)
    x = leaf(2, 3, 4).transpose(0, 1)
    gpuhost.verify(kernel, x, reference=lambda x: x + x, passes="both")
    assert seen == {x.stride()}


def test_sparse_and_expanded_gradients(leaf, device):
    sparse, dense = (nn.Embedding(50, 8, sparse=one, device=device) for one in (True, False))
    sparse.load_state_dict(dense.state_dict())
    gpuhost.verify(sparse, torch.arange(9, device=device), reference=dense, passes="both")
    gpuhost.verify(lambda x: x.sum() / 64, leaf(8, 8), reference=torch.mean, passes="both")


def test_a_tolerance_for_one_gradient(leaf):
    kernel = with_backward(lambda *all: (slopes(*all)[0] * 1.001, slopes(*all)[1]))
    arguments, loose = (kernel, leaf(8, 8), leaf(8, 8)), gpuhost.Tolerance(relative=0.01)
    for passes in PASSES:
        for tolerance in (loose, {"grad of gate": loose}):
            gpuhost.verify(*arguments, reference=swiglu, passes=passes, tolerance=tolerance)
    assert "grad of gate[" in refusal(*arguments, reference=swiglu, tolerance={"grad of up": loose})
    said = refusal(*arguments, reference=swiglu, tolerance={"grad of x": loose})
    assert "the gradients are 'grad of gate', 'grad of up'" in said


def test_a_check_of_a_random_backward_pass(leaf):
    def check(y, x, gradients, result_gradients):
        torch.testing.assert_close(y, 2 * x * (y != 0))
        torch.testing.assert_close(gradients[0], 2 * result_gradients[0] * (y != 0))

    gpuhost.verify(F.dropout, leaf(16, 32), check=check, passes="both")
    other_mask = with_backward(lambda dy, x: F.dropout(dy), F.dropout)
    assert "the check failed" in refusal(other_mask, leaf(16, 32), check=check)
    assert "takes no gradients" in refusal(F.dropout, leaf(16, 32), check=lambda y, x: None)


def test_with_no_reference_it_is_unverified(leaf):
    result = gpuhost.bench(swiglu, leaf(8, 8), leaf(8, 8), passes="backward")
    assert_status(result, "unverified")
    assert str(result).startswith("unverified: backward in ") and "768 B saved" in str(result)


@pytest.mark.parametrize("passes", PASSES)
def test_nothing_is_held_afterwards(leaf, device, passes):
    module, x, seen = nn.Linear(8, 8, device=device), leaf(4, 8), []
    module.register_forward_hook(lambda _, given, y: seen.extend(map(weakref.ref, (*given, y))))
    gc.disable()
    try:
        gpuhost.verify(module, x, reference=module, passes=passes)
        seen += map(weakref.ref, (x, module, module.weight))
        del module, x
        assert not [one() for one in seen if one() is not None]
    finally:
        gc.enable()


@pytest.mark.parametrize("passes", PASSES)
def test_a_reference_that_takes_another_path_when_watched_passes_as_itself(leaf, passes):
    """As a compiled one does, and a transformer layer with its fast path."""

    def function(x):
        return x * 0.3 * 7.1 if torch.overrides.has_torch_function([x]) else x * (0.3 * 7.1)

    exact = gpuhost.Tolerance()
    gpuhost.verify(function, leaf(64, 64), reference=function, passes=passes, tolerance=exact)


def test_nothing_to_differentiate(leaf):
    assert "requires_grad=True" in refusal(torch.sin, leaf(8).detach(), reference=torch.sin)
    with pytest.raises(ValueError, match="passes is"):
        gpuhost.bench(torch.sin, leaf(8), passes="reverse")


def test_an_exception_says_which_pass_raised_it(leaf):
    def fails(*_):
        raise ValueError("no")

    arguments, options = (leaf(8), leaf(8)), {"reference": swiglu, "passes": "backward"}
    said = refusal(with_backward(slopes, fails), *arguments, **options)
    assert said.startswith("error: in the forward pass for launch 1: ") and "ValueError: no" in said
    assert refusal(with_backward(fails), *arguments, **options).startswith("error: on launch 1: ")


def test_bench_within_a_backward_pass_raises(leaf):
    inner = with_backward(lambda dy, *_: gpuhost.bench(torch.neg, dy))
    assert "RuntimeError: bench was called by" in refusal(inner, leaf(8), leaf(8), reference=swiglu)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_fused_attention_passes_against_plain_attention(leaf, dtype):
    def plain(q, k, v):
        return (q @ k.mT / 8).softmax(-1) @ v

    arguments = [leaf(2, 4, 128, 64, dtype=dtype) for _ in range(3)]
    gpuhost.verify(F.scaled_dot_product_attention, *arguments, reference=plain, passes="both")
    unscaled_slope = with_backward(
        lambda dy, *all: tuple(1.05 * one for one in torch.func.vjp(plain, *all)[1](dy)), plain
    )
    assert "grad of q[" in refusal(unscaled_slope, *arguments, reference=plain)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("cancelled", [64, 192])
def test_a_gradient_that_cancels_to_nothing_is_allowed_its_noise(leaf, dtype, cancelled):
    """As that of a bias before a batch norm does, and that of the keys' bias in attention."""

    def finish(y):
        first = y[:, :cancelled]
        return torch.cat([first - first.mean(0), y[:, cancelled:]], 1).tanh()

    def reference(x, bias):
        return finish(x + bias)

    def summing(how):
        add = with_backward(lambda dy, *_: (dy, how(dy).to(dtype)), torch.add)
        return lambda x, bias: finish(add(x, bias))

    def in_turn(dy):
        return functools.reduce(torch.add, dy.float().flip(0))

    def noisier(dy):
        return (dy.float() * 1.3).to(dtype).float().sum(0) / 1.3

    arguments = leaf(1024, 192, dtype=dtype), leaf(192, dtype=dtype)
    for how in (in_turn, noisier):
        gpuhost.verify(summing(how), *arguments, reference=reference, passes="both")
    lacks_rows = summing(lambda dy: torch.cat([dy[32:, :64].sum(0), dy[:, 64:].sum(0)]))
    assert "grad of bias[" in refusal(lacks_rows, *arguments, reference=reference)
