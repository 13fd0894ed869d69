"""How many nats a formula's constants take, given how closely the data determine them."""

import math
from typing import NamedTuple

import numpy as np

from sgec.domains.table.checks import Array

_SHARPEST = 1e7  # of a value over its standard error; past this, the inverse of the information is lost in rounding
_BLOCK = 2048  # rows
_CANCELLING = 3.0  # times the whole formula; a constant with a larger effect is being cancelled by another


class Precision(NamedTuple):
    length: float  # nats for all the constants
    covariance: Array
    magnitudes: Array  # each constant's part of the length that says how large it is


def precision_of(values: Array, predictions: Array, slopes: Array, deviations: Array) -> Precision:
    """`slopes` are the predictions' derivatives, as rows by constants, and `deviations` those of the rows' noise.

    `slopes` is overwritten, since it can be as large as the table.
    """
    count, sizes = len(values), np.abs(values)
    if not count:
        return Precision(0.0, np.empty((0, 0)), np.empty(0))
    effects = slopes
    effects *= sizes
    effects /= deviations[:, None]
    effects[~np.isfinite(effects)] = 0  # such as the slope of 0**c
    information = effects.T @ effects
    blunting = np.maximum(np.sqrt(information.diagonal()) / _SHARPEST, 1)
    if not np.isfinite(information).all():
        return Precision(math.inf, np.diag(sizes**2), np.zeros(count))
    strengths, directions = np.linalg.eigh(information / np.outer(blunting, blunting))
    strengths = 1 + np.maximum(strengths, 0)
    # For one constant this is log(1 + (value / standard error)**2) / 2.
    digits = np.log(strengths).sum() / 2 + np.log(blunting).sum()
    magnitudes = _magnitudes(np.sqrt(1 + information.diagonal()), predictions, deviations)
    whitening = directions / np.sqrt(strengths) / blunting[:, None]
    blocks = np.array_split(effects, 1 + len(effects) // _BLOCK)
    leverages = np.concatenate([((block @ whitening) ** 2).sum(1) for block in blocks])
    covariance = (directions / strengths) @ directions.T * np.outer(sizes, sizes)
    return Precision(float(digits + magnitudes.sum() + _unevenness(leverages)), covariance, magnitudes)


def _magnitudes(effects: Array, predictions: Array, deviations: Array) -> Array:
    """A constant is expected to have an equal share of the formula's effect.

    One with far less must say how many orders of magnitude less. One with far more needs the digits that cancel.
    """
    mean = np.average(predictions, weights=(deviations.min() / deviations) ** 2)
    share = np.linalg.norm((predictions - mean) / deviations) / math.sqrt(len(effects))
    whole = _CANCELLING * max(float(np.linalg.norm(predictions / deviations)), 1.0)
    return np.log1p(np.log(np.maximum(share / effects, 1))) + np.log(np.maximum(effects / whole, 1))


def _unevenness(leverages: Array) -> float:
    """Return 0 if the constants rest on all rows alike, and much if one of them rests on a single row."""
    slack = np.maximum(1 - leverages, _SHARPEST**-2)
    return float(np.log(slack.mean() / slack).sum())
