"""Each element is allowed what rounding does to it, against the best truth that can be had."""

import gpuhost
import numpy as np
import pytest
from support import has_gpu, needs

try:
    import torch
    from torch.nn import functional
except ImportError:
    torch = functional = None

in_torch = needs("torch")


@pytest.fixture(params=["cpu", "cuda"])
def normal(request):
    """Makes seeded tensors on one device."""
    if request.param == "cuda" and not has_gpu():
        pytest.skip("needs a GPU")
    generator = torch.Generator().manual_seed(26)
    return lambda *shape, dtype=torch.float32: torch.randn(shape, generator=generator).to(
        request.param, dtype
    )


def assert_verdicts(reference, *arguments, right=(), wrong=(), **options):
    """The reference is always among the right ones."""
    for status, functions in [("ok", [reference, *right]), ("wrong", wrong)]:
        for place, function in enumerate(functions):
            result = gpuhost.bench(function, *arguments, reference=reference, **options)
            assert result.status == status, f"{status} function {place}: {result}"


def with_element(values, index, value):
    values = values.clone()
    values[index] = value
    return values


@in_torch
@pytest.mark.parametrize("kind", ["float32", "bfloat16"])
@pytest.mark.parametrize("fill", [-1e4, -1e9, -3e38])
def test_a_mask_hides_nothing(normal, kind, fill):
    q, k = (normal(96, 32, dtype=getattr(torch, kind)) for _ in range(2))
    hidden = normal(96, 96) > 0
    hidden[5, 5] = False

    def scores(q, k):
        return (q @ k.T).masked_fill(hidden, fill)

    assert_verdicts(
        scores,
        q,
        k,
        right=[lambda q, k: scores(q.flip(1), k.flip(1))],
        wrong=[
            lambda q, k: scores(0 * q, k),
            lambda q, k: scores(q[:, 1:], k[:, 1:]),
            lambda q, k: with_element(scores(q, k), (5, 5), 40),
        ],
    )


@in_torch
def test_a_mask_that_is_an_input_hides_nothing(normal):
    q, k = normal(96, 32), normal(96, 32)
    mask = -1e9 * (normal(96, 96) > 0).float()
    assert_verdicts(
        lambda q, k, mask: q @ k.T + mask,
        q,
        k,
        mask,
        right=[lambda q, k, mask: torch.addmm(mask, q, k.T)],
        wrong=[lambda q, k, mask: mask.clone(), lambda q, k, mask: 1.01 * q @ k.T + mask],
    )


@in_torch
@pytest.mark.parametrize("part", [np.s_[:, ::8], np.s_[3]], ids=["columns", "row"])
@pytest.mark.parametrize("scale", [2.0**14, 2.0**-14])
def test_values_of_another_scale_hide_nothing_and_are_not_hidden(normal, part, scale):
    x = normal(64, 256, dtype=torch.bfloat16)
    x[part] *= scale
    assert_verdicts(
        lambda x: 3 * x,
        x,
        right=[lambda x: x + x + x],
        wrong=[
            lambda x: with_element(3 * x, part, 0),
            lambda x: with_element(3.25 * x, part, 3 * x[part]),
        ],
    )


@in_torch
def test_routing_that_rounding_flips_hides_nothing(normal):
    def layer(x, router, experts):
        weight, chosen = (x @ router).softmax(1).max(1)
        return weight[:, None] * torch.einsum("td,tdf->tf", x, experts[chosen])

    def in_f32(*arrays):
        return layer(*(one.float() for one in arrays)).bfloat16()

    shapes = (2048, 32), (32, 16), (16, 32, 32)
    x, router, experts = (normal(*shape, dtype=torch.bfloat16) for shape in shapes)
    assert_verdicts(
        layer,
        x,
        router / 4,
        experts,
        right=[in_f32],
        wrong=[
            lambda *arrays: with_element(in_f32(*arrays), slice(100, 116), 0),
            lambda *arrays: 1.06 * in_f32(*arrays),
        ],
    )


@in_torch
def test_ties_go_either_way_but_no_index_is_given_twice(normal):
    def last_wins(x):
        return x.shape[1] - 1 - x.flip(1).argsort(dim=1, descending=True, stable=True)[:, :4]

    def by_value(x):
        return (x[:, None] == x.topk(4).values[..., None]).int().argmax(2)

    assert_verdicts(
        lambda x: x.argsort(dim=1, descending=True, stable=True)[:, :4],
        normal(256, 500, dtype=torch.bfloat16),
        right=[last_wins, lambda x: x.topk(4).indices],
        wrong=[by_value, lambda x: x.topk(5).indices[:, [0, 1, 2, 4]]],
    )


@pytest.mark.parametrize(("absolute", "status"), [(1e-3, "ok"), (0, "wrong")])
def test_a_stated_tolerance_forbids_ties_only_if_it_is_exact(absolute, status):
    x = np.random.default_rng(0).standard_normal((64, 200)).round(1).astype(np.float32)
    result = gpuhost.bench(
        lambda x: (x.max(1), 199 - x[:, ::-1].argmax(1)),
        x,
        reference=lambda x: (x.max(1), x.argmax(1)),
        tolerance=gpuhost.Tolerance(absolute=absolute),
    )
    assert result.status == status, result


