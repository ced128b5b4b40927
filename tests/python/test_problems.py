"""Checks of one's own, nested and complex arrays, tolerances by result, and destroyed inputs."""

from collections import namedtuple

import gpuhost
import numpy as np
import pytest
from gpuhost import Tolerance
from support import QUICK, assert_case, cases, has_gpu, needs, write

X = np.random.default_rng(0).standard_normal((32, 16)).astype(np.float32)
Moments = namedtuple("Moments", "mean spread")


def assert_result(result, status, words=""):
    assert (result.status, words in result.message) == (status, True), result


DROPOUT = """
    import gpuhost, torch
    plugin = gpuhost.Plugin("dropout", n=4096, rate=0.25)
    add = plugin.{device}

    @plugin.inputs
    def inputs(n):
        return torch.rand(n) + 1

    @plugin.check
    def check(y, kept, x, rate):
        assert torch.allclose(y[:len(kept)], x[kept] / (1 - rate)), "it is not rescaled"
        assert len(kept.unique()) == len(kept)

    def draw(x, rate):
        return torch.randperm(len(x))[:int(len(x) * (1 - rate))]

    @add
    def padded(x, rate):
        kept, y = draw(x, rate), torch.empty_like(x)
        y[:len(kept)] = x[kept] / (1 - rate)
        return y, kept

    @add
    def unscaled(x, rate):
        kept = draw(x, rate)
        return torch.cat([x[kept], x[len(kept):]]), kept

    first = []

    @add
    def remembers(x, rate):
        first[:] = first or [one.clone() for one in padded(x, rate)]
        return [one.clone() for one in first]
    """


@needs("torch")
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_check_judges_random_results_with_unwritten_padding(device):
    if device == "gpu" and not has_gpu():
        pytest.skip("needs a GPU")
    found = cases("run", write("dropout.py", DROPOUT.format(device=device)), *QUICK)
    assert_case(found["padded"], "ok")
    assert (found["padded"]["checked"], found["padded"]["inputs"]) == ("every_launch", "fresh")
    assert_case(found["unscaled"], "wrong", "dropout.py:12: it is not rescaled")
    assert_case(found["remembers"], "wrong")


def is_shuffle(y, x):
    assert (np.sort(y, axis=None) == np.sort(x, axis=None)).all()


def shuffled(x):
    return np.random.default_rng().permutation(x)


def test_a_check_in_bench():
    assert_result(gpuhost.bench(shuffled, X, check=is_shuffle), "ok")
    assert_result(gpuhost.bench(np.abs, X, check=is_shuffle), "wrong", "the check failed")
    assert_result(gpuhost.bench(np.abs, X, check=lambda y, x: (y == x).all()), "wrong", "false")


def test_a_check_may_take_the_results_as_one_value_and_a_reference_may_give_their_shape():
    def check(results, x):
        is_shuffle(results["rows"], x)

    assert_result(gpuhost.bench(lambda x: {"rows": shuffled(x), "x": -x}, X, check=check), "ok")
    source = """
        import gpuhost, numpy as np
        plugin = gpuhost.Plugin("shuffle")
        plugin.inputs(lambda: np.random.randn(50))
        plugin.reference(np.random.permutation)
        plugin.check(lambda y, x: sorted(y) == sorted(x))
        @plugin.cpu
        def into(x, out):
            out[:] = x[::-1]
        """
    assert_case(cases("run", write("shuffle.py", source), *QUICK)["into"], "ok")


@pytest.mark.parametrize("check", [lambda y, x: None, lambda y, x: not (y > x).any()])
def test_a_check_that_accepts_poison_is_an_error(check):
    assert_result(gpuhost.bench(np.copy, X, check=check), "error", "accepts poisoned outputs")


def test_a_check_that_breaks_is_an_error_and_not_a_verdict():
    assert_result(gpuhost.bench(np.copy, X, check=lambda y, x: y.nothing), "error", "nothing")


def nested(x, layers):
    y = x @ layers[0]["w"] + layers[1]["w"][0]
    return {"y": y, "stats": [Moments(y.mean(1), y.std(1)), None]}


