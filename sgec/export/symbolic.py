"""Steps as a SymPy expression, and as LaTeX."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from sgec.errors import BuildError, DataError
from sgec.export.steps import USER, Program
from sgec.expressions.vocabulary import identifiers
from sgec.options import Option

try:
    import sympy
    from sympy.printing.latex import LatexPrinter
except ImportError as error:
    raise BuildError("Export to SymPy and LaTeX needs sympy: pip install '.[sklearn]' in sgec's folder.") from error


def _times(a: Any, b: Any) -> Any:
    """SymPy would multiply out 0.3*(x - 2000), which loses digits and its meaning."""
    (first, left), (second, right) = a.as_coeff_Mul(), b.as_coeff_Mul()
    number, rest = first * second, left * right
    keep = rest.is_Add and number.is_finite and not number.is_zero and number != 1
    return sympy.Mul(number, rest, evaluate=False) if keep else number * rest


_DIGITS = Option("digits", int, None, "", 1, 15)
_SAME_NAME = "sin cos tan sinh cosh tanh exp log sqrt sign floor".split()  # noqa: SIM905
_MEANINGS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sympy, name) for name in _SAME_NAME},
    **{f"arc{name}": getattr(sympy, f"a{name}") for name in ("sin", "cos", "tan", "tan2")},
    "add": operator.add, "subtract": operator.sub,
    "multiply": _times, "divide": lambda a, b: _times(a, 1 / b),
    "negative": operator.neg, "power": operator.pow, "mod": sympy.Mod, "abs": sympy.Abs, "ceil": sympy.ceiling,
    "minimum": sympy.Min, "maximum": sympy.Max, "equal": sympy.Eq, "not_equal": sympy.Ne,
    "less": sympy.Lt, "less_equal": sympy.Le, "greater": sympy.Gt, "greater_equal": sympy.Ge,
    "logical_and": sympy.And, "logical_or": sympy.Or, "logical_not": sympy.Not,
    "logical_xor": lambda a, b: (a | b) & ~(a & b),
    "where": lambda a, b, c: sympy.Piecewise((b, a), (c, True)),
    "floor_divide": lambda a, b: sympy.floor(a / b),
    "square": lambda a: a**2,
    "cbrt": lambda a: sympy.sign(a) * sympy.cbrt(abs(a)),
    "expm1": lambda a: sympy.exp(a) - 1,
    "log1p": lambda a: sympy.log(1 + a),
    "log2": lambda a: sympy.log(a, 2),
    "log10": lambda a: sympy.log(a, 10),
}  # fmt: skip
# Constants such as 1/3 and sqrt(2) stay exact. Others are worked out.
_EXACT = {"add", "subtract", "multiply", "divide", "negative", "sqrt"}


def expression(program: Program) -> Any:
    needed = {program.result}
    for number in range(program.result, -1, -1):
        step = program.steps[number]
        if number in needed and (step.value is None or step.operation in _EXACT):
            needed.update(step.inputs)
    names, values = identifiers(program.names), dict[int, Any]()
    for number in sorted(needed):
        step = program.steps[number]
        if step.value is not None and step.operation not in _EXACT:
            values[number] = sympy.S(bool(step.value)) if step.truth else _number(step.value)
        elif step.operation == "column":
            values[number] = sympy.Symbol(names[step.arguments[0]], real=True)
        else:
            values[number] = _apply(step.operation, step.truth, [values[each] for each in step.arguments])
    return values[program.result].xreplace({sympy.zoo: sympy.oo})  # 1/0, which SymPy cannot run


def _apply(operation: str, truth: bool, arguments: list[Any]) -> Any:
    if operation.startswith(USER):
        return sympy.Function(operation.removeprefix(USER))(*arguments)
    if operation == "where" and truth:
        return (arguments[0] & arguments[1]) | (~arguments[0] & arguments[2])
    if operation not in _MEANINGS:
        raise DataError(f"SymPy has no {operation} of whole numbers.")
    try:
        return _MEANINGS[operation](*arguments)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise DataError(f"SymPy cannot express this formula's {operation}: {error}.") from None


def _number(value: float) -> Any:
    if named := {math.pi: sympy.pi, math.e: sympy.E}.get(value):
        return named
    if not math.isfinite(value):
        return sympy.S(value)
    return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 1e6 else sympy.Float(repr(value))


def latex(program: Program, digits: int | None) -> str:
    figures = 15 if digits is None else _DIGITS.check(digits)

    class Printer(LatexPrinter):
        def _print_Float(self, number: Any) -> str:
            mantissa, _, power = f"{float(f'{float(number):.{figures}g}'):.15g}".partition("e")
            return rf"{mantissa} \cdot 10^{{{int(power)}}}" if power else mantissa

    formula = expression(program)
    names = {symbol: _latex_name(symbol.name) for symbol in formula.free_symbols}
    return Printer({"symbol_names": names, "mul_symbol": r"\,"}).doprint(formula)


def _latex_name(name: str) -> str:
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{letter[1]}_{{{letter[2]}}}" if letter[2] else name
    return r"\mathrm{" + name.replace("_", r"\_") + "}"
