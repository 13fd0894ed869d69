"""The names that a domain gives to the reader in C: see `Word` in templates/reader/syntax.h."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_PADDING = bytes(64)  # the reader looks past the end of a text


class Meaning(NamedTuple):
    op: int
    index: int = 0  # type: ignore[assignment]  # hides tuple.index
    number: float = 0.0
    expansion: str | None = None  # an operand that the name stands for
    columns: Sequence[int] | None = None  # of a table such as x: the column for each index, or -1


def build_lexicon(ffi: Any, meanings: Mapping[tuple[str, int], Meaning]) -> tuple[Any, list[Any]]:
    """Return the array of `Word` for each name and form, and the arrays that it points into, which must outlive it."""
    kept: list[Any] = []

    def keep(kind: str, values: Any) -> Any:
        kept.append(ffi.new(kind, values))
        return kept[-1]

    words = []
    for (name, form), meaning in meanings.items():
        text = name.encode()
        expansion = keep("char[]", meaning.expansion.encode() + _PADDING) if meaning.expansion else ffi.NULL
        columns = keep("int32_t[]", list(meaning.columns)) if meaning.columns else ffi.NULL
        padded = keep("char[]", text + _PADDING)
        words.append((padded, len(text), form, meaning.op, meaning.index, meaning.number, expansion, columns))
    return ffi.new("Word[]", words), kept
