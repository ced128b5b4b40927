"""One function, checked and timed in the caller's process."""

import contextlib
import json
import signal
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from . import _abi as abi
from ._arrays import Libraries, is_profiled, layout_of, library_of
from ._arrays.layout import NotPlain
from ._arrays.library import Place
from ._descriptor import Descriptor
from ._draws import flatten_arguments, is_array, opened
from ._options import checked_function, checked_names, checked_tolerance
from ._problem import Constant, Function, Problem, Tolerances, Variant

one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Kernel:
    """One kernel of a launch, with all the times that it runs in one shape."""

    name: str
    count: int
    time_ns: float
    share: float


@dataclass(frozen=True, repr=False)
class Result:
    """`record` has all that a case's line in a results file has of its outcome."""

    status: str  # ok, unverified, wrong, error, crashed or skipped
    message: str
    median_ns: float | None  # only if it is ok or unverified
    record: dict[str, Any]
    _text: str = field(compare=False)
    # These three are for a GPU.
    call_ns: float | None = None  # for each call in a loop, the host included
    peak_bytes: int | None = None  # the most that a call holds beyond what it found
    kernels: tuple[Kernel, ...] = ()  # the longest first

    def __repr__(self) -> str:
        return self._text


def method_of(record: dict[str, Any]) -> str:
    if record["inputs"] == "fixed":
        return "timed on copies of your values, with no search for a remembered answer"
    if record["time"].get("reuse"):
        return "timed on copies at a new address, or with altered floats, for each launch"
    tried = "new addresses, and any floats altered,"
    return f"timed on copies of your values; {tried} showed no kept answer"


def result_of(reply: dict[str, Any], verified: bool, inputs: str) -> Result:
    record = reply["record"]
    status, message = record["status"], record["message"]
    if "inputs" in record:
        record["inputs"] = inputs
    if status != "ok":
        return Result(status, message, None, record, f"{status}: {message}")
    detail = f"{record['launches']} launches checked"
    if not verified:
        status = record["status"] = "unverified"
        detail = "no reference was given"
        message = f"unverified: {detail}"
    lines = [f"{status}: {reply['time']}; {detail}", "  " + method_of(record)]
    lines += [f"  {note}" for note in reply["notes"]]
    lines += [f"  ! {doubt}" for doubt in reply["doubts"]]
    lines += reply["kernel_table"].splitlines()
    return Result(
        status,
        message,
        record["time"]["median_ns"],
        record,
        "\n".join(lines),
        call_ns=record["time"].get("call_ns"),
        peak_bytes=record.get("peak_bytes"),
        kernels=tuple(Kernel(**one) for one in reply["kernels"]),
    )


def gpu_of(arguments: Sequence[object]) -> int | None:
    leaves = [
        one.value if isinstance(one, Constant) else one
        for one in flatten_arguments([opened(one) for one in arguments])[1]
    ]
    arrays = [*filter(library_of, arguments), *filter(is_array, leaves)]
    try:
        gpus = {layout_of(one).gpu for one in arrays}
    except NotPlain as what:
        raise TypeError(f"an argument is {what}") from None
    if not gpus:
        raise TypeError("bench needs the function's arrays as arguments: bench(f, x, y)")
    if len(gpus) > 1:
        raise ValueError("the arrays are on different devices")
    return gpus.pop()


@contextlib.contextmanager
def interruptible(descriptor: Descriptor) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    callers = signal.getsignal(signal.SIGINT)
    if not on_main_thread or not callable(callers):
        yield
        return
    signal.signal(signal.SIGINT, descriptor.interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, callers)


def bench(
    function: Function,
    *arguments: Any,
    reference: Function | None = None,
    check: Function | None = None,
    in_place: str | Iterable[str] = (),
    clobbers: str | Iterable[str] = (),
    tolerance: Tolerances = None,
    cache: Literal["cold", "warm", "dirty"] = "cold",
    inputs: Literal["fresh", "fixed"] = "fresh",
) -> Result:
    """Times `function(*arguments)` on the arrays' device, checking each launch by `reference`.

    `check(*results, *arguments)` may assert what is right in its place. All three functions are
    given copies of the arrays. Unless the inputs are fixed, a few launches then get them at other
    addresses, or with other floats, to find a function that remembers its answer.
    """
    if not callable(function) or not (reference is None or callable(reference)):
        raise TypeError("bench takes the function and its reference themselves, not their results")
    if cache not in ("cold", "warm", "dirty") or inputs not in ("fresh", "fixed"):
        raise ValueError('cache is "cold", "warm" or "dirty", and inputs is "fresh" or "fixed"')
    gpu = gpu_of(arguments)
    variant = Variant(
        "function",
        function,
        gpu is not None,
        in_place=checked_names(in_place, "in_place"),
        clobbers=checked_names(clobbers, "clobbers"),
        tolerance=checked_tolerance(tolerance),
    )
    problem = Problem("bench", variants=[variant], reference=reference, in_callers_process=True)
    problem.check = None if check is None else checked_function(check, "check")
    problem.inputs = lambda: arguments
    descriptor = Descriptor(problem)
    device = "cpu" if gpu is None else str(gpu)
    request = {"device": device, "variant": variant.name, "cache": cache}
    text = json.dumps({**request, "sampling": {"inputs": inputs}}).encode()
    library = abi.library(abi.DEVICE_CPU if gpu is None else abi.DEVICE_CUDA)

    with one_at_a_time, contextlib.closing(Libraries(Place(gpu))) as callers:
        callers.enter()  # so that their current device comes back
        with callers.generators_restored(), interruptible(descriptor):
            reply = json.loads(
                library.gpuhost_bench(descriptor.plugin, text, gpu is not None and is_profiled())
            )
    if descriptor.interrupted:
        raise KeyboardInterrupt
    if "error" in reply:
        raise RuntimeError(reply["error"])
    for warning in reply["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result_of(reply, verified=reference is not None or check is not None, inputs=inputs)
