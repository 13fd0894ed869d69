"""The rows and the loss that one search works on, as the keys of its line in the grammar ask."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sgec.domains.table.problem import ExpressionProblem
from sgec.options import Option

SEARCH_OPTIONS = (
    Option("rows", int, None, "Search on a sample of at most so many rows.", 1),
    Option("noise", str, "absolute", "The noise that the search expects.", choices=("absolute", "relative")),
    Option("magnitude", bool, False, "Fit the size of the target by its logarithm, and find the sign afterwards."),
    Option("pool", bool, False, "At the end, offer this search's sum each column, and the other searches' terms."),
)

_POOL = 4  # the largest targets are picked from so many times the rows wanted
_HEAVIEST = 0.9  # the quantile past which a larger target does not weigh more
_LIGHTEST = 1e-3  # of that quantile
_EXACT = 1000  # times the rounding error; a search's quick fits leave more of it than the final one does


Problem = TypeVar("Problem", bound=ExpressionProblem)


def for_search(problem: Problem, options: Mapping[str, Any]) -> Problem:
    count, y = options.get("rows") or len(problem.y), problem.y
    is_relative, is_magnitude = options.get("noise") == "relative", bool(options.get("magnitude"))
    if not (is_relative or is_magnitude) or not y.any():
        if count >= len(y):
            return problem
        sample = problem.variant(_fair_rows(np.arange(len(y)), count), metric="rmse")
    elif not is_magnitude:
        sample = problem.variant(_fair_rows(np.flatnonzero(y), count), metric="relative")
    elif is_relative:
        rows = _fair_rows(np.flatnonzero(y), count)
        sample = problem.variant(rows, np.abs(y[rows]), "log")
    else:
        # The logarithm magnifies noise of one size by 1/y, and a target that is smaller than the noise says nothing.
        pool = _fair_rows(np.flatnonzero(y), _POOL * count)
        rows = np.sort(pool[np.argsort(-np.abs(y[pool]), kind="stable")[:count]])
        sizes = np.abs(y[rows])
        weights = np.clip(sizes / np.quantile(sizes, _HEAVIEST), _LIGHTEST, 1) ** 2
        sample = problem.variant(
            rows, sizes, "log", weights * (1 if problem.loss.weights is None else problem.loss.weights[rows])
        )
    sample.goal = None if problem.goal is None else _EXACT * sample.rounding()
    sample.hit = None
    return sample


def _fair_rows(rows: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Return at most `count` of the rows, the same ones each time."""
    return rows if len(rows) <= count else np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
