"""The end of a run with fitted constants: from the search's front to printed formulas, and the choice among them."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sgec.domains.base import Conclusion, Solution
from sgec.domains.expression.constants import joined, terms_of
from sgec.domains.expression.fitter import Fitter
from sgec.domains.expression.safety import has_pole, nearby_rows
from sgec.errors import DataError
from sgec.grammar.model import Grammar

if TYPE_CHECKING:
    from sgec.domains.expression.problem import ExpressionProblem

NODE_COST = 1.0  # what a node must add to twice the log-likelihood
MOST_EVIDENCE = 500  # rows; with more, a gain could be real and still too small to be worth reading
_FROM_FRONT = 8
_MOST_TERMS = 80  # in a sum that is thinned
_POLE_ROWS = 5000


def parsimony(rows: int) -> float:
    """Return the share by which each node must lower the error to be worth keeping."""
    return NODE_COST / 2 / min(rows, MOST_EVIDENCE)


@dataclass(frozen=True)
class _Closing:
    """Its solutions hold sentences with constants still to be fitted, until `printed`."""

    problem: "ExpressionProblem"
    grammar: Grammar
    fitter: Fitter
    floor: float  # an error below this is rounding

    def cost(self, solution: Solution) -> float:
        """Weigh error against size, in the manner of an information criterion."""
        error = max(solution.fitness, self.floor)
        if len(self.problem.class_values):
            share = min(error, 0.5)
            lack = error - share - share * math.log(share) - (1 - share) * math.log1p(-share)
        else:
            lack = math.log(error) / (2 if self.problem.metric == "mse" else 1)
        return lack + parsimony(len(self.problem.y)) * solution.size

    def scored(self, texts: list[str], source: str | None) -> list[Solution]:
        rows = zip(texts, self.fitter.score(texts), strict=True)
        return [Solution(text, error, int(size), source=source) for text, (error, size) in rows if error < math.inf]

    def thinned(self, solution: Solution, thorough: bool) -> list[Solution]:
        """Fit and freeze the nonlinear constants, then drop one weighted term after another, the least useful first."""
        constants, fit = self.fitter.constants, self.fitter.fit(solution.phenotype, thorough)
        chain = self.scored([constants.frozen(solution.phenotype, *fit)], solution.source) if fit else []
        terms = terms_of(chain[0].phenotype) if chain else ()
        while 1 < len(terms) <= _MOST_TERMS:
            shorter = [terms[:i] + terms[i + 1 :] for i, term in enumerate(terms) if constants.is_weighted(term)]
            options = {joined(each): each for each in shorter}
            if not (found := self.scored(list(options), solution.source)):
                break
            chain.append(min(found, key=self.cost))
            terms = options[chain[-1].phenotype]
        return chain

    def undominated(self, solutions: list[Solution]) -> list[Solution]:
        """Return, best first, those that beat every smaller one by more than rounding."""
        kept: list[Solution] = []
        for solution in sorted(solutions, key=lambda each: (each.size, each.fitness)):
            if not kept or max(solution.fitness, self.floor) < kept[-1].fitness * (1 - 1e-6):
                kept.append(solution)
        return kept[::-1]

    def printed(self, solutions: list[Solution]) -> list[Solution]:
        """Put the numbers in, with no more digits than the error needs, and score that text from its residuals."""
        pending = [(solution, fit[0]) for solution in solutions if (fit := self.fitter.fit(solution.phenotype))]
        done = []
        for digits in (5, 9, 13, 17):
            texts = [self.fitter.constants.filled(each.phenotype, values, digits) for each, values in pending]
            tried, pending = zip(pending, texts, self.fitter.score(texts), strict=True), []
            for (solution, values), text, (error, size) in tried:
                if digits < 17 and error > max(solution.fitness * (1 + 1e-4), self.floor / 10):
                    pending.append((solution, values))
                elif error < math.inf:
                    done.append(Solution(text, error, int(size), source=solution.source))
        return done

    def steady(self, formulas: list[Solution]) -> list[Solution]:
        """Keep the formulas that do not swing between the training rows, or just beyond them, as others need not."""
        texts, parts = [each.phenotype for each in formulas], nearby_rows(self.problem.x, self.problem.y)
        on, between, beyond = (np.array(self.problem.errors_on(self.grammar, texts, *rows)) for rows in parts)
        allowed_between = 1.5 * np.maximum(on, between.min())
        allowed_beyond = 2 * np.maximum(on, max(beyond.min(), np.std(parts[0][1]) / 2))
        passes = (between <= allowed_between) & (beyond <= allowed_beyond)
        return [each for each, is_steady in zip(formulas, passes, strict=True) if is_steady]

    def chosen(self, formulas: list[Solution]) -> Solution:
        """Take the cheapest without a pole, unless a pole explains the data ten times better."""
        ranked, rows = sorted(formulas, key=self.cost), self.problem.x[:: 1 + len(self.problem.x) // _POLE_ROWS]
        for each in ranked:
            if self.cost(each) > self.cost(ranked[0]) + math.log(10):
                break
            try:
                if not has_pole(self.problem.formula(each.phenotype, self.grammar), rows):
                    return each
            except DataError:  # too deep for Python to read
                continue
        return ranked[0]


def conclude(problem: "ExpressionProblem", grammar: Grammar, fitter: Fitter, front: list[Solution]) -> Conclusion:
    """Refine the search's best sentences, print them with their numbers, and choose the one to report."""
    closing = _Closing(problem, grammar, fitter, max(problem.rounding(), 1e-300))
    members = sorted((replace(s, source=s.phenotype) for s in front if s.fitness < math.inf), key=closing.cost)
    if not members:
        return Conclusion(front[0], front)
    pool = closing.thinned(members[0], False) + members[:: 1 + len(members) // _FROM_FRONT]
    plain = closing.undominated(pool)
    for _ in range(2):
        pool += closing.thinned(min(pool, key=closing.cost), True)
    formulas = closing.printed(list(dict.fromkeys(plain + closing.undominated(pool))))
    if not formulas:
        return Conclusion(front[0], front)
    with np.errstate(all="ignore"):
        steady = formulas if len(problem.class_values) else closing.steady(formulas) or formulas
    solved = [each for each in formulas if problem.goal is not None and each.fitness <= problem.goal]
    best = min(solved, key=closing.cost) if solved else closing.chosen(steady)
    rivals = [each for each in steady if each.size > best.size or each.fitness > best.fitness]
    kept = [each for each in closing.undominated(rivals) if (each.size < best.size) == (each.fitness > best.fitness)]
    return Conclusion(best, sorted([best, *kept], key=lambda each: each.fitness))
