"""Islands that breed in other processes or on a cluster, from one migration to the next.

A worker returns the island's state after each generation. The run steps through those states as if it had bred them,
so its history, its callback and its result are those of a run in one process.
"""

import math
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import Evaluator, ThreadPool
from sgec.codegen.exchange import Genomes
from sgec.domains.base import Problem
from sgec.domains.remote import RemoteProblem
from sgec.errors import FitnessError
from sgec.evolution.search import Search, open_evaluator
from sgec.grammar.model import Grammar
from sgec.module import Module
from sgec.workers.pool import Pool, result_of
from sgec.workers.process import Crashed, Worker

MOST_AHEAD = 50  # generations in one task, whose states are all held at once

State = dict[str, Any]


@dataclass(frozen=True)
class _Island:
    """What a worker needs to open a search."""

    grammar: Grammar
    module: Module
    problem: Problem
    settings: Mapping[str, Any]


class IslandWorkers:
    """The workers of a run's islands. They start at the first task."""

    def __init__(self) -> None:
        self.islands: list[_Island] = []
        self._pool: Pool | None = None
        self._pending: list[Future[Any]] = []

    def submit(self, problem: RemoteProblem, *arguments: Any) -> Future[list[State]]:
        self._pool = self._pool or Pool(self.islands, problem.place)
        self._pending.append(self._pool.submit(_breed_at, *arguments))
        return self._pending[-1]

    def wait(self, deadline: float) -> bool:
        """Wait for every island, so that Ctrl-C finds them all at one generation. False if the time ran out."""
        timeout = None if deadline == math.inf else max(0, deadline - time.monotonic())
        self._pending = list(wait(self._pending, timeout).not_done)
        return not self._pending

    def close(self) -> None:
        if self._pool:
            self._pool.close()


class RemoteIsland(Search):
    """Its first generation, and one that a limit will break off, are bred here and only scored by the workers."""

    problem: Any  # a RemoteProblem

    def __init__(
        self,
        module: Module,
        problem: Problem,
        settings: Mapping[str, Any],
        evaluator: Evaluator,
        pool: ThreadPool,
        grammar: Grammar,
        workers: IslandWorkers,
    ) -> None:
        super().__init__(module, problem, settings, evaluator, pool)
        self._workers, self._number = workers, len(workers.islands)
        workers.islands.append(_Island(grammar, module, problem.local(), {**settings, "threads": 1}))
        self._task: Future[list[State]] | None = None
        self._ahead: deque[State] = deque()
        self._start: State = {}  # from which the worker bred
        self._steps_without_memories = 0  # taken since then: only the last state of a task has them
        self._deadline = math.inf

    def expect(self, generations: int, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        if generations > 0 and self.tally.generations and not self._task and not self._ahead:
            self._start = self.state()
            self._task = self._submit(min(generations, MOST_AHEAD))

    def generation(self, evaluations: float = math.inf) -> str | None:
        if self._task:
            if not self._workers.wait(self._deadline):
                return "time"
            self._ahead, self._task = deque(result_of(self._task)), None
        if not self._ahead or self._ahead[0]["tally"]["evaluations"] - self.tally.evaluations >= evaluations:
            self._leave_course()
            return super().generation(evaluations)
        self.tally.generation_incomplete = True
        self.restore(self._ahead.popleft(), finished=False)
        self._steps_without_memories = self._steps_without_memories + 1 if self._ahead else 0
        self.tally.generation_incomplete = False
        return None

    def state(self, memories: bool = True) -> State:
        if memories and self._steps_without_memories:  # the worker repeats those steps, which the seed fixes
            self.restore(result_of(self._submit(self._steps_without_memories))[-1], finished=False)
        return super().state(memories)

    def restart(self) -> None:
        self._leave_course()
        super().restart()

    def correct_best(self, fitness: float) -> None:
        self._leave_course()
        super().correct_best(fitness)

    def receive(self, genomes: Genomes, scores: NDArray[np.float64]) -> None:
        self._leave_course()
        super().receive(genomes, scores)

    def _leave_course(self) -> None:
        """The search is about to change in a way that the worker did not know of, so what lies ahead is void."""
        if self._steps_without_memories:
            self.state()
        self._task, self._ahead, self._steps_without_memories = None, deque(), 0

    def _submit(self, generations: int) -> Future[list[State]]:
        return self._workers.submit(self.problem, self._number, self._start, generations, self.engine.limits.goal)


def _breed_at(worker: Worker, *arguments: Any) -> list[State]:
    try:
        return worker.call(_breed, *arguments)
    except Crashed:
        raise FitnessError("An island's process died. If programs can crash it, give the run a time_limit.") from None


def _breed(islands: list[_Island], number: int, start: State, generations: int, goal: float) -> list[State]:
    island = islands[number]
    evaluator = open_evaluator(island.grammar, island.problem, island.settings)
    search = Search(island.module, island.problem, island.settings, evaluator)
    with closing(search.engine):
        search.restore(start, finished=False)
        search.engine.limits.goal = goal
        states = []
        for left in reversed(range(generations)):
            search.generation()
            states.append(search.state(memories=not left))
        return states
