"""A results file as rows."""

import json
import os
import warnings
from typing import Any

from . import _abi as abi


def read(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """One dict for each case, with the columns of a CSV report: `pandas.DataFrame(read(path))`.

    Raises OSError if there is no such file, and ValueError if it holds no results.
    """
    os.stat(path)
    table = json.loads(abi.library().gpuhost_read(os.fsencode(os.path.abspath(path))))
    if "error" in table:
        raise ValueError(table["error"])
    for warning in table["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
