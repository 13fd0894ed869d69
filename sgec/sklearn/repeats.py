"""scikit-learn's rule that a row of weight 3 is the same as the row given three times."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_ROWS = 100
_MANY_REPEATS = 0.25  # of the rows


def merged(x: Any, y: NDArray[Any], weights: NDArray[Any] | None) -> tuple[Any, NDArray[Any], NDArray[Any] | None]:
    """Return the rows that count, with their weights.

    A search is chaotic, so the rule holds exactly only if both forms become the same rows in the same order. That is
    done for a small array that has weights or many repeats. In a larger table, repeats are evidence like any row.
    """
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        x, y, weights = x.iloc[kept] if hasattr(x, "iloc") else x[kept], y[kept], weights[kept]
    if weights is not None and (weights == weights[0]).all():
        weights = None
    if len(y) > _MOST_ROWS or not (isinstance(x, np.ndarray) and x.dtype.kind == "f"):
        return x, y, weights
    targets = y if y.dtype.kind == "f" else np.unique(y.astype(str), return_inverse=True)[1].reshape(y.shape)
    _, first, groups = np.unique(np.column_stack([x, targets]), axis=0, return_index=True, return_inverse=True)
    if weights is None and len(first) > (1 - _MANY_REPEATS) * len(y):
        return x, y, None
    return x[first], y[first], np.bincount(groups.ravel(), weights).astype(np.float64)
