"""The constants that examples hint at: outputs that recur, text that appears or vanishes, and thresholds."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sgec.synthesis.examples import Examples

_STUDIED = 300  # examples, and letters of each string
_MOST_OF_A_KIND = 8
_COMMON = 0.1  # the share of the examples in which something must occur to count
_LONGEST_PIECE = 40  # of text
_CLEAR_CORRELATION = 4  # standard errors; or half, with few examples

Case = tuple[list[Any], list[Any]]  # the numbers and strings in the inputs, and in the outputs


@dataclass(frozen=True)
class Hints:
    integers: list[int]
    floats: list[float]
    strings: list[str]  # single letters among them
    alphabet: range  # the code points that the outputs' letters span, unless the outputs are among the strings


def find_hints(examples: Examples) -> Hints:
    every = -(-len(examples) // _STUDIED)
    pairs = list(zip(examples.inputs, examples.outputs, strict=True))[::every]
    cases = [(list(_atoms(inputs)), list(_atoms(outputs))) for inputs, outputs in pairs]
    texts = [(_text(inputs), _text(outputs)) for inputs, outputs in cases]
    values = [*_recurring_outputs(cases), *_thresholds(pairs), *_new_pieces(texts), *_telling_letters(pairs, texts)]
    are_labels = all(atom in values for _, outputs in cases for atom in outputs if isinstance(atom, str))
    codes = [] if are_labels else [ord(letter) for _, output in texts for letter in output]
    return Hints(
        integers=list(dict.fromkeys(value for value in values if type(value) is int)),
        floats=list(dict.fromkeys(value for value in values if type(value) is float)),
        strings=list(dict.fromkeys(value for value in values if type(value) is str)),
        alphabet=range(min(codes, default=0), max(codes, default=-1) + 1),
    )


def _atoms(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value[:_STUDIED]:
            yield from _atoms(item)
    else:
        yield value[:_STUDIED] if isinstance(value, str) else value


def _text(atoms: list[Any]) -> str:
    return "".join(atom for atom in atoms if isinstance(atom, str))[:_STUDIED]


def _commonest(counts: Counter[Any], cases: int) -> list[Any]:
    return [value for value, count in counts.most_common(_MOST_OF_A_KIND) if count >= max(2, _COMMON * cases)]


def _recurring_outputs(cases: list[Case]) -> list[Any]:
    """Outputs that are not copied from the inputs. If there are few, such as labels, all of them."""
    counts = Counter(value for inputs, outputs in cases for value in dict.fromkeys(outputs) if value not in inputs)
    are_labels = len(counts) <= min(2 * _MOST_OF_A_KIND, len(cases) / 2)
    return list(counts) if are_labels else _commonest(counts, len(cases))


def _thresholds(pairs: list[tuple[Any, Any]]) -> Iterator[int | float]:
    """Where the output changes only a few times as a number rises, the numbers at which it does."""
    for column, first in enumerate(pairs[0][0]):
        if isinstance(first, bool) or not isinstance(first, int | float):
            continue
        ordered = sorted(pairs, key=lambda pair: pair[0][column])
        gaps = [(low[0][column], high[0][column]) for low, high in pairwise(ordered) if low[1] != high[1]]
        if len(gaps) <= min(_MOST_OF_A_KIND, len(pairs) / 3):
            yield from (_roundest(low, high) for low, high in gaps)


def _roundest(low: float, high: float) -> int | float:
    """Return the number from `low` to `high` that has the fewest significant digits."""
    for digits in range(-18, 16):
        for step in (10.0**-digits, 10.0**-digits / 2):
            number = round(math.floor(high / step) * step, digits + 1) if abs(high) < 1e18 else high
            if low <= number <= high:
                return int(number) if number == int(number) and abs(number) < 1e18 else number
    return high


def _new_pieces(texts: list[tuple[str, str]]) -> list[str]:
    """The longest pieces of text that often are in the output though not in the input."""
    found: dict[str, int] = {}
    shorter = {""}
    for length in range(1, _LONGEST_PIECE + 1):
        counts: Counter[str] = Counter()
        for given, output in texts:
            pieces = dict.fromkeys(output[at : at + length] for at in range(len(output) - length + 1))
            counts.update(piece for piece in pieces if piece[:-1] in shorter and piece not in given)
        common = {piece: count for piece, count in counts.items() if count >= max(2, len(texts) / 2)}
        found |= common
        # A letter that inputs often have too can still start a piece.
        shorter = set(common) if length > 1 else {letter for _, output in texts for letter in output}
    whole = [
        piece
        for piece, count in found.items()
        if not any(piece in other and piece != other and found[other] >= (1 - _COMMON) * count for other in found)
    ]
    return sorted(whole, key=lambda piece: -found[piece] * len(piece))[:_MOST_OF_A_KIND]


def _telling_letters(pairs: list[tuple[Any, Any]], texts: list[tuple[str, str]]) -> list[str]:
    """Letters that outputs gain, that they lose while keeping the rest, that separate, or whose count they follow."""
    given = Counter(letter for text, _ in texts for letter in dict.fromkeys(text))
    gained = Counter(letter for text, output in texts for letter in Counter(output) - Counter(text))
    kept = Counter(letter for text, output in texts for letter in dict.fromkeys(text) if letter in output)
    lost = Counter({letter: count for letter, count in given.items() if not kept[letter]})
    copies_most = 2 * kept.total() > given.total()
    totals = Counter("".join(text for text, _ in texts))
    separators = [letter for letter, _ in totals.most_common(3) if not letter.isalnum()]
    letters = [letter for letter in _commonest(gained, len(texts)) if 2 * gained[letter] > len(texts)]
    letters += _commonest(lost, len(texts)) if copies_most else []
    return letters + separators + _counted_letters(pairs, texts, [letter for letter, _ in given.most_common(100)])


def _counted_letters(pairs: list[tuple[Any, Any]], texts: list[tuple[str, str]], letters: list[str]) -> list[str]:
    """Those whose count goes with a numeric output, once the length of the text is allowed for."""
    counts = np.array([[text.count(letter) for letter in letters] for text, _ in texts], float)
    trend = np.array([[1, len(text)] for text, _ in texts], float)
    found: list[str] = []
    for column in zip(*(outputs for _, outputs in pairs), strict=True):
        if not letters or not isinstance(column[0], int | float):
            continue
        table = np.column_stack([counts, np.clip(np.array(column, float), -1e100, 1e100)])
        table -= trend @ np.linalg.lstsq(trend, table, rcond=None)[0]
        norms = np.linalg.norm(table, axis=0) + 1e-6
        strengths = np.round(np.abs(table[:, -1] @ table[:, :-1]) / norms[:-1] / norms[-1], 6)
        strongest = np.argsort(-strengths, kind="stable")[:3]
        found += [letters[at] for at in strongest if strengths[at] > min(0.5, _CLEAR_CORRELATION / len(texts) ** 0.5)]
    return found
