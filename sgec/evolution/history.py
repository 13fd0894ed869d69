"""A run's record of its generations."""

import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

_CENSUS = ("mean_fitness", "median_fitness", "mean_size", "mean_depth", "diversity")  # as in the engine's api.h
COLUMNS = ("individuals", "evaluations", "best", "seconds", *_CENSUS)
# Users' files begin with the columns that they have always had.
_SHOWN = ("individuals", "evaluations", "best", "mean_fitness", "mean_size", "seconds")
_WHOLE = ("generation", "individuals", "evaluations")
_FITNESSES = ("best", "mean_fitness", "median_fitness")
_TOTALS = ("individuals", "evaluations", "seconds")

Records = np.recarray[Any, Any]


class History:
    def __init__(self) -> None:
        self._values = array("d")
        # By the generation in which each became the best: programs yet to be tested, and the test fitnesses.
        self.untested: dict[int, str] = {}
        self._tested: dict[int, float] = {}

    @property
    def length(self) -> int:
        return len(self._values) // len(COLUMNS)

    def append(self, individuals: int, evaluations: int, best: float, seconds: float, census: Sequence[float]) -> None:
        """Add a generation's COLUMNS, in one step that Ctrl-C cannot divide."""
        self._values.fromlist([individuals, evaluations, best, seconds, *census])

    def value(self, column: str, generation: int) -> float:
        return self._values[generation * len(COLUMNS) + COLUMNS.index(column)]

    def test(self, test_fitness: Callable[[list[str]], Sequence[float] | None]) -> None:
        """Test the programs that wait for it, all together."""
        if self.untested:
            self._tested.update(zip(self.untested, test_fitness(list(self.untested.values())) or (), strict=True))
            self.untested = {}

    def records(self, sign: int, with_test: bool) -> Records:
        columns: dict[str, Any] = dict.fromkeys(_SHOWN) | dict(zip(COLUMNS, self._table().T, strict=True))
        for name in _FITNESSES:
            columns[name] = sign * columns[name] + 0.0
        if with_test:
            generations = sorted(self._tested)
            fitnesses = np.array([math.nan, *map(self._tested.get, generations)])
            columns["test_fitness"] = fitnesses[np.searchsorted(generations, np.arange(self.length), "right")]
        return _as_records({"generation": np.arange(self.length), **columns})

    def state(self) -> dict[str, Any]:
        return {"table": self._table(), "untested": list(self.untested.items()), "tested": list(self._tested.items())}

    def restore(self, state: Mapping[str, Any]) -> None:
        if state["table"].shape[1:] != (len(COLUMNS),):
            raise ValueError("the history has the wrong columns")
        self._values = array("d", state["table"].astype(float).tobytes())
        self.untested, self._tested = dict(state["untested"]), dict(state["tested"])

    def _table(self) -> np.ndarray[Any, Any]:
        return np.array(self._values).reshape(-1, len(COLUMNS))


def side_by_side(histories: Sequence[Records]) -> Records:
    """Join the histories of a problem's parts as if they had run together: counts add up, and the rest are means."""
    begun = [history for history in histories if len(history)]
    if not begun:
        return histories[0]
    generations = np.arange(max(map(len, begun)))
    extended = [history[np.minimum(generations, len(history) - 1)] for history in begun]
    columns = {"generation": generations}
    with np.errstate(all="ignore"):
        for name in (begun[0].dtype.names or ())[1:]:
            join = np.sum if name in _TOTALS else np.mean
            columns[name] = join([history[name] for history in extended], axis=0)
    return _as_records(columns)


def _as_records(columns: Mapping[str, Any]) -> Records:
    records = np.empty(len(columns["generation"]), [(name, int if name in _WHOLE else float) for name in columns])
    for name, column in columns.items():
        records[name] = column
    return records.view(np.recarray)
