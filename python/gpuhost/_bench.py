"""bench and verify: functions that are checked, and timed, in the caller's process."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, overload

from ._bench_result import Result, Table, result_of
from ._errors import from_outside
from ._in_process import Call, run
from ._problem import Function, Tolerances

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
    """Times `function(*arguments, **keywords)` on the arrays' device, and checks each launch by
    `reference`. Given functions by name, it returns their results by name, which print as a table.

    `check(*results, *arguments)` may assert what is right in the reference's place. All are given
    copies of the arrays. Unless the inputs are fixed, a few launches then get them at other
    addresses, or with other floats, to find a function that remembers its answer.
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
    """Makes bench's checks, with no timing. Raises AssertionError unless the function is right."""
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
