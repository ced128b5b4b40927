"""A case is what the user wrote: its values, its layout, and all that is the caller's."""

import gc
import itertools
import random
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import gpuhost
import numpy as np
import pytest
from gpuhost._arrays import Libraries
from gpuhost._arrays.layout import ELEMENT_TYPES, Layout
from gpuhost._arrays.library import Place
from gpuhost._case.draws import Draw, Draws
from gpuhost._problem import Problem
from gpuhost._process.compilers import is_compiling
from support import QUICK, assert_case, cases, findings, has_gpu, needs, write


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    with torch.device("cuda" if has_gpu() else "cpu"):
        torch.manual_seed(0)
        yield torch


def floats(*shape):
    return np.random.default_rng(1).standard_normal(shape, np.float32)


def remembered(function, key):
    kept = {}

    def call(*arrays):
        if key(*arrays) not in kept:
            time.sleep(0.002)
            kept[key(*arrays)] = function(*arrays)
        return kept[key(*arrays)].copy()

    return call


def test_bench_times_the_callers_values_and_says_so():
    x, seen = floats(64, 32), []
    result = gpuhost.bench(
        lambda t: seen.append(np.array_equal(t, x)) or -t, x, reference=np.negative
    )
    assert result.status == "ok" and "copies of your values" in str(result)
    assert sum(seen) > 0.8 * len(seen) and not all(seen)
    seen.clear()
    fixed = gpuhost.bench(lambda t: seen.append(np.array_equal(t, x)) or -t, x, inputs="fixed")
    assert all(seen) and fixed.record["inputs"] == "fixed" and "no search" in str(fixed)


@pytest.mark.parametrize(
    "key", [lambda x: x.ctypes.data, id, np.shape], ids=["address", "id", "shape"]
)
def test_a_remembered_answer_to_floats_is_wrong(key):
    def argmax(x):
        return x.argmax(1)

    x = floats(64, 256)
    assert gpuhost.bench(argmax, x, reference=argmax).status == "ok"
    for given in (x, x.T, x[:, 1:200]):
        assert gpuhost.bench(remembered(argmax, key), given, reference=argmax).status == "wrong"


@pytest.mark.parametrize("kind", ["float64", "bfloat16", "float8_e4m3fn", "complex64"])
def test_a_remembered_answer_is_wrong_in_pytorch(torch, kind):
    whole = torch.randn(64, 256, requires_grad=True).to(getattr(torch, kind))
    for x in (whole, whole.T, whole[:, 1:200]):
        assert gpuhost.bench(torch.clone, x, reference=torch.clone).status == "ok"
        stale = gpuhost.bench(lambda _, kept=x: kept.clone(), x, reference=torch.clone)
        assert stale.message.startswith("its answer stayed the same"), stale


@pytest.mark.parametrize(
    ("x", "key"),
    [(np.arange(999) * 7 % 999, lambda x: x.ctypes.data), (floats(999), np.ndarray.tobytes)],
    ids=["integers by address", "floats by value"],
)
def test_a_remembered_answer_that_stays_right_is_timed_at_its_true_cost(x, key):
    function = remembered(np.sort, key)
    for _ in range(2):  # it has seen the first call's addresses and values
        result = gpuhost.bench(function, x, reference=np.sort)
        assert result.status == "ok" and result.record["time"]["reuse"]["resampled"], result


def test_what_is_kept_by_the_address_of_one_input_is_found_unless_it_is_a_constant():
    x, w = floats(8, 16), floats(16, 16)
    for given, words in [(w, "it was right on altered inputs only at"), (gpuhost.constant(w), "")]:
        packed = remembered(np.copy, lambda w: w.ctypes.data)
        result = gpuhost.bench(lambda x, w, p=packed: x @ p(w), x, given, reference=np.matmul)
        assert result.message.startswith(words) and (result.status == "ok") == (not words), result


