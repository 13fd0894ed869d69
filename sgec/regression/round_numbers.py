"""Round numbers, such as integers, simple fractions and multiples of pi, and how many nats it takes to name one."""

import math
from functools import cache, lru_cache

import numpy as np

from sgec.domains.table.checks import Array

_LARGEST_NUMERATOR, _LARGEST_DENOMINATOR = 32, 12
_RARITY = 1.5  # the chance of a whole number n falls as n to the power of minus this
_NATS_FOR_PI, _NATS_FOR_RARE = 3.5, 8.0
_RARE = (*map(math.log, (2, 3, 5, 7, 10)), *map(math.sqrt, (2, 3, math.pi, 2 * math.pi)))


def _whole_length(whole: float) -> float:
    return _RARITY * math.log(max(whole, 1))


@cache
def _table(is_rational: bool) -> tuple[Array, Array]:
    """Return the positive round numbers and their lengths."""
    fractions = [
        (top / bottom, _whole_length(top) + _whole_length(bottom))
        for top in range(1, _LARGEST_NUMERATOR + 1)
        for bottom in range(1, _LARGEST_DENOMINATOR + 1)
        if math.gcd(top, bottom) == 1
    ]
    of_pi = [(value * math.pi**power, length + _NATS_FOR_PI) for value, length in fractions for power in (1, -1)]
    rare = [(value**power, _NATS_FOR_RARE) for value in _RARE for power in (1, -1)]
    values, lengths = np.array(fractions if is_rational else fractions + of_pi + rare).T
    return values, lengths


def nearest_round(value: float, error: float, is_exponent: bool) -> tuple[float, float]:
    """Return the round number, other than 0, that best replaces an estimate with this standard error, and its cost.

    The cost is the number's length plus the nats by which the residuals are expected to grow.
    """
    size = abs(value)
    whole = float(max(round(size), 1))
    values, lengths = _table(is_exponent)
    values, lengths = np.append(values, whole), np.append(lengths, _whole_length(whole))
    costs = lengths + ((values - size) / error) ** 2 / 2
    best = int(costs.argmin())
    return math.copysign(values[best], value), float(costs[best])


@lru_cache(maxsize=4096)
def number_length(value: float) -> float:
    """Return the nats that name an exact number. No number takes more than a rare one.

    Any other came from the grammar or from a column's scale, which the reader knows.
    """
    size = abs(value)
    if not math.isfinite(size):
        return _NATS_FOR_RARE
    values, lengths = _table(False)
    known = lengths[np.abs(values - size) <= 1e-14 * size].min(initial=_NATS_FOR_RARE)
    digits = next(count for count in range(1, 18) if float(f"{size:.{count}g}") == size)
    return float(min(known, (digits + 1) * math.log(10), _whole_length(size) if size == round(size) else math.inf))
