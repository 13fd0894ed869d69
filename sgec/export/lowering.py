"""A formula as a tree of numpy's basic operations, which is all that a renderer has to know.

A primitive such as pdiv is opened up by its numpy meaning in the table of primitives. Truth values and numbers are
kept apart, and converted in the open. The `op` of a node is the name of a function of numpy; or "number", "text",
"call" as in any tree; or "column", with the position as its value.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from sgec.errors import DataError
from sgec.expressions.evaluation import NOTHING, check_width, column_of, evaluate
from sgec.expressions.formula import Formula
from sgec.expressions.kinds import Kind, kind_of, result_kind
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.printing import write
from sgec.expressions.reading import read
from sgec.expressions.tree import Node, apply, distinct, number, variables

_ARGUMENTS = "abc"  # of a primitive's meaning


@dataclass(frozen=True)
class Lowered:
    tree: Node  # a part that is used twice is one node
    truths: Collection[Node]  # the nodes whose values are truth values
    text_columns: Collection[int]


class _Value(NamedTuple):
    tree: Node
    kind: Kind
    is_constant: bool = False


def lower(formula: Formula, names: Sequence[str], exact: Collection[str] = ()) -> Lowered:
    """Parts without a column are worked out, unless their primitive is among `exact`."""
    return lower_tree(formula.tree, formula.columns, names, exact)


def lower_tree(tree: Node, columns: Mapping[str, int], names: Sequence[str], exact: Collection[str] = ()) -> Lowered:
    lowering = _Lowering(exact)
    inputs = {}
    for name in variables(tree):
        check_width(column := column_of(name, columns), len(names))
        inputs[name] = _Value(Node("column", value=column % len(names)), Kind.REAL)
    tree = lowering.lowered(tree, inputs).tree
    return Lowered(tree, lowering.truths, _text_columns(tree, names))


def _text_columns(tree: Node, names: Sequence[str]) -> set[int]:
    as_text, as_number = set[Node](), {tree}
    for node in distinct(tree):
        is_test = node.op in ("equal", "not_equal") and {arg.op for arg in node.args} == {"column", "text"}
        (as_text if is_test else as_number).update(node.args)
    for node in as_number:
        if node in as_text or node.op == "text":
            what = write(node) if node.op == "text" else f"the text column {names[node.value]!r}"
            raise DataError(f'The formula uses {what} as a number. Text can only be tested, as in colour == "red".')
    return {node.value for node in as_text if node.op == "column"}


class _Lowering:
    def __init__(self, exact: Collection[str]) -> None:
        self.exact = exact
        self.truths = {number(True), number(False)}

    def lowered(self, tree: Node, inputs: dict[str, _Value]) -> _Value:
        values: dict[Node, _Value] = {}
        for node in distinct(tree):
            args = [values[arg] for arg in node.args]
            values[node] = inputs[node.value] if node.op == "variable" else self.node(node, args)
        return values[tree]

    def node(self, node: Node, args: list[_Value]) -> _Value:
        kind = kind_of(node, [arg.kind for arg in args])
        if node.op == "text":
            return _Value(node, Kind.REAL)
        if node.op == "call":
            return _Value(node.with_args(map(self.as_number, args)), Kind.REAL)
        if kind is None:  # it can only be in a branch that the data never took
            return _Value(number(np.nan), Kind.REAL, all(arg.is_constant for arg in args))
        if all(arg.is_constant for arg in args):
            value = evaluate(node, [[]], NOTHING)[0].item()  # Python's own arithmetic applies here, not numpy's
            if node.op not in self.exact or kind is Kind.TRUTH or not np.isfinite(value):
                return _Value(number(value), Kind.TRUTH if isinstance(value, bool) else max(kind, Kind.WHOLE), True)
            return self.primitive(node.op, kind, *args)._replace(is_constant=True)
        match node.op:
            case "fit":
                return args[0]._replace(is_constant=False)
            case "ifelse":
                return self.primitive("if", kind, args[1], args[0], args[2])
            case "chain":
                tests = [self.primitive(op, kind, *args[at : at + 2]) for at, op in enumerate(node.value)]
                return reduce(lambda left, right: self.primitive("all", Kind.TRUTH, left, right), tests)
        return self.primitive(node.op, kind, *args)

    def primitive(self, name: str, kind: Kind, *args: _Value) -> _Value:
        """Apply a primitive, in the way that the kind of its result calls for."""
        row = BY_NAME[name]
        row = BY_NAME[row.on_truths] if kind is Kind.TRUTH and row.on_truths else row
        if row.name == "pos" or (row.name == "abs" and kind is Kind.TRUTH):
            return _Value(args[0].tree if kind is Kind.TRUTH else self.as_number(args[0]), kind)
        if row.name == "invert":
            return _Value(apply("subtract", number(-1.0), self.as_number(args[0])), kind)
        if not row.numpy_name:
            is_real = result_kind(row, Kind.TRUTH, plain=False) is Kind.REAL
            given = [_Value(self.as_number(arg), Kind.REAL) if is_real else _Value(arg.tree, arg.kind) for arg in args]
            meaning = read(row.numpy, _ARGUMENTS)
            return _Value(self.lowered(meaning, dict(zip(_ARGUMENTS, given, strict=False))).tree, kind)
        if row.numpy_name.startswith("logical") or (row.has_condition and kind is Kind.TRUTH):
            operands = [self.as_truth(arg) for arg in args]
        elif row.has_condition:
            operands = [self.as_truth(args[0]), *map(self.as_number, args[1:])]
        else:
            operands = [self.as_number(arg) for arg in args]
        tree = Node(row.numpy_name, operands)
        if kind is Kind.TRUTH:
            self.truths.add(tree)
        if kind is Kind.WHOLE and row.name in ("mod", "floordiv"):  # numpy gives 0 for a divisor of 0
            tree = apply("where", self.as_truth(args[1]), tree, number(0.0))
        return _Value(tree, kind)

    def as_number(self, value: _Value) -> Node:
        if value.kind is not Kind.TRUTH:
            return value.tree
        if value.tree.op == "number":
            return number(float(value.tree.value))
        return apply("where", value.tree, number(1.0), number(0.0))

    def as_truth(self, value: _Value) -> Node:
        if value.kind is Kind.TRUTH:
            return value.tree
        self.truths.add(tree := apply("not_equal", value.tree, number(0.0)))
        return tree
