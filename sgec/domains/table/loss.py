"""How predictions are judged: a metric, and a weight for each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sgec.domains.table.checks import Array, row_sizes
from sgec.errors import DataError, FitnessError, SettingsError

LossFunction = Callable[[Array, Array], Any]  # of the targets and the predictions

OWN = "custom"  # the name of the metric that is a user's function
_ABSOLUTE = ("mae", "sae")
_OF_RATIOS = ("relative", "log")
_LEAST_WEIGHT = 1e-30  # so that a program must still be finite on a row that does not count


@dataclass(frozen=True)
class Loss:
    metric: str
    weights: Array | None = None  # with a mean of 1
    function: LossFunction | None = None
    sigma: Array | None = None  # the error bars that the weights came from, if they did

    @classmethod
    def checked(
        cls, metric: str | LossFunction, y: Array, weights: ArrayLike | None = None, sigma: ArrayLike | None = None
    ) -> "Loss":
        """Return the loss for a target, or say why it cannot be used on it."""
        name, function = (OWN, metric) if callable(metric) else (metric, None)
        if name in _OF_RATIOS and not y.all():
            raise DataError(f"The {name} error divides by the target, which is 0 in row {np.argmin(y != 0)}. Use rmse.")
        if weights is not None and sigma is not None:
            raise SettingsError("Give weights or sigma, not both: an error bar is a weight of 1/sigma**2.")
        if sigma is not None and name in _OF_RATIOS:
            raise SettingsError(f"The {name} error takes each error bar to grow with the target. With sigma, use rmse.")
        if function and (weights is not None or sigma is not None):
            raise SettingsError("A loss of your own gets no weights. Let it look them up itself.")
        if sigma is not None:
            bars = row_sizes(sigma, "sigma", len(y), may_be_zero=False)
            power = 1 if name in _ABSOLUTE else 2
            shares = (bars.min() / bars) ** power
            return cls(name, shares / shares.mean(), sigma=bars)
        if weights is None:
            return cls(name, function=function)
        shares = row_sizes(weights, "weights", len(y), may_be_zero=True)
        shares = shares / shares.max()
        return cls(name, None if shares.min() == 1 else shares / shares.mean())

    @property
    def is_absolute(self) -> bool:
        return self.metric in _ABSOLUTE

    @property
    def error_bar(self) -> float | None:
        """That of a row of weight 1, if there are error bars."""
        if self.sigma is None or self.weights is None:
            return None
        return float(self.sigma.min() * self.weights.max() ** (1 if self.is_absolute else 0.5))

    @property
    def native_metric(self) -> str:
        """The name in `enum Metric` of api.h. Relative errors are only scaled ones."""
        return "METRIC_RMSE" if self.metric in ("relative", OWN) else f"METRIC_{self.metric.upper()}"

    def fit_scale(self, y: Array) -> Array | None:
        """Return what least squares multiplies each row's residual by, or None for 1."""
        roots = self._roots()
        if self.metric in _OF_RATIOS:
            return (1 if roots is None else roots) / np.abs(y, dtype=np.float64)
        return roots

    def loss_scale(self, y: Array) -> Array | None:
        """Return what the native metric multiplies each row's error by, or None for 1."""
        if self.metric in (*_ABSOLUTE, "error", "f1"):
            return self.weights
        return self._roots() if self.metric == "log" else self.fit_scale(y)

    def _roots(self) -> Array | None:
        return None if self.weights is None else np.sqrt(np.maximum(self.weights, _LEAST_WEIGHT))

    def spread(self, y: Array) -> float:
        """Return the target's weighted variance."""
        with np.errstate(over="ignore"):
            deviations = y - np.average(y.astype(np.float64, copy=False), weights=self.weights)
            return float(np.average(deviations * deviations, weights=self.weights))

    def errors(self, y: Array, predictions: Array) -> Array:
        """Return each row's error, with its sign and without its weight."""
        with np.errstate(all="ignore"):
            if self.metric == "log":
                return np.log(predictions / y)
            return (predictions - y) / np.abs(y) if self.metric == "relative" else predictions - y

    def of(self, y: Array, predictions: Array) -> float:
        """Return the fitness of a regression's predictions."""
        if not np.isfinite(predictions).all():
            return math.inf
        with np.errstate(all="ignore"):
            if self.function:
                fitness = float(self.own_errors(y, predictions).mean())
            else:
                errors = self.errors(y, predictions)
                mean = np.average(np.abs(errors) if self.is_absolute else errors * errors, weights=self.weights)
                fitness = self._from_mean(float(mean), y)
        return math.inf if math.isnan(fitness) else fitness

    def own_errors(self, y: Array, predictions: Array) -> Array:
        """Return what the user's function gives: one number, or one for each row."""
        assert self.function
        targets = y.view()
        targets.flags.writeable = False
        returned = self.function(targets, predictions)
        errors = np.asarray(returned)
        if errors.dtype.kind not in "biuf" or errors.shape not in ((), y.shape):
            raise FitnessError(f"A loss must return a number, or one for each row, not {repr(returned)[:80]}.")
        return errors.astype(np.float64)

    def of_share(self, y: Array, share: float) -> float:
        """Return the fitness of errors that are this share of the target's deviation, or of each target for ratios."""
        if self.metric in _OF_RATIOS:
            return share
        spread = self.spread(y)
        if self.function or not 0 < spread < math.inf:
            return 0.0
        return self._from_mean(share * math.sqrt(spread) if self.is_absolute else share * share * spread, y)

    def _from_mean(self, mean: float, y: Array) -> float:
        """Return the fitness, given the mean of the absolute or the squared errors."""
        if self.metric == "sae":
            return mean * len(y)
        if self.metric in ("mae", "mse"):
            return mean
        return math.sqrt(mean / self.spread(y) if self.metric == "rrse" else mean)
