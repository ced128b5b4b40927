"""Where an array's elements lie, in terms that no library owns."""

import functools
import itertools
import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._abi import MAX_RANK

ALIGNMENT = 256  # of the host's buffers


class NotPlain(Exception):
    """A value is no array whose elements lie ready in memory. The text says what it is."""


class ElementType(NamedTuple):
    name: str  # as NumPy and PyTorch have it
    code: int  # in the ABI, of its parts if it is complex
    bytes: int
    dlpack_code: int

    @property
    def is_float(self) -> bool:
        return "float" in self.name

    @property
    def is_complex(self) -> bool:
        return "complex" in self.name

    @property
    def is_inexact(self) -> bool:
        return self.is_float or self.is_complex

    @property
    def part(self) -> "ElementType":
        """The host holds a complex number as two of these."""
        return ELEMENT_TYPES[f"float{4 * self.bytes}"] if self.is_complex else self

    @property
    def widest(self) -> "ElementType":
        if not self.is_inexact:
            return self
        return ELEMENT_TYPES["complex128" if self.is_complex else "float64"]

    def is_as_wide(self, other: "ElementType") -> bool:
        return self == other or (self.widest == other.widest and self.bytes > other.bytes)


ELEMENT_TYPES = {
    one.name: one
    for one in (
        ElementType("int8", 1, 1, 0),
        ElementType("uint8", 2, 1, 1),
        ElementType("int16", 3, 2, 0),
        ElementType("uint16", 4, 2, 1),
        ElementType("int32", 5, 4, 0),
        ElementType("uint32", 6, 4, 1),
        ElementType("int64", 7, 8, 0),
        ElementType("uint64", 8, 8, 1),
        ElementType("float16", 9, 2, 2),
        ElementType("bfloat16", 10, 2, 4),
        ElementType("float32", 11, 4, 2),
        ElementType("float64", 12, 8, 2),
        ElementType("float8_e4m3fn", 13, 1, 10),
        ElementType("float8_e5m2", 14, 1, 12),
        ElementType("bool", 15, 1, 6),
        ElementType("complex32", 9, 4, 5),
        ElementType("complex64", 11, 8, 5),
        ElementType("complex128", 12, 16, 5),
    )
}


def element_type(name: str) -> ElementType:
    if name not in ELEMENT_TYPES:
        raise NotPlain(f"of {name}, a type that gpuhost cannot compare")
    return ELEMENT_TYPES[name]


@functools.lru_cache(1024)
def packed_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class Layout:
    type: ElementType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    address: int
    gpu: int | None  # None in host memory
    writable: bool = True
    owner: object = field(default=None, compare=False)  # of a copy that was made to be read

    def __post_init__(self) -> None:
        if len(self.shape) > (most := MAX_RANK - self.type.is_complex):
            raise NotPlain(f"of {len(self.shape)} axes, and the most is {most}")

    def __str__(self) -> str:
        return f"{self.type.name}{list(self.shape)}"

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        """Of its elements, without any gaps between them."""
        return self.count * self.type.bytes

    def has_strides(self, strides: tuple[int, ...]) -> bool:
        if strides == self.strides:
            return True
        axes = zip(self.shape, self.strides, strides, strict=True)
        return self.count == 0 or all(extent == 1 or a == b for extent, a, b in axes)

    @property
    def is_packed(self) -> bool:
        return self.has_strides(packed_strides(self.shape))

    @property
    def overlaps(self) -> bool:
        """Whether two of its elements surely have one address. Only pairs of axes are tried."""
        axes = [(n, abs(step)) for n, step in zip(self.shape, self.strides, strict=True) if n > 1]
        if self.count == 0:
            return False
        if self.span().count < self.count or any(step == 0 for _, step in axes):
            return True
        pairs = itertools.combinations(axes, 2)
        return any(b // math.gcd(a, b) < m and a // math.gcd(a, b) < n for (m, a), (n, b) in pairs)

    @property
    def order(self) -> list[int]:
        """Its axes of more than one element, from the longest stride to the shortest."""
        axes = [axis for axis, extent in enumerate(self.shape) if extent > 1 and self.count]
        return sorted(axes, key=lambda axis: -abs(self.strides[axis]))

    def is_like(self, other: "Layout") -> bool:
        return self.type == other.type and self.shape == other.shape

    def unowned(self) -> "Layout":
        return Layout(self.type, self.shape, self.strides, self.address, self.gpu, self.writable)

    def detached(self) -> "Layout":
        """With no address or owner, so that keeping it keeps no array."""
        return Layout(self.type, self.shape, self.strides, 0, self.gpu)

    def in_parts(self) -> "Layout":
        """As the host has it: if it is complex, with one more axis."""
        if not self.type.is_complex:
            return self
        strides = (*(2 * step for step in self.strides), 1)
        return replace(self, type=self.type.part, shape=(*self.shape, 2), strides=strides)

    def span(self) -> "Layout":
        """All the memory from its lowest element to its highest, with any gaps."""
        if self.is_packed:
            return self
        reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        start = self.address + self.type.bytes * sum(min(reach, 0) for reach in reaches)
        return Layout(self.type, (1 + sum(map(abs, reaches)),), (1,), start, self.gpu, owner=self)
