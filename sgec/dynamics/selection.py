"""The choice of a system: the one that takes the fewest nats to describe, together with what its solution misses.

    length = nats for the terms + nats for the constants' digits + trust * nats for the residuals

Each state is first taken alone, with the others as known inputs. Then the search changes one equation of the whole
system at a time. Both begin with the data in short pieces, and go on to longer ones.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sgec.dynamics.observations import Array, Observations
from sgec.dynamics.proposals import Proposer
from sgec.dynamics.shooting import Fit, Linearisation, Shooting
from sgec.dynamics.smoothing import Smoothed, resmoothed, size_of
from sgec.dynamics.terms import Library, shape_of, split_sign
from sgec.expressions.tree import Node, factors, sum_of, terms

System = tuple[Node, ...]
Start = tuple[System, Array]  # with states, rows by states, that its solution is near

_PIECE_ROWS = (4, 12, 40)  # and then three times as many, up to a whole trajectory
_SHARE_ALONE = 0.4  # of the time, if that is limited
_LENGTHS_ALONE = 2  # of piece, for a state alone
_ROUNDS, _ROUNDS_AGAIN = 5, 2  # over all equations, for one length of piece; and in a second pass
_PROPOSALS, _PROPOSALS_ALONE = 8, 24  # that are integrated, for one equation in one round
_POOR = 6.0  # nats by which a fit is behind the best, if it may be a false minimum
_RETRIED, _TRIES = 6, 2  # equations of one state that did well before; and fits of one system
_CARRIED = 4  # systems, from one length of piece to the next
_LEAST_TRUST, _FEWEST_TRUSTED = 0.1, 15  # a share of the rows, and a number of them
_CHANCE_CORRELATION = 0.15  # between neighbouring residuals
_LOST_TRACK, _CLOSE = (
    1.5,
    0.03,
)  # longer pieces are given up if they make the errors so many times larger, and not small


@dataclass(frozen=True, eq=False)
class Candidates:
    """What one state's search found."""

    equations: Sequence[Node]  # the most promising first
    library: Library  # has no terms if the grammar offers none


@dataclass(frozen=True, eq=False)
class Judged:
    fit: Fit
    price: float  # nats for the terms and the digits


class Ranking:
    """The systems that were fitted to one cutting of the data."""

    def __init__(self, shooting: Shooting, candidates: Sequence[Candidates]) -> None:
        self.shooting, self._candidates = shooting, candidates
        self._judged: dict[object, Judged] = {}
        self._tries = Counter[object]()
        self.trust = 1.0

    def length(self, judged: Judged) -> float:
        return judged.price + self.trust * judged.fit.misfit

    def ranked(self) -> list[Judged]:
        return sorted(self._judged.values(), key=self.length)

    def carried(self) -> list[Start]:
        """Return the systems to go on from: the best few, and the most accurate."""
        ranked = self.ranked()
        chosen = [*ranked[:_CARRIED], min(ranked, key=lambda each: each.fit.misfit)]
        return [(judged.fit.equations, self.shooting.solution(judged.fit)) for judged in chosen]

    def consider(self, system: System, near: Array) -> None:
        """Fit a system. One that has been fitted already gets another try only if its fit was poor."""
        key = tuple(map(_shapes, system))
        best = min(map(self.length, self._judged.values()), default=math.inf)
        self._tries[key] += 1
        if self._tries[key] > _TRIES or (key in self._judged and self.length(self._judged[key]) < best + _POOR):
            return
        price = sum(
            own.library.price(term)
            for own, equation in zip(self._candidates, system, strict=True)
            for term in terms(equation)
        )
        fit = self.shooting.polished(system, near, bound=(best - price) / self.trust)
        if not fit or not (line := Linearisation.around(self.shooting, fit)):
            return
        if key not in self._judged or fit.misfit < self._judged[key].fit.misfit - 1:
            if all(fit.misfit < other.fit.misfit for other in self._judged.values()):
                self.trust = _trust(fit)
            self._judged[key] = Judged(fit, price + line.digits_length())


def _trust(fit: Fit) -> float:
    """Return the share of the residuals that are independent. Those of a solver, or of a missing cause, are smooth."""
    residuals = fit.residuals / size_of(fit.residuals)
    correlation = max(float(np.mean(residuals[1:] * residuals[:-1])) - _CHANCE_CORRELATION, 0)
    return min(max((1 - correlation) / (1 + correlation), _LEAST_TRUST, _FEWEST_TRUSTED / len(residuals)), 1)


def select(
    data: Observations, smoothed: Smoothed, names: Sequence[str], candidates: Sequence[Candidates], deadline: float
) -> Ranking | None:
    """Return the systems on the longest pieces that one of them can follow, or None if none has a solution."""
    lengths = piece_lengths(data)
    if len(candidates) > 1:
        now = time.monotonic()
        each = (deadline - now) * _SHARE_ALONE / len(candidates)
        candidates = [
            _alone(data, smoothed, names, at, own, now + (at + 1) * each) for at, own in enumerate(candidates)
        ]
    selection = _Selection(candidates, deadline)
    first = selection.run(data, smoothed, names, lengths, selection.first_systems(smoothed))
    if not first or len(first.shooting.first_rows) == len(data.starts) or time.monotonic() > deadline:
        return first
    # Where the states change fast, the smoother may have misled the search. The best system so far is a better one.
    smoothed = resmoothed(smoothed, data, first.shooting.solution(first.ranked()[0].fit))
    selection.rounds = _ROUNDS_AGAIN
    second = selection.run(data, smoothed, names, lengths, first.carried())
    return second if second and len(second.shooting.first_rows) <= len(first.shooting.first_rows) else first


