"""Prints a formula with no more digits than the data can tell apart, and scores that text."""

import math

from sgec.domains.base import Solution
from sgec.expressions.constants import filled
from sgec.expressions.printing import write
from sgec.regression.judge import Candidate, Judge

_DIGITS = (4, 5, 6, 8, 10, 12, 14, 17)
_UNNOTICED = 1e-4  # the share by which rounding may raise the error
_UNNOTICED_NATS = 0.02  # this moves no constant by more than a fifth of its standard error
_OWN_MODEL_DIGITS = 10  # at least


def printed(judge: Judge, candidate: Candidate) -> Solution:
    """The fitness is that of the text, on all the rows of the judge's table."""
    table, fitter, values = judge.table, judge.fitter(None), candidate.values.tolist()
    goal = -math.inf if table.problem.goal is None else table.problem.goal
    exact = _scored(judge, candidate, _DIGITS[-1])
    worst = max(exact.fitness + _UNNOTICED * abs(exact.fitness), table.problem.rounding() / 10)
    worst = min(worst, goal) if exact.fitness <= goal else worst
    is_fitted_here = len(candidate.noise.y) == len(table.problem.y)
    for digits in _DIGITS[:-1] if values else ():
        if digits < _OWN_MODEL_DIGITS and not candidate.is_editable:
            continue
        solution = _scored(judge, candidate, digits)
        if solution.fitness > worst:
            continue
        # The error may not notice the small rows, on which relative noise is small too.
        misfit = is_fitted_here and candidate.noise.misfit(
            fitter.predictions(solution.phenotype, []), candidate.constants
        )
        if not is_fitted_here or (misfit and misfit.length <= candidate.misfit.length + _UNNOTICED_NATS):
            return solution
    return exact


def _scored(judge: Judge, candidate: Candidate, digits: int) -> Solution:
    tree = filled(candidate.tree, candidate.values.tolist(), digits)
    text = write(judge.table.as_allowed(tree) or tree)
    ((fitness, size),) = judge.fitter(None).score([text])
    return Solution(text, fitness, int(size) if size < math.inf else 0, source=candidate.source)
