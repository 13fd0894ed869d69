"""A text table's rows as numbers, a block of lines at a time, so that memory holds little but the result."""

import csv
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, starmap
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from sgec.data.blocks import MAX_LINE_BYTES, Block, blocks, numbered_lines
from sgec.data.cells import BLANKS, MISSING, AmbiguousNumber, Kind, number
from sgec.data.layout import Layout, find_layout
from sgec.data.lines import Line, is_empty
from sgec.data.source import Cells, Column, Converter, Fault, convert_coded, copy_numbers, describe_fault
from sgec.errors import DataError

_CODED = pa.dictionary(pa.int32(), pa.string())
_HASH_LINE = re.compile(rb"^[ \t]*#", re.MULTILINE)
_TOTAL = re.compile(rb'[\s,;"]*((?:grand )?totals?:?|sum|average|mean)"?[,;\t|]', re.IGNORECASE)
_CLOSED_CELL = re.compile(r'"(?>[^"]++|"")*+"')


class TextTable:
    """A table of text between separators, as a Source."""

    def __init__(self, stream: IO[bytes], name: str, first_row: str | None, expected: Collection[str]) -> None:
        later = blocks(stream, name)
        first = next(later)
        with _refusing_what_is_no_table(name):
            self._layout = find_layout(first, name, first_row, expected)
        self._blocks = chain([first], later)
        self.name, self.notes = name, list(self._layout.notes)
        self.columns: Sequence[Column] = self._layout.columns

    def read(self, columns: Sequence[Column], keep_empty_rows: bool = False) -> Cells:
        reader = _RowReader(self._layout, columns, keep_empty_rows, self.name)
        values = np.empty((0, len(columns)))
        with _refusing_what_is_no_table(self.name):
            for block in self._blocks:
                rows = reader.read(block if keep_empty_rows else self._without_total(block))
                # Growing in place, unlike joining the blocks at the end, never holds the table twice.
                values.resize((reader.count, len(columns)), refcheck=False)
                values[len(values) - len(rows) :] = rows
        if reader.commented_row:
            self.notes.append(f"Line {reader.commented_row} starts with '# ', so it is skipped, as are others like it.")
        return Cells(values, [list(converter.codes) for converter in reader.converters], reader.faults)

    def _without_total(self, block: Block) -> Block:
        """A spreadsheet often ends with a row that sums the others."""
        if not block.is_last:
            return block
        above, _, last = block.data.rstrip(b" \t\n,;").rpartition(b"\n")
        total = _TOTAL.match(last)
        if not total or any(column.sample.count(total[1].decode()) > 1 for column in self.columns):
            return block
        self.notes.append(f"The last row starts with {total[1].decode()!r}, so it is left out as a summary.")
        return Block(block.first_line, above)


@contextmanager
def _refusing_what_is_no_table(file: str) -> Iterator[None]:
    try:
        yield
    except (csv.Error, pa.ArrowInvalid) as cause:
        raise DataError(f"{file}: this is not a table: {str(cause)[:300]}.") from None


