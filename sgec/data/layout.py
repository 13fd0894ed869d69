"""How a text table is laid out, told from its first lines: the separator, the columns, and where the rows start."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from sgec.data.blocks import Block, numbered_lines
from sgec.data.cells import BLANKS, Kind, are_simple_numbers, decimal_point, is_number, is_word, kind_of, split
from sgec.data.dates import looks_like_date
from sgec.data.header import find_header
from sgec.data.lines import SEPARATORS, Line, RowShape, is_empty, starts_with_hash
from sgec.data.source import Column
from sgec.errors import DataError

MAX_COLUMNS = 20_000

_SAMPLE_LINES = 2_000
_TAIL_LINES, _TAIL_CHARACTERS = 60, 16_000  # of the sample, which settle the separator
_DECIMAL_SAMPLE = 200  # cells
_WORD_WORTH = 0.25  # of a number, as evidence for blanks or colons, which prose has too
_SEPARATOR_SIGN = re.compile(r"[\t;,|]")
_ROW_LABEL_NAMES = ("", "Unnamed: 0")


@dataclass(frozen=True)
class Layout:
    shape: RowShape
    decimal: str | None
    columns: tuple[Column, ...]  # without row labels and padding
    padding: tuple[int, ...]  # cells with no name and no values, as a separator at the end of each line makes
    first_line: int  # of the data, from 1
    notes: tuple[str, ...]  # what was guessed


def find_layout(block: Block, file: str, first_row: str | None = None, expected: Collection[str] = ()) -> Layout:
    """`first_row` is "header" or "data" if the user has said. `expected` names a model's inputs."""
    numbered = islice(numbered_lines(block), _SAMPLE_LINES)
    lines = [Line(number, text) for number, text in numbered if not is_empty(text)]
    if not lines:
        raise DataError(f"{file}: the table is empty.")
    shape = _shape(lines, file, expected)
    header = find_header(lines, shape, file, first_row, expected)
    body = [line.text for line in lines if line.number >= header.first_line and not shape.is_comment(line.text)]
    rows = [row for row in map(shape.split, body) if len(row) == shape.width]
    if not rows:
        raise DataError(f"{file}: the table has no rows below its header.")

    cells, names, notes = list(zip(*rows, strict=True)), header.names, list(header.notes)
    padding = [index for index in range(shape.width) if not names[index] and not any(cells[index])]
    kept = sorted(set(range(shape.width)) - set(padding))
    if any(names):
        if names[kept[0]] in _ROW_LABEL_NAMES and _are_row_labels(cells[kept[0]]):
            notes.append("The first column has no name, and is left out as the rows' labels.")
            del kept[0]
        names = [name or f"x{index}" for index, name in enumerate(names)]
    columns = tuple(Column(index, names[index], kind_of(cells[index]), cells[index]) for index in kept)
    return Layout(shape, _decimal(columns, shape.separator), columns, tuple(padding), header.first_line, tuple(notes))


def _shape(lines: list[Line], file: str, expected: Collection[str]) -> RowShape:
    """Find the separator and the kinds of cell from the last lines of the sample, which are the surest to be data."""
    plain = [line.text for line in lines if not starts_with_hash(line.text)]
    hashed = [line.text for line in lines if re.match(r"\s*#[^\s#]", line.text)]
    candidates = hashed if len(plain) < 2 <= len(hashed) else plain  # every row may start as #ff0000 does
    longest = max(map(len, candidates[-3:]), default=1)
    tail = candidates[-max(3, min(_TAIL_LINES, _TAIL_CHARACTERS // longest)) :]

    with_header = tail if len(tail) == len(candidates) else [candidates[0], *tail]
    fits = {separator: _fit(with_header, separator) for separator in SEPARATORS}
    separator = max(fits, key=lambda each: fits[each][0])
    share, width = fits[separator]
    if expected and (not share or (plain and plain[0].strip(' "') in expected)):
        separator, width = "\t", 1  # a model's only input
    elif not share:
        raise DataError(
            f"{file}: the table has no rows in two or more columns. "
            "It needs inputs and a target, between commas, tabs, semicolons, colons or spaces."
        )
    if width > MAX_COLUMNS:
        raise DataError(f"{file}: the table has {width:,} columns; the limit is {MAX_COLUMNS:,}.")

    rows = [row for row in (split(line, separator) for line in tail) if len(row) == width]
    rows = [row for row in rows if any(map(is_number, row))] or rows or [[""] * width]
    return RowShape(separator, tuple(_is_mostly_numbers(cells) for cells in zip(*rows, strict=True)))


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """Return how well a separator cuts the lines into values, from 0 to 1, and the usual number of cells."""
    if separator == ":" and any(map(_SEPARATOR_SIGN.search, lines)):
        return 0.0, 0  # the colons belong to times of day
    rows = [split(line, separator) for line in lines]
    numbers = [_count_values(row) if len(row) > 1 else 0 for row in rows]
    voters = [row for row, count in zip(rows, numbers, strict=True) if count]
    if not voters and separator not in (BLANKS, ":"):  # blanks and colons between words alone are prose
        voters = [row for row in rows if len(row) > 1]
    if not voters:
        return 0.0, 0
    votes, all_widths = Counter(map(len, voters)), Counter(map(len, rows))  # a header settles a tie
    width = max(votes, key=lambda width: (votes[width], all_widths[width], width))
    text_worth = _WORD_WORTH if separator in (BLANKS, ":") else 1
    worth = 0.0
    for row, count in zip(rows, numbers, strict=True):
        if len(row) == width:
            worth += count + text_worth * (sum(map(_is_whole_text, row)) if count < width else 0)
    return worth / (width * len(rows)), width


def _is_whole_text(cell: str) -> bool:
    """Tell a text or a gap from values that the wrong separator has left together, such as `5 2` or `red;1`."""
    if _SEPARATOR_SIGN.search(cell) or is_number(cell) or looks_like_date(cell):
        return False
    return not all(map(is_number, cell.split())) or not cell


def _count_values(cells: list[str]) -> int:
    if are_simple_numbers(cells):
        return len(cells)
    return sum(is_number(cell) or looks_like_date(cell) for cell in cells)


def _is_mostly_numbers(cells: tuple[str, ...]) -> bool:
    return are_simple_numbers(cells) or sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _decimal(columns: Sequence[Column], separator: str) -> str | None:
    numeric = [column.sample for column in columns if column.kind is Kind.NUMBER]
    values = [cell for cells in numeric for cell in cells]
    has_comma = any("," in cell for cell in values)
    decimal = decimal_point(values if has_comma else values[:: 1 + len(values) // _DECIMAL_SAMPLE])
    if decimal is None and separator == ";" and any(map(_may_be_thousands, numeric)):
        return ","  # which makes 12.000 an error rather than 12
    return decimal


def _may_be_thousands(cells: Sequence[str]) -> bool:
    return any(cell.isdecimal() for cell in cells) and any("." in cell for cell in cells)


def _are_row_labels(cells: tuple[str, ...]) -> bool:
    """pandas and R write a first column with no name, which numbers or names the rows."""
    return all(cell.isdecimal() or is_word(cell) for cell in cells)
