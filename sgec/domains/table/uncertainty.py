"""Standard errors of fitted constants, from the model's derivatives at the fit."""

import math

import numpy as np

from sgec.domains.table.checks import Array
from sgec.domains.table.loss import Loss

_SINGULAR = 1e-13  # a direction that moves the predictions so much less than the strongest is not determined
_INVOLVED = 1e-6  # nor is a constant with more than this share in such a direction


def standard_errors(loss: Loss, y: Array, predictions: Array, derivatives: Array) -> Array:
    """Return the square roots of the diagonal of s^2 (J'WJ)^-1, where J is `derivatives`, as rows by constants."""
    rows, count = derivatives.shape
    scale = loss.loss_scale(y)
    slopes = derivatives / predictions[:, None] if loss.metric == "log" else derivatives
    slopes = slopes if scale is None else slopes * scale[:, None]
    noise = _noise(loss, y, predictions, count)
    if not count or not math.isfinite(noise) or not np.isfinite(slopes).all():
        return np.full(count, np.inf)

    sizes = np.abs(slopes).max(0)
    sizes[sizes == 0] = 1
    triangle = np.zeros((count, count))
    triangle[: min(rows, count)] = np.linalg.qr(slopes / sizes, "r")
    _, strengths, directions = np.linalg.svd(triangle)
    is_determined = strengths > _SINGULAR * strengths[0]
    variances = ((directions[is_determined] / strengths[is_determined, None]) ** 2).sum(0)
    errors = noise * np.sqrt(variances) / sizes
    errors[(np.abs(directions[~is_determined]) > _INVOLVED).any(0)] = np.inf
    return errors


def _noise(loss: Loss, y: Array, predictions: Array, constants: int) -> float:
    """Return s: the scale of the noise on a row of weight 1. Absolute errors are taken to follow Laplace's law."""
    if loss.error_bar is not None:
        return loss.error_bar
    spare_rows = len(y) - constants
    if spare_rows <= 0:
        return math.inf
    errors = np.abs(loss.errors(y, predictions))
    weights = 1 if loss.weights is None else loss.weights
    if loss.is_absolute:
        # The fit passes through a row for each constant, and the median of the others is blind to outliers.
        return float(np.median(np.sort(weights * errors)[constants:])) / math.log(2)
    return math.sqrt((weights * errors * errors).sum() / spare_rows)
