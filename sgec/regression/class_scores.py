"""Classification with a formula for each class: its score. The class with the highest score wins.

1. Each class gets a search, for a formula that is 1 on its rows and -1 on the rest.
2. The formulas' terms are weighted afresh, all together, by logistic regression. The scores are then log-odds.
3. Weak terms are dropped in steps. The set that describes the rows' classes in the fewest nats is chosen.
4. A rare class's score is raised, to the threshold at which its F1 is expected to be highest.
"""

import json
import math
import time
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.domains.base import Conclusion, Front, Problem, Solution, digest
from sgec.expressions.binding import identifiers
from sgec.expressions.printing import write
from sgec.expressions.tree import Node, apply, size, sum_of, terms, variable, variables
from sgec.grammar.model import Grammar
from sgec.regression.class_terms import TermFitter, TermModel, Terms, unweighted, weighted_sum
from sgec.regression.classes import class_error, rare_classes, scores_of, softmax
from sgec.regression.classification import Classification
from sgec.regression.divided import Divided, Parts
from sgec.regression.logistic import Array
from sgec.regression.problem import Regression

_MOST_PLAIN_TERMS = 300  # in the formula that has every column
_LEAST_REFINING = 0.02  # seconds that it takes to refine a formula at all
_BLOCK_CELLS = 1_000_000  # rows times classes, predicted at a time


class _AgainstTheRest(Regression):
    """The search for one class's terms."""

    def conclude_searches(self, grammar: Grammar, fronts: list[Front], seconds: float) -> Conclusion:
        """With many classes and little time, take the best sentence as it is: its terms are pruned later anyway."""
        if seconds > _LEAST_REFINING:
            return super().conclude_searches(grammar, fronts, seconds)
        found = (solution for front in fronts for solution in front.solutions)
        best = self.confirm(grammar, min(found, key=lambda solution: solution.fitness))
        return Conclusion(best, [best])


