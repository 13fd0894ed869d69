"""How well a model does, beside a trivial guess and a linear model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.models.fitted import Fitted
from sgec.models.output import Output
from sgec.regression.classes import f1_scores, rare_classes
from sgec.regression.logistic import fit_logistic

Array = NDArray[np.float64]
Scores = dict[str, dict[str, dict[str, float]]]  # by rows (training or test), measure and model
Predictor = Callable[[Array], NDArray[Any]]  # gives numbers, or the positions of classes

# The linear model is fitted to a sample of a long table, and not at all to a very wide one.
_MOST_ROWS, _MOST_CELLS, _MOST_WORK = 20_000, 5_000_000, 5e9
_BLOCK_CELLS = 500_000


def assess(fitted: Fitted, output: Output) -> Scores:
    """Score the "formula", a "linear" model, and a "trivial" one that gives the mean or the commonest class."""
    problem = fitted.problem
    weights = _weights(problem, "loss")
    predictors: dict[str, Predictor | None] = {
        "formula": (lambda x: output.scores(x).argmax(axis=1)) if output.classes else output.predict,
        "linear": None if problem.domain == "boolean" else _linear(problem, weights, len(output.classes)),
        "trivial": _trivial(problem.y, weights, bool(output.classes)),
    }
    parts = {"training": (problem.x, problem.y, weights)}
    if problem.test:
        parts["test"] = (problem.test[0], problem.test[1], _weights(problem, "test_loss"))
    rare = np.flatnonzero(rare_classes(problem.y, weights)).tolist() if output.classes else []
    scores: Scores = {}
    for part, (x, y, row_weights) in parts.items():
        for name, predictor in predictors.items():
            if predictor:
                predicted = _in_blocks(predictor, x, _width(problem) + len(output.classes))
                for measure, value in _measures(y, predicted, row_weights, output, rare).items():
                    scores.setdefault(part, {}).setdefault(measure, {})[name] = value
    return scores


def _weights(problem: Any, loss: str) -> Array | None:
    """A truth table has no weights."""
    return getattr(problem, loss).weights if hasattr(problem, loss) else None


def _measures(
    y: NDArray[Any], predicted: NDArray[Any], weights: Array | None, output: Output, rare: list[int]
) -> dict[str, float]:
    if output.classes:
        measures = {"accuracy": float(np.average(y == predicted, weights=weights))}
        if rare or output.metric == "f1":
            f1 = f1_scores(y, predicted, len(output.classes), weights)
            shown = rare[0] if rare and output.metric != "f1" else 1
            measures["f1"] = float(f1[shown] if len(output.classes) == 2 else f1.mean())
        return measures
    with np.errstate(all="ignore"):
        y = y.astype(np.float64)
        error = np.average((predicted - y) ** 2, weights=weights)
        spread = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
        return {"r2": float(1 - error / spread) if spread else np.nan, "rmse": float(np.sqrt(error))}


def _in_blocks(predictor: Predictor, x: Array, width: int) -> NDArray[Any]:
    step = max(1, _BLOCK_CELLS // width)
    return np.concatenate([predictor(x[start : start + step]) for start in range(0, len(x), step)])


def _trivial(y: NDArray[Any], weights: Array | None, is_classes: bool) -> Predictor:
    guess = np.bincount(y.astype(np.intp), weights).argmax() if is_classes else np.average(y, weights=weights)
    return lambda x: np.full(len(x), guess)


def _texts(problem: Any) -> dict[int, list[int]]:
    """Return the codes that each text column holds."""
    columns = getattr(problem, "text_columns", None) or {}
    return {column: [problem.categories[text] for text in texts] for column, texts in columns.items()}


def _width(problem: Any) -> int:
    return problem.x.shape[1] + sum(len(codes) - 1 for codes in _texts(problem).values())


def _linear(problem: Any, weights: Array | None, classes: int) -> Predictor | None:
    """Fit a weight to each column of numbers, and to each category."""
    texts, width = _texts(problem), _width(problem)
    numeric = [column for column in range(problem.x.shape[1]) if column not in texts]
    rows = slice(None, None, -(-len(problem.y) // _MOST_ROWS))
    count = len(problem.y[rows])
    work = classes * width * (100 * count + count * width + width**2) if classes else count * width * min(count, width)
    if count * width > _MOST_CELLS or work > _MOST_WORK:
        return None

    def expanded(x: Array) -> Array:
        return np.hstack([x[:, numeric].astype(np.float64), *(x[:, [at]] == codes for at, codes in texts.items())])

    terms, y = expanded(problem.x[rows]), problem.y[rows]
    weights = np.ones(count) if weights is None else weights[rows]
    if classes:
        fit = fit_logistic([terms] * (classes if classes > 2 else 1), y.astype(np.intp), weights)
        slopes, intercepts = np.column_stack(fit.weights), fit.intercepts
        if classes == 2:
            return lambda x: (expanded(x) @ slopes[:, 0] + intercepts[0] > 0).astype(np.intp)
        return lambda x: (expanded(x) @ slopes + intercepts).argmax(axis=1)
    with np.errstate(all="ignore"):
        means, mean = np.average(terms, axis=0, weights=weights), np.average(y, weights=weights)
        scales = np.abs(terms - means).max(axis=0)
        scales[scales == 0] = 1
        roots = np.sqrt(weights / weights.max())
        unit = (terms - means) / scales * roots[:, None]
    if not np.isfinite(unit).all():
        return None
    slopes = np.linalg.lstsq(unit, (y - mean) * roots, rcond=1e-10)[0] / scales
    return lambda x: (expanded(x) - means) @ slopes + mean
