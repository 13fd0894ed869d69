"""A native problem whose programs are scored in other processes, or on other machines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source, load
from sgec.codegen.engine import OUTCOMES, Evaluator, engine, score_texts
from sgec.domains.base import Conclusion, Problem, Solution
from sgec.domains.callback import open_callback
from sgec.grammar.model import Grammar
from sgec.workers.calls import Fault, Loaded
from sgec.workers.farm import Farm
from sgec.workers.place import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Elsewhere(Problem):
    """Everything but the scoring of a search's programs is left to `problem`."""

    def __init__(self, problem: Problem, place: Place) -> None:
        self.problem, self.place = problem, place
        for name in ("domain", "maximise", "noisy", "cuts_off", "goal", "variables"):
            setattr(self, name, getattr(problem, name))

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        local = self.problem.open(grammar, 1, cases)
        extras, objectives = local.native().extras, local.objectives
        local.close()
        return open_callback(Farm(_Native(self.problem, grammar, cases), True, self.place), _fill, extras, objectives)

    def source(self, grammar: Grammar) -> Source:
        return self.problem.source(grammar)

    def fingerprint(self) -> str:
        return self.problem.fingerprint()

    def default_grammar(self) -> str | None:
        return self.problem.default_grammar()

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        return self.problem.default_settings(grammar)

    def conclude(self, grammar: Grammar, front: list[Solution]) -> Conclusion:
        return self.problem.conclude(grammar, front)

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        return self.problem.test_fitness(grammar, phenotypes)

    def draw(self, axes: "Axes", grammar: Grammar, phenotype: str) -> bool:
        return self.problem.draw(axes, grammar, phenotype)


@dataclass(frozen=True)
class _Native(Loaded):
    """As a batch function, gives each program's outcome and then its scores."""

    problem: Problem
    grammar: Grammar
    cases: bool

    def load(self) -> Callable[[Any], Any]:
        engine()
        load(self.problem.source(self.grammar))
        return self

    def __call__(self, texts: list[str]) -> NDArray[np.float64]:
        scores, outcomes = score_texts(self.problem, self.grammar, texts, cases=self.cases)
        return np.column_stack([outcomes, scores])


def _fill(phenotypes: list[str], results: list[Any], rows: NDArray[np.float64], outcomes: NDArray[np.uint8]) -> None:
    for at, result in enumerate(results):
        if isinstance(result, Fault):
            outcomes[at] = OUTCOMES.index(result.value)
        else:
            rows[at], outcomes[at] = result[1:], result[0]
