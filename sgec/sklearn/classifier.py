"""Classification by formulas as a scikit-learn estimator."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from sgec.domains.base import Solution
from sgec.errors import DataError
from sgec.sklearn.base import FormulaEstimator, target_names


class SGEClassifier(ClassifierMixin, FormulaEstimator):
    """Find formulas that tell classes apart, among the sentences of a grammar.

    Of two classes, one formula is positive or true for the second. Of more, each has a score, and the highest wins.
    This is the model that `sgec run` finds for the same table and seed.

    The parameters are those of SGERegressor; the classes share `max_time`.

    Attributes
    ----------
    classes_ : array
        With several targets, a list of arrays, unless all have the same two classes.
    formulas_ : list of str
        One for two classes, and otherwise one for each class.
    fronts_ : list of lists of Solution
        For each search, the formulas that no other beat on both error and size, most accurate first.
    model_ : Model
        All that predicting needs. `model_.save(path)` writes it for `sgec predict`.
    grammar_ : str
        The grammar's text.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, labels, weights = self._training_data(X, y, sample_weight, None)
        check_classification_targets(labels)
        classes = [np.unique(column) for column in labels.reshape(len(labels), -1).T]
        if min(map(len, classes)) < 2:
            raise DataError("A classifier needs at least two classes, but y has only one class.")
        is_multilabel = len(classes) > 1 and all(
            len(each) == 2 and np.array_equal(each, classes[0]) for each in classes
        )
        # scikit-learn requires each of several labels to be predicted from a probability of 0.5, even a rare one.
        defaults = {"metric": "error"} if is_multilabel else {}
        result = self._search(table, labels, weights, target_names(y), domain="classification", **defaults)
        self.classes_ = classes[0] if len(classes) == 1 or is_multilabel else classes
        self._fronts = [list(map(asdict, search.front)) for search in result.parts or [result]]
        return self

    @property
    def formulas_(self) -> list[str]:
        return self.model_.formulas

    @property
    def fronts_(self) -> list[list[Solution]]:
        return [[Solution(**solution) for solution in front] for front in self._fronts]

    def decision_function(self, X: ArrayLike) -> Any:
        """Return the formulas' values: one for each row for two classes, and otherwise a column for each class.

        With several targets, these are in a list; or are the columns of an array, if each target has two classes.
        """
        rows = self._rows(X)
        scores = [output.scores(rows) for output in self.model_.outputs]
        values = [each[:, 1] if each.shape[1] == 2 else each for each in scores]
        if len(values) == 1:
            return values[0]
        return np.column_stack(values) if all(each.ndim == 1 for each in values) else values

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        rows = self._rows(X)
        winners = [output.scores(rows).argmax(axis=1) for output in self.model_.outputs]
        classes = self.classes_ if isinstance(self.classes_, list) else [self.classes_] * len(winners)
        columns = [labels[positions] for labels, positions in zip(classes, winners, strict=True)]
        return np.column_stack(columns) if len(columns) > 1 else columns[0]

    def predict_proba(self, X: ArrayLike) -> Any:
        """Return each class's probability; with several targets, a list of such arrays.

        If all the targets have the same two classes, return one array, of each target's second class.
        A rare class is predicted from a lower probability than the others, so its own need not be the highest.
        """
        rows = self._rows(X)
        probabilities = [output.probabilities(rows) for output in self.model_.outputs]
        if isinstance(self.classes_, list):
            return probabilities
        return np.column_stack([each[:, 1] for each in probabilities]) if len(probabilities) > 1 else probabilities[0]

    def to_sympy(self, *, original_names: bool = False) -> list[Any]:
        """Return each of `formulas_` as a SymPy expression; with `original_names`, in the columns' own names."""
        expressions = self._model().to_sympy(original_names=original_names)
        return expressions if isinstance(expressions, list) else [expressions]

    def to_latex(self, digits: int | None = None) -> list[str]:
        """Return each of `formulas_` as LaTeX, with its numbers rounded to `digits` significant figures."""
        return self._latex(digits)
