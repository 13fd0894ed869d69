"""The lines above a table's first row: titles, comments, perhaps a header."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sgec.data.cells import BLANKS, is_number, number, split
from sgec.data.lines import SEPARATORS, Line, RowShape, starts_with_hash
from sgec.errors import DataError, listing

_UNIT = re.compile(r"[(\[].*[)\]]|-?|%|°.?|units?|[kcmµn]?(?:m|g|s|Pa|W|V|Hz|mol)(?:[/^²³].*)?", re.IGNORECASE)
_ROWS_COMPARED, _COLUMNS_COMPARED = 200, 50  # with a first row of numbers
_FEWEST_ROWS = 5  # that show what a column's values are like


class Header(NamedTuple):
    names: list[str]  # all empty if there is no header
    first_line: int  # of the data
    notes: tuple[str, ...] = ()


def find_header(
    lines: list[Line], shape: RowShape, file: str, first_row: str | None, expected: Collection[str]
) -> Header:
    if not any(shape.numeric):
        return _header_of_words(lines, shape, first_row, expected)
    start = next((index for index, line in enumerate(lines) if _is_data(line.text, shape)), len(lines))
    if header := _header_above(lines[:start], shape):
        return header
    start = next((index for index, line in enumerate(lines[:start]) if _is_damaged_row(line.text, shape)), start)
    if start == len(lines):
        return Header([""] * shape.width, lines[-1].number + 1)

    first, names = lines[start], _as_names(shape.split(lines[start].text))
    if len(names) == shape.width:
        if first_row == "header" or (len(expected) > 1 and set(expected) <= set(names)):
            return Header(names, first.number + 1)
        if first_row is None and _numbers_are_names(lines[start:], shape, file):
            note = f"Line {first.number} ({listing(names, 4)}) is taken as the header. If not, give --first-row data."
            return Header(names, first.number + 1, (note,))
    if start > 0:
        _refuse_wrong_header(lines[start - 1], first, shape, file)
    return Header([""] * shape.width, first.number)


def _header_above(lines: list[Line], shape: RowShape) -> Header | None:
    """Find the names among the lines above the first clean row. A row of units may follow them."""
    names: list[str] = []
    last, names_are_plain = -1, False
    for index, line in enumerate(lines):
        is_comment, cells = shape.is_comment(line.text), shape.split(line.text)
        if names and not is_comment and len(cells) == shape.width and shape.count(cells)[0]:
            break  # a row below a header, with bad cells among its numbers
        found = _names(line.text, shape)
        if found is None or (names_are_plain and is_comment and shape.separator != BLANKS):
            continue
        if names and shape.count(found)[1] < 2 and index == last + 1:
            break  # one word below a header is a bad cell
        is_second_row = all(map(_UNIT.fullmatch, found)) or len(set(found)) < len(set(names))
        if not (names and is_second_row):
            names, names_are_plain = found, not is_comment
        last = index
    return Header(names, lines[last].number + 1) if names else None


def _header_of_words(lines: list[Line], shape: RowShape, first_row: str | None, expected: Collection[str]) -> Header:
    """In a table without numbers, the first full line is the header, unless most of its cells recur below it."""
    full = [line for line in lines if len(shape.split(line.text)) == shape.width] or lines
    rows = [shape.split(line.text) for line in full]
    first = next((index for index, row in enumerate(rows) if all(row[1:])), 0)
    names = _as_names(shape.split(full[first].text.lstrip().lstrip("#")))
    columns = zip(*rows[first:], strict=False)
    recurring = sum(cells[0] in cells[1:] for cells in columns)
    is_data = 2 * recurring > shape.width or (bool(expected) and not set(expected) & set(names) and recurring > 0)
    if first_row == "data" or (first_row is None and is_data):
        return Header([""] * shape.width, full[first].number)
    return Header(names, full[first].number + 1)


def _names(line: str, shape: RowShape) -> list[str] | None:
    """Return the line's cells if it can be the header."""
    is_comment = shape.is_comment(line)
    text = line.lstrip().lstrip("#") if is_comment else line
    readings = [split(text, separator) for separator in (shape.separator, *SEPARATORS[:-2])]
    if shape.separator == BLANKS:
        readings.insert(0, re.split(r"\s\s+|\t", text.strip()))
    elif is_comment or shape.separator == "\t":
        readings.append(split(text, BLANKS))
    for cells in readings:
        while len(cells) > shape.width and not cells[-1]:
            cells.pop()
        if len(cells) == shape.width - 1 and _is_from_r(text, shape):
            cells.insert(0, "")
        if not shape.width - 1 <= len(cells) <= shape.width or any(shape.numeric[len(cells) :]):
            continue
        names = _as_names(cells) + [""] * (shape.width - len(cells))
        numbers, words = shape.count(names)
        filled = sum(map(bool, names))
        counts_up = _is_series([name for name in names if is_number(name)])  # as in 2019,2020,total
        signs_of_a_header = sum([words > 0, counts_up and (words > 0 or names[0] == "0"), is_comment])
        if (
            (words > numbers or signs_of_a_header >= 2)
            and 2 * filled > sum(shape.numeric)
            and filled >= min(2, shape.width)
        ):
            return names
    return None


