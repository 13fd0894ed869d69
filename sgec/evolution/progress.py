"""A run as its callback sees it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.engine import Engine
from sgec.codegen.exchange import Genomes
from sgec.domains.base import Solution
from sgec.errors import SettingsError
from sgec.evolution.individuals import FITNESS, SIZE
from sgec.evolution.result import Result
from sgec.evolution.run import Run
from sgec.module import Population

_ONLY_READS = "A callback can only read the run. To change individuals, give a function as mutation or selection."


class _ReadOnly(Population):
    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise SettingsError(_ONLY_READS)
        super().__setitem__(index, value)


class Progress:
    """What a callback sees after a generation. The population can be read only during the call.

    With islands it is all of theirs, and with several search lines it is the first one's, in `module`'s genotypes.
    """

    def __init__(self, run: Run, earlier_parts: Sequence[Result] = ()) -> None:
        self._run: Run | None = run
        self.part = len(earlier_parts)  # of a problem that has parts, such as several targets
        self.generation = run.history.length - 1
        self.individuals = run.individuals + sum(part.individuals for part in earlier_parts)
        self.evaluations = run.evaluations + sum(part.evaluations for part in earlier_parts)
        self.seconds = run.seconds + sum(part.seconds for part in earlier_parts)
        self.fitness = run.sign * run.best + 0.0  # the best so far
        self.settings = run.setup.settings
        self.module = run.population_searches()[0].module

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(getattr(Progress, name, None), cached_property):
            raise SettingsError(_ONLY_READS)
        super().__setattr__(name, value)

    @cached_property
    def phenotype(self) -> str | None:
        """The best sentence so far."""
        return self._best.phenotype if self._best else None

    @cached_property
    def fitnesses(self) -> NDArray[np.float64]:
        return self._scores[:, FITNESS] * self._current().sign

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        return self._scores[:, SIZE].copy()

    @cached_property
    def phenotypes(self) -> list[str | None]:
        return [text for engine in self._engines() for text in engine.phenotypes("members")]

    @cached_property
    def population(self) -> Population:
        groups = [engine.genomes("members") for engine in self._engines()]
        lengths, words = [group.lengths for group in groups], [group.words for group in groups]
        population = self.module.unpack(Genomes(np.concatenate(lengths), np.concatenate(words))).view(_ReadOnly)
        population.flags.writeable = False
        return population

    def predict(self, x: ArrayLike) -> NDArray[Any]:
        """Return what the best program so far, with its constants fitted, gives for rows of a table."""
        run = self._current()
        predict = getattr(run.problem, "predict", None)
        if predict is None:
            raise SettingsError(f"Only a run on a table can predict, and this one's domain is {run.problem.domain}.")
        if self._best is None:
            raise SettingsError("No individual has had a phenotype yet.")
        return predict(run.problem.confirm(run.grammar, self._best).phenotype, x, run.grammar)

    def close(self) -> None:
        self._run = None

    @cached_property
    def _best(self) -> Solution | None:
        return self._current().leader().best()

    @cached_property
    def _scores(self) -> NDArray[np.float64]:
        return np.concatenate([engine.scores("members", extras=0) for engine in self._engines()])

    def _engines(self) -> list[Engine]:
        return [search.engine for search in self._current().population_searches()]

    def _current(self) -> Run:
        if self._run is None:
            raise SettingsError("The run has moved on: read the population inside the callback.")
        return self._run
