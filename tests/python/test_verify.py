"""gpuhost.verify."""

import itertools
import subprocess
import sys
import time

import gpuhost
import numpy as np
import pytest
from support import needs, write


@pytest.fixture
def x():
    return np.random.default_rng(1).standard_normal((63, 31), np.float32)


def sums(x):
    return x.sum(1)


def test_a_slow_function_passes_in_a_few_launches(x):
    calls = []

    def slow(x):
        calls.append(time.sleep(0.01))
        return x[:, ::-1].sum(1)

    assert gpuhost.verify(slow, x, reference=sums) is None
    assert len(calls) == 6


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14's lazy annotations")
def test_an_annotation_may_name_what_was_never_imported(x):
    def annotated(x: Array) -> Array:  # noqa: F821
        return x.sum(1)

    gpuhost.verify(annotated, x, reference=annotated, clobbers="x")


def test_each_guard_raises(x):
    calls, first = itertools.count(1), sums(x)

    def overruns(x):
        np.lib.stride_tricks.as_strided(x.reshape(-1), (x.size + 1,))[-1] = 0
        return sums(x)

    def leaves_one(x):
        made = np.empty(63, np.float32)
        made[1:] = sums(x)[1:]
        return made

    for function, words in [
        (lambda x: x.astype(np.float16).sum(1, np.float32), r"out\[\d+\]: got"),
        (lambda x: sums(x) + (next(calls) == 5), "on launch 5"),
        (lambda x: first.copy(), "its answer stayed the same"),
        (lambda x: (sums(x), x.fill(0))[0], "the input x was changed"),
        (overruns, "past the end of x"),
        (leaves_one, r"out\[0\]"),
    ]:
        with pytest.raises(AssertionError, match="^wrong: .*" + words):
            gpuhost.verify(function, x, reference=sums)


def test_what_could_not_be_verified_does_not_pass(x):
    with pytest.raises(AssertionError, match=r"^not verified: the reference draws random"):
        gpuhost.verify(sums, x, reference=lambda x: sums(x) + np.random.rand())
    with pytest.raises(TypeError, match="needs a reference or a check"):
        gpuhost.verify(sums, x)
    with pytest.raises(AssertionError, match=r"^error: on launch 1: .*IndexError") as raised:
        gpuhost.verify(lambda x: x[999], x, reference=sums)
    assert isinstance(raised.value.__cause__, IndexError)


SUITE = """\
import gpuhost, numpy as np, pytest
@pytest.mark.parametrize("scale", [1, 1, 1, 2])
def test_scaled(scale):
    x = np.arange(64, dtype=np.float32)
    gpuhost.verify(lambda x: x * scale, x, reference=np.positive)
"""


@pytest.mark.parametrize("options", [[], pytest.param(["-n", "2"], marks=needs("xdist"))])
def test_pytest_shows_the_callers_line_and_the_verdict(options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", write("test_it.py", SUITE)]
    command += ["-p", "no:benchmark"]  # where it is installed, it warns about xdist
    said = subprocess.run(command + options, capture_output=True, text=True, check=False).stdout
    assert "1 failed, 3 passed" in said and "functions.py" not in said, said
    assert ">       gpuhost.verify(" in said and "AssertionError: wrong: out[1]: got 2, exp" in said
