"""The formulas for one target, and how their values become predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sgec.data.schema import Schema
from sgec.errors import DataError, SettingsError
from sgec.expressions.evaluation import column_of
from sgec.expressions.formula import Formula
from sgec.expressions.tree import variables, walk
from sgec.regression.classes import scores_of, softmax

_METRIC_NAMES = {name: name.upper() for name in ("rmse", "mse", "mae", "rrse", "sae")}
_METRIC_NAMES |= {"error": "error rate", "f1": "1 - F1", "relative": "relative error", "log": "log error"}
_LARGEST_SCORE = 1e150  # beyond which scaling could overflow


@dataclass(frozen=True)
class Choice:
    """A row of the front."""

    formulas: tuple[Formula, ...]  # one; or for more than two classes, a score for each
    fitness: float
    size: int
    # A class's log-odds are its score times the slope, plus its offset.
    slope: float = 1.0
    offsets: tuple[float, ...] = ()


@dataclass(frozen=True)
class Output:
    name: str
    front: tuple[Choice, ...]  # the most accurate first
    index: int  # of the one in use
    metric: str
    classes: tuple[Any, ...] = ()
    class_values: tuple[float, ...] = ()  # where one formula gives the class by its value: the value of each

    @property
    def chosen(self) -> Choice:
        return self.front[self.index]

    @property
    def metric_name(self) -> str:
        return _METRIC_NAMES.get(self.metric, self.metric)

    @property
    def is_condition(self) -> bool:
        """Whether the first formula gives truth values."""
        no_rows = np.zeros((0, max(map(abs, self.columns), default=0) + 1))
        return self.chosen.formulas[0](no_rows).dtype == bool

    def pick(self, index: int) -> Self:
        if not -len(self.front) <= index < len(self.front):
            raise SettingsError(f"The front for {self.name!r} has rows 0 to {len(self.front) - 1}, and no row {index}.")
        return replace(self, index=int(index) % len(self.front))

    @cached_property
    def columns(self) -> list[int]:
        """The inputs that the formulas in use read."""
        found = {column_of(name, each.columns) for each in self.chosen.formulas for name in variables(each.tree)}
        return sorted(found)

    @cached_property
    def score_formulas(self) -> tuple[Formula, ...]:
        """The formulas in the one form that predicts and is exported: the highest wins, and a lone one against 0."""
        if not self.class_values:
            return self.chosen.formulas
        [formula] = self.chosen.formulas
        value = f"({formula.text})"
        if len(self.classes) > 2:  # the nearest v has the highest 2*v*value - v*v
            return tuple(replace(formula, text=f"{2 * v!r}*{value} - {v * v!r}") for v in self.class_values)
        first, second = self.class_values
        if self.is_condition or first <= 0 < second:
            return (formula,)
        return (replace(formula, text=f"-1.0 if {value} == {first!r} else 1.0 if {value} == {second!r} else {value}"),)

    def scores(self, x: NDArray[Any]) -> NDArray[np.float64]:
        """Return a column for each class."""
        return scores_of(self.score_formulas, x)

    def probabilities(self, x: NDArray[Any]) -> NDArray[np.float64]:
        scores = self.scores(x).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        probabilities = softmax(
            scores * self.chosen.slope + (np.array(self.chosen.offsets) if self.chosen.offsets else 0)
        )
        probabilities[self._has_gap(x)] = np.nan
        return probabilities

    def predict(self, x: NDArray[Any]) -> NDArray[Any]:
        has_gap = self._has_gap(x)
        if not self.classes:
            values = self.chosen.formulas[0](x).astype(np.float64)
            return np.where(has_gap, np.nan, values)
        labels = np.array(self.classes, object if has_gap.any() or len(set(map(type, self.classes))) > 1 else None)
        predicted = labels[self.scores(x).argmax(axis=1)]
        if has_gap.any():
            predicted[has_gap] = None
        return predicted

    def _has_gap(self, x: NDArray[Any]) -> NDArray[np.bool_]:
        has_gap = np.zeros(len(x), bool)
        for column in self.columns:
            has_gap |= ~np.isfinite(x[:, column])
        return has_gap

    def as_json(self) -> dict[str, Any]:
        described: dict[str, Any] = {"name": self.name, "metric": self.metric, "chosen": self.index}
        described |= {name: list(getattr(self, name)) for name in ("classes", "class_values") if getattr(self, name)}
        front = []
        for choice in self.front:
            odds = {"slope": choice.slope, "offsets": list(choice.offsets)} if self.classes else {}
            formulas = [_formula_as_json(formula) for formula in choice.formulas]
            front.append({"fitness": choice.fitness, "size": choice.size, **odds, "formulas": formulas})
        return described | {"front": front}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], schema: Schema, functions: Mapping[str, Any]) -> Self:
        front = []
        for row in data["front"]:
            formulas = tuple(_formula_from_json(formula, schema, functions) for formula in row["formulas"])
            front.append(
                Choice(formulas, row["fitness"], row["size"], row.get("slope", 1.0), tuple(row.get("offsets", ())))
            )
        classes, values = tuple(data.get("classes", ())), tuple(map(float, data.get("class_values", ())))
        output = cls(data["name"], tuple(front), data["chosen"], data["metric"], classes, values)
        if not all(-len(schema.inputs) <= column < len(schema.inputs) for column in output.columns):
            raise DataError("a formula reads a column that the model does not have")
        return output


def _formula_as_json(formula: Formula) -> dict[str, Any]:
    """The categories' codes follow from the table's description, so they are not repeated."""
    data = {name: value for name, value in formula.to_data().items() if name != "categories"}
    calls = sorted({str(node.spelling) for node in walk(formula.tree) if node.op == "call"})
    return data | {"calls": calls} if calls else data


def _formula_from_json(data: Mapping[str, Any], schema: Schema, functions: Mapping[str, Any]) -> Formula:
    supplied = {name: _Unsupplied(name) for name in data.get("calls", ())} | dict(functions)
    return Formula.from_data({**data, "categories": schema.categories}, supplied)


@dataclass(frozen=True)
class _Unsupplied:
    """Stands for a function of the user's own C, so that a model that calls it can still be exported."""

    name: str

    def __call__(self, *arguments: Any) -> Any:
        raise DataError(
            f"The formula calls {self.name} from your own C file, which a saved model does not hold. Export it to C."
        )
