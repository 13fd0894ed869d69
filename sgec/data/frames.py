"""Tables whose columns have types already: DataFrames, arrays and Parquet files."""

import math
from collections.abc import Sequence
from datetime import date
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind, kind_of
from sgec.data.source import Cells, Column, Converter, Fault, convert_coded, describe_fault
from sgec.errors import DataError

_SAMPLE = 2000  # cells that show a column's kind
_MIXED_SAMPLE = 100  # rows
_BLOCK = 65_536  # cells that are Python objects at a time


class TypedTable:
    """Columns in memory, as a Source. Each is a numpy array, a Series, or a pyarrow array of dictionaries."""

    def __init__(self, names: Sequence[str], columns: Sequence[Any], name: str) -> None:
        self.name, self._data, self.notes = name, columns, list[str]()
        self.columns: Sequence[Column] = [
            _describe(index, title, data) for index, (title, data) in enumerate(zip(names, columns, strict=True))
        ]

    def read(self, columns: Sequence[Column], keep_empty_rows: bool = False) -> Cells:
        chosen = [self._data[column.index] for column in columns]
        is_single = all(str(getattr(data, "dtype", "")) == "float32" for data in chosen)
        values = np.empty((len(self._data[0]), len(columns)), np.float32 if is_single else np.float64)
        texts, faults = [], {}
        for at, (column, data) in enumerate(zip(columns, chosen, strict=True)):
            converter = Converter(column, typed=True)
            try:
                values[:, at] = converted = _convert(data, converter)
            except (TypeError, OverflowError) as cause:
                raise _CellTypeError(f"{self.name}, column {column.name or column.index!r}: {cause}.") from None
            texts.append(list(converter.codes))
            if not np.isfinite(converted).all():
                faults[at] = self._fault(column, data, int(np.isfinite(converted).argmin()))
        return Cells(values, texts, faults)

    def _fault(self, column: Column, data: Any, row: int) -> Fault:
        cell = _objects(data, row, row + 1)[0]
        problem = "the cell is missing (NaN)" if cell is None else describe_fault(cell, column.kind)
        return Fault(row, f"{self.name}, row {row} (from 0), column {column.name or column.index!r}: {problem}.")


class _CellTypeError(DataError, TypeError):
    """A cell that is neither a number, a text nor a date. numpy and scikit-learn call that a TypeError."""


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns")


def is_mixed(data: Any) -> bool:
    """Tell whether a DataFrame or an array holds text, dates or categories."""
    if is_frame(data):
        types = getattr(data, "dtypes", ["unknown"])
        return not all(str(each).lower().startswith(("float", "int", "uint", "bool")) for each in types)
    if not isinstance(data, np.ndarray | list | tuple) or getattr(data, "ndim", 2) != 2:
        return False
    rows = data[:_MIXED_SAMPLE] if isinstance(data, np.ndarray) else np.array(data[:_MIXED_SAMPLE], object)
    return rows.ndim == 2 and rows.dtype.kind in "OU" and any(isinstance(cell, str) for cell in rows.flat)


def from_memory(data: Any, name: str) -> TypedTable:
    """Take a DataFrame of pandas or polars, a pyarrow table, or rows by columns."""
    if hasattr(data, "column_names"):
        return from_arrow(data, name)
    if is_frame(data):
        columns = [column for _, column in data.items()] if hasattr(data, "items") else data.get_columns()
        titles = list(map(str, data.columns))
        is_named = list(data.columns) != list(range(len(titles)))
        return _checked(titles if is_named else [""] * len(titles), columns, name)
    try:
        rows = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    except ValueError:
        rows = np.empty(0)
    if rows.ndim == 1 and not any(isinstance(cell, list | tuple | np.ndarray) for cell in rows[:_SAMPLE]):
        rows = rows[:, None]
    if rows.ndim != 2:
        raise DataError(f"{name} must be a file, a DataFrame, or rows by columns with each row of one length.")
    return _checked([""] * rows.shape[1], list(rows.T), name)


