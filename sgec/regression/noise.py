"""Models of the noise. Each says how many nats it takes to send the residuals that a formula leaves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sgec.domains.table.checks import Array

_ROWS_PER_OUTLIER = 8  # at least
# The user asked for the least squared error. Weighting the rows gives some of that up, so it costs nats: for each row
# if the noise is relative, and for each outlier.
_RELATIVE, _OUTLIER = 0.25, 3.0


class Misfit(NamedTuple):
    length: float  # nats, apart from a constant that all formulas share
    deviations: Array  # of each row's noise
    outliers: int = 0


@dataclass(frozen=True, eq=False)
class Noise:
    """Normal noise, whose deviation is the same on each row or in proportion to the formula's value."""

    y: Array
    scales: Array  # each row's deviation against the others', as the user's weights give it
    rounding: float  # the share of a value that counts as rounding error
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
        rows, scales = len(self.y), self.scales * np.abs(predictions) if self.is_relative else self.scales
        squares = ((self.y - predictions) / scales) ** 2
        if not math.isfinite(total := squares.sum()):
            return None
        # Each constant uses up a row, so a formula gains nothing by passing through the points.
        variance = max(total / max(rows - constants, 1), self._least_variance())
        if self.own_length:
            return Misfit(self.own_length(predictions), scales * math.sqrt(variance))
        misfit = Misfit(rows / 2 * math.log(variance), np.full(rows, math.sqrt(variance)))
        if self.allows_outliers and (split := self._with_outliers(squares, constants)) and split.length < misfit.length:
            misfit = split
        return Misfit(
            misfit.length + np.log(scales).sum() + _RELATIVE * rows * self.is_relative,
            misfit.deviations * scales,
            misfit.outliers,
        )

    def _least_variance(self) -> float:
        size = 1.0 if self.is_relative else float(np.abs(self.y).mean()) or 1.0
        return (self.rounding * size) ** 2

    def _with_outliers(self, squares: Array, constants: int) -> Misfit | None:
        """Name the rows with the largest residuals, and send theirs with a deviation of their own."""
        rows = len(squares)
        outliers = np.arange(1, (rows - constants) // _ROWS_PER_OUTLIER + 1)
        if not len(outliers):
            return None
        rising, others = np.sort(squares), rows - outliers
        narrow = np.maximum(np.cumsum(rising)[others - 1] / (others - constants), self._least_variance())
        wide = np.maximum(np.cumsum(rising[::-1])[outliers - 1] / outliers, narrow)
        naming = outliers * np.log(rows / outliers) + others * np.log(rows / others) + np.log(outliers * (outliers + 1))
        lengths = _OUTLIER * outliers + naming + others / 2 * np.log(narrow) + outliers / 2 * np.log(wide)
        best = int(lengths.argmin())
        variances = np.where(squares > rising[others[best] - 1], wide[best], narrow[best])
        return Misfit(float(lengths[best]), np.sqrt(variances), int(outliers[best]))


def _weights(deviations: Array) -> Array:
    return (deviations.min() / deviations) ** 2
