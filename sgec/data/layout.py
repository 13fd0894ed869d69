"""How a table is laid out, told from its first lines: the separator, the header, and where the rows start."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sgec.data.cells import BLANKS, SPREADSHEET_ERROR, decimal_point, is_label, is_missing, is_number, is_word, split
from sgec.errors import DataError

MAX_COLUMNS = 20_000

_SAMPLE_LINES = 2_000
_SAMPLE_CELLS = 2_000
_SEPARATORS = ("\t", ";", ",", "|", BLANKS)  # in order of preference
_EMPTY = re.compile(r'[\s,;|"\x1a]*|\s*```\w*\s*')
_COMMENT = re.compile(rf"\s*(?!(?:{SPREADSHEET_ERROR})\s*\S)#")
_UNIT = re.compile(r"[(\[].*[)\]]|-?|%|°.?|units?|[kcmµn]?(?:m|g|s|Pa|W|V|Hz|mol)(?:[/^²³].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    index: int  # among all the cells of a row, from 0
    name: str  # "" without a header
    is_text: bool


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str | None
    width: int  # cells in a row
    columns: tuple[Column, ...]  # without row labels and padding
    padding: tuple[int, ...]  # cells with no name and no values, as a separator at the end of each line makes
    first_line: int  # of the data, from 1

    @property
    def named(self) -> bool:
        return any(column.name for column in self.columns)


class _Line(NamedTuple):
    number: int
    text: str


def is_empty(line: str) -> bool:
    return bool(_EMPTY.fullmatch(line))


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def find_layout(text: str, file: str) -> Layout:
    lines = _sample(text)
    plain = [line for line in lines if not is_comment(line.text)]
    # The last lines of the sample are the surest to be data.
    longest = max((len(line.text) for line in plain[-3:]), default=1)
    tail = [line.text for line in plain[-max(3, min(60, 8 * _SAMPLE_CELLS // longest)) :]]
    share, width, separator = max((_fit(tail, separator) for separator in _SEPARATORS), key=lambda fit: fit[0])
    if not share:
        what = "is empty" if not lines else "has no rows of numbers in two or more columns"
        raise DataError(f"{file}: the table {what}. It needs inputs and a target, between commas, tabs, ; or spaces.")
    if width > MAX_COLUMNS:
        raise DataError(f"{file}: the table has {width:,} columns; the limit is {MAX_COLUMNS:,}.")

    rows = [row for row in (split(line, separator) for line in tail) if len(row) == width and any(map(is_number, row))]
    numeric = [_is_mostly_numbers(cells) for cells in zip(*rows, strict=True)]
    names, first = _Top(separator, numeric, file).read(lines)
    body = [split(line.text, separator) for line in plain if line.number >= first]
    cells = list(zip(*(row for row in body if len(row) == width), strict=True))
    if not cells:
        raise DataError(f"{file}: the table has no rows below its header.")
    padding = [index for index in range(width) if not names[index] and not any(cells[index])]
    kept = [index for index in range(width) if index not in padding]
    if any(names) and names[kept[0]] in ("", "Unnamed: 0") and _are_row_labels(cells[kept[0]]):
        del kept[0]
    if any(names):
        names = [name or f"x{position}" for position, name in enumerate(names)]
    columns = tuple(Column(index, names[index], _is_text(cells[index])) for index in kept)
    values = [cell for column in columns if not column.is_text for cell in cells[column.index]]
    decimal = decimal_point(values if any("," in cell for cell in values) else values[:: 1 + len(values) // 200])
    if decimal is None and separator == ";" and any(_may_be_thousands(cells[column.index]) for column in columns):
        decimal = ","  # which makes 12.000 an error rather than 12
    return Layout(separator, decimal, width, columns, tuple(padding), first)


def _sample(text: str) -> list[_Line]:
    """Return the first lines that hold something. A quoted name that is wrapped over lines is joined."""
    lines: list[_Line] = []
    for number, line in enumerate(text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES], 1):
        if (
            lines
            and lines[-1].text.count('"') % 2
            and line.count('"')
            and re.search(r'(^|[,;\t])"[^"]*$', lines[-1].text)
        ):
            lines[-1] = _Line(number, f"{lines[-1].text} {line}")
        elif not is_empty(line):
            lines.append(_Line(number, line))
    return lines


def _fit(lines: list[str], separator: str) -> tuple[float, int, str]:
    """Return the share of cells that this separator makes numbers of, and the usual number of cells."""
    rows = [split(line, separator) for line in lines]
    numbers: Counter[int] = Counter()
    votes: Counter[int] = Counter()
    for row in rows:
        if len(row) > 1 and (count := sum(map(is_number, row))):
            numbers[len(row)] += count
            votes[len(row)] += 1
    if not votes:
        return 0.0, 0, separator
    all_widths = Counter(map(len, rows))  # a header settles a tie
    width = max(votes, key=lambda width: (votes[width], all_widths[width], width))
    return numbers[width] / (width * len(rows)), width, separator


def _is_mostly_numbers(cells: tuple[str, ...]) -> bool:
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _is_text(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells[:: 1 + len(cells) // 50] if not is_missing(cell)]
    return 2 * sum(map(is_label, present)) > len(present)


def _may_be_thousands(cells: tuple[str, ...]) -> bool:
    return any(cell.isdecimal() for cell in cells) and any("." in cell for cell in cells)


def _are_row_labels(cells: tuple[str, ...]) -> bool:
    """pandas and R write a first column with no name, which numbers or names the rows."""
    return all(cell.isdecimal() or is_word(cell) for cell in cells)


class _Top:
    """The lines above the first row of numbers: titles, comments, perhaps a header."""

    def __init__(self, separator: str, numeric: list[bool], file: str) -> None:
        self.separator, self.numeric, self.file = separator, numeric, file
        self.width = len(numeric)

    def read(self, lines: list[_Line]) -> tuple[list[str], int]:
        """Return the names, all empty without a header, and the number of the first line of data."""
        end = next((index for index, line in enumerate(lines) if self._is_data(line.text)), len(lines))
        if end + 1 < len(lines) and (counted := self._pandas_header(lines[end], lines[end + 1 :])):
            return counted, lines[end].number + 1
        names, after = [""] * self.width, 0
        header_is_plain = False
        for index, line in enumerate(lines[:end]):
            cells = split(line.text, self.separator)
            if after and not is_comment(line.text) and len(cells) == self.width and self._count(cells)[0]:
                break  # a row below a header, with bad cells among its numbers
            found = self._names(line.text)
            if found is None:
                continue
            if header_is_plain and is_comment(line.text) and self.separator != BLANKS:
                continue
            if after and self._count(found)[1] < 2 and index == after:
                break  # one word below a header is a bad cell
            if not after or not (all(map(_UNIT.fullmatch, found)) or len(set(found)) < len(set(names))):
                names, header_is_plain = found, not is_comment(line.text)
            after = index + 1
        if not after:
            after = next((index for index, line in enumerate(lines[:end]) if self._is_damaged_row(line.text)), end)
            if 0 < after < len(lines):
                self._refuse_wrong_header(lines[after - 1], lines[after])
            return names, lines[after].number if after < len(lines) else lines[-1].number + 1
        return names, lines[after - 1].number + 1

    def _pandas_header(self, line: _Line, below: list[_Line]) -> list[str] | None:
        """pandas calls unnamed columns 0, 1, 2. Only the blank above its row labels proves that they are names."""
        cells = split(line.text, self.separator)
        counted = cells[1:] if cells[0] == "" else cells
        if len(cells) < 3 or counted != [str(count) for count in range(len(counted))]:
            return None
        if counted is not cells:
            return cells
        inputs = (cell for row in below[:50] for cell in split(row.text, self.separator)[:-1])
        if not any(cell.lstrip("-").isdecimal() for cell in inputs):
            raise DataError(
                f"{self.file}, line {line.number}: 0, 1, 2, ... may be pandas's header or a row of data. "
                "If it is a header, start the line with #. If it is data, write its first number as 0.0."
            )
        return None

    def _count(self, cells: list[str]) -> tuple[int, int]:
        """Count the numbers and the words that stand in columns of numbers."""
        cells = [cell for cell, numeric in zip(cells, self.numeric, strict=False) if numeric]
        return sum(map(is_number, cells)), sum(map(is_word, cells))

    def _is_data(self, line: str) -> bool:
        cells = split(line, self.separator)
        numbers, words = self._count(cells)
        return not is_comment(line) and len(cells) == self.width and numbers > 0 and not words

    def _is_damaged_row(self, line: str) -> bool:
        cells = split(line, self.separator)
        numbers, words = self._count(cells)
        if is_comment(line) or len(cells) < 2:
            return False
        return numbers > words or (len(cells) == self.width and numbers == words)

    def _names(self, line: str) -> list[str] | None:
        """Return the line's cells if it can be the header."""
        text = line.lstrip().lstrip("#") if is_comment(line) else line
        readings = [split(text, separator) for separator in (self.separator, *_SEPARATORS[:-1])]
        if self.separator == BLANKS:
            readings.insert(0, re.split(r"\s\s+|\t", text.strip()))
        elif is_comment(line) or self.separator == "\t":
            readings.append(split(text, BLANKS))
        for cells in readings:
            while len(cells) > self.width and not cells[-1]:
                cells.pop()
            if len(cells) == self.width - 1 and self._is_from_r(text):
                cells.insert(0, "")
            if len(cells) > self.width or any(self.numeric[len(cells) :]) or len(cells) < self.width - 1:
                continue
            cells = [" ".join(cell.strip("\"'").split()) for cell in cells] + [""] * (self.width - len(cells))
            numbers, words = self._count(cells)
            filled = sum(map(bool, cells))
            counted = [cell for cell in cells if cell.isdecimal()]  # as in 0,1,2,target
            counts_up = len(counted) == numbers > 1 and counted == [str(count) for count in range(numbers)]
            is_names = words > numbers or (bool(words) + counts_up + is_comment(line) >= 2)
            if is_names and 2 * filled > sum(self.numeric) and filled > 1:
                return cells
        return None

    def _is_from_r(self, text: str) -> bool:
        """R's write.table quotes every name, and has none for the column of row labels."""
        return self.separator == BLANKS and text.count('"') == 2 * (self.width - 1)

    def _refuse_wrong_header(self, line: _Line, below: _Line) -> None:
        count = sum(map(bool, split(line.text, self.separator)))
        is_prose = self.separator == BLANKS and not 0.5 * self.width < count < 1.5 * self.width
        if count > 1 and below.number == line.number + 1 and not is_comment(line.text) and not is_prose:
            raise DataError(
                f"{self.file}, line {line.number}: the header has {count} names, but the rows have {self.width} cells. "
                "Put quotes around names or numbers that hold the separator; start a title with #."
            )
