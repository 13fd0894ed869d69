"""Whether a formula that fits the training rows is likely to hold near them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.expressions import poles
from sgec.expressions.formula import Formula
from sgec.expressions.reading import read

_ANCHORS, _NEIGHBOURS = 256, 1024  # rows

Rows = tuple[NDArray[np.float64], NDArray[np.float64]]


def nearby_rows(x: NDArray[Any], y: NDArray[Any]) -> tuple[Rows, Rows, Rows]:
    """Return some rows; the rows halfway to their nearest neighbours; and those as far the other way.

    The made-up rows have rough targets. The rows at which a column is least or greatest are among those used.
    """
    chosen = np.random.default_rng(0).choice(len(x), min(len(x), _NEIGHBOURS), replace=False)
    x, y = x[chosen].astype(np.float64), y[chosen].astype(np.float64)
    least, most = x.min(0), x.max(0)
    anchors = np.unique(np.concatenate([np.arange(min(len(x), _ANCHORS)), x.argmin(0), x.argmax(0)]))[: 2 * _ANCHORS]
    unit = (x - least) / np.where(most > least, most - least, 1)
    unit = (unit / np.maximum(unit.std(0), 1e-3)).astype(np.float32)
    lengths = (unit**2).sum(1)
    distances = np.einsum("ik,kj->ij", unit[anchors], -2 * unit.T.copy())  # not @, which would start threads
    distances += lengths
    np.putmask(distances, distances <= (1e-5 * (1 + lengths) - lengths)[anchors, None], np.inf)  # not the row itself
    nearest = distances.argmin(1)
    is_switch = ((x == least) | (x == most)).all(0)
    step = np.where(is_switch, 0, x[nearest] / 2 - x[anchors] / 2)
    beyond = np.maximum(x[anchors] - step, np.where(least >= 0, least * 0.75, -np.inf))
    return (x[anchors], y[anchors]), (x[anchors] + step, y[anchors] / 2 + y[nearest] / 2), (beyond, y[anchors])


def rows_behind(gains: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the squared t statistic of each list of gains by row. If k rows gain, however much, it is about k."""
    return np.maximum(gains.mean(1), 0) ** 2 / gains.var(1) * gains.shape[1]


def has_pole(formula: Formula, x: NDArray[Any]) -> bool:
    """Whether something that it divides by, or takes the logarithm of, passes through 0 between two rows."""
    tree = read(formula.text, formula.columns, formula.functions)
    return poles.has_pole(tree, x, formula.columns, formula.functions)
