"""Scoring by a user's function of the predictions. Least squares gives the constants in the search, and scipy then
takes them to a minimum of the function."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import OUTCOMES, Evaluator
from sgec.domains.callback import open_callback
from sgec.domains.minimising import minimise
from sgec.domains.table.checks import Array
from sgec.domains.table.fitter import Effort, Fit, Fitter, Sentence
from sgec.errors import FitnessError


@dataclass(frozen=True)
class OwnLossFitter(Fitter):
    def score(self, texts: Sequence[str]) -> list[list[float]]:
        sizes = [size for _, size in super().score(texts)]
        fits = map(self.fit, texts)
        return [[fit.fitness if fit else math.inf, size] for fit, size in zip(fits, sizes, strict=True)]

    def fit(
        self,
        sentence: Sentence,
        effort: Effort = "search",
        starts: Sequence[float] | None = None,
        fixed: Sequence[bool] | None = None,
        seconds: float = math.inf,
    ) -> Fit | None:
        fit = super().fit(sentence, effort, starts, fixed, seconds)
        if not fit:
            return None
        values = fit.values if effort == "search" else self._minimised(sentence, fit.values, fixed)
        fitness = self.loss.of(self.y, self.predictions(sentence, values))
        return replace(fit, values=values, fitness=fitness) if fitness < math.inf else None

    def _minimised(self, sentence: Sentence, start: list[float], fixed: Sequence[bool] | None) -> list[float]:
        """Search along directions that move the predictions equally and independently, which takes far fewer calls."""
        predictions, derivatives, constants = self._values(sentence, start, fixed, with_derivatives=True)
        first_uses = [constant.first for constant in constants]
        residual = math.sqrt(np.square(predictions - self.y).sum())
        directions = residual * _whitening(derivatives.T)

        def values_at(point: Array) -> list[float]:
            return (start + (directions @ point)[first_uses]).tolist()

        def loss_at(point: Array) -> float:
            return self.loss.of(self.y, self.predictions(sentence, values_at(point)))

        return values_at(minimise(loss_at, np.zeros(directions.shape[1]))[0]) if directions.any() else start

    def row(self, text: str, cases: bool) -> list[float]:
        """Return a row of `Batch.scores`."""
        fit = super().fit(text)
        if not fit:
            return [math.inf, super().score([text])[0][1]] + [math.inf] * (len(self.y) if cases else 0)
        errors = self.loss.own_errors(self.y, self.predictions(text, fit.values))
        if cases and not errors.shape:
            raise FitnessError("Lexicase selection needs a loss that returns an error for each row.")
        return [float(errors.mean()), fit.size, *(errors.tolist() if cases else ())]


def _whitening(derivatives: Array) -> Array:
    """Return, as columns, changes of the constants that each move the predictions by a length of 1."""
    sizes = np.abs(derivatives).max(0, initial=0)
    moves = np.flatnonzero((sizes > 0) & np.isfinite(sizes))
    _, strengths, axes = np.linalg.svd(derivatives[:, moves] / sizes[moves], full_matrices=False)
    kept = strengths > math.sqrt(np.finfo(float).eps) * strengths.max(initial=0)
    directions = np.zeros((len(sizes), kept.sum()))
    directions[moves] = axes[kept].T / strengths[kept] / sizes[moves, None]
    return directions


@dataclass(frozen=True)
class _Scorer:
    fitter: OwnLossFitter
    native: Evaluator
    cases: bool

    def score(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        with np.errstate(all="ignore"):
            for phenotype in phenotypes:
                results.append(self.fitter.row(phenotype, self.cases))
                if stopped():
                    return

    def close(self) -> None:
        self.native.close()


def _fill(phenotypes: list[str], results: list[Any], rows: Array, outcomes: NDArray[np.uint8]) -> None:
    rows[:] = results
    outcomes[:] = np.where(rows[:, 1] < math.inf, OUTCOMES.index("scored"), OUTCOMES.index("malformed"))


def open_with_own_loss(fitter: OwnLossFitter, native: Evaluator, cases: bool) -> Evaluator:
    """Return an evaluator for a search. It closes `native`, which the fitter uses."""
    return open_callback(_Scorer(fitter, native, cases), _fill, len(fitter.y) if cases else 0, 0)
