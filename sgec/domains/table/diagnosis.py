"""Why an expression is malformed, or has no finite score on a table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.table.fitter import Fitter
from sgec.errors import DataError
from sgec.expressions.constants import constants, filled
from sgec.expressions.evaluation import evaluate
from sgec.expressions.printing import write
from sgec.expressions.tree import Node

_LONGEST_PART = 60  # characters


def explain(fitter: Fitter, x: NDArray[Any], sentence: str, functions: Mapping[str, Any]) -> str | None:
    language = fitter.language
    fitness, size = fitter.score([sentence])[0]
    if fitness < math.inf:
        return None
    try:
        tree = language.expanded(language.read(sentence))
        starts = [node.value if node.op == "tuned" else 1.0 for node in constants(tree)]
        tree = filled(tree, starts)
        columns = language.binding.for_formula(tree)

        def values_of(part: Node, rows: NDArray[Any]) -> NDArray[Any]:
            return evaluate(part, rows, columns, functions, language.categories)

        values = values_of(tree, x)
    except DataError as error:
        return str(error).removesuffix(".")
    if size == math.inf:
        return "numpy has no such operation for these types, as for 1.5 & x or a difference of two conditions"

    supposing = "with each constant at its start, " if starts else ""
    if np.isfinite(values).all():
        wrong_sign = np.flatnonzero(~(values * np.sign(fitter.y) > 0))
        if fitter.loss.metric == "log" and len(wrong_sign):
            return f"{supposing}it lacks the target's sign in row {wrong_sign[0] + 1}, so it has no log error"
        return "its loss is not a finite number" if fitter.loss.function else "its errors are too large to add up"

    row = int(np.argmin(np.isfinite(values)))
    while True:
        arguments = [float(values_of(argument, x[row : row + 1])[0]) for argument in tree.args]
        failed = [argument for argument, value in zip(tree.args, arguments, strict=True) if not math.isfinite(value)]
        if not failed:
            break
        tree = failed[0]
    where = [
        f"{_short(part)} = {value:g}" for part, value in zip(tree.args, arguments, strict=True) if part.op != "number"
    ]
    outcome = "is not a number" if np.isnan(values_of(tree, x[row : row + 1])[0]) else "is infinite"
    return f"{supposing}{_short(tree)} {outcome} in row {row + 1}" + (f", where {' and '.join(where)}" if where else "")


def _short(tree: Node) -> str:
    text = write(tree)
    return text if len(text) <= _LONGEST_PART else f"{text[:_LONGEST_PART]}..."