def _alone(
    data: Observations, smoothed: Smoothed, names: Sequence[str], state: int, own: Candidates, deadline: float
) -> Candidates:
    """Put first the equations that best give one state from the others' smoothed values."""
    others = np.hstack([np.delete(smoothed.values, state, axis=1), data.inputs])
    data = replace(data, states=data.states[:, [state]], inputs=others)
    smoothed = replace(smoothed, values=smoothed.values[:, [state]], deviations=smoothed.deviations[:, [state]])
    names = [names[state], *names[:state], *names[state + 1 :]]
    selection = _Selection([own], deadline)
    lengths = piece_lengths(data)[:_LENGTHS_ALONE]
    ranking = selection.run(data, smoothed, names, lengths, selection.first_systems(smoothed))
    best = [judged.fit.equations[0] for judged in ranking.ranked()[:_RETRIED]] if ranking else []
    return replace(own, equations=[*best, *own.equations])


class _Selection:
    def __init__(self, candidates: Sequence[Candidates], deadline: float) -> None:
        self._candidates, self._deadline = candidates, deadline
        self.rounds = _ROUNDS
        self._proposers = [
            Proposer(own.library, [term for equation in own.equations for term in terms(equation)])
            for own in candidates
        ]
        # Each state's equations by their shapes, with the constants that they last had. The latest to do well are last.
        self._known = [{_shapes(each): each for each in reversed(own.equations)} for own in candidates]

    def run(
        self, data: Observations, smoothed: Smoothed, names: Sequence[str], lengths: list[int], systems: list[Start]
    ) -> Ranking | None:
        shorter = None
        for rows in lengths:
            error = min(shorter.ranked()[0].fit.errors.min(), _CLOSE) if shorter else _CLOSE
            ranking = Ranking(Shooting(data, smoothed, names, rows, error), self._candidates)
            for system, near in shorter.carried() if shorter else systems:
                if not ranking.ranked() or time.monotonic() < self._deadline:
                    ranking.consider(system, near)
            if not ranking.ranked():
                break
            self._improve(ranking)
            self._remember(ranking)
            if shorter and _has_lost_track(ranking.ranked()[0].fit, shorter.ranked()[0].fit):
                break
            shorter = ranking
        return shorter

    def first_systems(self, smoothed: Smoothed) -> list[Start]:
        return [
            (tuple(own.equations[min(rank, len(own.equations) - 1)] for own in self._candidates), smoothed.values)
            for rank in (*range(_CARRIED), -1)
        ]

    def _improve(self, ranking: Ranking) -> None:
        count = len(self._candidates)
        unchanged = 0
        for turn in range(self.rounds * count):
            best, state = ranking.ranked()[0], turn % count
            system, near = best.fit.equations, ranking.shooting.solution(best.fit)
            if time.monotonic() > self._deadline:
                return
            for equation in self._alternatives(ranking, best.fit, state):
                if time.monotonic() > self._deadline:
                    return
                ranking.consider((*system[:state], equation, *system[state + 1 :]), near)
            unchanged = unchanged + 1 if ranking.ranked()[0] is best else 0
            if unchanged == count:
                break

    def _remember(self, ranking: Ranking) -> None:
        for judged in reversed(ranking.ranked()[: _RETRIED * len(self._known)]):
            for known, equation in zip(self._known, judged.fit.equations, strict=True):
                known.pop(_shapes(equation), None)
                known[_shapes(equation)] = equation

    def _alternatives(self, ranking: Ranking, fit: Fit, state: int) -> Iterator[Node]:
        known = list(reversed(self._known[state].values()))
        if not self._candidates[state].library.terms:
            yield from known
            present = terms(fit.equations[state])
            for at, term in enumerate(present):
                if _has_own_weight(term):
                    yield sum_of(present[:at] + present[at + 1 :])
            return
        if line := Linearisation.around(ranking.shooting, fit):
            count = _PROPOSALS if len(self._candidates) > 1 else _PROPOSALS_ALONE
            yield from islice(self._proposers[state].proposals(line, state, ranking.trust), count)
        yield from known[:_RETRIED]  # the linearisation cannot see an equation that behaves very differently


def _shapes(equation: Node) -> frozenset[Node]:
    return frozenset(map(shape_of, terms(equation)))


def _has_own_weight(term: Node) -> bool:
    return any(part.op == "tuned" and not part.spelling and power > 0 for part, power in factors(split_sign(term)[1]))


def piece_lengths(data: Observations) -> list[int]:
    longest = max(rows.stop - rows.start for rows in data.trajectories)
    lengths = list(_PIECE_ROWS)
    while lengths[-1] < longest:
        lengths.append(3 * lengths[-1])
    return [*(rows for rows in lengths if 2 * rows < longest), longest]


def _has_lost_track(longer: Fit, shorter: Fit) -> bool:
    return bool(((longer.errors > _LOST_TRACK * shorter.errors) & (longer.errors > _CLOSE)).any())
