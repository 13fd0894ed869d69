"""The grammar for a user who brings only a table: a weighted sum of terms that cannot have a pole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.expression.vocabulary import identifiers

_SAMPLE = 20_000  # rows that the scales are taken from
_SLOPES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.3, 1.7, 2.3, 3, 4)
_SHIFTS = (-3, -2, -1.3, -0.7, -0.3, 0.3, 0.7, 1.3, 2, 3)

RULES = dict(
    term='" + {c}*"<factor> | " + {c}*"<factor> | " + {c}*"<factor>*<factor> | " + {c}*"<column> | ""',
    factor="<column> | <centred> | (<inner>)**2 | sin(<inner>) | cos(<inner>) | tanh(<inner>) | exp(-(<squares>)) | 1/(1 + <squares>) | 1/(1 + <squares>) | log(1 + <squares>) | sqrt(abs(<column>)) | <factor>*<factor>",
    squares="(<inner>)**2 | (<inner>)**2 | (<slope>*<centred>)**2 | <squares> + <squares>",
    inner="<slope>*<centred> | <slope>*<centred> + <shift> | <product> | <slope>*<product> | <inner> + <inner> | <inner> - <inner> | <slope>*<factor>",
    product="<scaled> | <scaled>*<scaled>",
)
POSITIVE = dict(factor=" | log(<positive>) | sqrt(<positive>) | 1/<positive>")
TERMS = lambda rows, columns: 12


@dataclass(frozen=True)
class _Column:
    name: str
    scaled: str  # about 1 in size
    centred: str  # also about 0 on average
    positive: bool  # far enough above 0 to divide by


def _describe(name: str, values: NDArray[np.float64], least: float) -> _Column:
    size = float(np.abs(values).max()) or 1.0
    unit = values / size  # so that squares neither overflow nor vanish
    mean, spread, typical = size * unit.mean(), size * (unit.std() or 1.0), size * (math.sqrt(np.mean(unit**2)) or 1.0)
    middle = round(float(mean), -math.floor(math.log10(spread / 2))) if abs(mean) > spread / 5 else 0
    shifted = f"({name} {'-+'[middle < 0]} {abs(middle):.15g})" if middle else name
    centred = shifted if 0.5 <= spread <= 2 else f"{shifted}/{float(f'{spread:.1g}'):g}"
    scaled = name if 0.2 <= typical <= 5 else f"{name}/{float(f'{typical:.1g}'):g}"
    # Where the values thin out on their way down to 0, another row may well reach it.
    low = min(max(3, len(values) // 20), len(values) - 1)
    return _Column(name, scaled, centred, least > 0 and 2 * least > np.partition(values, low)[low])


def default_grammar(x: NDArray[Any], names: Sequence[str]) -> str:
    least, most, sample = x.min(0), x.max(0), x[:: 1 + len(x) // _SAMPLE].astype(np.float64)
    written = identifiers(names)
    useful = np.flatnonzero(least < most).tolist() or [0]
    columns = [_describe(written[i], sample[:, i], float(least[i])) for i in useful]
    c = "const" if "c" in written else "c"
    rules = {
        "formula": c + "<term>" * TERMS(len(x), len(columns)),
        **{k: v.replace("{c}", c) for k, v in RULES.items()},
    }
    if positive := [column.name for column in columns if column.positive]:
        for name, more in POSITIVE.items():
            rules[name] = rules.get(name, "") + more.replace("{c}", c)
        rules["positive"] = " | ".join(positive)
    rules |= {
        "column": " | ".join(column.name for column in columns),
        "scaled": " | ".join(column.scaled for column in columns),
        "centred": " | ".join(column.centred for column in columns),
        "slope": " | ".join(f"tune({number})" for number in _SLOPES),
        "shift": " | ".join(f"tune({number})" for number in _SHIFTS),
    }
    return "".join(f"<{name}> ::= {choices}\n" for name, choices in rules.items())
