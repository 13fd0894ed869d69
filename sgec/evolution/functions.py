"""Settings for which a user may give a function, or FILE.py:FUNCTION."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sgec.options import Option

FUNCTION_OPTIONS = ("selection", "crossover", "mutation", "initialisation", "descriptors")
# A function is kept under a name of its own, since the mapper still needs a number for `mutation`.
FUNCTION_SETTINGS = tuple(f"{name}_function" for name in FUNCTION_OPTIONS)


def is_function(value: Any) -> bool:
    return callable(value) or (isinstance(value, str) and ".py:" in value)


@dataclass(frozen=True)
class FunctionOption(Option):
    """An option that takes a function as well as its usual values."""

    def check(self, value: Any) -> Any:
        return value if is_function(value) else super().check(value)


def allowing_functions(option: Option) -> Option:
    return FunctionOption(**vars(option)) if option.name in FUNCTION_OPTIONS else option


def split_functions(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Callable[..., Any]]]:
    """Return the plain settings, and the functions by their names in FUNCTION_SETTINGS."""
    plain, functions = dict(given), {}
    for name in FUNCTION_OPTIONS:
        if is_function(plain.get(name)):
            functions[f"{name}_function"] = _read(plain.pop(name))
    return plain, functions


def _read(function: Any) -> Callable[..., Any]:
    if callable(function):
        return function
    from sgec.workers.script import Script

    return Script.read(function)
