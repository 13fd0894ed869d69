"""From the sentences of the search's front to printed formulas: longer fits, fewer terms, and the numbers put in."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sgec.domains.base import Solution
from sgec.domains.table.fitter import Fitter
from sgec.expressions.constants import joined, terms_of, without_fit
from sgec.expressions.primitives import TUNED
from sgec.regression.pricing import Pricing

_SHORT = 80  # nodes
_MOST_TERMS = 80  # in a sum that is thinned


@dataclass(frozen=True)
class Refiner:
    """Its solutions hold sentences with constants still to be fitted, until `printed`."""

    fitter: Fitter
    pricing: Pricing
    has_powers: bool  # whether the grammar has **, so that the evaluator knows it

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
            chain.append(min(found, key=self.pricing.cost))
            terms = options[chain[-1].phenotype]
        return chain

    def has_guesses(self, solution: Solution) -> bool:
        """Whether it has constants that are not linear and have no start of their own."""
        fit = self.fitter.fit(solution.phenotype)
        return fit is not None and fit[1].count(False) > solution.phenotype.count(f"{TUNED}(")

    def linear(self, members: list[Solution]) -> list[Solution]:
        """Return the cheapest sum of some member's plain terms, to fall back on if what beat it does not hold up."""
        sources = {self.fitter.constants.plain_part(each.phenotype): each.source for each in members}
        parts = [each for text, source in sources.items() if text for each in self.scored([text], source)]
        chain = self.thinned(min(parts, key=self.pricing.cost), "AS_SEARCHED") if parts else []
        return sorted(chain, key=self.pricing.cost)[:1]

    def refined(self, front: list[Solution]) -> list[Solution]:
        """Return the sentences worth printing. Some are as the search left them, in case a longer fit goes too far."""
        members = [each for one in _some(front, 24) for each in self.as_searched(one)]
        if not members:
            return []
        plain = self.pricing.undominated(members + self.thinned(min(members, key=self.pricing.cost), "AS_SEARCHED"))
        # A short sentence may be exact once its numbers are right.
        short = [each for each in plain if each.size <= _SHORT]
        pool = plain + [each for one in short for each in self.settled(one, "BRIEFLY")]
        pool += [
            each
            for one in sorted(members, key=self.pricing.cost)[:3]
            if self.has_guesses(one)
            for each in self.settled(one, "THOROUGHLY")
        ]
        for _ in range(2):
            pool += self.thinned(min(pool, key=self.pricing.cost), "THOROUGHLY")
        spread = _some(plain, 6) + _some(self.pricing.undominated(pool), 12)
        return list(dict.fromkeys(spread + sorted(pool, key=self.pricing.cost)[:3] + self.linear(members)))

    def tidied(self, solution: Solution) -> list[Solution]:
        """Score a sentence, in its tidier form unless that has lost accuracy."""
        texts = dict.fromkeys([self.fitter.constants.tidied(solution.phenotype, self.has_powers), solution.phenotype])
        found = self.scored(list(texts), solution.source)
        return [each for each in found if each.fitness <= max(found[-1].fitness * 1.001, self.pricing.floor)][:1]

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
                if digits < 17 and error > max(solution.fitness * (1 + 1e-4), self.pricing.floor / 10):
                    pending.append((solution, parts))
                elif error < math.inf:
                    self.pricing.sentences[text] = solution.phenotype
                    done.append(Solution(text, error, int(size), source=solution.source))
        return done


def _some(solutions: list[Solution], count: int) -> list[Solution]:
    """Return at most `count`, from the first to the last. They stand closer among the last, which are the simplest."""
    spare = max(len(solutions) - count, 0)
    places = np.arange(min(count, len(solutions)))
    return [solutions[-1 - at] for at in (places + np.round(spare * (places / (count - 1)) ** 2).astype(int))[::-1]]
