"""The end of a run with fitted constants: from the search's front to printed formulas, and the choice among them."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from sgec.domains.base import Conclusion, Solution
from sgec.domains.expression.constants import joined, terms_of, without_fit
from sgec.domains.expression.fitter import Fitter
from sgec.domains.expression.primitives import TUNED
from sgec.domains.expression.safety import has_pole, nearby_rows, rows_behind
from sgec.errors import DataError
from sgec.grammar.model import Grammar

if TYPE_CHECKING:
    from sgec.domains.expression.problem import ExpressionProblem

# What a part must add to twice the log-likelihood. The search tries thousands of terms, so the best of them fit some
# noise; a plain `c*x` is one of few.
NODE_COST_IN_SEARCH, NODE_COST, PLAIN_TERM_COST = 1.0, 2.0, 2.0
TUNED_COST = 2.0  # besides its nodes: the search chose its start, and then it was fitted
ROW_WORTH = 7.0  # the most of that price which the gain on one row can pay
_CLEAR_LEAD, _FEW_ROWS = 1.5, 2.0  # an error so many times smaller needs only so many rows behind it
MOST_EVIDENCE = 500  # rows; with more, a gain could be real and still too small to be worth reading
_ENOUGH = 1e-5  # of the target's spread: short of an exact formula, more accuracy is not worth more nodes
_SHORT = 80  # nodes
_MOST_TERMS = 80  # in a sum that is thinned
_SAMPLE, _CHECKED_ROWS = 16_384, 5000  # rows


def parsimony(rows: int) -> float:
    """Return the share by which each node must lower the error to be worth keeping."""
    return NODE_COST_IN_SEARCH / 2 / min(rows, MOST_EVIDENCE)


@lru_cache(maxsize=1024)
def _price_of_columns(used: int, columns: int) -> float:
    """Of many useless columns, the k-th best adds about 2 log(columns / k) to twice the log-likelihood by chance."""
    return sum(max(0, 2 * math.log(columns / rank) - PLAIN_TERM_COST) for rank in range(1, used + 1))


@dataclass(frozen=True)
class _Closing:
    """Its solutions hold sentences with constants still to be fitted, until `printed`."""

    problem: "ExpressionProblem"
    grammar: Grammar
    fitter: Fitter
    floor: float  # an error below this is rounding
    has_powers: bool  # whether the grammar has **, so that the evaluator knows it
    sentences: dict[str, str] = field(default_factory=dict)  # of the printed formulas

    def price(self, solution: Solution) -> tuple[float, float]:
        """Return what a formula must add to twice the log-likelihood, and how many rows it leaves to show that."""
        sentence, rows = self.sentences.get(solution.phenotype, solution.phenotype), len(self.problem.y)
        constants, plain, columns = self.fitter.constants.census(sentence)
        price = NODE_COST * (solution.size - 4 * plain) + PLAIN_TERM_COST * plain
        price += TUNED_COST * sentence.count(f"{TUNED}(") + _price_of_columns(len(columns), len(self.problem.names))
        # Each constant uses up a row, and the fewer are left, the more of the rest a useless term explains.
        return price, min(max(rows - constants, rows / 4), 2 * MOST_EVIDENCE)

    def cost(self, solution: Solution) -> float:
        """Weigh error against size, in the manner of an information criterion."""
        error = max(solution.fitness, self.floor)
        if len(self.problem.class_values):
            share = min(error, 0.5)
            lack = error - share - share * math.log(share) - (1 - share) * math.log1p(-share)
        else:
            lack = math.log(error) / (2 if self.problem.metric == "mse" else 1)
        price, rows = self.price(solution)
        return lack + price / 2 / rows

    def scored(self, texts: list[str], source: str | None) -> list[Solution]:
        rows = zip(texts, self.fitter.score(texts), strict=True)
        return [Solution(text, error, int(size), source=source) for text, (error, size) in rows if error < math.inf]

    def settled(self, solution: Solution, how: str) -> list[Solution]:
        """Return the solution with its nonlinear constants fitted and frozen, or nothing if the fit fails."""
        fit = self.fitter.fit(solution.phenotype, how)
        return self.scored([self.fitter.constants.frozen(solution.phenotype, *fit)], solution.source) if fit else []

    def as_searched(self, member: Solution) -> list[Solution]:
        """Score a member of the search's front again. What it has in fit() is frozen, to tell its terms apart."""
        if without_fit(member.phenotype) == member.phenotype:
            return self.scored([member.phenotype], member.phenotype)
        return self.settled(replace(member, source=member.phenotype), "AS_SEARCHED")

    def thinned(self, solution: Solution, how: str) -> list[Solution]:
        """Settle a solution, then drop one weighted term after another, the least useful first."""
        constants, chain = self.fitter.constants, self.settled(solution, how)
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

    def has_guesses(self, solution: Solution) -> bool:
        """Whether it has constants that are not linear and have no start of their own."""
        fit = self.fitter.fit(solution.phenotype)
        return fit is not None and fit[1].count(False) > solution.phenotype.count(f"{TUNED}(")

    def linear(self, members: list[Solution]) -> list[Solution]:
        """Return the cheapest sum of some member's plain terms, to fall back on if what beat it does not hold up."""
        sources = {self.fitter.constants.plain_part(each.phenotype): each.source for each in members}
        parts = [each for text, source in sources.items() if text for each in self.scored([text], source)]
        return [min(self.thinned(min(parts, key=self.cost), "AS_SEARCHED"), key=self.cost)] if parts else []

    def refined(self, front: list[Solution]) -> list[Solution]:
        """Return the sentences worth printing. Some are as the search left them, in case a longer fit goes too far."""
        members = [each for one in front for each in self.as_searched(one)]
        if not members:
            return []
        plain = self.undominated(members + self.thinned(min(members, key=self.cost), "AS_SEARCHED"))
        # A short sentence may be exact once its numbers are right.
        short = [each for each in plain if each.size <= _SHORT]
        pool = plain + [each for one in short for each in self.settled(one, "BRIEFLY")]
        pool += [
            each
            for one in sorted(members, key=self.cost)[:3]
            if self.has_guesses(one)
            for each in self.settled(one, "THOROUGHLY")
        ]
        for _ in range(2):
            pool += self.thinned(min(pool, key=self.cost), "THOROUGHLY")
        cheapest = sorted(pool, key=self.cost)[:3]
        return list(
            dict.fromkeys(_some(plain, 6) + _some(self.undominated(pool), 12) + cheapest + self.linear(members))
        )

    def tidied(self, solution: Solution) -> list[Solution]:
        """Score a sentence, in its tidier form unless that has lost accuracy."""
        texts = dict.fromkeys([self.fitter.constants.tidied(solution.phenotype, self.has_powers), solution.phenotype])
        found = self.scored(list(texts), solution.source)
        return [each for each in found if each.fitness <= max(found[-1].fitness * 1.001, self.floor)][:1]

    def printed(self, solutions: list[Solution]) -> list[Solution]:
        """Put the numbers in, with no more digits than the error needs, and score that text from its residuals."""
        solutions = [each for one in solutions for each in self.tidied(one)]
        constants, done = self.fitter.constants, []
        fits = [(each, self.fitter.fit(each.phenotype)) for each in solutions]
        pending = [(each, constants.without_idle(each.phenotype, fit[0])) for each, fit in fits if fit]
        for digits in (5, 7, 9, 12, 15, 17):
            texts = [constants.filled(*parts, digits) for _, parts in pending]
            tried, pending = zip(pending, texts, self.fitter.score(texts), strict=True), []
            for (solution, parts), text, (error, size) in tried:
                if digits < 17 and error > max(solution.fitness * (1 + 1e-4), self.floor / 10):
                    pending.append((solution, parts))
                elif error < math.inf:
                    self.sentences[text] = solution.phenotype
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

    def earned(self, formulas: list[Solution]) -> list[Solution]:
        """Keep the formulas whose gain over each simpler one is spread over enough rows.

        The cost trusts errors to be normal. When they are not, one outlier pays for a term that explodes beside it.
        """
        errors = self.problem.row_errors(self.grammar, [each.phenotype for each in formulas], _CHECKED_ROWS)
        errors /= errors.max()  # so that their squares cannot overflow
        errors **= 1 if self.problem.metric in ("mae", "sae") else 2
        prices, fitnesses = np.array([(self.price(each)[0], each.fitness) for each in formulas]).T
        worth, kept = ROW_WORTH * min(1, 2 * MOST_EVIDENCE / errors.shape[1]), []
        for at, formula in enumerate(formulas):
            simpler = prices < prices[at]
            needed = (prices[at] - prices[simpler]) / worth
            needed = np.where(fitnesses[simpler] < _CLEAR_LEAD * formula.fitness, needed, np.minimum(needed, _FEW_ROWS))
            if not (rows_behind(errors[simpler] - errors[at]) < needed).any():
                kept.append(formula)
        return kept

    def chosen(self, formulas: list[Solution]) -> Solution:
        """Take the cheapest without a pole, unless a pole explains the data ten times better."""
        enough = replace(self, floor=max(self.floor, self.problem.error_of(_ENOUGH)))
        ranked, rows = sorted(formulas, key=enough.cost), self.problem.x[:: 1 + len(self.problem.x) // _CHECKED_ROWS]
        for each in ranked:
            if enough.cost(each) > enough.cost(ranked[0]) + math.log(10):
                break
            try:
                if not has_pole(self.problem.formula(each.phenotype, self.grammar), rows):
                    return each
            except DataError:  # too deep for Python to read
                continue
        return ranked[0]


def _some(solutions: list[Solution], count: int) -> list[Solution]:
    """Return at most `count`, from the first to the last. They stand closer among the last, which are the simplest."""
    spare = max(len(solutions) - count, 0)
    places = np.arange(min(count, len(solutions)))
    return [solutions[-1 - at] for at in (places + np.round(spare * (places / (count - 1)) ** 2).astype(int))[::-1]]


def conclude(problem: "ExpressionProblem", grammar: Grammar, front: list[Solution]) -> Conclusion:
    """Refine the search's best sentences, print them with their numbers, and choose the one to report."""
    with problem.fitter(grammar) as whole, problem.fitter(grammar, problem.open_sample(grammar, _SAMPLE)) as sample:
        closing = _Closing(problem, grammar, whole, max(problem.rounding(), 1e-300), problem.has_powers(grammar))
        refining = closing if len(problem.y) <= _SAMPLE else replace(closing, fitter=sample)
        formulas = closing.printed(refining.refined(_some(front, 24)))
    if not formulas:
        return Conclusion(front[0], front)
    steady = credible = formulas
    if not len(problem.class_values):
        with np.errstate(all="ignore"):
            steady = closing.steady(formulas) or formulas
            credible = closing.earned(steady)
    solved = [each for each in formulas if problem.goal is not None and each.fitness <= problem.goal]
    best = min(solved, key=closing.cost) if solved else closing.chosen(credible)
    rivals = [each for each in steady if each.size > best.size or each.fitness > best.fitness]
    kept = [each for each in closing.undominated(rivals) if (each.size < best.size) == (each.fitness > best.fitness)]
    return Conclusion(best, sorted([best, *kept], key=lambda each: each.fitness))
