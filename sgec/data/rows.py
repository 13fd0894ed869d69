"""A table's rows as numbers, a block of lines at a time, so that memory holds little but the result."""

import os
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from sgec.data.cells import BLANKS, MISSING, AmbiguousNumber, is_missing, number, split
from sgec.data.layout import Column, Layout, is_comment, is_empty
from sgec.errors import DataError
from sgec.files import decode

MAX_BYTES = 8_000_000_000
MAX_LINE_BYTES = 1_000_000

_BLOCK_BYTES = 4 * MAX_LINE_BYTES


class Block(NamedTuple):
    first_line: int
    data: bytes  # whole lines


def blocks(stream: BinaryIO, file: str) -> Iterator[Block]:
    if os.fstat(stream.fileno()).st_size > MAX_BYTES:
        raise DataError(f"{file}: the table is larger than the limit of {MAX_BYTES:,} bytes.")
    line, rest = 1, b""
    while True:
        more = stream.read(_BLOCK_BYTES)
        data = rest + more
        if len(more) == _BLOCK_BYTES:
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            data, rest = data[:end], data[end:]
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        lengths = np.diff(ends, prepend=0, append=len(data) + (len(rest) if len(more) == _BLOCK_BYTES else 0))
        if lengths.max() > MAX_LINE_BYTES:
            raise DataError(
                f"{file}, line {line + lengths.argmax()}: longer than the limit of {MAX_LINE_BYTES:,} bytes."
            )
        yield Block(line, data)
        if len(more) < _BLOCK_BYTES:
            return
        line += len(ends)