def _as_names(cells: list[str]) -> list[str]:
    return [" ".join(cell.strip("\"'").split()) for cell in cells]


def _is_series(cells: Sequence[str]) -> bool:
    """Tell whether the cells are whole numbers that count as names do: 0,1 or 2019,2020 or 400,410,420."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    if len(cells) == 2:
        return steps == {1} and (cells[0] == "0" or len(cells[0]) == 4)
    return len(steps) == 1 and steps != {0}


def _numbers_are_names(lines: list[Line], shape: RowShape, file: str) -> bool:
    """Tell whether a first row of numbers is the header. Raise DataError if it could be either.

    Two things speak for a header: its numbers form a series, and they are unlike the values below them.
    """
    first = shape.split(lines[0].text)
    below = [shape.split(line.text) for line in lines[1:_ROWS_COMPARED] if _is_data(line.text, shape)]
    places = [index for index, cell in enumerate(first) if is_number(cell)][:_COLUMNS_COMPARED]
    below = [row for row in below if all(is_number(row[index]) for index in places)]
    if len(places) < 2 or not below:
        return False
    values = np.array([[number(row[index], ".") for index in places] for row in [first, *below]])
    is_series = _is_series([first[index] for index in places])
    if is_series and not first[0]:
        return True  # pandas leaves the corner above its row labels empty
    steps = np.diff(values)
    is_in_order = (steps[0] > 0).all() or (steps[0] < 0).all()
    rows_are_series = is_series and np.mean((steps[1:] == steps[1:, :1]).all(axis=1)) > 0.5 and len(places) > 2
    if not is_in_order or rows_are_series or _leads_a_sorted_column(values[:, 0]):
        return False

    is_whole = np.array([first[index].isdecimal() for index in places])
    lacks_decimals = is_whole & (np.mean(values[1:] % 1 > 0, axis=0) > 0.5)
    low, high = values[1:].min(axis=0), values[1:].max(axis=0)
    is_far = (values[0] > high + 2 * (high - low)) | (values[0] < low - 2 * (high - low))
    is_unlike = len(below) >= _FEWEST_ROWS and np.mean(is_far | lacks_decimals) > 0.5
    if is_series and is_unlike and is_far.all():
        return True
    if is_unlike or (is_series and len(places) > 2):
        raise DataError(
            f"{file}, line {lines[0].number}: {listing(first, 4)} may be a header or a row of data. "
            "Say which, with --first-row header or --first-row data."
        )
    return False


def _leads_a_sorted_column(values: np.ndarray) -> bool:
    """Tell whether the first value starts a sorted column, such as 0, 0.5, 1, by a step like the others."""
    steps = np.diff(values)
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_sorted and len(steps) > 1 and abs(steps[0]) <= 1.5 * abs(steps[1:]).max())


def _is_data(line: str, shape: RowShape) -> bool:
    cells = shape.split(line)
    numbers, words = shape.count(cells)
    return not shape.is_comment(line) and len(cells) == shape.width and numbers > 0 and not words


def _is_damaged_row(line: str, shape: RowShape) -> bool:
    cells = shape.split(line)
    numbers, words = shape.count(cells)
    if shape.is_comment(line) or len(cells) < 2:
        return False
    return numbers > words or (len(cells) == shape.width and numbers == words)


def _is_from_r(text: str, shape: RowShape) -> bool:
    """R's write.table quotes every name, and has none for the column of row labels."""
    return shape.separator == BLANKS and text.count('"') == 2 * (shape.width - 1)


def _refuse_wrong_header(line: Line, below: Line, shape: RowShape, file: str) -> None:
    count = sum(map(bool, shape.split(line.text)))
    is_prose = shape.separator in (BLANKS, ":") and not 0.5 * shape.width < count < 1.5 * shape.width
    if count > 1 and below.number == line.number + 1 and not starts_with_hash(line.text) and not is_prose:
        raise DataError(
            f"{file}, line {line.number}: the header has {count} names, but the rows have {shape.width} cells. "
            "Put quotes around names or numbers that hold the separator; start a title with #."
        )
