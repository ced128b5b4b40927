"""The results that a backward pass writes over, as it may where it has saved them.

Those that `clobbers` names are judged by copies, as the forward pass left them. When both passes
are timed as one launch, a copy between them would be in its time and its memory. So the copies then
come from a rehearsal: an untimed forward pass before the launch, on the same inputs and with the
same random numbers.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from torch import Tensor

from .._arrays import Libraries
from .._case.outputs import Outputs
from .._case.weights import has_bits
from .._errors import Refused, Wrong
from .._host import Buffer
from .generators import generators_of, restored

Forward = Callable[[], tuple[Any, Sequence[Any]]]  # gives what it returns, and its in-outs


def tensors_in(outputs: Outputs, returned: Any, in_outs: Sequence[Any]) -> dict[Buffer, Tensor]:
    pairs = zip(outputs.results, [*outputs.arrays_in(returned), *in_outs], strict=True)
    return {buffer: one.detach() for buffer, one in pairs if isinstance(one, Tensor)}


class Overwrites:
    """The first launch, which is never timed, shows whether any other result is written over."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self.is_watching = True
        self.copies: dict[Buffer, Tensor] = {}
        self._watched: dict[str, tuple[Tensor, Tensor]] = {}  # with a copy of each
        self._unnamed: list[str] = []

    def keep(self, returned: Any, in_outs: Sequence[Any]) -> None:
        """After a forward pass."""
        for buffer, one in tensors_in(self._outputs, returned, in_outs).items():
            if buffer in self._outputs.clobbered:
                self.copies[buffer] = one.clone()
            elif self.is_watching:
                self._watched[buffer.name] = one, one.clone()

    def end_watch(self) -> None:
        """After a backward pass."""
        self._unnamed += [name for name, pair in self._watched.items() if not has_bits(*pair)]
        self._watched, self.is_watching = {}, False

    def blame(self) -> None:
        """Raises Wrong, if that is why a launch has failed its check."""
        if self._unnamed:
            raise Wrong(
                f"the backward pass wrote over the result {self._unnamed[0]} "
                "(if that is meant, name it in clobbers)"
            )


class Rehearsal:
    """`forward` must leave the inputs as they are. `variant` is all that it calls and is given, or
    None if it draws no random numbers, as one that is compared with a reference does not."""

    def __init__(
        self, forward: Forward, variant: object, outputs: Outputs, libraries: Libraries
    ) -> None:
        self._forward, self._variant = forward, variant
        self._outputs, self._libraries = outputs, libraries
        self._generators: list[Any] | None = None  # sought late, since a first call may make them
        self.may_be_random = variant is not None

    @contextlib.contextmanager
    def _rewinding(self) -> Iterator[None]:
        if self._generators is None:
            self._generators = generators_of(self._variant)
        with self._libraries.generators_restored(), restored(self._generators):
            yield

    def _copies(self) -> dict[Buffer, Tensor]:
        found = tensors_in(self._outputs, *self._forward())
        return {key: one.clone() for key, one in found.items() if key in self._outputs.clobbered}

    def run(self) -> dict[Buffer, Tensor]:
        """The results that the next launch will write over."""
        copies = {}
        with self._rewinding(), contextlib.suppress(Exception):  # the launch will meet that too
            copies = self._copies()
            # Or a backward pass that uses the mask of the call before its own would seem right.
            if self.may_be_random:
                self._forward()
        return copies

    def require_repeatable(self, verdict: Wrong) -> None:
        """For a launch that has failed its check, which proves nothing if the rehearsal's results
        were not its own. Raises Refused."""
        if self._generators is None or not self.may_be_random:
            return
        with self._rewinding():
            first = self._copies()
        for buffer, one in self._copies().items():
            if not has_bits(one, first[buffer]):
                raise Refused(
                    f"{buffer.name} cannot be checked, since the backward pass writes over it and "
                    "the forward pass does not repeat it when the random number generators are "
                    "rewound; draw its seed from a generator, or time the two passes apart "
                    f"({verdict})"
                )
