"""Has a solution build what it compiles, in a process with no GPU and no real tensors. Whatever
goes wrong here is left for the solution's own case to meet."""

import contextlib
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .._process.reads import is_users
from .._trees import mapped
from .._triton.compiling import compile_instead_of_launching
from .kernelbench import Files
from .request import Request, Steps

SIDE_EFFECTS = {
    *("os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"),
    *("os.remove", "os.rename", "os.truncate", "shutil.rmtree"),
}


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


def is_called_by_user() -> bool:
    """Whether it is the user's code, and not a library, that has called Python's own."""
    for frame, _ in traceback.walk_stack(sys._getframe(2)):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in sys.stdlib_module_names:
            return is_users(frame.f_code.co_filename)
    return False


def stop_at_side_effects(event: str, arguments: tuple[Any, ...]) -> None:
    """Solutions that each write a kernel.cu, say, must not do so at the same time. They compile in
    their own turn."""
    if event == "open":
        path, _, flags = arguments
        replaces = flags & os.O_ACCMODE != os.O_RDONLY and not flags & os.O_APPEND
        if not replaces or isinstance(path, int):
            return
        own = os.environ.get("TORCH_EXTENSIONS_DIR", os.devnull), os.devnull
        if os.path.abspath(os.fsdecode(path)).startswith(own):
            return
    elif event not in SIDE_EFFECTS:
        return
    if is_called_by_user():
        os._exit(0)


def compile_ahead(request: Request, steps: Steps) -> None:
    os.environ["TORCHDYNAMO_DISABLE"] = "1"  # its code depends on the real device
    sys.dont_write_bytecode = True  # which would count as a side effect
    sys.addaudithook(stop_at_side_effects)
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
        if has_triton or not files.extensions.built:
            model(*files.inputs("meta", casts_integers=False))
