"""The operators and functions that an expression may use: one row each.

A row gives the spellings, the meaning in C and the meaning in numpy, both in terms of the arguments a, b and c.
The operators are those of templates/reader/syntax.h, where the row "add" is OP_ADD. An evaluator
compiles the rows that its grammar uses, and numbers the functions among them from FIRST_FUNCTION. To add a
function, add a row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Primitive:
    name: str
    arity: int
    spellings: tuple[str, ...]  # function names, each also after "np." or "math."; or an operator's symbol
    c: str  # on vectors, with the helpers of vector.h and elementary.h
    numpy: str
    typing: str = "TO_REAL"  # `enum Typing` of kernel.h
    costly: bool = False  # a result is worth remembering
    long: bool = False  # too much code to unroll


def _row(name: str, arity: int, spellings: str, c: str, numpy: str, typing: str = "TO_REAL") -> Primitive:
    long = any(mark in c for mark in ("EACH", "v_sin", "v_cos", "v_tan", "v_exp", "v_log", "v_pow"))
    return Primitive(name, arity, tuple(spellings.split()), c, numpy, typing, long or "/" in c or "sqrt" in c, long)


def _library(name: str, c_name: str = "", arity: int = 1) -> Primitive:
    """A function of numpy that the C library has too."""
    c = f"EACH({c_name or name}({', '.join(f'{argument}[lane]' for argument in 'ab'[:arity])}))"
    return _row(name, arity, f"{name} {c_name}", c, f"np.{name}({', '.join('ab'[:arity])})")


@cache
def user_function(name: str, arity: int) -> Primitive:
    """A scalar function of doubles in the user's C file."""
    arguments = ", ".join(f"{argument}[lane]" for argument in "abcd"[:arity])
    return _row(f"user_{name}", arity, name, f"EACH(user_{name}({arguments}))", "")


OPERATORS = (
    _row("add", 2, "add", "a + b", "np.add(a, b)", "WIDEST"),
    _row("sub", 2, "sub subtract", "a - b", "np.subtract(a, b)", "SIGNED"),
    _row("mul", 2, "mul multiply", "a * b", "np.multiply(a, b)", "WIDEST"),
    _row("div", 2, "divide", "a / b", "np.divide(a, b)"),
    _row("neg", 1, "neg negative", "-a", "np.negative(a)", "SIGNED"),
    _row("pos", 1, "+", "a", "np.positive(a)", "SIGNED"),
    _row("floordiv", 2, "//", "EACH(python_floordiv(a[lane], b[lane]))", "np.floor_divide(a, b)", "NUMERIC"),
    _row("mod", 2, "% mod", "EACH(python_mod(a[lane], b[lane]))", "np.mod(a, b)", "NUMERIC"),
    _row("pow", 2, "** pow power _pow_", "v_pow(a, b)", "np.power(a * 1.0, b)", "NUMERIC"),
    _row("lt", 2, "< less", "TRUTH(a < b)", "np.less(a, b)", "TO_TRUTH"),
    _row("le", 2, "<= less_equal less_than_or_equal", "TRUTH(a <= b)", "np.less_equal(a, b)", "TO_TRUTH"),
    _row("gt", 2, "> greater", "TRUTH(a > b)", "np.greater(a, b)", "TO_TRUTH"),
    _row("ge", 2, ">= greater_equal greater_than_or_equal", "TRUTH(a >= b)", "np.greater_equal(a, b)", "TO_TRUTH"),
    _row("eq", 2, "== equal", "TRUTH(a == b)", "np.equal(a, b)", "TO_TRUTH"),
    _row("ne", 2, "!= not_equal", "TRUTH(a != b)", "np.not_equal(a, b)", "TO_TRUTH"),
    _row("bitand", 2, "&", "v_and(a, b)", "np.bitwise_and(a, b)", "BITWISE"),
    _row("bitor", 2, "|", "v_or(a, b)", "np.bitwise_or(a, b)", "BITWISE"),
    _row("bitxor", 2, "^", "v_xor(a, b)", "np.bitwise_xor(a, b)", "BITWISE"),
    _row("invert", 1, "~", "-1 - a", "np.invert(a)", "BITWISE"),
    _row("and", 2, "and", "PICK(a != 0, b, a)", "np.where(a, b, a)", "WIDEST"),
    _row("or", 2, "or", "PICK(a != 0, a, b)", "np.where(a, a, b)", "WIDEST"),
    _row("not", 1, "not", "TRUTH(a == 0)", "np.logical_not(a)", "TO_TRUTH"),
    _row("if", 3, "if where if_", "PICK(a != 0, b, c)", "np.where(a, b, c)", "BRANCHES"),
    _row("pdiv", 2, "_div_ pdiv protdiv", "PICK(b == 0, all(1), a / b)", "np.where(b == 0, 1.0, np.divide(a, b))"),
)
ARITHMETIC = OPERATORS[:6]  # always compiled: the evaluator's own work needs them

