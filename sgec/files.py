"""The one place that opens a user's file, and the one that turns its bytes into text."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sgec.errors import DataError, SgecError

MAX_TEXT_BYTES = 16_000_000
BYTE_ORDER_MARK = "\ufeff"

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

FilePath = str | os.PathLike[str]


@contextmanager
def open_bytes(path: FilePath, error: type[SgecError] = DataError) -> Iterator[BinaryIO]:
    """Open a file for reading; what the system refuses becomes `error`."""
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as cause:
        raise error(f"{os.fspath(path)}: cannot read the file: {cause.strerror or cause}.") from None


def encoding_of(data: bytes, path: FilePath, error: type[SgecError] = DataError) -> str:
    """Return the name of the codec in which the bytes are text: UTF-8, UTF-16 or Windows's cp1252."""
    from charset_normalizer import from_bytes

    # Grammars and tables are not prose, so the smallest sample keeps "what reads well" from overruling valid UTF-8.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    ).best()
    if match is None:
        raise error(f"{os.fspath(path)}: the file is not text in UTF-8, UTF-16 or cp1252. Save it as text in UTF-8.")
    return match.encoding


def read_text(path: FilePath, error: type[SgecError] = DataError) -> str:
    """Return the text of a grammar, trail or program file. Every line ends with a plain newline."""
    with open_bytes(path, error) as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise error(f"{os.fspath(path)}: the file is larger than the limit of {MAX_TEXT_BYTES:,} bytes.")
    return plain_newlines(data.decode(encoding_of(data, path, error)).removeprefix(BYTE_ORDER_MARK))


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
