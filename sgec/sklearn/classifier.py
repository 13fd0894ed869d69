"""Classification by formulas as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sgec import export
from sgec.errors import DataError
from sgec.export.source import FAILED_SCORE, c_source, python_source
from sgec.export.steps import Program, lower
from sgec.expressions.formula import Formula
from sgec.sklearn.base import FLOATS, FormulaEstimator
from sgec.sklearn.calibration import calibrate

Array = NDArray[np.float64]


class SGEClassifier(ClassifierMixin, FormulaEstimator):
    """Find formulas that tell classes apart, among the sentences of a grammar.

    Of two classes, one formula is positive or true for the second. Of more, each has a formula against the rest; these
    are scaled and shifted to agree, and the highest wins.

    The parameters are those of SGERegressor; the classes share `max_time`.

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
        # The error rate cannot tell a good score from a constant one when a class is rare; squared error can.
        domain, low = ("regression", -1) if self.grammar is None and self.metric is None else ("classification", 0)
        found = [self._search(domain, rows, np.where(positions == each, 1, low), len(wanted)) for each in wanted]
        formulas = [each.formula for each in found]
        if len(classes) == 2:  # the formula's sign is the class, so only its odds are left to fit
            self._sharpness = calibrate(_scores(formulas, rows), positions, offsets=False)[0][1]
        else:  # separate searches give values on separate scales
            values = np.column_stack([formula(rows) * 1.0 for formula in formulas])
            slopes, offsets = calibrate(values, positions, offsets=True)
            self._sharpness, formulas = 1.0, list(map(_rescaled, formulas, slopes, offsets))
        self.classes_, self._formulas, self.formulas_ = classes, formulas, [formula.text for formula in formulas]
        self.fronts_, self.grammar_ = [each.front for each in found], found[0].grammar
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "formulas_")

    def _scores(self, X: ArrayLike) -> Array:
        rows = self._rows(X)
        return _scores(self._formulas, rows)

    def decision_function(self, X: ArrayLike) -> Array:
        """Return the formulas' values: one for each row for two classes, and otherwise a column for each class."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the softmax of the formulas' values, on a scale that was fitted to the training rows."""
        return softmax(self._scores(X).clip(-1e150, 1e150) * self._sharpness, axis=1)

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


def _scores(formulas: list[Formula], rows: NDArray[Any]) -> Array:
    """Return a column for each class; of two, the first is 0. True is 1, and false is -1."""
    values = [formula(rows) for formula in formulas]
    scores = [2.0 * v - 1 if v.dtype == bool else np.where(np.isfinite(v), v, FAILED_SCORE) for v in values]
    return np.column_stack(scores if len(scores) > 1 else [np.zeros(len(rows)), *scores])


def _rescaled(formula: Formula, slope: float, offset: float) -> Formula:
    return replace(formula, text=f"{slope:.9g}*({formula.text.strip()}) {'-' if offset < 0 else '+'} {abs(offset):.9g}")
