"""What one cell of a table means."""

import csv
import math
import re
from collections.abc import Iterable

BLANKS = " "  # the separator that stands for any run of spaces and tabs
MISSING = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"]
SPREADSHEET_ERROR = r"#[¡¿]?[^\W\d_][\w/]*[!?]|#N/[A-Z]|#NV\b|#{3,}(?=[,;\t]|$)"  # as #DIV/0!, in any language

_PLAIN = re.compile(r"[+-]?(?:\d++[.,]?+\d*+|[.,]\d++)(?:[eEdD][+-]?\d++)?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.'’\s])\d{3}(?:\2\d{3})*+)(?:(?!\2)([.,])(\d++))?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_TYPOGRAPHY = {ord("−"): "-", ord("–"): "-"} | {code + 0xFEE0: chr(code) for code in range(33, 127)}  # full width
_TRUTH = {"true": 1.0, "false": 0.0}
_NO_VALUE = re.compile(rf"|\?|n/?a|[+-]?(?:nan|inf|infinity)|null|{SPREADSHEET_ERROR}", re.IGNORECASE)
_QUANTITY = re.compile(
    r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+ ?[%$€£¥]|-?\d+[.,]\d+ ?[^\d]{1,8}|\(\d[\d.,]*\)|\d+([-/:.])\d+\1\d+.*"
)


class AmbiguousNumber(ValueError):
    """A cell such as 1,234 in a file that does not show which sign is its decimal point."""


def split(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        line = " ".join(line.split())
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    return [cell.strip() for cell in cells]


def number(cell: str, decimal: str | None) -> float:
    """Return the cell's value, or NaN. `decimal` is the file's decimal point, if known."""
    cell = cell.strip(' \t\xa0"')
    cell = cell if cell.isascii() else cell.translate(_TYPOGRAPHY)
    if either := _EITHER_WAY.fullmatch(cell):
        if (either[1], decimal) in ((",", None), (".", ",")):
            raise AmbiguousNumber(cell)
        if (either[1], decimal) == (",", "."):
            return float(cell.replace(",", ""))
    if _PLAIN.fullmatch(cell):
        return float(cell.replace(",", ".").lower().replace("d", "e"))
    if grouped := _GROUPED.fullmatch(cell):
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[4] or 0}")
    return _TRUTH.get(cell.lower(), math.nan)


def is_number(cell: str) -> bool:
    return not math.isnan(number(cell, "."))


def is_missing(cell: str) -> bool:
    return bool(_NO_VALUE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def is_label(cell: str) -> bool:
    """Tell whether a cell can name a class. Dates, and quantities such as $5 and 1.5 kg, cannot."""
    return cell.lower() in _TRUTH or (is_word(cell) and not _QUANTITY.fullmatch(cell))


def decimal_point(cells: Iterable[str]) -> str | None:
    """Return the decimal point that the cells show, or None if they could mean either."""
    shown = set()
    for cell in cells:
        cell = cell.translate(_TYPOGRAPHY)
        if _EITHER_WAY.fullmatch(cell):
            continue
        if _PLAIN.fullmatch(cell):
            shown |= {".", ","} & set(cell)
        elif grouped := _GROUPED.fullmatch(cell):
            shown.add(grouped[3] or {",": ".", ".": ","}.get(grouped[2], ""))
    return "," if "," in shown else "." if "." in shown else None
