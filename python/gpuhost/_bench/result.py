"""What bench returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Kernel:
    """One kernel of a launch.

    Attributes:
        name: As the trace gives it.
        count: How often a launch runs it with one shape of grid and block.
        time_ns: Of all those runs together.
        share: Its fraction of the time of all the launch's kernels.
    """

    name: str
    count: int
    time_ns: float
    share: float


@dataclass(frozen=True, repr=False)
class Result:
    """The verdict on one function, and its time. It prints as a short report.

    Attributes:
        status: "ok", "wrong", "error", "crashed" or "skipped". With no reference and no check,
            "unverified" stands in place of "ok".
        message: Why it is not "ok".
        median_ns: The median time of a launch. None unless it is "ok" or "unverified".
        record: The fields of a case's line in a results file, such as its samples and findings.
        call_ns: On a GPU, the time for each call in a loop, the host's share included.
        peak_bytes: On a GPU, the most memory that a call holds beyond what it began with.
        kernels: On a GPU, those of a launch, the longest first.
        saved_bytes: With passes="backward", the memory that the forward pass saved for it.
    """

    status: str
    message: str
    median_ns: float | None
    record: dict[str, Any]
    _text: str = field(compare=False)
    call_ns: float | None = None
    peak_bytes: int | None = None
    kernels: tuple[Kernel, ...] = ()
    saved_bytes: int | None = None

    def __repr__(self) -> str:
        return self._text


class Table(Mapping[str, Result]):
    """The results of several functions, by their names. It prints as one table, in a terminal or a
    notebook, with the first as the baseline."""

    def __init__(self, results: Mapping[str, Result], text: str, html: str) -> None:
        self._results, self._text, self._html = dict(results), text, html

    def __getitem__(self, name: str) -> Result:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


def method_of(record: dict[str, Any]) -> str:
    if record["inputs"] == "fixed":
        return "timed on copies of your values, with no search for a remembered answer"
    if record["time"].get("reuse"):
        return "timed on copies at a new address, or with altered floats, for each launch"
    tried = "new addresses, and any floats altered,"
    return f"timed on copies of your values; {tried} showed no kept answer"


def result_of(reply: dict[str, Any], verified: bool, inputs: str) -> Result:
    record = reply["record"]
    status, message = record["status"], record["message"]
    if "inputs" in record:
        record["inputs"] = inputs
    if status != "ok":
        return Result(status, message, None, record, f"{status}: {message}")
    detail = f"{record['launches']} launches checked"
    if not verified:
        status = record["status"] = "unverified"
        detail = "no reference was given"
        message = f"unverified: {detail}"
    passes = {"both": "forward and backward in ", "backward": "backward in "}
    what = passes.get(record["params"].get("passes"), "")
    lines = [f"{status}: {what}{reply['time']}; {detail}", "  " + method_of(record)]
    lines += [f"  {note}" for note in reply["notes"]]
    lines += [f"  ! {doubt}" for doubt in reply["doubts"]]
    lines += reply["kernel_table"].splitlines()
    return Result(
        status,
        message,
        record["time"]["median_ns"],
        record,
        "\n".join(lines),
        call_ns=record["time"].get("call_ns"),
        peak_bytes=record.get("peak_bytes"),
        kernels=tuple(Kernel(**one) for one in reply["kernels"]),
        saved_bytes=record.get("saved_bytes"),
    )
