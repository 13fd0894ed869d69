"""What a formula's parts cost, in error that they must remove."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from sgec.domains.base import Solution
from sgec.expressions.constants import Constants
from sgec.expressions.primitives import TUNED

if TYPE_CHECKING:
    from sgec.domains.table.problem import ExpressionProblem

# What a part must add to twice the log-likelihood. The search tries thousands of terms, so the best of them fit some
# noise; a plain `c*x` is one of few.
NODE_COST_IN_SEARCH, NODE_COST, PLAIN_TERM_COST = 1.0, 2.0, 2.0
TUNED_COST = 2.0  # besides its nodes: the search chose its start, and then it was fitted
MOST_EVIDENCE = 500  # rows; with more, a gain could be real and still too small to be worth reading


def parsimony(rows: int) -> float:
    """Return the share by which each node must lower the error to be worth keeping."""
    return NODE_COST_IN_SEARCH / 2 / min(rows, MOST_EVIDENCE)


@lru_cache(maxsize=1024)
def _price_of_columns(used: int, columns: int) -> float:
    """Of many useless columns, the k-th best adds about 2 log(columns / k) to twice the log-likelihood by chance."""
    return sum(max(0, 2 * math.log(columns / rank) - PLAIN_TERM_COST) for rank in range(1, used + 1))


@dataclass(frozen=True)
class Pricing:
    problem: "ExpressionProblem"
    constants: Constants
    floor: float  # an error below this is rounding
    sentences: dict[str, str] = field(default_factory=dict)  # of the printed formulas

    def price(self, solution: Solution) -> tuple[float, float]:
        """Return what a formula must add to twice the log-likelihood, and how many rows it leaves to show that."""
        sentence, rows = self.sentences.get(solution.phenotype, solution.phenotype), len(self.problem.y)
        constants, plain, columns = self.constants.census(sentence)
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

    def undominated(self, solutions: list[Solution]) -> list[Solution]:
        """Return, best first, those that beat every smaller one by more than rounding."""
        kept: list[Solution] = []
        for solution in sorted(solutions, key=lambda each: (each.size, each.fitness)):
            if not kept or max(solution.fitness, self.floor) < kept[-1].fitness * (1 - 1e-6):
                kept.append(solution)
        return kept[::-1]
