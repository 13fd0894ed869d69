"""Numbers in a formula: those that were fitted, and exact ones such as 3/2 and 1/(4*pi)."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sgec.expressions.tree import Node, apply, number

ROUNDING = 1e-13  # the share by which two ways to work out one number may differ
PI = Node("number", value=math.pi, spelling="pi")
_LARGEST_WHOLE = 1e6  # larger ones are easier to read with an exponent
_LARGEST_PART = 128  # of a simple fraction
_LARGEST_DIVISOR = 1000  # as in x/250
_SHORT = 4  # significant figures


class Number(NamedTuple):
    value: float
    is_free: bool = False  # in tune(), to be fitted again; whatever is worked out from it is free too

    def times(self, other: "Number") -> "Number":
        return Number(self.value * other.value, self.is_free or other.is_free)

    def plus(self, other: "Number") -> "Number":
        total = self.value + other.value
        return Number(0.0 if abs(total) <= ROUNDING * abs(self.value) else total, self.is_free or other.is_free)

    def power(self, other: "Number") -> "Number":
        if self == ONE:
            return ONE
        return Number(math.pow(self.value, other.value), self.is_free or other.is_free)

    def scaled(self, factor: float) -> "Number":
        return Number(self.value * factor, self.is_free)

    @property
    def is_whole(self) -> bool:
        return not self.is_free and self.value.is_integer()

    @property
    def is_unit(self) -> bool:
        """Whether it is exactly 1 or -1, and so need not be written."""
        return not self.is_free and math.isclose(abs(self.value), 1, rel_tol=ROUNDING)


ZERO, ONE, MINUS_ONE = Number(0.0), Number(1.0), Number(-1.0)


def simple_fraction(value: float) -> Fraction | None:
    """Return the fraction of small whole numbers that a number is but for rounding."""
    if not 1 / _LARGEST_PART <= abs(value) <= _LARGEST_PART:
        return None
    fraction = Fraction(value).limit_denominator(_LARGEST_PART)
    is_simple = abs(fraction.numerator) <= _LARGEST_PART and math.isclose(fraction, value, rel_tol=ROUNDING)
    return fraction if is_simple else None


def written(size: Number, as_factor: bool) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """Return a positive number as factors above and below a line. For 1 there are none.

    As a factor or an exponent a half is 1/2; as a term it is 0.5.
    """
    return ((Node("tuned", value=size.value),), ()) if size.is_free else _exact(size.value, as_factor)


@lru_cache(maxsize=4096)
def _exact(value: float, as_factor: bool) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    short = float(f"{value:.{_SHORT}g}")
    is_short = math.isclose(short, value, rel_tol=ROUNDING)
    if value < _LARGEST_WHOLE and math.isclose(value, round(value), rel_tol=ROUNDING):
        return _whole(round(value)), ()
    is_reciprocal = value * _LARGEST_DIVISOR >= 1 and math.isclose(1 / value, round(1 / value), rel_tol=ROUNDING)
    if as_factor and is_reciprocal:
        return (), _whole(round(1 / value))
    if is_short and not (as_factor and value in (0.75, 1.5, 2.5, 3.5)):
        return (number(short),), ()
    for power in (0, 1, -1, 2, -2):
        if fraction := simple_fraction(value / math.pi**power):
            pi = (PI,) if abs(power) == 1 else (apply("pow", PI, number(2)),)
            above = _whole(fraction.numerator) + (pi if power > 0 else ())
            return above, _whole(fraction.denominator) + (pi if power < 0 else ())
    return (number(value),), ()


def _whole(value: int) -> tuple[Node, ...]:
    return () if value == 1 else (number(value),)


def square_if_simpler(size: Number) -> Number | None:
    """Return the square of a number such as sqrt(2*pi), which has no simple form of its own."""
    if size.is_free or not 1 / _LARGEST_PART <= size.value <= _LARGEST_PART:
        return None
    square = size.times(size)
    return square if _is_long(size.value) and not _is_long(square.value) else None


def _is_long(value: float) -> bool:
    above, _ = _exact(value, True)
    return above == (number(value),) and float(f"{value:.{_SHORT}g}") != value