@in_torch
def test_a_quantizer_may_round_either_way_at_a_boundary(normal):
    def steps(x, top=127):
        return x.float() * (top / x.float().abs().amax(1, keepdim=True))

    assert_verdicts(
        lambda x: (x.float() / x.float().abs().amax(1, keepdim=True) * 127).round().char(),
        normal(128, 1024, dtype=torch.bfloat16),
        right=[lambda x: steps(x).round().char(), lambda x: (steps(x) + 0.5).floor().char()],
        wrong=[lambda x: steps(x).floor().char(), lambda x: steps(x, 126).round().char()],
    )


@in_torch
@pytest.mark.parametrize("form", ["module", "closure", "casts", "autocast"])
def test_the_truth_is_in_double_whatever_the_reference_holds(normal, form):
    x, weights = normal(64, 128, dtype=torch.bfloat16), normal(128, 128, dtype=torch.bfloat16) / 11
    linear = torch.nn.Linear(128, 128, bias=False, device=x.device, dtype=x.dtype)
    linear.weight = torch.nn.Parameter(weights, requires_grad=False)

    def with_autocast(x):
        with torch.autocast(x.device.type, torch.bfloat16):
            return functional.linear(x.float(), weights.float())

    step = {
        "module": linear,
        "closure": lambda x: x @ weights.T,
        "casts": lambda x: (x.float() @ weights.to(torch.float32).T).bfloat16(),
        "autocast": with_autocast,
    }[form]

    def deep(x, step=step):
        for _ in range(12):
            x = x + step(x).sin()
        return x

    exact = gpuhost.bench(
        lambda x: deep(x.double(), lambda x: x @ weights.double().T).bfloat16(), x, reference=deep
    )
    assert (exact.status, exact.record["truth"]) == ("ok", "f64"), exact
    assert linear.weight.dtype == torch.bfloat16
    assert_verdicts(deep, x, wrong=[lambda x: deep(x, lambda x: 0.9 * x @ weights.T)])


@in_torch
def test_a_cast_is_kept_where_the_result_is_what_it_rounds_off(normal):
    def split(x, share=1):
        high = x.bfloat16()
        return high, (share * (x - high.float())).bfloat16()

    assert_verdicts(split, normal(64, 256), wrong=[lambda x: split(x, 0), lambda x: split(x, -1)])


def test_the_truth_is_in_double_in_numpy_too():
    weights = np.random.default_rng(1).random(4096).astype(np.float16)

    def in_turn(x):
        return np.cumsum((x * weights).astype(np.float32), axis=1, dtype=np.float32)

    def exact(x):
        return np.cumsum(x.astype(float) * weights, axis=1).astype(np.float32)

    x = np.random.default_rng(2).random((8, 4096)).astype(np.float32)
    result = gpuhost.bench(exact, x, reference=in_turn, tolerance=gpuhost.Tolerance(ulps=0.01))
    assert (result.status, result.record["truth"]) == ("ok", "f64"), result


def test_a_better_answer_passes_where_there_is_no_double():
    def in_turn(x):
        if x.dtype != np.float32:
            raise TypeError("it takes float32")
        return np.cumsum(x * x, axis=1)[:, -1]

    def exact(x):
        return np.square(x.astype(float)).sum(1).astype(np.float32)

    x = np.random.default_rng(3).standard_normal((8, 1 << 18)).astype(np.float32)
    assert gpuhost.bench(exact, x, reference=in_turn).record["truth"] == "f32"
    assert_verdicts(in_turn, x, right=[exact], wrong=[lambda x: exact(x[:, 1024:])])


@pytest.mark.parametrize("parts", [{}, {"ulps": 1}, {"relative": 1e-7}, {"absolute": 1e-9}])
def test_a_stated_tolerance_never_fails_the_reference_itself(parts):
    x = np.random.default_rng(4).standard_normal((16, 4096)).astype(np.float32)
    assert_verdicts(
        lambda x: x.cumsum(1),
        x,
        wrong=[lambda x: x.cumsum(1) * np.float32(1.001)],
        tolerance=gpuhost.Tolerance(**parts),
    )


def test_a_row_that_zeros_would_pass_is_marked():
    x = np.random.default_rng(5).random(100)
    for function, marked in [(lambda x: np.maximum(-x, 0), True), (lambda x: x * 1e-30, False)]:
        findings = gpuhost.bench(function, x, reference=function).record["findings"]
        assert ("trivial_answer" in [one["code"] for one in findings]) == marked


