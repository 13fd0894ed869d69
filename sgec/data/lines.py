"""Which lines of a text table are rows, and which are empty or comments."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sgec.data.cells import BLANKS, SPREADSHEET_ERROR, are_simple_numbers, is_number, is_word, split

SEPARATORS = ("\t", ";", ",", "|", BLANKS, ":")  # in order of preference

_EMPTY = re.compile(r'[\s,;|"\x1a]*|\s*```\w*\s*')
_HASH = re.compile(rf"\s*(?!(?:{SPREADSHEET_ERROR})\s*\S)#")


class Line(NamedTuple):
    number: int
    text: str


def is_empty(line: str) -> bool:
    return bool(_EMPTY.fullmatch(line))


def starts_with_hash(line: str) -> bool:
    """A spreadsheet's error such as #DIV/0! does not count."""
    return bool(_HASH.match(line))


@dataclass(frozen=True)
class RowShape:
    """What a row of data looks like."""

    separator: str
    numeric: tuple[bool, ...]  # for each cell, whether it is a number in most rows

    @property
    def width(self) -> int:
        return len(self.numeric)

    def split(self, line: str) -> list[str]:
        return split(line, self.separator)

    def count(self, cells: list[str]) -> tuple[int, int]:
        """Count the numbers and the words that stand in columns of numbers."""
        cells = [cell for cell, numeric in zip(cells, self.numeric, strict=False) if numeric]
        if are_simple_numbers(cells):
            return len(cells), 0
        return sum(map(is_number, cells)), sum(map(is_word, cells))

    def is_comment(self, line: str) -> bool:
        """Where rows start with text, a line such as `#red,1,2` is a row, and `# red,1,2` is a comment."""
        return starts_with_hash(line) and (line.lstrip().startswith("# ") or not self.could_be_row(line))

    def could_be_row(self, line: str) -> bool:
        """Tell whether a line that starts with # has the cells of a row."""
        if self.numeric[0]:
            return False
        cells = self.split(line)
        numbers, words = self.count(cells)
        return len(cells) == self.width and (numbers > words or not any(self.numeric))
