"""How many nats it takes to write a formula down, apart from the digits of its fitted constants."""

import math

from sgec.expressions.tree import Node, factors, terms, walk
from sgec.regression.round_numbers import number_length

OPERATION = 1.5  # nats for an operator, a function or an inner constant
WEIGHT = 0.5  # nats for the weight of an outer term, with its + and *
_LONGEST_NUMBER = 5.0  # nats; a longer one came from the grammar or from a column's scale, which the reader knows

FREE = ("tuned", "constant")


def formula_length(tree: Node, columns: int) -> float:
    """Return the nats for the operations, the exact numbers and the columns, of which the table has `columns`."""
    mentions = [node for node in walk(tree) if node.op == "variable"]
    used = len(set(mentions))
    repeats = (len(mentions) - used) * math.log(max(used, 1))
    outer = sum(WEIGHT + operations_length(term) for term in terms(tree))
    return outer + _log_choose(max(columns, used), used) + repeats


def operations_length(term: Node) -> float:
    """Return the nats for a term's operations and exact numbers. Its sign and its product with a weight are free."""
    parts = [factor for factor, _ in factors(term.args[0] if term.op == "neg" else term)]
    weight = next((part for part in parts if part.op in (*FREE, "number")), None)
    if weight:
        parts.remove(weight)
    length = _exact_length(weight) if weight else 0
    return length + OPERATION * max(len(parts) - 1, 0) + sum(map(_part_length, parts))


def _exact_length(node: Node) -> float:
    return min(number_length(float(node.value)), _LONGEST_NUMBER) if node.op == "number" else 0.0


def _part_length(part: Node) -> float:
    return sum(OPERATION if node.args or node.op in FREE else _exact_length(node) for node in walk(part))


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
