"""A formula as SymPy, LaTeX, Python or C.

Each function takes the result of a run on a table, or a formula's text with the `names` of the table's columns.
"""

from collections.abc import Sequence
from typing import Any

from sgec.errors import SettingsError
from sgec.export.source import c_source, python_source
from sgec.export.steps import Program, lower
from sgec.expressions.formula import Formula
from sgec.expressions.vocabulary import bind
from sgec.grammar.words import words_in

__all__ = ["to_c", "to_latex", "to_python", "to_sympy"]

Names = Sequence[str] | None


def to_sympy(formula: Any, names: Names = None) -> Any:
    """Return a SymPy expression, with a real symbol for each column."""
    from sgec.export.symbolic import expression

    return expression(_program(formula, names))


def to_latex(formula: Any, names: Names = None, *, digits: int | None = None) -> str:
    """Return LaTeX for maths mode. `digits` rounds the numbers to that many significant figures."""
    from sgec.export.symbolic import latex

    return latex(_program(formula, names), digits)


def to_python(formula: Any, names: Names = None, *, name: str = "model") -> str:
    """Return the source of a function from rows to values, which needs only numpy."""
    return python_source([_program(formula, names)], name)


def to_c(formula: Any, names: Names = None, *, name: str = "model") -> str:
    """Return the source of `double name(const double *x)`, a function of one row, which needs only math.h."""
    return c_source([_program(formula, names)], name)


def _program(formula: Any, names: Names) -> Program:
    if hasattr(getattr(formula, "problem", None), "formula") and names is None:
        return lower(formula.problem.formula(formula.phenotype, formula.module.grammar), formula.problem.names)
    if not isinstance(formula, str | Formula) or names is None or isinstance(names, str):
        raise SettingsError("Export takes the result of a run on a table, or a formula and a list of column names.")
    names = [str(name) for name in names]
    return lower(Formula(formula, bind(words_in(formula), names)) if isinstance(formula, str) else formula, names)
