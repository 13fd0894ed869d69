"""Steps as the source of a Python or a C function."""

import keyword
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sgec.codegen.render import render
from sgec.errors import SettingsError
from sgec.export.steps import USER, Program, Step

FAILED_SCORE = -1e9  # of a class whose formula is not finite
_LONGEST = 70  # characters in an expression, past which it gets a line of its own
_ATOM, _NEGATED = 9, 4  # how tightly they bind
_INFIX = {
    "multiply": ("*", 3), "divide": ("/", 3), "add": ("+", 2), "subtract": ("-", 2),
    "less": ("<", 1), "less_equal": ("<=", 1), "greater": (">", 1), "greater_equal": (">=", 1),
    "equal": ("==", 1), "not_equal": ("!=", 1),
}  # fmt: skip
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
    """What a template needs to write one function."""

    columns: list[tuple[int, str]]  # the position and name of each that it reads
    lines: list[tuple[str, str, bool]]  # a variable, its expression, and whether it is a truth value
    result: str
    truth: bool
    calls: dict[str, int]  # the user's own functions, with their arities


def python_source(programs: Sequence[Program], name: str, classes: Sequence[Any] | None = None) -> str:
    """With `classes`, the programs are a classifier's scores, and the function gives the class."""
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name) or name == "np":
        raise SettingsError(f"{name!r} cannot be the name of a Python function.")
    return _source("export/function.py.j2", _PYTHON, programs, name, classes)


def c_source(programs: Sequence[Program], name: str, classes: Sequence[Any] | None = None) -> str:
    """With `classes`, the programs are a classifier's scores, and the function gives the class's position."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise SettingsError(f"{name!r} cannot be the name of a C function.")
    return _source("export/function.c.j2", _C, programs, name, classes)


def _source(
    template: str, language: _Language, programs: Sequence[Program], name: str, classes: Sequence[Any] | None
) -> str:
    bodies = [_body(program, language) for program in programs]
    return render(
        template, bodies=bodies, name=name, classes=classes, width=len(programs[0].names), failed=FAILED_SCORE
    )


def _body(program: Program, language: _Language) -> _Body:
    uses = Counter([program.result])
    for number in range(program.result, -1, -1):
        step = program.steps[number]
        if number in uses and step.value is None:
            form = language.forms.get(step.operation, "")
            for at, argument in enumerate(step.inputs):
                uses[argument] += max(1, form.count(f"{{{at}}}"))
    texts: dict[int, tuple[str, int]] = {}
    columns, lines, calls = [], list[tuple[str, str, bool]](), {}
    for number in sorted(uses):
        step = program.steps[number]
        if step.value is not None:
            text = repr(bool(step.value) if step.truth else step.value)
            texts[number] = language.words.get(text, text), _NEGATED if math.copysign(1, step.value) < 0 else _ATOM
        elif step.operation == "column":
            columns.append((step.arguments[0], program.names[step.arguments[0]]))
            texts[number] = f"x{step.arguments[0]}", _ATOM
        else:
            texts[number] = _expression(step, [texts[argument] for argument in step.arguments], language)
            if step.operation.startswith(USER):
                calls[step.operation.removeprefix(USER)] = len(step.arguments)
            if number != program.result and (uses[number] > 1 or len(texts[number][0]) > _LONGEST):
                lines.append((f"t{len(lines)}", texts[number][0], step.truth))
                texts[number] = lines[-1][0], _ATOM
    return _Body(sorted(columns), lines, texts[program.result][0], program.steps[program.result].truth, calls)


def _expression(step: Step, operands: list[tuple[str, int]], language: _Language) -> tuple[str, int]:
    def operand(at: int, least: int) -> str:
        text, binding = operands[at]
        return text if binding >= least else f"({text})"

    if step.operation in _INFIX:
        symbol, binding = _INFIX[step.operation]
        return f"{operand(0, binding)} {symbol} {operand(1, binding + 1)}", binding
    if step.operation == "negative":
        return "-" + operand(0, _ATOM), _NEGATED
    if step.operation in language.forms:
        return language.forms[step.operation].format(*(operand(at, _ATOM) for at in range(len(operands)))), _ATOM
    function = language.prefix + language.renamed.get(step.operation, step.operation)
    function = step.operation.removeprefix(USER) if step.operation.startswith(USER) else function
    return f"{function}({', '.join(text for text, _ in operands)})", _ATOM
