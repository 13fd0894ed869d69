"""A named setting with its range and help, shared by Python keywords, the command line and experiment files."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from sgec.errors import SettingsError, suggestion


@dataclass(frozen=True)
class Option:
    name: str
    kind: type  # int, float, bool, str (one of the choices), or object for a value that its user checks
    default: Any  # None: not set
    help: str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    repeats: bool = False  # its flag may be given several times, and its value is then a list

    def check(self, value: Any) -> Any:
        """Return the value as the option's own type, or raise SettingsError."""
        if self.kind is object:
            return value
        if self.kind is bool:
            if hasattr(value, "__len__") or value not in (True, False):
                raise SettingsError(f"{self.name} must be true or false, not {value!r}.")
            return bool(value)
        if self.kind is str:
            return one_of(self.name, value, self.choices)
        if isinstance(value, bool) or not isinstance(value, Real) or (self.kind is int and not _whole(value)):
            wanted = "a whole number" if self.kind is int else "a number"
            raise SettingsError(f"{self.name} must be {wanted}, not {value!r}.")
        number: Any = value
        if not self.low <= number <= self.high:
            allowed = f"at least {self.low:,}" if self.high == math.inf else f"from {self.low:,} to {self.high:,}"
            raise SettingsError(f"{self.name} must be {allowed}, not {value!r}.")
        return self.kind(value)

    def number(self, value: Any) -> float:
        """Return a checked value as C gets it."""
        return self.choices.index(value) if self.kind is str else value


def _whole(value: Real) -> bool:
    return isinstance(value, Integral) or float(value).is_integer()


def one_of(what: str, value: Any, known: Any) -> str:
    """Return the value if it is among the known names, or raise SettingsError that lists them."""
    if not isinstance(value, str) or value not in known:
        hint = suggestion(str(value), known, "{!r}")
        raise SettingsError(f"Unknown {what} {value!r}.{hint} The choices are: {', '.join(known)}.")
    return value


def check_all(options: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check keywords against their options. None stands for a keyword that was not given."""
    known = {option.name: option for option in options}
    if unknown := [name for name in given if name not in known]:
        name = unknown[0]
        raise SettingsError(f"Unknown option {name!r}.{suggestion(name, known, '{!r}')}")
    return {name: known[name].check(value) for name, value in given.items() if value is not None}


def take(options: Sequence[Option], keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove the keywords that are among the options, and return them checked."""
    return check_all(options, {option.name: keywords.pop(option.name) for option in options if option.name in keywords})
