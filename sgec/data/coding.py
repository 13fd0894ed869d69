"""From the cells of a column to what a model sees: categories' codes, classes' positions, and days."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind
from sgec.data.dates import date_format, day_of, days
from sgec.data.schema import Variable
from sgec.data.source import MAX_CATEGORIES, Column
from sgec.errors import DataError, counted, listing, suggestion

UNSEEN = -1  # the code of a category that training never saw, as in expressions/evaluation.py
_LONGEST_CODE = 2  # characters
_FEW_CLASSES = 30  # which a target may have even if most rows have their own

log = logging.getLogger("sgec")


def as_read(column: Column, kind: Kind, place: str, usual_format: str | None = None) -> Column:
    """Return the column as it is to be read: of this kind, and for dates in the format that its cells show."""
    if kind is Kind.DATE:
        return replace(column, kind=kind, date_format=date_format(column.sample, place, usual_format))
    return column if kind is column.kind else replace(column, kind=kind)


def describe(
    column: Column, name: str, position: int, values: NDArray[Any], texts: Sequence[Any], is_target: bool, place: str
) -> Variable:
    """Describe a training column from the rows that are kept."""
    if column.kind is Kind.DATE:
        origin = day_of(float(values.min()))
        log.warning("%s is taken as a number: the days since %s.", name, origin)
        return Variable(name, position, Kind.DATE, origin=origin, date_format=column.date_format)
    if column.kind is not Kind.TEXT:
        return Variable(name, position)
    counts = np.bincount(values.astype(np.intp))
    seen = [texts[code] for code in np.argsort(-counts, kind="stable").tolist() if counts[code]]  # commonest first
    if is_target:
        return Variable(name, position, Kind.TEXT, _classes(seen, len(values), place))
    if len(texts) > MAX_CATEGORIES:
        raise DataError(f"{place}: there are more different texts than the limit of {MAX_CATEGORIES:,}.")
    usual: dict[str, str] = {}
    respelt = [text for text in map(category_name, seen) if usual.setdefault(_category_key(text), text) != text]
    if respelt:
        pairs = [f"{text!r} as {usual[_category_key(text)]!r}" for text in respelt]
        log.warning("%s: taking %s.", place, listing(pairs, 5))
    return Variable(name, position, Kind.TEXT, tuple(sorted(usual.values())))


def _category_key(text: str) -> str:
    """Male and MALE are one category. In a short code such as Aa or CO, case has a meaning."""
    return _folded(text) if len(text) > _LONGEST_CODE or text.lower() == "no" else text


def category_name(cell: Any) -> str:
    """A category of numbers has one name, whether its column holds 1 or 1.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def encode_input(
    values: NDArray[Any], texts: Sequence[Any], variable: Variable, codes: dict[str, int], file: str
) -> None:
    """Rewrite a column in place. Missing cells stay NaN."""
    if variable.origin:
        values -= days(variable.origin)
    if variable.kind is not Kind.TEXT:
        return
    known, names = {_category_key(text): codes[text] for text in variable.values}, list(map(category_name, texts))
    meanings = [known.get(_category_key(name), UNSEEN) for name in names]
    counts = _recode(values, meanings)
    unseen = {
        name: count for name, count, code in zip(names, counts, meanings, strict=True) if count and code == UNSEEN
    }
    if unseen:
        log.warning(
            "%s: in %s, %s is a category that training never saw (%s). Every condition on it is false there.",
            file,
            counted(sum(unseen.values()), "row"),
            variable.name,
            listing([repr(name[:40]) for name in unseen], 5),
        )


def encode_target(values: NDArray[Any], texts: Sequence[Any], variable: Variable, place: str) -> None:
    """Rewrite a target in place; a class becomes its position among the training classes."""
    if variable.origin:
        values -= days(variable.origin)
    if variable.kind is not Kind.TEXT:
        return
    positions = {_folded(label): position for position, label in enumerate(variable.values)}
    counts = _recode(values, [positions.get(_folded(text), UNSEEN) for text in texts])
    strangers = [text for text, count in zip(texts, counts, strict=True) if count and _folded(text) not in positions]
    if strangers:
        hint = suggestion(str(strangers[0]), map(str, variable.values))
        raise DataError(f"{place}: the class {strangers[0]!r} is not in the training table.{hint}")


def _recode(values: NDArray[Any], meanings: list[int]) -> list[int]:
    """Replace each code by its meaning, and return how many rows had each."""
    codes = np.nan_to_num(values, nan=len(meanings)).astype(np.intp)
    values[:] = np.array([*meanings, np.nan])[codes]
    return np.bincount(codes, minlength=len(meanings))[: len(meanings)].tolist()


def _classes(seen: list[Any], rows: int, place: str) -> tuple[Any, ...]:
    labels = tuple(sorted(seen, key=lambda label: (isinstance(label, str), label)))
    if len(labels) > min(max(_FEW_CLASSES, rows // 2), MAX_CATEGORIES):
        raise DataError(
            f"{place}: the target is text with {len(labels):,} different values, such as {labels[0]!r}, "
            "so it holds neither numbers nor classes. Name the target with --target."
        )
    if len(labels) == 1:
        raise DataError(f"{place}: the target is {labels[0]!r} in every row. Name the target with --target.")
    if pair := _lookalikes(labels):
        raise DataError(f"{place}: the classes {pair[0]!r} and {pair[1]!r} look like one. Spell them alike.")
    return labels


def _lookalikes(labels: Sequence[Any]) -> tuple[Any, Any] | None:
    first: dict[str, Any] = {}
    for label in labels:
        if first.setdefault(_folded(label), label) != label:
            return first[_folded(label)], label
    return None


def _folded(label: Any) -> str:
    """Ignore case and a full stop, except that a and A can be two classes of letter."""
    text = category_name(label)
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") if len(text) > 1 else text
