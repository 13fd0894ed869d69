"""The end of a run with fitted constants: the formula with the shortest description, and a front to go with it.

docs/architecture.md lists the stages. `Contest` runs those up to the refined candidates.
"""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from sgec.domains.base import Conclusion, Front, Solution
from sgec.errors import SettingsError
from sgec.expressions.constants import constants, filled
from sgec.expressions.printing import write
from sgec.expressions.tree import size
from sgec.regression.contest import Contest, length_of
from sgec.regression.digits import printed, scored
from sgec.regression.judge import SLOPE_ROWS, Candidate, Judge, is_numbered
from sgec.regression.refining import shortened
from sgec.regression.table import Limits, Table

_POLE, _POLE_PER_ROW = 20.0, 0.25  # nats that a formula must gain to be allowed a pole near the training rows
_CONTEST_SHARE = 0.75  # of the time; the rest is for printing and scoring the front
_MOST_IN_FRONT = 12
_LEAST_STEP = 1e-3  # the share of the error that a larger member of the front must remove


@np.errstate(all="ignore")
def conclude(whole: Table, sample: Table, fronts: Sequence[Front], seconds: float) -> Conclusion | None:
    """Formulas are refined on `sample`, and the best again on the `whole` table. None if no sentence can be fitted."""
    with closing(Judge(sample)) as on_sample, closing(Judge(whole)) as on_whole:
        contest = Contest(on_sample, seconds * _CONTEST_SHARE)
        contest.run(fronts)
        if not contest.candidates:
            return None
        judge, best = on_sample, _chosen(sample, contest.candidates)
        others = [(printed(on_sample, each), each) for each in _alternatives(contest, best)]
        if whole is not sample:
            on_sample.close()  # to save memory; it opens again if it is needed
            if fitted := _on_all_rows(on_whole, [best, *_front(contest.candidates)], contest.deadline):
                judge, best = on_whole, fitted
        solution = scored(on_whole, printed(judge, best), best)
        front = [scored(on_whole, text, candidate) for text, candidate in others]
        details = _details(judge, best)
    goal = whole.problem.goal
    is_solved = goal is not None and solution.fitness <= goal and not _interpolates(sample, best)
    return Conclusion(solution, _around(solution, front), details, is_solved)


def as_searched(table: Table, fronts: Sequence[Front], refined: Conclusion | None) -> Conclusion:
    """Return the search's best program, with the numbers that it had. `refined` is kept unless that program solves."""
    solutions = sorted(
        (each for front in fronts for each in front.solutions), key=lambda each: (each.fitness, each.size)
    )
    if table.limits != Limits():
        solutions = [each for each in solutions if table.as_allowed(table.language.read(each.phenotype))]
    goal = table.problem.goal
    if refined and (not solutions or goal is None or solutions[0].fitness > goal):
        return refined
    if not solutions:
        raise SettingsError("No formula that the search found is within the operators, max_nodes or units given.")
    if not table.language.fits:
        return Conclusion(solutions[0], solutions)
    best = table.problem.confirm(table.grammar, solutions[0])
    return Conclusion(best, [best, *(each for each in (refined.front if refined else ()) if each.size < best.size)])


def _interpolates(table: Table, candidate: Candidate) -> bool:
    return table.interpolates(candidate.tree, candidate.constants)


def _chosen(table: Table, candidates: Sequence[Candidate]) -> Candidate:
    """Return the one with the shortest description, among those that reach the goal if any does."""
    candidates = [each for each in candidates if not _interpolates(table, each)] or candidates
    goal = -math.inf if table.problem.goal is None else table.problem.goal
    ranked = sorted([each for each in candidates if each.fitness <= goal] or candidates, key=length_of)
    close = (each for each in ranked if each.length < ranked[0].length + _POLE + _POLE_PER_ROW * len(table.problem.y))
    return next((each for each in close if not table.breaks_nearby(filled(each.tree, each.values.tolist()))), ranked[0])


def _alternatives(contest: Contest, best: Candidate) -> list[Candidate]:
    """Return smaller formulas that have been refined, and larger ones that leave less unexplained."""
    table, nodes = contest.judge.table, size(best.tree)
    others = [each for each in contest.refined if size(each.tree) < nodes]
    if best.fitness > table.problem.rounding():
        others += [each for each in contest.candidates if each.misfit.length < best.misfit.length]
    return _front([each for each in others if size(each.tree) != nodes and not _interpolates(table, each)])


def _on_all_rows(judge: Judge, finalists: Sequence[Candidate], deadline: float) -> Candidate | None:
    """Fit the finalist that describes the whole table best, and refine it there."""
    table = judge.table

    def rough_length(candidate: Candidate) -> float:
        predictions = judge.fitter(None).predictions(candidate.tree, list(candidate.values))
        misfits = filter(None, (noise.misfit(predictions, candidate.constants) for noise in table.noises))
        more_digits = candidate.constants * math.log(len(predictions) / len(candidate.noise.y)) / 2
        return candidate.model_length + more_digits + min((misfit.length for misfit in misfits), default=math.inf)

    finalist = min(finalists, key=rough_length)
    alike = next((noise for noise in table.noises if noise.is_relative == finalist.noise.is_relative), table.noises[0])
    noise = replace(alike, allows_outliers=finalist.noise.allows_outliers)
    fitted = judge.fit(finalist.tree, list(finalist.values), finalist.source, noise, noise.first_weights)
    if not fitted or time.monotonic() > deadline:
        return fitted
    for step in shortened(judge, fitted):
        fitted = step if table.as_allowed(step.tree) else fitted
        if time.monotonic() > deadline:
            break
    return fitted


def _front(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return some of those that are more accurate than every smaller one, from the smallest to the largest."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: (size(each.tree), each.fitness)):
        if not front or candidate.fitness < front[-1].fitness - _LEAST_STEP * abs(front[-1].fitness):
            front.append(candidate)
    places = np.linspace(0, len(front) - 1, min(len(front), _MOST_IN_FRONT)).round().astype(int)
    return [front[at] for at in places]


def _around(best: Solution, others: Sequence[Solution]) -> list[Solution]:
    """Return the best with the smaller formulas that are less accurate and the larger that are more so."""
    front: list[Solution] = []
    for solution in sorted([best, *others], key=lambda each: (each.size, each.fitness)):
        is_in_order = (solution.size < best.size) == (solution.fitness > best.fitness) and solution.size != best.size
        if solution is best or (is_in_order and solution.fitness < (front[-1].fitness if front else math.inf)):
            front.append(solution)
    return front[::-1]


def _details(judge: Judge, best: Candidate) -> dict[str, Any]:
    values = best.values.tolist()
    if best.is_editable and len(best.noise.y) > SLOPE_ROWS:
        errors = np.sqrt(best.precision.covariance.diagonal()).tolist()
    else:
        errors = judge.fitter(best.weights).standard_errors(best.tree, values)
    rows: dict[object, dict[str, Any]] = {}
    for at, (node, value, error) in enumerate(zip(constants(best.tree), values, errors, strict=True)):
        name = write(node) if is_numbered(node) else "c"
        rows.setdefault(node if is_numbered(node) else at, {"name": name, "value": value, "standard_error": error})
    is_exact = best.fitness <= judge.table.problem.rounding()
    details = {} if best.noise.own_length else {"noise": "none" if is_exact else best.noise.name(best.misfit.outliers)}
    return details | {"description_length": float(best.length), "constants": list(rows.values())}
