"""A table in the layout of `Setup` in templates/domains/table/api.h."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.arrays import aligned_array
from sgec.domains.table.checks import Array
from sgec.domains.table.loss import Loss

_PADDING = 64  # rows
_BLOCK = 4096  # rows copied at a time
_GOLDEN_SHARE = 0.618  # of the table, from one packed row to the next
_MOST_LEVELS = 64
_LEAST_ROWS_A_LEVEL = 8

Levels = tuple[NDArray[Any], NDArray[np.uint8]]  # a column's few values, and which of them each row has


@dataclass(frozen=True)
class PackedInputs:
    columns: NDArray[Any]
    rows: int
    levels: dict[int, Levels]


@dataclass(frozen=True)
class PackedTable:
    """Tables with other targets or losses share their inputs."""

    inputs: PackedInputs
    responses: list[NDArray[Any] | None]  # as in `enum Response`
    y: Array
    loss: Loss
    spread: float
    target_norm: float


def shuffle_for(rows: int) -> int:
    """Return the step by which rows are dealt out, so that the first of them are a fair sample."""
    return next(step for step in range(round(rows * _GOLDEN_SHARE), 2 * rows + 1) if math.gcd(step, rows) == 1) % rows


def first_rows(count: int, rows: int) -> NDArray[np.intp]:
    """Return the user's numbers of the first packed rows. Past the table, the last one is repeated."""
    return np.minimum(np.arange(count), rows - 1) * shuffle_for(rows) % rows


def pack_inputs(x: NDArray[Any], dtype: str) -> PackedInputs:
    columns = _packed(x, dtype)
    return PackedInputs(columns, len(x), _levels(columns, min(_MOST_LEVELS, len(x) // _LEAST_ROWS_A_LEVEL)))


def pack_table(inputs: PackedInputs, targets: Sequence[Array], loss: Loss) -> PackedTable:
    """`targets` is the target, and then what constants are fitted to if that is something else."""
    y, fit_target = targets[0], targets[-1]
    fit_scale = loss.fit_scale(y)
    given = [y, fit_target, fit_scale, loss.loss_scale(y)]
    packed = {id(each): _packed(each[:, None], inputs.columns.dtype.name)[0] for each in given if each is not None}
    scaled = fit_target.astype(np.float64) if fit_scale is None else fit_target * fit_scale
    with np.errstate(over="ignore"):
        norm = math.sqrt(np.square(scaled).sum())
    return PackedTable(inputs, [packed.get(id(each)) for each in given], y, loss, loss.spread(y) * len(y), norm)


def _packed(x: NDArray[Any], dtype: str) -> NDArray[Any]:
    rows = len(x)
    stride = (-(-rows // _PADDING) | 1) * _PADDING  # an odd multiple, or columns would crowd the same cache lines
    columns = aligned_array((x.shape[1], stride), dtype)
    order = first_rows(stride, rows)
    with np.errstate(over="ignore"):
        for start in range(0, stride, _BLOCK):
            columns[:, start : start + _BLOCK] = x[order[start : start + _BLOCK]].T
    return columns


def _levels(columns: NDArray[Any], most: int) -> dict[int, Levels]:
    """Find the columns with at most `most` values, told apart by their bits as 0 and -0 must be."""
    bits = columns.view(f"u{columns.itemsize}")
    first = np.sort(bits[:, : 4 * _MOST_LEVELS])
    found = {}
    for column in np.flatnonzero((first[:, 1:] != first[:, :-1]).sum(1) < most).tolist():
        if len(values := np.unique(bits[column])) <= most:
            found[column] = values.view(columns.dtype), values.searchsorted(bits[column]).astype(np.uint8)
    return found
