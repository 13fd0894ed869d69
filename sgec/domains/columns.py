"""The names of a table's input columns, and matching further rows to them."""

from collections.abc import Sequence
from typing import Any

from sgec.errors import DataError


def column_names(x: Any, names: Sequence[str] | None, count: int) -> tuple[tuple[str, ...], bool]:
    """Return the names that were given, or a DataFrame's, or x0, x1, ...; and whether they are the user's own."""
    names = _names_in(x) if names is None else names
    if names is None:
        return tuple(f"x{i}" for i in range(count)), False
    if len(names) != count:
        raise DataError(f"There are {len(names)} names for {count} columns.")
    return tuple(map(str, names)), True


def by_name(x: Any, names: tuple[str, ...], what: str) -> Any:
    """Return a DataFrame's columns of these names, in their order. Rows without names are left as they are."""
    found = _names_in(x)
    if not found or tuple(found) == names:
        return x
    for name in names:
        if found.count(name) != 1:
            raise DataError(f"{what} needs one column named {name!r}, and has {found.count(name)}.")
    return x[list(names)]


def _names_in(x: Any) -> list[str] | None:
    """Return a DataFrame's column names."""
    names = list(getattr(x, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None
