"""A group of individuals as arrays, for users' functions."""

import dis
import inspect
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import Engine
from sgec.errors import SettingsError
from sgec.module import Module, Population
from sgec.workers.calls import Loaded

SELECTION_COST, FITNESS, SIZE, EXTRAS = range(4)  # the columns of Engine.scores


class Individuals:
    """Arrays with an entry for each individual, each read from the engine when it is first used.

    Lower fitnesses and errors are better, so those of a maximised problem are negated.
    """

    def __init__(self, module: Module, engine: Engine, group: str, sample_size: int = 0) -> None:
        self.module = module
        self._engine: Engine | None = engine
        self._group, self._sample_size, self._count = group, sample_size, engine.count(group)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def fitnesses(self) -> NDArray[np.float64]:
        """Under down-sampling, the sum of the errors on this generation's cases."""
        return self._scores[:, SELECTION_COST if self._sample_size else FITNESS].copy()

    @cached_property
    def errors(self) -> NDArray[np.float64]:
        """A row for each individual, and a column for each case."""
        errors = self._open().scores(self._group, self._sample_size or None)[:, EXTRAS:]
        if not errors.shape[1]:
            raise SettingsError("This problem has no errors by case, or too many to keep for a whole population.")
        return errors

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        return self._scores[:, SIZE].copy()

    @cached_property
    def depths(self) -> NDArray[np.int64]:
        """Of the derivation trees; 0 for an invalid individual."""
        return self._open().depths(self._group).astype(np.int64)

    @cached_property
    def phenotypes(self) -> list[str | None]:
        return self._open().phenotypes(self._group)

    @cached_property
    def genotypes(self) -> Population:
        return self.module.unpack(self._open().genomes(self._group))

    @cached_property
    def _scores(self) -> NDArray[np.float64]:
        return self._open().scores(self._group, extras=0)

    def close(self) -> None:
        self._engine = None

    def _open(self) -> Engine:
        if self._engine is None:
            raise SettingsError("The run has moved on: read the population inside your function.")
        return self._engine


def may_read_errors(function: Any) -> bool:
    """False if a function plainly takes nothing from its Individuals but their number and other attributes.

    Keeping every case's error can cost more than the rest of a generation, and must be decided before the run.
    """
    function = function.load() if isinstance(function, Loaded) else function
    if not inspect.isfunction(function) or not function.__code__.co_argcount:
        return True
    name, steps = function.__code__.co_varnames[0], list(dis.get_instructions(function))
    for before, step, after in zip([steps[0], *steps], steps, [*steps[1:], steps[-1]], strict=False):
        if step.argval != name and not (isinstance(step.argval, tuple) and name in step.argval):
            continue
        takes_length = before.opname == "LOAD_GLOBAL" and before.argval == "len" and "CALL" in after.opname
        takes_another = after.opname == "LOAD_ATTR" and after.argval != "errors"
        if step.argval != name or not step.opname.startswith("LOAD_FAST") or not (takes_length or takes_another):
            return True
    return False
