"""A printed formula, run by numpy. It needs no C compiler, and pickles as plain data."""

import ast
import operator
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.errors import DataError
from sgec.expressions import primitives as table
from sgec.expressions.primitives import in_numpy

_BLOCK = 16384  # rows at a time
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip


class _Raised(float):
    """The value, NaN, of a part for which Python raises an error. Only a branch not taken hides it."""


_RAISED = _Raised("nan")


@dataclass(frozen=True)
class Formula:
    """The text of an expression, with the column that each of its names stands for."""

    text: str
    columns: Mapping[str, int] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # the user's own, on arrays

    def tree(self) -> ast.expr:
        """Return the syntax in one spelling.

        Column i is the name `x{i}`. A call is to the `name` of a row of the primitives' table, or to `user_NAME`.
        `|_div_|` is a call to pdiv. Named and tuned numbers are plain ones.
        """
        if not (root := parse_python(self.text)):
            raise DataError(f"{self.text[:80]!r} is not a Python expression.")
        columns = {unicodedata.normalize("NFKC", name): column for name, column in self.columns.items()}
        pending: list[ast.AST] = [root]
        while pending:
            parent = pending.pop()
            for name, child in ast.iter_fields(parent):
                if name != "func" and isinstance(child, ast.expr):
                    setattr(parent, name, self._respelled(child, columns))
                elif name in ("args", "values", "comparators"):
                    setattr(parent, name, [self._respelled(each, columns) for each in child])
            pending += operands_of(parent)
        return root.body

    def _respelled(self, node: ast.expr, columns: Mapping[str, int]) -> ast.expr:
        match node:
            case ast.BinOp(ast.BinOp(left, ast.BitOr(), ast.Name("_div_")), ast.BitOr(), right):
                return ast.Call(ast.Name("pdiv"), [left, right], [])
            case ast.Name(name) if name in columns:
                return ast.Name(f"x{columns[name]}")
            case ast.Name() | ast.Attribute() if ast.unparse(node) in table.NUMBERS:
                return ast.Constant(table.NUMBERS[ast.unparse(node)])
            case ast.Subscript(value, index) if ast.unparse(value) in table.TABLES:
                return ast.Name(f"x{ast.unparse(index.elts[-1] if isinstance(index, ast.Tuple) else index)}")
            case ast.Call(ast.Name(table.TUNED), [number]):
                return self._respelled(number, columns)
            case ast.Call(ast.Name(name), arguments) if name in self.functions:
                return ast.Call(ast.Name(f"user_{name}"), arguments, [])
            case ast.Call(function, arguments, []) if row := table.called(ast.unparse(function)):
                if len(arguments) == row.arity:
                    return ast.Call(ast.Name(row.name), arguments, [])
            case ast.BinOp(op=op) | ast.UnaryOp(op=op) if type(op) in _OPERATORS or isinstance(op, ast.Not):
                return node
            case ast.Compare(ops=ops) if all(type(op) in _OPERATORS for op in ops):
                return node
            case ast.Constant(int() | float()) | ast.BoolOp() | ast.IfExp():
                return node
        raise DataError(f"A formula cannot use {ast.unparse(node)[:60]!r}.")

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        """Return the value on each row: truth values for a condition, and otherwise floats."""
        return self.values(self.tree(), x)

    def values(self, part: ast.expr, x: ArrayLike) -> NDArray[Any]:
        """Return the value on each row of a part of `tree()`."""
        rows = np.asarray(x)
        if rows.ndim != 2:
            raise DataError(f"The inputs must be rows by columns, not an array of shape {rows.shape}.")
        order = [part]
        for node in order:
            order += operands_of(node)
        blocks = []
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            for start in range(0, max(len(rows), 1), _BLOCK):
                block = rows[start : start + _BLOCK].astype(np.float64, copy=False)
                values: dict[ast.expr, Any] = {}
                for node in reversed(order):
                    values[node] = self._value(node, [values.pop(each) for each in operands_of(node)], block)
                blocks.append(np.broadcast_to(values[order[0]], len(block)))
        result = np.concatenate(blocks)
        return result if result.dtype == bool else result.astype(np.float64, copy=False)

    def _value(self, node: ast.expr, arguments: list[Any], rows: NDArray[np.float64]) -> Any:
        lazy = isinstance(node, ast.BoolOp | ast.IfExp)
        if any(argument is _RAISED for argument in arguments[: 1 if lazy else None]):
            return _RAISED
        try:
            value = self._strict_value(node, arguments, rows)
        except (ZeroDivisionError, OverflowError, TypeError):
            return _RAISED
        return _RAISED if isinstance(value, complex) else float(value) if _is_huge(value) else value

    def _strict_value(self, node: ast.expr, arguments: list[Any], rows: NDArray[np.float64]) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                if not -rows.shape[1] <= int(name[1:]) < rows.shape[1]:
                    raise DataError(f"The formula reads column {name[1:]}, but there are {rows.shape[1]} columns.")
                return rows[:, int(name[1:])]
            case ast.Call(ast.Name(name)):
                return (self.functions[name[5:]] if name.startswith("user_") else in_numpy(ROWS[name]))(*arguments)
            case ast.IfExp():
                return np.where(*arguments)
            case ast.BoolOp(op):
                return reduce(in_numpy(ROWS["and" if isinstance(op, ast.And) else "or"]), arguments)
            case ast.Compare(ops=ops):
                tests = [_OPERATORS[type(op)](*arguments[i : i + 2]) for i, op in enumerate(ops)]
                return reduce(operator.and_, tests)
            case ast.UnaryOp(ast.Not()):
                return np.logical_not(arguments[0]) if isinstance(arguments[0], np.ndarray) else not arguments[0]
        assert isinstance(node, ast.BinOp | ast.UnaryOp)
        if isinstance(node.op, ast.Pow) and type(arguments[1]) is int and not 0 <= arguments[1] <= 64:
            arguments[1] = float(arguments[1])  # Python would work out 9**9**9 in full
        if not isinstance(node.op, ast.BitAnd | ast.BitOr | ast.BitXor) and all(map(is_plain, operands_of(node))):
            arguments = [argument * 1 for argument in arguments]  # Python's own truth values count as 0 and 1
        return _OPERATORS[type(node.op)](*arguments)


ROWS = {row.name: row for row in table.OPERATORS + table.FUNCTIONS}


def parse_python(text: str) -> ast.Expression | None:
    """Return the syntax of an expression, or None if Python cannot read it as one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def operands_of(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        return node.args
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def is_plain(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))


def _is_huge(value: Any) -> bool:
    """Whether it is a whole number that numpy cannot hold, and a float can."""
    return type(value) is int and 2**62 < abs(value) < 2**1023


def classes_of(values: NDArray[Any], labels: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the position of the class that each value predicts, or -1 where it is not finite.

    `labels` are the numbers of the classes, rising.
    """
    if len(labels) > 2:
        found = np.searchsorted((labels[:-1] + labels[1:]) / 2, values)
    elif values.dtype == bool:
        found = values
    else:
        found = (values == labels[1]) | ((values > 0) & (values != labels[0]))
    return np.where(np.isfinite(values), found, -1)
