"""The operators and functions that an expression may use: one row each, with every fact about it.

A row gives the meaning in C and in numpy, both in terms of the arguments a, b and c. The operators are those of
templates/reader/syntax.h, where the row "add" is OP_ADD. An evaluator compiles the rows that its grammar uses, and
numbers the functions among them from FIRST_FUNCTION. To add a function, add a row.
"""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any, Literal

import numpy as np

# What a primitive costs, in additions.
CHEAP, DIVISION, SERIES, LIBRARY = 1, 4, 20, 100  # the last two: a polynomial on vectors, and a call for each row


class Precedence(IntEnum):
    """How tightly Python binds, from the loosest."""

    CHOICE = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    BITOR = 5
    BITXOR = 6
    BITAND = 7
    SUM = 8
    PRODUCT = 9
    PREFIX = 10
    POWER = 11
    ATOM = 12


@dataclass(frozen=True, eq=False)
class Primitive:
    name: str
    arity: int
    spellings: tuple[str, ...]  # function names, each also after "np." or "math."; and an operator's symbol
    c: str  # on vectors, with the helpers of vector.h and elementary.h
    numpy: str
    typing: str = "TO_REAL"  # which of the rules in kinds.py gives the result's kind
    cost: int = CHEAP
    symbol: str | None = None  # as an operator
    precedence: Precedence = Precedence.ATOM
    on_truths: str | None = None  # the row that numpy runs instead, where the result is a truth value
    lazy: bool = False  # only the first argument is sure to be needed
    pole: int | None = None  # the argument near whose zero the value is unbounded
    pole_of: str | None = None  # or rather, near the zeros of this function of that argument
    keeps_zero: bool = False  # 0 where its argument is 0, and only there
    domain: Literal["real", "positive", "nonnegative", "above -1", "within 1"] = "real"
    image: Literal["real", "positive", "nonnegative"] = "real"
    symmetry: Literal["odd", "even"] | None = None
    degree: float | None = None  # scaling every argument by k > 0 scales the value by k**degree, and so its unit
    period: float | None = None
    inverse: str | None = None  # the row g for which g(f(a)) is a, throughout the domain
    if_positive: str | None = None  # the plainer row that it equals on positive arguments
    logic: str | None = None  # its constant in templates/domains/boolean/api.h
    logic_spellings: tuple[str, ...] = ()  # more names, which only a truth table knows

    @property
    def costly(self) -> bool:
        """Whether a result is worth remembering."""
        return self.cost >= DIVISION

    @property
    def long(self) -> bool:
        """Whether it is too much code to unroll."""
        return self.cost >= SERIES

    @property
    def numpy_name(self) -> str | None:
        """The one function of numpy that it is, unless it is made of several."""
        call = re.fullmatch(r"np\.(\w+)\(a( \* 1\.0)?(, b)?(, c)?\)", self.numpy)
        return call[1] if call else None

    @property
    def has_condition(self) -> bool:
        """Whether the first argument only chooses between the others."""
        return self.typing == "BRANCHES"


def _row(name: str, spellings: str, c: str, numpy: str, arity: int = 1, **facts: Any) -> Primitive:
    return Primitive(name, arity, tuple(spellings.split()), c, numpy, **facts)


def _operator(
    name: str, spellings: str, precedence: Precedence, c: str, numpy: str, typing: str, **facts: Any
) -> Primitive:
    """An operator, whose first spelling is its symbol."""
    arity = 1 if precedence in (Precedence.PREFIX, Precedence.NOT) else 2
    facts |= {"symbol": spellings.split()[0], "precedence": precedence, "typing": typing}
    return _row(name, spellings, c, numpy, arity, **facts)


def _comparison(name: str, symbol: str, function: str, alias: str = "") -> Primitive:
    spellings = f"{symbol} {function} {alias}"
    c, numpy = f"TRUTH(a {symbol} b)", f"np.{function}(a, b)"
    return _operator(name, spellings, Precedence.COMPARISON, c, numpy, "TO_TRUTH", degree=0)


def _logical(name: str, spellings: str, c: str, numpy: str, logic: str, more: str, arity: int = 2) -> Primitive:
    facts = {"typing": "TO_TRUTH", "logic": logic, "logic_spellings": tuple(more.split())}
    return _row(name, spellings, f"TRUTH({c})", numpy, arity, **facts)


def _vectorised(name: str, aliases: str = "", cost: int = SERIES, **facts: Any) -> Primitive:
    """A function of numpy that vector.h or elementary.h has too."""
    return _row(name, f"{name} {aliases}", f"v_{name}(a)", f"np.{name}(a)", cost=cost, **facts)


