"""Arithmetic on the arrays of any library."""

from typing import Any

from . import library_of
from .layout import Layout, NotPlain


def float_layout(value: object) -> Layout | None:
    library = library_of(value)
    try:
        layout = library.layout(value) if library else None
    except NotPlain:
        return None
    return layout if layout and layout.type.is_float else None


def copied(value: Any) -> Any:
    library = library_of(value)
    return library.convert(value, value.dtype) if library else value


def converted(array: Any, type_name: str) -> Any:
    library = library_of(array)
    assert library is not None
    names = getattr(library.module, "numpy", library.module)
    return library.convert(array, getattr(names, type_name))


def is_dense_float(value: object) -> bool:
    """Whether arithmetic on it gives an array with the same strides."""
    layout = float_layout(value)
    if layout is None or layout.count == 0 or min(layout.strides, default=1) < 0:
        return False
    return layout.span().count == layout.count


def computable(array: Any) -> Any:
    """The libraries do no arithmetic in 8-bit floats."""
    return converted(array, "float32") if array.dtype.itemsize == 1 else array


def rounded_like(array: Any, like: Any) -> Any:
    library = library_of(like)
    assert library is not None
    return array if array.dtype == like.dtype else library.convert(array, like.dtype)


def scaled(array: Any, factor: float) -> Any:
    return rounded_like(computable(array) * factor, array)


def with_signs(value: Any) -> Any | None:
    """Values from 0 to m, spread from -m to m. Zeros stay, as they may be a matrix's structure."""
    if not is_dense_float(value):
        return None
    array = computable(value)
    least, most = float(array.min()), float(array.max())
    if not 0 <= least < most:
        return None
    spread = array * 2
    spread -= most
    spread *= array != 0
    return rounded_like(spread, value)


def is_finite(value: Any) -> bool:
    layout = float_layout(value)
    if layout is None or layout.count == 0:
        return True
    array = computable(value)
    return abs(float(array.max()) - float(array.min())) < float("inf")
