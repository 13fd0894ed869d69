"""Checks of the arrays that make a table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.errors import DataError, SettingsError

Array = NDArray[np.float64]
Starts = Sequence[float] | Mapping[int, float]

_MOST_ROUNDING = 1e-4  # of a column's range, that float32 may lose
_MOST_STARTS = 100_000


def numbers(values: ArrayLike, what: str, dimensions: int) -> NDArray[Any]:
    """Return an array of finite floats, which is the caller's own where that is one already."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and values.mask.any():
        raise DataError(f"{what}{np.argwhere(values.mask)[0].tolist()} is masked. Every value must be a finite number.")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cMm":
            raise TypeError(f"its type is {array.dtype}")
        array = array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must hold real numbers: {error}.") from None
    if dimensions == 2 and array.ndim == 1:
        array = array.reshape(-1, 1)
    elif dimensions == 1 and array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != dimensions or not array.size:
        shape = "rows by columns" if dimensions == 2 else "one value a row"
        raise DataError(f"{what} must be {shape}, and not empty. Its shape is {array.shape}.")
    if not (math.isfinite(array.min()) and math.isfinite(array.max())):
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise DataError(f"{what}{place} is {array[tuple(place)]}. Every value must be a finite number.")
    return array


def paired(x: ArrayLike, y: Array, whose: str = "") -> NDArray[Any]:
    """Return `x` as numbers, with a row for each of `y`."""
    inputs = numbers(x, f"{whose}x", 2)
    if len(inputs) != len(y):
        raise DataError(f"{whose}x has {len(inputs):,} rows, but y has {len(y):,}.")
    return inputs


def row_sizes(values: ArrayLike, what: str, rows: int, *, may_be_zero: bool) -> Array:
    """Return weights or error bars: a number for each row that is not negative."""
    sizes = numbers(values, what, 1).astype(np.float64, copy=False)
    if len(sizes) != rows:
        raise DataError(f"{what} has {len(sizes):,} values, but there are {rows:,} rows.")
    wrong = np.flatnonzero(sizes < 0 if may_be_zero else sizes <= 0)
    if len(wrong):
        rule = "must not be negative" if may_be_zero else "must be positive"
        raise DataError(f"{what}[{wrong[0]}] is {sizes[wrong[0]]:g}. The values {rule}.")
    if not sizes.any():
        raise DataError(f"All of {what} are zero. Some row needs a weight.")
    return sizes


def start_values(starts: Starts | None) -> Array:
    """Return the starting value of c[0], c[1], ..., with NaN for one that has none."""
    if starts is None:
        return np.empty(0)
    try:
        given = dict(starts) if isinstance(starts, Mapping) else dict(enumerate(starts))
        if not all(0 <= index < _MOST_STARTS for index in given):
            raise ValueError("an index is out of range")
        values = np.array([given.get(index) for index in range(max(given, default=-1) + 1)], np.float64)
        if values.ndim != 1 or np.isinf(values).any():
            raise ValueError("each must be a finite number")
    except (TypeError, ValueError) as error:
        raise SettingsError(f"starts must be values for c[0], c[1], ..., as [5, 0.1] or {{1: 0.1}}: {error}.") from None
    return values


def too_fine_for_float32(x: NDArray[Any], y: Array, names: Sequence[str]) -> str | None:
    """Return the name of a column that varies too little for its size to be held in float32, if there is one."""
    low = np.append(x.min(0), y.min()).astype(np.float64)
    high = np.append(x.max(0), y.max()).astype(np.float64)
    sizes = np.maximum(-low, high)
    if sizes.max() > np.finfo(np.float32).max:
        raise DataError("The table has values too large for float32. Use float64.")
    blurred = np.flatnonzero((low < high) & (sizes * np.finfo(np.float32).eps > _MOST_ROUNDING * (high - low)))
    return [*map(repr, names), "the target"][blurred[0]] if len(blurred) else None
