"""What a run reports."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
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
    stopped: str  # solved, settled, generations, time, evaluations, exhausted, callback or interrupted
    invalid: int  # individuals without a phenotype
    malformed: int  # evaluations of text that is not a program
    timed_out: int
    crashed: int
    details: dict[str, Any]  # what the domain adds, such as test_fitness; each is an attribute too
    front: list[Solution] = field(repr=False)  # best first
    history: np.recarray[Any, Any] = field(repr=False)  # a record for each generation
    settings: dict[str, Any] = field(repr=False)
    module: Module = field(repr=False)
    problem: Problem = field(repr=False)
    find_genotype: Callable[[], list[Any]] = field(repr=False)
    malformed_example: str | None = field(default=None, repr=False)
    failure: str | None = field(default=None, repr=False)  # if no program had a finite score: an example, and why
    archive: dict[tuple[int, ...], Solution] = field(default_factory=dict, repr=False)  # MAP-Elites's, by cell
    parts: list["Result"] = field(default_factory=list, repr=False)  # of a problem that has parts

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["details"][name]
        except KeyError:
            raise AttributeError(f"A result has no {name!r}.") from None

    @cached_property
    def genotype(self) -> list[Any]:
        """The best program's genotype in `module`. For a problem that has parts, a list of theirs."""
        return [part.genotype for part in self.parts] if self.parts else self.find_genotype()

    @cached_property
    def model(self) -> Any:
        """On a table, the Model that predicts, exports and is saved; otherwise None."""
        if not (hasattr(self.problem, "names") or self.parts):  # which spares other runs the imports
            return None
        from sgec.models.building import model_of

        return model_of(self)

    @cached_property
    def program(self) -> str:
        """Python source that defines `program`, a function of the inputs."""
        if "program" in self.details:
            return self.details["program"]
        if self.model is None:
            raise AttributeError("program")
        return self.model.program()

    def _repr_latex_(self) -> str | None:
        return self.model._repr_latex_() if self.model else None

    def as_json(self) -> dict[str, Any]:
        """Return the result as JSON values. A number that is not finite is None."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.repr and each.name != "details"}
        values |= {name: getattr(self, name) for name in ("malformed_example", "failure") if getattr(self, name)}
        values |= {**self.details, "front": [_described(solution) for solution in self.front]}
        if self.model:
            from sgec.models.building import described

            values |= described(self)
        if self.archive:
            values["archive"] = [{"cell": cell, **_described(solution)} for cell, solution in self.archive.items()]
        return as_plain(values)

    def plot(self, path: FilePath) -> None:
        """Draw the fitness curve, and what the best program does."""
        from sgec.evolution.plot import plot_run

        plot_run(self, path)


def _described(solution: Solution) -> dict[str, Any]:
    return {name: value for name, value in vars(solution).items() if value not in (None, ())}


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
