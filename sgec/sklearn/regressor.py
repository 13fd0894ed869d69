"""Symbolic regression as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from sgec.domains.base import Solution
from sgec.models.output import Output
from sgec.sklearn.base import FormulaEstimator, target_names


class SGERegressor(RegressorMixin, FormulaEstimator):
    """Find a formula for y, among the sentences of a grammar. With several targets, find one for each.

    Parameters
    ----------
    grammar : path or BNF text, default=None
        None makes one from the columns.
    max_time : float, default=None
        Seconds for the fit, once its grammar has been compiled.
    generations, max_evaluations, population, representation, metric, operators, max_nodes, units : default=None
        As for `sgec.run`. None leaves its default.
    options : dict, default=None
        Other keywords of `sgec.run`.
    warm_start : bool, default=False
        Start each fit from the formulas of the last.
    n_jobs : int, default=None
        Threads: None is 1, and -1 is every CPU. It does not change the result.
    random_state : int or RandomState, default=None
        Fixes the result, unless `max_time` ends the search.

    Attributes
    ----------
    formula_ : str
        The formula that `predict` uses. With several targets, this and `front_` are lists, with an item for each.
    front_ : list of Solution
        Formulas that no other beat on both error and size, most accurate first, with `phenotype`, `fitness` and `size`.
    model_ : Model
        All that predicting needs. `model_.save(path)` writes it for `sgec predict`.
    grammar_ : str
        The grammar's text.
    history_ : record array
        One record for each generation.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, targets, weights = self._training_data(X, y, sample_weight, (np.float64, np.float32))
        result = self._search(table, targets, weights, target_names(y), domain="regression")
        self._sources = {each.phenotype: each.source for search in result.parts or [result] for each in search.front}
        return self

    @property
    def formula_(self) -> Any:
        formulas = self.model_.formulas
        return formulas if len(formulas) > 1 else formulas[0]

    @property
    def front_(self) -> Any:
        fronts = list(map(self._front, self.model_.outputs))
        return fronts if len(fronts) > 1 else fronts[0]

    def _front(self, output: Output) -> list[Solution]:
        texts = [choice.formulas[0].text for choice in output.front]
        return [
            Solution(text, choice.fitness, choice.size, source=self._sources.get(text))
            for text, choice in zip(texts, output.front, strict=True)
        ]

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        rows = self._rows(X)
        return self.model_.predict_rows(rows)

    def to_sympy(self, *, original_names: bool = False) -> Any:
        """Return the formula as a SymPy expression; with `original_names`, in the columns' own names."""
        return self._model().to_sympy(original_names=original_names)

    def to_latex(self, digits: int | None = None) -> Any:
        """Return the formula as LaTeX, with its numbers rounded to `digits` significant figures."""
        texts = self._latex(digits)
        return texts if len(texts) > 1 else texts[0]
