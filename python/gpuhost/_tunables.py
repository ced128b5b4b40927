"""The values that a variant is tuned over, as the host knows them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import Any

from ._problem import Value

MOST_VALUES = 4096  # as the host has it


def label_of(value: object) -> str:
    """Text that is the same in every process, as an address is not."""
    label = str(value)
    return getattr(value, "__name__", "") if " at 0x" in label else label


def keys_for(values: Sequence[Any]) -> list[Value]:
    """They have one type. What is no number goes by its text, or else by its place."""
    if all(isinstance(one, bool) for one in values):
        return list(values)
    if all(isinstance(one, Integral) and abs(int(one)) < 1 << 63 for one in values):
        return [int(one) for one in values]
    if all(isinstance(one, Real) and math.isfinite(one) for one in values):
        return [float(one) for one in values]
    labels = [label_of(one) for one in values]
    uses = Counter(labels)
    return [
        label if label and uses[label] == 1 else f"{label}#{place}"
        for place, label in enumerate(labels)
    ]


def by_key(name: str, values: Iterable[Any]) -> dict[Value, Any]:
    """The first is the default. A number that is given twice counts once."""
    listed = [values] if isinstance(values, str) else list(islice(values, MOST_VALUES + 1))
    if len(listed) > MOST_VALUES:
        raise ValueError(f"{name} is tuned over more than the limit of {MOST_VALUES} values")
    return dict(zip(keys_for(listed), listed, strict=True))
