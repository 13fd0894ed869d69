"""What every kind of table gives: its columns, and their cells as numbers."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import AmbiguousNumber, Kind, is_missing, number, plain_text
from sgec.data.dates import ISO, days

MAX_CATEGORIES = 10_000  # a column's further texts share one code, so that free text takes no memory


@dataclass(frozen=True)
class Column:
    index: int  # among all the cells of a row, from 0
    name: str  # "" without a header
    kind: Kind
    sample: Sequence[Any] = field(default=(), compare=False, repr=False)  # its first cells
    date_format: str = ISO


class Fault(NamedTuple):
    """The first cell of a column that has no value."""

    row: int
    message: str  # with its place


@dataclass
class Cells:
    """Some columns of a table. A missing cell is NaN, a date its days since 1970, and a text its place in `texts`."""

    values: NDArray[Any]  # rows by columns
    texts: list[list[Any]]  # for each column, in order of appearance
    faults: dict[int, Fault]  # by position among these columns


class Source(Protocol):
    """A table that has been opened, and can be read once."""

    name: str  # for messages
    columns: Sequence[Column]
    notes: list[str]  # what was guessed or skipped

    def read(self, columns: Sequence[Column], keep_empty_rows: bool = False) -> Cells: ...


class Converter:
    """Gives the number that stands for each cell of a column. With `typed`, text is taken exactly as it is."""

    def __init__(self, column: Column, decimal: str | None = ".", typed: bool = False) -> None:
        self.column, self.decimal, self.typed = column, decimal, typed
        self.codes: dict[Hashable, int] = {}

    def __call__(self, cell: Any) -> float:
        if cell is None:
            return math.nan
        if self.column.kind is Kind.TEXT:
            return self._code(cell)
        if self.column.kind is Kind.DATE:
            moment = cell if isinstance(cell, date) else str(cell).strip()
            return days(moment, self.column.date_format)
        try:
            return number(cell, self.decimal) if isinstance(cell, str) else float(cell)
        except AmbiguousNumber:
            return math.inf  # unlike NaN, this has the cell looked at even when rows are dropped

    def _code(self, cell: Any) -> float:
        text = cell if self.typed else plain_text(cell)
        if text == "" or (not self.typed and is_missing(text)):
            return math.nan
        if len(self.codes) > MAX_CATEGORIES:
            return self.codes.get(text, MAX_CATEGORIES)
        return self.codes.setdefault(text, len(self.codes))


def describe_fault(cell: Any, kind: Kind) -> str:
    """Say what is wrong with a cell that has no value."""
    if cell is None or cell == "":
        return "the cell is empty"
    shown = repr(str(cell)[:40])
    if kind is Kind.TEXT:
        return f"{shown} stands for a missing value"
    return f"{shown} is not a date like the others" if kind is Kind.DATE else f"{shown} is not a finite number"


def copy_numbers(column: Any, into: NDArray[np.float64], dtype: type = np.float64) -> None:
    """Copy a pyarrow array from its buffers, since to_numpy imports pandas, which takes longer than most reads."""
    present, numbers = column.buffers()[:2]
    end = column.offset + len(column)
    into[:] = np.frombuffer(numbers, dtype, end)[column.offset :]
    if column.null_count:
        is_present = np.unpackbits(np.frombuffer(present, np.uint8), count=end, bitorder="little")[column.offset :]
        into[is_present == 0] = np.nan


def convert_coded(column: Any, into: NDArray[np.float64], convert: Converter) -> None:
    """Convert a pyarrow dictionary array, each different cell once."""
    meanings = np.array([*map(convert, column.dictionary.to_pylist()), np.nan])
    copy_numbers(column.indices, into, np.dtype(str(column.indices.type)).type)
    into[:] = meanings[np.nan_to_num(into, nan=-1).astype(np.intp)]
