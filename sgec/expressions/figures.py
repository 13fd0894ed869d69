"""How many significant figures each number in a formula needs, so that rounding leaves it the same model."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.expressions.constants import constants, tunable, with_constants
from sgec.expressions.evaluation import Evaluation, Functions, column_of
from sgec.expressions.tree import Node, distinct, variable, variables

ALL_FIGURES = 17
_TOLERANCE = 0.03  # of the values' spread, for all the numbers together: R² loses about a thousandth
_MOST_NUMBERS = 100  # that are tried one by one, as the work grows with the square of their count


def figures_needed(
    tree: Node, rows: NDArray[Any], columns: Mapping[str, int], functions: Functions, categories: Mapping[str, int]
) -> dict[float, int]:
    """Return the fewest figures for each size of number with which the values on these rows hardly move."""
    tree = tunable(tree)
    values = np.array([node.value for node in constants(tree)])
    if not len(values):
        return {}
    # With the numbers as further columns, one evaluation tries many roundings.
    inputs = variables(tree)
    rows = rows[:, [column_of(name, columns) for name in inputs]]
    names = [f"#{place}" for place in range(len(values))]
    places = {name: place for place, name in enumerate(inputs + names)}
    evaluation = Evaluation(with_constants(tree, list(map(variable, names))), places, functions, categories)

    def predictions(trials: NDArray[np.float64]) -> NDArray[np.float64]:
        table = np.hstack([np.tile(rows, (len(trials), 1)), np.repeat(trials, len(rows), axis=0)])
        return evaluation(table).reshape(len(trials), len(rows)) * 1.0

    groups = np.eye(len(values), dtype=bool) if len(values) <= _MOST_NUMBERS else np.ones((1, len(values)), bool)
    needed = np.full(len(values), ALL_FIGURES)
    with np.errstate(all="ignore"):
        exact = predictions(values[None])[0]
        is_finite = np.isfinite(exact)
        if not is_finite.any():
            return {}
        spread = np.std(exact[is_finite]) if np.ptp(exact[is_finite]) else math.inf
        allowed = _TOLERANCE * spread / math.sqrt(len(groups))
        for figures in range(1, ALL_FIGURES):
            rounded = np.array([float(f"{value:.{figures}g}") for value in values])
            errors = (predictions(np.where(groups, rounded, values)) - exact)[:, is_finite]
            is_enough = np.sqrt(np.mean(errors**2, axis=1)) <= allowed
            needed[groups[is_enough].any(axis=0)] = figures
            groups = groups[~is_enough]
            if not len(groups):
                break
    found: dict[float, int] = {}
    for size, figures in zip(np.abs(values).tolist(), needed.tolist(), strict=True):
        found[size] = max(figures, found.get(size, 1))
    return found


def figures_without_rows(tree: Node) -> dict[float, int]:
    """With nothing to try the formula on, keep whole the numbers that say where a column lies: x - 2003.5, x < 2.25."""
    found = {}
    for node in distinct(tree):
        match node:
            case Node("add" | "sub" | "lt" | "le" | "gt" | "ge" | "eq" | "ne", (left, right)):
                for one, other in ((left, right), (right, left)):
                    if one.op == "variable" and other.op == "number" and isinstance(other.value, float):
                        found[abs(other.value)] = ALL_FIGURES
    return found
