"""A program as the sequence of characters and marks that a grammar has to produce."""

import re
from dataclasses import dataclass, field

from sgec.errors import DataError
from sgec.grammar.model import Mark, Position

# A program is held as a string of units. These stand for what is not a character: no grammar's text can hold them.
MARK_UNITS = {Mark.INDENT: "\ud800", Mark.DEDENT: "\ud801", Mark.NEWLINE: "\ud802"}
NEWLINE, DEDENT = MARK_UNITS[Mark.NEWLINE], MARK_UNITS[Mark.DEDENT]
GAP = "\ud803"  # between two words: any of the grammar's blanks will do
END = "\ud804"

_WORD = re.compile(r"[\w.]")
_TOKEN = re.compile(r""""(?>[^"\\\n]|\\.)*+"|(?<!\w)'(?>[^'\\\n]|\\.)*+'|[\w.]+|\S""")


@dataclass
class Program:
    text: str
    file: str
    loose: bool  # blanks count only between words and in quotes
    units: str = ""
    offsets: list[int] = field(default_factory=list)  # of each unit in the text
    # The places, counted in units, at which the grammar may have a blank or a line end that the units lack.
    free_blanks: set[int] = field(default_factory=set)
    free_newlines: set[int] = field(default_factory=set)

    def error(self, offset: int, message: str) -> DataError:
        return DataError(Position.in_text(self.file, self.text, offset).point(message))

    def add(self, units: str, offset: int) -> None:
        self.units += units
        self.offsets += range(offset, offset + len(units))

    def add_text(self, text: str, offset: int) -> None:
        if not self.loose:
            self.add(text, offset)
            return
        previous = " "
        for token in _TOKEN.finditer(text):
            self.free_blanks.add(len(self.units))
            if _WORD.match(previous[-1]) and _WORD.match(token[0]):
                self.add(GAP, offset + token.start() - 1)
                self.free_blanks.add(len(self.units))
            self.add(token[0], offset + token.start())
            previous = token[0]
        self.free_blanks.add(len(self.units))

    def add_marks(self, marks: list[Mark], offset: int) -> None:
        # Blank lines and the blanks at the ends of a line are not printed, so a grammar may have any.
        edges = range(len(self.units), len(self.units) + len(marks) + 1)
        self.free_blanks.update(edges)
        self.free_newlines.update(edges)
        for mark in marks:
            self.add(MARK_UNITS[mark], offset)

    def match(self, wanted: str, place: int) -> tuple[int, int]:
        """Read a grammar's units from a place on. Return how many fit, and the place after them."""
        for count, unit in enumerate(wanted):
            found = self.units[place]
            if found == unit or (found == GAP and unit.isspace()):
                place += 1
                continue
            is_free = place in self.free_newlines if unit == NEWLINE else unit.isspace() and place in self.free_blanks
            if not is_free:
                return count, place
        return len(wanted), place


def read_program(text: str, file: str, *, blocks: bool, loose: bool) -> Program:
    """With `blocks`, indentation and line ends become marks."""
    program = Program(re.sub("[\ud800-\udfff]", "\0", text), file, loose)
    if blocks:
        _add_lines(program)
    else:
        program.add_text(program.text, 0)
    program.add(END, len(text.rstrip()))
    return program


def _add_lines(program: Program) -> None:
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
        program.add_text(line[2], offset)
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
