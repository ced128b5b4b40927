"""How a Python file states its problem."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, overload

from ._options import checked_function, checked_names, checked_tolerance
from ._problem import (
    PASSES_PARAMETER,
    Function,
    Parameter,
    Problem,
    Tolerances,
    Value,
    Variant,
    parameters_of,
    summary_of,
)
from ._tunables import by_key

F = TypeVar("F", bound=Function)


def plain_number(value: Any) -> Any:
    """A NumPy scalar becomes Python's own number."""
    is_numpys = type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
    return value.item() if is_numpys else value


class VariantDecorator:
    """`plugin.gpu` or `plugin.cpu`: it adds a variant to time, and returns the function as it was.

    A variant takes the arguments that `inputs` returns, and then any parameters by name. It returns
    its results, or writes them to an argument named `out`.

    Options:
        name: In place of the function's own.
        faulty: It is wrong on purpose, and runs only when a scenario names it.
        tune: Values to search, such as {"warps": [4, 8]}, which are passed by those names. The
            first of each is the default.
        where: One or more rules for those values, such as "cols % block == 0".
        in_place: Names of arguments that are also results. The reference returns their new values
            after any others.
        clobbers: Names of arguments that it may destroy, and of results that its backward pass
            writes over.
        library: "numpy", "torch", "cupy" or "jax": the kind of its arrays, if not that of the
            inputs. JAX takes 64-bit inputs only with jax_enable_x64.
        tolerance: A Tolerance, or a tuple or dict with one for each result.
    """

    def __init__(self, problem: Problem, on_gpu: bool) -> None:
        self._problem, self._on_gpu = problem, on_gpu

    @overload
    def __call__(self, function: F, /, **options: Any) -> F: ...

    @overload
    def __call__(self, /, **options: Any) -> Callable[[F], F]: ...

    def __call__(self, function: Function | None = None, /, **options: Any) -> Any:
        if function is None:
            return lambda decorated: self._add(decorated, **options)
        return self._add(function, **options)

    def _add(
        self,
        function: Function,
        *,
        name: str | None = None,
        faulty: bool = False,
        tune: Mapping[str, Iterable[Any]] | None = None,
        where: str | Iterable[str] = (),
        in_place: str | Iterable[str] = (),
        clobbers: str | Iterable[str] = (),
        library: str | None = None,
        tolerance: Tolerances = None,
    ) -> Function:
        name = name or getattr(function, "__name__", None)
        if name is None or not callable(function):
            raise TypeError("a variant is a function; give name= for one that has no name")
        space = {key: by_key(key, values) for key, values in (tune or {}).items()}
        for key, values in space.items():
            if not values:
                raise ValueError(f"{name} has no values to tune {key} over")
            if key in self._problem.parameters:
                raise ValueError(f"{name} tunes {key}, which is a parameter of the plugin")
        rules = (
            (where,) if isinstance(where, str) or not isinstance(where, Iterable) else tuple(where)
        )
        if not all(isinstance(rule, str) for rule in rules):
            raise TypeError(f'the rules of {name} must be text, such as "cols % block == 0"')
        out = parameters_of(function).get("out")
        variant = Variant(
            name,
            function,
            self._on_gpu,
            summary=summary_of(function) if inspect.isfunction(function) else "",
            faulty=faulty,
            tune=space,
            where=rules,
            in_place=checked_names(in_place, "in_place"),
            clobbers=checked_names(clobbers, "clobbers"),
            library=library,
            tolerance=checked_tolerance(tolerance),
            takes_out=out is not None and out.default is out.empty,
        )
        self._problem.variants.append(variant)
        return function


class Plugin:
    """A problem for the gpuhost command to run. A file makes one, and decorates functions with it:
    `inputs`, a `reference` or a `check`, and variants with `gpu` or `cpu`.

    Each keyword is a parameter with its default: a bool, an int, a float, a str, a tuple of strs to
    choose from, or a Parameter. A decorated function gets the parameters that it names.
    """

    def __init__(self, name: str, /, **parameters: Value | tuple[str, ...] | Parameter) -> None:
        self._problem = Problem(name)
        for key, given in parameters.items():
            parameter = given if isinstance(given, Parameter) else Parameter(given)
            default = plain_number(parameter.default)
            is_choice = isinstance(default, tuple) and {type(one) for one in default} == {str}
            if not is_choice and not isinstance(default, Value):
                raise TypeError(
                    f"the parameter {key} is {default!r}, and must be a bool, an int, a float, "
                    "a str or a tuple of strs"
                )
            self._problem.parameters[key] = replace(parameter, default=default)
        self.gpu = VariantDecorator(self._problem, on_gpu=True)
        self.cpu = VariantDecorator(self._problem, on_gpu=False)

    def inputs(self, function: F) -> F:
        """Marks the function that returns the arguments of a launch: one, or a tuple.

        It is called again for each set of input values, with the global generators seeded and the
        case's device as the default. Besides parameters, it may take `seed`, `device` (such as
        "cuda:0") and `draw` (the set's number, from 0).
        """
        self._problem.inputs = checked_function(function, "plugin.inputs")
        return function

    @overload
    def reference(
        self, function: F, /, *, tolerance: Tolerances = None, backward: bool = False
    ) -> F: ...

    @overload
    def reference(
        self, /, *, tolerance: Tolerances = None, backward: bool = False
    ) -> Callable[[F], F]: ...

    def reference(
        self,
        function: Function | None = None,
        /,
        *,
        tolerance: Tolerances = None,
        backward: bool = False,
    ) -> Any:
        """Marks the function that returns the right results. It is also run in double precision.

        Args:
            tolerance: For all variants, in place of the one that is measured.
            backward: Autograd gives the right gradients, and the plugin gains the parameter
                `passes`: "both" (the default), "forward" or "backward".
        """
        if function is None:
            return functools.partial(self.reference, tolerance=tolerance, backward=backward)
        problem = self._problem
        problem.reference = checked_function(function, "plugin.reference")
        problem.tolerance = checked_tolerance(tolerance)
        if backward and not problem.trains:
            if any(
                "passes" in one for one in (problem.parameters, *(v.tune for v in problem.variants))
            ):
                raise ValueError("backward=True adds the parameter passes, and that name is taken")
            problem.parameters["passes"], problem.trains = PASSES_PARAMETER, True
        return function

    def check(self, function: F) -> F:
        """Marks a function that asserts what a right answer is like, in place of a comparison.

        It takes the results, then the arguments, and then any parameters by name. For a backward
        pass it must also take `gradients`, and may take `result_gradients`. A failed assertion, or
        returning False, makes the case wrong. It must refuse results that are all NaN.
        """
        self._problem.check = checked_function(function, "plugin.check")
        return function

    def work(self, function: F) -> F:
        """Marks the function that returns the Work of one launch, from which rates follow."""
        self._problem.work = checked_function(function, "plugin.work")
        return function
