"""The end of a run with fitted constants: the choice of one formula to report."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sgec.codegen.engine import score_texts
from sgec.domains.base import Conclusion, Solution
from sgec.errors import DataError
from sgec.grammar.model import Grammar
from sgec.regression.pricing import Pricing
from sgec.regression.refining import Refiner
from sgec.regression.safety import has_pole, nearby_rows, rows_behind

if TYPE_CHECKING:
    from sgec.domains.table.problem import ExpressionProblem

_ROW_WORTH = 7.0  # the most of a formula's price which the gain on one row can pay
_CLEAR_LEAD, _FEW_ROWS = 1.5, 2.0  # an error so many times smaller needs only so many rows behind it
_ENOUGH = 1e-5  # of the target's spread: short of an exact formula, more accuracy is not worth more nodes
_SAMPLE, _POLE_ROWS = 16_384, 5000  # rows


def conclude(problem: "ExpressionProblem", grammar: Grammar, front: list[Solution]) -> Conclusion:
    """Refine the search's best sentences, print them with their numbers, and choose the one to report."""
    with problem.fitter(grammar) as whole, problem.fitter(grammar, problem.open_sample(grammar, _SAMPLE)) as sample:
        pricing = Pricing(problem, whole.constants, max(problem.rounding(), 1e-300))
        printer = Refiner(whole, pricing, problem.has_powers(grammar))
        refiner = printer if len(problem.y) <= _SAMPLE else replace(printer, fitter=sample)
        formulas = printer.printed(refiner.refined(front))
    if not formulas:
        return Conclusion(front[0], front)
    steady = credible = formulas
    if not len(problem.class_values):
        with np.errstate(all="ignore"):
            steady = _steady(pricing, grammar, formulas) or formulas
            credible = _earned(pricing, grammar, steady)
    solved = [each for each in formulas if problem.goal is not None and each.fitness <= problem.goal]
    best = min(solved, key=pricing.cost) if solved else _chosen(pricing, grammar, credible)
    rivals = [each for each in steady if each.size > best.size or each.fitness > best.fitness]
    kept = [each for each in pricing.undominated(rivals) if (each.size < best.size) == (each.fitness > best.fitness)]
    return Conclusion(best, sorted([best, *kept], key=lambda each: each.fitness))


def _steady(pricing: Pricing, grammar: Grammar, formulas: list[Solution]) -> list[Solution]:
    """Keep the formulas that do not swing between the training rows, or just beyond them, as others need not."""
    texts, parts = [each.phenotype for each in formulas], nearby_rows(pricing.problem.x, pricing.problem.y)
    on, between, beyond = (np.array(pricing.problem.errors_on(grammar, texts, *rows)) for rows in parts)
    allowed_between = 1.5 * np.maximum(on, between.min())
    allowed_beyond = 2 * np.maximum(on, max(beyond.min(), np.std(parts[0][1]) / 2))
    passes = (between <= allowed_between) & (beyond <= allowed_beyond)
    return [each for each, is_steady in zip(formulas, passes, strict=True) if is_steady]


def _earned(pricing: Pricing, grammar: Grammar, formulas: list[Solution]) -> list[Solution]:
    """Keep the formulas whose gain over each simpler one is spread over enough rows.

    The cost trusts errors to be normal. When they are not, one outlier pays for a term that explodes beside it.
    """
    if len(pricing.problem.y) > _SAMPLE:  # every error would take too much memory, and a sample could miss a rare group
        return formulas
    errors = score_texts(pricing.problem, grammar, [each.phenotype for each in formulas], cases=True)[0][:, 2:]
    errors /= errors.max()  # so that their squares cannot overflow
    errors **= 1 if pricing.problem.metric in ("mae", "sae") else 2
    prices, fitnesses = np.array([(pricing.price(each)[0], each.fitness) for each in formulas]).T
    kept = []
    for at, formula in enumerate(formulas):
        simpler = prices < prices[at]
        needed = (prices[at] - prices[simpler]) / _ROW_WORTH
        needed = np.where(fitnesses[simpler] < _CLEAR_LEAD * formula.fitness, needed, np.minimum(needed, _FEW_ROWS))
        if not (rows_behind(errors[simpler] - errors[at]) < needed).any():
            kept.append(formula)
    return kept


def _chosen(pricing: Pricing, grammar: Grammar, formulas: list[Solution]) -> Solution:
    """Take the cheapest without a pole, unless a pole explains the data ten times better."""
    enough = replace(pricing, floor=max(pricing.floor, pricing.problem.error_of(_ENOUGH)))
    ranked, rows = sorted(formulas, key=enough.cost), pricing.problem.x[:: 1 + len(pricing.problem.x) // _POLE_ROWS]
    for each in ranked:
        if enough.cost(each) > enough.cost(ranked[0]) + math.log(10):
            break
        try:
            if not has_pole(pricing.problem.formula(each.phenotype, grammar), rows):
                return each
        except DataError:  # too deep for Python to read
            continue
    return ranked[0]