def _library(name: str, c_name: str = "", arity: int = 1, **facts: Any) -> Primitive:
    """A function of numpy that the C library has too."""
    c = f"EACH({c_name or name}({', '.join(f'{argument}[lane]' for argument in 'ab'[:arity])}))"
    return _row(name, f"{name} {c_name}", c, f"np.{name}({', '.join('ab'[:arity])})", arity, cost=LIBRARY, **facts)


@cache
def user_function(name: str, arity: int) -> Primitive:
    """A scalar function of doubles in the user's C file."""
    arguments = ", ".join(f"{argument}[lane]" for argument in "abcd"[:arity])
    return _row(f"user_{name}", name, f"EACH(user_{name}({arguments}))", "", arity, cost=LIBRARY)


# fmt: off
OPERATORS = (
    _operator("add", "+ add", Precedence.SUM, "a + b", "np.add(a, b)", "WIDEST", on_truths="any", degree=1),
    _operator("sub", "- sub subtract", Precedence.SUM, "a - b", "np.subtract(a, b)", "SIGNED", degree=1),
    _operator("mul", "* mul multiply", Precedence.PRODUCT, "a * b", "np.multiply(a, b)", "WIDEST", on_truths="all"),
    _operator("div", "/ divide", Precedence.PRODUCT, "a / b", "np.divide(a, b)", "TO_REAL", cost=DIVISION, pole=1),
    _operator("neg", "- neg negative", Precedence.PREFIX, "-a", "np.negative(a)", "SIGNED",
              keeps_zero=True, symmetry="odd", inverse="neg", degree=1),
    _operator("pos", "+", Precedence.PREFIX, "a", "np.positive(a)", "SIGNED", keeps_zero=True, symmetry="odd",
              degree=1),
    _operator("floordiv", "//", Precedence.PRODUCT, "EACH(python_floordiv(a[lane], b[lane]))", "np.floor_divide(a, b)",
              "NUMERIC", cost=LIBRARY),
    _operator("mod", "% mod", Precedence.PRODUCT, "EACH(python_mod(a[lane], b[lane]))", "np.mod(a, b)", "NUMERIC",
              cost=LIBRARY, degree=1),
    _operator("pow", "** pow power _pow_", Precedence.POWER, "v_pow(a, b)", "np.power(a * 1.0, b)", "NUMERIC",
              cost=SERIES, pole=0),
    _comparison("lt", "<", "less"),
    _comparison("le", "<=", "less_equal", "less_than_or_equal"),
    _comparison("gt", ">", "greater"),
    _comparison("ge", ">=", "greater_equal", "greater_than_or_equal"),
    _comparison("eq", "==", "equal"),
    _comparison("ne", "!=", "not_equal"),
    _operator("bitand", "&", Precedence.BITAND, "v_and(a, b)", "np.bitwise_and(a, b)", "BITWISE", on_truths="all"),
    _operator("bitor", "|", Precedence.BITOR, "v_or(a, b)", "np.bitwise_or(a, b)", "BITWISE", on_truths="any"),
    _operator("bitxor", "^", Precedence.BITXOR, "v_xor(a, b)", "np.bitwise_xor(a, b)", "BITWISE", on_truths="xor"),
    _operator("invert", "~", Precedence.PREFIX, "-1 - a", "np.invert(a)", "BITWISE", on_truths="none"),
    _operator("and", "and", Precedence.AND, "PICK(a != 0, b, a)", "np.where(a, b, a)", "WIDEST", lazy=True),
    _operator("or", "or", Precedence.OR, "PICK(a != 0, a, b)", "np.where(a, a, b)", "WIDEST", lazy=True),
    _operator("not", "not", Precedence.NOT, "TRUTH(a == 0)", "np.logical_not(a)", "TO_TRUTH"),
    _row("if", "if where if_", "PICK(a != 0, b, c)", "np.where(a, b, c)", 3, typing="BRANCHES", lazy=True,
         logic="OP_IF", logic_spellings=("IF", "if_then_else")),
    _row("pdiv", "_div_ pdiv protdiv", "PICK(b == 0, all(1), a / b)", "np.where(b == 0, 1.0, np.divide(a, b))", 2,
         cost=DIVISION, symbol="|_div_|", precedence=Precedence.BITOR, pole=1, if_positive="div"),
)
ARITHMETIC = OPERATORS[:6]  # always compiled: the evaluator's own work needs them

