"""Whether a table and a grammar ask for regression, classification or a boolean function."""

from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.boolean import holds_truths
from sgec.domains.logic import is_boolean
from sgec.errors import DataError
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.reading import read
from sgec.expressions.tree import Node, fold
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar

_MOST_CLASSES = 32  # a target with more whole values is a count
_FEWEST_ROWS = 4  # in which two values suggest two classes
_LOGIC = ("chain", "and", "or", "not", "invert", "bitand", "bitor", "bitxor")


class Value(Enum):
    """What a grammar's sentences give."""

    CONDITION = auto()
    CLASS = auto()  # a choice between whole numbers, as in np.where(x > 1, 0, 2)
    NUMBER = auto()


def choose_domain(
    x: Any, y: NDArray[Any], is_text: bool, metric: str | None, grammar: Grammar | None, may_be_boolean: bool
) -> tuple[str, str]:
    """Return the domain and the reason for it. `grammar` is None where the domain's default will be used."""
    if metric and not is_text:
        classifies = str(metric).lower().startswith(("error", "f1"))
        return "classification" if classifies else "regression", f"the metric is {metric}"
    classes = _count_classes(y, is_text)
    is_truth_table = may_be_boolean and not metric and (classes == 2 or holds_truths(y)) and holds_truths(x)
    if is_truth_table and (grammar is None or is_boolean(grammar)):
        return "boolean", "it is a truth table"
    if is_text:
        return "classification", "the target holds text"
    otherwise = "To fit them as numbers, give --domain regression"
    if classes == 2 and len(y) >= _FEWEST_ROWS:
        return "classification", f"the target has two values. {otherwise}"
    if not 2 <= classes <= _MOST_CLASSES:
        return "regression", ""
    if grammar and value_of(grammar) is not Value.NUMBER:
        return (
            "classification",
            f"the grammar gives conditions or classes, and the target has {classes} values. {otherwise}",
        )
    if 2 * classes > len(y):  # too few repeats for classes
        return "regression", ""
    return (
        "regression",
        f"the target's {classes} whole values are taken as amounts. If they are classes, give --domain classification",
    )


def _count_classes(y: NDArray[Any], is_text: bool) -> int:
    """Return the number of distinct values if they can be classes, and otherwise 0."""
    whole = y.dtype.kind in "biu" or (y.dtype.kind == "f" and np.isfinite(y).all() and (y == np.round(y)).all())
    return len(np.unique(y)) if whole or is_text else 0


def value_of(grammar: Grammar) -> Value:
    """Judge by a sentence with each production."""
    trees = []
    for _, text in Examples(grammar).sentences():
        try:
            trees.append(read(text))
        except DataError:  # the domain says what is wrong with it, or scores it worst
            continue
    trees = [tree for tree in trees if tree.op != "variable"]  # a column may be a condition
    values = {fold(tree, _value) for tree in trees}
    if Value.NUMBER in values or all(tree.op == "number" for tree in trees):
        return Value.NUMBER
    return Value.CLASS if Value.CLASS in values else Value.CONDITION


def _value(node: Node, arguments: list[Value]) -> Value:
    if node.op == "number":
        if isinstance(node.value, bool):
            return Value.CONDITION
        return Value.CLASS if node.value % 1 == 0 else Value.NUMBER
    if node.op in ("ifelse", "if"):
        branches = {arguments[0], arguments[2]} if node.op == "ifelse" else set(arguments[1:])
        return max(branches, key=lambda value: value.value)
    is_condition = node.op in _LOGIC or (node.op in BY_NAME and BY_NAME[node.op].typing == "TO_TRUTH")
    return Value.CONDITION if is_condition else Value.NUMBER
