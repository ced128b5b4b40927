"""PyTorch's default device in a plugin.

It is a function mode, which slows each operation on the host by about a fifth. So a few calls are
watched, and if none makes a tensor without naming its device, the mode is lifted for the rest.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode, _get_current_function_mode, _pop_mode_temporarily
from torch.utils._device import _device_constructors

# Through which compiled code is called, the outer first. Older versions have only the inner.
COMPILED_CALLABLES = (
    ("torch._functorch._aot_autograd.runtime_wrappers", "SerializableCompiledFunction"),
    ("torch._inductor.output_code", "CompiledFxGraph"),
)


@contextlib.contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def compiled_frames() -> int:
    """How many torch.compile has taken on in this process."""
    return int(getattr(sys.modules.get("torch._dynamo.convert_frame"), "FRAME_COUNTER", 0))


class Reliance(TorchFunctionMode):  # type: ignore[misc]
    """Notes whether any tensor is made with no device named."""

    found = False

    def __torch_function__(
        self, function: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        self.found |= function in _device_constructors() and kwargs.get("device") is None
        return function(*args, **kwargs)


@contextlib.contextmanager
def compiled_code_unburdened() -> Iterator[None]:
    """Compiled code names every device, so it runs without the mode."""
    found = (getattr(sys.modules.get(module), name, None) for module, name in COMPILED_CALLABLES)
    graph = next(filter(None, found), None)
    if graph is None:
        yield
        return
    call = graph.__call__

    def without_modes(*arguments: Any, **keywords: Any) -> Any:
        with torch._C.DisableTorchFunction():
            return call(*arguments, **keywords)

    with replaced(graph, "__call__", without_modes):
        yield


class DefaultDevice:
    def __init__(self, device: str) -> None:
        self._device = torch.device(device)
        self._is_needed: bool | None = None  # until a call has been watched
        self._launches = 0
        self._watched_draws: set[int] = set()

    def __enter__(self) -> "DefaultDevice":
        self._device.__enter__()
        self._mode = _get_current_function_mode()
        return self

    def __exit__(self, *details: Any) -> None:
        self._device.__exit__(*details)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Finds out whether a call needs it. Dynamo would compile again if a mode came or went."""
        if compiled_frames():
            yield
            return
        reliance, ask = Reliance(), torch.get_default_device

        def asked() -> Any:
            reliance.found = True
            return ask()

        with reliance, replaced(torch, "get_default_device", asked):
            yield
        self._is_needed = self._is_needed or reliance.found

    def _can_be_lifted(self) -> bool:
        return self._is_needed is False and _get_current_function_mode() is self._mode

    def lifted(self) -> contextlib.AbstractContextManager[Any]:
        return _pop_mode_temporarily() if self._can_be_lifted() else compiled_code_unburdened()

    def launch(self, call: Callable[[], Any], draw: int) -> Any:
        """A launch that waits for the device has the host's pace in its time. The first may
        compile, and the next on each draw shows whether that draw needs the mode."""
        self._launches += 1
        is_known = draw in self._watched_draws
        if self._launches == 1 or (is_known and not self._can_be_lifted()):
            return call()
        self._watched_draws.add(draw)
        with self.lifted() if is_known else self.watching():
            return call()
