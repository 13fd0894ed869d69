"""Finds the constants that the data cannot tell from 0 or from a round number.

Near the fit, the residuals' length is a quadratic in the constants, so the covariance foretells what each change costs
and where it moves the other constants. The caller fits the result again, to check.
"""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sgec.expressions.constants import constants, with_constants
from sgec.expressions.tree import Node, number, terms, walk
from sgec.regression.judge import Candidate
from sgec.regression.length import OPERATION, WEIGHT, operations_length, unsigned
from sgec.regression.round_numbers import nearest_round

_LEAST_CERTAINTY = 20  # standard errors; a number that is known less well is near some round number by chance


class Change(NamedTuple):
    position: int  # among the tree's constants
    value: float


class _Part(NamedTuple):
    """What goes from a formula when one of its constants is 0."""

    tree: Node
    first: int  # the position of its first constant


def changed(tree: Node, changes: Collection[Change]) -> Node:
    replacements = constants(tree)
    for position, value in changes:
        replacements[position] = number(value)
    return with_constants(tree, replacements)


def worthwhile_changes(candidate: Candidate, columns: int, refused: Collection[Change]) -> list[Change]:
    """Return changes that should each shorten the description once those before it are made, the best first."""
    estimate = _Estimate(candidate, columns)
    options = [(position, to_zero) for position in range(len(candidate.values)) for to_zero in (True, False)]
    gains = {option: estimate.gain(*option)[0] for option in options}
    changes = []
    for position, to_zero in sorted(options, key=lambda option: -gains[option]):
        gain, value = estimate.gain(position, to_zero)
        if gain > 0 and Change(position, value) not in refused:
            changes.append(Change(position, value))
            estimate.apply(position, value)
    return changes


class _Estimate:
    """The constants and their covariance, as one constant after another is fixed."""

    def __init__(self, candidate: Candidate, columns: int) -> None:
        self.values, self.covariance = candidate.values.copy(), candidate.precision.covariance.copy()
        self.magnitudes = candidate.precision.magnitudes
        self.is_fixed = np.zeros(len(self.values), bool)
        self.parts = _parts(candidate.tree)
        self.outer_terms = set(map(unsigned, terms(candidate.tree)))
        self.mentions = Counter(node for node in walk(candidate.tree) if node.op == "variable")
        self.columns = columns

    def gain(self, position: int, to_zero: bool) -> tuple[float, float]:
        """Return the nats that fixing a constant should save, and its new value."""
        part, variance = self.parts[position], self.covariance[position, position]
        if self.is_fixed[position] or not variance > 0 or (to_zero and not part):
            return -math.inf, 0.0
        value = self.values[position]
        if to_zero and part:
            return self._gain_of_dropping(position, part), 0.0
        is_weight = part is not None and part.tree in self.outer_terms and part.first == position
        is_exponent = part is not None and part.tree.op == "pow" and part.tree.args[1].op == "tuned"
        nearest, cost = nearest_round(value, math.sqrt(variance), is_exponent)
        is_usual = is_exponent or (abs(nearest) == 1 and not is_weight)
        if not is_usual and value**2 < _LEAST_CERTAINTY**2 * variance:
            return -math.inf, 0.0
        digits = math.log1p(value**2 / variance) / 2 + self.magnitudes[position]
        return digits + (0 if is_weight else OPERATION) - cost, nearest

    def apply(self, position: int, value: float) -> None:
        part = self.parts[position]
        if part and value == 0:  # the part's other constants go with it
            for other in self._free_in(part):
                if other != position:
                    self._fix(other, self.values[other])
        self._fix(position, value)

    def _free_in(self, part: _Part) -> list[int]:
        return [at for at in range(part.first, part.first + len(constants(part.tree))) if not self.is_fixed[at]]

    def _gain_of_dropping(self, position: int, part: _Part) -> float:
        inside = self._free_in(part)
        sizes = np.abs(self.values[inside])
        block = self.covariance[np.ix_(inside, inside)] / np.outer(sizes, sizes)
        if not np.isfinite(block).all():
            return -math.inf
        variances, directions = np.linalg.eigh(block)
        variances = np.maximum(variances, np.finfo(float).tiny)
        loss = (directions[inside.index(position)] ** 2 / variances).sum() / 2
        digits = np.log1p(1 / variances).sum() / 2 + self.magnitudes[inside].sum()
        structure = WEIGHT if part.tree in self.outer_terms else OPERATION
        return float(digits + structure + operations_length(part.tree) + self._naming(part.tree) - loss)

    def _naming(self, tree: Node) -> float:
        used = max(len(self.mentions), 1)
        last_use, repeat = math.log(max((self.columns - used + 1) / used, 1)), math.log(used)
        return sum(last_use if self.mentions[node] == 1 else repeat for node in walk(tree) if node.op == "variable")

    def _fix(self, position: int, value: float) -> None:
        self.is_fixed[position] = True
        column = self.covariance[:, position].copy()
        if column[position] > 0:
            self.values += column / column[position] * (value - self.values[position])
            self.covariance -= np.outer(column, column / column[position])


def _parts(tree: Node) -> list[_Part | None]:
    """Return for each constant the part that goes when it is 0; or None if that is everything, or if it divides."""
    parts: list[_Part | None] = []
    # Each node comes with the part that goes when it is 0, or with True if that is the node alone.
    pending: list[tuple[Node, _Part | bool]] = [(tree, False)]
    while pending:
        node, goes = pending.pop()
        part = _Part(node, len(parts)) if goes is True else goes
        if node.op == "tuned":
            parts.append(part or None)
        for side, argument in reversed(list(enumerate(node.args))):
            if node.op in ("mul", "neg") or (node.op in ("div", "pow") and side == 0):
                pending.append((argument, part))
            elif node.op == "div":
                pending.append((argument, False))
            elif node.op == "pow" or len(node.args) == 1:
                pending.append((argument, _Part(node, len(parts))))
            else:
                pending.append((argument, True))
    return parts
