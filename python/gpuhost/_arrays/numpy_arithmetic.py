"""Runs a NumPy reference in double precision. Its closures follow by promotion; casts need this."""

from typing import Any

import numpy


def wide_type(dtype: Any) -> Any:
    kind = None if dtype is None else numpy.dtype(dtype).kind
    return numpy.promote_types(dtype, numpy.float64) if kind in ("f", "c") else dtype


def wide_options(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "dtype": wide_type(options["dtype"])} if "dtype" in options else options


def viewed(value: Any, old: Any, new: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(viewed(one, old, new) for one in value)
    return value.view(new) if type(value) is old else value


class InDouble(numpy.ndarray):
    """An array that no cast narrows, nor any that is computed from it."""

    def astype(self, dtype: Any, *arguments: Any, **options: Any) -> Any:
        return super().astype(wide_type(dtype), *arguments, **options)

    def __array_ufunc__(self, ufunc: Any, method: str, *arrays: Any, **options: Any) -> Any:
        options = {key: viewed(one, InDouble, numpy.ndarray) for key, one in options.items()}
        function = getattr(ufunc, method)
        result = function(*viewed(arrays, InDouble, numpy.ndarray), **wide_options(options))
        return viewed(result, numpy.ndarray, InDouble)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, arguments, wide_options(options))
        return viewed(result, numpy.ndarray, InDouble)
