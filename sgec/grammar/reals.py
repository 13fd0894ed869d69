"""A real constant from a range, as productions that spell decimal numbers.

The range is cut into cells. A cell's production has the leading digits as text, and a reference for each later digit:
`-4.<digit><digit><digit><digit>`. On a log scale a cell is repeated in proportion to its width there.
"""

import re
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import count
from math import ceil, floor

from sgec.grammar.model import RealRange, Ref, Symbol

NUMBER = r"[-+]?(?:[0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})(?:[eE][-+]?[0-9]{1,3})?"

_RANGE = re.compile(rf"\s*({NUMBER})\s*\.\.\s*({NUMBER})\s*(?::\s*(log|linear))?\s*")
_LARGEST = Decimal("1e300")
_FINEST = Decimal("1e-10")  # the least width of a range, relative to its ends: a double has 15 digits
_SIGNIFICANT_DIGITS = 5
_FEWEST_DIGITS = 3  # after a cell's leading ones
_FEWEST_LOG_CELLS, _MOST_LOG_CELLS = 5, 600
_SMALLEST_PLAIN_EXPONENT = -4  # as in Python, a smaller number is written with an exponent


@dataclass(frozen=True)
class Cell:
    """The numbers whose size is from lead * 10**exponent up to, but without, (lead + 1) * 10**exponent."""

    negative: bool
    lead: int
    exponent: int
    digits: int  # after the leading ones
    repeats: int = 1

    def symbols(self, digit: Ref) -> list[Symbol]:
        figures: list[Symbol] = [*str(self.lead), *[digit] * self.digits]
        magnitude = self.exponent + len(str(self.lead)) - 1
        decimals = self.digits - self.exponent
        sign = ["-"] if self.negative else []
        has_leading_zero = self.lead == 0 and self.exponent > 0
        if decimals < 1 or magnitude < _SMALLEST_PLAIN_EXPONENT or has_leading_zero:
            return [*sign, figures[0], ".", *figures[1:], f"e{magnitude}"]
        figures = [*"0" * (decimals + 1 - len(figures)), *figures]
        return [*sign, *figures[:-decimals], ".", *figures[-decimals:]]

    def nearest(self, value: Fraction) -> tuple[Fraction, int]:
        """Return how far the cell's nearest number is from the value, and that number's later digits."""
        step = Fraction(10) ** (self.exponent - self.digits)
        offset = (-value if self.negative else value) / step - self.lead * 10**self.digits
        later = min(max(round(offset), 0), 10**self.digits - 1)
        return abs(offset - later) * step, later


def read_range(text: str) -> RealRange:
    """Read `LOW..HIGH` or `LOW..HIGH:log`, or raise ValueError."""
    found = _RANGE.fullmatch(text)
    if not found:
        raise ValueError("a real constant is a production of its own, as in GE_REAL:-5..5 or GE_REAL:0.001..100:log.")
    low, high, log = Decimal(found[1]), Decimal(found[2]), found[3] == "log"
    if low >= high:
        raise ValueError(f"the range {found[1]}..{found[2]} must have its lower end first.")
    if log and low <= 0:
        raise ValueError("a range on a log scale must lie above 0. For negative numbers put a minus before the rule.")
    if not all(1 / _LARGEST <= abs(end) <= _LARGEST for end in (low, high) if end):
        raise ValueError(f"the ends of a range must be 0, or of a size from {1 / _LARGEST} to {_LARGEST}.")
    if high - low < _FINEST * max(abs(low), abs(high)):
        raise ValueError("the ends of this range are too close for floating-point numbers.")
    return RealRange(low, high, log)


def spell_range(real: RealRange) -> str:
    return f"GE_REAL:{real.low:g}..{real.high:g}" + (":log" if real.log else "")


@lru_cache(maxsize=256)
def cells(real: RealRange) -> tuple[Cell, ...]:
    """Return the cells in rising order. An end that is on no cell's edge is rounded inwards."""
    return _log_cells(real) if real.log else _linear_cells(real)


def nearest_choices(real: RealRange, value: Fraction) -> list[int]:
    """Return the choice of the constant's rule, and then the digits, that come nearest to a value."""
    candidates, choice = [], 0
    for cell in cells(real):
        distance, later = cell.nearest(value)
        candidates.append((distance, cell.negative, [choice, *map(int, str(later).zfill(cell.digits))]))
        choice += cell.repeats
    return min(candidates)[-1]


def _linear_cells(real: RealRange) -> tuple[Cell, ...]:
    """There are 10 to 99 cells if the ends lie on their edges, and otherwise ten times as many."""
    exponent, digits = (real.high - real.low).adjusted() - 1, _SIGNIFICANT_DIGITS - 1
    if any(end.scaleb(-exponent) % 1 for end in (real.low, real.high)):
        exponent -= 1
        digits -= 1
    edges = range(ceil(real.low.scaleb(-exponent)), floor(real.high.scaleb(-exponent)))
    return tuple(Cell(edge < 0, -edge - 1 if edge < 0 else edge, exponent, digits) for edge in edges)


def _log_cells(real: RealRange) -> tuple[Cell, ...]:
    """Cells have the fewest leading digits that meet both ends, unless that makes too many."""
    edges: list[Decimal] = []
    places = 0
    for finer in count(1):
        context = Context(prec=finer, rounding=ROUND_CEILING)
        found = [context.plus(real.low)]
        while context.next_plus(found[-1]) <= real.high and (finer == 1 or len(found) <= _MOST_LOG_CELLS):
            found.append(context.next_plus(found[-1]))
        if len(found) > _MOST_LOG_CELLS and len(edges) > _FEWEST_LOG_CELLS:
            break
        edges, places = found, finer
        if (edges[0], edges[-1]) == (real.low, real.high) and len(edges) > _FEWEST_LOG_CELLS:
            break
    exponents = [edge.adjusted() + 1 - places for edge in edges[:-1]]
    leads = [int(edge.scaleb(-exponent)) for edge, exponent in zip(edges, exponents, strict=False)]
    digits = max(_FEWEST_DIGITS, _SIGNIFICANT_DIGITS - places)
    narrowest = max(leads) + 0.5  # a cell's width on the log scale is close to 1 / (lead + 0.5)
    return tuple(
        Cell(False, lead, exponent, digits, round(narrowest / (lead + 0.5)))
        for lead, exponent in zip(leads, exponents, strict=True)
    )
