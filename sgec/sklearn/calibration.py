"""Turning each class's score into its log-odds."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

Array = NDArray[np.float64]


def calibrate(scores: Array, positions: NDArray[np.intp], offsets: bool) -> tuple[Array, Array]:
    """Return a positive slope and an offset for each column, whose softmax best predicts the classes."""
    rows, classes = scores.shape
    scales = np.percentile(np.abs(scores), 90, axis=0)
    scales = np.where(scales > 1e-100, scales, 1)
    unit = scores.clip(-1e3 * scales, 1e3 * scales) / scales  # a few wild values must not decide
    # As in Platt scaling, a little doubt keeps a perfect fit from claiming certainty.
    targets = (rows * (positions[:, None] == np.arange(classes)) + 1) / (rows + classes)

    def loss(both: Array) -> tuple[float, Array]:
        logs = log_softmax(unit * both[:classes] + both[classes:], axis=1)
        excess = (np.exp(logs) - targets) / rows
        return -(targets * logs).sum() / rows, np.concatenate([(excess * unit).sum(axis=0), excess.sum(axis=0)])

    bounds = [(1e-3, 1e3)] * classes + [(None, None) if offsets else (0, 0)] * classes
    both = minimize(loss, np.repeat([1.0, 0.0], classes), jac=True, method="L-BFGS-B", bounds=bounds).x
    return both[:classes] / scales, both[classes:]