def altered(change):
    def function(x, layers):
        return change(nested(x, layers))

    return function


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        (lambda r: r, "ok", ""),
        (lambda r: {"stats": (tuple(r["stats"][0]), None), "y": r["y"]}, "ok", ""),
        (lambda r: {**r, "y": -r["y"]}, "wrong", "y[0, 0]: got"),
        (lambda r: {**r, "stats": [r["stats"][0][::-1], None]}, "wrong", "stats[0].mean[0]: got"),
        (lambda r: {**r, "stats": [r["stats"][0], r["y"]]}, "wrong", "the reference has None"),
        (lambda r: {"z": r["y"], "stats": r["stats"]}, "wrong", "go by z, stats"),
        (lambda r: {"y": r["y"]}, "wrong", "it gives 1 result, and the reference 4"),
    ],
)
def test_nested_results_have_names(change, status, words):
    layers = [{"w": X[:16]}, {"w": X[16:]}]
    assert_result(gpuhost.bench(altered(change), X, layers, reference=nested), status, words)


def test_a_nested_argument_is_guarded():
    def spoils(x, layers):
        result = nested(x, layers)
        layers[1]["w"][-1] = 0
        return result

    result = gpuhost.bench(spoils, X, [{"w": X[:16]}, {"w": X[16:]}], reference=nested)
    assert_result(result, "wrong", "the input layers[1].w was changed")


@pytest.mark.parametrize(
    ("tolerance", "status", "words"),
    [
        (None, "wrong", "spread["),
        ((None, Tolerance(relative=0.02)), "ok", ""),
        ({"spread": Tolerance(relative=0.02)}, "ok", ""),
        ({"spread": Tolerance(relative=0.002)}, "wrong", "spread["),
        ({"mean": Tolerance(relative=0.02)}, "wrong", "spread["),
    ],
)
def test_each_result_has_its_own_tolerance(tolerance, status, words):
    result = gpuhost.bench(
        lambda x: (x.mean(1), x.std(1) * np.float32(1.01)),
        X,
        reference=lambda x: Moments(x.mean(1), x.std(1)),
        tolerance=tolerance,
    )
    assert_result(result, status, words)


@pytest.mark.parametrize("library", ["numpy", pytest.param("torch", marks=needs("torch"))])
@pytest.mark.parametrize("kind", [np.complex64, np.complex128])
def test_complex_arrays(library, kind):
    z = (X + 1j * X[::-1]).astype(kind)
    if library == "torch":
        import torch

        z = torch.from_numpy(z).to("cuda" if has_gpu() else "cpu")

    def bench(function):
        return gpuhost.bench(function, z, reference=lambda z: z @ z.T)

    assert_result(bench(lambda z: z[:, :8] @ z.T[:8] + z[:, 8:] @ z.T[8:]), "ok")
    assert_result(bench(lambda z: z.conj() @ z.conj().T), "wrong", "out[0, 0, 1]: got")
    assert_result(bench(lambda z: (z @ z.T).real), "wrong", "the reference gives complex")


def test_an_input_may_be_destroyed_only_if_it_is_named():
    def destroys(x, y):
        x *= y
        return x.sum(1)

    def bench(**options):
        return gpuhost.bench(destroys, X, X + 1, reference=lambda x, y: (x * y).sum(1), **options)

    assert_result(bench(clobbers="x"), "ok")
    assert_result(bench(clobbers="y"), "wrong", "the input x was changed")
    assert_result(bench(clobbers="x", in_place="x"), "error", "both in_place")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tolerance": 1e-3}, r"such as Tolerance\(relative=0.001\)"),
        ({"tolerance": (None, "tight")}, "tolerance takes a gpuhost.Tolerance"),
        ({"clobbers": 0}, "clobbers takes the names of arguments"),
        ({"in_place": True}, "in_place takes the names of arguments"),
        ({"check": True}, "check takes a function"),
    ],
)
def test_an_option_of_the_wrong_kind_is_refused_in_plain_words(options, words):
    with pytest.raises(TypeError, match=words):
        gpuhost.bench(np.copy, X, reference=np.copy, **options)
    if "check" not in options:
        with pytest.raises(TypeError, match=words):
            gpuhost.Plugin("some").cpu(np.copy, **options)
