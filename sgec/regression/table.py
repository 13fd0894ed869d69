"""A problem as the choice of a formula sees it: its rows, its models of the noise, and what is known of its columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sgec.domains.table.checks import Array
from sgec.domains.table.language import Language
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.evaluation import evaluate
from sgec.expressions.poles import has_pole
from sgec.expressions.simplifying import simplify
from sgec.expressions.tree import Node, size, variables
from sgec.grammar.model import Grammar
from sgec.regression.noise import Noise
from sgec.regression.operators import within

_FAR = 20  # standard deviations; the powers of a column whose mean is further from 0 cancel each other
_ENOUGH_ROWS = 1000
_BEYOND = 0.25  # of a row's distance from the middle
_ALWAYS_COMPILED = ("pow", "sqrt", "abs", "exp", "log", "sin", "cos")  # so a simplified formula may use them


@dataclass(frozen=True)
class Limits:
    """What the user asks of the printed formula."""

    operators: Collection[str] | None = None
    max_nodes: int | None = None
    is_sound: Callable[[Node], bool] | None = None  # in its units


@dataclass(frozen=True)
class Table:
    problem: ExpressionProblem  # perhaps on a sample of the rows
    grammar: Grammar
    make_noises: Callable[[], Sequence[Noise]]
    limits: Limits
    all_x: Array  # what is said of a column must hold on the rows outside the sample too

    @cached_property
    def noises(self) -> Sequence[Noise]:
        return self.make_noises()

    @cached_property
    def language(self) -> Language:
        return self.problem.language(self.grammar)

    @cached_property
    def _meanings(self) -> tuple[Mapping[str, int], Mapping[str, Any], Mapping[str, int]]:
        return self.language.binding.columns, self.problem.own_functions(self.grammar), self.problem.categories

    @cached_property
    def _columns(self) -> dict[str, Array]:
        columns = sorted(self.language.binding.columns.items(), key=lambda item: item[1])
        return {name: self.all_x[:, column] for name, column in columns}

    @cached_property
    def far_columns(self) -> set[str]:
        """The columns that are far from 0 for their spread, as years are."""
        return {name for name, values in self._columns.items() if 0 < _FAR * values.std() < abs(values.mean())}

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return {
            "order": list(self._columns),
            "positive": {name for name, values in self._columns.items() if values.min() > 0},
            "binary": {name for name, values in self._columns.items() if ((values == 0) | (values == 1)).all()},
            "allowed": _ALWAYS_COMPILED if self.limits.operators is None else self.limits.operators,
            "centred": self.far_columns,
            "has_units": self.limits.is_sound is not None,
        }

    @cached_property
    def _distinct_rows(self) -> int:
        """Counted only as far as a formula can have constants."""
        rows = np.column_stack([self.problem.x[:_ENOUGH_ROWS], self.problem.y[:_ENOUGH_ROWS]])
        return len({row.tobytes() for row in rows}) + max(len(self.problem.x) - _ENOUGH_ROWS, 0)

    def interpolates(self, tree: Node, constants: int) -> bool:
        """Whether a formula has constants enough to pass through every row, whatever the targets.

        Between categories, or between 0 and 1, there is nothing for it to get wrong.
        """
        if constants < self._distinct_rows:
            return False
        columns, texts = self.language.binding.columns, self.problem.text_columns
        return any(name not in self._facts["binary"] and columns.get(name) not in texts for name in variables(tree))

    def values(self, tree: Node) -> Array:
        return evaluate(tree, self.problem.x, *self._meanings).astype(np.float64, copy=False)

    def breaks_nearby(self, tree: Node) -> bool:
        """Whether a formula has a pole, or no value, between the rows or a little beyond them."""
        rows = self._nearby_rows
        return has_pole(tree, rows, *self._meanings) or not np.isfinite(evaluate(tree, rows, *self._meanings)).all()

    @cached_property
    def _nearby_rows(self) -> Array:
        """The rows, those halfway between pairs of them, and each one further from the middle. No sign changes."""
        x = self.problem.x.astype(np.float64)
        middle, least = np.median(x, axis=0), x.min(0)
        with np.errstate(all="ignore"):
            beyond = np.where(least > 0, x * (x / middle) ** _BEYOND, x + _BEYOND * (x - middle))
        beyond = np.where(least >= 0, np.maximum(beyond, 0), beyond)
        is_label = ((x == 0) | (x == 1)).all(0)
        is_label[list(self.problem.text_columns)] = True
        return np.concatenate(
            [x, np.where(is_label, x, (x + np.roll(x, 1, axis=0)) / 2), np.where(is_label, x, beyond)]
        )

    def simplify(self, tree: Node) -> Node:
        return simplify(tree, **self._facts)

    def as_allowed(self, tree: Node) -> Node | None:
        """Return a formula as the user's limits let it be written, or None if they do not."""
        limits = self.limits
        written = tree if limits.operators is None else within(tree, limits.operators)
        if written is None or (limits.max_nodes and size(written) > limits.max_nodes):
            return None
        return written if limits.is_sound is None or limits.is_sound(tree) else None
