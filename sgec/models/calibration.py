"""Turning the classes' scores into probabilities."""

import numpy as np
from numpy.typing import NDArray

from sgec.regression.classes import softmax

Array = NDArray[np.float64]

_SLOPES = np.geomspace(1e-2, 1e2, 41)  # that are tried, for scores whose usual size is 1
_WILD = 1e3  # times the usual size, beyond which a score must not decide
_MOST_STEPS, _TOLERANCE = 100, 1e-4


def best_slope(scores: Array, positions: NDArray[np.intp], weights: Array) -> float:
    """Return the factor with which the scores' softmax best predicts the classes."""
    rows, classes = scores.shape
    leads = scores - scores.max(axis=1, keepdims=True)
    usual = float(np.percentile(-np.sort(leads)[:, -2], 90)) or 1.0
    leads = (leads / usual).clip(-_WILD)
    # As in Platt scaling, a little uncertainty keeps a perfect fit from claiming certainty.
    truth = (rows * (positions[:, None] == np.arange(classes)) + 1) / (rows + classes)
    expected = (truth * leads).sum(axis=1)
    losses = [weights @ (np.log(np.exp(slope * leads).sum(axis=1)) - slope * expected) for slope in _SLOPES]
    return float(_SLOPES[np.argmin(losses)] / usual)


def matching_offsets(scores: Array, weights: Array, shares: Array) -> tuple[float, ...]:
    """Return what to add to each class's log-odds so that its mean probability is its share of the rows."""
    offsets, tiny = np.zeros(len(shares)), np.finfo(float).tiny
    for _ in range(_MOST_STEPS):
        means = np.average(softmax(scores + offsets), axis=0, weights=weights)
        step = np.log((shares + tiny) / (means + tiny))
        offsets += step
        if np.abs(step).max() < _TOLERANCE:
            break
    return tuple((offsets - offsets[0]).round(6).tolist())
