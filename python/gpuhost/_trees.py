"""Arguments and results that nest in lists, tuples, named tuples and dicts."""

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple


class Step(NamedTuple):
    """From a container to one of its items."""

    key: Any  # a dict's key, a named tuple's field, or else a place
    in_dict: bool = False

    def __str__(self) -> str:
        return f".{self.key}" if self.in_dict or isinstance(self.key, str) else f"[{self.key}]"


Path = tuple[Step, ...]


def fields_of(kind: type) -> tuple[str, ...]:
    """A named tuple's, or those of one of PyTorch's results, such as topk's."""
    return getattr(kind, "__match_args__", ()) if issubclass(kind, tuple) else ()


def items_of(value: Any) -> list[tuple[Step, Any]] | None:
    """None if it is no container. A subclass's own iterator is not run."""
    kind = type(value)
    if issubclass(kind, dict):
        return [(Step(key, True), one) for key, one in dict.items(value)]
    if not issubclass(kind, list | tuple):
        return None
    items = list(tuple.__iter__(value) if issubclass(kind, tuple) else list.__iter__(value))
    keys = fields_of(kind) if len(fields_of(kind)) == len(items) else range(len(items))
    return [(Step(key), one) for key, one in zip(keys, items, strict=True)]


def is_plain_container(value: object) -> bool:
    """Whether a Tree builds it again as it was."""
    return type(value) in (list, tuple, dict, OrderedDict) or bool(fields_of(type(value)))


@dataclass(frozen=True)
class Tree:
    """The containers of a value, without its leaves."""

    kind: type | None = None  # None for a leaf
    branches: tuple[tuple[Step, "Tree"], ...] = ()

    def paths(self) -> list[Path]:
        if self.kind is None:
            return [()]
        return [(step, *rest) for step, branch in self.branches for rest in branch.paths()]

    def bare(self) -> "Tree":
        """With a dict or a tuple for each container."""
        kind = self.kind and (dict if issubclass(self.kind, dict) else tuple)
        return Tree(kind, tuple((step, branch.bare()) for step, branch in self.branches))

    def build(self, leaves: Iterable[Any]) -> Any:
        return self._build(iter(leaves))

    def _build(self, leaves: Iterator[Any]) -> Any:
        kind: Any = self.kind
        if kind is None:
            return next(leaves)
        items = [branch._build(leaves) for _, branch in self.branches]
        if issubclass(kind, dict):
            pairs = zip((step.key for step, _ in self.branches), items, strict=True)
            return OrderedDict(pairs) if kind is OrderedDict else dict(pairs)
        if fields_of(kind):
            return getattr(kind, "_make", kind)(items)
        return tuple(items) if issubclass(kind, tuple) else items


def flatten(value: Any, opens: Callable[[Any], bool] = lambda _: True) -> tuple[Tree, list[Any]]:
    """A container for which `opens` is false counts as a leaf."""
    items = items_of(value) if opens(value) else None
    if items is None:
        return Tree(), [value]
    parts = [(step, *flatten(one, opens)) for step, one in items]
    tree = Tree(type(value), tuple((step, branch) for step, branch, _ in parts))
    return tree, [leaf for _, _, leaves in parts for leaf in leaves]


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """The same object, if no leaf changes. It is quick for the arguments of an operation."""
    kind = type(value)
    if kind is tuple or kind is list:
        items = [mapped(function, one) for one in value]
        return value if all(map(operator.is_, value, items)) else kind(items)
    if not is_plain_container(value):
        return function(value)
    tree, leaves = flatten(value, is_plain_container)
    items = list(map(function, leaves))
    return value if all(map(operator.is_, leaves, items)) else tree.build(items)


def unpack(values: Any) -> list[Any]:
    """A function's several results, or its one."""
    items = None if issubclass(type(values), dict) else items_of(values)
    return [values] if items is None else [one for _, one in items]
