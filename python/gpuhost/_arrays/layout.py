"""Where an array's elements lie, in terms that no library owns."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from .._abi import MAX_RANK


class NotPlain(Exception):
    """A value is no array whose elements lie ready in memory. The text says what it is."""


class ElementType(NamedTuple):
    name: str  # as NumPy and PyTorch have it
    code: int  # in the ABI
    bytes: int
    dlpack_code: int

    @property
    def is_float(self) -> bool:
        return "float" in self.name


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
    )
}
FLOAT64 = ELEMENT_TYPES["float64"]


def element_type(name: str) -> ElementType:
    if name not in ELEMENT_TYPES:
        raise NotPlain(f"of {name}, a type that gpuhost cannot compare")
    return ELEMENT_TYPES[name]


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
        if len(self.shape) > MAX_RANK:
            raise NotPlain(f"of {len(self.shape)} axes, and the most is {MAX_RANK}")

    def __str__(self) -> str:
        return f"{self.type.name}{list(self.shape)}"

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def has_strides(self, strides: tuple[int, ...]) -> bool:
        axes = zip(self.shape, self.strides, strides, strict=True)
        return self.count == 0 or all(extent == 1 or a == b for extent, a, b in axes)

    @property
    def is_packed(self) -> bool:
        return self.has_strides(packed_strides(self.shape))

    def is_like(self, other: "Layout") -> bool:
        return self.type == other.type and self.shape == other.shape

    def detached(self) -> "Layout":
        """With no address or owner, so that keeping it keeps no array."""
        return Layout(self.type, self.shape, self.strides, 0, self.gpu)

    def span(self) -> "Layout":
        """All the memory from its lowest element to its highest, with any gaps."""
        if self.is_packed:
            return self
        reaches = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        start = self.address + self.type.bytes * sum(min(reach, 0) for reach in reaches)
        return Layout(self.type, (1 + sum(map(abs, reaches)),), (1,), start, self.gpu, owner=self)
