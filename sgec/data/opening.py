"""From a file of any kind, or a table in memory, to a Source."""

import csv
import gzip
import io
import os
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from sgec.data.frames import from_arrow, from_memory
from sgec.data.source import Source
from sgec.errors import DataError
from sgec.files import open_bytes

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@contextmanager
def open_table(data: Any, what: str, first_row: str | None = None, expected: Collection[str] = ()) -> Iterator[Source]:
    """A file's ending tells its kind. `what` names a table in memory; `first_row` and `expected` are find_layout's."""
    if not isinstance(data, str | os.PathLike):
        yield from_memory(data, what)
        return
    from sgec.data.rows import TextTable  # imports pyarrow

    file, ending = os.fspath(data), Path(data).suffix.lower()
    with open_bytes(file) as stream:
        if ending in (".parquet", ".pq"):
            yield _parquet(stream, file)
        elif ending in _WORKBOOKS:
            text, note = _first_sheet(stream, file)
            table = TextTable(text, file, first_row, expected)
            table.notes += note
            yield table
        elif ending == ".gz":
            try:
                yield TextTable(cast(IO[bytes], gzip.open(stream)), file, first_row, expected)  # noqa: SIM115
            except (EOFError, zlib.error) as cause:
                raise DataError(f"{file}: the gzip file is damaged: {cause}.") from None
        else:
            yield TextTable(stream, file, first_row, expected)


def _parquet(stream: IO[bytes], file: str) -> Source:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        return from_arrow(ParquetFile(stream).read(), file)
    except pa.ArrowException as cause:
        raise DataError(f"{file}: cannot read this as Parquet: {str(cause)[:300]}") from None


def _first_sheet(stream: IO[bytes], file: str) -> tuple[IO[bytes], list[str]]:
    """Return a workbook's first sheet as text, which has its titles and units found as in any other table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False)
    except CalamineError as cause:
        raise DataError(f"{file}: cannot read this as a workbook: {cause}.") from None
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    notes = [f"Reading {book.sheet_names[0]!r}, the first of the workbook's sheets."] if book.sheet_names[1:] else []
    return io.BytesIO(text.getvalue().encode()), notes


def _as_text(cell: Any) -> str:
    """A sheet holds every number as a float. A line break would shift the numbers of the rows below."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).replace("\n", " ")