class _RowReader:
    """Turns blocks into arrays with a column for each of `columns`, and notes each column's first bad cell."""

    def __init__(self, layout: Layout, columns: Sequence[Column], keep_empty_rows: bool, file: str) -> None:
        self.layout, self.shape, self.file = layout, layout.shape, file
        self.columns, self.keep_empty_rows = columns, keep_empty_rows
        # Padding is read too, to see that it stays empty.
        padding = [Column(index, "", Kind.NUMBER) for index in layout.padding]
        self._all = [Converter(column, layout.decimal) for column in [*columns, *padding]]
        self.converters = self._all[: len(columns)]
        self.faults: dict[int, Fault] = {}
        self.count = 0
        self.commented_row = 0  # the first line that would be a row without its "# "

    def read(self, block: Block) -> NDArray[np.float64]:
        if (above := self.layout.first_line - block.first_line) > 0:
            block = self._from_first_row(block, above)
        if self.shape.separator == BLANKS:
            block = Block(block.first_line, _single_blanks(block.data))
        values = self._read_quickly(block.data)
        if values is None:
            values = self._read_with_care(block)
        if not np.isfinite(values).all():
            self._examine(block, values)
        self.count += len(values)
        return values[:, : len(self.columns)]

    def _from_first_row(self, block: Block, above: int) -> Block:
        top = Block(block.first_line, b"\n".join(block.data.split(b"\n", above + 1)[: above + 1]))
        starts = [start for start, _ in numbered_lines(top)]
        skipped = bisect_left(starts, self.layout.first_line)  # fewer than `above` if a name has a line break
        return Block(starts[skipped], block.data.split(b"\n", skipped)[-1])

    def _read_quickly(self, data: bytes) -> NDArray[np.float64] | None:
        """Return the values if every line is a full row, and otherwise None."""
        if b"#" in data and _HASH_LINE.search(data):
            return None
        try:
            table = self._parse(data, pa.float64())
        except pa.ArrowInvalid:
            return None
        # A quote may have swallowed lines, and in a lone column an empty line is a row.
        if (b'"' in data or self.shape.width == 1) and table.num_rows != data.rstrip(b"\n").count(b"\n") + 1:
            return None
        values = self._convert(table)
        return None if np.isnan(values[np.isnan(values[:, 0])]).all(axis=1).any() else values

    def _read_with_care(self, block: Block) -> NDArray[np.float64]:
        """Read a block that has comments, empty or ragged rows, bad cells or numbers in a rarer spelling."""
        data = "\n".join(map(self._to_width, self._rows_in(block))).encode()
        if not data:
            return np.empty((0, len(self._all)))
        with suppress(pa.ArrowInvalid):
            return self._convert(self._parse(data, pa.float64()))
        return self._convert(self._parse(data, _CODED))

    def _rows_in(self, block: Block) -> list[Line]:
        rows = []
        for line in starmap(Line, numbered_lines(Block(block.first_line, block.data.rstrip(b"\n")))):
            if self.shape.is_comment(line.text):
                if not self.commented_row and self.shape.separator != BLANKS and self.shape.could_be_row(line.text):
                    self.commented_row = line.number
            elif not is_empty(line.text) or self._is_kept_empty_row(line.text):
                rows.append(line)
        return rows

    def _is_kept_empty_row(self, line: str) -> bool:
        return self.keep_empty_rows and len(self.shape.split(line)) == self.shape.width

    def _parse(self, data: bytes, number_type: pa.DataType) -> pa.Table:
        """Cut lines into cells. With float64, pyarrow reads the numbers too, which is far quicker than Converter."""
        names = [str(index) for index in range(self.shape.width)]
        types = {
            names[converter.column.index]: number_type if converter.column.kind is Kind.NUMBER else _CODED
            for converter in self._all
        }
        # Each of pyarrow's own blocks has a cost for each column, so a wide table is read as one.
        block_size = max(MAX_LINE_BYTES + 1, 1000 * self.shape.width)
        # A copy, since pyarrow's threads can abort the process if they free Python's bytes while it exits.
        buffer = pa.allocate_buffer(len(data), memory_pool=pa.system_memory_pool())
        memoryview(buffer).cast("B")[:] = data
        return arrow_csv.read_csv(
            pa.BufferReader(buffer),
            arrow_csv.ReadOptions(column_names=names, use_threads=len(data) > block_size, block_size=block_size),
            arrow_csv.ParseOptions(delimiter=self.shape.separator),
            arrow_csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                null_values=MISSING,
                decimal_point=self.layout.decimal or ".",
            ),
            memory_pool=pa.system_memory_pool(),  # pyarrow's own would keep tens of megabytes for the whole run
        )

    def _convert(self, table: pa.Table) -> NDArray[np.float64]:
        values = np.empty((len(self._all), table.num_rows))
        for into, converter, column in zip(values, self._all, table.columns, strict=True):
            start = 0
            for chunk in filter(len, column.chunks):
                part = into[start : start + len(chunk)]
                if isinstance(chunk, pa.DictionaryArray):
                    convert_coded(chunk, part, converter)
                else:
                    copy_numbers(chunk, part)
                start += len(chunk)
        return values.T

    def _to_width(self, line: Line) -> str:
        """Fill a short row with missing cells, and take separators off the end of a long one."""
        separator, width = self.shape.separator, self.shape.width
        if line.text and '"' not in line.text and line.text.count(separator) == width - 1:
            return line.text
        if re.search(rf'(?:^|{re.escape(separator)}) *"', _CLOSED_CELL.sub("x", line.text)):
            raise DataError(f"{self.file}, line {line.number}: a quote is not closed.")
        cells = self.shape.split(line.text)
        if any(cells[width:]):
            raise DataError(
                f"{self.file}, line {line.number}: this row has {len(cells)} cells, but others have {width}."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        return separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def _examine(self, block: Block, values: NDArray[np.float64]) -> None:
        """Note the first bad cell of each column, and refuse what dropping its row would not mend."""
        values, padding = values[:, : len(self.columns)], values[:, len(self.columns) :]
        extra_cells, infinite = np.argwhere(~np.isnan(padding)), np.argwhere(np.isinf(values))
        is_bad = ~np.isfinite(values)
        newly_bad = set(np.flatnonzero(is_bad.any(axis=0)).tolist()) - self.faults.keys()
        if not (len(extra_cells) or len(infinite) or newly_bad):
            return
        lines = self._rows_in(block)
        if len(lines) != len(values):
            raise DataError(f"{self.file}, from line {block.first_line}: a quote is not closed.")
        if len(extra_cells):
            row, at = extra_cells[0]
            raise DataError(
                f"{self.file}, line {lines[row].number}, column {self.layout.padding[at] + 1}: "
                "a value in a column that has no name and is empty in the rows above."
            )
        for row, at in infinite.tolist():
            self._fault(lines[row], row, self.columns[at])
        for at in newly_bad:
            row = int(is_bad[:, at].argmax())
            self.faults[at] = self._fault(lines[row], row, self.columns[at])

    def _fault(self, line: Line, row: int, column: Column) -> Fault:
        """Describe a bad cell. A number that could be read in two ways is an error at once."""
        cells = self.shape.split(line.text)
        cell = cells[column.index] if column.index < len(cells) else ""
        row += self.count
        name = f" ({column.name})" if column.name else ""
        place = f"{self.file}, line {line.number} (data row {row + 1}), column {column.index + 1}{name}"
        try:
            number(cell, self.layout.decimal)
        except AmbiguousNumber:
            raise DataError(
                f"{place}: {cell!r} could be a decimal or a number in thousands. "
                "Save the table with decimal points and without thousands separators."
            ) from None
        if len(cells) < self.shape.width and not cell:
            problem = f"a cell is missing: this row has {len(cells)} cells, but others have {self.shape.width}."
        else:
            problem = f"{describe_fault(cell, column.kind)}."
        if row == 0 and not column.name:
            problem += " If this line is the header, give --first-row header."
        return Fault(row, f"{place}: {problem}")


def _single_blanks(data: bytes) -> bytes:
    """Leave one space between cells, and none at the ends of lines."""
    if not data.isascii():
        data = data.replace("\xa0".encode(), b" ")
    chars = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
    blank = chars == ord(" ")
    chars = chars[1:][~(blank[1:] & (blank[:-1] | (chars[:-1] == ord("\n"))))]
    trailing = (chars[:-1] == ord(" ")) & (chars[1:] == ord("\n"))
    return (chars[:-1][~trailing] if trailing.any() else chars[:-1]).tobytes()
