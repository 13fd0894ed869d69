"""What a run reports."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sgec.domains.base import Problem, Solution
from sgec.files import FilePath
from sgec.module import Module


@dataclass(frozen=True, eq=False)
class Result:
    phenotype: str
    fitness: float
    solved: bool
    generations: int  # bred, after the first population
    individuals: int  # created or bred
    evaluations: int  # programs actually run
    seconds: float
    seed: int
    size: int
    representation: str
    stopped: str  # solved, generations, time, evaluations, exhausted, callback or interrupted
    invalid: int  # individuals without a phenotype
    malformed: int  # evaluations of text that is not a program
    timed_out: int
    crashed: int
    details: dict[str, Any]  # what the domain adds, such as test_fitness; each is an attribute too
    front: list[Solution] = field(repr=False)  # best first
    genotype: list[Any] = field(repr=False)
    # One record for each generation: generation, individuals, evaluations, best (so far), mean_fitness,
    # mean_size and seconds.
    history: np.recarray[Any, Any] = field(repr=False)
    settings: dict[str, Any] = field(repr=False)
    module: Module = field(repr=False)
    problem: Problem = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["details"][name]
        except KeyError:
            raise AttributeError(f"A result has no {name!r}.") from None

    def as_json(self) -> dict[str, Any]:
        """Return the result as JSON values. A number that is not finite is None."""
        bulky = {"details", "front", "genotype", "history", "settings", "module", "problem"}
        values = {name: value for name, value in vars(self).items() if name not in bulky}
        front = [{name: value for name, value in vars(one).items() if value not in (None, ())} for one in self.front]
        return as_plain({**values, **self.details, "front": front})

    def plot(self, path: FilePath) -> None:
        """Draw the fitness curve, and what the best program does."""
        from sgec.evolution.plot import plot_run

        plot_run(self.history, self.problem, self.module.grammar, self.phenotype, path)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `result` holds the best so far, if anything had been scored."""

    def __init__(self, result: Result | None) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"the best so far has fitness {self.result.fitness}: {self.result.phenotype}" if self.result else ""


def as_plain(value: Any) -> Any:
    """Return JSON values. A number that is not finite is None."""
    if isinstance(value, dict):
        return {name: as_plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
