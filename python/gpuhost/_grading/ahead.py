"""Has a solution build what it compiles, in a process with no GPU and no real tensors. Whatever
goes wrong here is left for the solution's own case to meet."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .._trees import mapped
from .._triton import compile_instead_of_launching
from .kernelbench import Files
from .request import Request, Steps


def off_the_gpu(value: Any) -> Any:
    is_gpu = isinstance(value, str | torch.device) and str(value).startswith("cuda")
    return "meta" if is_gpu else value


class WithoutGpu(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.Tensor.cuda:
            return args[0].to("meta")
        args, kwargs = mapped(off_the_gpu, (args, kwargs or {}))
        return function(*args, **kwargs)


def pretend_gpu(capability: int) -> None:
    """For a solution that asks before it compiles."""
    torch.cuda.is_available()  # so that the driver reads now that there is none
    torch.cuda.is_available = lambda: True
    torch.cuda.get_device_capability = lambda *_: divmod(capability, 10)
    torch.cuda.synchronize = torch.cuda.set_device = lambda *_: None
    torch.Tensor.is_cuda = property(lambda _: True)


def compile_ahead(request: Request, steps: Steps) -> None:
    os.environ["TORCHDYNAMO_DISABLE"] = "1"  # its code depends on the real device
    if request.capability:
        pretend_gpu(request.capability)
    with contextlib.suppress(BaseException), WithoutGpu():
        text = Path(request.solution).read_bytes()
        has_triton = b"triton" in text and request.capability > 0 and "triton" in sys.modules
        if has_triton:
            compile_instead_of_launching(request.capability)
        files = Files(request, steps)
        files.load_solution("meta")
        if not has_triton and b"cpp_extension" not in text:
            return
        with torch.device("meta"):
            model = files.move(files.build(), "meta")
        if has_triton or files.extensions.count == 0:
            model(*files.inputs("meta", casts_integers=False))
