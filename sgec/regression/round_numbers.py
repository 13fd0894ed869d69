"""Round numbers, such as integers, simple fractions and multiples of pi, and how many nats it takes to name one."""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

_LARGEST_NUMERATOR, _LARGEST_DENOMINATOR = 32, 12
_NATS_FOR_PI = 2.5
_NATS_FOR_RARE = 5.0
_RARE = (
    *(math.log(base) for base in (2, 3, 5, 7, 10)),
    *(math.sqrt(square) for square in (2, 3, math.pi, 2 * math.pi)),
)
_RARITY = 1.5  # the chance of a whole number n falls as n to the power of minus this


def _whole_length(whole: float) -> float:
    return _RARITY * math.log(max(whole, 1))


@cache
def _table() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the positive round numbers and their lengths."""
    rows = [(value**power, _NATS_FOR_RARE) for value in _RARE for power in (1, -1)]
    for top in range(1, _LARGEST_NUMERATOR + 1):
        for bottom in range(1, _LARGEST_DENOMINATOR + 1):
            if math.gcd(top, bottom) == 1:
                length = _whole_length(top) + _whole_length(bottom)
                rows.append((top / bottom, length))
                rows.append((top * math.pi / bottom, length + _NATS_FOR_PI))
                rows.append((top / (bottom * math.pi), length + _NATS_FOR_PI))
    values, lengths = np.array(rows).T
    return values, lengths


def nearest_round(value: float, error: float) -> tuple[float, float]:
    """Return the round number, other than 0, that best replaces an estimate with this standard error, and its cost.

    The cost is the number's length plus the nats by which the residuals are expected to grow.
    """
    size = abs(value)
    whole = max(round(size), 1)
    values, lengths = _table()
    values, lengths = np.append(values, float(whole)), np.append(lengths, _whole_length(whole))
    costs = lengths + ((values - size) / error) ** 2 / 2
    best = int(costs.argmin())
    return math.copysign(values[best], value), float(costs[best])


@lru_cache(maxsize=4096)
def number_length(value: float) -> float:
    """Return the nats that name an exact number: as a round one, or else by its decimal digits."""
    size = abs(value)
    if size == round(size):
        return _whole_length(size)
    values, lengths = _table()
    matches = np.isclose(values, size, rtol=1e-14, atol=0)
    if matches.any():
        return float(lengths[matches].min())
    digits = next(count for count in range(1, 18) if float(f"{size:.{count}g}") == size)
    return digits * math.log(10)
