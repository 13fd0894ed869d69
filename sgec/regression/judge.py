"""Fits a formula's constants, and measures its description length: formula + constants + residuals, in nats."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from sgec.domains.table.checks import Array
from sgec.domains.table.fitter import Fitter
from sgec.domains.table.packing import first_rows
from sgec.expressions.constants import constants, with_constants
from sgec.expressions.printing import write
from sgec.expressions.tree import Node
from sgec.regression.length import formula_length
from sgec.regression.noise import Misfit, Noise
from sgec.regression.precision import Precision, precision_of
from sgec.regression.table import Table

SLOPE_ROWS = 16_384  # on a larger table, derivatives are taken on a sample, which saves memory
_LEAST_GAIN = 0.1  # nats; another round of reweighting is not worth less
_MOST_REWEIGHTINGS = 12
_OPEN_EVALUATORS, _SMALL_TABLE = 3, 4096  # on more rows only one is kept open, since each takes tens of megabytes


@dataclass(frozen=True, eq=False)
class Candidate:
    """A formula with its constants fitted under one model of the noise."""

    tree: Node  # each fitted constant is a tune() with its value, unless the model is the user's own
    values: Array
    precision: Precision
    source: str  # the grammar's sentence that it came from
    noise: Noise
    weights: Array | None  # of the rows in the fit; None for the user's own
    misfit: Misfit
    model_length: float  # the nats for the formula and its constants
    fitness: float  # in the user's metric

    @property
    def length(self) -> float:
        return self.model_length + self.misfit.length

    @property
    def constants(self) -> int:
        return len(self.precision.covariance)

    @property
    def is_editable(self) -> bool:
        """A model whose constants stay as c or c[i] is the user's own, and is reported as it was fitted."""
        return all(node.op == "tuned" for node in constants(self.tree))


class Judge:
    """Keeps an evaluator open for each of the weights that were used last, until `close`."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.deadline = math.inf  # a fit that is under way then is cut short
        self._open: dict[int, tuple[Array | None, Fitter, ExitStack]] = {}

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][2].close()

    def fitter(self, weights: Array | None) -> Fitter:
        entry = self._open.pop(id(weights), None)
        if not entry:
            if len(self._open) >= (_OPEN_EVALUATORS if len(self.table.problem.y) <= _SMALL_TABLE else 1):
                self._open.pop(next(iter(self._open)))[2].close()
            problem, stack = self.table.problem, ExitStack()
            problem = problem if weights is None else problem.variant(metric="rmse", weights=weights)
            entry = weights, stack.enter_context(problem.fitter(self.table.grammar)), stack
        self._open[id(weights)] = entry
        return entry[1]

    def assess(self, tree: Node, source: str) -> list[Candidate]:
        """Fit a formula under each model of the noise."""
        found = [self.fit(tree, None, source, noise, noise.first_weights) for noise in self.table.noises]
        return [candidate for candidate in found if candidate]

    def edited(self, parent: Candidate, tree: Node) -> Candidate | None:
        """Fit a formula as another was fitted."""
        return self.fit(tree, None, parent.source, parent.noise, parent.weights)

    def reweighted(self, candidate: Candidate) -> Candidate:
        """Fit again with each row weighted by the deviation that its noise now seems to have, until that settles."""
        for _ in range(_MOST_REWEIGHTINGS):
            noise, misfit = self._likeliest_noise(candidate)
            weights = noise.weights_after(misfit)
            if weights is None and candidate.weights is None:
                break
            again = self.fit(candidate.tree, list(candidate.values), candidate.source, noise, weights)
            if not again or again.length >= candidate.length:
                break
            gain, candidate = candidate.length - again.length, again
            if gain < _LEAST_GAIN:
                break
        return candidate

    def _likeliest_noise(self, candidate: Candidate) -> tuple[Noise, Misfit]:
        likeliest = candidate.noise, candidate.misfit
        for noise in self.table.noises:
            if noise.is_relative == candidate.noise.is_relative or not candidate.is_editable:
                continue
            predictions = self.fitter(candidate.weights).predictions(candidate.tree, candidate.values.tolist())
            if (misfit := noise.misfit(predictions, candidate.constants)) and misfit.length < likeliest[1].length:
                likeliest = noise, misfit
        return likeliest

    def fit(
        self, tree: Node, starts: Sequence[float] | None, source: str, noise: Noise, weights: Array | None
    ) -> Candidate | None:
        fitter, text, free = self.fitter(weights), write(tree), constants(tree)
        if not (fit := fitter.fit(text, "converge", starts, seconds=self.seconds_left)):
            return None
        if len(noise.y) > SLOPE_ROWS:
            predictions, slopes = fitter.predictions(text, fit.values), None
        else:
            predictions, slopes = fitter.jacobian(text, fit.values)
        values, firsts = np.array(fit.values), _first_uses(free)
        if not (misfit := noise.misfit(predictions, len(firsts))):
            return None
        sampled, deviations = predictions, misfit.deviations
        if slopes is None:
            with self.table.problem.sample(SLOPE_ROWS).fitter(self.table.grammar) as on_sample:
                sampled, slopes = on_sample.jacobian(text, fit.values)
            deviations = deviations[first_rows(SLOPE_ROWS, len(noise.y))] * (SLOPE_ROWS / len(noise.y)) ** 0.5
        slopes = slopes if len(firsts) == len(values) else slopes[:, firsts]
        precision = precision_of(values[firsts], sampled, slopes, deviations)
        fitted = [
            Node("tuned", value=value) if node.op == "tuned" else node
            for node, value in zip(free, fit.values, strict=True)
        ]
        tree, problem = with_constants(tree, fitted), self.table.problem
        model_length = formula_length(tree, problem.x.shape[1]) + precision.length
        fitness = fit.fitness if weights is None else problem.loss.of(problem.y, predictions)
        return Candidate(tree, values, precision, source, noise, weights, misfit, model_length, fitness)


def _first_uses(free: Sequence[Node]) -> list[int]:
    """Return where each constant is first written. A c[i] is one constant, however often it is used."""
    firsts: dict[object, int] = {}
    for at, node in enumerate(free):
        firsts.setdefault(node if is_numbered(node) else at, at)
    return list(firsts.values())


def is_numbered(constant: Node) -> bool:
    return constant.op == "constant" and constant.value is not None
