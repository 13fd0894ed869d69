"""The value of a tree on rows of a table: what Python and numpy get from its text."""

import operator
from collections.abc import Callable, Mapping
from functools import cache, partial, reduce
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.errors import DataError
from sgec.expressions.kinds import is_arithmetic, is_plain
from sgec.expressions.primitives import BY_NAME, in_numpy
from sgec.expressions.printing import write
from sgec.expressions.tree import Node, bottom_up

Functions = Mapping[str, Callable[..., Any]]  # the user's own, on arrays

NOTHING: Mapping[Any, Any] = MappingProxyType({})
UNSEEN = -1  # the code of a category that training never saw
ABSENT = -2  # the code of a text in a formula that no column holds
_BLOCK = 16384  # rows at a time
_LARGEST_WHOLE_POWER = 64  # Python would work out 9**9**9 in full


class _Raised(float):
    """The value, NaN, of a part for which Python raises an error. Only a branch not taken hides it."""


_RAISED = _Raised("nan")


def evaluate(
    tree: Node,
    x: ArrayLike,
    columns: Mapping[str, int],
    functions: Functions = NOTHING,
    categories: Mapping[str, int] = NOTHING,
) -> NDArray[Any]:
    """Return the value on each row: truth values for a condition, and otherwise floats."""
    return Evaluation(tree, columns, functions, categories)(x)


def column_of(name: str, columns: Mapping[str, int]) -> int:
    """Return the column of a variable. For x[-1] it is negative."""
    if name in columns:
        return columns[name]
    if name.endswith("]"):
        return int(name[:-1].partition("[")[2].rpartition(",")[2])
    raise DataError(f"A formula cannot use {name!r}.")


def check_width(column: int, width: int) -> None:
    if not -width <= column < width:
        raise DataError(f"The formula reads column {column}, but there are {width} columns.")


class Evaluation:
    """A tree as a list of calls on a stack, made once and run on any rows."""

    def __init__(
        self, tree: Node, columns: Mapping[str, int], functions: Functions, categories: Mapping[str, int]
    ) -> None:
        # Each is a function, its arity, and how many of its arguments must not have raised. A leaf takes the rows.
        self._steps: list[tuple[Callable[..., Any], int, int]] = []
        self._columns = set[int]()
        for node in bottom_up(tree):
            if node.op == "variable":
                self._columns.add(column := column_of(node.value, columns))
                function: Callable[..., Any] = operator.itemgetter((slice(None), column))
            elif node.op in ("number", "tuned", "text"):
                value = categories.get(node.value, ABSENT) if node.op == "text" else _for_numpy(node.value)
                function = partial(_given, value)
            elif node.op == "call" and not node.args:
                function = partial(_given, functions[str(node.spelling)]())
            else:
                function = functions[str(node.spelling)] if node.op == "call" else _function(node)
            needed = {"ifelse": 0, "and": 1, "or": 1}.get(node.op, len(node.args))
            self._steps.append((function, len(node.args), needed))

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        rows = np.asarray(x)
        if rows.ndim != 2:
            raise DataError(f"The inputs must be rows by columns, not an array of shape {rows.shape}.")
        for column in self._columns:
            check_width(column, rows.shape[1])
        with np.errstate(all="ignore"):
            blocks = [self._block(rows[start : start + _BLOCK]) for start in range(0, max(len(rows), 1), _BLOCK)]
        values = np.concatenate(blocks)
        return values if values.dtype == bool else values.astype(np.float64, copy=False)

    def _block(self, rows: NDArray[Any]) -> NDArray[Any]:
        rows = rows.astype(np.float64, copy=False)
        stack: list[Any] = []
        has_raised = False
        for function, arity, needed in self._steps:
            if not arity:
                stack.append(function(rows))
                continue
            args = stack[-arity:]
            if has_raised and any(arg is _RAISED for arg in args[:needed]):
                value = _RAISED
            else:
                try:
                    value = function(*args)
                except (ZeroDivisionError, OverflowError, TypeError):
                    value = _RAISED
            if type(value) is not np.ndarray:
                value = _for_numpy(value)
                has_raised |= value is _RAISED
            stack[-arity:] = [value]
        return stack[0] if np.ndim(stack[0]) else np.full(len(rows), stack[0])


def _given(value: Any, rows: NDArray[Any]) -> Any:
    return value


def _for_numpy(value: Any) -> Any:
    """Deal with the results of Python's own arithmetic that a column of numpy cannot hold."""
    if type(value) is int and abs(value) > 2**62:
        return float(value) if abs(value) < 2**1023 else _RAISED
    return _RAISED if isinstance(value, complex) else value


def _function(node: Node) -> Callable[..., Any]:
    match node.op:
        case "constant":
            raise DataError(f"A formula cannot use {write(node)!r}, a constant that has not been fitted.")
        case "fit":
            return lambda value: value
        case "chain":
            return partial(_chained, [_operator(op) for op in node.value])
        case "ifelse":
            return _chosen
        case "not":
            return lambda value: np.logical_not(value) if isinstance(value, np.ndarray) else not value
    primitive = BY_NAME[node.op]
    if node.spelling or not primitive.symbol or primitive.lazy or node.op == "pdiv":
        return in_numpy(primitive)
    function = _power if node.op == "pow" else _operator(node.op)
    if is_arithmetic(primitive) and all(map(is_plain, node.args)):
        return lambda *args: function(*(arg * 1 for arg in args))
    return function


@cache
def _operator(op: str) -> Callable[..., Any]:
    primitive = BY_NAME[op]
    return eval(f"lambda a, b: a {primitive.symbol} b" if primitive.arity == 2 else f"lambda a: {primitive.symbol}a")


def _power(base: Any, exponent: Any) -> Any:
    if type(exponent) is int and not 0 <= exponent <= _LARGEST_WHOLE_POWER:
        exponent = float(exponent)
    return base**exponent


def _chained(comparisons: list[Callable[..., Any]], *values: Any) -> Any:
    return reduce(operator.and_, [compare(*values[at : at + 2]) for at, compare in enumerate(comparisons)])


def _chosen(chosen: Any, condition: Any, other: Any) -> Any:
    return _RAISED if condition is _RAISED else np.where(condition, chosen, other)
