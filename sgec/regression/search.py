"""A problem whose answer is a formula: its default searches, and the choice of one formula at their end."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from sgec.domains.base import Conclusion, Front, Solution
from sgec.domains.table.checks import Array
from sgec.domains.table.problem import ExpressionProblem
from sgec.errors import DataError
from sgec.expressions.formula import classes_of
from sgec.expressions.tree import variables
from sgec.grammar.model import Grammar
from sgec.regression import conclusion, samples
from sgec.regression.default_grammar import default_grammar
from sgec.regression.judge import SLOPE_ROWS
from sgec.regression.noise import Noise
from sgec.regression.operators import operator_names
from sgec.regression.options import MAX_NODES, NOISE
from sgec.regression.pacing import Pacer
from sgec.regression.table import Limits, Table
from sgec.regression.units import Units

_SQUARED = ("rmse", "mse", "rrse")
_ROUNDING = {"float64": 1e-12, "float32": 1e-6}  # share of a value
_REVIEW_ROWS = 1024
_SHORTEST_CONCLUSION = 0.04  # seconds
_NODE_IN_SEARCH = 0.5  # nats; less than in the choice, so that the front reaches past the formula that will be chosen
_MOST_EVIDENCE = 500  # rows; a search with no pressure on size would fill its sentences with idle parts


class FormulaProblem(ExpressionProblem):
    """`operators` and `max_nodes` limit the formula.

    Without `laws`, the default grammar is the sum of shapes alone, and the noise is absolute with no outliers.
    """

    search_options = samples.SEARCH_OPTIONS

    def __init__(
        self,
        *table: Any,
        operators: str | Iterable[str] | None = None,
        max_nodes: int | None = None,
        units: Any = None,
        noise: str = "auto",
        laws: bool = True,
        **keywords: Any,
    ) -> None:
        super().__init__(*table, **keywords)
        self.operators = None if operators is None else operator_names(operators)
        self.max_nodes = None if max_nodes is None else MAX_NODES.check(max_nodes)
        self.units = None if units is None else Units.read(units, self.names, self.target_name, self.text_columns)
        self.noise = NOISE.check(noise)
        self.laws = laws and not len(self.class_values)
        self._pacer: tuple[Grammar, Pacer] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_pacer": None}  # for copies too, which may have other rows

    def conclusion_seconds(self, max_time: float) -> float:
        return min(max_time / 3, _SHORTEST_CONCLUSION + max_time / 10)

    def default_grammar(self) -> str:
        return default_grammar(self, self.laws, self.operators, self.max_nodes, self.units)

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        return {"parsimony": _NODE_IN_SEARCH / min(len(self.y), _MOST_EVIDENCE)} if self.language(grammar).fits else {}

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return {}

    def for_search(self, options: Mapping[str, Any]) -> Self:
        return self if len(self.class_values) else samples.for_search(self, options)

    def takes_any_seed(self, grammar: Grammar, text: str) -> bool:
        language = self.language(grammar)
        try:
            names = variables(language.expanded(language.read(text)))
        except DataError:
            return False
        return language.fits and language.binding.columns.keys() >= set(names)

    def review(self, grammar: Grammar, fronts: list[Front], spent: float) -> str | Sequence[float] | None:
        if len(fronts) == 1 or not any(front.options for front in fronts) or not self.language(grammar).fits:
            return None
        if not self._pacer or self._pacer[0] is not grammar:
            self._pacer = grammar, Pacer(self._as_table(grammar, self.sample(_REVIEW_ROWS)))
        return self._pacer[1].review(fronts, spent)

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        return self.conclude_searches(grammar, [Front(self, front)], seconds)

    def conclude_searches(self, grammar: Grammar, fronts: list[Front], seconds: float) -> Conclusion:
        own = [front for front in fronts if front.problem is self and front.solutions] or fronts
        plain = sorted((each for front in own for each in front.solutions), key=lambda each: (each.fitness, each.size))
        result = None
        if self.language(grammar).fits:
            whole, sample = self._as_table(grammar, self), self.sample(SLOPE_ROWS)
            result = conclusion.conclude(
                whole, whole if sample is self else self._as_table(grammar, sample), fronts, seconds
            )
            result = self._or_as_searched(grammar, result, plain[0])
        result = result or Conclusion(plain[0], plain)
        held_out = self.test_fitness(grammar, [result.best.phenotype])
        return replace(result, details=({"test_fitness": held_out[0]} if held_out else {}) | result.details)

    def _or_as_searched(self, grammar: Grammar, result: Conclusion | None, best: Solution) -> Conclusion:
        """Fall back on the search's own numbers if no other fit is finite, or if only they reach a goal.

        Least squares can lose the last hit, or the last row of a class.
        """
        counts_rows = self.hit is not None or len(self.class_values)
        if result and (result.solved or not counts_rows or self.goal is None or best.fitness > self.goal):
            return result
        best = self.confirm(grammar, best)
        return Conclusion(best, [best, *(each for each in (result.front if result else ()) if each.size < best.size)])

    def _as_table(self, grammar: Grammar, sample: Self) -> Table:
        is_sound = self.units and partial(self.units.is_sound, columns=self.language(grammar).binding.columns)
        return Table(sample, grammar, sample.noises(), Limits(self.operators, self.max_nodes, is_sound), self.x)

    def noises(self) -> list[Noise]:
        """Return the models of the noise that compete. A loss other than squared error stands for one of its own."""
        y, loss = self.targets(self.y)[-1].astype(np.float64, copy=False), self.loss
        scales = np.ones(len(y)) if loss.weights is None else loss.weights**-0.5
        plain = Noise(y, scales, _ROUNDING[self.precision])
        if self.metric not in _SQUARED:
            return [replace(plain, is_relative=self.metric in ("relative", "log"), own_length=self.data_length)]
        if not self.laws or loss.error_bar or self.hit is not None:
            return [plain]
        # A target that is mostly one value would make outliers of all the others.
        plain = replace(plain, allows_outliers=2 * np.unique(y, return_counts=True)[1].max() < len(y))
        relative = [replace(plain, is_relative=True)] if y.all() and self.noise != "absolute" else []
        return relative if relative and self.noise == "relative" else [plain, *relative]

    def data_length(self, values: Array) -> float:
        """Return the nats that it takes to send the targets, given a formula's values, if the loss is not squared."""
        rows = len(self.y)
        if len(self.class_values):
            wrong = np.average(classes_of(values, self.class_values) != self.y, weights=self.loss.weights)
            share = min(max(wrong, 1e-12), 0.5)
            return rows * (wrong - share - share * math.log(share) - (1 - share) * math.log1p(-share))
        error = self.loss.of(self.y, values)
        if self.loss.function:  # taken to grow as squared error does, from its value at a perfect fit
            perfect = self.loss.of(self.y, self.y)
            error = math.sqrt(max(error - (perfect if math.isfinite(perfect) else 0), 0))
        return rows * math.log(
            max(error, self.rounding(), _ROUNDING[self.precision] * float(np.abs(self.y).min()), 1e-300)
        )
