"""The host's buffers for a variant's results and gradients."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .. import _abi as abi
from .._arrays import layout_of
from .._arrays.layout import Layout, NotPlain
from .._arrays.library import Library
from .._errors import Refused, Wrong
from .._host import Buffer, Host
from .inputs import Inputs, refuse_unknown, stands_for
from .results import Results
from .returned import Poisoner, layout_remark


class Outputs:
    """`require_shapes` refuses a reference whose own shapes have changed, if there is one."""

    def __init__(
        self,
        host: Host,
        results: Results,
        inputs: Inputs,
        is_sparse: bool,
        require_shapes: Callable[[], None] | None,
    ) -> None:
        self._host, self._like, self._inputs = host, results, inputs
        self._flags = abi.BUFFER_SPARSE if is_sparse else 0
        self._require_shapes = require_shapes
        self._poisoner = Poisoner(host)
        self.other_layout = ""
        in_outs = inputs.in_outs
        count = len(results.layouts) - len(in_outs)
        if count < 0 or not all(
            buffer.like.is_like(one)
            for buffer, one in zip(in_outs, results.layouts[count:], strict=True)
        ):
            raise Refused(
                f"it works in place on {', '.join(str(one.like) for one in in_outs)}, so the "
                "reference's results must end with the same, and they are "
                + ", ".join(map(str, results.layouts))
            )
        self.returned = self._lend(results.names(count, inputs.names), results.layouts[:count])
        self.results = self.returned + in_outs
        self.gradients: list[Buffer] = []
        named = {
            name: [one for one in self.returned if stands_for(name, one.name)]
            for name in inputs.clobbered_outputs
        }
        unknown = [name for name, buffers in named.items() if not buffers]
        refuse_unknown("clobbers", unknown, inputs.names + [one.name for one in self.returned])
        # The results that a backward pass may write over.
        self.clobbered = set(inputs.clobbered_in_outs).union(*named.values())

    def _lend(self, names: Sequence[str], layouts: Sequence[Layout]) -> list[Buffer]:
        pairs = zip(names, layouts, strict=True)
        return [self._host.lend(name, abi.OUTPUT, layout, self._flags) for name, layout in pairs]

    def lend_gradients(self, names: Sequence[str], layouts: Sequence[Layout]) -> None:
        self.gradients = self._lend(names, layouts)

    def as_argument(self, library: Library) -> Any:
        """For a variant that takes `out`."""
        views = [self._host.view(buffer, library) for buffer in self.returned]
        given = tuple(views) if self._inputs.in_outs else self._like.build(views)
        if not isinstance(given, list | tuple):
            return given
        return given[0] if len(given) == 1 else tuple(given) if type(given) is list else given

    def _checked_layout(self, buffer: Buffer, array: object) -> Layout:
        try:
            layout = layout_of(array)
        except NotPlain as what:
            raise Wrong(f"{buffer.name} is {what}") from None
        if not layout.is_like(buffer.like):
            if self._require_shapes is None:
                raise Wrong(f"{buffer.name} is {layout}, and was {buffer.like} at first")
            self._require_shapes()
            raise Wrong(f"{buffer.name} is {layout}, and the reference gives {buffer.like}")
        place = self._host.place
        if layout.gpu != place.gpu:
            where = "the CPU" if layout.gpu is None else f"GPU {layout.gpu}"
            raise Wrong(f"{buffer.name} is on {where}, and the case on {place.device}")
        return layout

    def _found_in(self, returned: Any) -> tuple[list[Any], list[Layout]]:
        arrays = self._like.arrays_in(returned, len(self.returned)) if self.returned else []
        return arrays, list(map(self._checked_layout, self.returned, arrays))

    def arrays_in(self, returned: Any) -> list[Any]:
        """Raises Wrong."""
        return self._found_in(returned)[0]

    def store(self, returned: Any) -> list[Any]:
        """Returns its arrays. Raises Wrong."""
        arrays, layouts = self._found_in(returned)
        for buffer, layout, first in zip(self.returned, layouts, self._like.layouts, strict=False):
            if layout.strides != first.strides and not self._inputs.lends_overlap_to(layout):
                self.other_layout = layout_remark(buffer.name, layout, first) or self.other_layout
            self._host.store(buffer.handle, layout)
        self._poisoner.hold(self.returned, arrays, layouts)
        return arrays

    def store_gradients(self, arrays: Sequence[Any]) -> None:
        """Autograd takes them in any layout. Raises Wrong."""
        layouts = list(map(self._checked_layout, self.gradients, arrays))
        for buffer, layout in zip(self.gradients, layouts, strict=True):
            self._host.store(buffer.handle, layout)
        self._poisoner.hold(self.gradients, arrays, layouts)

    def store_copies(self, copies: Mapping[Buffer, Any]) -> None:
        """In place of results. Call it last, since a gradient may lie in an in-out."""
        for buffer, copy in copies.items():
            self._host.store(buffer.handle, layout_of(copy))

    def poison(self) -> None:
        """Once the caller has let go of what was stored."""
        self._poisoner.poison()
