"""What one cell of a table means, and what kind of column some cells make."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import StrEnum

from sgec.data.dates import looks_like_date

BLANKS = " "  # the separator that stands for any run of spaces and tabs
MISSING = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"]
SPREADSHEET_ERROR = r"#[¡¿]?[^\W\d_][\w/]*[!?]|#N/[A-Z]|#NV\b|#{3,}(?=[,;\t]|$)"  # as #DIV/0!, in any language

# A possessive repeat takes an atomic group: before 3.11.5, Python may match too much with a plain one.
_PLAIN = re.compile(r"[+-]?(?:\d++[.,]?+\d*+|[.,]\d++)(?:[eEdD][+-]?\d++)?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.'’\s])\d{3}(?>\2\d{3})*+)(?:(?!\2)([.,])(\d++))?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_TYPOGRAPHY = {ord("−"): "-", ord("–"): "-"} | {code + 0xFEE0: chr(code) for code in range(33, 127)}  # full width
_TRUTH = {"true": 1.0, "false": 0.0}
_NO_VALUE = re.compile(rf"|\?|n/?a|[+-]?(?:nan|inf|infinity)|null|{SPREADSHEET_ERROR}", re.IGNORECASE)
_QUANTITY = re.compile(r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+ ?[%$€£¥]|-?\d+[.,]\d+ ?[^\d]{1,8}|\(\d[\d.,]*\)")
_SIMPLE_NUMBERS = re.compile(r"(?>-?+\d++(?>\.\d++)?+(?>e[+-]\d++)?+\n)*+")
_KIND_SAMPLE = 200  # cells
_MANY_LABELS = 10  # different ones among numbers are codes such as A/5, and no longer slips


class Kind(StrEnum):
    NUMBER = "number"
    TRUTH = "truth"  # true and false: numbers in an input, and classes in a target
    TEXT = "text"
    DATE = "date"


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
    return are_simple_numbers([cell]) or not math.isnan(number(cell, "."))


def are_simple_numbers(cells: Iterable[str]) -> bool:
    """Tell at one go whether all the cells are written as programs write numbers, which most are."""
    return bool(_SIMPLE_NUMBERS.fullmatch("\n".join(cells) + "\n"))


def is_missing(cell: str) -> bool:
    return bool(_NO_VALUE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def kind_of(cells: Sequence[str]) -> Kind:
    """Return the kind of most of a column's cells. Quantities such as $5 and 1.5 kg are numbers written wrongly."""
    if are_simple_numbers(cells):
        return Kind.NUMBER
    present = [cell for cell in cells if not is_missing(cell)]
    present = present[:: 1 + len(present) // _KIND_SAMPLE]
    if 2 * sum(cell.lower() in _TRUTH for cell in present) > len(present):
        return Kind.TRUTH if all(map(is_number, present)) else Kind.TEXT
    words = [cell for cell in present if not is_number(cell)]
    if 2 * sum(map(looks_like_date, words)) > len(present):
        return Kind.DATE
    labels = [cell for cell in words if not _QUANTITY.fullmatch(cell)]
    if 2 * len(labels) > len(present) or len(set(labels)) >= _MANY_LABELS:
        return Kind.TEXT
    return Kind.NUMBER


def plain_text(cell: str) -> str:
    """Return a category's name without what no reader sees: outer quotes, extra blanks and decomposed accents."""
    text = " ".join(unicodedata.normalize("NFC", cell).split()).strip("\0")
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1] if is_quoted else text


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
