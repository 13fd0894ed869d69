"""A grammar's text: its positions, its tokens, and the mistakes found in it so far."""

import logging
import re
from bisect import bisect_right
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

from lark import Lark, Token, Tree

from sgec.errors import GrammarError
from sgec.files import plain_newlines
from sgec.grammar.dialects import Dialect
from sgec.grammar.limits import MAX_CHARACTERS, MAX_LINES, MAX_PRODUCTIONS, MAX_REFERENCES, MAX_RULES
from sgec.grammar.model import Position

MAX_MESSAGES = 10

_ODD_BLANKS = re.compile("[\f\v\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]|\x1a\\s*\\Z")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Report:
    """Collects errors, so that one reading shows several, and warnings, which are shown if there is no error."""

    def __init__(self) -> None:
        self.errors: list[tuple[Position, str]] = []
        self.warnings: list[tuple[Position, str]] = []

    def error(self, position: Position, message: str) -> None:
        self.errors.append((position, message))
        if len(self.errors) == MAX_MESSAGES:
            self.raise_errors(f"\nStopped after {MAX_MESSAGES} errors.")

    def warn(self, position: Position, message: str) -> None:
        self.warnings.append((position, message))

    def raise_errors(self, ending: str = "") -> None:
        if self.errors:
            self.errors.sort(key=lambda error: (error[0].line, error[0].column))
            raise GrammarError("\n".join(position.point(message) for position, message in self.errors) + ending)

    def log_warnings(self) -> None:
        log = logging.getLogger("sgec")
        for position, message in self.warnings[:MAX_MESSAGES]:
            log.warning("%s:%d:%d: %s", position.file, position.line, position.column, message)
        if len(self.warnings) > MAX_MESSAGES:
            log.warning("%s: %d more warnings.", self.warnings[0][0].file, len(self.warnings) - MAX_MESSAGES)


class Source:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        if len(text) > MAX_CHARACTERS:
            start = Position(file, 1, 1, text[:120].partition("\n")[0])
            raise GrammarError(start.point(f"the grammar is longer than the limit of {MAX_CHARACTERS:,} characters."))
        self.text = _ODD_BLANKS.sub(" ", _INVISIBLE.sub("", plain_newlines(text)))
        if found := _NOT_TEXT.search(self.text):
            position = Position.in_text(file, _NOT_TEXT.sub("?", self.text), found.start())
            raise GrammarError(position.point("this is not plain text. Save the file as UTF-8."))
        self.lines = self.text.split("\n")

    def position(self, token: Token, offset: int = 0) -> Position:
        line, column = token.line or 1, token.column or 1
        return Position(self.file, line, column + offset, self.lines[line - 1])

    def parse(self, dialect: Dialect) -> Tree[Token]:
        """Return the tree of BNF text."""
        # Counting signs is much quicker than parsing, and can only overestimate.
        for pattern, limit, what in (
            ("\n", MAX_LINES, "lines"),
            ("::=", MAX_RULES, "rules"),
            (r"\||::=", MAX_PRODUCTIONS, "productions"),
            (r"<(?![^<>]*+>\s*::=)", MAX_REFERENCES, "references"),
        ):
            for count, found in enumerate(re.finditer(pattern, self.text)):
                if count == limit:
                    raise self._error_at(found.start(), f"the grammar has more than the limit of {limit:,} {what}.")
        return _parser(dialect).parse(self.text)

    def position_at(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset) - 1
        return Position(self.file, line + 1, offset - self._line_starts[line] + 1, self.lines[line])

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines[:-1]), initial=0))

    def _error_at(self, offset: int, message: str) -> GrammarError:
        return GrammarError(self.position_at(offset).point(message))


@cache
def _parser(dialect: Dialect) -> Lark:
    grammar = Path(__file__).with_name("bnf.lark").read_text(encoding="utf-8")
    priorities = dict(re.findall(r"^([A-Z]+)\.(\d):", grammar, re.MULTILINE))
    overrides = (f"%override {name}.{priorities[name]}: {pattern}\n" for name, pattern in dialect.terminals.items())
    return Lark(grammar + "".join(overrides), parser="lalr", lexer="basic")
