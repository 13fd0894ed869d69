"""A formula as SymPy, LaTeX, Python or C, or as a function to call.

Each function takes the result of a run on a table, or a formula's text with the `names` of the table's columns.
"""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from sgec.errors import SettingsError
from sgec.export.source import c_source, program_source, python_source
from sgec.expressions.binding import bind, identifiers
from sgec.expressions.formula import Formula
from sgec.expressions.reading import read
from sgec.expressions.tree import variables

__all__ = ["to_c", "to_function", "to_latex", "to_program", "to_python", "to_sympy"]

Names = Sequence[str] | None


def to_sympy(formula: Any, names: Names = None, *, original_names: bool = False) -> Any:
    """Return a SymPy expression, with a real symbol for each column of numbers.

    The symbols have the names in the printed formula, such as fly_ash; with `original_names`, the table's own.
    """
    from sgec.export.symbolic import expression

    if model := _model(formula):
        return model.to_sympy(original_names=original_names)
    found, names = _formula(formula, names)
    if original_names and len(set(names)) < len(names):
        raise SettingsError("Two columns have the same name, so their original names cannot be the symbols.")
    return expression(found, names, names if original_names else identifiers(names))


def to_latex(
    formula: Any,
    names: Names = None,
    *,
    digits: int | None = None,
    name: str | None = None,
    rows: ArrayLike | None = None,
) -> str:
    """Return LaTeX for maths mode, after "`name` =" if that is given.

    `digits` rounds the numbers to that many significant figures, except those that need more for the predictions to
    stay as they are. That is judged on the training rows; for a formula's text, give some as `rows`.
    """
    from sgec.export.symbolic import latex

    if model := _model(formula):
        return model.to_latex(digits=digits)
    found, names = _formula(formula, names)
    return latex(found if rows is None else found.with_sample(rows), names, digits, name)


def to_python(formula: Any, names: Names = None, *, name: str = "model") -> str:
    """Return the source of a function from rows to values, which needs only numpy."""
    if model := _model(formula):
        return model.to_python(name=name)
    found, names = _formula(formula, names)
    return python_source([found], names, name)


def to_c(formula: Any, names: Names = None, *, name: str = "model") -> str:
    """Return the source of `double name(const double *x)`, a function of one row, which needs only math.h."""
    if model := _model(formula):
        return model.to_c(name=name)
    found, names = _formula(formula, names)
    return c_source([found], names, name)


def to_program(formula: Any, names: Names = None, classes: Sequence[Any] | None = None) -> str:
    """Return the source of `program`, which takes a value or an array for each column, and needs only numpy.

    For a list of formulas it returns a tuple; or, with `classes`, the class whose formula is highest.
    """
    if _model(formula):
        return formula.program
    found = [_formula(each, names) for each in (formula if isinstance(formula, list | tuple) else [formula])]
    return program_source([each for each, _ in found], found[0][1], classes)


def to_function(formula: Any, names: Names = None) -> Callable[..., Any]:
    """Return `program` itself, which is quick enough to call on one row at a time."""
    namespace: dict[str, Any] = {} if _model(formula) else dict(_formula(formula, names)[0].functions)
    exec(to_program(formula, names), namespace)
    return namespace["program"]


def _model(result: Any) -> Any:
    """Return what exports a result that has several formulas: one for each target, class or state."""
    problem = getattr(result, "problem", None)
    if hasattr(problem, "system"):
        return result.problem.system(result.phenotype)
    is_several = problem and (result.parts[1:] or not hasattr(problem, "formula"))
    return getattr(result, "model", None) if is_several else None


def _formula(formula: Any, names: Names) -> tuple[Formula, list[str]]:
    if hasattr(problem := getattr(formula, "problem", None), "formula") and names is None:
        assert problem is not None
        return problem.formula(formula.phenotype, formula.module.grammar).with_sample(problem.x), list(problem.names)
    if not isinstance(formula, str | Formula) or names is None or isinstance(names, str):
        raise SettingsError("Export takes the result of a run on a table, or a formula and a list of column names.")
    names = [str(name) for name in names]
    if isinstance(formula, str):
        formula = Formula(formula, bind(variables(read(formula, names)), names))
    return formula, names
