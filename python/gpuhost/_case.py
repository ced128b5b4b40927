"""One case of a Python variant, from setup to teardown."""

import functools
import sys
from dataclasses import replace
from typing import Any

from . import _abi as abi
from ._arrays import Libraries, layout_of, library_named, unpack, versions
from ._arrays.layout import Layout, NotPlain
from ._arrays.library import Library
from ._draws import Draw, Draws, seed_for
from ._errors import Refused, Wrong
from ._host import Buffer, Host
from ._problem import (
    Deferred,
    Function,
    Parameter,
    Problem,
    Value,
    Variant,
    names_wanted,
    positional_names,
)
from ._reference import Expected, Reference

# What Reference.probe has found, by the values of the parameters. The variants share it.
Probes = dict[str, list[Expected]]


class Case:
    def __init__(self, host: Host, problem: Problem, variant: Variant) -> None:
        self.host, self._problem, self._variant = host, problem, variant
        is_default = not (problem.graded or problem.in_callers_process)
        self._libraries = Libraries(replace(host.place, is_default=is_default))
        self._reference: Reference | None = None
        self._inputs: dict[int, Buffer] = {}  # by their place among the arguments
        self._outputs: list[Buffer] = []
        self._results: dict[Buffer, Expected] = {}  # the outputs, and then the in-outs
        self._draw = Draw()
        self._launched = False
        self._returned: Any = None
        # A caller's function may return an array of the caller's, which must not be poisoned.
        self._poisons = not problem.in_callers_process
        self._first_returned: tuple[Any, set[int]] | None = None

    def _params(self, function: Function, positional: int = 0) -> dict[str, Value]:
        declared = self._problem.parameters
        names = names_wanted(function, positional, declared)
        return {name: self.host.value(name, declared[name]) for name in names}

    def _built(self, function: Function | Deferred) -> Function:
        if not isinstance(function, Deferred):
            return function
        seed = functools.partial(self._libraries.seed, seed_for(self.host.seed, "weights"))
        return function.build(self.host.place.device, seed)

    def _note_versions(self) -> None:
        for name, version in versions():
            self.host.uses(name, version)

    def set_up(self, probes: Probes) -> None:
        problem, variant = self._problem, self._variant
        chosen = library_named(variant.library) if variant.library else None
        self._libraries.enter()
        self._note_versions()
        params = self._params(problem.inputs)
        self._draws = Draws(problem, params, self._libraries, self.host.seed)
        count = len(self._draws.libraries)

        expected: list[Expected] = []
        if problem.reference is not None:
            reference = self._built(problem.reference)
            reference_params = self._params(reference, count)
            self._reference = Reference(reference, reference_params, self._draws, self._libraries)
            point = repr((params, reference_params))
            if point not in probes:
                probes[point] = self._reference.probe()
                self._libraries.release_cache()
            expected = probes[point]

        function = self._built(variant.function)
        in_outs = self._lend_inputs(positional_names(function)[:count])
        self._lend_outputs(expected, in_outs)
        arguments = [
            self.host.view(self._inputs[i], chosen or library)
            if library
            else self._draws.constants[i]
            for i, library in enumerate(self._draws.libraries)
        ]
        keywords: dict[str, Any] = self._params(function, count)
        for name, values in variant.tune.items():
            keywords[name] = values[self.host.value(name, Parameter(next(iter(values))))]
        if variant.takes_out and (self._outputs or names_wanted(function, count, ["out"])):
            keywords["out"] = self._given_outputs(function, chosen)
        self._returns = "out" not in keywords and bool(self._outputs)
        self._call = functools.partial(function, *arguments, **keywords)
        if problem.work is not None:
            self.host.declare(problem.work(**self._params(problem.work)))

    def _given_outputs(self, function: Function, chosen: Library | None) -> Any:
        if not names_wanted(function, len(self._draws.libraries), ["out"]):
            raise Refused("out is among its inputs, so name it in in_place, or call it otherwise")
        library = chosen or next(filter(None, self._draws.libraries), None)
        if library is None or not self._outputs:
            raise Refused("it takes out, which needs a result, and an input array or library=")
        views = tuple(self.host.view(buffer, library) for buffer in self._outputs)
        return views[0] if len(views) == 1 else views

    def _lend_inputs(self, names: list[str]) -> list[Buffer]:
        """Returns those that the variant works on in place, in the order that it names them."""
        in_place = self._variant.in_place
        for index, layout in self._draws.layouts.items():
            name = names[index] if index < len(names) else f"input{index}"
            if name in in_place and not layout.is_packed:
                raise Refused(f"it works on {name} in place, which must then be contiguous")
            fixed = index in self._draws.constants
            role = abi.IN_OUT if name in in_place else abi.INPUT
            buffer = self._inputs[index] = self.host.lend(name, role, layout, fixed)
            if fixed:
                self.host.store(buffer.handle, layout_of(self._draws.constants[index]).span())
        by_name = {buffer.name: buffer for buffer in self._inputs.values()}
        for name in in_place:
            if name not in by_name:
                raise Refused(f"in_place names {name}, and its arrays are {', '.join(by_name)}")
        return [by_name[name] for name in in_place]

    def _lend_outputs(self, expected: list[Expected], in_outs: list[Buffer]) -> None:
        if self._reference is None:
            return
        count = len(expected) - len(in_outs)
        if count < 0 or not all(
            buffer.layout.is_like(one.layout)
            for buffer, one in zip(in_outs, expected[count:], strict=True)
        ):
            raise Refused(
                f"it works in place on {', '.join(str(one.layout) for one in in_outs)}, so the "
                "reference's results must end with the same, and they are "
                + ", ".join(str(one.layout) for one in expected)
            )
        stem = (
            "result"
            if any(one.name.rstrip("0123456789") == "out" for one in self._inputs.values())
            else "out"
        )
        for index, one in enumerate(expected[:count]):
            name = stem if count == 1 else f"{stem}{index}"
            self._outputs.append(self.host.lend(name, abi.OUTPUT, one.layout))
        self._results = dict(zip(self._outputs + in_outs, expected, strict=True))

    def tear_down(self) -> None:
        self._libraries.close()

    def draw(self, number: int, flags: int) -> None:
        draw = Draw(number, signed=bool(flags & abi.DRAW_SIGNED))
        if draw.signed and self._reference is not None:
            self._reference.require_defined(draw)
        values = self._draws.get(draw)
        for index, buffer in self._inputs.items():
            if index not in self._draws.constants:
                self.host.store(buffer.handle, layout_of(values[index]).span())
        self._draw = draw

    def launch(self) -> None:
        self._launched = True
        self._returned = self._call()
        if "jax" in sys.modules:
            sys.modules["jax"].block_until_ready(self._returned)

    def _returned_layout(self, buffer: Buffer, array: object) -> Layout:
        try:
            layout = layout_of(array)
        except NotPlain as what:
            raise Wrong(f"{buffer.name} is {what}") from None
        if not layout.is_like(buffer.layout):
            if self._reference is not None:
                self._reference.require_shapes(self._draw, list(self._results.values()))
            raise Wrong(f"{buffer.name} is {layout}, and the reference gives {buffer.layout}")
        if layout.gpu != self.host.place.gpu:
            where = "the CPU" if layout.gpu is None else f"GPU {layout.gpu}"
            raise Wrong(f"{buffer.name} is on {where}, and the case on {self.host.place.device}")
        return layout

    def collect(self) -> None:
        returned, self._returned = self._returned, None
        if not self._returns:
            return
        arrays = unpack(returned)
        # It may return what it has worked on in place, too.
        if len(arrays) not in (len(self._outputs), len(self._results)):
            given = "1 result" if len(arrays) == 1 else f"{len(arrays)} results"
            raise Wrong(f"it gives {given}, and the reference {len(self._outputs)}")
        pairs = [
            (buffer, self._returned_layout(buffer, array))
            for buffer, array in zip(self._outputs, arrays, strict=False)
        ]
        for buffer, layout in pairs:
            self.host.store(buffer.handle, layout)
        if not self._poisons:
            self._learn_owner(arrays, {layout.address for _, layout in pairs})
        for buffer, layout in pairs:
            if self._poisons and layout.writable:
                self.host.poison(buffer, layout)

    def _learn_owner(self, arrays: list[Any], addresses: set[int]) -> None:
        """Results are the launch's own if they land elsewhere while the first are still held."""
        if self._first_returned is None:
            self._first_returned = arrays, addresses
        elif addresses.isdisjoint(self._first_returned[1]):
            self._poisons, self._first_returned = True, None

    def verify(self) -> None:
        self._note_versions()
        if self._reference is not None:
            tolerance = self._variant.tolerance or self._problem.tolerance
            graded = self._problem.graded
            self._reference.compare(self.host, self._draw, self._results, tolerance, graded)
        elif not self._launched:
            raise Wrong("nothing has run")
