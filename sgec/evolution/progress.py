"""A run as its callback sees it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import Engine
from sgec.errors import SettingsError
from sgec.evolution.search import Search
from sgec.module import Population


class Progress:
    """What a callback sees after a generation. The population can be read only during the call."""

    def __init__(self, search: Search) -> None:
        self._search = search
        tally = search.engine.tally
        self.generation: int = tally.generations - 1
        self.individuals: int = tally.individuals
        self.evaluations: int = tally.evaluations
        self.seconds: float = tally.seconds
        self.fitness: float = search.sign * tally.best + 0.0  # the best so far
        self.settings = search.settings

    @cached_property
    def phenotype(self) -> str | None:
        """The best program so far."""
        return next(iter(self._engine().phenotypes("front", 1)), None)

    @cached_property
    def fitnesses(self) -> NDArray[np.float64]:
        return self._engine().scores("members")[:, 1] * self._search.sign

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        return self._engine().scores("members")[:, 2]

    @cached_property
    def phenotypes(self) -> list[str | None]:
        return self._engine().phenotypes("members")

    @cached_property
    def population(self) -> Population:
        return self._search.module.unpack(self._engine().genomes("members"))

    def _engine(self) -> Engine:
        tally = self._search.engine.tally
        if tally is None or tally.generations - 1 != self.generation:
            raise SettingsError("The run has moved on: read the population inside the callback.")
        return self._search.engine
