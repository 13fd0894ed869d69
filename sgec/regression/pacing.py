"""Shares the budget out between the searches, and ends a run that has nothing left to find."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgec.domains.base import Front
from sgec.regression.contest import holds_seeds, length_of, shortlist_of
from sgec.regression.judge import Candidate, Judge
from sgec.regression.refining import candidates_of, shortened
from sgec.regression.table import Table

_LONGEST_LAW = 60.0  # nats; a leading formula that is this long takes the whole budget to confirm
_MOST_CONSTANTS = 15  # in a formula that is refined during the run
_BY_CHANCE = 3.0  # standard errors of a correlation
_LEADING, _OTHER_NOISE, _SLOWEST = 2.0, 0.5, 0.1  # times a search's own pace
_LAWLIKE, _HUNTING = 0.99, 2.0  # share of the variance; times the paces of the searches for laws
_CLUELESS = 0.25  # share of the variance; a leader that explains less says nothing about which form is right


class Standing(NamedTuple):
    """What a search's favourite sentence comes to."""

    length: float = math.inf
    explained: float = 0.0  # share of the target's variance
    is_relative: bool = False  # whether its noise is
    is_solved: bool = False
    settled_at: float = math.inf  # the share of the budget after which nothing better is to be expected


class Pacer:
    """Its verdicts depend on the fronts alone, so a resumed run gets the same. What it remembers only saves work."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: dict[tuple[int, str, bool], Standing] = {}

    @np.errstate(all="ignore")
    def review(self, fronts: Sequence[Front], spent: float) -> str | list[float] | None:
        """Return why the run should end, or a factor for each search's pace."""
        with closing(Judge(self._table)) as judge:
            at_goal = [place for place, front in enumerate(fronts) if _is_at_goal(front)]
            if any(self._standing(judge, fronts, place, refine=True).is_solved for place in at_goal):
                return "solved"
            if not spent:  # the review is only for a search that has reached its goal
                return None
            standings = [self._standing(judge, fronts, place, refine=False) for place in range(len(fronts))]
            places = sorted(range(len(fronts)), key=standings.__getitem__)
            leader, first = min((self._standing(judge, fronts, place, refine=True), place) for place in places[:2])
        if leader.is_solved or spent >= leader.settled_at:
            return "solved" if leader.is_solved else "settled"
        paces = [_pace(front, standing, leader) for front, standing in zip(fronts, standings, strict=True)]
        paces[first] = _LEADING
        if leader.explained > _LAWLIKE and leader.settled_at == math.inf:  # there is a law, and it has not been found
            paces = [pace * (1 if _is_general(front) else _HUNTING) for pace, front in zip(paces, fronts, strict=True)]
        return [pace for pace, front in zip(paces, fronts, strict=True) if not holds_seeds(front)]

    def _standing(self, judge: Judge, fronts: Sequence[Front], place: int, refine: bool) -> Standing:
        front = fronts[place]
        if not front.solutions:
            return Standing()
        favourite = shortlist_of(front)[0]
        key = place, favourite.phenotype, refine
        if key not in self._known:
            fits = candidates_of(judge, front, favourite, "converge" if refine and _is_at_goal(front) else "search")
            best = min(fits, key=length_of, default=None)
            if best and refine and best.constants <= _MOST_CONSTANTS:
                *_, best = shortened(judge, best)
            self._known[key] = self._summary(judge, best) if best else Standing()
        return self._known[key]

    def _summary(self, judge: Judge, candidate: Candidate) -> Standing:
        table, y = self._table, candidate.noise.y
        goal = table.problem.goal
        if table.interpolates(candidate.tree, candidate.constants):
            return Standing()
        if not table.as_allowed(candidate.tree):
            return Standing(candidate.length, _LAWLIKE, candidate.noise.is_relative)
        predictions = judge.fitter(None).predictions(candidate.tree, candidate.values.tolist())
        residuals = (y - predictions) / candidate.misfit.deviations
        spread = (((y - y.mean()) / candidate.misfit.deviations) ** 2).sum()
        unexplained = min(float(residuals @ residuals / spread), 1.0) if spread else 0.0
        # A short formula is found early. Had it left anything but noise, longer ones would soon have gained on it.
        settled_at = (candidate.model_length / _LONGEST_LAW) ** 2 + unexplained
        if residuals @ residuals[self._neighbours] > _BY_CHANCE * (residuals @ residuals) / math.sqrt(len(y)):
            settled_at = math.inf  # noise would not be alike on rows that are alike
        is_solved = goal is not None and candidate.fitness <= goal
        return Standing(candidate.length, 1 - unexplained, candidate.noise.is_relative, is_solved, float(settled_at))

    @cached_property
    def _neighbours(self) -> NDArray[np.intp]:
        """The nearest other row to each, by the ranks of the inputs."""
        x = self._table.problem.x
        ranks = np.column_stack([np.sort(column).searchsorted(column) for column in x.T]).astype(np.float64)
        distances = (ranks**2).sum(1) - 2 * np.einsum("ik,jk->ij", ranks, ranks)  # not @, which would start threads
        np.fill_diagonal(distances, np.inf)
        return distances.argmin(1)


def _pace(front: Front, standing: Standing, leader: Standing) -> float:
    """A search for a law is slowed if it explains little, or less than the leader, or expects other noise."""
    if _is_general(front) or leader.explained < _CLUELESS:
        return 1.0
    is_alike = (front.options.get("noise") == "relative") == leader.is_relative
    promise = standing.explained * min(standing.explained / leader.explained, 1.0)
    return max(promise**2 * (1.0 if is_alike else _OTHER_NOISE), _SLOWEST)


def _is_general(front: Front) -> bool:
    """Whether its form can approximate anything, unlike that of a law."""
    return bool(front.options.get("pool"))


def _is_at_goal(front: Front) -> bool:
    goal = front.problem.goal
    return goal is not None and any(solution.fitness <= goal for solution in front.solutions)