FUNCTIONS = (
    _vectorised("tan", pole=0, pole_of="cos", symmetry="odd", period=np.pi),
    _vectorised("tanh", keeps_zero=True, symmetry="odd"),
    _vectorised("log1p", keeps_zero=True, domain="above -1", inverse="expm1"),
    _vectorised("sqrt", cost=DIVISION, keeps_zero=True, domain="nonnegative", image="nonnegative", inverse="square",
                degree=0.5),
    _vectorised("log", "ln", pole=0, domain="positive", inverse="exp"),
    _vectorised("sin", "psin", symmetry="odd", period=2 * np.pi),
    _vectorised("cos", "pcos", symmetry="even", period=2 * np.pi),
    _vectorised("exp", image="positive", inverse="log"),
    _vectorised("abs", "absolute fabs", cost=CHEAP, typing="WIDEST", keeps_zero=True, image="nonnegative",
                symmetry="even", if_positive="pos", degree=1),
    _vectorised("sign", cost=CHEAP, typing="SIGNED", keeps_zero=True, symmetry="odd", degree=0),
    _row("square", "square", "a * a", "np.square(a)", typing="NUMERIC", keeps_zero=True, image="nonnegative",
         symmetry="even", degree=2),
    _row("minimum", "minimum min_", "v_min(a, b)", "np.minimum(a, b)", 2, typing="WIDEST", on_truths="all", degree=1),
    _row("maximum", "maximum max_", "v_max(a, b)", "np.maximum(a, b)", 2, typing="WIDEST", on_truths="any", degree=1),
    # Python's own keep the first argument when either is NaN.
    _row("min", "min", "PICK(b < a, b, a)", "np.where(b < a, b, a)", 2, typing="WIDEST", degree=1),
    _row("max", "max", "PICK(b > a, b, a)", "np.where(b > a, b, a)", 2, typing="WIDEST", degree=1),
    _row("inverse", "inverse", "1 / a", "np.divide(1.0, a)", cost=DIVISION, pole=0, symmetry="odd", inverse="inverse",
         degree=-1),
    _vectorised("sinh", keeps_zero=True, symmetry="odd"),
    _vectorised("cosh", image="positive", symmetry="even"),
    _vectorised("log2", pole=0, domain="positive"),
    _vectorised("log10", pole=0, domain="positive"),
    _vectorised("expm1", keeps_zero=True, inverse="log1p"),
    _vectorised("cbrt", keeps_zero=True, symmetry="odd", degree=1 / 3),
    _library("floor"),
    _library("ceil"),
    _vectorised("arcsin", "asin", keeps_zero=True, domain="within 1", symmetry="odd", inverse="sin"),
    _vectorised("arccos", "acos", domain="within 1", image="nonnegative", inverse="cos"),
    _vectorised("arctan", "atan", keeps_zero=True, symmetry="odd", inverse="tan"),
    _row("arctan2", "arctan2 atan2", "v_arctan2(a, b)", "np.arctan2(a, b)", 2, cost=SERIES, degree=0),
    # Logic.
    _logical("all", "logical_and and_", "(a != 0) & (b != 0)", "np.logical_and(a, b)", "LOGIC_AND", "AND"),
    _logical("any", "logical_or or_", "(a != 0) | (b != 0)", "np.logical_or(a, b)", "LOGIC_OR", "OR"),
    _logical("xor", "logical_xor", "(a != 0) ^ (b != 0)", "np.logical_xor(a, b)", "LOGIC_XOR", "xor_ xor XOR"),
    _logical("nand", "nand_", "(a == 0) | (b == 0)", "~np.logical_and(a, b)", "LOGIC_NAND", "nand NAND"),
    _logical("nor", "nor_", "(a == 0) & (b == 0)", "~np.logical_or(a, b)", "LOGIC_NOR", "nor NOR"),
    _logical("none", "logical_not not_", "a == 0", "np.logical_not(a)", "LOGIC_NOT", "NOT", arity=1),
    # PonyGE2 and GRAPE.
    _row("aq", "aq", "a / v_sqrt(1 + b * b)", "a / np.sqrt(1.0 + b * b)", 2, cost=2 * DIVISION),
    _row("plog", "plog", "v_log(1 + v_abs(a))", "np.log(1.0 + np.abs(a))",
         cost=SERIES, keeps_zero=True, image="nonnegative", symmetry="even"),
    _row("rlog", "rlog", "PICK(a == 0, all(1), v_log(v_abs(a)))", "np.where(a == 0, 1.0, np.log(np.abs(a)))",
         cost=SERIES, pole=0, symmetry="even", if_positive="log"),
    _row("psqrt", "psqrt _sqrt_", "v_sqrt(v_abs(a))", "np.sqrt(np.abs(a))",
         cost=DIVISION, keeps_zero=True, image="nonnegative", symmetry="even", if_positive="sqrt", degree=0.5),
    _row("psqrt2", "psqrt2", "v_sign(a) * v_sqrt(v_abs(a))", "np.sign(a) * np.sqrt(np.abs(a))",
         cost=DIVISION, keeps_zero=True, symmetry="odd", if_positive="sqrt", degree=0.5),
    _row("ppow", "ppow", "v_pow(v_abs(a), b)", "np.power(np.abs(a), b)", 2, cost=SERIES, pole=0, image="nonnegative"),
    _row("ppow2", "ppow2", "v_sign(a) * v_pow(v_abs(a), b)", "np.sign(a) * np.power(np.abs(a), b)", 2,
         cost=SERIES, pole=0),
    _row("sigmoid", "sigmoid _sig_", "1 / (1 + v_exp(-a))", "1.0 / (1.0 + np.exp(-a))", cost=SERIES, image="positive"),
    # SGE, whose exp gives up on an overflow.
    _row("sge_log", "_log_", "PICK(a <= 0, all(0), v_log(a))", "np.where(a <= 0, 0.0, np.log(a))",
         cost=SERIES, pole=0, if_positive="log"),
    _row("sge_exp", "_exp_", "nan_if_infinite(v_exp(a))", "np.where(np.exp(a) < 1e999, np.exp(a), 0 * 1e999)",
         cost=SERIES, image="positive"),
    _row("pinv", "_inv_ inv", "PICK(a == 0, all(1), 1 / a)", "np.where(a == 0, 1.0, np.divide(1.0, a))",
         cost=DIVISION, pole=0, if_positive="inverse", degree=-1),
    # Koza, and GEVA.
    _row("klog", "klog", "PICK(a == 0, all(0), v_log(v_abs(a)))", "np.where(a == 0, 0.0, np.log(np.abs(a)))",
         cost=SERIES, pole=0, symmetry="even", if_positive="log"),
    _row("geva_div", "div", "PICK(b == 0, all(LARGEST), a / b)", f"np.where(b == 0, {sys.float_info.max}, a / b)", 2,
         cost=DIVISION, pole=1, if_positive="div"),
)
# fmt: on

