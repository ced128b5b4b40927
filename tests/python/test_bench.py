import collections
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import gpuhost
import numpy as np
import pytest
from support import needs


@pytest.fixture
def x():
    return np.random.default_rng(1).standard_normal((64, 32), np.float32)


def norms(x):
    return np.linalg.norm(x, axis=1)


def by_einsum(x):
    return np.sqrt(np.einsum("ij,ij->i", x, x))


def test_a_checked_time(x):
    result = gpuhost.bench(by_einsum, x, reference=norms)
    assert (result.status, result.message) == ("ok", "")
    assert result.median_ns == result.record["time"]["median_ns"] > 0
    assert result.record["inputs"] == "fresh"
    assert repr(result).startswith("ok: ") and "launches checked" in str(result)


def test_with_no_reference_it_is_unverified(x):
    result = gpuhost.bench(lambda x: np.random.rand(3), x)
    assert result.status == "unverified" and result.median_ns > 0
    assert "unverified" in result.message and str(result).startswith("unverified: ")


def test_wrong_answers_get_no_time(x):
    first = norms(x)
    for function, words in [
        (lambda x: norms(x) * 1.01, "out["),
        (lambda x: first.copy(), "its answer stayed"),
    ]:
        result = gpuhost.bench(function, x, reference=norms)
        assert (result.status, result.median_ns) == ("wrong", None)
        assert str(result).startswith("wrong: " + words)
    assert gpuhost.bench(lambda x: first.copy(), x, reference=norms, inputs="fixed").status == "ok"


def test_a_reference_is_not_kept_for_the_next_call(x):
    assert gpuhost.bench(np.abs, x, reference=np.abs).status == "ok"
    assert gpuhost.bench(np.abs, x, reference=np.negative).status == "wrong"


def test_an_exception_is_an_error(x):
    result = gpuhost.bench(lambda x: x[999], x, reference=norms)
    assert result.status == "error" and "test_bench.py:" in result.message


def test_the_callers_arrays_and_generator_are_left_alone(x):
    before, own = x.copy(), np.empty(64, np.float32)
    state = np.random.get_state()[1].copy()

    def spoils(x):
        x *= x
        return np.sqrt(x.sum(1))

    assert "the input x was changed" in gpuhost.bench(spoils, x, reference=norms).message
    assert gpuhost.bench(lambda x: x.sort(), x, reference=np.sort, in_place="x").status == "ok"
    assert (
        gpuhost.bench(lambda x: np.max(x, 1, own), x, reference=lambda x: x.max(1)).status == "ok"
    )
    assert np.array_equal(x, before) and np.isfinite(own).all()
    assert np.array_equal(np.random.get_state()[1], state)


def test_an_output_among_the_arguments(x):
    def writes(x, out):
        np.negative(x, out)

    result = gpuhost.bench(writes, x, np.empty_like(x), reference=lambda x, _: -x, in_place="out")
    assert result.status == "ok", result


def test_other_arguments_and_threads(x):
    with ThreadPoolExecutor(2) as pool:
        calls = [
            pool.submit(gpuhost.bench, np.sum, one, 0, reference=np.sum) for one in (x.T, x[::2])
        ]
    assert [call.result().status for call in calls] == ["ok", "ok"]


def test_bad_calls(x):
    with pytest.raises(TypeError, match="not their results"):
        gpuhost.bench(norms, x, reference=norms(x))
    with pytest.raises(TypeError, match="arrays as arguments"):
        gpuhost.bench(lambda: norms(x))
    with pytest.raises(ValueError, match="cache is"):
        gpuhost.bench(norms, x, cache="hot")


@pytest.mark.parametrize("seconds_a_launch", [0, 60])
def test_ctrl_c_stops_it(x, seconds_a_launch):
    calls = []

    def function(x):
        calls.append(None)
        if len(calls) == 3:
            signal.setitimer(signal.ITIMER_REAL, 1e-4)
            time.sleep(seconds_a_launch)
        return norms(x)

    handler = signal.getsignal(signal.SIGINT)
    alarm = signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        gpuhost.bench(function, x, reference=norms)
    signal.signal(signal.SIGALRM, alarm)
    assert len(calls) < 100 and signal.getsignal(signal.SIGINT) is handler
    assert gpuhost.bench(norms, x, reference=norms).status == "ok"


@needs("torch")
def test_a_module_as_the_reference():
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    layer, x = torch.nn.Linear(256, 64, device=device), torch.randn(32, 256, device=device)
    result = gpuhost.bench(lambda x: x @ layer.weight.T + layer.bias, x, reference=layer)
    assert result.status == "ok" and layer.weight.dtype == torch.float32
    assert gpuhost.bench(lambda x: layer(x.half().float()), x, reference=layer).status == "wrong"
    assert gpuhost.bench(torch.rand_like, x, reference=torch.rand_like).status == "skipped"


@needs("torch")
@pytest.mark.parametrize("name", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "int8"])
def test_narrow_types(name):
    import torch

    x = 9 * torch.randn(64, 64, device="cuda" if torch.cuda.is_available() else "cpu")
    x = x.to(getattr(torch, name))

    def halved(x):
        return (x.double() / 2).to(x.dtype)

    result = gpuhost.bench(lambda x: (x.float() / 2).to(x.dtype), x, reference=halved)
    assert result.status == "ok", result
    assert gpuhost.bench(torch.clone, x, reference=halved).status == "wrong"


