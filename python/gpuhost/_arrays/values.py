"""Arithmetic on the arrays of any library."""

from typing import Any

from . import layout_of, library_of
from .layout import ALIGNMENT, Layout, NotPlain


def float_layout(value: object) -> Layout | None:
    """None unless it is an array of real or complex floats."""
    library = library_of(value)
    try:
        layout = library.layout(value) if library else None
    except NotPlain:
        return None
    return layout if layout and layout.type.is_inexact else None


def copied(value: Any) -> Any:
    library = library_of(value)
    return library.convert(value, value.dtype) if library else value


def detached(array: Any) -> Any:
    return array.detach() if hasattr(array, "detach") else array


def converted(array: Any, type_name: str) -> Any:
    library = library_of(array)
    assert library is not None
    names = getattr(library.module, "numpy", library.module)
    return library.convert(array, getattr(names, type_name))


def widened(array: Any) -> Any:
    return converted(array, "complex128" if layout_of(array).type.is_complex else "float64")


def resembles(wide: Any, own: Any) -> bool:
    """Whether a result in double precision is the reference's own, and not what comes of reading
    doubles as another type.

    That gives garbage, so the test is loose, and some 16,000 elements are enough. Two values differ
    if their signs do or one is over 7 times the other, and the gap is over an eighth of the mean
    size. A quarter of the elements may.
    """
    count = layout_of(own).count
    if count == 0:
        return True
    truth, given = (widened(one.reshape(-1)[:: count >> 14 | 1]) for one in (wide, own))
    gap, size = abs(truth - given), abs(given)
    small = size.mean() / 8
    if bool(gap.max() <= small):
        return True
    if float(abs(truth).max()) <= float(size.max()) / 1024:
        return True  # it is zero, but for the reference's noise
    differs = (gap > 0.75 * (abs(truth) + size)) & (gap > small)
    differs &= abs(truth) < 1e100  # a mask of the type's lowest value
    return 4 * int((differs | ((truth != truth) & (given == given))).sum()) <= len(given)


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


def altered(value: Any, phase: float) -> Any | None:
    """Each value, times a factor from 0.5 to 0.95 that is a pseudo-random function of its size.
    That keeps signs, zeros, ties and symmetry, and stays within the values' range. None for
    integers, since a wrong index could crash, and for what has one size of value, as a mask has."""
    library, layout = library_of(value), float_layout(value)
    if library is None or layout is None or layout.count == 0 or min(layout.strides, default=1) < 0:
        return None
    if not layout.is_packed:
        span = altered(library.restrided(value, layout.span().shape, (1,)), phase)
        return None if span is None else library.restrided(span, layout.shape, layout.strides)
    names = getattr(library.module, "numpy", library.module)
    array = detached(value)
    is_narrow = array.dtype.itemsize < 4
    array = converted(array, "float32") if is_narrow else array
    sizes = names.nan_to_num(abs(array), posinf=0)
    if bool(((sizes == 0) | (sizes == sizes.max())).all()):
        return None
    wave = names.nan_to_num(names.sin(names.log(sizes) * 97 + phase))
    return rounded_like(array * (0.725 + 0.225 * wave), value)


def corners(array: Any) -> str:
    """A few of its values, from each end."""
    rank = len(array.shape)
    width = 64 if rank < 3 else 3
    ends = slice(width), slice(-width, None)
    return str([copied(array[(end,) * rank]).tolist() for end in ends])


def misalignment(array: Any) -> int:
    """Of its lowest element, in bytes; but 0 if that is only its allocator's choice."""
    library = library_of(array)
    assert library is not None
    layout, storage = library.layout(array).span(), library.storage(array)
    is_chosen = storage is None or layout.address != library.storage_address(storage)
    offset = layout.address % ALIGNMENT if is_chosen and layout.count else 0
    return offset - offset % layout.type.part.bytes


def with_signs(value: Any) -> Any | None:
    """Values from 0 to m, spread from -m to m. Zeros stay, as they may be a matrix's structure."""
    if not is_dense_float(value) or layout_of(value).type.is_complex:
        return None
    array = computable(detached(value))
    least, most = float(array.min()), float(array.max())
    if not 0 <= least < most:
        return None
    spread = array * 2
    spread -= most
    spread *= array != 0
    return rounded_like(spread, value)


def scaled(value: Any, factor: int) -> Any | None:
    return rounded_like(computable(value) * factor, value) if is_dense_float(value) else None


def is_finite(value: Any) -> bool:
    layout = float_layout(value)
    if layout is None or layout.count == 0:
        return True
    array = abs(value) if layout.type.is_complex else computable(value)
    return abs(float(array.max()) - float(array.min())) < float("inf")
