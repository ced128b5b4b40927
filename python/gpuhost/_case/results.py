"""A problem's results: their names, their tolerances, and how a variant's are paired with them."""

import copy
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .._arrays import layout_of, library_of
from .._arrays.layout import Layout, NotPlain
from .._errors import Refused, Wrong
from .._problem import GRADIENT_PREFIX, Tolerance, Tolerances
from .._trees import Path, Step, Tree, flatten, items_of


def keys_in(path: Path) -> tuple[Any, ...]:
    """Results are paired by these, and otherwise by their order."""
    return tuple(step.key for step in path if step.in_dict)


def counted(results: int) -> str:
    return "1 result" if results == 1 else f"{results} results"


class Results:
    """What one call returned, without its values. A result that is no array is None."""

    def __init__(self, returned: Any, whose: str) -> None:
        self.tree, leaves = flatten(returned)
        arrays = [one for one in leaves if one is not None]
        if not arrays:
            raise Refused(f"{whose} result is {'None' if leaves else 'empty'}, and not an array")
        try:
            self.layouts: list[Layout] = [layout_of(one).detached() for one in arrays]
        except NotPlain as what:
            raise Refused(f"{whose} result is {what}") from None
        self.library = library_of(arrays[0])
        self._paths = self.tree.paths()
        self._places = [place for place, one in enumerate(leaves) if one is not None]

    def build(self, arrays: Sequence[Any]) -> Any:
        by_place = dict(zip(self._places, arrays, strict=True))
        return self.tree.build(map(by_place.get, range(len(self._paths))))

    def bare(self) -> "Results":
        """With none of the caller's own types, so that it can go to another process."""
        bare = copy.copy(self)
        bare.tree, bare.library = self.tree.bare(), None
        return bare

    def _name_at(self, place: int, stem: str) -> str:
        first, *rest = self._paths[place] or [Step(0)]
        is_named = first.in_dict or isinstance(first.key, str)
        return (str(first.key) if is_named else f"{stem}{first.key}") + "".join(map(str, rest))

    def names(self, outputs: int, taken: Collection[str]) -> list[str]:
        """For the first so many arrays."""
        stem = "result" if any(one.rstrip("0123456789") == "out" for one in taken) else "out"
        names: list[str] = []
        for place in self._places[:outputs]:
            name = self._name_at(place, stem)
            if name == f"{stem}0" and outputs == 1:
                name = stem
            while not name or name in taken or name in names:
                name = f"{stem}.{name}"
            names.append(name)
        return names

    def arrays_in(self, returned: Any, outputs: int) -> list[Any]:
        """A call's values for the first so many arrays. It may leave out the rest. Raises Wrong."""
        if self.tree.kind is None and outputs == 1 and items_of(returned) is None:
            return [returned]
        tree, leaves = flatten(returned)
        least = self._places[outputs] if outputs < len(self._places) else len(self._paths)
        given: dict[tuple[Any, ...], list[Any]] = {}
        for path, leaf in zip(tree.paths(), leaves, strict=True):
            given.setdefault(keys_in(path), []).append(leaf)
        if len(leaves) not in (least, len(self._paths)):
            raise Wrong(f"it gives {counted(len(leaves))}, and the reference {least}")
        wanted = Counter(keys_in(path) for path in self._paths[: len(leaves)])
        if wanted != Counter({keys: len(values) for keys, values in given.items()}):
            ours, theirs = (
                ", ".join(".".join(map(str, keys)) or "no key" for keys in one)
                for one in (given, wanted)
            )
            raise Wrong(f"its results go by {ours}, and the reference's by {theirs}")
        in_order = [given[keys_in(path)].pop(0) for path in self._paths[: len(leaves)]]
        for place in set(range(len(leaves))).difference(self._places):
            if in_order[place] is not None:
                raise Wrong(f"it gives {self._name_at(place, 'out')}, where the reference has None")
        return [in_order[place] for place in self._places[:outputs]]

    def tolerances(self, given: Tolerances, names: Sequence[str]) -> list[Tolerance | None]:
        """For each array, and then for each gradient. A dict may also go by their `names`."""
        own, gradients = names[: len(self._places)], names[len(self._places) :]
        rest = [given if isinstance(given, Tolerance) else None] * len(gradients)
        if isinstance(given, Mapping):
            keys = [key for key in given if str(key).startswith(GRADIENT_PREFIX) and key not in own]
            for key in keys if gradients else ():
                if key not in gradients:
                    known = ", ".join(map(repr, gradients))
                    raise Refused(f"tolerance names {key!r}, and the gradients are {known}")
            rest = [spread(given.get(name), Tree())[0] for name in gradients]
            given = {key: one for key, one in given.items() if key not in keys}
            if set(given) <= set(own):
                return [spread(given.get(name), Tree())[0] for name in own] + rest
        by_leaf = spread(given, self.tree)
        return [by_leaf[place] for place in self._places] + rest


def spread(given: Tolerances, tree: Tree) -> list[Tolerance | None]:
    """One for each leaf. A Tolerance covers all that is below it."""
    if given is None or isinstance(given, Tolerance):
        return [given] * len(tree.paths())
    branches = tree.branches if tree.kind else ((Step(0), tree),)
    keys = [step.key for step, _ in branches]
    if isinstance(given, Mapping):
        for key in given:
            if key not in keys:
                known = ", ".join(map(repr, keys))
                raise Refused(f"tolerance names {key!r}, and the results are {known}")
        given = [given.get(key) for key in keys]
    if len(given) != len(keys):
        raise Refused(f"tolerance has {len(given)} entries, for {counted(len(keys))}")
    pairs = zip(given, branches, strict=True)
    return [one for part, (_, branch) in pairs for one in spread(part, branch)]