BY_NAME = {row.name: row for row in OPERATORS + FUNCTIONS}
BY_SPELLING = {spelling: row for row in OPERATORS + FUNCTIONS for spelling in row.spellings}
KEYWORDS = ("and", "or", "not", "if", "else")
MODULES = ("np", "numpy", "math")  # what may stand before a function's name
NUMBERS = {"True": True, "False": False, "pi": np.pi, "np.pi": np.pi, "math.pi": np.pi, "np.e": np.e, "math.e": np.e}
TABLES = ("x", "X", "x.iloc", "X.iloc")  # what an index picks a column from
PLACEHOLDERS = ("c", "const")  # each use is a constant to be fitted, as c[i] is for all its uses
TUNED = "tune"  # tune(2.5) is 2.5 during the search, and is fitted at the end
FIT = "fit"  # inside fit(...), the search fits those too

# The functions of a truth table, with each one's constant in C and its arity.
LOGIC_FUNCTIONS = {
    module + spelling: (row.logic, row.arity)
    for row in BY_NAME.values()
    if row.logic
    for spelling in row.spellings + row.logic_spellings
    if spelling not in KEYWORDS
    for module in (("", "np.", "numpy.") if hasattr(np, spelling) else ("",))
}


def called(name: str) -> Primitive | None:
    """Return the primitive that a function's name stands for."""
    module, _, bare = name.rpartition(".")
    known = module in ("", *MODULES) and bare.isidentifier() and bare not in (*KEYWORDS, "_div_")
    return BY_SPELLING.get(bare) if known else None


@cache
def in_numpy(primitive: Primitive) -> Callable[..., Any]:
    """Return the primitive as a function of numbers or arrays."""
    function = eval(f"lambda {', '.join('abc'[: primitive.arity])}: {primitive.numpy}", {"np": np})
    if primitive.typing != "TO_REAL":
        return function
    return lambda *arguments: function(*(np.asarray(argument, np.float64) for argument in arguments))[()]
