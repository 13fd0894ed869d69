"""Calling a user's fitness function, here or in a worker."""

import math
import os
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from typing import Any

import sgec
from sgec.errors import FitnessError


class Fault(Enum):
    """Stands for the result that a call did not give. The values are the engine's outcomes."""

    UNSCORED = "unscored"  # the run stopped first
    TIMED_OUT = "timed_out"
    CRASHED = "crashed"


class Loaded(ABC):
    """A fitness function with work to do before its first call."""

    @abstractmethod
    def load(self) -> Callable[[Any], Any]: ...


def failure(error: BaseException, phenotype: str) -> FitnessError:
    return FitnessError(f"The fitness function raised {_named(error)}\non this phenotype:\n{phenotype}")


def call_batch(function: Callable[[Any], Any], phenotypes: list[str]) -> Any:
    """Return a list or an array with a result for each phenotype."""
    try:
        results = function(list(phenotypes))
        if getattr(results, "ndim", 1) and hasattr(results, "__iter__") and not isinstance(results, str | dict | set):
            results = results if type(results).__name__ == "ndarray" else list(results)
        else:
            results = None
    except (Exception, SystemExit) as error:
        where = f"a batch of {len(phenotypes)} phenotypes. The first:\n{phenotypes[0]}"
        raise FitnessError(f"The fitness function raised {_named(error)}\non {where}") from error
    if results is None or len(results) != len(phenotypes):
        returned = "no list of" if results is None else len(results)
        raise FitnessError(f"The fitness function returned {returned} values for {len(phenotypes)} phenotypes.")
    return results


def numbers(result: Any, phenotype: str) -> list[float]:
    """Return a result's one value or several, or raise FitnessError."""
    if isinstance(result, int | float):
        return [_number(result)]
    try:
        items = result.tolist() if hasattr(result, "tolist") else result
        if isinstance(items, str | bytes | dict | set):
            raise TypeError
        if hasattr(items, "__iter__"):
            return [number for item in items for number in numbers(item, phenotype)]
        return [_number(items)]
    except (TypeError, ValueError):
        raise FitnessError(
            f"The fitness function returned {result!r:.200}, not a number, on this phenotype:\n{phenotype}"
        ) from None


def with_frames(error: FitnessError) -> FitnessError:
    """Return the error with the lines of the user's code in its message, since a traceback cannot travel."""
    package = os.path.dirname(sgec.__file__) + os.sep
    frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
    lines = [
        f"\n  at {frame.filename}:{frame.lineno}" + (f": {frame.line}" if frame.line else f", in {frame.name}")
        for frame in frames
        if not frame.filename.startswith(package)
    ]
    return FitnessError(str(error) + "".join(lines[-5:]))


def _named(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _number(item: Any) -> float:
    try:
        return float(item)
    except OverflowError:  # Python's integers have no limit
        return math.inf if item > 0 else -math.inf
