"""Symbolic regression as a scikit-learn estimator."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sgec import export
from sgec.sklearn.base import FLOATS, FormulaEstimator


class SGERegressor(RegressorMixin, FormulaEstimator):
    """Find a formula for y, among the sentences of a grammar.

    Parameters
    ----------
    grammar : path or BNF text, default=None
        None makes one from the columns.
    max_time : float, default=None
        Seconds of search.
    generations, max_evaluations, population, representation, metric : default=None
        As for `sgec.run`. None leaves its default.
    options : dict, default=None
        Other keywords of `sgec.run`.
    n_jobs : int, default=None
        Threads: None is 1, and -1 is every CPU. It does not change the result.
    random_state : int or RandomState, default=None
        Fixes the result, unless `max_time` ends the search.

    Attributes
    ----------
    formula_ : str
        The formula that `predict` uses.
    front_ : list of Solution
        Formulas that no other beat on both error and size, most accurate first, with `phenotype`, `fitness` and `size`.
    grammar_ : str
        The grammar's text.
    history_ : record array
        One record for each generation.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = validate_data(self, X, y, dtype=FLOATS, y_numeric=True)
        self._found = found = self._search("regression", rows, target)
        self.formula_, self.front_, self.grammar_ = found.formula.text, found.front, found.grammar
        self.history_ = found.history
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "formula_")

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        rows = self._rows(X)
        return self._found.formula(rows).astype(np.float64, copy=False)

    def pick(self, index: int) -> Self:
        """Return a copy that predicts and exports with `front_[index]`."""
        check_is_fitted(self)
        other = copy(self)
        other._found = replace(self._found, formula=self._found.formulas[index])
        other.formula_ = other._found.formula.text
        return other

    def to_sympy(self) -> Any:
        """Return the formula as a SymPy expression."""
        return export.to_sympy(*self._exported())

    def to_latex(self, digits: int | None = None) -> str:
        """Return the formula as LaTeX, with its numbers rounded to `digits` significant figures."""
        return export.to_latex(*self._exported(), digits=digits)

    def to_python(self, name: str = "model") -> str:
        """Return the source of a function like `predict`, which needs only numpy."""
        return export.to_python(*self._exported(), name=name)

    def to_c(self, name: str = "model") -> str:
        """Return the source of `double name(const double *x)`, which predicts one row."""
        return export.to_c(*self._exported(), name=name)

    def _exported(self) -> tuple[Any, list[str]]:
        names = self._names()
        return self._found.formula, names
