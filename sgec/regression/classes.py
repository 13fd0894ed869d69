"""Classes' scores, and the measures of a classifier. A class is its position among the sorted classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.expressions.formula import Formula

Array = NDArray[np.float64]

FAILED_SCORE = -1e9  # of a class whose formula is not finite
_RARE = 0.2  # of the rows of the commonest class


def softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def scores_of(formulas: Sequence[Formula], x: Array) -> Array:
    """Return a column for each class; a lone formula is the second class's, against 0. True is 1, and false is -1."""
    columns = [] if len(formulas) > 1 else [np.zeros(len(x))]
    for formula in formulas:
        values = formula(x)
        columns.append(
            2.0 * values - 1 if values.dtype == bool else np.where(np.isfinite(values), values, FAILED_SCORE)
        )
    return np.column_stack(columns)


def rare_classes(positions: NDArray[Any], weights: Array | None = None) -> NDArray[np.bool_]:
    """Tell for each class whether it is so rare that never predicting it would give nearly the least error."""
    counts = np.bincount(positions.astype(np.intp), weights, minlength=2)
    return (counts > 0) & (counts < _RARE * counts.max())


def class_error(
    metric: str, truth: NDArray[Any], predicted: NDArray[Any], classes: int, weights: Array | None
) -> float:
    """Return the share of wrong rows, or 1 - F1: of the second of two classes, or the mean over more."""
    if metric == "error":
        return float(np.average(truth != predicted, weights=weights))
    f1 = f1_scores(truth, predicted, classes, weights)
    return 1 - float(f1[1] if classes == 2 else f1.mean())


def f1_scores(truth: NDArray[Any], predicted: NDArray[Any], classes: int, weights: Array | None) -> Array:
    pairs = truth.astype(np.intp) * classes + predicted
    counts = np.bincount(pairs, weights, minlength=classes**2).reshape(classes, classes)
    mentions = counts.sum(axis=0) + counts.sum(axis=1)
    return 2 * counts.diagonal() / np.where(mentions > 0, mentions, 1)
