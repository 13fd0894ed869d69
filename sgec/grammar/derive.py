"""From a program back to a derivation, to seed a population with programs that are known to be good."""

import re
import time
from operator import index
from typing import Any

from sgec.errors import DataError, listing
from sgec.files import plain_newlines
from sgec.grammar.earley import Parser, TooSlow, index_of
from sgec.grammar.model import Grammar, Mark
from sgec.grammar.program import END, GAP, MARK_UNITS, indent_marks, read_program

MAX_CHARACTERS = 10_000
MAX_SECONDS = 20.0  # a very ambiguous grammar takes time cubic in the program's length

_WORDS = {
    MARK_UNITS[Mark.INDENT]: "an indented block",
    MARK_UNITS[Mark.DEDENT]: "the end of a block",
    MARK_UNITS[Mark.NEWLINE]: "a new line",
    GAP: "a blank",
    END: "the end of the program",
}


def derive(grammar: Grammar, program: str, file: str = "<program>") -> list[int]:
    """Return the shallowest derivation of the program, or raise a DataError that says where it does not fit.

    If the exact text has none, blanks between tokens are free to differ from the grammar's.
    """
    if len(program) > MAX_CHARACTERS:
        raise DataError(f"{file}: the program is longer than the limit of {MAX_CHARACTERS:,} characters.")
    text, blocks = plain_newlines(program), index_of(grammar).has_marks
    if blocks and re.search(r"\{::\}|:\{:", text):
        text = indent_marks(text)
    exact = [text] if blocks else dict.fromkeys([program, text.rstrip("\n")])
    attempts = [*((each, False, False) for each in exact), (text, True, False), (text, True, True)]
    deadline = time.thread_time() + MAX_SECONDS
    for attempt, loose, thorough in attempts:
        parser = Parser(grammar, read_program(attempt, file, blocks=blocks, loose=loose), deadline, thorough)
        try:
            derivation = parser.parse()
        except TooSlow:
            raise DataError(
                f"{file}: the program can be parsed in too many ways to search in {MAX_SECONDS:.0f} s. "
                "Shorten it, or put brackets around its parts."
            ) from None
        if derivation:
            return derivation
    raise _misfit(parser)


def checked_derivation(grammar: Grammar, derivation: Any, name: str) -> list[int]:
    """Return a user's derivation as a list, or raise a DataError that says where it is not one."""
    try:
        steps = list(map(index, derivation))
    except TypeError:
        raise DataError(f"{name} must be a list of production numbers, not {derivation!r}.") from None
    shapes, waiting = index_of(grammar).shapes, [0]
    for at, step in enumerate(steps):
        if not waiting:
            raise DataError(f"{name} is complete after {at} steps, but has {len(steps)}.")
        number = waiting.pop()
        if not 0 <= step < len(shapes) or shapes[step].rule != number:
            rule = grammar.rules[number]
            first = grammar.first_production[rule.name]
            raise DataError(
                f"{name} has {step} at step {at}, where <{rule.name}> needs one of its productions: "
                f"{first} to {first + len(rule.productions) - 1}."
            )
        waiting += shapes[step].children[::-1]
    if waiting:
        raise DataError(f"{name} ends before <{grammar.rules[waiting[-1]].name}> has been expanded.")
    return steps


def _misfit(parser: Parser) -> DataError:
    program = parser.program
    unit, offset = program.units[parser.furthest], program.offsets[parser.furthest]
    word = re.match(r"[\w.]{1,30}", program.text[offset : offset + 30])
    found = _WORDS.get(unit) or repr(word[0] if word else unit)
    allowed = listing(sorted(set(map(_describe, parser.expected))))
    return program.error(
        offset, f"the program does not fit the grammar: found {found} where the grammar allows {allowed}."
    )


def _describe(units: str) -> str:
    """Name the first of a grammar's units, or all of them up to a mark."""
    if units[0].isspace():
        return _WORDS[GAP]
    return _WORDS.get(units[0]) or repr(re.split(f"[{''.join(_WORDS)}]", units)[0])
