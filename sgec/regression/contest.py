"""Decides which of the searches' sentences are fitted and refined, the most promising first, until time runs out."""

import math
import time
from collections.abc import Iterable, Sequence

from sgec.domains.base import Front, Solution
from sgec.domains.table.fitter import Effort
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.tree import Node, terms
from sgec.regression.judge import Candidate, Judge
from sgec.regression.refining import candidates_of, shortened
from sgec.regression.sentences import plain_models, shortlist, weighted

_MOST_POOLED = 3  # formulas that are added to the leader in turn
_REFINED_ANYWAY = 40.0  # nats; refining so short a formula is quick, and it may be shown in the front
_HURRY = 0.25  # seconds; with less, every search's favourite is first taken as it is


def length_of(candidate: Candidate) -> float:
    return candidate.length


def holds_seeds(front: Front) -> bool:
    """Whether it is no search's, but holds the seeds that the grammar cannot derive, which have not been scored."""
    return front.rule is None and bool(front.solutions) and all(solution.size == 0 for solution in front.solutions)


def shortlist_of(front: Front, max_nodes: int | None = None) -> list[Solution]:
    assert isinstance(front.problem, ExpressionProblem)
    if holds_seeds(front):
        return front.solutions
    # A sentence may shrink or grow when it is simplified, so those near the limit are all tried.
    near = [each for each in front.solutions if max_nodes and max_nodes / 2 <= each.size <= 2 * max_nodes]
    return list(dict.fromkeys([*shortlist(front.solutions, len(front.problem.y)), *near]))


class Contest:
    def __init__(self, judge: Judge, seconds: float) -> None:
        self.judge, self.table = judge, judge.table
        self.deadline = time.monotonic() + seconds
        self.candidates: list[Candidate] = []  # every fit that is within the user's limits
        self.refined: list[Candidate] = []  # those of them that cannot be shortened
        self._is_hurried = seconds < _HURRY
        self._shortest = math.inf
        self._waiting: dict[Node, Candidate] = {}

    def run(self, fronts: Sequence[Front]) -> None:
        fronts = [front for front in fronts if front.solutions]
        shortlists = [shortlist_of(front, self.table.limits.max_nodes) for front in fronts]
        favourites = [(front, solutions[0]) for front, solutions in zip(fronts, shortlists, strict=True)]
        others = [(front, each) for front, solutions in zip(fronts, shortlists, strict=True) for each in solutions[1:]]
        is_pooled = any(front.options.get("pool") for front in fronts)
        self._fit(favourites, "search" if self._is_hurried else "global")
        if is_pooled:
            for tree in plain_models(self.table):
                self._enter(self.judge.assess(tree, favourites[0][1].phenotype))
        self._refine(1)
        if self._is_hurried:
            self._fit(favourites, "global")
            self._refine(1)
        self._fit(others, "restart")
        self._refine(len(self._waiting))
        if is_pooled and self.refined:
            self._pool(fronts)

    def has_time(self) -> bool:
        return not self.candidates or time.monotonic() < self.deadline

    def _fit(self, sentences: Iterable[tuple[Front, Solution]], effort: Effort) -> None:
        for front, solution in sentences:
            if self.has_time():
                self._enter(candidates_of(self.judge, front, solution, effort))

    def _enter(self, fits: Iterable[Candidate]) -> None:
        """Take one sentence's fits. Those with the same number of constants differ only in their model of the noise."""
        best: dict[int, Candidate] = {}
        for candidate in sorted(fits, key=length_of):
            self._add(candidate)
            best.setdefault(candidate.constants, candidate)
        self._waiting.update((candidate.tree, candidate) for candidate in best.values())

    def _add(self, candidate: Candidate) -> bool:
        is_allowed = self.table.as_allowed(candidate.tree) is not None
        if is_allowed:
            self.candidates.append(candidate)
            self.judge.deadline = self.deadline  # the first is fitted in full, however late
        if is_allowed and not self.table.interpolates(candidate.tree, candidate.constants):
            self._shortest = min(self._shortest, candidate.length)
        return is_allowed

    def _refine(self, most: int) -> None:
        for candidate in sorted(self._waiting.values(), key=length_of)[:most]:
            del self._waiting[candidate.tree]
            can_win = candidate.misfit.length < self._shortest  # refining can save no more than the whole formula
            if (can_win or candidate.model_length < _REFINED_ANYWAY) and self.has_time():
                self._shorten(candidate)

    def _shorten(self, candidate: Candidate) -> None:
        last = None
        for step in shortened(self.judge, candidate):
            last = step if self._add(step) else last
            if not self.has_time():
                break
        if last:
            self.refined.append(last)

    def _pool(self, fronts: Sequence[Front]) -> None:
        """Add each search's best formula to the leader, and prune the sum."""
        leader, rivals = min(self.refined, key=length_of), []
        if leader.fitness <= self.table.problem.rounding():
            return
        for front in fronts:
            sentences = {solution.phenotype for solution in front.solutions}
            own = [each for each in self.refined if each.source in sentences and each.is_editable]
            rivals += [best for best in sorted(own, key=length_of)[:1] if best is not leader]
        for rival in sorted(rivals, key=length_of)[:_MOST_POOLED]:
            if self.has_time() and leader.is_editable:
                both = self.table.simplify(weighted(terms(leader.tree) + terms(rival.tree)))
                self._enter(filter(None, [self.judge.edited(leader, both)]))
                self._refine(1)
                leader = min(self.refined, key=length_of)
