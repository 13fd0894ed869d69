"""A native problem whose programs are scored in other processes, or on other machines."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import load
from sgec.codegen.engine import OUTCOMES, Evaluator, engine, score_texts
from sgec.codegen.watchdog import watchdog
from sgec.domains.base import Problem
from sgec.domains.callback import Sampled, open_callback
from sgec.grammar.model import Grammar
from sgec.workers.calls import Fault, Loaded
from sgec.workers.placement import Placement
from sgec.workers.scorer import ParallelScorer


@Problem.register
@dataclass
class RemoteProblem:
    """Everything but the scoring of a search's programs is left to `problem`."""

    problem: Problem
    place: Placement

    def __getattr__(self, name: str) -> Any:
        if name == "problem" or name.startswith("__"):  # pickle asks before there is a problem
            raise AttributeError(name)
        return getattr(self.problem, name)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        with closing(self.problem.open(grammar, 1, cases)) as local:
            extras, objectives, samples = local.native().extras, local.objectives, local.samples
        scorer = ParallelScorer(_Native(self.problem, grammar, cases), True, self.place)
        evaluator = open_callback(scorer, _fill, extras, objectives)
        evaluator.samples = samples
        return evaluator

    def with_vectors(self, first_phenotypes: Callable[[], list[str]]) -> "RemoteProblem":
        return RemoteProblem(self.problem.with_vectors(first_phenotypes), self.place)

    def for_search(self, options: Mapping[str, Any]) -> "RemoteProblem":
        return RemoteProblem(self.problem.for_search(options), self.place)

    def parts(self) -> list["RemoteProblem"]:
        return [RemoteProblem(part, self.place) for part in self.problem.parts()]


@dataclass(frozen=True)
class _Native(Loaded):
    """As a batch function, gives each program's outcome and then its scores."""

    problem: Problem
    grammar: Grammar
    cases: bool

    def load(self) -> Callable[[Any], Any]:
        watchdog().lib.watch_quietly()
        engine()
        load(self.problem.source(self.grammar))
        return self

    def __call__(self, texts: list[str]) -> NDArray[np.float64]:
        sample = texts[0].cases if isinstance(texts[0], Sampled) else None
        scores, outcomes = score_texts(self.problem, self.grammar, texts, cases=self.cases, sample=sample)
        return np.column_stack([outcomes, scores])


def _fill(phenotypes: list[str], results: list[Any], rows: NDArray[np.float64], outcomes: NDArray[np.uint8]) -> None:
    for at, result in enumerate(results):
        if isinstance(result, Fault):
            outcomes[at] = OUTCOMES.index(result.value)
        else:
            rows[at], outcomes[at] = result[1:], result[0]
