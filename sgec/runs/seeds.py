"""The `seeds` option, as users give it."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from sgec.errors import SettingsError
from sgec.evolution.seeding import Seeds
from sgec.files import FilePath, read_text

_KINDS = "seeds is a file, a list of programs as text, or a population: a 2-D array of integers."


def read_seeds(seeds: Any) -> Seeds:
    if seeds is None:
        return []
    if isinstance(seeds, str | os.PathLike):
        return _programs_in(seeds)
    if not isinstance(seeds, Iterable) or getattr(seeds, "ndim", 1) == 0:
        raise SettingsError(f"{_KINDS} The random seed is `seed`.")
    rows = list(seeds)
    if all(isinstance(row, str) for row in rows):
        return [str(row) for row in sorted(rows)] if isinstance(seeds, set | frozenset) else [str(row) for row in rows]
    try:
        population = np.asarray(rows)
    except ValueError:
        raise SettingsError(f"{_KINDS} Pad its shorter rows with -1.") from None
    if population.ndim != 2 or population.dtype.kind not in "iu":
        raise SettingsError(f"{_KINDS} The random seed is `seed`.")
    return population.tolist()


def _programs_in(path: FilePath) -> list[str]:
    """Read one a line, or between blank lines if there are any."""
    lines = [line.rstrip() for line in read_text(path).strip("\n").split("\n")]
    if all(lines) and not any(line[0].isspace() for line in lines):
        return lines
    return [program.strip("\n") for program in "\n".join(lines).split("\n\n") if program.strip()]
