"""Classification by one expression, whose value gives the class of each row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.domains.base import Conclusion, Front
from sgec.domains.table.checks import Array, numbers
from sgec.domains.table.problem import UserFunctions
from sgec.errors import DataError
from sgec.expressions.formula import classes_of
from sgec.grammar.model import Grammar
from sgec.regression.search import FormulaProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MOST_CLASSES = 256
_MOST_NUMBERED = 12  # classes in a confusion matrix that shows its counts


class Classification(FormulaProblem):
    """Find an expression whose value gives the class of each row.

    `y` holds the classes, as numbers or text; with `labels`, it holds positions in that list. Of two classes, a
    true condition or a positive value predicts the second, and a value equal to a class predicts that class. Of
    more, a value predicts the nearest class, where named classes count as 0, 1, 2, ...
    """

    domain = "classification"
    metrics = ("error", "f1")

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        labels: Sequence[Any] | None = None,
        names: Sequence[str] | None = None,
        test: tuple[ArrayLike, ...] | None = None,
        metric: str = "error",
        dtype: Any = "float64",
        goal: float | None = 0.0,
        functions: UserFunctions | None = None,
        **keywords: Any,
    ) -> None:
        given = _classes(y, "y")
        written = np.unique(given) if labels is None else np.arange(len(labels))
        if not 2 <= len(written) <= _MOST_CLASSES:
            raise DataError(f"Classification needs from 2 to {_MOST_CLASSES} classes, and y has {len(written):,}.")
        self.labels = written if labels is None else np.asarray(labels)
        if self.labels.dtype.kind in "biuf" and (np.diff(self.labels.astype(np.float64)) > 0).all():
            self.class_values = self.labels.astype(np.float64)
        else:
            self.class_values = np.arange(len(written), dtype=np.float64)
        held_out = None if test is None else (test[0], _positions(test[1], written, "The test data's y"), *test[2:])
        metric = "error" if metric in ("error_rate", "error rate", "error-rate") else metric
        super().__init__(x, _positions(y, written, "y"), names, held_out, metric, dtype, functions, **keywords)
        self.goal = goal

    @property
    def class_names(self) -> list[Any]:
        """The classes as plain values; 1.0 is 1."""
        labels = self.labels.tolist()
        is_whole = self.labels.dtype.kind == "f" and (self.labels % 1 == 0).all()
        return list(map(int, labels)) if is_whole else labels

    def conclude_searches(self, grammar: Grammar, fronts: list[Front], seconds: float) -> Conclusion:
        result = super().conclude_searches(grammar, fronts, seconds)
        if len(self.labels) == 2:
            result.details["positive_class"] = self.class_names[1]
        return result

    def targets(self, y: Array) -> list[Array]:
        return [y, 2 * y - 1 if len(self.labels) == 2 else self.class_values[y.astype(np.intp)]]

    def predict(self, phenotype: str, x: ArrayLike, grammar: Grammar | None = None) -> NDArray[Any]:
        """Return the class that a phenotype gives each row. A value that is not finite gives the first."""
        return self.labels[self._predicted(phenotype, self.inputs(x), grammar)]

    def _predicted(self, phenotype: str, x: Array, grammar: Grammar | None) -> NDArray[np.intp]:
        return np.maximum(classes_of(self.formula(phenotype, grammar)(x), self.class_values), 0)

    def draw(self, axes: "Axes", grammar: Grammar, phenotype: str) -> bool:
        """Draw the confusion matrix, of the test data if there are any."""
        x, y = self.test or (self.x, self.y)
        predicted = self._predicted(phenotype, x, grammar)
        draw_confusion(axes, y, predicted, self.class_names, "test" if self.test else "training")
        return True


def draw_confusion(
    axes: "Axes", truth: NDArray[Any], predicted: NDArray[Any], labels: Sequence[Any], part: str
) -> None:
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (truth.astype(np.intp), predicted), 1)
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.max())
    for set_ticks in (axes.set_xticks, axes.set_yticks):
        set_ticks(range(len(counts)), list(map(str, labels)), parse_math=False)
    if len(counts) <= _MOST_NUMBERED:
        for (row, column), count in np.ndenumerate(counts):
            axes.text(column, row, str(count), ha="center", va="center")
    axes.set(xlabel="predicted class", ylabel=f"class in the {part} data")


def _classes(y: ArrayLike, what: str) -> NDArray[Any]:
    array = np.asanyarray(y)
    if array.dtype.kind in "OUS" and all(isinstance(each, str) for each in array.flat):
        return array.astype(str).reshape(-1) if array.size == len(array) else numbers(array, what, 1)
    checked = numbers(array, what, 1)
    return array.reshape(-1) if array.dtype.kind in "biu" else checked


def _positions(y: ArrayLike, written: NDArray[Any], what: str) -> Array:
    given = _classes(y, what)
    unknown = given[~np.isin(given, written)]
    if len(unknown):
        raise DataError(f"{what} has the class {unknown[0].item()!r}, which is not among {written.tolist()[:20]}.")
    return np.searchsorted(written, given).astype(np.float64)