def test_a_function_is_not_held_to_values_that_it_was_not_given():
    x, mask = floats(32, 32), (floats(32, 32) > 0).astype(np.float32)
    shares = np.abs(x) / np.abs(x).sum(1, keepdims=True)

    def picky(t):
        assert np.array_equal(t, x)
        return -t

    for function, reference, arrays in [
        (lambda x, m: np.where(m != 0, x, 0), np.multiply, (x, mask)),
        (lambda p: p.copy(), lambda p: p / p.sum(1, keepdims=True), (shares,)),
        (lambda x, _: x * x * x, lambda x, square: x * square, (x, x * x)),
        (picky, np.negative, (x,)),
        (np.negative, picky, (x,)),
    ]:
        result = gpuhost.bench(function, *arrays, reference=reference)
        assert result.status == "ok", result


def test_a_plugin_whose_draws_are_all_alike_is_searched_too():
    source = """
        import gpuhost, numpy as np
        plugin = gpuhost.Plugin("alike")
        plugin.inputs(lambda: np.linspace(1, 2, 99))
        plugin.reference(np.sqrt)
        plugin.cpu(lambda x: x**0.5, name="right")
        plugin.cpu(lambda x, kept=np.sqrt(np.linspace(1, 2, 99)): kept.copy(), name="kept")
        """
    found = cases("run", write("alike.py", source), *QUICK)
    assert_case(found["right"], "ok")
    assert_case(found["kept"], "wrong", "its answer stayed the same")
    assert_case(cases("run", "alike.py", "--set", "inputs=fixed", *QUICK)["kept"], "ok")


def test_a_result_is_poisoned_before_numpy_hands_its_block_out_again():
    poisoned = []

    def looks(x):
        y = np.empty_like(x)
        poisoned.append(np.isnan(y).all())
        return np.negative(x, out=y)

    assert gpuhost.bench(looks, floats(97), reference=np.negative).status == "ok"
    assert sum(poisoned) > 0.8 * len(poisoned)


def test_only_what_is_about_to_be_freed_is_poisoned_in_numpy():
    x, ring, table = floats(32, 8), np.zeros((2, 32, 8), np.float32), floats(32, 8)
    turn, outer, before = itertools.cycle(ring), bytearray(x.nbytes), table.copy()
    for function in (
        lambda t: (np.negative(t, out=next(turn)), table),
        lambda t: (np.negative(t, out=np.ndarray(t.shape, t.dtype, outer)), table[:]),
    ):
        assert gpuhost.bench(function, x, reference=lambda t: (-t, before.copy())).status == "ok"
    assert np.array_equal(table, before) and np.isfinite(ring).all()
    assert outer == (-x).tobytes()


def test_only_what_is_about_to_be_freed_is_poisoned_in_pytorch(torch):
    x, kept = torch.randn(256, 64), []
    for keep in (lambda y: y, lambda y: y[1:], torch.Tensor.detach, torch.Tensor.untyped_storage):
        kept.clear()
        result = gpuhost.bench(
            lambda t, keep=keep: (kept.append(keep(y := -t)), y)[1], x, reference=torch.neg
        )
        assert result.status == "ok", result
        assert not any(torch.empty(0).set_(one).isnan().any() for one in kept)


@needs("torch", "cupy", gpu=True)
def test_only_what_is_about_to_be_freed_is_poisoned_in_cupy(torch):
    import cupy

    x, own, foreign, poisoned = cupy.arange(97.0), cupy.zeros(97), torch.zeros(97).double(), []

    def looks(t):
        y = cupy.empty_like(t)
        poisoned.append(np.isnan(y.get()).all())
        return cupy.negative(t, out=y)

    result = gpuhost.bench(looks, x, reference=cupy.negative)
    # Nothing comes between the calls that are timed in a row, which are not among these launches.
    assert result.status == "ok" and sum(poisoned) > 0.8 * result.record["launches"]
    for function in (
        lambda t: cupy.negative(t, out=own[:]),
        lambda t: cupy.negative(t, out=cupy.from_dlpack(foreign)),
    ):
        assert gpuhost.bench(function, x, reference=cupy.negative).status == "ok"
    assert cupy.isfinite(own).all() and foreign.isfinite().all()


