"""Tables of inputs and targets, as people have them.

file or DataFrame -> Source -> Roles -> Cells -> complete rows -> Table
                 opening.py  roles.py  rows.py    gaps.py      coding.py
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind
from sgec.data.coding import as_read, describe, encode_input, encode_target
from sgec.data.gaps import complete_rows, select
from sgec.data.naming import ColumnFinder
from sgec.data.opening import open_table
from sgec.data.roles import (
    DATES,
    ROW_NUMBERS,
    UNUSABLE_TEXT,
    Roles,
    Wanted,
    assign_roles,
    left_out_note,
    reason_to_leave_out,
    title,
)
from sgec.data.schema import Schema, Variable
from sgec.data.source import Cells, Column, Source
from sgec.errors import DataError

log = logging.getLogger("sgec")


@dataclass(frozen=True, eq=False)
class Table:
    x: NDArray[Any]  # rows by inputs; a text is its code in `schema.categories`
    y: NDArray[Any]  # a value for each row, or rows by targets; a class is its position in `labels`
    schema: Schema
    weights: NDArray[Any] | None = None
    dropped: int = 0  # rows left out for a missing or unreadable cell

    @property
    def names(self) -> tuple[str, ...]:
        """The inputs' names; x0, x1, ... without a header."""
        return self.schema.names

    @property
    def target_name(self) -> str:
        return self.schema.targets[0].name

    @property
    def labels(self) -> tuple[Any, ...] | None:
        """The sorted classes of a text target."""
        return self.schema.targets[0].values or None


def read_table(
    path: Any,
    *,
    target: Any = None,
    inputs: Any = None,
    ignore: Any = None,
    weight: str | int | None = None,
    drop_missing: bool = False,
    first_row: str | None = None,
    like: Table | None = None,
    wanted: Wanted | None = None,
    has_target: bool = True,
) -> Table:
    """Read a file or a DataFrame. Columns go by name or by position from 0; the target is by default the last.

    `like` is the training table when this is a test table: the result has its columns, categories and classes.
    """
    if like:
        return _read_test_table(path, like.schema, drop_missing, first_row)
    with open_table(path, "data" if has_target else "x", first_row) as source:
        roles = assign_roles(ColumnFinder(source), target, inputs, ignore, weight, has_target)
        return _read_training_table(source, roles, drop_missing, wanted, target is not None)


def read_inputs(
    data: Any, schema: Schema, needed: Collection[int] | None = None, first_row: str | None = None, what: str = "x"
) -> tuple[NDArray[Any], str | None]:
    """Read the inputs of further rows, with NaN for each missing cell. Also return a message on the first such cell.

    Only the inputs at the positions `needed` have to be there; the others are filled with 0.
    """
    places = sorted(range(len(schema.inputs)) if needed is None else needed)
    variables = [schema.inputs[place] for place in places]
    with open_table(data, what, first_row, schema.names) as source:
        columns = _columns_like(source, schema, variables)
        # With no column to read, there are still rows to count.
        cells = source.read(columns or [as_read(source.columns[0], Kind.TEXT, "")], keep_empty_rows=True)
    for at, variable in enumerate(variables):
        encode_input(cells.values[:, at], cells.texts[at], variable, schema.categories, source.name)
    x = cells.values
    if len(places) < len(schema.inputs):
        x = np.zeros((len(cells.values), len(schema.inputs)))
        x[:, places] = cells.values[:, : len(places)]
    return x, min(cells.faults.values()).message if cells.faults and columns else None


def read_complete_inputs(data: Any, schema: Schema, what: str) -> NDArray[Any]:
    """Read the inputs of further rows, in which no cell may be missing."""
    x, fault = read_inputs(data, schema, what=what)
    if fault:
        raise DataError(fault)
    return x


