"""A formula as a list of numpy's basic operations, which is all that an exporter has to know.

A primitive such as pdiv is opened up by its numpy meaning in the table of primitives. Truth values and numbers are
kept apart, and converted in the open.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from typing import NamedTuple

import numpy as np

from sgec.errors import DataError
from sgec.expressions.formula import ROWS, Formula, is_plain, operands_of

USER = "user_"  # before the name of a user's own function

_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.FloorDiv: "floor_divide",
    ast.Mod: "mod", ast.Pow: "power", ast.USub: "negative", ast.UAdd: "positive", ast.Not: "logical_not",
    ast.BitAnd: "bitwise_and", ast.BitOr: "bitwise_or", ast.BitXor: "bitwise_xor", ast.Invert: "invert",
    ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal",
    ast.Eq: "equal", ast.NotEq: "not_equal",
}  # fmt: skip
_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
# What numpy does when every argument is a truth value.
_ON_TRUTHS = {
    "add": "logical_or", "maximum": "logical_or", "bitwise_or": "logical_or", "bitwise_xor": "logical_xor",
    "multiply": "logical_and", "minimum": "logical_and", "bitwise_and": "logical_and", "invert": "logical_not",
}  # fmt: skip


@dataclass(frozen=True)
class Step:
    operation: str  # a function of numpy or of the user, "column" or "constant"
    arguments: tuple[int, ...] = ()  # earlier steps; for a column, its position
    truth: bool = False
    value: float | None = None  # where no column affects it

    @property
    def inputs(self) -> tuple[int, ...]:
        return () if self.operation == "column" else self.arguments


@dataclass(frozen=True)
class Program:
    steps: list[Step]
    result: int
    names: Sequence[str]  # of the table's columns


class _Kind(IntEnum):
    TRUTH = 0
    WHOLE = 1
    REAL = 2


# What numpy refuses to do to each kind.
_REFUSED = {
    _Kind.TRUTH: ("subtract", "negative", "positive", "sign"),
    _Kind.REAL: ("bitwise_and", "bitwise_or", "bitwise_xor", "invert"),
}


class _Value(NamedTuple):
    step: int
    kind: _Kind


def lower(formula: Formula, names: Sequence[str]) -> Program:
    order = [formula.tree()]
    for node in order:
        order += operands_of(node)
    builder, values = _Builder(len(names)), dict[ast.expr, _Value]()
    for node in reversed(order):
        arguments = [values[operand] for operand in operands_of(node)]
        values[node] = builder.node(node, arguments)
        if arguments and all(builder.steps[argument.step].value is not None for argument in arguments):
            # Python's own arithmetic applies here, not numpy's.
            values[node] = builder.known(values[node], formula.values(node, np.empty((1, 0)))[0].item())
    return Program(builder.steps, values[order[0]].step, names)


class _Builder:
    def __init__(self, columns: int) -> None:
        self.columns = columns
        self.steps: list[Step] = []
        self._numbers: dict[str, int] = {}

    def add(self, step: Step, kind: _Kind) -> _Value:
        """Equal steps are one step. Their text tells -0.0 from 0.0."""
        number = self._numbers.setdefault(repr(step), len(self.steps))
        self.steps += [step] * (number == len(self.steps))
        return _Value(number, kind)

    def constant(self, value: float) -> _Value:
        kind = _Kind.TRUTH if isinstance(value, bool) else _Kind.WHOLE if isinstance(value, int) else _Kind.REAL
        return self.add(Step("constant", (), kind is _Kind.TRUTH, float(value)), kind)

    def known(self, old: _Value, value: float) -> _Value:
        if isinstance(value, bool) or old.kind is _Kind.TRUTH or not np.isfinite(value):
            return self.constant(value)
        return self.add(replace(self.steps[old.step], value=value), old.kind)

    def node(self, node: ast.expr, arguments: list[_Value]) -> _Value:
        match node:
            case ast.Constant(int() | float() as value):
                return self.constant(value)
            case ast.Name(name):
                if not -self.columns <= int(name[1:]) < self.columns:
                    raise DataError(f"The formula reads column {name[1:]}, but there are {self.columns} columns.")
                return self.add(Step("column", (int(name[1:]) % self.columns,)), _Kind.REAL)
            case ast.Call(ast.Name(name)):
                return self.primitive(name, *arguments)
            case ast.IfExp():
                return self.apply("where", *arguments)
            case ast.BoolOp(op):
                return reduce(lambda a, b: self.primitive("and" if isinstance(op, ast.And) else "or", a, b), arguments)
            case ast.Compare(ops=ops):
                tests = [self.apply(_OPERATORS[type(op)], *arguments[at : at + 2]) for at, op in enumerate(ops)]
                return reduce(lambda a, b: self.apply("logical_and", a, b), tests)
        assert isinstance(node, ast.BinOp | ast.UnaryOp)
        operation = _OPERATORS[type(node.op)]
        # Python's own truth values count as 0 and 1.
        if all(map(is_plain, operands_of(node))) and not operation.startswith("bitwise"):
            arguments = [self.number(argument) for argument in arguments]
        return self.apply(operation, *arguments)

    def primitive(self, name: str, *arguments: _Value) -> _Value:
        if name.startswith(USER) or ROWS[name].typing == "TO_REAL":
            arguments = tuple(_Value(self.number(argument).step, _Kind.REAL) for argument in arguments)
        if name.startswith(USER):
            return self.add(Step(name, tuple(argument.step for argument in arguments)), _Kind.REAL)
        return self.meaning(ast.parse(ROWS[name].numpy, mode="eval").body, dict(zip("abc", arguments, strict=False)))

    def meaning(self, node: ast.expr, bound: dict[str, _Value]) -> _Value:
        """Add a part of a primitive's numpy meaning."""
        if not any(isinstance(each, ast.Name) and each.id in bound for each in ast.walk(node)):
            return self.constant(eval(ast.unparse(node), {"np": np}))
        arguments = [self.meaning(operand, bound) for operand in operands_of(node)]
        match node:
            case ast.Name(name):
                return bound[name]
            case ast.Call(ast.Attribute(attr=operation)):
                return self.apply(operation, *arguments)
        return self.node(node, arguments)

    def number(self, value: _Value) -> _Value:
        if value.kind is not _Kind.TRUTH:
            return value
        if (known := self.steps[value.step].value) is not None:
            return self.constant(int(known))
        return self.apply("where", value, self.constant(1), self.constant(0))

    def truth(self, value: _Value) -> _Value:
        return value if value.kind is _Kind.TRUTH else self.apply("not_equal", value, self.constant(0))

    def apply(self, operation: str, *arguments: _Value) -> _Value:
        """Add one of numpy's operations, with the meaning that the kinds of its arguments give it."""
        condition = [self.truth(arguments[0])] if operation == "where" else []
        operands = list(arguments[len(condition) :])
        kind = max(operand.kind for operand in operands)
        if operation in _REFUSED.get(kind, ()):  # it can only be in a branch that the data never took
            return self.constant(np.nan)
        if operation == "positive" or (operation == "abs" and kind is _Kind.TRUTH):
            return operands[0]
        if kind is _Kind.TRUTH:
            operation = _ON_TRUTHS.get(operation, operation)
        if operation == "invert":
            return self.apply("subtract", self.constant(-1), *operands)
        if operation.startswith("logical"):
            operands, kind = [self.truth(operand) for operand in operands], _Kind.TRUTH
        elif not (condition and kind is _Kind.TRUTH):
            operands = [self.number(operand) for operand in operands]
            least = _Kind.REAL if operation == "divide" else _Kind.WHOLE
            kind = _Kind.TRUTH if operation in _COMPARISONS else max(kind, least)
        inputs = tuple(each.step for each in condition + operands)
        result = self.add(Step(operation, inputs, kind is _Kind.TRUTH), kind)
        if kind is _Kind.WHOLE and operation in ("mod", "floor_divide"):  # numpy gives 0 for a divisor of 0
            return self.apply("where", operands[1], result, self.constant(0))
        return result
