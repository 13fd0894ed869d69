"""Whether a formula that fits the training rows is likely to hold near them."""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.expressions.formula import Formula

_ANCHORS, _NEIGHBOURS = 256, 1024  # rows
_DIVIDING = {"div": 1, "pdiv": 1, "geva_div": 1, "inverse": 0, "pinv": 0}  # by which argument
_LOGARITHMS = ("log", "log2", "log10", "rlog", "klog", "sge_log")
_ZERO_AT_ZERO = ("abs", "square", "sqrt", "psqrt", "psqrt2", "neg", "plog", "tanh")

Rows = tuple[NDArray[np.float64], NDArray[np.float64]]


def nearby_rows(x: NDArray[Any], y: NDArray[Any]) -> tuple[Rows, Rows, Rows]:
    """Return some rows; the rows halfway to their nearest neighbours; and those as far the other way.

    The made-up rows have rough targets. The rows at which a column is least or greatest are among those used.
    """
    chosen = np.random.default_rng(0).choice(len(x), min(len(x), _NEIGHBOURS), replace=False)
    x, y = x[chosen].astype(np.float64), y[chosen].astype(np.float64)
    least, most = x.min(0), x.max(0)
    anchors = np.unique(np.concatenate([np.arange(min(len(x), _ANCHORS)), x.argmin(0), x.argmax(0)]))[: 2 * _ANCHORS]
    unit = (x - least) / np.where(most > least, most - least, 1)
    unit = (unit / np.maximum(unit.std(0), 1e-3)).astype(np.float32)
    lengths = (unit**2).sum(1)
    distances = np.einsum("ik,kj->ij", unit[anchors], -2 * unit.T.copy())  # not @, which would start threads
    distances += lengths
    np.putmask(distances, distances <= (1e-5 * (1 + lengths) - lengths)[anchors, None], np.inf)  # not the row itself
    nearest = distances.argmin(1)
    is_switch = ((x == least) | (x == most)).all(0)
    step = np.where(is_switch, 0, x[nearest] / 2 - x[anchors] / 2)
    beyond = np.maximum(x[anchors] - step, np.where(least >= 0, least * 0.75, -np.inf))
    return (x[anchors], y[anchors]), (x[anchors] + step, y[anchors] / 2 + y[nearest] / 2), (beyond, y[anchors])


def rows_behind(gains: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the squared t statistic of each list of gains by row. If k rows gain, however much, it is about k."""
    return np.maximum(gains.mean(1), 0) ** 2 / gains.var(1) * gains.shape[1]


def has_pole(formula: Formula, x: NDArray[Any]) -> bool:
    """Whether something that it divides by, or takes the logarithm of, passes through 0 between two rows."""
    for node in ast.walk(formula.tree()):
        for factor in _factors(_divisor(node)):
            values = formula.values(factor, x)
            if values.dtype != bool and values.min() <= 0 <= values.max() and values.min() < values.max():
                return True
    return False


def _divisor(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.BinOp(_, ast.Div(), divisor):
            return divisor
        case ast.BinOp(_, ast.Pow(), ast.Call(ast.Name("abs"))):
            return None
        case ast.BinOp(base, ast.Pow(), power) | ast.Call(ast.Name("pow" | "ppow" | "ppow2"), [base, power]):
            return None if isinstance(power, ast.Constant) else base
        case ast.Call(ast.Name("tan"), arguments):
            return ast.Call(ast.Name("cos"), arguments, [])
        case ast.Call(ast.Name(name), arguments) if name in _DIVIDING or name in _LOGARITHMS:
            return arguments[_DIVIDING.get(name, 0)]
    return None


def _factors(node: ast.expr | None) -> Iterator[ast.expr]:
    """Yield the parts whose zeros are the node's: x**2 touches 0 where x changes sign."""
    pending = [node]
    while pending:
        match pending.pop():
            case ast.BinOp(left, ast.Mult(), right) | ast.Call(ast.Name("mul"), [left, right]):
                pending += [left, right]
            case ast.BinOp(inner, ast.Div(), _) | ast.BinOp(inner, ast.Pow(), ast.Constant()) | ast.UnaryOp(_, inner):
                pending.append(inner)
            case ast.Call(ast.Name(name), [inner]) if name in _ZERO_AT_ZERO:
                pending.append(inner)
            case None | ast.Constant():
                pass
            case other:
                yield other
