"""Examples of what a program should do, and their types."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sgec.domains.programs.values import DEEPEST_VALUE, LEAST_INT, MOST_INT
from sgec.errors import DataError, listing

MOST_EXAMPLES = 1_000_000
_UNKNOWN = "?"  # the items of an empty list
_SHOWN = 60  # characters of a value in a message

# Where an example came from, such as "cases.jsonl:3", and its values by column.
Row = tuple[str, Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Examples:
    """A type is "int", "float", "bool", "str", or "list[T]" of one of them."""

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    input_types: tuple[str, ...]
    output_types: tuple[str, ...]
    inputs: list[tuple[Any, ...]]
    outputs: list[tuple[Any, ...]]

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def types(self) -> dict[str, str]:
        return dict(zip(self.input_names + self.output_names, self.input_types + self.output_types, strict=True))

    @property
    def signature(self) -> str:
        return f"({', '.join(self.input_types)}) -> {', '.join(self.output_types)}"

    @property
    def largest(self) -> int:
        """The most items and letters in one example."""
        return max(map(_size, zip(self.inputs, self.outputs, strict=True)))


def item_type(kind: str) -> str | None:
    """Return the type of a list's items, or None for another type."""
    return kind[len("list[") : -1] if kind.startswith("list[") else None


def from_rows(rows: Iterable[Row], source: str, like: Examples | None = None) -> Examples:
    """Check the rows and find their types. Held-out examples must be `like` the training ones."""
    types: dict[str, str] = like.types if like else {}
    table: list[dict[str, Any]] = []
    for place, row in rows:
        if len(table) == MOST_EXAMPLES:
            raise DataError(f"{source} has more than the limit of {MOST_EXAMPLES:,} examples.")
        types = types or dict.fromkeys(row, _UNKNOWN)
        if row.keys() != types.keys():
            raise DataError(f"{place}: expected the columns {listing(list(types))}, not {listing(list(row))}.")
        table.append({name: _plain(value, place, name) for name, value in row.items()})
        for name, value in table[-1].items():
            types[name] = _column_type(types[name], value, place, name)
    if not table:
        raise DataError(f"{source} has no examples.")
    inputs, outputs = (like.input_names, like.output_names) if like else _split_columns(list(types), source)
    types = {name: kind.replace(_UNKNOWN, "int") for name, kind in types.items()}
    return Examples(
        inputs,
        outputs,
        tuple(types[name] for name in inputs),
        tuple(types[name] for name in outputs),
        [tuple(row[name] for name in inputs) for row in table],
        [tuple(row[name] for name in outputs) for row in table],
    )


def numbered_row(inputs: Sequence[Any], outputs: Sequence[Any]) -> dict[str, Any]:
    """Name values as PSB does."""
    row = {f"input{number}": value for number, value in enumerate(inputs, 1)}
    return row | {f"output{number}": value for number, value in enumerate(outputs, 1)}


def _split_columns(names: list[str], source: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The outputs are the columns named output, output1 and so on, or else the last."""
    outputs = [name for name in names if name.lower().rstrip("0123456789") == "output"] or names[-1:]
    inputs = [name for name in names if name not in outputs]
    if not inputs:
        raise DataError(f"{source} needs a column for each input, and one for the output, as in input1 and output1.")
    return _in_order(inputs), _in_order(outputs)


def _in_order(names: list[str]) -> tuple[str, ...]:
    """JSON may list PSB's numbered columns in any order."""
    is_numbered = {name.rstrip("0123456789") for name in names} in ({"input"}, {"output"})
    return tuple(sorted(names, key=lambda name: (len(name), name)) if is_numbered else names)


def _plain(value: Any, place: str, name: str, depth: int = 0) -> Any:
    """Return a value in Python's own types, whether it came as a tuple or from numpy."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and depth < DEEPEST_VALUE - 2:
        return [_plain(item, place, name, depth + 1) for item in value]
    if type(value) not in (bool, int, float, str):
        raise DataError(f"{place}: {name} holds {_shown(value)}, which is not a number, a bool, a string or a list.")
    if isinstance(value, int) and not LEAST_INT <= value <= MOST_INT:
        raise DataError(f"{place}: {name} holds an integer that is past the limit of 64 bits.")
    if isinstance(value, float) and not math.isfinite(value):
        raise DataError(f"{place}: {name} holds {value}, and numbers must be finite.")
    return value


def _column_type(so_far: str, value: Any, place: str, name: str) -> str:
    kind = type_of(value)
    if kind is None:
        raise DataError(f"{place}: {name} is a list of mixed types: {_shown(value)}.")
    common = _common_type(so_far, kind)
    if common is None:
        expected = so_far.replace(f"[{_UNKNOWN}]", "")
        raise DataError(f"{place}: {name} holds {_shown(value)}, but it is of type {expected} in the examples before.")
    return common


def type_of(value: Any) -> str | None:
    """Return None for a list of mixed types."""
    if not isinstance(value, list):
        return type(value).__name__
    common: str | None = _UNKNOWN
    for kind in set(map(type_of, value)):
        common = _common_type(common, kind) if common and kind else None
    return common and f"list[{common}]"


def _common_type(first: str, second: str) -> str | None:
    if _UNKNOWN in (first, second) or first == second:
        return second if first == _UNKNOWN else first
    if {first, second} == {"int", "float"}:
        return "float"
    first_item, second_item = item_type(first), item_type(second)
    common = _common_type(first_item, second_item) if first_item and second_item else None
    return common and f"list[{common}]"


def _size(value: Any) -> int:
    if isinstance(value, list | tuple):
        return 1 + sum(map(_size, value))
    return len(value) if isinstance(value, str) else 1


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "..."