class ClassScores(Divided, Classification):  # type: ignore[misc]
    """Find a score for each class; of two classes, for the second alone, which wins where it is positive.

    With `own_grammar`, a formula keeps its form: it is only scaled and shifted.
    """

    conclusion_share = 0.25

    def __init__(
        self, x: ArrayLike, y: ArrayLike, *, own_grammar: bool = False, has_constants: bool = True, **keywords: Any
    ) -> None:
        super().__init__(x, y, **keywords)
        self.own_grammar, self.has_constants = own_grammar, has_constants
        self.favours_rare = "metric" not in keywords or self.metric == "f1"
        self._keywords = {name: value for name, value in keywords.items() if name not in ("labels", "test", "metric")}
        self._keywords |= {"names": self.names if self.named else None, "weights": self.loss.weights}
        self._scored = range(len(self.labels)) if len(self.labels) > 2 else range(1, 2)

    @cached_property
    def leader(self) -> Problem:  # type: ignore[override]
        return self.parts()[0]

    def fingerprint(self) -> str:
        return digest(Classification.fingerprint(self), "scores")

    def parts(self) -> Sequence[Problem]:
        return Parts([partial(self._against_the_rest, position) for position in self._scored])

    def _against_the_rest(self, position: int) -> Problem:
        is_member = self.y == position
        if self.has_constants:  # the error rate cannot tell a good score from a constant when a class is rare
            signs = np.where(is_member, 1.0, -1.0)
            return _AgainstTheRest(self.x, signs, laws=False, **self._keywords).share_languages(self)
        is_rare = self.favours_rare and rare_classes(is_member)[1]
        return Classification(
            self.x, is_member, metric="f1" if is_rare else self.metric, **self._keywords
        ).share_languages(self)

    def combine(self, grammar: Grammar, conclusions: list[Conclusion], seconds: float = math.inf) -> Conclusion:
        found = [self._terms(end.best.phenotype, grammar) for end in conclusions]
        found += [()] * (len(self._scored) - len(found))  # the run was interrupted
        plain = () if self.own_grammar or self.units else self._plain_terms()
        fitter = TermFitter(self, grammar, plain, time.perf_counter() + seconds)
        if self.own_grammar:
            models = [fitter.fit(found)]
        else:
            models = list(filter(self._is_short_enough, fitter.models(found))) or [fitter.fit(found)]
        lengths = [model.length for model in models]
        solutions = [self._solution(model, fitter, grammar) for model in models]
        best = solutions[lengths.index(min(lengths))]
        front = [each for each in dict.fromkeys(solutions) if each == best or not _is_beaten(each, solutions)]
        details: dict[str, Any] = {"positive_class": self.class_names[1]} if len(self.labels) == 2 else {}
        if self.test:
            details["test_fitness"] = self._error(
                best.phenotype, grammar, self.test[0], self.test[1], self.test_loss.weights
            )
        is_solved = self.goal is not None and best.fitness <= self.goal
        return Conclusion(best, sorted(front, key=lambda each: (each.fitness, each.size)), details, is_solved)

    def _is_short_enough(self, model: TermModel) -> bool:
        """Each term comes with a +, a weight and a *, after an intercept that may have a minus."""
        return not self.max_nodes or all(
            2 + sum(3 + size(term) for term in each) <= self.max_nodes for each in model.terms
        )

    def _plain_terms(self) -> Terms:
        """Return each column that varies, and each category, if they are few enough for a formula."""
        texts = self.text_columns
        varies = self.x.min(axis=0) < self.x.max(axis=0)
        found: list[Node] = []
        for column, name in enumerate(identifiers(self.names)):
            if column in texts:
                values = texts[column][1:] if len(texts[column]) == 2 else texts[column]
                found += [apply("eq", variable(name), Node("text", value=text)) for text in values if varies[column]]
            elif varies[column]:
                found.append(variable(name))
        return tuple(found) if len(found) <= _MOST_PLAIN_TERMS else ()

    def _terms(self, phenotype: str, grammar: Grammar) -> Terms:
        """Return a formula's terms without their weights."""
        tree = self.formula(phenotype, grammar).tree
        varying = [term for term in terms(tree) if variables(term)]
        if self.own_grammar and len(varying) > 1:
            return (sum_of(varying),)
        return tuple(dict.fromkeys(map(unweighted, varying)))

    def _solution(self, model: TermModel, fitter: TermFitter, grammar: Grammar) -> Solution:
        shifts = self._shifts(model.fit.scores, fitter.weights)[-len(self._scored) :]
        trees = [
            weighted_sum(each, fitter.values(each), weights, intercept)
            for each, weights, intercept in zip(
                model.terms, model.fit.weights, model.fit.intercepts + shifts, strict=True
            )
        ]
        lines = [prefix + write(tree) for prefix, tree in zip(self._prefixes(), trees, strict=True)]
        phenotype = "\n".join(lines)
        return Solution(
            phenotype, self._error(phenotype, grammar, self.x, self.y, self.loss.weights), sum(map(size, trees))
        )

    def _shifts(self, scores: Array, weights: Array) -> Array:
        """Return what to add to each class's log-odds, so that the expected F1 of each rare class is highest."""
        shifts, probabilities = np.zeros(len(self.labels)), softmax(scores)
        is_moved = rare_classes(self.y, self.loss.weights) & self.favours_rare
        is_moved[1] |= self.metric == "f1" and len(self.labels) == 2
        for position in np.flatnonzero(is_moved):
            lead = scores[:, position] - np.delete(scores, position, axis=1).max(axis=1)
            order = np.argsort(-lead, kind="stable")
            hits = np.cumsum((weights * probabilities[:, position])[order])
            last = int(np.argmax(hits / (np.cumsum(weights[order]) + hits[-1])))
            below = lead[lead < lead[order[last]]]
            if len(below):  # if every row is above the threshold, the score tells nothing
                shifts[position] = -(lead[order[last]] + below.max()) / 2
        return shifts - shifts[0] if len(self.labels) == 2 else shifts.clip(0)

    def _prefixes(self) -> list[str]:
        if len(self.labels) == 2:
            return [""]
        written = [
            json.dumps(label, ensure_ascii=False) if isinstance(label, str) else label for label in self.class_names
        ]
        return [f"score[{label}] = " for label in written]

    def score_texts(self, phenotype: str) -> list[str]:
        """Return the formula of each class that has one."""
        lines = phenotype.split("\n") if len(self.labels) > 2 else [phenotype]
        return [line.removeprefix(prefix) for line, prefix in zip(lines, self._prefixes(), strict=True)]

    def _predicted(self, phenotype: str, x: Array, grammar: Grammar | None) -> NDArray[np.intp]:
        formulas = [self.formula(text, grammar) for text in self.score_texts(phenotype)]
        step = max(1, _BLOCK_CELLS // len(formulas))
        return np.concatenate([scores_of(formulas, x[at : at + step]).argmax(axis=1) for at in range(0, len(x), step)])

    def _error(self, phenotype: str, grammar: Grammar, x: Array, y: Array, weights: Array | None) -> float:
        return class_error(self.metric, y, self._predicted(phenotype, x, grammar), len(self.labels), weights)

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        """A sentence of the grammar is no classifier by itself."""
        return None


def _is_beaten(solution: Solution, others: list[Solution]) -> bool:
    return any(
        other.fitness <= solution.fitness and other.size <= solution.size
        for other in others
        if (other.fitness, other.size) != (solution.fitness, solution.size)
    )
