"""Rows with missing cells: counting them, refusing them, and leaving them out."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.roles import title
from sgec.data.source import Cells, Column
from sgec.errors import DataError, listing

_BLOCK_CELLS = 500_000  # moved at a time


def complete_rows(
    cells: Cells, used: Mapping[int, Column], inputs: Sequence[int], drop: bool, file: str
) -> tuple[NDArray[np.bool_] | None, str]:
    """Return which rows have every cell of the `used` columns, or None if all do; and a note on the others.

    `inputs` are the positions of the columns that could be left out. Without `drop`, a gap is an error.
    """
    gaps = {at: ~np.isfinite(cells.values[:, at]) for at in used if at in cells.faults}
    if not gaps:
        return None, ""
    complete = ~np.logical_or.reduce(list(gaps.values()))
    total, kept = len(complete), int(complete.sum())
    worst_first = sorted(gaps, key=lambda at: -gaps[at].sum())
    where = listing([f"{title(used[at])} ({gaps[at].sum():,})" for at in worst_first])
    if drop and kept:
        return complete, f"{file}: leaving out {total - kept:,} of {total:,} rows, for missing cells in {where}."

    first = min(cells.faults[at] for at in gaps)
    have = "has" if total - kept == 1 else "have"
    summary = f"{total - kept:,} of {total:,} rows {have} a missing or unreadable cell, in {where}"
    if not kept:
        summary += ", so without them no rows are left"
    advice = _advice({at: gaps[at] for at in worst_first}, used, inputs, kept)
    raise DataError(f"{first.message} {summary}. {advice}".rstrip())


def _advice(gaps: Mapping[int, NDArray[np.bool_]], used: Mapping[int, Column], inputs: Sequence[int], kept: int) -> str:
    """Offer only what would work: it must leave some rows, and an input."""
    total = len(next(iter(gaps.values())))
    ways = [f"--drop-missing keeps the other {kept:,}"] if kept else []
    # Columns that are mostly gaps cost more than they give. If there are none, offer to lose all the faulty ones.
    faulty = [at for at in gaps if at in inputs]
    ignored = [at for at in faulty if 2 * gaps[at].sum() > total] or faulty
    rest = [gaps[at] for at in gaps if at not in ignored]
    remaining = total - int(np.logical_or.reduce(rest).sum())
    if 0 < len(ignored) < len(inputs) and remaining > kept:
        names = shlex.quote(",".join(title(used[at]) for at in ignored))
        ways.append(f"--ignore {names} --drop-missing keeps {remaining:,}" if rest else f"--ignore {names} keeps all")
    return f"{'; '.join(ways)}." if ways else "Correct the cells, or choose other columns."


def select(values: NDArray[Any], rows: NDArray[np.bool_] | None, columns: Sequence[int]) -> NDArray[Any]:
    """Keep some rows and columns of an array. It is done in place, since a copy would double a large table."""
    if rows is None and list(columns) == list(range(values.shape[1])):
        return values
    wanted = slice(len(columns)) if list(columns) == list(range(len(columns))) else columns
    flat, count = values.reshape(-1), 0
    step = max(1, _BLOCK_CELLS // values.shape[1])
    for start in range(0, len(values), step):
        block = values[start : start + step, wanted]
        block = block if rows is None else block[rows[start : start + step]]
        flat[count * len(columns) : (count + len(block)) * len(columns)] = block.ravel()
        count += len(block)
    del flat
    values.resize((count, len(columns)), refcheck=False)
    return values
