"""A user's own initialisation, selection, crossover and mutation, in the place of the engine's."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import Engine
from sgec.codegen.exchange import Genomes
from sgec.errors import DataError, FitnessError, SgecError
from sgec.evolution.individuals import Individuals
from sgec.module import Module, Population
from sgec.workers.calls import Loaded

OPERATORS = ("initialisation", "selection", "crossover", "mutation")


class UserFunction:
    """A function that is called with the run's module too, if it has a parameter of that name."""

    def __init__(self, role: str, function: Any, module: Module) -> None:
        self.role = role
        self.function: Callable[..., Any] = function.load() if isinstance(function, Loaded) else function
        self.keywords = {"module": module} if _takes(self.function, "module") else {}

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments, **self.keywords)
        except SgecError:
            raise
        except Exception as error:
            raise FitnessError(f"The {self.role} function raised {type(error).__name__}: {error}") from error

    def error(self, what: str) -> FitnessError:
        return FitnessError(f"The {self.role} function {what}")


def _takes(function: Callable[..., Any], name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except ValueError:  # a built-in function may have no signature
        return False


class Operators:
    """Breeds a search's generations. Stages up to the user's last are done one by one, and the rest in one call."""

    def __init__(self, module: Module, engine: Engine, settings: Mapping[str, Any], config: Mapping[str, Any]) -> None:
        module = module.with_defaults(settings)
        self.module, self.engine, self.config = module, engine, config
        given = {name: settings.get(f"{name}_function") for name in OPERATORS}
        self.functions = {name: UserFunction(name, function, module) for name, function in given.items() if function}

    def breed(self) -> str | None:
        """If a limit broke the generation off, return its name."""
        engine, functions = self.engine, self.functions
        if not engine.count("members"):
            if "initialisation" in functions:
                self._initialise()
            return engine.breed()
        if functions.keys() <= {"initialisation"}:
            return engine.breed()
        if "selection" in functions:
            self._select()
        elif limit := engine.select():
            return limit
        if not functions.keys() & {"crossover", "mutation"}:
            return engine.breed("crossover")
        if "crossover" in functions:
            self._cross()
        elif limit := engine.cross():
            return limit
        if "mutation" not in functions:
            return engine.breed("mutation")
        self._mutate()
        return engine.breed("evaluation")

    def _initialise(self) -> None:
        seeds = self.engine.genomes("children")
        count = (1 if self.config["replacement"] == "hill" else self.config["population"]) - len(seeds.lengths)
        if count > 0:
            made = self._genomes("initialisation", count, count)
            both = Genomes(np.concatenate([seeds.lengths, made.lengths]), np.concatenate([seeds.words, made.words]))
            self._set_children("initialisation", both)

    def _select(self) -> None:
        function, parents = self.functions["selection"], self._parents()
        with closing(Individuals(self.module, self.engine, "members", self.config["sample_size"])) as members:
            places = np.asarray(function(members, len(parents), self._rng("selection")))
        if places.shape != parents.shape or places.dtype.kind not in "iu":
            raise function.error(
                f"must return {len(parents)} whole numbers, not an array of {places.dtype} with shape {places.shape}."
            )
        if places.min() < 0 or places.max() >= len(members):
            raise function.error(
                f"returned positions from {places.min()} to {places.max()}. They must be from 0 to {len(members) - 1}."
            )
        parents[:] = places

    def _cross(self) -> None:
        members, parents = self._population("members"), self._parents()
        mothers, fathers = members[parents[::2]], members[parents[1::2]]
        self._set_children("crossover", self._genomes("crossover", len(mothers), mothers, fathers))

    def _mutate(self) -> None:
        children = self._population("children")
        self._set_children("mutation", self._genomes("mutation", len(children), children))

    def _parents(self) -> NDArray[np.uint32]:
        return self.engine.parents(self.config["offspring"])

    def _population(self, group: str) -> Population:
        return self.module.unpack(self.engine.genomes(group))

    def _genomes(self, role: str, count: int, *arguments: Any) -> Genomes:
        function = self.functions[role]
        population = function(*arguments, self._rng(role))
        try:
            genomes = self.module.pack(population)
        except DataError as error:
            raise function.error(f"returned no population. {error}") from None
        if len(genomes.lengths) != count:
            raise function.error(f"must return {count} genotypes, not {len(genomes.lengths)}.")
        return genomes

    def _set_children(self, role: str, genomes: Genomes) -> None:
        try:
            self.engine.replace("children", genomes)
        except DataError as error:
            raise self.functions[role].error(f"returned a bad genotype. {error}") from None

    def _rng(self, role: str) -> np.random.Generator:
        """A stream that the seed and the generation name, so that a checkpoint need not hold it."""
        return np.random.default_rng([self.config["seed"], self.engine.tally.generations, OPERATORS.index(role)])
