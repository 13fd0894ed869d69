"""Shares the budget out between the searches, and ends a run that has nothing left to find."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sgec.domains.base import Front
from sgec.regression.contest import length_of, shortlist_of
from sgec.regression.judge import Judge
from sgec.regression.refining import candidates_of, shortened
from sgec.regression.table import Table

_FIRST_REVIEW = 0.01  # share of the budget; until then only a search that reaches its goal is looked at
_LONGEST_LAW = 80.0  # nats; a leading formula that is this long takes the whole budget to confirm
_LEADING, _OTHER_NOISE = 2.0, 0.5  # times a search's own pace


class Standing(NamedTuple):
    """The shortest description that a search's favourite sentence leads to."""

    length: float = math.inf
    model_length: float = math.inf
    unexplained: float = 1.0  # share of the target's variance
    is_relative: bool = False  # whether its noise is
    is_solved: bool = False


Standings = dict[tuple[int, str], Standing]  # by the search's place and the sentence


@np.errstate(all="ignore")
def review(table: Table, fronts: Sequence[Front], spent: float, known: Standings) -> str | list[float] | None:
    """Return why the run should end, or a factor for each search's pace. `known` only saves work."""
    at_goal = [front for front in fronts if _is_at_goal(front)]
    if spent < _FIRST_REVIEW and not at_goal:
        return None
    standings: list[Standing] = []
    with closing(Judge(table)) as judge:
        for place, front in enumerate(fronts):
            favourites = shortlist_of(front)[:1]
            key = place, favourites[0].phenotype if favourites else ""
            if favourites and key not in known and (spent >= _FIRST_REVIEW or front in at_goal):
                known[key] = _standing(judge, front)
            standings.append(known.get(key, Standing()) if spent >= _FIRST_REVIEW or front in at_goal else Standing())
    leader = min(standings)
    if any(standing.is_solved for standing in standings):
        return "solved"
    if spent < _FIRST_REVIEW or leader.length == math.inf:
        return None
    # A short formula is found early. Had it left anything but noise, longer ones would have gained on it by now.
    if spent >= (leader.model_length / _LONGEST_LAW) ** 2 + leader.unexplained:
        return "settled"
    return [_pace(front, standing, leader) for front, standing in zip(fronts, standings, strict=True)]


def _is_at_goal(front: Front) -> bool:
    goal = front.problem.goal
    return goal is not None and any(solution.fitness <= goal for solution in front.solutions)


def _standing(judge: Judge, front: Front) -> Standing:
    table = judge.table
    fits = candidates_of(judge, front, shortlist_of(front)[0], "search")
    if not fits:
        return Standing()
    *_, best = shortened(judge, min(fits, key=length_of))
    if not table.as_allowed(best.tree) or best.constants >= table.distinct_rows:
        return Standing()
    y, goal = best.noise.y, table.problem.goal
    weights = 1 / best.misfit.deviations**2
    residuals = y - judge.fitter(None).predictions(best.tree, best.values.tolist())
    unexplained = np.average(residuals**2, weights=weights) / np.average((y - y.mean()) ** 2, weights=weights)
    is_solved = goal is not None and best.fitness <= goal
    return Standing(
        best.length, best.model_length, float(np.nan_to_num(unexplained)), best.noise.is_relative, is_solved
    )


def _pace(front: Front, standing: Standing, leader: Standing) -> float:
    if standing is leader:
        return _LEADING
    return 1.0 if (front.options.get("noise") == "relative") == leader.is_relative else _OTHER_NOISE
