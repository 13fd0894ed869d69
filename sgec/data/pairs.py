"""A run's data and test data, each of which is a table or a pair (x, y)."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind
from sgec.data.frames import is_frame
from sgec.data.roles import Wanted
from sgec.data.schema import Schema, Variable
from sgec.data.tables import Table, read_complete_inputs, read_table
from sgec.errors import DataError, SettingsError


def read_data(
    data: Any,
    test: Any,
    *,
    target: Any,
    inputs: Any,
    ignore: Any,
    weight: Any,
    drop_missing: bool,
    first_row: str | None,
    wanted: Wanted | None,
) -> tuple[Table, Table | None]:
    """`weight` is a column, or a number for each row."""
    is_column = weight is None or isinstance(weight, str | int)
    choices = {"inputs": inputs, "ignore": ignore, "weight": weight if is_column else None, "wanted": wanted}
    if _is_table(data):
        table = read_table(data, target=target, drop_missing=drop_missing, first_row=first_row, **choices)
    elif _is_pair(data) and target is None and not drop_missing and not first_row:
        table = _from_pair(data[0], data[1], choices)
    else:
        raise SettingsError(
            "data is a file or a DataFrame; or a pair (x, y), without target, drop_missing and first_row."
        )
    if not is_column:
        table = replace(table, weights=weight)

    if test is None:
        return table, None
    if _is_pair(test):
        return table, _test_pair(test[0], test[1], table.schema)
    if not (_is_table(test) and _is_table(data)):
        raise SettingsError("test must be of the same kind as data, or a pair (x, y).")
    return table, read_table(test, drop_missing=drop_missing, first_row=first_row, like=table)


def _is_table(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or is_frame(data)


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple | list) and len(data) == 2


def _from_pair(x: Any, y: Any, choices: dict[str, Any]) -> Table:
    """An array of numbers is used as it stands, without a copy; the problem checks its values."""
    rows = None if any(choices[name] is not None for name in ("inputs", "ignore", "weight")) else _numbers(x)
    if rows is None:
        table = read_table(x, has_target=False, **choices)
    else:
        schema = Schema.of_numbers(tuple(f"x{column}" for column in range(rows.shape[1])), has_header=False)
        table = Table(rows, np.empty(0), replace(schema, width=rows.shape[1]))

    names, columns = _target_columns(y)
    targets: list[Variable] = []
    for name, values in zip(names, columns, strict=True):
        labels = tuple(np.unique(values).tolist()) if _is_text(values) else ()
        position = table.schema.width + len(targets)
        targets.append(Variable(name, position, Kind.TEXT if labels else Kind.NUMBER, labels))
    schema = replace(table.schema, targets=tuple(targets), width=table.schema.width + len(targets))
    return replace(table, y=_encoded(columns, schema, "y"), schema=schema)


def _test_pair(x: Any, y: Any, schema: Schema) -> Table:
    rows = _numbers(x) if all(variable.kind is Kind.NUMBER for variable in schema.inputs) else None
    if rows is None or rows.shape[1] != len(schema.inputs):
        rows = read_complete_inputs(x, schema, "The test data's x")
    return Table(rows, _encoded(_target_columns(y)[1], schema, "The test data's y"), schema)


def _numbers(x: Any) -> NDArray[Any] | None:
    """Return rows by columns if `x` holds only numbers, and has no names."""
    try:
        rows = None if is_frame(x) else np.asanyarray(x)
    except ValueError:
        raise DataError("The rows of x and of y must each have one length.") from None
    if rows is None or rows.dtype.kind in "OUSM":
        return None
    if rows.ndim not in (1, 2) or not rows.size:
        raise DataError(f"x must be rows by columns, and not empty. Its shape is {rows.shape}.")
    return rows[:, None] if rows.ndim == 1 else rows


def _target_columns(y: Any) -> tuple[list[str], list[NDArray[Any]]]:
    if is_frame(y):
        names = [name if isinstance(name, str) else f"y{name}" for name in y.columns]
        return names, [np.asarray(y[name]) for name in y.columns]
    try:
        values = np.asanyarray(y)
    except ValueError:
        raise DataError("The rows of x and of y must each have one length.") from None
    if values.ndim not in (1, 2) or not values.size:
        raise DataError(f"y must have a value for each row, or be rows by targets. Its shape is {values.shape}.")
    if values.ndim == 1 or values.shape[1] == 1:
        name = getattr(y, "name", None)
        return [name if isinstance(name, str) and name else "y"], [values.reshape(-1)]
    return [f"y{column}" for column in range(values.shape[1])], list(values.T)


def _is_text(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "US" or (values.dtype.kind == "O" and all(isinstance(each, str) for each in values))


def _encoded(columns: list[NDArray[Any]], schema: Schema, what: str) -> NDArray[Any]:
    """Return the targets' values, with each class as its position. Positions may be given in the classes' place."""
    if len(columns) != len(schema.targets):
        raise DataError(f"{what} has {len(columns)} targets, and the training data {len(schema.targets)}.")
    encoded = []
    for values, target in zip(columns, schema.targets, strict=True):
        if target.values and (_is_text(values) or not isinstance(target.values[0], str)):
            found, rows = np.unique(values, return_inverse=True)
            if strangers := [label for label in found.tolist() if label not in target.values]:
                raise DataError(
                    f"{what} has the class {strangers[0]!r}, which is not among {list(target.values[:20])}."
                )
            values = np.array([target.values.index(label) for label in found.tolist()], np.float64)[rows]
        encoded.append(values)
    return encoded[0] if len(encoded) == 1 else np.column_stack(encoded)
