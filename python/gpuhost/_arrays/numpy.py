"""NumPy's arrays and scalars, which are on the CPU only."""

import contextlib
import ctypes
import functools
import importlib
import weakref
from collections.abc import Iterator
from typing import Any

from .. import _abi as abi
from .._errors import Refused
from .layout import ElementType, Layout, NotPlain, element_type
from .library import Library, Place

MOST_HASHED = 1 << 24  # bytes; hashing a larger array would cost more than a fork


@functools.cache
def type_of(dtype: Any) -> ElementType:
    """A dtype works out its name each time, which takes as long as a small launch."""
    return element_type(dtype.name)


def element_strides(array: Any) -> tuple[int, ...]:
    if not array.dtype.isnative or any(step % array.itemsize for step in array.strides):
        raise NotPlain("an array whose elements are unaligned, or in another byte order")
    return tuple(step // array.itemsize for step in array.strides)


class NumPy(Library):
    def array_types(self) -> tuple[type, ...]:
        return self.module.ndarray, self.module.number, self.module.bool_

    def layout(self, array: Any) -> Layout:
        if (
            type(array) is not self.module.ndarray
            and type(array) in self.module.sctypeDict.values()
        ):
            array = self.module.asarray(array)  # a scalar has no address of its own
        if type(array) is not self.module.ndarray:
            raise NotPlain(f"a {type(array).__name__}, and a subclass could put off its work")
        address, read_only = array.__array_interface__["data"]
        kind = type_of(array.dtype)
        return Layout(
            kind, array.shape, element_strides(array), address, None, not read_only, owner=array
        )

    def view(self, layout: Layout, pin: int) -> Any:
        # NumPy makes what comes by DLPack read-only.
        span = layout.span()
        memory = (ctypes.c_char * span.bytes).from_address(span.address)
        release: Any = weakref.finalize(memory, abi.library().gpuhost_unpin, pin)
        release.atexit = False  # a later handler may still read it
        if layout.gpu is not None:
            raise Refused('NumPy has no arrays on a GPU; give library="torch", "cupy" or "jax"')
        strides = [step * layout.type.bytes for step in layout.strides]
        offset = layout.address - span.address
        return self.module.ndarray(layout.shape, layout.type.name, memory, offset, strides)

    def storage(self, array: Any) -> Any:
        owner = array.base if isinstance(array.base, self.module.ndarray) else array
        return owner if type(owner) is self.module.ndarray and owner.flags.owndata else None

    def version(self, array: Any) -> object:
        return hash(array.tobytes()) if array.nbytes <= MOST_HASHED else None

    def settings(self) -> Iterator[tuple[str, object]]:
        yield "NumPy's errors", self.module.geterr()

    def import_own_needs(self) -> None:
        importlib.import_module("numpy.random")
        importlib.import_module(".numpy_arithmetic", __package__)

    @contextlib.contextmanager
    def generators_restored(self, place: Place) -> Iterator[None]:
        state = self.module.random.get_state()
        try:
            yield
        finally:
            self.module.random.set_state(state)

    def widen(self, value: Any) -> Any:
        from .numpy_arithmetic import InDouble

        return value.view(InDouble) if type(value) is self.module.ndarray else value

    def plain(self, array: Any) -> Any:
        from .numpy_arithmetic import InDouble

        return array.view(self.module.ndarray) if type(array) is InDouble else array

    @contextlib.contextmanager
    def for_reference(self, precise: bool) -> Iterator[None]:
        with self.module.errstate(all="ignore"):  # jittered inputs may be outside its domain
            yield

    def seed(self, number: int, place: Place) -> None:
        self.module.random.seed(number)

    def random_state(self, place: Place) -> object:
        _, key, *position = self.module.random.get_state()
        return key.tobytes(), position