def test_a_refusal_says_how_the_error_compares_with_the_references():
    x = np.random.default_rng(6).standard_normal((64, 64)).astype(np.float32)
    result = gpuhost.bench(
        lambda x: {"square": x.astype("f2").astype("f4") @ x},
        x,
        reference=lambda x: {"square": x @ x},
    )
    assert result.message.startswith("square[0, ")
    assert "times the reference's own" in result.message


@needs("torch", gpu=True)
# PyTorch warns if a process's first backward pass begins with a matrix product.
@pytest.mark.filterwarnings("ignore:Attempting to run cuBLAS, but there was no current")
@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
@pytest.mark.parametrize("backend", ["FLASH_ATTENTION", "CUDNN_ATTENTION"])
def test_fused_attention_and_its_gradients(backend, kind):
    def with_gradients(attention):
        def run(q, k, v, grad):
            with torch.enable_grad():
                inputs = [one.detach().requires_grad_() for one in (q, k, v)]
                out = attention(*inputs)
                return out.detach(), torch.autograd.grad(out, inputs, grad)

        return run

    def plain(q, k, v):
        seen = torch.ones(512, 512, dtype=torch.bool, device="cuda").tril()
        return (q @ k.mT / 8).where(seen, -torch.inf).softmax(-1) @ v

    def fused(scale):
        def attention(q, k, v):
            with torch.nn.attention.sdpa_kernel(getattr(torch.nn.attention.SDPBackend, backend)):
                return functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=scale)

        return with_gradients(attention)

    torch.manual_seed(7)
    arrays = torch.randn(4, 2, 4, 512, 64, device="cuda").to(getattr(torch, kind))
    assert_verdicts(with_gradients(plain), *arrays, right=[fused(1 / 8)], wrong=[fused(1 / 7.5)])


@needs("torch", gpu=True)
@pytest.mark.parametrize("draw", ["rand", "randn"])
def test_tensor_cores_may_truncate_a_long_sum_with_no_flops_declared(draw):
    torch.manual_seed(9)
    a, b = getattr(torch, draw)(2, 1024, 32768, device="cuda", dtype=torch.bfloat16)
    assert_verdicts(
        lambda a, b: a.float() @ b.float().T,
        a,
        b,
        right=[lambda a, b: torch.mm(a, b.T, out_dtype=torch.float32)],
        wrong=[lambda a, b: torch.mm(a[:, 128:], b.T[128:], out_dtype=torch.float32)],
    )


@needs("torch", gpu=True)
def test_tf32_passes_only_where_the_reference_may_use_it():
    def cut(x):
        return (x.view(torch.int32) + 0x1000 & -0x2000).view(torch.float32)

    torch.manual_seed(8)
    x, w = torch.randn(8, 3, 64, 64, device="cuda"), torch.randn(16, 3, 3, 3, device="cuda")
    assert_verdicts(
        functional.conv2d,
        x,
        w,
        right=[lambda x, w: functional.conv2d(cut(x), cut(w))],
        wrong=[lambda x, w: functional.conv2d(x.bfloat16(), w.bfloat16()).float()],
    )
    assert_verdicts(lambda x: x @ x, x, wrong=[lambda x: cut(x) @ cut(x)])


@needs("torch")
@pytest.mark.parametrize(("distinct", "kind"), [(1000, "int64"), (8, "int32"), (8, "bfloat16")])
def test_many_equal_keys_may_come_in_any_order_unless_the_sort_is_stable(distinct, kind):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    keys = torch.randint(distinct, (4, 512), generator=torch.Generator().manual_seed(1)).to(device)

    keys = (keys + 1).to(getattr(torch, kind))

    def last_first(x, descending=False):
        return 511 - x.flip(-1).argsort(stable=True, descending=descending)

    def repeats_one(x):
        order = last_first(x)
        ties = x.gather(1, order).diff() == 0
        order[:, 1:] = torch.where(ties, order[:, :-1], order[:, 1:])
        return order

    for function, reference, status in [
        (last_first, torch.argsort, "ok"),
        (lambda x: last_first(x, True)[:, :99], lambda x: x.topk(99).indices, "ok"),
        (last_first, lambda x: x.argsort(stable=True), "wrong"),
        (repeats_one, torch.argsort, "wrong"),
        (lambda x: last_first(x // 2), torch.argsort, "wrong"),
    ]:
        assert gpuhost.bench(function, keys, reference=reference).status == status


@in_torch
@pytest.mark.parametrize("error", [1.3, 0.7])
def test_a_noisy_reference_hides_no_large_error_in_a_few_elements(normal, error):
    """Rounding the logarithm to bf16 costs the reference 2%, as it does a cross-entropy."""

    def reference(x):
        return x.log_softmax(1).exp()

    def another_logarithm(x):
        return (x.float().log_softmax(1) * 1.442695).bfloat16().exp2()

    def few_columns_off(x):
        right = x.softmax(1)
        right[:, ::512] *= error
        return right

    assert_verdicts(
        reference,
        normal(16, 32768, dtype=torch.bfloat16),
        right=[lambda x: x.softmax(1), another_logarithm],
        wrong=[few_columns_off],
    )
