"""How many nats it takes to write a formula down, apart from the digits of its fitted constants."""

import math
from functools import lru_cache

from sgec.expressions.evaluation import NOTHING, evaluate
from sgec.expressions.tree import Node, factors, terms, walk
from sgec.regression.round_numbers import number_length

OPERATION = 1.0  # nats for an operator or an inner constant
_FUNCTION = 3.0  # nats; there are many to choose from, and a search tries them all
_ARITHMETIC = ("add", "sub", "mul", "div", "eq")
WEIGHT = 0.5  # nats for an outer term's weight, with its + and *

_FREE = ("tuned", "constant")
_OF_NUMBERS = {"number", "mul", "div", "neg", "sqrt", "pow", "log"}  # as in 1/sqrt(2*pi)


def formula_length(tree: Node, columns: int) -> float:
    """Return the nats for the operations, the exact numbers and the columns, of which the table has `columns`."""
    mentions = [node for node in walk(tree) if node.op == "variable"]
    used = len(set(mentions))
    repeats = (len(mentions) - used) * math.log(max(used, 1))
    outer = sum(WEIGHT + operations_length(term) for term in terms(tree))
    return outer + _log_choose(max(columns, used), used) + repeats


@lru_cache(maxsize=4096)
def operations_length(term: Node) -> float:
    """Return the nats for a term's operations and exact numbers. Its sign and its product with a weight are free."""
    exact, parts = 1.0, []
    for factor, power in factors(unsigned(term)):
        if value := _exact_value(factor):
            exact *= value**power
        else:
            parts.append(factor)
    if weight := next((part for part in parts if part.op in _FREE), None):
        parts.remove(weight)
    return number_length(exact) + OPERATION * max(len(parts) - 1, 0) + sum(map(_length, parts))


def unsigned(term: Node) -> Node:
    return term.args[0] if term.op == "neg" else term


def _length(tree: Node) -> float:
    total, pending = 0.0, [tree]
    while pending:
        node = pending.pop()
        if (value := _exact_value(node)) is not None:
            total += number_length(value)
            continue
        pending += node.args
        if node.op == "sqrt":
            total += number_length(1 / 2)
        elif node.op == "pow" and (node.args[1].op in _FREE or _exact_value(node.args[1])):
            continue  # a power costs its exponent
        elif node.op in _FREE or node.op in _ARITHMETIC:
            total += OPERATION
        elif node.args and node.op != "neg":
            total += _FUNCTION
    return total


@lru_cache(maxsize=4096)
def _exact_value(node: Node) -> float | None:
    """Return the value of a part that is made of numbers alone."""
    if any(part.op not in _OF_NUMBERS for part in walk(node)):
        return None
    value = float(node.value if node.op == "number" else evaluate(node, [[]], NOTHING)[0])
    return value if math.isfinite(value) else None


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
