"""The one place that opens a user's file, and the one that turns its bytes into text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sgec.errors import DataError, SgecError

MAX_TEXT_BYTES = 16_000_000

FilePath = str | os.PathLike[str]


@contextmanager
def open_bytes(path: FilePath, error: type[SgecError] = DataError) -> Iterator[BinaryIO]:
    """Open a file for reading; what the system refuses becomes `error`."""
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as cause:
        raise error(f"{os.fspath(path)}: cannot read the file: {cause.strerror or cause}.") from None


def decode(data: bytes, path: FilePath, error: type[SgecError] = DataError, first_line: int = 1) -> str:
    """Return UTF-8 bytes as text, without a byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as cause:
        line = cause.object.count(b"\n", 0, cause.start) + first_line
        column = cause.start - cause.object.rfind(b"\n", 0, cause.start)
        raise error(
            f"{os.fspath(path)}:{line}:{column}: the file is not UTF-8 text "
            f"(byte 0x{cause.object[cause.start]:02x}). Save it as plain text in UTF-8."
        ) from None


def read_text(path: FilePath, error: type[SgecError] = DataError) -> str:
    """Return the text of a grammar, trail or program file. Every line ends with a plain newline."""
    with open_bytes(path, error) as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise error(f"{os.fspath(path)}: the file is larger than the limit of {MAX_TEXT_BYTES:,} bytes.")
    return plain_newlines(decode(data, path, error))


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
