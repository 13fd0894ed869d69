"""What the two estimators share: their parameters, and one search."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from sgec.domains.base import Solution
from sgec.domains.table.problem import ExpressionProblem
from sgec.errors import DataError, SettingsError
from sgec.expressions.formula import Formula
from sgec.files import FilePath
from sgec.runs import run

FLOATS = (np.float64, np.float32)  # either is used as it stands
_PASSED_ON = ("grammar", "population", "generations", "max_evaluations", "representation", "metric")
# Options of `sgec.run` that an estimator sets itself, and what to use instead.
_TAKEN = {
    **{name: f"the parameter {name}" for name in (*_PASSED_ON, "max_time")},
    **dict.fromkeys(("data", "target", "domain", "fitness", "trail"), "the arguments of fit"),
    "test": "score",
    "seed": "random_state",
    "threads": "n_jobs",
}


@dataclass(frozen=True)
class Found:
    """What is kept of a search: plain data, so that a pickled model needs no compiler and holds no table."""

    formula: Formula
    front: list[Solution]
    formulas: list[Formula]  # of the front
    history: np.recarray[Any, Any]
    grammar: str


@dataclass(frozen=True)
class _Named:
    """An array with column names, which a run reads as it would a DataFrame."""

    values: NDArray[Any]
    columns: list[str]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.values, dtype)


class FormulaEstimator(BaseEstimator):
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
        options: Mapping[str, Any] | None = None,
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
        self.options = options
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _names(self) -> list[str]:
        check_is_fitted(self)
        return self._column_names()

    def _column_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{column}" for column in range(self.n_features_in_)]))

    def _rows(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)

    def _search(self, domain: str, X: NDArray[Any], y: NDArray[Any], searches: int = 1) -> Found:
        """Run one of `searches` searches, which share the time."""
        if not isinstance(self.options, Mapping | None):
            raise SettingsError(f"options is a dict of sgec.run's keywords, not {self.options!r}.")
        for name in _TAKEN.keys() & (self.options or {}).keys():
            raise SettingsError(f"options cannot hold {name!r}: use {_TAKEN[name]}.")
        seed = self.random_state
        result = run(
            data=(_Named(X, self._column_names()), y),
            domain=domain,
            max_time=self.max_time / searches if isinstance(self.max_time, int | float) else self.max_time,
            seed=seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1),
            threads=effective_n_jobs(self.n_jobs),
            **{name: getattr(self, name) for name in _PASSED_ON},
            **(self.options or {}),
        )
        if not np.isfinite(result.fitness):
            raise DataError("No formula that was tried is finite on every row. Search longer, or change the grammar.")
        problem, grammar = result.problem, result.module.grammar
        assert isinstance(problem, ExpressionProblem)
        front = [solution for solution in result.front if np.isfinite(solution.fitness)]
        formulas = [problem.formula(solution.phenotype, grammar) for solution in front]
        chosen = problem.formula(result.phenotype, grammar)
        return Found(chosen, front, formulas, result.history, result.module.recipe.source.text)
