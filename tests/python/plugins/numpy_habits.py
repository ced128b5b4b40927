"""Right and wrong ways to give two results, in NumPy."""

import functools
import threading
import time

import gpuhost
import numpy as np

plugin = gpuhost.Plugin("numpy_habits", rows=64, scale=0.5)
kept = {}


@plugin.inputs
def inputs(rows):
    x = np.random.randn(rows, 48).astype(np.float32)
    return x, gpuhost.constant(np.random.randn(16, 48).astype(np.float32).T), 3


@plugin.reference
def reference(x, w, times, scale):
    return times * scale * (x @ w), x.argmax(1)


right = functools.partial(reference, scale=0.5)


@plugin.cpu
def returns(x, w, times, scale):
    assert w.strides == (4, 192) and type(times) is int
    return [times * scale * np.einsum("ij,jk", x, w), x.argmax(1)]


@plugin.cpu
def strided(x, w, times):
    y, best = right(x, w, times)
    return np.asfortranarray(y), best[::-1].copy()[::-1]


@plugin.cpu
def given(x, w, times, out):
    out[0][...], out[1][...] = right(x, w, times)


@plugin.cpu
def packs_weights(x, w, times):
    if "w" not in kept:
        kept["w"] = times * 0.5 * w
    return x @ kept["w"], x.argmax(1)


@plugin.cpu(tune={"block": [16, 0]})
def tuned(x, w, times, block):
    assert block == 16
    return right(x, w, times)


@plugin.cpu(tolerance=gpuhost.Tolerance(absolute=0.1))
def coarse_and_stated(x, w, times):
    y, best = right(x, w, times)
    return y.astype(np.float16).astype(np.float32), best


@plugin.cpu
def keeps_its_input(x, w, times):
    """The next case reads it, once the host has given that buffer back."""
    assert np.isfinite(kept.setdefault("x", x).sum())
    return right(x, w, times)


plugin.cpu(keeps_its_input, name="reads_an_old_input")
plugin.cpu(coarse_and_stated, name="coarse", faulty=True)


@plugin.cpu(faulty=True)
def leaves_out_unwritten(x, w, times, out):
    out[1][...] = x.argmax(1)


@plugin.cpu(faulty=True)
def first_answer(x, w, times):
    return [one.copy() for one in kept.setdefault("answer", right(x, w, times))]


@plugin.cpu(faulty=True)
def changes_input(x, w, times):
    results = right(x, w, times)
    x[3, 3] = 0
    return results


@plugin.cpu(faulty=True)
def changes_weights(x, w, times):
    results = right(x, w, times)
    w *= 2
    return results


class Lazy(np.ndarray):
    pass


@plugin.cpu(faulty=True)
def subclass(x, w, times):
    y, best = right(x, w, times)
    return y.view(Lazy), best


class LazyPair(tuple):
    def __iter__(self):
        return iter(right(*tuple.__iter__(self), 3))


@plugin.cpu(faulty=True)
def lazy_tuple(x, w, times):
    return LazyPair((x, w))


@plugin.cpu(faulty=True)
def generator(x, w, times):
    yield from right(x, w, times)


@plugin.cpu(faulty=True)
def other_thread(x, w, times):
    y = np.zeros((len(x), 16), np.float32)
    threading.Timer(0.002, np.copyto, [y, right(x, w, times)[0]]).start()
    return y, x.argmax(1)


@plugin.cpu(faulty=True)
def other_shape(x, w, times):
    y, best = right(x, w, times)
    return y.ravel(), best


@plugin.cpu(faulty=True)
def other_type(x, w, times):
    y, best = right(x, w, times)
    return y.astype(np.float64), best


@plugin.cpu(faulty=True)
def gives_none(x, w, times):
    return right(x, w, times)[0], None


@plugin.cpu(faulty=True)
def exits(x, w, times):
    raise SystemExit(3)


@plugin.cpu
def skips(x, w, times):
    raise gpuhost.Skip("rows must be odd")


@plugin.cpu(faulty=True)
def remembers_by_content(x, w, times):
    key = ("slow", x[0, 0].item())
    if key not in kept:
        time.sleep(0.002)
        kept[key] = right(x, w, times)
    return [one.copy() for one in kept[key]]
