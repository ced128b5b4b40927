"""Right and wrong ways to write a softmax in PyTorch: on the GPU if there is one."""

import threading

import gpuhost
import torch

plugin = gpuhost.Plugin("torch_habits", rows=512, dtype=("bfloat16", "float32"))
variant = plugin.gpu if torch.cuda.is_available() else plugin.cpu
kept = {}


@plugin.inputs
def inputs(rows, dtype):
    return torch.randn(rows, 1024, dtype=getattr(torch, dtype))


@plugin.reference
def reference(x):
    return torch.softmax(x, -1)


@variant
def returns(x):
    return torch.softmax(x, -1)


@variant
def transposed(x):
    return torch.softmax(x.float(), -1).to(x.dtype).T.contiguous().T


@variant
def given(x, out):
    out.copy_(torch.softmax(x, -1))


@variant(in_place="x")
def in_place(x):
    x.copy_(torch.softmax(x, -1))


@variant
def on_default_device(x):
    return torch.empty(x.shape, dtype=x.dtype).copy_(torch.softmax(x, -1))


@variant
def waits(x):
    return torch.softmax(x - x[0, 0].item() * 0, -1)


@variant(faulty=True)
def last_row_missed(x):
    y = torch.empty_like(x)
    y[:-1] = torch.softmax(x[:-1], -1)
    return y


@variant(faulty=True)
def first_answer(x):
    return kept.setdefault("answer", torch.softmax(x, -1)).clone()


@variant(faulty=True)
def changes_input(x):
    return x.copy_(torch.softmax(x, -1))


class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunctionSubclass():
            return function(torch.softmax(args[0], -1), *args[1:], **(kwargs or {}))


@variant(faulty=True)
def subclass(x):
    return x.clone().as_subclass(Lazy)


@variant(faulty=True)
def negated_lazily(x):
    return torch._neg_view(-torch.softmax(x, -1))


@variant(faulty=True)
def on_meta(x):
    return torch.softmax(x, -1).to("meta")


if torch.cuda.is_available():

    @plugin.gpu
    def other_stream(x):
        with torch.cuda.stream(kept.setdefault("stream", torch.cuda.Stream())):
            return torch.softmax(x, -1)

    @plugin.gpu(faulty=True)
    def on_the_cpu(x):
        return torch.softmax(x, -1).cpu()

    @plugin.gpu(faulty=True)
    def other_thread(x):
        y = torch.zeros_like(x)
        threading.Timer(0.005, lambda: y.copy_(torch.softmax(x, -1))).start()
        return y
