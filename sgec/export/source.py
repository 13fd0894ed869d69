"""Formulas as the source of a Python or a C function."""

import keyword
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sgec.codegen.render import render
from sgec.errors import SettingsError
from sgec.export.lowering import lower
from sgec.expressions.binding import identifiers
from sgec.expressions.evaluation import ABSENT, UNSEEN
from sgec.expressions.formula import Formula
from sgec.expressions.primitives import OPERATORS, Precedence
from sgec.expressions.printing import Written
from sgec.expressions.tree import Node, distinct, is_negative
from sgec.regression.classes import FAILED_SCORE

_LONGEST = 70  # characters in an expression, past which it gets a line of its own
_INFIX = {
    row.numpy_name: row
    for row in OPERATORS
    if row.precedence == Precedence.COMPARISON or row.name in ("add", "sub", "mul", "div")
}  # what Python and C write alike
_BITWISE = {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}
# Whether C's remainder has the wrong sign: Python's has the divisor's.
_C_OVERSHOOTS = "(fmod({0}, {1}) != 0 && (fmod({0}, {1}) < 0) != ({1} < 0))"
_C_FLOOR = "round(({0} - fmod({0}, {1})) / {1}) - " + _C_OVERSHOOTS


@dataclass(frozen=True)
class _Language:
    prefix: str  # before the functions that go by numpy's names
    renamed: Mapping[str, str]
    forms: Mapping[str, str]  # for the rest
    words: Mapping[str, str]  # for constants that are not plain numbers


_PYTHON = _Language(
    "np.",
    {},
    {name: f"np.float64(np.int64({{0}}) {symbol} np.int64({{1}}))" for name, symbol in _BITWISE.items()},
    {"inf": "np.inf", "-inf": "-np.inf", "nan": "np.nan"},
)
_C = _Language(
    "",
    {"abs": "fabs", "power": "pow", **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2")}},
    {
        "where": "({0} ? {1} : {2})",
        "logical_and": "({0} && {1})",
        "logical_or": "({0} || {1})",
        "logical_xor": "({0} != {1})",
        "logical_not": "(!{0})",
        "square": "({0} * {0})",
        "sign": "({0} > 0 ? 1.0 : {0} < 0 ? -1.0 : {0})",
        "minimum": "({0} <= {1} || isnan({0}) ? {0} : {1})",
        "maximum": "({0} >= {1} || isnan({0}) ? {0} : {1})",
        "mod": "copysign(fmod({0}, {1}) + (" + _C_OVERSHOOTS + " ? {1} : 0), {1})",
        "floor_divide": "({1} == 0 ? {0} / {1} : copysign(" + _C_FLOOR + ", {0} / {1}))",
        **{name: f"(double)((long long){{0}} {symbol} (long long){{1}})" for name, symbol in _BITWISE.items()},
    },
    {"inf": "HUGE_VAL", "-inf": "-HUGE_VAL", "nan": "(double)NAN", "True": "1", "False": "0"},
)


@dataclass(frozen=True)
class _Body:
    """What a template needs to write the work of one formula."""

    columns: dict[int, bool]  # the position of each that it reads, and whether it holds text
    lines: list[tuple[str, str, bool]]  # a variable, its expression, and whether it is a truth value
    result: str
    truth: bool
    calls: dict[str, int]  # the user's own functions, with their arities


Formulas = Sequence[Formula]
Classes = Sequence[Any] | None


def python_source(formulas: Formulas, names: Sequence[str], name: str = "model", classes: Classes = None) -> str:
    """Return a function from rows to values, with a column for each formula if there are several.

    With `classes` it gives the class: the second where a lone formula is positive, or the one with the highest formula.
    """
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name) or name == "np":
        raise SettingsError(f"{name!r} cannot be the name of a Python function.")
    bodies = [_body(formula, names, _PYTHON, ascii) for formula in formulas]
    has_text = any(formula.categories for formula in formulas) or any(any(body.columns.values()) for body in bodies)
    context = {"name": name, "names": names, "classes": classes, "failed": FAILED_SCORE}
    return render("export/function.py.j2", bodies=bodies, has_text=has_text, **context)


