"""A formula's size as SRBench counts it."""

from collections.abc import Iterable

import sympy


def sympy_of(formula: str, names: Iterable[str]) -> sympy.Expr:
    known = {"arcsin": sympy.asin, "arccos": sympy.acos, "arctan": sympy.atan}
    return sympy.parse_expr(formula, known | {name: sympy.Symbol(name) for name in names})


def sympy_size(expression: sympy.Expr) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expression))