@needs("torch", gpu=True)
def test_the_callers_stream_and_generator_are_left_alone():
    import torch

    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**8)
        x = torch.ones(1024, 1024, device="cuda").cumsum(1)
        before, state = x.clone(), torch.cuda.get_rng_state()
        result = gpuhost.bench(torch.sqrt, x, reference=lambda x: x**0.5)
        assert torch.cuda.current_stream() == stream
        assert torch.equal(x, before) and torch.equal(torch.cuda.get_rng_state(), state)
    assert (result.status, result.record["timer"]) == ("ok", "trace")
    assert torch.empty(1).device.type == "cpu"


def test_several_functions_make_one_table(x):
    functions = {"norm": norms, "by einsum": by_einsum, "<b>off</b>\x1b": lambda y: norms(y) + 1}
    table = gpuhost.bench(functions, x, reference=norms)
    assert list(table) == list(functions) and len(table) == 3
    assert [one.status for one in table.values()] == ["ok", "ok", "wrong"]
    rows = [line.split() for line in repr(table).splitlines()]
    assert ["function", "status", "median"] in [row[:3] for row in rows]
    speed_ups = [float(cell[:-1]) for row in rows for cell in row if cell.endswith("\u00d7")]
    expected = table["norm"].median_ns / table["by einsum"].median_ns
    assert speed_ups == pytest.approx([1, expected], rel=0.01)
    assert "out[0]: got" in repr(table) and "\x1b" not in repr(table)
    page = table._repr_html_()
    assert page.count("<table>") == 1 and "&lt;b&gt;off" in page and "<b>" not in page


def test_a_table_calls_nothing_ok_that_was_not_checked(x):
    def skips(x):
        raise gpuhost.Skip("not today")

    table = gpuhost.bench({"one": norms, "two": skips}, x)
    assert [one.status for one in table.values()] == ["unverified", "skipped"]
    for shown in (str(table), table._repr_html_()):
        assert "unverified" in shown and "not today" in shown and not re.search(r"\bok\b", shown)


def test_the_functions_of_a_table_share_their_reference(x):
    calls = collections.Counter()

    def reference(x):
        calls[float(x[0, 0])] += 1
        return np.negative(x)

    functions = {"a": lambda y: -y, "b": np.negative, "c": lambda z: z * -1}
    assert {one.status for one in gpuhost.bench(functions, x, reference=reference).values()} == {
        "ok"
    }
    # In its own type and in double: on the caller's values, and on two alterations of them.
    assert list(calls.values())[:3] == [2, 2, 2]


def test_an_option_may_use_any_functions_names(x):
    def destroys(values):
        return np.negative(values, out=values).copy()

    table = gpuhost.bench(
        {"a": lambda x: -x, "b": destroys}, x, reference=np.negative, clobbers="values"
    )
    assert [one.status for one in table.values()] == ["ok", "ok"]


def test_keywords_go_to_the_function_and_its_reference(x):
    def scaled(x, *, by, shift):
        return x * by + shift

    def changes(x, by, shift):
        return np.add(x * by, shift, out=shift).copy()

    options = {"by": 3, "shift": x + 1, "reference": scaled}
    assert gpuhost.bench(lambda x, shift, by: shift + by * x, x, **options).status == "ok"
    assert "the input shift was changed" in gpuhost.bench(changes, x, **options).message
    assert gpuhost.bench(changes, x, **options, clobbers="shift").status == "ok"
    gpuhost.verify(scaled, x, by=0, shift=x, check=lambda y, x, shift: (y == shift).all())
    with pytest.raises(TypeError, match="refrence"):
        gpuhost.bench(norms, x, refrence=norms)


@pytest.mark.parametrize("functions", [{}, {1: norms}, {"": norms}, {"f": 3}])
def test_a_table_needs_functions_with_names(x, functions):
    with pytest.raises(TypeError, match="bench takes"):
        gpuhost.bench(functions, x)


@pytest.mark.parametrize("inner", [gpuhost.bench, gpuhost.verify])
def test_bench_inside_bench_raises(x, inner):
    result = gpuhost.bench(lambda x: inner(norms, x, reference=norms), x)
    assert (
        result.status == "error" and f"RuntimeError: {inner.__name__} was called" in result.message
    )
    assert gpuhost.bench(norms, x, reference=norms).status == "ok"


def test_bench_on_a_thread_that_the_function_waits_for_raises(x, monkeypatch):
    monkeypatch.setattr("gpuhost._bench.turns.PATIENCE_S", 0.1)
    with ThreadPoolExecutor(1) as pool:
        result = gpuhost.bench(lambda x: pool.submit(gpuhost.bench, norms, x).result(10), x)
    assert result.status == "error" and "RuntimeError: bench was called" in result.message


def test_work_that_is_kept_for_one_input_is_wrong(x):
    w = x + 1
    kept = np.tanh(w)
    options = {"reference": lambda x, w: x + np.tanh(w)}
    result = gpuhost.bench(lambda x, w: x + kept, x, w, **options)
    assert result.status == "wrong" and "when one of its inputs was altered" in result.message
    assert gpuhost.bench(lambda x, w: x + kept, x, gpuhost.constant(w), **options).status == "ok"


def test_one_result_that_is_kept_is_wrong(x):
    kept = norms(x)
    result = gpuhost.bench(lambda x: (-x, kept.copy()), x, reference=lambda x: (-x, norms(x)))
    assert result.status == "wrong" and result.message.startswith("out1 stayed the same")