def _read_training_table(source: Source, roles: Roles, drop: bool, wanted: Wanted | None, named_target: bool) -> Table:
    def is_asked(column: Column) -> bool:
        return column in roles.asked or (wanted is not None and wanted(column) is True)

    if not named_target and roles.targets and roles.targets[0].kind is Kind.DATE:
        raise DataError(
            f"{_place(source, roles.targets[0])}: the last column holds dates. Name the target with --target."
        )
    reasons = {column: DATES for column in roles.inputs if column.kind is Kind.DATE and not is_asked(column)}
    if len(reasons) == len(roles.inputs):
        del reasons[roles.inputs[0]]
    candidates = [column for column in roles.inputs if column not in reasons]
    original = [*candidates, *roles.targets, *filter(None, [roles.weight])]
    kinds = [column.kind for column in candidates]
    kinds += [Kind.TEXT if column.kind is Kind.TRUTH else column.kind for column in roles.targets]
    kinds += [Kind.NUMBER] if roles.weight else []
    columns = [as_read(column, kind, _place(source, column)) for column, kind in zip(original, kinds, strict=True)]
    cells = source.read(columns)

    for at, column in enumerate(candidates):
        reason = reason_to_leave_out(column, cells.values[:, at], cells.texts[at])
        if not reason and column.kind is Kind.TEXT and wanted and wanted(column) is False:
            reason = UNUSABLE_TEXT
        if reason and not is_asked(column):
            reasons[column] = reason
    _keep_an_input(candidates, reasons, source.name)
    for note in [*(f"{source.name}: {note}" for note in source.notes), *([left_out_note(reasons)] if reasons else [])]:
        log.warning("%s", note)
    inputs = [at for at, column in enumerate(candidates) if column not in reasons]
    targets = list(range(len(candidates), len(candidates) + len(roles.targets)))
    used = {at: columns[at] for at in [*inputs, *range(len(candidates), len(columns))]}
    complete = _complete_rows(cells, used, inputs, drop, source)

    positions = {column.index: position for position, column in enumerate(source.columns)}
    fallback_names = [f"x{number}" for number in range(len(inputs))]
    fallback_names += ["y"] if len(targets) == 1 else [f"y{number}" for number in range(len(targets))]
    variables = []
    for (at, column), fallback in zip(used.items(), [*fallback_names, "weight"], strict=False):
        values = cells.values[:, at] if complete is None else cells.values[complete, at]
        name, position = column.name or fallback, positions[column.index]
        variables.append(
            describe(column, name, position, values, cells.texts[at], at in targets, _place(source, column))
        )
    schema = Schema(
        inputs=tuple(variables[: len(inputs)]),
        targets=tuple(variables[len(inputs) : len(inputs) + len(targets)]),
        width=len(source.columns),
        has_header=any(column.name for column in source.columns),
        weight=variables[-1] if roles.weight else None,
    )
    return _table(cells, used, complete, schema, source)


def _keep_an_input(candidates: list[Column], reasons: dict[Column, str], file: str) -> None:
    """A column that numbers the rows stays if it is the only input."""
    if all(column in reasons for column in candidates):
        numbering = [column for column in candidates if reasons[column] == ROW_NUMBERS]
        if not numbering:
            raise DataError(f"{file}: no column can be an input. {left_out_note(reasons)}")
        del reasons[numbering[0]]


def _read_test_table(data: Any, schema: Schema, drop: bool, first_row: str | None) -> Table:
    with open_table(data, "test", first_row, schema.names) as source:
        variables = [*schema.inputs, *schema.targets]
        finder = ColumnFinder(source)
        if schema.weight and (not (finder.is_named and schema.has_header) or finder.named(schema.weight.name)):
            variables.append(schema.weight)
        columns = _columns_like(source, schema, variables)
        cells = source.read(columns)
    for note in source.notes:
        log.warning("%s: %s", source.name, note)
    used = dict(enumerate(columns))
    complete = _complete_rows(cells, used, range(len(schema.inputs)), drop, source)
    return _table(cells, used, complete, schema, source)


def _columns_like(source: Source, schema: Schema, variables: Sequence[Variable]) -> list[Column]:
    columns = ColumnFinder(source).like(schema, variables)
    return [
        as_read(column, variable.kind, _place(source, column), variable.date_format)
        for column, variable in zip(columns, variables, strict=True)
    ]


def _complete_rows(
    cells: Cells, used: dict[int, Column], inputs: Sequence[int], drop: bool, source: Source
) -> NDArray[np.bool_] | None:
    complete, note = complete_rows(cells, used, inputs, drop, source.name)
    if note:
        log.warning("%s", note)
    return complete


def _table(cells: Cells, used: dict[int, Column], complete: Any, schema: Schema, source: Source) -> Table:
    """Assemble a table from the `used` columns of the cells: the inputs, the targets, and perhaps the weights."""
    places, count = list(used), len(schema.inputs)
    rows = slice(None) if complete is None else np.flatnonzero(complete)
    others = cells.values.take(places[count:], axis=1)[rows]
    x = select(cells.values, complete, places[:count])
    for at, variable in enumerate(schema.inputs):
        encode_input(x[:, at], cells.texts[places[at]], variable, schema.categories, source.name)
    for at, variable in enumerate(schema.targets):
        place = places[count + at]
        encode_target(others[:, at], cells.texts[place], variable, _place(source, used[place]))
    y = others[:, 0] if len(schema.targets) == 1 else others[:, : len(schema.targets)]
    weights = others[:, -1].copy() if others.shape[1] > len(schema.targets) else None
    return Table(x, np.ascontiguousarray(y), schema, weights, 0 if complete is None else len(complete) - len(x))


def _place(source: Source, column: Column) -> str:
    return f"{source.name}, column {column.index + 1}" + (f" ({title(column)})" if column.name else "")
