"""From a product that fits the size of the target to one that fits the target."""

from collections.abc import Callable
from itertools import compress, product

import numpy as np

from sgec.domains.table.checks import Array
from sgec.expressions.tree import Node, apply, factors, number

_MOST_SIGNED = 8  # factors, each of whose signs is tried both ways


def with_signs(tree: Node, y: Array, values_of: Callable[[Node], Array]) -> Node:
    """Take abs() off the bases that keep one sign, and off those whose changes of sign are the target's."""
    parts, signed = factors(tree), {}
    for at, (factor, side) in enumerate(parts):
        match factor:
            case Node("pow", (Node("abs", (base,)), Node("tuned") as exponent)):
                values = values_of(base)
                if values.min() < 0 < values.max():
                    signed[at] = np.sign(values)
                else:
                    parts[at] = apply("pow", base if values.min() >= 0 else apply("neg", base), exponent), side
    likeliest = sorted(signed, key=lambda at: -abs(parts[at][0].args[1].value))[:_MOST_SIGNED]

    def agreement(kept: list[int]) -> float:
        return float((y * np.abs(y) * np.prod([signed[at] for at in kept], axis=0)).sum())

    choices = [list(compress(likeliest, keeps)) for keeps in product((False, True), repeat=len(likeliest))]
    kept = max(choices, key=lambda choice: abs(agreement(choice)))
    result = number(1 if agreement(kept) >= 0 else -1)
    for at, (factor, side) in enumerate(parts):
        result = apply("mul" if side > 0 else "div", result, _with_sign(factor) if at in kept else factor)
    return result


def _with_sign(power: Node) -> Node:
    """Write abs(a)**1.02 as a*abs(a)**0.02, which rounding may then leave as a."""
    size, exponent = power.args
    odd = 2 * round((exponent.value - 1) / 2) + 1
    rest = apply("pow", size, Node("tuned", value=exponent.value - odd))
    return apply("mul", apply("pow", size.args[0], number(odd)), rest)
