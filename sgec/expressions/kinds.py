"""numpy's rules for the type of a result. The exports follow them, and so does the C evaluator's table."""

from collections.abc import Sequence
from enum import IntEnum

from sgec.expressions.primitives import BY_NAME, Precedence, Primitive
from sgec.expressions.tree import Node


class Kind(IntEnum):
    """The types of values, from the narrowest."""

    TRUTH = 0
    WHOLE = 1
    REAL = 2


# For each `Primitive.typing`, the result where the widest argument is a truth value, a whole number and a real.
_RULES: dict[str, tuple[Kind | None, Kind | None, Kind | None]] = {
    "TO_REAL": (Kind.REAL, Kind.REAL, Kind.REAL),
    "TO_TRUTH": (Kind.TRUTH, Kind.TRUTH, Kind.TRUTH),
    "WIDEST": (Kind.TRUTH, Kind.WHOLE, Kind.REAL),
    "BRANCHES": (Kind.TRUTH, Kind.WHOLE, Kind.REAL),
    "SIGNED": (None, Kind.WHOLE, Kind.REAL),
    "NUMERIC": (Kind.WHOLE, Kind.WHOLE, Kind.REAL),
    "BITWISE": (Kind.TRUTH, Kind.WHOLE, None),
}


def result_kind(primitive: Primitive, widest: Kind, plain: bool) -> Kind | None:
    """Return the kind of a result, or None where numpy refuses the operation, as it does 1.5 & x.

    `widest` is the widest of the arguments' kinds, leaving out a condition. `plain` says that an operator is applied
    to Python's own numbers, for which True + True is 2; for numpy's it is True.
    """
    if plain and is_arithmetic(primitive):
        widest = max(widest, Kind.WHOLE)
    return _RULES[primitive.typing][widest]


def is_arithmetic(primitive: Primitive) -> bool:
    """Whether it is an operator that takes Python's own truth values for 0 and 1."""
    return Precedence.SUM <= primitive.precedence <= Precedence.POWER


def is_plain(node: Node) -> bool:
    """Whether the value is Python's own rather than numpy's, so that a truth value counts as 0 or 1."""
    return node.op in ("number", "tuned", "not")


def kind_of(node: Node, args: Sequence[Kind]) -> Kind | None:
    """Return `result_kind` for any node, given the kinds of its arguments."""
    match node.op:
        case "number":
            return {bool: Kind.TRUTH, int: Kind.WHOLE}.get(type(node.value), Kind.REAL)
        case "chain":
            return Kind.TRUTH
        case "fit":
            return args[0]
        case "ifelse":
            return max(args[0], args[2])
    if not (primitive := BY_NAME.get(node.op)):
        return Kind.REAL
    widest = max(args[1:] if primitive.has_condition else args)
    return result_kind(primitive, widest, not node.spelling and all(map(is_plain, node.args)))
