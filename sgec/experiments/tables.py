"""Rows of values, as CSV and as Markdown."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sgec.evolution.checkpoint import replacing
from sgec.files import FilePath

Row = dict[str, Any]

TABLES = ("runs", "generations", "summary", "comparisons")


def write_csv(path: FilePath, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> None:
    """Write a table whole or not at all. With `columns`, the rows are never held in memory."""
    if columns is None:
        rows = list(rows)
        columns = columns_of(rows)
    with replacing(Path(path)) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
        text.detach()


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    return list({name: None for row in rows for name, value in row.items() if not isinstance(value, list)})


def _cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run some text as a formula
        return "'" + value if value and (value[0] in "=+-@'" or value[0].isspace()) else value
    return None if value != value else value


def markdown(rows: Sequence[Mapping[str, Any]]) -> str:
    """Return a table that also reads well in a terminal. Empty columns are left out."""
    columns = [[name.replace("_", " "), *(shown(row.get(name)) for row in rows)] for name in columns_of(rows)]
    columns = [column for column in columns if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = [" | ".join(map(str.ljust, cells, widths)) for cells in zip(*columns, strict=True)]
    lines.insert(1, " | ".join("-" * width for width in widths))
    return "\n".join(f"| {line} |" for line in lines)


def shown(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return " ".join(str(value).split()).replace("|", "\\|").replace("<", "\\<")
