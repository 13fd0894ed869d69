"""Prints a formula with no more digits than the data can tell apart, and scores that text."""

import math

from sgec.domains.base import Solution
from sgec.expressions.constants import filled
from sgec.expressions.printing import write
from sgec.regression.judge import Candidate, Judge

_DIGITS = (3, 4, 5, 6, 8, 10, 12, 14, 17)
_OWN_MODEL_DIGITS = 10  # at least
_UNNOTICED = 0.25  # nats; this moves no constant by as much as its standard error


def printed(judge: Judge, candidate: Candidate) -> str:
    """`judge` has the rows that the candidate was fitted to."""
    table, values = judge.table, candidate.values.tolist()
    goal = -math.inf if table.problem.goal is None else table.problem.goal
    for digits in _DIGITS:
        if digits < _OWN_MODEL_DIGITS and not candidate.is_editable:
            continue
        tree = filled(candidate.tree, values, digits)
        text = write(table.as_allowed(tree) or tree)
        misfit = candidate.noise.misfit(judge.fitter(None).predictions(text, []), candidate.constants)
        is_as_good = misfit and misfit.length <= candidate.misfit.length + _UNNOTICED
        if is_as_good and (candidate.fitness > goal or scored(judge, text, candidate).fitness <= goal):
            break
    return text


def scored(judge: Judge, text: str, candidate: Candidate) -> Solution:
    """Return a printed formula with the fitness of its text, on the judge's rows."""
    ((fitness, size),) = judge.fitter(None).score([text])
    solution = Solution(text, fitness, int(size) if size < math.inf else 0, source=candidate.source)
    problem = judge.table.problem
    return problem.confirm(judge.table.grammar, solution) if problem.precision == "float32" else solution