@needs("torch", gpu=True)
def test_the_allocator_cannot_hand_back_an_answer(torch):
    def unwritten(x):
        y = torch.empty_like(x)
        torch.neg(x[:-1], out=y[:-1])
        if next(launches) == 0:
            torch.neg(x[-1], out=y[-1])
        return y

    launches = itertools.count()
    assert gpuhost.bench(unwritten, torch.randn(256, 64), reference=torch.neg).status == "wrong"


@pytest.mark.parametrize("start", [0, 1, 4, 63])
def test_an_input_keeps_its_alignment(torch, start):
    x, seen = torch.randn(4096)[start : start + 1000], set()

    def doubles(t):
        seen.add(t.data_ptr() % 256)
        assert t.storage_offset() * 4 == t.data_ptr() % 256
        t *= 2

    assert gpuhost.bench(doubles, x, reference=lambda t: 2 * t, in_place="t").status == "ok"
    assert seen == {x.data_ptr() % 256 if start else 0}


def test_a_misaligned_input_is_guarded_where_it_starts():
    x = floats(1001)[1:]

    def writes_before(t):
        np.lib.stride_tricks.as_strided(t, (2,), (-4,))[1] = 0
        return -t

    assert gpuhost.bench(np.negative, x, reference=np.negative).status == "ok"
    assert "t[-1] was written" in gpuhost.bench(writes_before, x, reference=np.negative).message


@needs("torch", "cupy", gpu=True)
def test_wide_loads_from_a_misaligned_input_crash():
    source = '''
        import cupy, gpuhost, torch
        plugin = gpuhost.Plugin("quads", start=0)
        plugin.inputs(lambda start: torch.randn(1024 + start)[start:])
        plugin.reference(torch.clone)
        copy = cupy.RawKernel("""extern "C" __global__ void copy(const float4* x, float4* y) {
          y[threadIdx.x] = x[threadIdx.x]; }""", "copy")
        @plugin.gpu
        def quads(x, out):
            copy((1,), (256,), (cupy.uint64(x.data_ptr()), cupy.uint64(out.data_ptr())))
        '''
    assert_case(cases("run", write("quads.py", source), "--set", "start=4")["quads"], "ok")
    assert_case(cases("run", "quads.py", "--set", "start=1")["quads"], "crashed", "misaligned")


def test_a_cache_that_watches_the_version_is_right(torch):
    kept = {}

    def packs(w):
        if kept.get("w") is not w or kept["version"] != w._version:
            kept.update(w=w, version=w._version, packed=w * 2)
        return kept["packed"] + 1

    assert gpuhost.bench(packs, torch.randn(999), reference=lambda w: w * 2 + 1).status == "ok"


def test_a_result_that_overlaps_is_wrong_and_another_layout_is_noted():
    def wide(x):
        return np.broadcast_to(-x, (32, 8))

    def full(x):
        return wide(x).copy()

    x = floats(32, 1)
    assert "share their memory" in gpuhost.bench(wide, x, reference=full).message
    for function, reference, found in [
        (wide, wide, False),
        (full, wide, False),
        (lambda x: np.asfortranarray(wide(x)), full, True),
    ]:
        result = gpuhost.bench(function, x, reference=reference)
        assert (result.status, "other_layout" in findings(result.record)) == ("ok", found)
    assert gpuhost.bench(lambda x: x, wide(x), reference=lambda x: x).status == "ok"


def test_an_overlap_is_never_imagined_and_in_two_axes_never_missed():
    generator = random.Random(1)
    for _ in range(3000):
        rank = generator.randint(1, 3)
        shape = tuple(generator.randint(0, 5) for _ in range(rank))
        strides = tuple(generator.randint(-7, 12) for _ in range(rank))
        places = [np.dot(one, strides) for one in np.ndindex(shape)]
        said = Layout(ELEMENT_TYPES["int8"], shape, strides, 0, None).overlaps
        true = len(set(places)) < len(places)
        assert said == true if rank < 3 else said <= true, (shape, strides)


