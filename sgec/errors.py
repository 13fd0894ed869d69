"""The errors that a user can cause. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable, Sequence


class SgecError(Exception):
    """Bad input or a missing tool. The message names the place and the cause."""


class GrammarError(SgecError, ValueError):
    """A grammar that cannot be read, or cannot be used in the way that was asked."""


class DataError(SgecError, ValueError):
    """A table, trail, array or stored run that cannot be used."""


class SettingsError(SgecError, ValueError):
    """An unknown option, or a value out of range."""


class BuildError(SgecError, RuntimeError):
    """The C compiler is missing or failed."""


class FitnessError(SgecError, RuntimeError):
    """The user's fitness function raised an exception or returned something unusable."""


def suggestion(word: str, known: Iterable[str], form: str = "{}") -> str:
    """Return " Did you mean ...?" for the nearest known word, or "" when none is near."""
    near = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {form.format(near[0])}?" if near else ""


def listing(items: Sequence[str], most: int = 12) -> str:
    """Return the first items, for a message."""
    return ", ".join([*items[:most], "..."] if len(items) > most else items)


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows", for a message."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
