"""Gives the winners of a tuning to the autotuners of any program."""

import json
import os
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

from .autotuners import Call, Entry, ListName, Values, hooks, intercept

FORMAT = 1


@dataclass(frozen=True)
class Winner:
    card: str  # its model, or "cpu"
    name: ListName
    values: Values
    wrong: list[Values]
    time_ns: float


def read_winners(path: Path) -> list[Winner]:
    text = path.read_bytes()
    try:
        file = json.loads(text)
        if file["format"] > FORMAT:
            raise ValueError(f"it is of format {file['format']}, from a later gpuhost")
        return [
            Winner(
                "cpu" if best["device"] == "cpu" else best["device_name"],
                ListName(*(str(best["autotuner"][field]) for field in ListName._fields)),
                dict(best["tuning"]),
                list(best.get("wrong", [])),
                float(best["time"]["median_ns"]),
            )
            for best in file["winners"]
            if "autotuner" in best
        ]
    except (ValueError, KeyError, TypeError) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not what `gpuhost tune --export` writes: {why}") from None


def current_card() -> str:
    """Triton launches on PyTorch's current device."""
    torch = sys.modules.get("torch")
    return str(torch.cuda.get_device_name()) if torch and torch.cuda.is_initialized() else "cpu"


class Winners:
    def __init__(self) -> None:
        self.known: list[Winner] = []  # those of a later file first

    def __call__(self, call: Call) -> Entry | None:
        name, card = call.name(), current_card()
        namesakes = [
            one
            for one in self.known
            if (one.card, one.name.kernel, one.name.key) == (card, name.kernel, name.key)
        ]
        if not namesakes:
            return None
        own, entries = [one for one in namesakes if one.name == name], call.entries()
        wrong = [values for one in own for values in one.wrong]
        for winner in own:
            for entry in entries:
                if entry.values == winner.values and entry.values not in wrong:
                    return entry
        why = "none of its winners can be used" if own else "it has changed since it was tuned"
        warnings.warn(f"{name.kernel} is left to Triton, since {why}; tune it again", stacklevel=1)
        return None


def use_winners(path: str | os.PathLike[str]) -> None:
    """Gives @triton.autotune kernels the winners that `gpuhost tune --export` wrote.

    Call it before the kernels are first called, which then need no benchmarking. Other models of
    GPU and other keys are left to Triton. So is a kernel that has changed since, with a warning.
    Of several files, the last counts most.

    Raises:
        OSError: The file cannot be read.
        ValueError: It is no such export, or has no winner of an autotune list.
    """
    winners = read_winners(Path(path))
    if not winners:
        raise ValueError(f"{path} has no winner of a @triton.autotune list")
    intercept()
    if not isinstance(hooks.winners, Winners):
        hooks.winners = Winners()
    # Sizes that are no part of a key share its entry. The longest of them gains the most.
    hooks.winners.known[:0] = sorted(winners, key=lambda one: -one.time_ns)