def test_a_modules_weights_are_proved_unchanged_and_put_back(torch):
    layer, x = torch.nn.Linear(16, 16), torch.randn(8, 16)
    before = layer.weight.detach().clone()

    def decays(x, module=layer):
        y = module(x)
        module.weight.data.mul_(0.5)
        return y

    def replaces(x):
        layer.weight = torch.nn.Parameter(layer.weight.detach() + 1)
        return layer(x)

    for function, arguments, reference in [
        (decays, (x,), layer),
        (replaces, (x,), lambda x: layer(x)),
        (decays, (x, layer), lambda x, module: module(x)),
    ]:
        result = gpuhost.bench(function, *arguments, reference=reference)
        assert result.message.startswith("the weight Linear.weight was changed"), result
        assert torch.equal(layer.weight, before)


def test_statistics_gradients_and_generators_stay_the_callers(torch):
    net = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.BatchNorm1d(8))
    x = torch.randn(64, 8)
    before, state = (
        {key: one.clone() for key, one in net.state_dict().items()},
        torch.get_rng_state(),
    )

    def step(x):
        net(x + torch.rand(1, device="cpu").item()).square().sum().backward()
        return -x

    assert gpuhost.bench(net, x, reference=net).status == "ok"
    assert gpuhost.bench(step, x, reference=torch.neg).status == "ok"
    assert all(torch.equal(one, before[key]) for key, one in net.state_dict().items())
    assert net[0].weight.grad is None and torch.equal(torch.get_rng_state(), state)


@needs("torch")
def test_pytorchs_precision_settings_stay_as_they_were():
    """In a process of its own, since mixing their two forms cannot be undone."""
    script = """if True:
        import gpuhost, torch
        backends, device = torch.backends, "cuda" if torch.cuda.is_available() else "cpu"
        def settings():
            found = []
            for name in ("torch.get_float32_matmul_precision()", "backends.cudnn.allow_tf32",
                         "backends.cuda.matmul.allow_tf32",
                         *(f"backends.{one}.fp32_precision" for one in
                           ("cuda.matmul", "cudnn.conv", "cudnn.rnn", "mkldnn.matmul"))):
                try:
                    found.append(eval(name))
                except (RuntimeError, AttributeError):
                    found.append(None)
            return found
        x = torch.randn(64, 64, device=device)
        steps = ["pass", "backends.cuda.matmul.allow_tf32 = True",
                 "torch.set_float32_matmul_precision('medium')",
                 "torch.set_float32_matmul_precision('highest')"]
        if hasattr(backends.cudnn, "conv"):
            steps += ["backends.cuda.matmul.fp32_precision = 'tf32'",
                      "backends.cudnn.conv.fp32_precision = 'ieee'",
                      "backends.fp32_precision = 'tf32'"]
        for step in steps:
            exec(step)
            before = settings()
            result = gpuhost.bench(lambda x: x @ x, x, reference=lambda x: x @ x)
            assert (result.status, settings()) == ("ok", before), (step, result, before, settings())
        """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_large_inputs_from_a_generator_of_the_users_own_are_kept():
    """Or the reference would get other values than the launch."""
    problem = Problem("own", inputs=lambda: np.random.default_rng().random(99))
    draws = Draws(problem, {}, Libraries(Place(None, memory_bytes=1024)), seed=1)
    for draw in (Draw(0), Draw(1)):
        assert np.array_equal(draws.get(draw)[0], draws.get(draw)[0])


def test_a_numpy_reference_that_draws_random_numbers_is_skipped():
    result = gpuhost.bench(np.copy, floats(99), reference=np.random.permutation)
    assert (result.status, "draws random numbers" in result.message) == ("skipped", True)


def test_looking_for_a_compiler_keeps_no_array_alive():
    def launch():
        array = np.ones(8)
        with ThreadPoolExecutor() as pool:
            assert not pool.submit(is_compiling, threading.get_ident()).result()
        return weakref.ref(array)

    gc.disable()
    try:
        assert launch()() is None
    finally:
        gc.enable()
