"""A text table as blocks of whole rows in UTF-8, so that memory never holds all of its text."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from sgec.errors import DataError
from sgec.files import BYTE_ORDER_MARK, encoding_of

MAX_BYTES = 8_000_000_000
MAX_LINE_BYTES = 1_000_000
INNER_BREAK = "\v"  # stands for a line break inside a quoted cell, so that each row is one line

_BLOCK_BYTES = 3 * MAX_LINE_BYTES  # the first block must hold a header and a row
# A quoted cell, from a separator to a separator; or one that is still open at the end.
_QUOTED = re.compile(rb'(?<![^,;\t|: \n])"(?>[^"]++|"")*+(?:"(?![^,;\t|: \n])|(?P<open>\Z))')


class Block(NamedTuple):
    first_line: int
    data: bytes
    is_last: bool = False


def numbered_lines(block: Block) -> Iterator[tuple[int, str]]:
    """Yield each row's text, with the number of the file's line on which it starts."""
    number = block.first_line
    for line in block.data.decode().split("\n"):
        yield number, line
        number += 1 + line.count(INNER_BREAK)


def blocks(stream: IO[bytes], file: str) -> Iterator[Block]:
    line, rest = 1, b""
    for piece, is_last in _pieces(stream, file):
        data = rest + piece
        breaks = _count_lines(data, line, file)
        end = len(data) if is_last else data.rfind(b"\n") + 1
        rows, rest = data[:end], data[end:]
        if b'"' in rows and _has_odd_quotes(rows):
            rows, unfinished = _join_quoted(rows, is_last)
            rest = unfinished + rest
        yield Block(line, rows, is_last)
        line += breaks - rest.count(b"\n")


def _pieces(stream: IO[bytes], file: str) -> Iterator[tuple[bytes, bool]]:
    """Yield the text in UTF-8 with plain newlines, and whether each piece is the last."""
    data = stream.read(_BLOCK_BYTES)
    whole_lines = data if len(data) < _BLOCK_BYTES else data[: max(data.rfind(b"\n"), data.rfind(b"\r"), 0)]
    encoding = encoding_of(whole_lines, file).replace("ascii", "utf_8")
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    for start in range(0, MAX_BYTES, _BLOCK_BYTES):
        is_last = len(data) < _BLOCK_BYTES
        try:
            text = decoder.decode(data, is_last)
        except UnicodeError:
            raise DataError(
                f"{file}: the file starts as {encoding} text, but does not go on so. Save it as text in UTF-8."
            ) from None
        yield (text if start else text.removeprefix(BYTE_ORDER_MARK)).encode(), is_last
        if is_last:
            return
        data = stream.read(_BLOCK_BYTES)
    raise DataError(f"{file}: the table is larger than the limit of {MAX_BYTES:,} bytes.")


def _count_lines(data: bytes, first_line: int, file: str) -> int:
    """Count the line ends, and refuse a line that is too long."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    lengths = np.diff(ends, prepend=0, append=len(data))
    if lengths.max() > MAX_LINE_BYTES:
        line = first_line + lengths.argmax()
        raise DataError(f"{file}, line {line}: longer than the limit of {MAX_LINE_BYTES:,} bytes.")
    return len(ends)


def _has_odd_quotes(data: bytes) -> bool:
    """Tell whether some line ends between quotes."""
    characters = np.frombuffer(data, np.uint8)
    quotes_before = np.searchsorted(np.flatnonzero(characters == ord('"')), np.flatnonzero(characters == ord("\n")))
    return bool((quotes_before % 2).any())


def _join_quoted(data: bytes, is_last: bool) -> tuple[bytes, bytes]:
    """Put each row on one line. Return the finished rows, and a last one whose quote the next block closes."""
    joined = bytearray(data)
    for cell in _QUOTED.finditer(data):
        line_start = joined.rfind(b"\n", 0, cell.start()) + 1 if b"\n" in cell[0] else 0
        if b"\n" not in cell[0] or data.startswith(b"# ", line_start):
            continue
        if cell["open"] is None:
            joined[cell.start() : cell.end()] = cell[0].replace(b"\n", INNER_BREAK.encode())
        elif not is_last and len(cell[0]) < MAX_LINE_BYTES:
            return bytes(joined[:line_start]), data[line_start:]
    return bytes(joined), b""
