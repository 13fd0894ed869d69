"""A problem whose answer is a formula: its default searches, and the choice of one formula at their end."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from sgec.domains.base import Conclusion, Front, Solution
from sgec.domains.table.problem import ExpressionProblem
from sgec.errors import DataError, SettingsError
from sgec.expressions.tree import variables
from sgec.grammar.model import Grammar
from sgec.regression import conclusion, samples
from sgec.regression.default_grammar import default_grammar
from sgec.regression.judge import SLOPE_ROWS
from sgec.regression.noise import noises_of
from sgec.regression.operators import operator_names
from sgec.regression.options import MAX_NODES, NOISE
from sgec.regression.pacing import Pacer
from sgec.regression.table import Limits, Table
from sgec.regression.units import Units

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
        if self.noise == "relative" and not self.y.all():
            raise SettingsError("Relative noise would leave a target of 0 with no noise at all, and this one has a 0.")
        self.laws = laws and not len(self.class_values)
        self._pacer: tuple[Grammar, Pacer] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_pacer": None}  # for copies too, which may have other rows

    def conclusion_seconds(self, grammar: Grammar, max_time: float) -> float:
        if not self.language(grammar).fits:
            return 0.0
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
            self._pacer = grammar, Pacer(self._as_table(grammar, self.sample(_REVIEW_ROWS), fronts))
        return self._pacer[1].review(fronts, spent)

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        return self.conclude_searches(grammar, [Front(self, front)], seconds)

    def conclude_searches(self, grammar: Grammar, fronts: list[Front], seconds: float) -> Conclusion:
        table, result = self._as_table(grammar, self, fronts), None
        if table.language.fits:
            sample = self.sample(SLOPE_ROWS)
            result = conclusion.conclude(
                table, table if sample is self else self._as_table(grammar, sample, fronts), fronts, seconds
            )
        # Least squares can lose the last hit, or the last row of a class, which the search's own numbers had.
        # A pooled grammar's raw sums are not fit to print, and reach that last row by overfitting.
        is_pooled = any(front.options.get("pool") for front in fronts)
        counts_rows = self.hit is not None or (len(self.class_values) > 0 and not is_pooled)
        if not result or (counts_rows and not result.solved):
            own = [front for front in fronts if front.problem is self and front.solutions] or fronts
            result = conclusion.as_searched(table, own, result)
        held_out = self.test_fitness(grammar, [result.best.phenotype])
        return replace(result, details=({"test_fitness": held_out[0]} if held_out else {}) | result.details)

    def _as_table(self, grammar: Grammar, sample: Self, fronts: list[Front]) -> Table:
        columns = self.language(grammar).binding.columns
        is_sound = partial(self.units.is_sound, columns=columns) if self.units else None
        # A grammar that never searches by relative error is fitted by the user's metric.
        may_be_relative = self.noise != "auto" or any(front.options.get("noise") == "relative" for front in fronts)
        noises = partial(noises_of, sample, self.noise if may_be_relative else "absolute", is_plain=not self.laws)
        return Table(sample, grammar, noises, Limits(self.operators, self.max_nodes, is_sound), self.x)