class RowReader:
    """Turns blocks into arrays with one column for each of `columns`. Labels become their order of appearance."""

    def __init__(self, layout: Layout, columns: list[Column], labelled: bool, drop_missing: bool, file: str) -> None:
        self.layout, self.columns, self.drop_missing, self.file = layout, columns, drop_missing, file
        self.label_index = columns[-1].index if labelled else None
        self.wanted = [column.index for column in columns] + list(layout.padding)
        self.labels: dict[str, int] = {}
        self.kept = 0
        self.dropped = 0

    def read(self, block: Block) -> NDArray[np.float64]:
        if (above := self.layout.first_line - block.first_line) > 0:
            block = Block(self.layout.first_line, b"".join(block.data.split(b"\n", above)[above:]))
        data = _single_blanks(block.data) if self.layout.separator == BLANKS else block.data
        try:
            values = None if b"#" in data else self._convert(data, pa.float64())
        except pa.ArrowInvalid:
            values = None
        count = len(self.columns)
        # Fewer rows than lines with a quote among them: the quote may have swallowed some.
        if (
            values is None
            or not (np.isfinite(values[:, :count]).all() and np.isnan(values[:, count:]).all())
            or (b'"' in data and len(values) != data.rstrip().count(b"\n") + 1)
        ):
            values = self._read_with_care(Block(block.first_line, data))
        self.kept += len(values)
        return values[:, :count]

    def _convert(self, data: bytes, kind: pa.DataType) -> NDArray[np.float64]:
        """Parse lines. Cells are converted by pyarrow, or by `number` if `kind` is string; a bad one becomes NaN."""
        names = [str(index) for index in range(self.layout.width)]
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=len(data) > MAX_LINE_BYTES),
            csv.ParseOptions(delimiter=self.layout.separator),
            csv.ConvertOptions(
                include_columns=[names[index] for index in self.wanted],
                column_types={
                    names[index]: pa.string() if index == self.label_index else kind for index in self.wanted
                },
                null_values=MISSING,
                decimal_point=self.layout.decimal or ".",
            ),
        )
        values = np.empty((len(self.wanted), table.num_rows))
        for into, index, column in zip(values, self.wanted, table.columns, strict=True):
            if column.type == pa.float64():
                _copy(column, into)
                continue
            cells = column.to_pylist()
            convert = self._label if index == self.label_index else self._number
            meaning = {cell: convert(cell) for cell in dict.fromkeys(cells)}
            into[:] = [meaning[cell] for cell in cells]
        return values.T

    def _label(self, cell: str) -> float:
        cell = " ".join(unicodedata.normalize("NFC", cell).split()).strip("\"'\0")
        return np.nan if is_missing(cell) else self.labels.setdefault(cell, len(self.labels))

    def _number(self, cell: str) -> float:
        try:
            return number(cell, self.layout.decimal)
        except AmbiguousNumber:
            return np.inf  # unlike NaN, this has its row looked at even when rows are dropped

    def _read_with_care(self, block: Block) -> NDArray[np.float64]:
        """Read a block that has comments, empty or ragged rows, bad cells or numbers in a rarer spelling."""
        text = decode(block.data, self.file, first_line=block.first_line)
        lines = [
            (line_number, line)
            for line_number, line in enumerate(text.split("\n"), block.first_line)
            if not is_empty(line) and not is_comment(line)
        ]
        if not lines:
            return np.empty((0, len(self.wanted)))
        data = "\n".join(self._to_width(*line) for line in lines).encode()
        try:
            values = self._convert(data, pa.float64())
        except pa.ArrowInvalid:
            try:
                values = self._convert(data, pa.string())
            except pa.ArrowInvalid as cause:
                raise DataError(f"{self.file}, from line {block.first_line}: {str(cause)[:300]}") from None
        count = len(self.columns)
        for row, column in np.argwhere(~np.isnan(values[:, count:]))[:1]:
            raise DataError(
                f"{self.file}, line {lines[row][0]}, column {self.layout.padding[column] + 1}: "
                "a value in a column that has no name and is empty in the rows above."
            )
        bad = ~np.isfinite(values[:, :count])
        fatal = bad & np.array([self._is_text_input(column) or not self.drop_missing for column in self.columns])
        for row, column in np.argwhere(fatal | np.isinf(values[:, :count])):
            line_number, line = lines[row]
            self._refuse_cell(line_number, line, int(row), self.columns[column], droppable=not fatal[row, column])
        keep = ~bad.any(axis=1)
        self.dropped += len(values) - int(keep.sum())
        return values[keep]

    def _to_width(self, line_number: int, line: str) -> str:
        """Fill a short row with missing cells, and take separators off the end of a long one."""
        separator, width = self.layout.separator, self.layout.width
        if '"' not in line and line.count(separator) == width - 1:
            return line
        if line.count('"') % 2:
            raise DataError(f"{self.file}, line {line_number}: a quote is not closed.")
        cells = split(line, separator)
        if any(cells[width:]):
            raise DataError(
                f"{self.file}, line {line_number}: this row has {len(cells)} cells, but others have {width}."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        return separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def _is_text_input(self, column: Column) -> bool:
        return column.is_text and column.index != self.label_index

    def _refuse_cell(self, line_number: int, line: str, row: int, column: Column, droppable: bool) -> None:
        cells = split(line, self.layout.separator)
        cell = cells[column.index] if column.index < len(cells) else ""
        row += self.kept + self.dropped + 1
        name = f" ({column.name})" if column.name else ""
        place = f"{self.file}, line {line_number} (data row {row}), column {column.index + 1}{name}"
        try:
            number(cell, self.layout.decimal)
        except AmbiguousNumber:
            raise DataError(
                f"{place}: {cell!r} could be a decimal or a number in thousands. "
                "Save the table with decimal points and without thousands separators."
            ) from None
        if droppable:
            return
        if len(cells) < self.layout.width and not cell:
            problem = f"a cell is missing: this row has {len(cells)} cells, but others have {self.layout.width}"
        else:
            problem = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
        if self._is_text_input(column) and not is_missing(cell):
            advice = "If this column is the target, name it with --target; if not, remove it or code it as numbers."
        else:
            advice = "Correct it, or leave out such rows with --drop-missing."
        if row == 1 and not self.layout.named:
            advice += " If this line is the header, start it with #."
        raise DataError(f"{place}: {problem}. {advice}")


def _copy(column: pa.ChunkedArray, into: NDArray[np.float64]) -> None:
    """Copy straight from the buffers, since pyarrow's to_numpy imports pandas, which takes longer than most reads."""
    start = 0
    for chunk in filter(len, column.chunks):
        present, numbers = chunk.buffers()
        part = into[start : start + len(chunk)]
        part[:] = np.frombuffer(numbers, np.float64, len(chunk))
        if chunk.null_count:
            part[np.unpackbits(np.frombuffer(present, np.uint8), count=len(chunk), bitorder="little") == 0] = np.nan
        start += len(chunk)


def _single_blanks(data: bytes) -> bytes:
    """Leave one space between cells, and none at the ends of lines."""
    if not data.isascii():
        data = data.replace("\xa0".encode(), b" ")
    chars = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
    blank = chars == ord(" ")
    chars = chars[1:][~(blank[1:] & (blank[:-1] | (chars[:-1] == ord("\n"))))]
    trailing = (chars[:-1] == ord(" ")) & (chars[1:] == ord("\n"))
    return (chars[:-1][~trailing] if trailing.any() else chars[:-1]).tobytes()
