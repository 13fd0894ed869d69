"""Models of the noise. Each says how many nats it takes to send the residuals that a formula leaves."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sgec.domains.table.checks import Array
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.formula import classes_of

_SQUARED = ("rmse", "mse", "rrse")
_ROWS_PER_OUTLIER = 8  # at least
# The user asked for the least squared error. Weighting the rows gives some of that up, so it costs nats: for each row
# if the noise is relative, and for each outlier.
_RELATIVE, _OUTLIER = 0.25, 3.0
_TINY = 1e-150  # its square is still a number
_ROWS_FOR_TIES = 16_384


class Misfit(NamedTuple):
    length: float  # nats, apart from a constant that all formulas share
    deviations: Array  # of each row's noise
    outliers: int = 0


@dataclass(frozen=True, eq=False)
class Noise:
    """Normal noise, whose deviation is the same on each row or in proportion to the formula's value."""

    y: Array
    scales: Array | float  # each row's deviation against the others', as the user's weights give it
    floor: float  # a deviation below this is rounding; for relative noise, it is a share of the value
    is_relative: bool = False
    allows_outliers: bool = False
    # For a loss other than squared error: the nats for some predictions. It replaces the normal distribution's.
    own_length: Callable[[Array], float] | None = None

    def name(self, outliers: int = 0) -> str:
        return ("relative" if self.is_relative else "absolute") + (", with outliers" if outliers else "")

    @cached_property
    def first_weights(self) -> Array | None:
        """The weights of the rows in a first fit, or None if the problem's own loss serves."""
        return _weights(self.scales * np.abs(self.y)) if self.is_relative and not self.own_length else None

    def weights_after(self, misfit: Misfit) -> Array | None:
        """Return the weights for another fit, given the last one's residuals."""
        is_uneven = (self.is_relative or misfit.outliers) and not self.own_length
        return _weights(misfit.deviations) if is_uneven else None

    def misfit(self, predictions: Array, constants: int) -> Misfit | None:
        """Measure the residuals of a formula with so many fitted constants. None if they cannot be sent."""
        rows = len(self.y)
        scales = self.scales * np.abs(predictions) if self.is_relative else self.scales
        squares = self.y - predictions
        squares /= scales  # in place, since a column of a large table is large
        squares *= squares
        if not math.isfinite(total := squares.sum()):
            return None
        # Each constant uses up a row, so a formula gains nothing by passing through the points.
        variance = max(total / max(rows - constants, 1), self.floor**2)
        deviations = np.broadcast_to(scales * math.sqrt(variance), rows)
        if self.own_length:
            return Misfit(self.own_length(predictions), deviations)
        misfit = Misfit(rows / 2 * math.log(variance), deviations)
        if self.allows_outliers and (split := self._with_outliers(squares, constants, misfit.length)):
            misfit = split._replace(deviations=split.deviations * scales)
        per_row = np.mean(np.log(scales)) + (_RELATIVE if self.is_relative else 0)
        return misfit._replace(length=float(misfit.length + rows * per_row))

    def _with_outliers(self, squares: Array, constants: int, to_beat: float) -> Misfit | None:
        """Name the rows with the largest residuals and give those a deviation of their own, if that is shorter."""
        rows, most = len(squares), (len(squares) - constants) // _ROWS_PER_OUTLIER
        if most < 1:
            return None
        parted = np.partition(squares, rows - most)
        rising = np.sort(parted[rows - most :])
        outliers = np.arange(most, 0, -1)  # if the outliers begin at each place in `rising`
        others = rows - outliers
        below = parted[: rows - most].sum() + np.concatenate([[0], np.cumsum(rising[:-1])])
        narrow = np.maximum(below / (others - constants), self.floor**2)
        wide = np.maximum(np.cumsum(rising[::-1])[::-1] / outliers, narrow)
        naming = outliers * np.log(rows / outliers) + others * np.log(rows / others) + np.log(outliers * (outliers + 1))
        lengths = _OUTLIER * outliers + naming + others / 2 * np.log(narrow) + outliers / 2 * np.log(wide)
        best = int(lengths.argmin())
        if not lengths[best] < to_beat:
            return None
        deviations = np.where(squares >= rising[best], math.sqrt(wide[best]), math.sqrt(narrow[best]))
        return Misfit(float(lengths[best]), deviations, int(outliers[best]))


def _weights(deviations: Array) -> Array:
    return (deviations.min() / deviations) ** 2


def noises_of(problem: ExpressionProblem, stated: str, is_plain: bool) -> list[Noise]:
    """Return the models that compete, given the option `noise`. If `is_plain`, only the problem's own loss does."""
    y, loss = problem.targets(problem.y)[-1].astype(np.float64, copy=False), problem.loss
    size = max(float(np.linalg.norm(y)) / math.sqrt(len(y)), _TINY)
    rounding = 0.0 if len(problem.class_values) else problem.variant(metric="rmse").rounding()
    floor = max(rounding, float(np.finfo(problem.precision).eps) * size, _TINY)
    absolute = Noise(y, 1.0 if loss.weights is None else loss.weights**-0.5, floor)
    relative = replace(absolute, is_relative=True, floor=floor / size)
    if problem.metric not in _SQUARED:
        own = relative if problem.metric in ("relative", "log") else absolute
        length = _class_length if len(problem.class_values) else partial(_loss_length, floor=own.floor)
        return [replace(own, own_length=partial(length, problem))]
    if is_plain or loss.error_bar or problem.hit is not None:
        return [absolute]
    if stated == "absolute" or not y.all():
        models = [absolute]
    else:
        models = [relative] if stated == "relative" else [absolute, relative]
    # A target that is mostly one value would make outliers of all the others.
    counts = np.unique(y[:: 1 + len(y) // _ROWS_FOR_TIES], return_counts=True)[1]
    return [replace(model, allows_outliers=bool(2 * counts.max() < counts.sum())) for model in models]


def _class_length(problem: ExpressionProblem, values: Array) -> float:
    """Name the rows that get the wrong class. Past half of them, more are simply worse."""
    wrong = np.average(classes_of(values, problem.class_values) != problem.y, weights=problem.loss.weights)
    share = min(max(wrong, _TINY), 0.5)
    return len(values) * float(wrong - share - share * math.log(share) - (1 - share) * math.log1p(-share))


def _loss_length(problem: ExpressionProblem, values: Array, floor: float) -> float:
    loss, y = problem.loss, problem.y
    error = loss.of(y, values)
    if loss.function:  # taken to grow as squared error does, from its value at a perfect fit
        perfect = loss.of(y, y)
        error = math.sqrt(max(error - (perfect if math.isfinite(perfect) else 0), 0))
    return len(y) * math.log(max(error, floor, problem.rounding()))
