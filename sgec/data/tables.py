"""Tables of inputs and targets, as people have them.

opening.py   a file or a DataFrame  -> a Source, with its columns' names and kinds
roles.py     the options            -> which columns are inputs, targets and weights
rows.py      those columns          -> Cells: numbers, with NaN for each gap (frames.py, for typed columns)
gaps.py      Cells                  -> the complete rows, or an error that counts the others
coding.py    those rows             -> a Schema, and categories, classes and dates as it codes them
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
from sgec.data.roles import Roles, Wanted, assign_roles, dates_to_leave_out, left_out_note, others_to_leave_out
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
        return _read_training_table(source, roles, drop_missing, wanted)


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


def _read_training_table(source: Source, roles: Roles, drop: bool, wanted: Wanted | None) -> Table:
    reasons = dates_to_leave_out(roles, wanted)
    candidates = [column for column in roles.inputs if column not in reasons]
    kinds = {column: column.kind for column in candidates}
    kinds |= {column: Kind.TEXT if column.kind is Kind.TRUTH else column.kind for column in roles.targets}
    kinds |= {roles.weight: Kind.NUMBER} if roles.weight else {}
    columns = [as_read(column, kind, _place(source, column)) for column, kind in kinds.items()]
    cells = source.read(columns)
    _log_notes(source)

    reasons |= others_to_leave_out(candidates, cells, roles, wanted)
    inputs = [at for at, column in enumerate(candidates) if column not in reasons]
    if not inputs:
        raise DataError(f"{source.name}: no column can be an input. {left_out_note(reasons)}")
    if reasons:
        log.warning("%s", left_out_note(reasons))
    used = {at: columns[at] for at in [*inputs, *range(len(candidates), len(columns))]}
    complete = _complete_rows(cells, used, inputs, drop, source)
    schema = _describe_columns(source, cells, used, complete, len(inputs), len(roles.targets))
    return _table(cells, used, complete, schema, source)


def _describe_columns(
    source: Source, cells: Cells, used: dict[int, Column], complete: Any, inputs: int, targets: int
) -> Schema:
    """`used` holds so many inputs, then so many targets, and perhaps the weights."""
    positions = {column.index: position for position, column in enumerate(source.columns)}
    unnamed = [f"x{number}" for number in range(inputs)]
    unnamed += ["y"] if targets == 1 else [f"y{number}" for number in range(targets)]
    unnamed += ["weight"]
    variables = []
    for number, (at, column) in enumerate(used.items()):
        values = cells.values[:, at] if complete is None else cells.values[complete, at]
        name, position, place = column.name or unnamed[number], positions[column.index], _place(source, column)
        variables.append(describe(column, name, position, values, cells.texts[at], number >= inputs, place))
    return Schema(
        inputs=tuple(variables[:inputs]),
        targets=tuple(variables[inputs : inputs + targets]),
        width=len(source.columns),
        has_header=any(column.name for column in source.columns),
        weight=variables[-1] if len(variables) > inputs + targets else None,
    )


def _log_notes(source: Source) -> None:
    for note in source.notes:
        log.warning("%s: %s", source.name, note)


def _read_test_table(data: Any, schema: Schema, drop: bool, first_row: str | None) -> Table:
    with open_table(data, "test", first_row, schema.names) as source:
        variables = [*schema.inputs, *schema.targets]
        finder = ColumnFinder(source)
        if schema.weight and (not finder.matches_by_name(schema) or finder.named(schema.weight.name)):
            variables.append(schema.weight)
        columns = _columns_like(source, schema, variables)
        cells = source.read(columns)
    _log_notes(source)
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
    return f"{source.name}, column {column.index + 1}" + (f" ({column.name})" if column.name else "")
