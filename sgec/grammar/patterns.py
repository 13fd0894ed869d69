"""A regular expression as an expansion, through Python's own parser of them."""

import re
import string
from re import _constants as codes
from re import _parser
from typing import Any

from sgec.grammar.lowering import Choice, Expansion, Repeat

# What a class that says what it lacks, such as [^"] or a dot, draws from.
PRINTABLE = "".join(map(chr, range(32, 127)))

_CATEGORIES = {
    codes.CATEGORY_DIGIT: string.digits,
    codes.CATEGORY_WORD: string.digits + string.ascii_letters + "_",
    codes.CATEGORY_SPACE: " \t\n",
}
_CATEGORIES |= {
    opposite: "".join(char for char in PRINTABLE if char not in _CATEGORIES[category])
    for category, opposite in [
        (codes.CATEGORY_DIGIT, codes.CATEGORY_NOT_DIGIT),
        (codes.CATEGORY_WORD, codes.CATEGORY_NOT_WORD),
        (codes.CATEGORY_SPACE, codes.CATEGORY_NOT_SPACE),
    ]
}
_REPEATS = (codes.MAX_REPEAT, codes.MIN_REPEAT, codes.POSSESSIVE_REPEAT)
_ASSERTIONS = (codes.ASSERT, codes.ASSERT_NOT)
_SURROGATES = range(0xD800, 0xE000)


def read_pattern(pattern: str, widest: int | None = None) -> Expansion:
    """Return an expansion whose sentences the pattern can match, or raise ValueError.

    Assertions give no text. A range of more than `widest` characters is thinned out evenly.
    """
    try:
        parsed = _parser.parse(pattern)
    except (re.error, OverflowError) as cause:
        raise ValueError(f"{pattern} cannot be read: {cause}.") from None
    return _Translation(widest).sequence(list(parsed), frozenset())


def character_range(first: int, last: int, widest: int | None = None) -> list[str]:
    """Return the characters between two code points that a program can hold."""
    stride = 1 + (last - first) // widest if widest else 1
    return [chr(code) for code in range(first, last + 1, stride) if code and code not in _SURROGATES]


class _Translation:
    def __init__(self, widest: int | None) -> None:
        self.widest = widest

    def sequence(self, items: list[Any], avoided: frozenset[str]) -> Expansion:
        parts = []
        for at, (code, value) in enumerate(items):
            # A lazy repeat ends where what follows it can start, so it must not hold that text.
            closers = _literals(items[at + 1 :]) if code is codes.MIN_REPEAT else frozenset()
            parts.append(self._item(code, value, avoided | closers))
        return tuple(parts)

    def _item(self, code: Any, value: Any, avoided: frozenset[str]) -> Expansion:
        if code is codes.LITERAL:
            return _one_of(character_range(value, value))
        if code in (codes.ANY, codes.NOT_LITERAL, codes.IN):
            return _one_of([char for char in self._characters(code, value) if char not in avoided])
        if code is codes.BRANCH:
            return Choice(tuple(self.sequence(list(branch), avoided) for branch in value[1]))
        if code is codes.SUBPATTERN:
            return self.sequence(list(value[-1]), avoided)
        if code is codes.ATOMIC_GROUP:
            return self.sequence(list(value), avoided)
        if code in _REPEATS:
            least, most, item = value
            return Repeat(self.sequence(list(item), avoided), least, None if most is codes.MAXREPEAT else most)
        if code is codes.AT or code in _ASSERTIONS:
            return ()
        raise ValueError("a pattern that refers back to one of its groups has no context-free grammar.")

    def _characters(self, code: Any, value: Any) -> list[str]:
        if code is codes.ANY:
            return list(PRINTABLE)
        if code is codes.NOT_LITERAL:
            return [char for char in PRINTABLE if ord(char) != value]
        negated = value[0][0] is codes.NEGATE
        found: list[str] = []
        for kind, member in value:
            if kind is codes.LITERAL:
                found += character_range(member, member)
            elif kind is codes.RANGE:
                found += character_range(member[0], member[1], None if negated else self.widest)
            elif kind is codes.CATEGORY:
                found += _CATEGORIES[member]
        members = dict.fromkeys(found)
        return [char for char in PRINTABLE if char not in members] if negated else list(members)


def _one_of(characters: list[str]) -> Expansion:
    if not characters:
        raise ValueError("a class of characters has none that a program can hold.")
    return Choice(tuple(characters))


def _literals(parsed: Any) -> frozenset[str]:
    """Return the characters that stand literally anywhere in a parsed pattern."""
    if isinstance(parsed, tuple) and len(parsed) == 2 and parsed[0] is codes.LITERAL:
        return frozenset(chr(parsed[1]))
    if isinstance(parsed, list | tuple | _parser.SubPattern):
        return frozenset().union(*map(_literals, parsed))
    return frozenset()
