"""One case's dealings with Triton, as its host asks: see host/protocol/triton.hpp."""

import contextlib
import importlib.util
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .. import _abi as abi
from .._errors import describe
from .._host import Host
from .autotuners import Call, Entry, ListName, Undrivable, Values, hooks, intercept
from .compiling import Compilation, Deferred
from .pool import Ending, compile_all


@dataclass(frozen=True)
class Wanted:
    """What a configuration or an entry needs to be compiled."""

    compilations: list[Compilation]
    index: int
    of_list: ListName | None = None

    def is_among(self, endings: dict[Compilation, Ending]) -> bool:
        return all(compilation in endings for compilation in self.compilations)


class Steering:
    """It is in force from when it is entered, but for the reference's runs: see `aside`."""

    def __init__(self, host: Host) -> None:
        self._host, self._asked = host, host.steering()
        self._pins = [
            (ListName(pin["kernel"], pin["source"], pin["key"]), pin["values"])
            for pin in self._asked["pins"]
        ]
        self._drives: bool = self._asked["drives"]
        self._chosen: dict[tuple[Any, ...], Entry | None] = {}  # by autotuner and key
        self._seen: set[tuple[Any, ...]] = set()
        self._used: dict[ListName, Values] = {}
        self._lists: dict[ListName, list[Values]] = {}
        self._report: dict[str, Any] = {}
        self._has_triton = False
        self._undo: Callable[[], None] = lambda: None
        self._deferred: Deferred | None = None
        self._wanted: list[Wanted] = []

    def __enter__(self) -> "Steering":
        self._begin()
        return self

    def __exit__(self, *_: object) -> None:
        hooks.case = None
        self._undo()

    def _begin(self) -> None:
        """Triton is imported now if it is to be steered, since a variant may put that off."""
        is_steered = self._drives or bool(self._pins)
        if not self._has_triton and (
            "triton" in sys.modules or (is_steered and importlib.util.find_spec("triton"))
        ):
            self._has_triton = True
            try:
                self._undo = intercept()
            except Undrivable as why:
                self.was_left_out(why)
        hooks.case = self

    @contextlib.contextmanager
    def aside(self, is_wanted: bool = True) -> Iterator[None]:
        """A reference may call the same kernels, and must not get the entry that is on trial."""
        if is_wanted:
            hooks.case = None
        try:
            yield
        finally:
            self._begin()

    @property
    def only_watches(self) -> bool:
        return not (self._drives or self._pins)

    def _tell(self, **news: Any) -> None:
        """At once, since the launch that follows may crash."""
        self._report |= news
        used = [name._asdict() | {"values": one} for name, one in self._used.items()]
        lists = [name._asdict() | {"entries": one} for name, one in self._lists.items()]
        self._host.report_triton(self._report | {"used": used, "lists": lists})

    def _choose(self, call: Call) -> Entry | None:
        """The list's own pin. If Triton must not choose, then failing that the same kernel's pin at
        another key, or its first entry."""
        name, entries = call.name(), call.entries()
        pinned = [values for pin, values in self._pins if pin == name]
        if self._drives:
            pinned += [values for pin, values in self._pins if pin[:2] == name[:2]]
            pinned.append(entries[0].values)
        chosen = next((one for values in pinned for one in entries if one.values == values), None)
        if chosen is not None and name not in self._used:
            self._used[name] = chosen.values
            self._lists[name] = [one.values for one in entries]
            self._tell()
        return chosen

    def entry_for(self, call: Call) -> Entry | None:
        if self.only_watches:
            return None
        known = call.tuner, call.key
        if known not in self._chosen:
            self._chosen[known] = self._choose(call)
        return self._chosen[known]

    def called(self, call: Call) -> None:
        if (call.tuner, call.key) in self._seen:
            return
        self._seen.add((call.tuner, call.key))
        name = call.name()
        if name not in self._used:
            self._used[name] = call.used()
            self._tell()
        if self._deferred is not None and not self._asked["configurations"]:
            wanted = self._deferred.wanted
            for index, entry in enumerate(call.entries()):
                before = len(wanted)
                call.rehearse(entry)
                self._wanted.append(Wanted(wanted[before:], index, name))
                del wanted[before:]

    def was_left_out(self, why: Undrivable) -> None:
        if not self.only_watches and "undrivable" not in self._report:
            self._tell(undrivable=str(why))

    def dry_run(self, call: Callable[[Values], None], has_tunables: bool) -> None:
        """`call` calls the variant with these of its tunables' values. The kernels that it has met
        before an error are compiled all the same."""
        if not self._has_triton or "undrivable" in self._report:
            return
        configurations = self._asked["configurations"]
        first_error: Exception | None = None
        self._seen.clear()
        self._deferred = deferred = Deferred()
        with deferred.instead_of_launches():
            for index, values in enumerate(configurations or [{}]):
                try:
                    call(values)
                except Exception as error:
                    first_error = first_error or error
                # A survey of declared values is followed by a batch that has these too.
                if configurations or self._lists or not has_tunables:
                    self._wanted.append(Wanted(deferred.wanted, index))
                deferred.wanted = []
            self._tell(skipped_launches=deferred.has_skipped)
            if deferred.has_skipped:
                abi.library().gpuhost_set_changed()  # it may have kept what no kernel wrote
            wanted = sorted(self._wanted, key=lambda one: one.index)
            endings = self._compile(wanted)
            deferred.refusals = {work: one.refusal for work, one in endings.items() if one.refusal}
            compiled = [
                {"index": one.index, "list": one.of_list and one.of_list._asdict()}
                | self._verdict(one, [endings[work] for work in one.compilations], call)
                for one in wanted
                if one.is_among(endings)
            ]
        self._tell(compiled=compiled)
        if first_error is not None:
            raise first_error

    def _compile(self, wanted: list[Wanted]) -> dict[Compilation, Ending]:
        patience, timeout = (
            self._asked[one] / 1e9 for one in ("patience_ns", "compile_timeout_ns")
        )
        began, endings = time.monotonic(), {}
        works = list(dict.fromkeys(work for one in wanted for work in one.compilations))
        with contextlib.closing(compile_all(works, timeout)) as progress:
            for ended in progress:
                endings = ended
                abi.library().gpuhost_restart_timeout()
                is_late = 0 < patience < time.monotonic() - began
                if is_late and any(one.is_among(endings) for one in wanted):
                    break
        return endings

    def _verdict(
        self, wanted: Wanted, endings: list[Ending], call: Callable[[Values], None]
    ) -> dict[str, str]:
        for ending in endings:
            if ending.status != "ok":
                return {"status": ending.status, "message": ending.message, "cause": "compiler"}
        refusals = [one.refusal for one in endings if one.refusal]
        if refusals and wanted.of_list is None and self._asked["configurations"]:
            try:  # since the variant may catch that, and do without the kernel
                call(self._asked["configurations"][wanted.index])
            except Exception as error:
                if error in refusals:
                    return {"status": "error", "message": describe(error), "cause": "resources"}
        elif refusals:
            return {"status": "error", "message": describe(refusals[0]), "cause": "resources"}
        return {"status": "ok"}
