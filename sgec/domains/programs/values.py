"""Python's values to and from the words that the machine reads, in the form that definition.h describes."""

import struct
from array import array
from collections.abc import Iterator
from enum import Enum
from typing import Any

LEAST_INT, MOST_INT = -(2**63), 2**63 - 1
DEEPEST_VALUE = 32

# The numbers of `Type` in value.h.
_NONE, _STR, _LIST, _TUPLE, _RANGE, _ITERATOR, _BOOL, _INT, _FLOAT = 1, 2, 3, 4, 5, 6, 16, 32, 64


class Failure(Enum):
    """Why a case has no result. The numbers are those of `Ending` in value.h."""

    RAISED = 1
    OVER_LIMIT = 2
    UNSUPPORTED = 3


class Opaque(Enum):
    """A result whose contents the machine does not report."""

    RANGE = _RANGE
    ITERATOR = _ITERATOR


def is_native(value: Any, depth: int = 0) -> bool:
    """Whether the machine can hold a value."""
    if type(value) in (list, tuple):
        return depth < DEEPEST_VALUE and all(is_native(item, depth + 1) for item in value)
    if type(value) is int:
        return LEAST_INT <= value <= MOST_INT
    return value is None or type(value) in (bool, float, str)


def encode(value: Any) -> "array[int]":
    """Encode a value that `is_native`."""
    words = array("q")
    _append(words, value)
    return words


def _append(words: "array[int]", value: Any) -> None:
    if isinstance(value, int):
        words.extend((_BOOL if isinstance(value, bool) else _INT, value))
    elif isinstance(value, float):
        words.append(_FLOAT)
        words.frombytes(struct.pack("d", value))
    elif isinstance(value, str):
        words.extend((_STR, len(value), *map(ord, value)))
    elif value is None:
        words.extend((_NONE, 0))
    else:
        words.extend((_LIST if isinstance(value, list) else _TUPLE, len(value)))
        for item in value:
            _append(words, item)


def decode(words: Iterator[int]) -> Any:
    """Read one value."""
    kind, word = next(words), next(words)
    if kind == _INT:
        return word
    if kind == _BOOL:
        return bool(word)
    if kind == _FLOAT:
        return struct.unpack("d", struct.pack("q", word))[0]
    if kind == _STR:
        return "".join([chr(next(words)) for _ in range(word)])
    if kind in (_LIST, _TUPLE):
        items = [decode(words) for _ in range(word)]
        return items if kind == _LIST else tuple(items)
    return None if kind == _NONE else Opaque(kind)
