"""What any notation can say, and its lowering to the one Grammar: plain productions and generated rules."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from math import gcd, lcm

from sgec.errors import GrammarError
from sgec.grammar.limits import MAX_PRODUCTIONS, MAX_REFERENCES, MAX_REPEATS, MAX_RULES, MAX_WEIGHT
from sgec.grammar.model import NOWHERE, Grammar, Position, Production, RealRange, Ref, Rule, Symbol
from sgec.grammar.reals import NUMBER, cells

_WEIGHT_PARTS = 1000  # fractions that need more repeats than this are rounded
_LONGEST_COPIED = 16  # characters; a longer item that is repeated gets a rule


@dataclass(frozen=True)
class Choice:
    options: tuple["Expansion", ...]
    weights: tuple[Fraction, ...] = ()  # none if they are all 1


@dataclass(frozen=True)
class Repeat:
    item: "Expansion"
    least: int
    most: int | None  # None for no limit


# A tuple is a sequence, so a Production is an Expansion too.
Expansion = Symbol | RealRange | Choice | Repeat | tuple["Expansion", ...]


def read_weight(text: str) -> Fraction:
    """Read a choice's weight, or raise ValueError."""
    if not re.fullmatch(NUMBER, text) or Fraction(text) <= 0:
        raise ValueError(f"a weight is a number above 0 at the end of a choice, not {text!r}.")
    return Fraction(text)


def joined(symbols: Iterable[Symbol]) -> Production:
    """Return symbols as a production: without empty text, and with neighbouring texts as one."""
    production: list[Symbol] = []
    for is_text, run in groupby(filter(None, symbols), lambda symbol: isinstance(symbol, str)):
        parts = list(run)
        production += ["".join(map(str, parts))] if is_text else parts
    return tuple(production)


def lower(definitions: Sequence[tuple[str, Expansion, Position]]) -> Grammar:
    """Return the grammar of these rules. Generated ones follow them, each named after the rule that first needs it."""
    lowering = _Lowering(name for name, _, _ in definitions)
    rules = [lowering.users_rule(*definition) for definition in definitions]
    rules += lowering.generated.values()
    first_real = next((rule for rule in rules if rule.real), None)
    if first_real:
        rules.append(Rule(lowering.digit.name, tuple((digit,) for digit in "0123456789"), first_real.position))
    return Grammar(tuple(rules))


class _Lowering:
    def __init__(self, names: Iterable[str]) -> None:
        self.taken = set(names)
        self.numbers: Counter[str] = Counter()
        self.digit = Ref(self._fresh_name("digit") if "digit" in self.taken else "digit")
        self.generated: dict[Expansion, Rule] = {}
        self.owner, self.position = "", NOWHERE
        self.production_count = self.symbol_count = 0

    def users_rule(self, name: str, expansion: Expansion, position: Position) -> Rule:
        self.owner, self.position = name, position
        return self._rule(name, expansion)

    def _rule(self, name: str, expansion: Expansion) -> Rule:
        expansion = _unwrapped(expansion)
        productions = []
        for production, repeats in self._productions(name, expansion):
            self.production_count += repeats
            self.symbol_count += repeats * sum(isinstance(symbol, Ref) for symbol in production)
            self._check_limit(self.production_count, MAX_PRODUCTIONS, "productions")
            self._check_limit(self.symbol_count, MAX_REFERENCES, "references")
            productions += [production] * repeats
        return Rule(name, tuple(productions), self.position, expansion if isinstance(expansion, RealRange) else None)

    def _productions(self, name: str, expansion: Expansion) -> Iterator[tuple[Production, int]]:
        """Yield each production of the named rule, with the times that it stands there."""
        if isinstance(expansion, Choice):
            counts = _repeats(expansion.weights) if expansion.weights else [1] * len(expansion.options)
            for option, count in zip(expansion.options, counts, strict=True):
                yield joined(self._symbols(option)), count
        elif isinstance(expansion, RealRange):
            for cell in cells(expansion):
                yield joined(cell.symbols(self.digit)), cell.repeats
        elif isinstance(expansion, Repeat):
            for symbols in self._repetitions(name, expansion):
                yield joined(symbols), 1
        else:
            yield joined(self._symbols(expansion)), 1

    def _repetitions(self, name: str, repeat: Repeat) -> list[list[Symbol]]:
        if max(repeat.least, repeat.most or 0) > MAX_REPEATS:
            raise self._error(f"repeats something more than the limit of {MAX_REPEATS} times. Use * or +.")
        item = self._symbols(repeat.item)
        length = sum(len(symbol) if isinstance(symbol, str) else 1 for symbol in item)
        if length > _LONGEST_COPIED and max(repeat.least, repeat.most or 0) > 1:
            item = [self._reference(repeat.item)]
        if repeat.most is None:
            return [item * repeat.least, [*item, Ref(name, self.position)]]
        return [item * count for count in range(repeat.least, repeat.most + 1)]

    def _symbols(self, expansion: Expansion) -> list[Symbol]:
        """Return what stands for an expansion inside a production."""
        expansion = _unwrapped(expansion)
        if isinstance(expansion, tuple):
            return [symbol for part in expansion for symbol in self._symbols(part)]
        if isinstance(expansion, Choice | Repeat | RealRange):
            return [self._reference(expansion)]
        return [expansion]

    def _reference(self, expansion: Expansion) -> Ref:
        if expansion not in self.generated:
            self._check_limit(len(self.taken) + 1, MAX_RULES, "rules")
            name = self._fresh_name(self.owner)
            self.generated[expansion] = Rule(name, ())  # keeps its place before the rules that it needs
            self.generated[expansion] = self._rule(name, expansion)
        return Ref(self.generated[expansion].name, self.position)

    def _fresh_name(self, stem: str) -> str:
        name = stem
        while name in self.taken:
            self.numbers[stem] += 1
            name = f"{stem}.{self.numbers[stem]}"
        self.taken.add(name)
        return name

    def _check_limit(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise self._error(f"takes the grammar past the limit of {limit:,} {what}, once it is written out.")

    def _error(self, what: str) -> GrammarError:
        return GrammarError(self.position.point(f"<{self.owner}> {what}"))


def _unwrapped(expansion: Expansion) -> Expansion:
    """Return the only item of a sequence, or the only option of a choice."""
    while True:
        if isinstance(expansion, tuple) and len(expansion) == 1:
            expansion = expansion[0]
        elif isinstance(expansion, Choice) and len(expansion.options) == 1 and not expansion.weights:
            expansion = expansion.options[0]
        else:
            return expansion


def _repeats(weights: Sequence[Fraction]) -> list[int]:
    """Return whole numbers in the proportions of the weights. Repeated productions weight every representation."""
    scale = lcm(*(weight.denominator for weight in weights))
    counts = [int(weight * scale) for weight in weights]
    if scale > 1:
        divisor = gcd(*counts)
        counts = [count // divisor for count in counts]
    total, most = sum(counts), max(_WEIGHT_PARTS, 10 * len(counts))
    if total <= (MAX_WEIGHT if scale == 1 else most):
        return counts
    return [max(1, round(Fraction(count * most, total))) for count in counts]
