"""Multinomial logistic regression in which each class has terms of its own."""

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sgec.regression.classes import softmax

Array = NDArray[np.float64]

_FEWEST_STEPS, _MOST_STEPS = 20, 150


@dataclass(frozen=True)
class LogisticFit:
    """A class's score is its intercept plus its weighted terms, and the scores' softmax gives the probabilities."""

    weights: list[Array]
    strengths: list[Array]  # each weight over its standard error
    intercepts: Array
    scores: Array  # rows by classes
    length: float  # nats for the classes of the rows and for the weights, by Laplace's approximation


def fit_logistic(
    terms: Sequence[Array],
    positions: NDArray[np.intp],
    row_weights: Array | None = None,
    prior: float = 1.0,
    deadline: float = math.inf,
) -> LogisticFit:
    """Fit a weight to each column of each class's `terms`. Of two classes, only the second has terms.

    `prior` is the standard deviation of the prior on a standardised term's weight; at 1 this is scikit-learn's default.
    After its first steps the fit ends at the `deadline`, on the clock of time.perf_counter.
    """
    from scipy.optimize import minimize

    rows, classes = len(positions), max(len(terms), 2)
    first = classes - len(terms)  # the first class that has a score
    shares = np.ones(rows) if row_weights is None else row_weights / row_weights.mean()
    standardised = {id(each): _standardised(each) for each in terms}  # classes may share their terms
    units = [standardised[id(each)][0] for each in terms]
    ends = np.cumsum([len(terms), *(each.shape[1] for each in terms)])
    truth = positions[:, None] == np.arange(classes)

    def scores_of(values: Array) -> Array:
        scores = np.zeros((classes, rows))
        for at, unit in enumerate(units):
            scores[first + at] = values[at] + unit @ values[ends[at] : ends[at + 1]]
        return scores.T

    def loss(values: Array) -> tuple[float, Array]:
        scores, weights = scores_of(values), values[len(terms) :]
        scores -= scores.max(axis=1, keepdims=True)
        powers = np.exp(scores)
        totals = powers.sum(axis=1)
        excess = (shares[:, None] * (powers / totals[:, None] - truth)).T[first:]
        slopes = np.concatenate([errors @ unit for errors, unit in zip(excess, units, strict=True)])
        total = shares @ (np.log(totals) - scores[np.arange(rows), positions]) + weights @ weights / (2 * prior**2)
        return total, np.concatenate([excess.sum(axis=1), slopes + weights / prior**2])

    steps = itertools.count(1)

    def stop_if_late(_: Array) -> None:
        if next(steps) >= _FEWEST_STEPS and time.perf_counter() > deadline:
            raise StopIteration

    found = minimize(
        loss,
        np.zeros(ends[-1]),
        jac=True,
        method="L-BFGS-B",
        callback=stop_if_late,
        options={"maxiter": _MOST_STEPS, "ftol": 1e-7},
    )
    scores = scores_of(found.x)
    probabilities = softmax(scores)[:, first:]
    length, weights, strengths, intercepts = float(found.fun), [], [], found.x[: len(terms)].copy()
    for at, unit in enumerate(units):
        _, means, deviations = standardised[id(terms[at])]
        weights.append(found.x[ends[at] : ends[at + 1]] / deviations)
        intercepts[at] -= weights[-1] @ means
        precision = _precision(unit, shares * probabilities[:, at] * (1 - probabilities[:, at]), prior)
        length += float(np.linalg.slogdet(precision)[1]) / 2
        errors = prior * np.sqrt(np.linalg.inv(precision).diagonal())
        strengths.append(np.abs(found.x[ends[at] : ends[at + 1]]) / errors)
    return LogisticFit(weights, strengths, intercepts, scores, length)


def _standardised(terms: Array) -> tuple[Array, Array, Array]:
    means, deviations = terms.mean(axis=0), terms.std(axis=0)
    deviations = np.where(deviations > 1e-12 * np.abs(means), deviations, np.inf)  # a constant gets no weight
    return (terms - means) / deviations, means, deviations


def _precision(unit: Array, variances: Array, prior: float) -> Array:
    """Return the inverse of the covariance of one class's weights, in units of the prior's."""
    scaled = unit * (prior * np.sqrt(variances))[:, None]
    return np.eye(unit.shape[1]) + scaled.T @ scaled
