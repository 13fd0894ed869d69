"""Trail files for the artificial ant."""

import os
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sgec.errors import DataError
from sgec.files import FilePath, plain_newlines, read_text
from sgec.grammar.model import Position

MAX_SIDE = 2048

_FOOD = "#1Xx*"
_NOT_A_CELL = re.compile(r"[^#1Xx*.0Ss ,;\t]")
_SEPARATORS = str.maketrans("", "", " ,;\t")
_SIZE = re.compile(r"\s*(?![01][\s,;]+[01][\s,;]*$)([1-9]\d{0,8})(?:[\s,;]+|\s*x\s*)([1-9]\d{0,8})[\s,;]*", re.ASCII)
_WORD = re.compile(r"(?![XxSs]{2})[^\W\d_]{2}")
# Word processors turn three dots into one character.
_TYPOGRAPHY = str.maketrans({"…": "...", "\xa0": " ", "\ufeff": None, "\u200b": None, "\x1a": None})


@dataclass(frozen=True, eq=False)
class Trail:
    food: NDArray[np.bool_]  # rows by columns
    start: tuple[int, int] = (0, 0)  # row, column


def read_trail(path: FilePath) -> Trail:
    return parse_trail(read_text(path), os.fspath(path))


def parse_trail(text: str, file: str = "<trail>") -> Trail:
    """Read a grid of cells. docs/data.md lists the forms."""
    lines = plain_newlines(text).translate(_TYPOGRAPHY).split("\n", 4 * MAX_SIDE)
    if "\n" in lines[-1].strip():
        raise DataError(f"{file}: the trail has more than the limit of {MAX_SIDE} rows.")
    rows = [Position(file, number, 1, line) for number, line in enumerate(lines, 1) if not _is_comment(line)]
    while rows and (_is_blank(rows[0]) or _WORD.search(rows[0].text)):  # a title
        del rows[0]
    while rows and _is_blank(rows[-1]):
        del rows[-1]
    size = _SIZE.fullmatch(rows[0].text) if rows else None
    for row in rows[1 if size else 0 :]:
        if found := _NOT_A_CELL.search(row.text):
            raise _error(
                row, found.start(), f"{found[0]!r} is not a cell. Use # for food, . for none, S for the start."
            )
    grid = _sized_grid(rows[0], rows[1:], int(size[1]), int(size[2])) if size else _grid(rows)
    if not any(food in row for row in grid for food in _FOOD):
        raise DataError(f"{file}: the trail has no food. Use # for food, . for none, S for the start.")
    if max(len(grid), len(grid[0])) > MAX_SIDE:
        raise DataError(f"{file}: the trail is {len(grid[0])} by {len(grid)} cells; the limit is {MAX_SIDE} a side.")

    cells = np.frombuffer("".join(grid).encode("ascii"), np.uint8).reshape(len(grid), -1)
    starts = np.argwhere((cells == ord("S")) | (cells == ord("s")))
    if len(starts) > 1:
        marks = ((row, found.start()) for row in rows for found in re.finditer("[Ss]", row.text))
        next(marks)
        raise _error(*next(marks), "a second start. A trail has at most one S.")
    food = np.isin(cells, list(_FOOD.encode("ascii")))
    return Trail(food, (int(starts[0][0]), int(starts[0][1])) if len(starts) else (0, 0))


def _grid(rows: list[Position]) -> list[str]:
    """Blanks between cells are ignored, unless the rows only line up with blanks as empty cells."""
    rows = [row for row in rows if row.text.strip(",;\t")]
    filled = [row for row in rows if not _is_blank(row)]
    packed = [row.text.translate(_SEPARATORS) for row in filled]
    spelt_empty = any("." in row or "0" in row for row in packed)
    if not spelt_empty and any(" " in row.text for row in rows):
        filled, packed = rows, [row.text for row in rows]
    elif not _is_rectangle(packed) and _is_rectangle([row.text for row in filled]):
        return [row.text for row in filled] if _has_no_separators(filled) else _refuse_ragged(filled, packed)
    return packed if _is_rectangle(packed) else _refuse_ragged(filled, packed)


def _sized_grid(size_line: Position, rows: list[Position], width: int, height: int) -> list[str]:
    """After a size line, as ECJ writes, rows may stop short and a blank is an empty cell."""
    if max(width, height) > MAX_SIDE:
        raise _error(size_line, 0, f"the trail is {width} by {height} cells; the limit is {MAX_SIDE} a side.")
    packed = [row.text.translate(_SEPARATORS) for row in rows if not _is_blank(row)]
    if packed and _is_rectangle(packed) and (len(packed[0]), len(packed)) in ((width, height), (height, width)):
        return packed
    if len(rows) > height:
        raise _error(rows[height], 0, f"line {size_line.line} gives a height of {height}, but there are more rows.")
    for row in rows:
        if len(row.text.rstrip()) > width or not _has_no_separators([row]):
            raise _error(row, 0, f"line {size_line.line} gives a size of {width} by {height}, which this does not fit.")
    return [row.text.rstrip().ljust(width) for row in rows] + [" " * width] * (height - len(rows))


def _refuse_ragged(rows: list[Position], cells: list[str]) -> list[str]:
    widths = [len(row) for row in cells]
    usual = max(dict.fromkeys(widths), key=widths.count)
    row, width = next((row, width) for row, width in zip(rows, widths, strict=True) if width != usual)
    raise _error(row, 0, f"this row has {width} cells and others have {usual}. Fill it, or start with WIDTH HEIGHT.")


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//")) and bool(_WORD.search(line))


def _is_blank(row: Position) -> bool:
    return not row.text.strip(" ,;\t\n")


def _is_rectangle(rows: list[str]) -> bool:
    return len(set(map(len, rows))) <= 1


def _has_no_separators(rows: list[Position]) -> bool:
    return not any(re.search("[,;\t]", row.text.rstrip()) for row in rows)


def _error(row: Position, offset: int, message: str) -> DataError:
    return DataError(Position(row.file, row.line, offset + 1, row.text).point(message))
