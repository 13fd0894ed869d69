"""Whether a table and a grammar ask for regression, classification or a boolean function."""

import ast
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.boolean import holds_truths
from sgec.domains.logic import is_boolean
from sgec.expressions.formula import parse_python
from sgec.expressions.primitives import called
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar

_MOST_CLASSES = 32  # a target with more whole values is a count
_FEWEST_ROWS = 4  # in which two values suggest two classes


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
    if classes == 2 and len(y) >= _FEWEST_ROWS:
        return "classification", "the target has two values"
    if 2 <= classes <= _MOST_CLASSES and grammar and _decides(grammar):
        return "classification", f"the grammar gives conditions or classes, and the target has {classes} values"
    return "regression", ""


def _count_classes(y: NDArray[Any], is_text: bool) -> int:
    """Return the number of distinct values if they can be classes, and otherwise 0."""
    whole = y.dtype.kind in "biu" or (y.dtype.kind == "f" and np.isfinite(y).all() and (y == np.round(y)).all())
    return len(np.unique(y)) if whole or is_text else 0


def _decides(grammar: Grammar) -> bool:
    """Whether a sentence with each production is a condition, or a tree of choices between whole numbers."""
    trees = (parse_python(text) for _, text in Examples(grammar).sentences())
    found = False
    for root in (tree.body for tree in trees if tree):
        if not isinstance(root, ast.Name | ast.Subscript):  # a column may be a condition
            with suppress(RecursionError):
                if not _is_class(root):
                    return False
                found |= not isinstance(root, ast.Constant)
    return found


def _is_class(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not() | ast.Invert()):
            return True
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr() | ast.BitXor()):
            return "_div_" not in ast.unparse(node)
        case ast.Constant(int() | float() as number) | ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return number % 1 == 0
        case ast.IfExp(_, yes, no):
            return _is_class(yes) and _is_class(no)
        case ast.Call(function, arguments) if primitive := called(ast.unparse(function)):
            return primitive.typing == "TO_TRUTH" or (primitive.name == "if" and all(map(_is_class, arguments[1:])))
    return False
