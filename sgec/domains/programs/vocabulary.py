"""The built-in functions and methods that the machine has, and those of them that a grammar uses."""

import math
import re
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain

from sgec.codegen.render import render
from sgec.domains.programs.helpers import Helpers
from sgec.grammar.model import Grammar


@dataclass(frozen=True)
class Builtin:
    """A row of the C table BUILTINS; see code.h. A method's name starts with a dot, and its object is an argument."""

    name: str
    least: int
    most: int
    traits: str = ""
    opcode: str = "DO_CALL"
    borrowed: str = ""  # the operation, where the name does not give it

    @property
    def operation(self) -> str:
        return self.borrowed or "py_" + self.name.lstrip(".").replace(".", "_")

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2]


def _alike(names: str, least: int, most: int, traits: str = "", prefix: str = "") -> list[Builtin]:
    return [Builtin(prefix + name, least, most, traits) for name in names.split()]


_CASE_METHODS = _alike("lower upper capitalize title swapcase", 1, 1, prefix=".")
_ONE_FLOAT = "sqrt exp expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh fabs isnan isinf isfinite"

# The judges of examples call these, by names that no helper can take.
_ALWAYS = [
    Builtin("sgec.abs", 1, 1, opcode="DO_ABS", borrowed="py_abs"),
    Builtin("sgec.distance", 3, 3, borrowed="py_distance"),
]

BUILTINS = (
    *_ALWAYS,
    Builtin("abs", 1, 1, opcode="DO_ABS"),
    *_alike("int float str bool", 0, 1),
    *_alike("ord chr reversed", 1, 1),
    *_alike("round enumerate", 1, 2),
    *_alike("list tuple", 0, 1, "READS_ALL"),
    Builtin("len", 1, 1, "IGNORES_ORDER"),
    Builtin("range", 1, 3),
    Builtin("zip", 1, 4),
    Builtin("divmod", 2, 2),
    Builtin("pow", 2, 2, borrowed="py_power"),
    Builtin("sum", 1, 2, "READS_ALL"),
    Builtin("min", 1, 1, "READS_ALL | IGNORES_ORDER | TAKES_KEY", "DO_MIN"),
    Builtin("max", 1, 1, "READS_ALL | IGNORES_ORDER | TAKES_KEY", "DO_MAX"),
    Builtin("sorted", 1, 1, "READS_ALL | IGNORES_ORDER | TAKES_KEY | TAKES_REVERSE"),
    Builtin("any", 1, 1, "STOPS_AT_TRUE"),
    Builtin("all", 1, 1, "STOPS_AT_FALSE"),
    Builtin("set", 1, 1, "MAKES_SET", borrowed="py_distinct"),
    Builtin("dict.fromkeys", 1, 1, "MAKES_DICT", borrowed="py_distinct"),
    Builtin("map", 2, 2, "MAKES_MAP", borrowed="NULL"),
    *_alike(f"{_ONE_FLOAT} floor ceil trunc isqrt factorial", 1, 1, prefix="math."),
    *_alike("pow atan2 copysign gcd", 2, 2, prefix="math."),
    Builtin("math.log", 1, 2),
    Builtin("math.prod", 1, 1, "READS_ALL"),
    Builtin("Levenshtein.distance", 2, 2, borrowed="py_edit_distance"),
    *_CASE_METHODS,
    *_alike("isalpha isdigit isalnum isspace islower isupper copy", 1, 1, prefix="."),
    *_alike("strip lstrip rstrip split", 1, 2, prefix="."),
    *_alike("index count find rfind startswith endswith", 2, 2, prefix="."),
    Builtin(".replace", 3, 3),
    Builtin(".join", 2, 2, "READS_ALL"),
    *_alike("append extend remove", 2, 2, "CHANGES_LIST", prefix="."),
    *_alike("reverse clear", 1, 1, "CHANGES_LIST", prefix="."),
    Builtin(".insert", 3, 3, "CHANGES_LIST"),
    Builtin(".pop", 1, 2, "CHANGES_LIST"),
    Builtin(".sort", 1, 1, "CHANGES_LIST | TAKES_KEY | TAKES_REVERSE"),
)
MATH_CONSTANTS = {f"math.{name}": getattr(math, name) for name in ("pi", "e", "tau", "inf", "nan")}

_NAME = re.compile(r"[^\W\d]\w*")
# The blocks of Unicode that have a letter which becomes several when its case changes.
_SPECIALLY_CASED = (range(0xDF, 0x588), range(0x1E96, 0x2000), range(0xFB00, 0xFB18))
_LONGEST_CASING = 3


class Spellings:
    """The names that a grammar's sentences may hold. It errs towards yes, where terminals could join to make one."""

    def __init__(self, grammar: Grammar) -> None:
        terminals = {symbol for symbol in chain.from_iterable(grammar.productions) if isinstance(symbol, str)}
        self.whole = {name for text in terminals for name in _NAME.findall(text)}
        self._starts = {found[0] for text in terminals if (found := re.search(r"\w+\Z", text))}
        self._ends = {found[0] for text in terminals if (found := re.match(r"\w+", text))}

    def __contains__(self, name: str) -> bool:
        cuts = range(1, len(name))
        starts = any(name[:cut] in self._starts for cut in cuts)
        return name in self.whole or (starts and any(name[cut:] in self._ends for cut in cuts))


@lru_cache(maxsize=32)
def spellings(grammar: Grammar) -> Spellings:
    return Spellings(grammar)


@lru_cache(maxsize=32)
def builtins_for(grammar: Grammar, helpers: Helpers) -> tuple[Builtin, ...]:
    """Return the rows of the table that a grammar and its helpers need."""
    in_helpers = set(_NAME.findall(helpers.native_source)) | {name.rpartition(".")[2] for _, name in helpers.aliases}
    in_grammar = spellings(grammar)
    return tuple(row for row in BUILTINS if row in _ALWAYS or row.word in in_helpers or row.word in in_grammar)


def builtins_source(grammar: Grammar, helpers: Helpers) -> str:
    """Return the C that comes first in anything that compiles the grammar's programs."""
    rows = builtins_for(grammar, helpers)
    casings = _special_casings() if set(rows) & set(_CASE_METHODS) else []
    context = {"builtins": rows, "special_casings": casings, "python_minor": sys.version_info.minor}
    return render("domains/programs/builtins.h.j2", **context)


@cache
def _special_casings() -> list[list[int]]:
    rows = []
    for letter in map(chr, chain(*_SPECIALLY_CASED)):
        casings = (letter.lower(), letter.upper(), letter.title())
        if max(map(len, casings)) > 1:
            padded = "".join(casing.ljust(_LONGEST_CASING, "\0") for casing in casings)
            rows.append(list(map(ord, letter + padded)))
    return rows
