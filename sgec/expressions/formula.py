"""A printed formula with the columns that it reads. It needs no C compiler, and is stored as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.errors import DataError
from sgec.expressions.evaluation import Evaluation, Functions
from sgec.expressions.figures import figures_needed, figures_without_rows
from sgec.expressions.logic import on_truths
from sgec.expressions.primitives import LOGIC_FUNCTIONS
from sgec.expressions.reading import read
from sgec.expressions.tree import Node

_VERSION = 1  # of the stored data
_SAMPLE = 128  # rows


@dataclass(frozen=True)
class Formula:
    """The text of an expression, with the column that each of its names stands for."""

    text: str
    columns: Mapping[str, int] = field(default_factory=dict)
    functions: Functions = field(default_factory=dict)
    categories: Mapping[str, int] = field(default_factory=dict)  # the code that a column of text holds for each text
    is_logic: bool = False  # it is for a truth table, so a ^ b and NAND(a, b) take columns as truth values
    # What `figures` comes from: some training rows, which are never stored, or else what they gave.
    sample: NDArray[Any] | None = field(default=None, compare=False, repr=False)
    stored_figures: Mapping[float, int] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def tree(self) -> Node:
        if self.is_logic:
            return on_truths(read(self.text, self.columns, LOGIC_FUNCTIONS))
        return read(self.text, self.columns, self.functions)

    @cached_property
    def figures(self) -> Mapping[float, int]:
        """The significant figures that each size of number needs, where that is known."""
        if self.sample is not None:
            return figures_needed(self.tree, self.sample, self.columns, self.functions, self.categories)
        return figures_without_rows(self.tree) if self.stored_figures is None else self.stored_figures

    def with_sample(self, x: ArrayLike) -> "Formula":
        """Return the formula with a few of its training rows, by which to judge how far its numbers may be rounded."""
        rows = np.asarray(x)
        chosen = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE)).astype(int)
        return replace(self, sample=rows[chosen].astype(np.float64))

    @cached_property
    def _evaluation(self) -> Evaluation:
        return Evaluation(self.tree, self.columns, self.functions, self.categories)

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        """Return the value on each row: truth values for a condition, and otherwise floats."""
        return self._evaluation(x)

    def to_data(self) -> dict[str, Any]:
        """Return what JSON can hold, which is all but the user's functions."""
        return {
            "version": _VERSION,
            "text": self.text,
            "columns": {name: int(column) for name, column in self.columns.items()},
            "categories": {text: int(code) for text, code in self.categories.items()},
            "is_logic": self.is_logic,
            "figures": [list(pair) for pair in self.figures.items()],
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any], functions: Functions | None = None) -> "Formula":
        match data:
            case {"version": int(version)} if version > _VERSION:
                raise DataError(f"This formula was saved by a later sgec, in version {version} of the format.")
            case {"text": str(text), "columns": dict(columns)}:
                categories, is_logic = data.get("categories", {}), data.get("is_logic", False)
                figures = dict(data["figures"]) if "figures" in data else None
                return cls(text, columns, functions or {}, categories, is_logic, stored_figures=figures)
        raise DataError("A saved formula needs its `text` and its `columns`.")

    def __getstate__(self) -> dict[str, Any]:
        return self.to_data() | {"functions": dict(self.functions)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The pickles of commit 3be22cf hold only the text, the columns and the functions."""
        self.__dict__.update(vars(self.from_data(state, state["functions"])))


def classes_of(values: NDArray[Any], labels: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the position of the class that each value predicts, or -1 where it is not finite.

    `labels` are the numbers of the classes, rising.
    """
    if len(labels) > 2:
        found = np.searchsorted((labels[:-1] + labels[1:]) / 2, values)
    elif values.dtype == bool:
        found = values
    else:
        found = (values == labels[1]) | ((values > 0) & (values != labels[0]))
    return np.where(np.isfinite(values), found, -1)
