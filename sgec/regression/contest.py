"""Decides which of the searches' sentences are fitted and refined, the most promising first, until time runs out."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sgec.domains.base import Front, Solution
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.tree import Node, apply
from sgec.regression.judge import Candidate, Judge
from sgec.regression.refining import candidates_of, shortened
from sgec.regression.sentences import plain_models, shortlist, weighted

_MOST_POOLED = 3
_REFINED_ANYWAY = 40.0  # nats; refining so short a formula is quick, and it may be shown in the front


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


@dataclass
class Contest:
    judge: Judge
    deadline: float  # on the clock of time.monotonic
    candidates: list[Candidate] = field(default_factory=list)  # every fit that is within the user's limits
    refined: list[Candidate] = field(default_factory=list)  # those that cannot be shortened
    _shortest: float = math.inf
    _waiting: dict[Node, Candidate] = field(default_factory=dict)

    def run(self, fronts: Sequence[Front]) -> None:
        shortlists = [(front, shortlist_of(front, self.judge.table.limits.max_nodes)) for front in fronts]
        for front, solutions in shortlists:
            if solutions and self._has_time():
                self._enter(candidates_of(self.judge, front, solutions[0], "global"))
        self._refine(1)
        source = next(solutions[0].phenotype for _, solutions in shortlists if solutions)
        is_pooled = any(front.options.get("pool") for front in fronts)
        for tree in plain_models(self.judge.table) if is_pooled else ():
            self._enter(self.judge.assess(tree, source))
        for front, solutions in shortlists:
            for solution in solutions[1:]:
                if self._has_time():
                    self._enter(candidates_of(self.judge, front, solution, "restart"))
        self._refine(len(self._waiting))
        if is_pooled and self.refined:
            self._pool([{solution.phenotype for solution in front.solutions} for front in fronts])

    def _pool(self, sentences: Sequence[set[str]]) -> None:
        """Add each search's best formula to the leader, and prune the sum."""
        table, leader = self.judge.table, min(self.refined, key=length_of)
        if leader.fitness <= table.problem.rounding():
            return
        rivals = [
            min((each for each in self.refined if each.source in own), key=length_of, default=leader)
            for own in sentences
        ]
        for rival in sorted(set(rivals) - {leader}, key=length_of)[:_MOST_POOLED]:
            if self._has_time() and leader.is_editable and rival.is_editable:
                both = table.simplify(apply("add", weighted(leader.tree), weighted(rival.tree)))
                self._enter(filter(None, [self.judge.edited(leader, both)]))
                self._refine(1)
                leader = min(self.refined, key=length_of)

    def _add(self, candidate: Candidate) -> None:
        if self.judge.table.as_allowed(candidate.tree):
            self.candidates.append(candidate)
            self._shortest = min(self._shortest, candidate.length)

    def _has_time(self) -> bool:
        return not self.candidates or time.monotonic() < self.deadline

    def _enter(self, fits: Iterable[Candidate]) -> None:
        """Take one sentence's fits. Those with the same number of constants differ only in their model of the noise."""
        best: dict[int, Candidate] = {}
        for candidate in sorted(fits, key=length_of):
            self._add(candidate)
            best.setdefault(candidate.constants, candidate)
        self._waiting.update((candidate.tree, candidate) for candidate in best.values())

    def _refine(self, most: int) -> None:
        for candidate in sorted(self._waiting.values(), key=length_of)[:most]:
            del self._waiting[candidate.tree]
            # Refining can save no more than the whole formula.
            can_win = candidate.misfit.length < self._shortest
            if (can_win or candidate.model_length < _REFINED_ANYWAY) and (self._has_time() or not self.refined):
                for step in shortened(self.judge, candidate):
                    self._add(step)
                    if not self._has_time():
                        break
                self.refined += [step] if self.judge.table.as_allowed(step.tree) else []
