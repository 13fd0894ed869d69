"""A program as the sequence of characters and marks that a grammar has to produce."""

import re
from dataclasses import dataclass, field
from enum import Enum

from sgec.errors import DataError
from sgec.grammar.model import Mark, Position


class Sign(Enum):
    GAP = "a blank"  # between two words: any of the grammar's blanks will do
    END = "the end of the program"


Unit = str | Mark | Sign  # a str is one character

_WORD = re.compile(r"[\w.]")
_TOKEN = re.compile(r""""(?:[^"\\\n]|\\.)*+"|(?<!\w)'(?:[^'\\\n]|\\.)*+'|[\w.]+|\S""")


@dataclass
class Program:
    text: str
    file: str
    units: list[Unit] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # of each unit in the text
    # The places, counted in units, at which the grammar may have a blank or a line end that the units lack.
    free_blanks: set[int] = field(default_factory=set)
    free_newlines: set[int] = field(default_factory=set)

    def error(self, offset: int, message: str) -> DataError:
        return DataError(Position.in_text(self.file, self.text, offset).point(message))

    def add(self, unit: Unit, offset: int) -> None:
        self.units.append(unit)
        self.offsets.append(offset)

    def add_text(self, text: str, offset: int, loose: bool) -> None:
        """Add text. If `loose`, blanks count only between words and in quotes."""
        if not loose:
            self.units += text
            self.offsets += range(offset, offset + len(text))
            return
        previous = " "
        for token in _TOKEN.finditer(text):
            self.free_blanks.add(len(self.units))
            if _WORD.match(previous[-1]) and _WORD.match(token[0]):
                self.add(Sign.GAP, offset + token.start() - 1)
                self.free_blanks.add(len(self.units))
            self.add_text(token[0], offset + token.start(), loose=False)
            previous = token[0]
        self.free_blanks.add(len(self.units))

    def add_marks(self, marks: list[Mark], offset: int) -> None:
        # Blank lines and the blanks at the ends of a line are not printed, so a grammar may have any.
        edges = range(len(self.units), len(self.units) + len(marks) + 1)
        self.free_blanks.update(edges)
        self.free_newlines.update(edges)
        for mark in marks:
            self.add(mark, offset)


def read_program(text: str, file: str, *, blocks: bool, loose: bool) -> Program:
    """With `blocks`, indentation and line ends become marks."""
    program = Program(text, file)
    if blocks:
        _add_lines(program, loose)
    else:
        program.add_text(text, 0, loose)
    program.add(Sign.END, len(text.rstrip()))
    return program


def _add_lines(program: Program, loose: bool) -> None:
    levels: list[int] = []
    for line in re.finditer(r"^([^\S\n]*+)(.*\S)", program.text, re.MULTILINE):
        width, offset = len(line[1].expandtabs()), line.start(2)
        if not levels or width > levels[-1]:
            program.add_marks([Mark.INDENT] if levels else [], offset)
            levels.append(width)
        elif width in levels:
            closed = len(levels) - 1 - levels.index(width)
            program.add_marks([Mark.DEDENT] * closed or [Mark.NEWLINE], offset)
            del levels[len(levels) - closed :]
        else:
            raise program.error(offset, "this line's indentation matches no line above it.")
        program.add_text(line[2], offset, loose)
    program.add_marks([Mark.DEDENT] * (len(levels) - 1), len(program.text.rstrip()))


def indent_marks(text: str) -> str:
    """Lay out a program that is written with {: and :}, as PonyGE2 and sge3 store them."""
    lines, level = [], 0
    for part in re.split(r"(\{:|:\}|\n)", text):
        if part in ("{:", ":}"):
            level += 1 if part == "{:" else -1
        elif part.strip():
            lines.append("    " * level + part.strip())
    return "\n".join(lines)
