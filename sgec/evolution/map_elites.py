"""MAP-Elites: the population is an archive that keeps the best individual of each cell."""

import logging
import math
from collections.abc import Callable, Mapping
from contextlib import closing
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import Engine
from sgec.evolution.individuals import SELECTION_COST, Individuals
from sgec.evolution.operators import UserFunction
from sgec.module import Module
from sgec.options import one_of

DEFAULT_CELLS = 10_000
DEFAULT_DESCRIPTORS = "size,depth"
SIZE_BITS = 3  # so that there are four cells to each doubling of the size

Cell = tuple[float, ...]

log = logging.getLogger("sgec")


def _size_classes(individuals: Individuals) -> NDArray[np.float64]:
    """Round sizes down to 1, 2, ..., 8, 10, 12, 14, 16, 20, ... With a cell for each size, most would be bloated."""
    fractions, exponents = np.frexp(individuals.sizes)
    return np.ldexp(np.floor(fractions * 2**SIZE_BITS), exponents - SIZE_BITS)


_BUILT_IN: dict[str, Callable[[Individuals], NDArray[Any]]] = {"size": _size_classes, "depth": attrgetter("depths")}


def built_in_descriptors(names: Any) -> Callable[[Individuals], NDArray[Any]]:
    """Take names with commas between them, or a list of names."""
    listed = names if isinstance(names, list | tuple) and names else str(names).split(",")
    axes = [_BUILT_IN[one_of("descriptor", str(name).strip(), _BUILT_IN)] for name in listed]
    return lambda individuals: np.column_stack([axis(individuals) for axis in axes])


class Archive:
    """Decides which of an engine's children become members."""

    def __init__(self, module: Module, engine: Engine, settings: Mapping[str, Any]) -> None:
        self.module, self.engine = module, engine
        self.capacity = settings["cells"] or DEFAULT_CELLS
        function = settings.get("descriptors_function")
        function = function or built_in_descriptors(settings["descriptors"] or DEFAULT_DESCRIPTORS)
        self.describe = UserFunction("descriptors", function, module)
        self.cells: list[Cell] = []  # of each member
        self._costs: list[float] = []
        self._places: dict[Cell, int] = {}
        self._has_overflowed = False

    def admit(self) -> None:
        costs = self.engine.scores("children", extras=0)[:, SELECTION_COST]
        winners: dict[int, int] = {}  # for each place that changes, its child
        for child, (cell, cost) in enumerate(zip(self._cells_of_children(costs), costs.tolist(), strict=True)):
            place = self._places.get(cell)
            if place is None:
                place = self._new_place(cell, cost)
            if place is not None and cost <= self._costs[place]:
                self._costs[place], winners[place] = cost, child
        places = np.full(len(costs), -1)
        places[list(winners.values())] = list(winners)
        self.engine.admit(places)

    def state(self) -> NDArray[np.float64]:
        return np.array(self.cells, float)

    def restore(self, cells: NDArray[np.float64]) -> None:
        self.cells = [tuple(cell) for cell in cells.tolist()]
        self._costs = self.engine.scores("members", extras=0)[:, SELECTION_COST].tolist()
        self._places = dict(zip(self.cells, range(len(self._costs)), strict=True))

    def _new_place(self, cell: Cell, cost: float) -> int | None:
        """Find a new cell a place. In a full archive that is the worst member's, if it is no better."""
        if cost == math.inf:
            return None
        if len(self.cells) < self.capacity:
            self.cells.append(cell)
            self._costs.append(cost)
            self._places[cell] = len(self.cells) - 1
            return len(self.cells) - 1
        if not self._has_overflowed:
            log.warning(
                "All %s cells are filled: a new one now replaces the worst. --cells allows more.", self.capacity
            )
            self._has_overflowed = True
        worst = self._costs.index(max(self._costs))
        if cost > self._costs[worst]:
            return None
        del self._places[self.cells[worst]]
        self.cells[worst], self._places[cell] = cell, worst
        return worst

    def _cells_of_children(self, costs: NDArray[np.float64]) -> list[Cell]:
        with closing(Individuals(self.module, self.engine, "children")) as children:
            returned = self.describe(children)
        try:
            values = np.asarray(returned, float)
        except (TypeError, ValueError) as error:
            raise self.describe.error(f"must return an array of whole numbers: {error}") from None
        if values.ndim not in (1, 2) or len(values) != len(costs) or not values.size:
            raise self.describe.error(f"must return a row for each of {len(costs)} individuals, not {values.shape}.")
        values = values.reshape(len(costs), -1)
        if self.cells and values.shape[1] != len(self.cells[0]):
            raise self.describe.error(f"returned {values.shape[1]} columns, and before that {len(self.cells[0])}.")
        scored = values[costs < math.inf]
        unfit = scored[~np.isfinite(scored) | (scored != np.floor(scored))]
        if len(unfit):
            raise self.describe.error(
                f"returned {unfit[0]}, and a cell is named by whole numbers. Bin the values, as np.digitize does."
            )
        return list(zip(*values.T.tolist(), strict=True))
