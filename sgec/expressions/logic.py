"""The meaning of a formula for a truth table, where every value is true or false."""

from sgec.expressions.primitives import BY_NAME, LOGIC_FUNCTIONS
from sgec.expressions.tree import Node, apply, number, rewrite

_BY_CONSTANT = {row.logic: row for row in BY_NAME.values() if row.logic}


def on_truths(tree: Node) -> Node:
    """Return a tree that means the same on columns of numbers. `tree` was read with LOGIC_FUNCTIONS as `functions`."""
    return rewrite(tree, _on_truths)


def _on_truths(node: Node) -> Node:
    match node.op:
        case "variable":
            return apply("ne", node, number(0))
        case "number":
            return number(bool(node.value))
        case "call":
            row = _BY_CONSTANT[LOGIC_FUNCTIONS[str(node.spelling)][0]]
            return Node(row.name, node.args, spelling=node.spelling)
        case op if op in BY_NAME and (logical := BY_NAME[op].on_truths):
            return Node(logical, node.args)
    return node
