"""bench and verify: functions that are checked, and timed, in the caller's process."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, overload

from .._errors import from_outside
from .._problem import Function, Tolerances
from .in_process import Call, run
from .result import Result, Table, result_of

Passes = Literal["forward", "backward", "both"]
Names = str | Iterable[str]


@overload
def bench(function: Function, *arguments: Any, **options: Any) -> Result: ...


@overload
def bench(function: Mapping[str, Function], *arguments: Any, **options: Any) -> Table: ...


def bench(
    function: Function | Mapping[str, Function],
    *arguments: Any,
    reference: Function | None = None,
    check: Function | None = None,
    passes: Passes = "forward",
    in_place: Names = (),
    clobbers: Names = (),
    tolerance: Tolerances = None,
    cache: Literal["cold", "warm", "dirty"] = "cold",
    inputs: Literal["fresh", "fixed"] = "fresh",
    **keywords: Any,
) -> Result | Table:
    """Times `function(*arguments, **keywords)` on the arrays' device, and checks every launch.

    It runs in this process, on copies of the arrays. Your arrays, weights, gradients, streams,
    generators and PyTorch settings stay as they were, but PyTorch's peak memory statistics are
    reset. A function that is wrong, or raises, gets a Result that says so and has no time.

    Args:
        function: Or a dict of them by name, whose first is the baseline.
        arguments: Arrays of NumPy, PyTorch, CuPy or JAX, which may nest in lists, tuples and
            dicts, and any other values. Mark with `constant` an array that may be prepared once.
        reference: Takes the same arguments, and returns the right results. With no reference and
            no check, the time is marked unverified.
        check: Takes the results and then the arguments, and asserts what a right answer is like,
            in place of a comparison. For a backward pass it must also take `gradients`, and may
            take `result_gradients`.
        passes: Which of PyTorch's passes are timed. With a backward pass, the gradients of the
            inputs that require one, and of parameters, are checked too.
        in_place: Names of arguments that are also results. The reference returns their new values
            after any others.
        clobbers: Names of arguments that the function may destroy, and of results that its
            backward pass writes over.
        tolerance: A Tolerance, or a tuple or dict with one for each result. By default it is
            measured from the reference's own rounding.
        cache: The state of the device's cache at each launch.
        inputs: With "fresh", a few more launches get the arrays at other addresses, or with other
            floats, to find a function that remembers its answer. "fixed" leaves those out.
        keywords: Passed to the function and the reference, and to a check that names them.

    Returns:
        A Result; or for a dict of functions, a Table of them under the same names.
    """
    if cache not in ("cold", "warm", "dirty"):
        raise ValueError('cache is "cold", "warm" or "dirty"')
    functions = function if isinstance(function, Mapping) else {"function": function}
    if not functions or not all(isinstance(name, str) and name for name in functions):
        raise TypeError('bench takes a function, or several by name: bench({"fused": f}, x)')
    call = Call(
        caller="bench",
        functions=functions,
        arguments=arguments,
        keywords=keywords,
        reference=reference,
        check=check,
        passes=passes,
        in_place=in_place,
        clobbers=clobbers,
        tolerance=tolerance,
        inputs=inputs,
    )
    reply = run(call, {"cache": cache})
    results = [result_of(one, call.is_verified, inputs) for one in reply["cases"]]
    if not isinstance(function, Mapping):
        return results[0]
    return Table(
        dict(zip(functions, results, strict=True)), reply["text"].strip("\n"), reply["html"]
    )


def verify(
    function: Function,
    *arguments: Any,
    reference: Function | None = None,
    check: Function | None = None,
    passes: Passes = "forward",
    in_place: Names = (),
    clobbers: Names = (),
    tolerance: Tolerances = None,
    inputs: Literal["fresh", "fixed"] = "fresh",
    **keywords: Any,
) -> None:
    """Makes the checks of `bench`, with no timing, for use in a test.

    Its arguments are those of `bench`, but for `cache`.

    Raises:
        AssertionError: The function is wrong, raised an exception, or could not be judged.
    """
    __tracebackhide__ = True  # from pytest
    call = Call(
        caller="verify",
        functions={"function": function},
        arguments=arguments,
        keywords=keywords,
        reference=reference,
        check=check,
        passes=passes,
        in_place=in_place,
        clobbers=clobbers,
        tolerance=tolerance,
        inputs=inputs,
    )
    if not call.is_verified:
        raise TypeError("verify needs a reference or a check: verify(f, x, reference=g)")
    errors: list[BaseException] = []
    record = run(call, {"task": "verify"}, errors.append)["cases"][0]["record"]
    if record["status"] == "ok":
        return
    verdict = {"skipped": "not verified"}.get(record["status"], record["status"])
    cause = from_outside(errors[-1]) if errors and record["status"] != "wrong" else None
    raise AssertionError(f"{verdict}: {record['message']}") from cause
