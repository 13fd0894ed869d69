"""Whether a formula is unbounded somewhere between the rows of a table."""

from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from sgec.expressions.evaluation import NOTHING, Functions, evaluate
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.tree import Node, apply, distinct


def has_pole(
    tree: Node,
    x: NDArray[Any],
    columns: Mapping[str, int],
    functions: Functions = NOTHING,
    categories: Mapping[str, int] = NOTHING,
) -> bool:
    """Whether something that it divides by, or takes the logarithm of, passes through 0 between two rows."""
    for factor in {factor for node in distinct(tree) for factor in _vanishing(_divisor(node))}:
        values = evaluate(factor, x, columns, functions, categories)
        if values.dtype != bool and values.min() <= 0 <= values.max() and values.min() < values.max():
            return True
    return False


def _divisor(node: Node) -> Node | None:
    """Return the expression at whose zeros the node is unbounded."""
    primitive = BY_NAME.get(node.op)
    if not primitive or primitive.pole is None:
        return None
    if primitive.arity == 2 and primitive.pole == 0 and _is_nonnegative(node.args[1]):  # a power
        return None
    argument = node.args[primitive.pole]
    return apply(primitive.pole_of, argument) if primitive.pole_of else argument


def _is_nonnegative(node: Node) -> bool:
    if node.op in ("number", "tuned"):
        return node.value >= 0
    return node.op in BY_NAME and BY_NAME[node.op].image != "real"


def _vanishing(node: Node | None) -> Iterator[Node]:
    """Yield the parts whose zeros are the node's: x**2 touches 0 where x changes sign."""
    pending = [node] if node else []
    while pending:
        match pending.pop():
            case Node("mul", args):
                pending += args
            case Node("pow", (base, Node("number" | "tuned", value=power))):
                if power > 0:
                    pending.append(base)
            case Node("div", (numerator, _)):
                pending.append(numerator)
            case Node(op, (inner,)) if op in BY_NAME and BY_NAME[op].keeps_zero:
                pending.append(inner)
            case Node("number" | "tuned"):
                pass
            case other:
                yield other