FUNCTIONS = (
    *(_row(name, 1, name, f"v_{name}(a)", f"np.{name}(a)") for name in ("tan", "tanh", "log1p", "sqrt")),
    _row("log", 1, "log ln", "v_log(a)", "np.log(a)"),
    _row("sin", 1, "sin psin", "v_sin(a)", "np.sin(a)"),
    _row("cos", 1, "cos pcos", "v_cos(a)", "np.cos(a)"),
    _row("exp", 1, "exp", "v_exp(a)", "np.exp(a)"),
    _row("abs", 1, "abs absolute fabs", "v_abs(a)", "np.abs(a)", "WIDEST"),
    _row("sign", 1, "sign", "v_sign(a)", "np.sign(a)", "SIGNED"),
    _row("square", 1, "square", "a * a", "np.square(a)", "NUMERIC"),
    _row("minimum", 2, "minimum min_", "v_min(a, b)", "np.minimum(a, b)", "WIDEST"),
    _row("maximum", 2, "maximum max_", "v_max(a, b)", "np.maximum(a, b)", "WIDEST"),
    # Python's own keep the first argument when either is NaN.
    _row("min", 2, "min", "PICK(b < a, b, a)", "np.where(b < a, b, a)", "WIDEST"),
    _row("max", 2, "max", "PICK(b > a, b, a)", "np.where(b > a, b, a)", "WIDEST"),
    _row("inverse", 1, "inverse", "1 / a", "np.divide(1.0, a)"),
    *(_library(name) for name in ("sinh", "cosh", "log2", "log10", "expm1", "cbrt", "floor", "ceil")),
    *(_library(f"arc{name}", f"a{name}") for name in ("sin", "cos", "tan")),
    _library("arctan2", "atan2", 2),
    # Logic.
    _row("all", 2, "logical_and and_", "TRUTH((a != 0) & (b != 0))", "np.logical_and(a, b)", "TO_TRUTH"),
    _row("any", 2, "logical_or or_", "TRUTH((a != 0) | (b != 0))", "np.logical_or(a, b)", "TO_TRUTH"),
    _row("xor", 2, "logical_xor", "TRUTH((a != 0) ^ (b != 0))", "np.logical_xor(a, b)", "TO_TRUTH"),
    _row("nand", 2, "nand_", "TRUTH((a == 0) | (b == 0))", "~np.logical_and(a, b)", "TO_TRUTH"),
    _row("nor", 2, "nor_", "TRUTH((a == 0) & (b == 0))", "~np.logical_or(a, b)", "TO_TRUTH"),
    _row("none", 1, "logical_not not_", "TRUTH(a == 0)", "np.logical_not(a)", "TO_TRUTH"),
    # PonyGE2 and GRAPE.
    _row("aq", 2, "aq", "a / v_sqrt(1 + b * b)", "a / np.sqrt(1.0 + b * b)"),
    _row("plog", 1, "plog", "v_log(1 + v_abs(a))", "np.log(1.0 + np.abs(a))"),
    _row("rlog", 1, "rlog", "PICK(a == 0, all(1), v_log(v_abs(a)))", "np.where(a == 0, 1.0, np.log(np.abs(a)))"),
    _row("psqrt", 1, "psqrt _sqrt_", "v_sqrt(v_abs(a))", "np.sqrt(np.abs(a))"),
    _row("psqrt2", 1, "psqrt2", "v_sign(a) * v_sqrt(v_abs(a))", "np.sign(a) * np.sqrt(np.abs(a))"),
    _row("ppow", 2, "ppow", "v_pow(v_abs(a), b)", "np.power(np.abs(a), b)"),
    _row("ppow2", 2, "ppow2", "v_sign(a) * v_pow(v_abs(a), b)", "np.sign(a) * np.power(np.abs(a), b)"),
    _row("sigmoid", 1, "sigmoid _sig_", "1 / (1 + v_exp(-a))", "1.0 / (1.0 + np.exp(-a))"),
    # SGE, whose exp gives up on an overflow.
    _row("sge_log", 1, "_log_", "PICK(a <= 0, all(0), v_log(a))", "np.where(a <= 0, 0.0, np.log(a))"),
    _row("sge_exp", 1, "_exp_", "nan_if_infinite(v_exp(a))", "np.where(np.exp(a) < np.inf, np.exp(a), np.nan)"),
    _row("pinv", 1, "_inv_ inv", "PICK(a == 0, all(1), 1 / a)", "np.where(a == 0, 1.0, np.divide(1.0, a))"),
    # Koza, and GEVA.
    _row("klog", 1, "klog", "PICK(a == 0, all(0), v_log(v_abs(a)))", "np.where(a == 0, 0.0, np.log(np.abs(a)))"),
    _row("geva_div", 2, "div", "PICK(b == 0, all(LARGEST), a / b)", "np.where(b == 0, np.finfo(float).max, a / b)"),
)

BY_SPELLING = {spelling: row for row in OPERATORS + FUNCTIONS for spelling in row.spellings}
KEYWORDS = ("and", "or", "not", "if", "else")
NUMBERS = {"True": True, "False": False, "pi": np.pi, "np.pi": np.pi, "math.pi": np.pi, "np.e": np.e, "math.e": np.e}
TABLES = ("x", "X", "x.iloc", "X.iloc")  # what an index picks a column from
PLACEHOLDERS = ("c", "const")  # each use is a constant to be fitted, as c[i] is for all its uses
TUNED = "tune"  # tune(2.5) is 2.5 during the search, and is fitted at the end
FIT = "fit"  # inside fit(...), the search fits those too


def called(name: str) -> Primitive | None:
    """Return the primitive that a function's name stands for."""
    module, _, bare = name.rpartition(".")
    known = module in ("", "np", "numpy", "math") and bare not in (*KEYWORDS, "_div_")
    return BY_SPELLING.get(bare) if known else None


@cache
def in_numpy(primitive: Primitive) -> Callable[..., Any]:
    """Return the primitive as a function of numbers or arrays."""
    function = eval(f"lambda {', '.join('abc'[: primitive.arity])}: {primitive.numpy}", {"np": np})
    if primitive.typing != "TO_REAL":
        return function
    return lambda *arguments: function(*(np.asarray(argument, np.float64) for argument in arguments))[()]
