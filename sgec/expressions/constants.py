"""The constants of a sentence that are to be fitted, and putting their numbers in."""

from collections.abc import Sequence

from sgec.expressions.tree import Node, apply, is_negative, number, rewrite, walk


def constants(tree: Node) -> list[Node]:
    """Return each c, c[i] and tune(), as often as it is written. The evaluator numbers them in this order."""
    return [node for node in walk(tree) if node.op in ("constant", "tuned")]


def with_constants(tree: Node, replacements: Sequence[Node]) -> Node:
    """Replace each of `constants(tree)`."""
    if len(replacements) != len(constants(tree)):
        raise ValueError(f"There are {len(constants(tree))} constants, not {len(replacements)}.")
    remaining = iter(replacements)
    return rewrite(tree, lambda node: next(remaining) if node.op in ("constant", "tuned") else node)


def filled(tree: Node, values: Sequence[float], digits: int = 17) -> Node:
    """Return the formula: the sentence with its numbers, rounded to so many significant figures."""
    numbers = [number(float(f"{value:.{digits}g}") + 0.0) for value in values]  # adding 0 makes -0.0 into 0.0
    return rewrite(with_constants(without_fit(tree), numbers), _neater)


def _neater(node: Node) -> Node:
    """Write 2.5*1/x as 2.5/x, and a + -2.5*x as a - 2.5*x. Neither changes a value by as much as a rounding."""
    match node:
        case Node("div", (Node("mul", (left, Node("number", value=1)), spelling=None), right), spelling=None):
            return apply("div", left, right)
        case Node("add" | "sub", (left, right), spelling=None):
            products = []
            while right.op in ("mul", "div"):
                products.append(right)
                right = right.args[0]
            if is_negative(right) and isinstance(right.value, float):
                right = number(-right.value)
                for product in reversed(products):
                    right = product.with_args([right, product.args[1]])
                return apply("sub" if node.op == "add" else "add", left, right)
    return node


def without_fit(tree: Node) -> Node:
    return rewrite(tree, lambda node: node.args[0] if node.op == "fit" else node)


def tunable(tree: Node) -> Node:
    """Put each number with a decimal point in tune(), so that a printed formula can be fitted again."""

    def tuned(node: Node) -> Node:
        is_fitted = node.op == "number" and isinstance(node.value, float) and not node.spelling
        return Node("tuned", value=node.value) if is_fitted else node

    return rewrite(tree, tuned)
