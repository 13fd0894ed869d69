"""Which columns are targets, which are inputs, and which are left out."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind
from sgec.data.naming import ColumnFinder
from sgec.data.source import MAX_CATEGORIES, Cells, Column
from sgec.errors import DataError, SettingsError, listing

_MOST_CATEGORIES = 256  # in a text column that is used without being asked for

_FEW_CATEGORIES = 5  # which a small table may have without repeating each
_FEWEST_NUMBERED_ROWS = 6
_IDENTIFIER_NAME = re.compile(r"(?i:(?:.*[\W_])?(?:id|idx|index|key|row|no|nr)\.?|#|unnamed: 0)|.*[a-z](?:Id|ID)")
_ROW_NUMBERS, _DATES, _EMPTY = "numbers the rows", "dates", "empty"
_UNUSABLE_TEXT = 'text, and the grammar has no condition such as x == "a"'

# Says whether the user's grammar needs a column (True), cannot use it (False), or leaves that open (None).
Wanted = Callable[[Column], bool | None]


@dataclass
class Roles:
    targets: list[Column]
    weight: Column | None
    inputs: list[Column]  # of which those not `asked` for may yet be left out
    asked: set[Column]


def assign_roles(finder: ColumnFinder, target: Any, inputs: Any, ignore: Any, weight: Any, targets: bool) -> Roles:
    """Without `targets`, the table holds inputs alone. `inputs` that start with + are added to the usual ones."""
    ignored = finder.several(ignore, "ignore")
    weights = [] if weight is None else [finder.one(weight, "weight")]
    adds = isinstance(inputs, str) and inputs.startswith("+") and not finder.named(inputs)
    asked = finder.several(inputs[1:] if adds else inputs, "inputs")
    outputs = finder.several(target, "target")
    if targets and not outputs:
        taken = {*ignored, *weights, *asked}
        outputs = [column for column in finder.columns if column not in taken][-1:]
        if not outputs:
            raise DataError(f"{finder.file}: no column is left to be the target. Name it with --target.")
        if outputs[0].kind is Kind.DATE:
            raise DataError(
                f"{finder.file}: the last column, {title(outputs[0])}, holds dates. Name the target with --target."
            )

    parts: dict[Column, str] = {}
    for part, columns in {"a target": outputs, "the weight": weights, "an input": asked, "ignored": ignored}.items():
        for column in columns:
            if parts.setdefault(column, part) != part:
                raise SettingsError(f"The column {title(column)!r} cannot be both {parts[column]} and {part}.")
    usual = [column for column in finder.columns if parts.get(column, "an input") == "an input"]
    chosen = asked if asked and not adds else usual
    if not chosen:
        raise DataError(f"{finder.file}: no column is left to be an input. The table needs inputs and a target.")
    return Roles(outputs, weights[0] if weights else None, chosen, set(asked))


def title(column: Column) -> str:
    """Return what an option calls the column."""
    return column.name or str(column.index)


def dates_to_leave_out(roles: Roles, wanted: Wanted | None) -> dict[Column, str]:
    """These need not be read at all. The first stays if there is no other input."""
    dates = [column for column in roles.inputs if column.kind is Kind.DATE and not _is_asked(column, roles, wanted)]
    return dict.fromkeys(dates[1:] if len(dates) == len(roles.inputs) else dates, _DATES)


def others_to_leave_out(columns: list[Column], cells: Cells, roles: Roles, wanted: Wanted | None) -> dict[Column, str]:
    """Judge inputs that have been read. One that numbers the rows stays if there is no other."""
    reasons = {}
    for at, column in enumerate(columns):
        reason = _why_useless(column, cells.values[:, at], cells.texts[at])
        if not reason and column.kind is Kind.TEXT and wanted and wanted(column) is False:
            reason = _UNUSABLE_TEXT
        if reason and not _is_asked(column, roles, wanted):
            reasons[column] = reason
    numbering = [column for column, reason in reasons.items() if reason == _ROW_NUMBERS]
    if numbering and len(reasons) == len(columns):
        del reasons[numbering[0]]
    return reasons


def _is_asked(column: Column, roles: Roles, wanted: Wanted | None) -> bool:
    return column in roles.asked or (wanted is not None and wanted(column) is True)


def _why_useless(column: Column, values: NDArray[Any], texts: Sequence[Any]) -> str | None:
    if np.isnan(values[0]) and np.isnan(values).all() and not any(column.sample):
        return _EMPTY
    if column.kind is Kind.TEXT:
        present = np.count_nonzero(~np.isnan(values))
        if len(texts) == present > 2 or len(texts) > min(max(present / 2, _FEW_CATEGORIES), _MOST_CATEGORIES):
            count = f"{len(texts):,}" if len(texts) <= MAX_CATEGORIES else f"over {MAX_CATEGORIES:,}"
            return f"{count} different texts"
    if column.kind is Kind.NUMBER and _numbers_the_rows(column.name, values):
        return _ROW_NUMBERS
    return None


def _numbers_the_rows(name: str, values: NDArray[Any]) -> bool:
    """Tell 1, 2, 3, ... under any name, and whole numbers that never repeat under a name such as customer_id."""
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_NUMBERED_ROWS:
        return False
    if values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1 and (np.diff(values) == 1).all():
        return True
    is_whole = bool(_IDENTIFIER_NAME.fullmatch(name)) and (values % 1 == 0).all()
    return bool(is_whole and len(np.unique(values)) == len(values))


def left_out_note(reasons: Mapping[Column, str]) -> str:
    columns = sorted(reasons, key=lambda column: column.index)
    described = listing([f"{title(column)} ({reasons[column]})" for column in columns])
    usable = [column for column in columns if reasons[column] not in (_EMPTY, _UNUSABLE_TEXT)]
    advice = f" To use one, add it: --inputs {shlex.quote('+' + title(usable[0]))}" if usable else ""
    return f"Left out: {described}.{advice}"
