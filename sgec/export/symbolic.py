"""A formula as a SymPy expression, and as LaTeX."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from sgec.errors import BuildError, DataError
from sgec.export.lowering import lower
from sgec.expressions.binding import identifiers
from sgec.expressions.formula import Formula
from sgec.expressions.tree import Node, distinct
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
_EXACT = {"add", "sub", "mul", "div", "neg", "sqrt"}
_MOST_FIGURES = 15
_IN_LATEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", **{each: "\\" + each for each in "#$%&_{}"}}
_TOO_DEEP = "This formula is too deep for SymPy."


class Text(sympy.Symbol):
    """A category. Code that SymPy writes has it as a literal, so lambdify gives a function that takes the text."""

    @property
    def free_symbols(self) -> set[Any]:
        return set()

    def _literal(self, printer: Any) -> str:
        return ascii(self.name)

    _sympystr = _pythoncode = _numpycode = _mpmathcode = _lambdacode = _literal

    def _latex(self, printer: Any) -> str:
        return r"\text{" + "".join(_IN_LATEX.get(each, each if each.isprintable() else " ") for each in self.name) + "}"

    def _eval_Eq(self, other: Any) -> bool | None:
        return self.name == other.name if isinstance(other, Text) else None


def expression(formula: Formula, names: Sequence[str], symbols: Sequence[str]) -> Any:
    """Return the formula in terms of `symbols`, one for each of the columns `names`."""
    lowered = lower(formula, names, _EXACT)
    values: dict[Node, Any] = {}
    try:
        for node in distinct(lowered.tree):
            if node.op == "number":
                values[node] = sympy.S(node.value) if node in lowered.truths else _number(node.value)
            elif node.op == "text":
                values[node] = Text(node.value)
            elif node.op == "column":
                assumed = {} if node.value in lowered.text_columns else {"real": True}
                values[node] = sympy.Symbol(symbols[node.value], **assumed)
            elif node.op == "call":
                values[node] = sympy.Function(node.spelling)(*(values[arg] for arg in node.args))
            else:
                values[node] = _apply(node.op, node in lowered.truths, [values[arg] for arg in node.args])
        return values[lowered.tree].xreplace({sympy.zoo: sympy.oo})  # 1/0, which SymPy cannot run
    except RecursionError:
        raise DataError(_TOO_DEEP) from None


def _apply(operation: str, truth: bool, arguments: list[Any]) -> Any:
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


def latex(formula: Formula, names: Sequence[str], digits: int | None, left: str | None) -> str:
    least = _MOST_FIGURES if digits is None else _DIGITS.check(digits)
    needed = {} if digits is None else formula.figures
    written = {abs(node.value) for node in distinct(formula.tree) if node.op in ("number", "tuned")}

    class Printer(LatexPrinter):
        def _print_Float(self, number: Any) -> str:
            value = float(number)
            # A number that SymPy has made out of several may stand for the most delicate of them.
            figures = needed.get(abs(value), 1) if abs(value) in written else max(needed.values(), default=1)
            mantissa, _, power = f"{float(f'{value:.{max(least, figures)}g}'):.{_MOST_FIGURES}g}".partition("e")
            return rf"{mantissa} \cdot 10^{{{int(power)}}}" if power else mantissa

        def _print_Piecewise(self, choice: Any) -> str:
            if _is_indicator(choice):
                return rf"\left[{self._print(choice.args[0].cond)}\right]"
            return super()._print_Piecewise(choice)

        def _needs_mul_brackets(self, factor: Any, first: bool = False, last: bool = False) -> bool:
            return not _is_indicator(factor) and super()._needs_mul_brackets(factor, first, last)

    result = expression(formula, names, identifiers(names))
    symbols = {symbol: _latex_name(symbol.name) for symbol in result.free_symbols}
    try:
        right = Printer({"symbol_names": symbols, "mul_symbol": r"\,"}).doprint(result)
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    return right if left is None else f"{_latex_name(identifiers([left])[0])} = {right}"


def _is_indicator(part: Any) -> bool:
    """Whether it is a condition used as 1 or 0, which is written in square brackets."""
    return part.is_Piecewise and [piece.expr for piece in part.args] == [1, 0]


def _latex_name(name: str) -> str:
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{letter[1]}_{{{letter[2]}}}" if letter[2] else name
    return r"\mathrm{" + name.replace("_", r"\_") + "}"
