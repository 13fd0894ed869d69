"""What the two estimators share: their parameters, their checks of the data, and the run."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    validate_data,
)

from sgec.data.frames import is_frame, is_mixed
from sgec.errors import DataError, SettingsError
from sgec.evolution.result import Result
from sgec.export import to_latex
from sgec.files import FilePath
from sgec.models.building import model_of
from sgec.models.model import Model
from sgec.runs import run
from sgec.sklearn.pickles import VERSION, upgraded
from sgec.sklearn.repeats import merged

_FLOATS = (np.float64, np.float32)  # either is used as it stands
_PASSED_ON = (
    *("grammar", "max_time", "population", "generations", "max_evaluations", "representation", "metric"),
    *("operators", "max_nodes", "units"),
)
# Options of `sgec.run` that an estimator sets itself, and what to use instead.
_TAKEN = {
    **{name: f"the parameter {name}" for name in _PASSED_ON},
    **dict.fromkeys(("data", "target", "domain", "fitness", "trail"), "the arguments of fit"),
    "test": "score",
    "seed": "random_state",
    "threads": "n_jobs",
}
_MOST_SEEDS = 20  # that a warm start takes from the last fit


class Found:
    """What the pickles of commit 3be22cf hold of a search. They look for it here."""


class FormulaEstimator(BaseEstimator):
    model_: Model
    _seeds: list[str]  # for a warm start

    def __init__(
        self,
        grammar: FilePath | None = None,
        *,
        max_time: float | None = None,
        generations: int | None = None,
        max_evaluations: int | None = None,
        population: int | None = None,
        representation: str | None = None,
        metric: str | None = None,
        operators: str | Sequence[str] | None = None,
        max_nodes: int | None = None,
        units: str | Mapping[str, str] | None = None,
        options: Mapping[str, Any] | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.grammar = grammar
        self.max_time = max_time
        self.generations = generations
        self.max_evaluations = max_evaluations
        self.population = population
        self.representation = representation
        self.metric = metric
        self.operators = operators
        self.max_nodes = max_nodes
        self.units = units
        self.options = options
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_sgec_version": VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(type(self)().get_params() | upgraded(state))

    def pick(self, index: int | Sequence[int]) -> Self:
        """Return a copy that predicts and exports with another row of the front; for several targets, one for each."""
        other = copy(self)
        other.model_ = self._model().pick(index)
        return other

    def to_python(self, name: str = "model") -> str:
        """Return the source of a function like `predict`, which needs only numpy."""
        return self._model().to_python(name)

    def to_c(self, name: str = "model") -> str:
        """Return the source of a C function of one row. For a class it gives the position in `classes_`."""
        return self._model().to_c(name)

    def _latex(self, digits: int | None) -> list[str]:
        model = self._model()
        formulas = [formula for output in model.outputs for formula in output.chosen.formulas]
        return [to_latex(formula, model.schema.names, digits=digits) for formula in formulas]

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        """A notebook shows a fitted estimator's formulas as mathematics, in place of its parameters."""
        latex = self.model_._repr_latex_() if hasattr(self, "model_") else None
        if not latex:
            return super()._repr_mimebundle_(**keywords)
        return {"text/plain": repr(self), "text/latex": latex, "text/markdown": latex}

    def _repr_latex_(self) -> str | None:
        return self.model_._repr_latex_() if hasattr(self, "model_") else None

    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _checked(self, X: ArrayLike, reset: bool) -> Any:
        """A table with text, dates or categories is left as it is, for sgec to read."""
        if is_mixed(X):
            return validate_data(self, X if is_frame(X) else np.asarray(X, object), skip_check_array=True, reset=reset)
        rows = validate_data(self, X, dtype=_FLOATS, reset=reset)
        return X if reset and hasattr(self, "feature_names_in_") else rows

    def _rows(self, X: ArrayLike) -> NDArray[Any]:
        """Return the model's inputs as numbers."""
        model, table = self._model(), self._checked(X, reset=False)
        is_whole = [variable.position for variable in model.schema.inputs] == list(range(self.n_features_in_))
        if is_whole and isinstance(table, np.ndarray) and table.dtype.kind == "f" and not model.schema.categories:
            return table
        # scikit-learn has checked the names, so positions settle the rest.
        rows, fault = replace(model, schema=replace(model.schema, has_header=False)).read(table)
        if fault:
            raise DataError(fault)
        return rows

    def _training_data(
        self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None, y_type: Any
    ) -> tuple[Any, Any, Any]:
        table = self._checked(X, reset=True)
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        targets = check_array(y, dtype=y_type, ensure_2d=False, input_name="y", estimator=self)
        check_consistent_length(table, targets)
        weights = (
            None if sample_weight is None else _check_sample_weight(sample_weight, targets, ensure_non_negative=True)
        )
        if weights is not None and not weights.any():
            raise DataError("sample_weight is zero for every row.")
        return merged(table, targets, weights)

    def _search(self, X: Any, y: NDArray[Any], weights: Any, names: Sequence[Any], **defaults: Any) -> Result:
        """Run the search, and keep what does not depend on the kind of estimator. `names` are the targets'."""
        if not isinstance(self.options, Mapping | None):
            raise SettingsError(f"options is a dict of sgec.run's keywords, not {self.options!r}.")
        options = dict(self.options or {})
        if taken := sorted(_TAKEN.keys() & options.keys()):
            raise SettingsError(f"options cannot hold {taken[0]!r}: use {_TAKEN[taken[0]]}.")
        if weights is not None:
            options["weight"] = weights
        if self.warm_start and hasattr(self, "model_"):
            if self.model_.schema.width - len(self.model_.outputs) != self.n_features_in_:
                raise DataError("warm_start needs the columns of the last fit.")
            options["seeds"] = self._seeds
        given = {name: getattr(self, name) for name in _PASSED_ON if getattr(self, name) is not None}
        seed = self.random_state
        result = run(
            data=(X, _Targets(y.reshape(len(y), -1), names) if names else y),
            seed=seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1),
            threads=effective_n_jobs(self.n_jobs),
            **defaults | given | options,
        )
        model = model_of(result)
        if not model or not all(np.isfinite(part.fitness) for part in result.parts):
            raise DataError("No formula that was tried is finite on every row. Search longer, or change the grammar.")
        self.model_, self.grammar_, self.history_ = model, result.module.recipe.source.text, result.history
        self._seeds = _best_sentences(result)
        return result


class _Targets:
    """Targets with names, which a run reads as it would a DataFrame."""

    def __init__(self, values: NDArray[Any], names: Sequence[Any]) -> None:
        self.values, self.columns = values, list(names)

    def __getitem__(self, name: Any) -> NDArray[Any]:
        return self.values[:, self.columns.index(name)]


def target_names(y: Any) -> list[str]:
    """Return the names of a Series or a DataFrame of targets, if it has usable ones."""
    names: list[Any] = list(y.columns) if is_frame(y) else [getattr(y, "name", None)]
    return names if all(isinstance(name, str) for name in names) and len(set(names)) == len(names) else []


def _best_sentences(result: Result) -> list[str]:
    searches = result.parts or [result]
    count = max(1, _MOST_SEEDS // len(searches))
    sentences = []
    for search in searches:
        ranked = sorted(search.front, key=lambda solution: solution.phenotype != search.phenotype)
        sentences += [solution.source or solution.phenotype for solution in ranked[:count]]
    return list(dict.fromkeys(sentences))
