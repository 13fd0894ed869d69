"""Classification by formulas as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sgec import export
from sgec.errors import DataError
from sgec.export.source import c_source, python_source
from sgec.export.steps import Program, lower
from sgec.sklearn.base import FLOATS, FormulaEstimator

Array = NDArray[np.float64]

_LARGEST_SCORE = 1e100  # so that sharpening one cannot overflow


class SGEClassifier(ClassifierMixin, FormulaEstimator):
    """Find formulas that tell classes apart, among the sentences of a grammar.

    Of two classes, one formula is positive or true for the second. Of more, each has a formula against the rest, and
    the highest wins. The parameters are those of SGERegressor; the classes share `max_time`.

    Attributes
    ----------
    classes_ : array
    formulas_ : list of str
        One for two classes, and otherwise one for each class.
    fronts_ : list of lists of Solution
        For each formula, those that no other beat on both error and size, most accurate first.
    grammar_ : str
        The grammar's text.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(labels)
        classes, positions = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise DataError("A classifier needs at least two classes, but y has only one class.")
        wanted = range(len(classes)) if len(classes) > 2 else [1]
        found = [self._search("classification", rows, (positions == each) * 1, len(wanted)) for each in wanted]
        self.classes_, self._formulas = classes, [each.formula for each in found]
        self.formulas_, self.fronts_ = [each.formula.text for each in found], [each.front for each in found]
        self.grammar_ = found[0].grammar
        self._sharpness = _fit_sharpness(self._scores(rows), positions)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "formulas_")

    def _scores(self, rows: NDArray[Any]) -> Array:
        """Return a column for each class. True is 1; false, and a value that is not finite, are -1."""
        values = [formula(rows) for formula in self._formulas]
        scores = [np.where(v, 1.0, -1.0) if v.dtype == bool else np.where(np.isfinite(v), v, -1.0) for v in values]
        return np.column_stack(scores if len(scores) > 1 else [np.zeros(len(rows)), *scores])

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the formulas' values: one for each row for two classes, and otherwise a column for each class."""
        scores = self._scores(self._rows(X))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._scores(self._rows(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the softmax of the formulas' values, at a temperature that was fitted to the training rows."""
        return softmax(_bounded(self._scores(self._rows(X))) * self._sharpness, axis=1)

    def to_sympy(self) -> list[Any]:
        """Return each of `formulas_` as a SymPy expression."""
        names = self._names()
        return [export.to_sympy(formula, names) for formula in self._formulas]

    def to_latex(self, digits: int | None = None) -> list[str]:
        """Return each of `formulas_` as LaTeX, with its numbers rounded to `digits` significant figures."""
        names = self._names()
        return [export.to_latex(formula, names, digits=digits) for formula in self._formulas]

    def to_python(self, name: str = "model") -> str:
        """Return the source of a function like `predict`, which needs only numpy."""
        return python_source(self._programs(), name, self._plain_classes())

    def to_c(self, name: str = "model") -> str:
        """Return the source of `int name(const double *x)`, which gives one row's position in `classes_`."""
        return c_source(self._programs(), name, self._plain_classes())

    def _programs(self) -> list[Program]:
        names = self._names()
        return [lower(formula, names) for formula in self._formulas]

    def _plain_classes(self) -> list[Any]:
        return [each.item() if isinstance(each, np.generic) else each for each in self.classes_]


def _bounded(scores: Array) -> Array:
    return scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)


def _fit_sharpness(scores: Array, positions: NDArray[np.intp]) -> float:
    """Return the factor on the scores that best predicts the classes. One factor for all leaves the winner as it is."""
    rows, classes = scores.shape
    scores = _bounded(scores)
    gaps = np.ptp(scores, axis=1)
    scale = max(float(np.median(gaps[gaps > 0])), 1 / _LARGEST_SCORE) if gaps.any() else 1.0
    # As in Platt scaling, a little doubt keeps a perfect fit from claiming certainty.
    targets = (rows * (positions[:, None] == np.arange(classes)) + 1) / (rows + classes)

    def loss(exponent: float) -> float:
        return -float((targets * log_softmax(scores * (np.exp(exponent) / scale), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 6), options={"xatol": 0.01}).x) / scale)
