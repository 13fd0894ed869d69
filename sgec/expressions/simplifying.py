"""A formula in the form that a person would write: like terms and factors merged, and nothing that has no effect."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sgec.expressions.algebra.functions import applied
from sgec.expressions.algebra.numbers import MINUS_ONE, Number
from sgec.expressions.algebra.products import Algebra
from sgec.expressions.algebra.sums import Sum, Writer, add_to, atom, constant, constant_of, scaled
from sgec.expressions.evaluation import NOTHING, evaluate
from sgec.expressions.kinds import Kind, kind_of
from sgec.expressions.primitives import ARITHMETIC, BY_NAME
from sgec.expressions.tree import Node, distinct, fold, number


def simplify(
    tree: Node,
    order: Sequence[str] = (),
    positive: Collection[str] = (),
    binary: Collection[str] = (),
    allowed: Collection[str] | None = None,
    centred: Collection[str] = (),
    has_units: bool = False,
) -> Node:
    """Return a tree with the same value, but for rounding, wherever this one is finite.

    Terms and factors follow the `order` of the columns. `positive` columns are above 0, and `binary` ones are 0 or 1.
    For a `centred` column, 3*(x - 2000) is never multiplied out; a power of a sum never is. `allowed` names the
    primitives that may be brought in, where not all may. A tune() stays one, and takes up the numbers beside it.
    With `has_units`, (a/b)**tune(p) stays whole, since two exponents would drift apart when they are fitted again.
    """
    nodes = distinct(tree)
    if any(node.op == "constant" for node in nodes):
        raise ValueError("Only a formula whose constants have values can be simplified.")
    if allowed is not None:
        allowed = {*allowed, *(node.op for node in nodes), *(primitive.name for primitive in ARITHMETIC)}
    writer = Writer(order, {node.op: node.spelling for node in nodes if node.spelling}, allowed)
    for node in nodes:  # so that what ties is ordered as it was written
        if node.op == "variable":
            writer.rank(node)
    simplifier = _Simplifier(Algebra(writer, positive, binary, centred, has_units))
    try:
        result = simplifier.tree(fold(tree, simplifier.visit))
    except (OverflowError, RecursionError):
        return tree
    for node in distinct(result):
        is_overflow = node.op in ("number", "tuned") and not math.isfinite(node.value)
        if is_overflow or (node.op in BY_NAME and not writer.allows(node.op)):
            return tree
    return result


class _Value(NamedTuple):
    total: Sum
    kind: Kind
    tree: Node | None = None  # for what is not real: it must keep its kind where it is not used as a number


class _Simplifier:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra

    def tree(self, value: _Value) -> Node:
        return value.tree or self.algebra.tree(value.total)

    def visit(self, node: Node, args: list[_Value]) -> _Value:
        kind = kind_of(node, [arg.kind for arg in args])
        if node.op in ("number", "tuned"):
            total = constant(Number(float(node.value), node.op == "tuned"))
            return _Value(total, kind or Kind.TRUTH, None if kind is Kind.REAL else node)
        if node.op == "fit":
            return args[0]
        if node.op in ("if", "ifelse"):
            condition, chosen = (args[0], args[1]) if node.op == "if" else (args[1], args[0])
            if (known := constant_of(condition.total)) is not None or chosen == args[2]:
                taken = chosen if known and known.value else args[2]
                if taken.kind is kind or kind is Kind.REAL:
                    return taken if taken.kind is kind else _Value(taken.total, Kind.REAL)
        if kind is Kind.REAL and (real := self._real(node, [arg.total for arg in args])) is not None:
            return _Value(real, kind)
        return self._as_it_is(node.with_args(map(self.tree, args)), args, Kind.REAL if kind is None else kind)

    def _real(self, node: Node, args: list[Sum]) -> Sum | None:
        match node.op:
            case "add":
                return add_to(*args)
            case "sub":
                return add_to(args[0], scaled(args[1], MINUS_ONE))
            case "neg":
                return scaled(args[0], MINUS_ONE)
            case "mul":
                return self.algebra.multiplied(*args)
        return applied(self.algebra, BY_NAME[node.op], args) if node.op in BY_NAME else None

    def _as_it_is(self, node: Node, args: list[_Value], kind: Kind) -> _Value:
        if kind is Kind.REAL:
            return _Value(atom(node), kind)
        if all(constant_of(arg.total) is not None for arg in args):
            value = evaluate(node, [[]], NOTHING)[0].item()
            if float(value).is_integer():
                # Written as a number, a truth value would be Python's own, which adds up differently.
                return _Value(constant(Number(float(value))), kind, node if kind is Kind.TRUTH else number(int(value)))
        if kind is Kind.TRUTH:
            self.algebra.writer.conditions.add(node)
        return _Value(atom(node), kind, node)
