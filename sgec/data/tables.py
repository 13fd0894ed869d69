"""Tables of inputs and a target, as people save them."""

import csv
import os
import re
import unicodedata
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from sgec.data.layout import Column, Layout, find_layout
from sgec.errors import DataError, listing, suggestion
from sgec.files import FilePath, decode, open_bytes


@dataclass(frozen=True, eq=False)
class Table:
    x: NDArray[np.float64]  # rows by input columns
    y: NDArray[np.float64]
    names: tuple[str, ...]  # of the inputs; x0, x1, ... without a header
    target_name: str
    labels: tuple[str, ...] | None = None  # the sorted classes of a text target; y then holds their indices
    dropped: int = 0  # rows left out for a missing or non-numeric cell
    target_position: int = -1  # among the file's columns
    has_header: bool = True


def read_table(
    path: FilePath, *, target: str | int | None = None, drop_missing: bool = False, like: Table | None = None
) -> Table:
    """Read a table. `target` is a column's name or its position from 0; by default it is the last.

    `like` is the training table when this is a test file: the result has its columns and its labels.
    """
    from sgec.data.rows import RowReader, blocks  # imports pyarrow

    file = os.fspath(path)
    with open_bytes(path) as stream:
        stream_blocks = blocks(stream, file)
        first = next(stream_blocks)
        try:
            layout = find_layout(decode(first.data, file), file)
            columns = _columns_like(like, layout, file) if like else _columns(target, layout, file)
            labelled = like.labels is not None if like else columns[-1].is_text
            reader = RowReader(layout, columns, labelled, drop_missing, file)
            x, y = np.empty((0, len(columns) - 1)), np.empty(0)
            for block in chain([first], stream_blocks):
                values = reader.read(block)
                # Growing in place, unlike joining the blocks at the end, never holds the table twice.
                x.resize((reader.kept, x.shape[1]), refcheck=False)
                y.resize(reader.kept, refcheck=False)
                x[len(x) - len(values) :], y[len(y) - len(values) :] = values[:, :-1], values[:, -1]
        except csv.Error as cause:
            raise DataError(f"{file}: this is not a table: {cause}.") from None
    if not len(y):
        raise DataError(f"{file}: no rows are left: all {reader.dropped} have a missing or non-numeric cell.")

    *inputs, output = columns
    names = like.names if like else tuple(column.name or f"x{index}" for index, column in enumerate(inputs))
    target_name = like.target_name if like else output.name or "y"
    labels = None
    if labelled:
        labels, y = _classes(list(reader.labels), y, like, f"{file}, column {output.index + 1} ({target_name})")
    return Table(x, y, names, target_name, labels, reader.dropped, layout.columns.index(output), layout.named)


def _columns(target: str | int | None, layout: Layout, file: str) -> list[Column]:
    """Return the inputs, then the target."""
    columns = list(layout.columns)
    if len(columns) < 2:
        raise DataError(f"{file}: the table has one column. It needs inputs and a target.")
    if isinstance(target, str):
        if found := _named(target, layout, file):
            target = columns.index(found)
        elif not re.fullmatch(r"\s*-?\d{1,9}\s*", target):
            raise DataError(f"{file}: no column is named {target!r}.{_choices(target, layout)}")
    position = -1 if target is None else int(target)
    if not -len(columns) <= position < len(columns):
        raise DataError(f"{file}: there is no column {position}. Positions run from 0 to {len(columns) - 1}.")
    columns.append(columns.pop(position))
    return columns


def _columns_like(like: Table, layout: Layout, file: str) -> list[Column]:
    wanted = [*like.names, like.target_name]
    if len(layout.columns) == len(wanted):
        in_order = _columns(like.target_position, layout, file)
        if not (like.has_header and layout.named) or [column.name for column in in_order] == wanted:
            return in_order
    elif not (like.has_header and layout.named):
        raise DataError(f"{file}: the table has {len(layout.columns)} columns, the training table {len(wanted)}.")
    columns = []
    for name in wanted:
        found = _named(name, layout, file)
        if found is None or found in columns:
            raise DataError(f"{file}: the training table's column {name!r} is missing.{_choices(name, layout)}")
        columns.append(found)
    return columns


def _named(name: str, layout: Layout, file: str) -> Column | None:
    """Find a column by its exact name, or else regardless of case."""
    name = " ".join(name.split())
    found = [column for column in layout.columns if column.name == name]
    found = found or [column for column in layout.columns if column.name.casefold() == name.casefold()]
    if name and len(found) > 1:
        raise DataError(f"{file}: columns {found[0].index + 1} and {found[1].index + 1} are both named {name!r}.")
    return found[0] if name and found else None


def _choices(name: str, layout: Layout) -> str:
    if not layout.named:
        return f" The table has no header: give a position from 0 to {len(layout.columns) - 1}."
    names = [column.name for column in layout.columns]
    return f"{suggestion(name, names, '{!r}')} The columns are {listing(names, 30)}."


def _classes(
    seen: list[str], codes: NDArray[np.float64], like: Table | None, place: str
) -> tuple[tuple[str, ...], NDArray[np.float64]]:
    """Turn codes, which index `seen`, into indices of the sorted labels."""
    used, rows = np.unique(codes, return_inverse=True)
    found = [seen[int(code)] for code in used]
    labels = like.labels if like and like.labels else tuple(sorted(found))
    if not like and len(labels) > max(30, len(codes) // 2):
        raise DataError(
            f"{place}: the target is text with {len(labels):,} different values, such as {labels[0]!r}, "
            "so it holds neither numbers nor classes. Name the target with --target."
        )
    if not like and len(labels) == 1:
        raise DataError(f"{place}: the target is {labels[0]!r} in every row. Name the target with --target.")
    index: dict[str, int] = {}
    for position, label in enumerate(labels):
        if index.setdefault(_folded(label), position) != position:
            other = labels[index[_folded(label)]]
            raise DataError(f"{place}: the classes {other!r} and {label!r} look like one. Spell them alike.")
    for label in found:
        if _folded(label) not in index:
            raise DataError(f"{place}: the class {label!r} is not in the training table.{suggestion(label, labels)}")
    return labels, np.array([index[_folded(label)] for label in found], np.float64)[rows]


def _folded(label: str) -> str:
    """Ignore case and a full stop, except that a and A can be two classes of letter."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".") if len(label) > 1 else label
