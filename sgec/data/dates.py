"""Dates and times of day, as numbers of days."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from sgec.errors import DataError

ISO = "iso"  # the format that datetime.fromisoformat reads

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m| ?z| ?[+-]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|{_MONTH}[ -]\d{{4}}"
)
_DATE = re.compile(rf"(?:{_DAY})(?:[ t]{_TIME})?|{_TIME}", re.IGNORECASE)

_NUMERIC_DAYS = [
    separator.join(order)
    for order in (["%Y", "%m", "%d"], ["%d", "%m", "%Y"], ["%d", "%m", "%y"], ["%m", "%d", "%Y"], ["%m", "%d", "%y"])
    for separator in "-/."
    if (order[0], separator) != ("%m", ".")  # dots are only written with the day before the month
]
_WORDED_DAYS = [
    pattern.replace("MONTH", month)
    for pattern in ("%d MONTH %Y", "%d-MONTH-%Y", "%d-MONTH-%y", "MONTH %d, %Y", "MONTH %d %Y", "MONTH %Y", "MONTH-%Y")
    for month in ("%b", "%B")
]
_TIMES = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_DAYS = [*_NUMERIC_DAYS, *_WORDED_DAYS, "%Y-%m"]
_FORMATS = [ISO, *_DAYS, *_TIMES, *(f"{day} {time}" for day in _DAYS for time in _TIMES)]


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def days(moment: str | date, form: str = ISO) -> float:
    """Return the days since 1970-01-01, or NaN for text that is not in the format. No time zone means UTC."""
    if isinstance(moment, str):
        try:
            moment = datetime.fromisoformat(moment) if form == ISO else datetime.strptime(moment, form)
        except ValueError:
            return math.nan
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(days=1)


def day_of(count: float) -> str:
    """Return the day, as 2024-01-31, that is so many days after 1970-01-01."""
    return (_EPOCH + timedelta(days=count)).date().isoformat()


def date_format(cells: Sequence[str], place: str, usual: str | None = None) -> str:
    """Return the format that reads most of a column's cells. `usual` settles whether 01/02 is in January."""
    dates = [cell for cell in dict.fromkeys(cells) if looks_like_date(cell)]
    probes = dates[:3]
    possible = [form for form in _FORMATS if any(math.isfinite(days(cell, form)) for cell in probes)]
    if len(possible) < 2:
        return possible[0] if possible else ISO
    readings = {form: [days(cell, form) for cell in dates] for form in possible}
    counts = {form: sum(map(math.isfinite, values)) for form, values in readings.items()}
    first, *others = [form for form in possible if counts[form] == max(counts.values())]
    if usual in (first, *others):
        return usual
    for other in others:
        disputed = [cell for cell, a, b in zip(dates, readings[first], readings[other], strict=True) if abs(a - b) > 0]
        if disputed:
            raise DataError(
                f"{place}: {disputed[0]!r} could have the day or the month first. Write the dates as 2024-01-31."
            )
    return first
