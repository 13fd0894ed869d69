"""Forms of a column that suit any table: `age.scaled`, `age.centred` and `age.positive`.

Each stands for a short expression with round numbers from the training rows, such as `(age - 40)/10`. So the
default grammar holds no data, and tables with the same columns share its build.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMS = ("scaled", "centred", "positive")
_SAMPLE = 20_000  # rows that the numbers are taken from


def forms_of(name: str, column: NDArray[Any]) -> dict[str, str]:
    """Return each form as text that binds as tightly as a name.

    scaled is about 1 in size, centred is also about 0 on average, and positive is safe to divide by.
    """
    values = column[:: 1 + len(column) // _SAMPLE].astype(np.float64)
    size = float(np.abs(values).max()) or 1.0
    unit = values / size  # so that squares neither overflow nor vanish
    mean, spread = size * float(unit.mean()), size * float(unit.std() or 1)
    typical = math.hypot(mean, spread)
    middle = round(mean, -math.floor(math.log10(spread) - math.log10(2))) if abs(mean) > spread / 5 else 0
    shifted = f"({name} {'-+'[middle < 0]} {_number(abs(middle))})" if middle else name
    over = "" if 0.2 <= typical <= 5 else f"/{_number(float(f'{typical:.1g}'))}"
    scaled = f"({name}{over})" if over else name
    return {
        "scaled": scaled,
        "centred": shifted if 0.5 <= spread <= 2 else f"({shifted}/{_number(float(f'{spread:.1g}'))})",
        "positive": scaled if _is_clear_of_zero(float(column.min()), np.sort(values)) else f"(1 + abs({name}){over})",
    }


def _is_clear_of_zero(least: float, rising: NDArray[np.float64]) -> bool:
    """Whether another row is unlikely to come near 0."""
    last = len(rising) - 1
    if not 2 * least > rising[min(max(3, len(rising) // 20), last)] > 0:  # the values thin out on their way down
        return False
    # Values that are spread evenly down to 0 leave such a gap with this chance. A handful of rows can prove little.
    chance = min((1 - least / rising[rank]) ** rank for rank in (min(7, last), last))
    return chance < max(0.01, 0.4 / len(rising))


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
