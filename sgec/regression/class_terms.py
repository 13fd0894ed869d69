"""The terms of the classes' scores: weighing them by logistic regression, pruning them, and writing their sum."""

import math
import time
from collections import deque
from typing import NamedTuple

import numpy as np

from sgec.expressions.constants import filled
from sgec.expressions.printing import write
from sgec.expressions.tree import Node, apply, factors, number, size, sum_of, variables
from sgec.grammar.model import Grammar
from sgec.regression.classification import Classification
from sgec.regression.logistic import Array, LogisticFit, fit_logistic

_MOST_ROWS, _MOST_CELLS = 20_000, 5_000_000  # in a fit; the cells are rows times classes times terms
_PRIORS = (1.0, 3.0, 10.0, 30.0)  # deviations of the weights; a sharper boundary earns a wider one
_KEPT = 0.6  # of the terms, at each step of pruning
_NODE_LENGTH = 1.0  # nats for each node of a term beyond its first
_PRECISION = 1e-3  # of the log-odds, to which weights are rounded
_LARGEST = 1e140  # value of a term, so that its squares can be summed

Terms = tuple[Node, ...]


class TermModel(NamedTuple):
    terms: list[Terms]  # of each class
    fit: LogisticFit
    length: float  # nats for the terms, their weights and the rows' classes


class TermFitter:
    """Fits sets of terms, on all the rows or on a sample that keeps the rare classes' rows."""

    def __init__(self, problem: Classification, grammar: Grammar, plain: Terms, deadline: float) -> None:
        self.problem, self.grammar, self.plain, self.deadline = problem, grammar, plain, deadline
        classes = len(problem.labels)
        most = max(min(_MOST_ROWS, _MOST_CELLS // (classes * min(len(problem.names) + 10, 100))) // classes, 20)
        members = [np.flatnonzero(problem.y == position) for position in range(classes)]
        steps = np.array([-(-len(rows) // most) if len(problem.y) > most * classes else 1 for rows in members]).clip(1)
        rows = np.sort(np.concatenate([each[::step] for each, step in zip(members, steps, strict=True)]))
        self.x, self.positions = problem.x[rows], problem.y[rows].astype(np.intp)
        self.weights = steps[self.positions] * (1.0 if problem.loss.weights is None else problem.loss.weights[rows])
        self._columns: dict[Node, Array] = {}

    def models(self, found: list[Terms]) -> list[TermModel]:
        """Fit the plain columns, the terms that were found, and both together; and then ever fewer of each."""
        both = [tuple(dict.fromkeys([*self.plain, *each])) for each in found]
        models: dict[tuple[Terms, ...], TermModel] = {}
        pending = deque([[self.plain] * len(found), found, both])
        while pending and not (models and self._is_late()):
            chosen = pending.popleft()
            if tuple(chosen) not in models:
                models[tuple(chosen)] = model = self.fit(chosen)
                pending.append(_pruned(model))
        return list(models.values())

    def fit(self, chosen: list[Terms]) -> TermModel:
        """Widen the prior for as long as that shortens the description."""
        shared = {each: self.values(each) for each in set(chosen)}
        values, fits = [shared[each] for each in chosen], list[LogisticFit]()
        for prior in _PRIORS:
            fits.append(fit_logistic(values, self.positions, self.weights, prior, self.deadline))
            if self._is_late() or fits[-1].length > min(fit.length for fit in fits):
                break
        best = min(fits, key=lambda fit: fit.length)
        return TermModel(chosen, best, best.length + self._naming_length(chosen))

    def values(self, chosen: Terms) -> Array:
        """Return rows by terms. One that is not finite somewhere counts as a constant, and so gets no weight."""
        values = np.empty((len(self.x), len(chosen)), order="F")
        for column, term in zip(values.T, chosen, strict=True):
            if term not in self._columns:
                computed = self.problem.formula(write(term), self.grammar)(self.x)
                self._columns[term] = computed if (np.abs(computed) < _LARGEST).all() else np.zeros(len(self.x))
            column[:] = self._columns[term]
        return values

    def _is_late(self) -> bool:
        return time.perf_counter() > self.deadline

    def _naming_length(self, chosen: list[Terms]) -> float:
        """Return the nats that say which plain terms are used, and that spell the others out."""
        plain = set(self.plain)
        others = [term for each in chosen for term in each if term not in plain]
        possible, used = len(plain) * len(chosen), sum(map(len, chosen)) - len(others)
        subset = math.lgamma(possible + 1) - math.lgamma(used + 1) - math.lgamma(possible - used + 1)
        column = math.log(len(self.problem.names) + 1)
        return subset + sum(column + _NODE_LENGTH * (size(term) - 1) for term in others)


def _pruned(model: TermModel) -> list[Terms]:
    """Drop the weakest of all the classes' terms."""
    strengths = [
        (strength, at, term)
        for at, each in enumerate(model.terms)
        for term, strength in zip(each, model.fit.strengths[at], strict=True)
    ]
    strengths.sort(key=lambda entry: -entry[0])
    kept = {(at, term) for _, at, term in strengths[: int(_KEPT * len(strengths))]}
    return [tuple(term for term in each if (at, term) in kept) for at, each in enumerate(model.terms)]


def unweighted(term: Node) -> Node:
    """Return a term without its sign and its factors that are numbers."""
    kept = [(_unsigned(factor), power) for factor, power in factors(_unsigned(term))]
    kept = [(factor, power) for factor, power in kept if variables(factor)]
    has_numerator = bool(kept) and kept[0][1] > 0
    return _product(kept[0][0], kept[1:]) if has_numerator else _product(number(1), kept)


def _unsigned(node: Node) -> Node:
    while node.op == "neg":
        node = node.args[0]
    return node


def _product(first: Node, others: list[tuple[Node, int]]) -> Node:
    for factor, power in others:
        first = apply("mul" if power > 0 else "div", first, factor)
    return first


def weighted_sum(chosen: Terms, values: Array, weights: Array, intercept: float) -> Node:
    """Write a weighted sum, with no more digits than the log-odds need."""
    rounded = np.zeros(len(weights))
    for at, (weight, deviation) in enumerate(zip(weights, values.std(axis=0), strict=True)):
        if weight:
            rounded[at] = round(float(weight), math.ceil(-math.log10(_PRECISION / deviation)))
    intercept = round(float(intercept + (weights - rounded) @ values.mean(axis=0)), round(-math.log10(_PRECISION)))
    free = Node("constant", spelling="c")
    weighted = [_product(free, factors(term)) for term, weight in zip(chosen, rounded, strict=True) if weight]
    return filled(sum_of([free, *weighted]), [intercept, *rounded[rounded != 0]])