def c_source(formulas: Formulas, names: Sequence[str], name: str = "model", classes: Classes = None) -> str:
    """Return a function of one row. Several formulas fill an array; with `classes` it gives the class's position."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise SettingsError(f"{name!r} cannot be the name of a C function.")
    known = {text: code for formula in formulas for text, code in formula.categories.items()}
    codes: dict[str, int] = {}

    def coded(text: str) -> str:
        return str(codes.setdefault(text, known.get(text, ABSENT) if known else len(codes)))

    bodies = [_body(formula, names, _C, coded) for formula in formulas]
    context = {"name": name, "names": names, "classes": classes, "failed": FAILED_SCORE}
    return render("export/function.c.j2", bodies=bodies, codes=codes, unseen=UNSEEN, **context)


def program_source(
    formulas: Formulas, names: Sequence[str], classes: Classes = None, name: str = "program", as_tuple: bool = False
) -> str:
    """Return `program`, a function with an argument for each column. Several formulas give a tuple, and with `as_tuple`
    so does one.
    """
    parameters = identifiers(names)
    local = "t"  # what the names of its own variables start with
    while any(re.fullmatch(rf"{local}[0-9_]+", parameter) for parameter in parameters):
        local += "t"
    bodies = [
        _body(formula, names, _PYTHON, ascii, parameters, f"{local}{at}_" if len(formulas) > 1 else local)
        for at, formula in enumerate(formulas)
    ]
    columns = {column: is_text for body in bodies for column, is_text in body.columns.items()}
    context = {"parameters": parameters, "local": local, "classes": classes, "failed": FAILED_SCORE}
    return render("export/program.py.j2", bodies=bodies, columns=columns, name=name, as_tuple=as_tuple, **context)


def c_expression(operation: str, args: Sequence[str]) -> str:
    """Return one of the operations of a lowered tree in C."""
    return _expression(Node(operation), [Written(arg) for arg in args], _C).text


def _body(
    formula: Formula,
    names: Sequence[str],
    language: _Language,
    write_text: Callable[[str], str],
    variables: Sequence[str] | None = None,
    local: str = "t",
) -> _Body:
    """Write each part once: one that is used again, or is long, gets a variable."""
    lowered = lower(formula, names)
    nodes = distinct(lowered.tree)
    uses = Counter[Node]()
    for node in nodes:
        for at, arg in enumerate(node.args):
            uses[arg] += max(1, language.forms.get(node.op, "").count(f"{{{at}}}"))
    written: dict[Node, Written] = {}
    lines: list[tuple[str, str, bool]] = []
    for node in nodes:
        if node.op == "number":
            text = repr(node.value)
            precedence = Precedence.PREFIX if is_negative(node) else Precedence.ATOM
            written[node] = Written(language.words.get(text, text), precedence)
        elif node.op == "text":
            written[node] = Written(write_text(node.value))
        elif node.op == "column":
            written[node] = Written(variables[node.value] if variables else f"x{node.value}")
        else:
            written[node] = _expression(node, [written[arg] for arg in node.args], language)
            if node is not lowered.tree and (uses[node] > 1 or len(written[node].text) > _LONGEST):
                lines.append((f"{local}{len(lines)}", written[node].text, node in lowered.truths))
                written[node] = Written(lines[-1][0])
    columns = {node.value: node.value in lowered.text_columns for node in nodes if node.op == "column"}
    calls = {str(node.spelling): len(node.args) for node in nodes if node.op == "call"}
    return _Body(columns, lines, written[lowered.tree].text, lowered.tree in lowered.truths, calls)


def _expression(node: Node, args: list[Written], language: _Language) -> Written:
    if row := _INFIX.get(node.op):
        left, right = args[0].within(row.precedence), args[1].within(row.precedence + 1)
        return Written(f"{left} {row.symbol} {right}", row.precedence)
    if node.op == "negative":
        return Written("-" + args[0].within(Precedence.ATOM), Precedence.PREFIX)
    if node.op in language.forms:
        return Written(language.forms[node.op].format(*(arg.within(Precedence.ATOM) for arg in args)))
    function = node.spelling or language.prefix + language.renamed.get(node.op, node.op)
    return Written(f"{function}({', '.join(arg.text for arg in args)})")
