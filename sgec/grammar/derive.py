"""From a program back to a derivation, to seed a population with programs that are known to be good."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer
from lark.parsers.earley_forest import PackedNode

from sgec.errors import DataError
from sgec.files import plain_newlines
from sgec.grammar.forest import best_tree
from sgec.grammar.model import Grammar, Mark, Ref
from sgec.grammar.program import Program, Sign, Unit, indent_marks, read_program

MAX_CHARACTERS = 10_000
MAX_SECONDS = 20.0  # a very ambiguous grammar takes time cubic in the program's length

_WORDS = {Mark.INDENT: "an indented block", Mark.DEDENT: "the end of a block", Mark.NEWLINE: "a new line"}


class _TooSlow(Exception):
    pass


def derive(grammar: Grammar, program: str, file: str = "<program>") -> list[int]:
    """Return the shallowest derivation of the program, or raise a DataError that says where it does not fit.

    If the exact text has none, blanks between tokens are free to differ from the grammar's.
    """
    if len(program) > MAX_CHARACTERS:
        raise DataError(f"{file}: the program is longer than the limit of {MAX_CHARACTERS:,} characters.")
    text = plain_newlines(program)
    blocks = any(isinstance(symbol, Mark) for production in grammar.productions for symbol in production)
    if blocks and re.search(r"\{::\}|:\{:", text):
        text = indent_marks(text)
    deadline = time.thread_time() + MAX_SECONDS
    try:
        for exact in [text] if blocks else dict.fromkeys([program, text.rstrip("\n")]):
            with suppress(DataError):
                return _Parser(grammar, read_program(exact, file, blocks=blocks, loose=False), deadline).derive()
        loose = read_program(text, file, blocks=blocks, loose=True)
        with suppress(DataError):
            return _Parser(grammar, loose, deadline).derive()
        # Only the whole grammar can tell how far the program does fit.
        return _Parser(grammar, loose, deadline, prune=False).derive()
    except _TooSlow:
        raise DataError(
            f"{file}: the program can be parsed in too many ways to search in {MAX_SECONDS:.0f} s. "
            "Shorten it, or put brackets around its parts."
        ) from None


class _Units(Lexer):
    """Hands lark the tokens that it is given."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, tokens: Any) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