def from_arrow(table: Any, name: str) -> TypedTable:
    import pyarrow as pa

    names, columns = [], []
    for title, column in zip(table.column_names, table.columns, strict=True):
        if title.startswith("__index_level_"):  # pandas's row labels
            continue
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            column = column.dictionary_encode()
        names.append(title)
        columns.append(column if pa.types.is_dictionary(column.type) else column.to_numpy())
    return _checked(names, columns, name)


def _checked(names: Sequence[str], columns: Sequence[Any], name: str) -> TypedTable:
    if not columns or not len(columns[0]):
        raise DataError(f"{name}: the table is empty.")
    return TypedTable(names, columns, name)


def _numpy_kind(data: Any) -> str:
    """Return numpy's letter for a column's type; O for text, categories and anything mixed."""
    return "O" if _is_arrow(data) or _is_categorical(data) else np.asarray(_rows(data, 0, 1)).dtype.kind


def _is_arrow(data: Any) -> bool:
    return hasattr(data, "chunks")


def _is_categorical(data: Any) -> bool:
    return str(getattr(data, "dtype", "")).lower().startswith(("categor", "enum"))


def _rows(data: Any, start: int, stop: int) -> Any:
    return getattr(data, "iloc", data)[start:stop]


def _objects(data: Any, start: int, stop: int) -> list[Any]:
    """Return cells as Python values, with None for every library's way of marking a gap."""
    part = _rows(data, start, stop)
    if _is_arrow(data):
        return part.to_pylist()
    cells = part.to_list() if hasattr(part, "to_list") else part.tolist()
    if hasattr(part, "isna"):
        return [None if is_gap else cell for cell, is_gap in zip(cells, part.isna().to_list(), strict=True)]
    return [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]


def _describe(index: int, name: str, data: Any) -> Column:
    letter = _numpy_kind(data)
    if letter in "biufM":
        return Column(index, name, {"b": Kind.TRUTH, "M": Kind.DATE}.get(letter, Kind.NUMBER))
    if letter == "m":  # durations
        return Column(index, name, Kind.NUMBER)
    present = [cell for cell in _objects(data, 0, _SAMPLE) if cell is not None]
    texts = [cell.strip() for cell in present if isinstance(cell, str)]
    if _is_categorical(data):
        kind = Kind.TEXT
    elif texts:
        kind = kind_of([str(cell).strip() for cell in present])
    elif present and all(isinstance(cell, date) for cell in present):
        kind = Kind.DATE
    else:
        kind = Kind.TRUTH if present and all(isinstance(cell, bool) for cell in present) else Kind.NUMBER
    return Column(index, name, kind, texts)


def _convert(data: Any, converter: Converter) -> NDArray[Any]:
    letter, kind = _numpy_kind(data), converter.column.kind
    if letter in "biuf" and kind in (Kind.NUMBER, Kind.TRUTH):
        values = np.asanyarray(data)
        if values.dtype.kind != "O":  # as truth values with gaps are
            return np.ma.filled(values.astype(np.float64), np.nan) if hasattr(values, "mask") else values
    if letter in "mM" and kind is not Kind.TEXT:
        spans = np.asarray(data) - np.datetime64(0, "D") if letter == "M" else np.asarray(data)
        return spans / np.timedelta64(1, "D")
    values, start = np.empty(len(data)), 0
    if _is_arrow(data):
        for chunk in filter(len, data.chunks):
            convert_coded(chunk, values[start : start + len(chunk)], converter)
            start += len(chunk)
        return values
    for start in range(0, len(data), _BLOCK):
        cells = _objects(data, start, start + _BLOCK)
        if all(isinstance(cell, str | Real | None) for cell in cells):
            meanings = {cell: converter(cell) for cell in dict.fromkeys(cells)}
            values[start : start + _BLOCK] = [meanings[cell] for cell in cells]
        else:
            values[start : start + _BLOCK] = [converter(cell) for cell in cells]
    return values
