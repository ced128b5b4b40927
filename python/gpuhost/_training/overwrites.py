"""The results that a backward pass writes over, as it may where it has saved them."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from .._errors import Wrong
from .._host import Buffer
from .._outputs import Outputs
from .._weights import has_bits


class Overwrites:
    """Those in `clobbers` are checked by copies. The first launch shows if there are others."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self.is_watching = True
        self.copies: dict[Buffer, Tensor] = {}
        self._watched: dict[str, tuple[Tensor, Tensor]] = {}  # with a copy of each
        self._unnamed: list[str] = []

    def keep(self, returned: Any, in_outs: Sequence[Any]) -> None:
        """After a forward pass."""
        outputs = self._outputs
        for buffer, one in zip(
            outputs.results, [*outputs.arrays_in(returned), *in_outs], strict=True
        ):
            if isinstance(one, Tensor) and buffer in outputs.clobbered:
                self.copies[buffer] = one.detach().clone()
            elif isinstance(one, Tensor) and self.is_watching:
                self._watched[buffer.name] = one.detach(), one.detach().clone()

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
