"""The options that a plugin's decorators and bench share, refused at once if of the wrong kind."""

from collections.abc import Iterable
from typing import Any

from ._problem import Function, Tolerance, Tolerances
from ._trees import flatten


def checked_function(function: Any, what: str) -> Function:
    if not callable(function):
        raise TypeError(f"{what} takes a function, and was given a {type(function).__name__}")
    checked: Function = function
    return checked


def checked_names(names: str | Iterable[str], option: str) -> tuple[str, ...]:
    given = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
    if not all(isinstance(one, str) for one in given):
        raise TypeError(f'{option} takes the names of arguments, such as "x" or ("x", "y")')
    return given


def checked_tolerance(tolerance: Tolerances) -> Tolerances:
    for one in flatten(tolerance)[1]:
        if one is not None and not isinstance(one, Tolerance):
            number = one if isinstance(one, int | float) else 1e-3
            raise TypeError(
                f"tolerance takes a gpuhost.Tolerance, such as Tolerance(relative={number}) or "
                f"Tolerance(absolute={number}), or a tuple or dict of them, and not {one!r}"
            )
    return tolerance