class _Parser:
    """An Earley parser for one program. Each character is a token, since a word may span several productions."""

    def __init__(self, grammar: Grammar, program: Program, deadline: float, prune: bool = True) -> None:
        self.program, self.deadline = program, deadline
        self.terminals: dict[Unit, str] = {}
        self.optional: dict[Unit, str] = {}  # the rule for a blank or line end that the program may lack
        self.rule_names = {rule.name: f"r{index}" for index, rule in enumerate(grammar.rules)}
        self.present = {*program.units, Mark.NEWLINE} if prune else None
        self.types = [self._terminal(unit) for unit in program.units]
        self.lark = Lark(self._lark_grammar(grammar), parser="earley", lexer=_Units, ambiguity="forest")

    def derive(self) -> list[int]:
        try:
            forest: Any = self.lark.parse(self._tokens())
        except UnexpectedToken as stop:
            raise self._misfit(stop.token.start_pos or 0, self._expected(stop)) from None
        derivation = []
        for use in best_tree(forest, self._is_flaw):
            if self._is_flaw(use):
                raise self._misfit(use.start, ["a new line" if self._is_newline(use) else "a blank"])
            if use.rule.alias:
                derivation.append(int(use.rule.alias[1:]))
        return derivation

    def _tokens(self) -> Iterator[Token]:
        for index, kind in enumerate(self.types):
            if time.thread_time() > self.deadline:
                raise _TooSlow
            yield Token(kind, "", start_pos=index)

    def _lark_grammar(self, grammar: Grammar) -> str:
        """Only names that are made up here go into this text, never the user's."""
        lines = [
            f"start: r0 unclosed {self._terminal(Sign.END)}",
            f"unclosed: | unclosed {self._terminal(Mark.DEDENT)}",  # a grammar need not close its last blocks
        ]
        pending, seen = [grammar.start], {grammar.start}
        for name in pending:
            choices: dict[str, int] = {}  # the first of repeated productions stands for all
            for number, production in enumerate(grammar.by_name[name].productions, grammar.first_production[name]):
                parts: list[Unit | Ref] = [part for s in production for part in (s if isinstance(s, str) else [s])]
                if all(map(self._can_match, parts)):
                    choices.setdefault(" ".join(map(self._symbol, parts)), number)
                    new = dict.fromkeys(p.name for p in parts if isinstance(p, Ref) and p.name not in seen)
                    seen.update(new)
                    pending += new
            body = " | ".join(f"{symbols} -> p{number}" for symbols, number in choices.items())
            lines.append(f"{self.rule_names[name]}: {body or 'NEVER'}")
        for unit, rule in self.optional.items():
            gap = "" if unit is Mark.NEWLINE else f" | {self._terminal(Sign.GAP)}"
            lines.append(f"{rule}: | {self._terminal(unit)}{gap}")
        return "\n".join([*lines, f"%declare NEVER {' '.join(self.terminals.values())}"])

    def _is_optional(self, unit: Unit) -> bool:
        return unit is Mark.NEWLINE or (isinstance(unit, str) and unit.isspace() and bool(self.program.free_blanks))

    def _can_match(self, part: Unit | Ref) -> bool:
        return self.present is None or isinstance(part, Ref) or part in self.present or self._is_optional(part)

    def _symbol(self, part: Unit | Ref) -> str:
        if isinstance(part, Ref):
            return self.rule_names[part.name]
        if self._is_optional(part):
            return self.optional.setdefault(part, f"optional{len(self.optional)}")
        return self._terminal(part)

    def _terminal(self, unit: Unit) -> str:
        return self.terminals.setdefault(unit, f"T{len(self.terminals)}")

    def _is_newline(self, use: PackedNode) -> bool:
        return use.rule.origin.name == self.optional.get(Mark.NEWLINE)

    def _is_flaw(self, use: PackedNode) -> bool:
        """Tell whether this leaves out a blank or a line end at a place where that changes the program."""
        if use.rule.expansion or not use.rule.origin.name.startswith("optional"):
            return False
        return use.start not in (self.program.free_newlines if self._is_newline(use) else self.program.free_blanks)

    def _expected(self, stop: UnexpectedToken) -> list[str]:
        """Return what could come next, with each piece of text in full."""
        units = {name: unit for unit, name in self.terminals.items()}
        expected = set()
        for item in stop.considered_rules or ():
            ahead = [units.get(symbol.name) for symbol in item.rule.expansion[item.ptr :]]  # type: ignore[attr-defined]
            text = "".join(unit if isinstance(unit, str) else "\0" for unit in ahead).partition("\0")[0]
            if text.strip():
                expected.add(repr(text))
            elif isinstance(ahead[0], Mark | Sign) and item.rule.origin.name != "unclosed":  # type: ignore[attr-defined]
                expected.add(_describe(ahead[0]))
        return sorted(expected - {Sign.GAP.value}) or [Sign.GAP.value]

    def _misfit(self, index: int, expected: list[str]) -> DataError:
        unit, offset = self.program.units[index], self.program.offsets[index]
        word = re.match(r"[\w.]{1,30}", self.program.text[offset : offset + 30])
        found = repr(word[0]) if word and isinstance(unit, str) else _describe(unit)
        listed = ", ".join(expected[:12]) + (f" and {len(expected) - 12} more" if len(expected) > 12 else "")
        return self.program.error(
            offset, f"the program does not fit the grammar: found {found} where the grammar allows {listed}."
        )


def _describe(unit: Unit) -> str:
    return repr(unit) if isinstance(unit, str) else _WORDS[unit] if isinstance(unit, Mark) else unit.value
