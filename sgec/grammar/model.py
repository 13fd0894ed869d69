"""A grammar as plain, frozen data."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from functools import cached_property

from sgec.errors import GrammarError


@dataclass(frozen=True)
class Position:
    """A place in a grammar file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    text: str  # the whole line, for the caret

    @classmethod
    def in_text(cls, file: str, text: str, offset: int) -> "Position":
        start = text.rfind("\n", 0, offset) + 1
        return cls(file, text.count("\n", 0, start) + 1, offset - start + 1, text[start:].partition("\n")[0])

    def point(self, message: str) -> str:
        """Return the message with this place, the line and a caret."""
        start = max(0, self.column - 61)
        shown = self.text[start : start + 120].replace("\t", " ")
        caret = " " * (self.column - 1 - start) + "^"
        return f"{self.file}:{self.line}:{self.column}: {message}\n    {shown}\n    {caret}"


NOWHERE = Position("<grammar>", 1, 1, "")


@dataclass(frozen=True)
class Ref:
    """A reference to a rule."""

    name: str
    position: Position = field(default=NOWHERE, compare=False, repr=False)


class Mark(Enum):
    """Layout of Python blocks. Each mark ends the line; blank lines and blanks that start a line are dropped."""

    INDENT = "{:"
    DEDENT = ":}"
    NEWLINE = "{::}"


# A str is literal text, never empty, with its escapes resolved. In a grammar with marks, line ends are NEWLINE.
Symbol = str | Ref | Mark
Production = tuple[Symbol, ...]


def references(production: Production) -> list[str]:
    """Return the names of the rules that a production refers to, in order."""
    return [symbol.name for symbol in production if isinstance(symbol, Ref)]


@dataclass(frozen=True)
class RealRange:
    """The values of a real constant. reals.py spells them as productions."""

    low: Decimal
    high: Decimal
    log: bool = False


@dataclass(frozen=True)
class Rule:
    name: str  # without angle brackets
    productions: tuple[Production, ...]
    position: Position = field(default=NOWHERE, compare=False, repr=False)
    real: RealRange | None = field(default=None, repr=False)  # what the productions spell, if they are a constant's

    def error(self, what: str) -> GrammarError:
        """Return an error that points at the rule, and says "<name> what"."""
        return GrammarError(self.position.point(f"<{self.name}> {what}"))


@dataclass(frozen=True)
class Grammar:
    """Rules in the order of the file; the first is the start.

    Productions are numbered from 0 through the whole grammar. A derivation is a list of these numbers,
    in leftmost order.
    """

    rules: tuple[Rule, ...]

    @property
    def start(self) -> str:
        return self.rules[0].name

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type["Grammar"], tuple[tuple[Rule, ...]]]:
        return Grammar, (self.rules,)  # another process hashes text differently

    @cached_property
    def _hash(self) -> int:
        """Many caches have a grammar as their key, and it may be large."""
        return hash(self.rules)

    @cached_property
    def digit_rule(self) -> str | None:
        """The generated rule that gives the real constants their digits, if there are any."""
        return next((references(rule.productions[0])[0] for rule in self.rules if rule.real), None)

    @cached_property
    def by_name(self) -> dict[str, Rule]:
        return {rule.name: rule for rule in self.rules}

    @cached_property
    def productions(self) -> tuple[Production, ...]:
        return tuple(production for rule in self.rules for production in rule.productions)

    @cached_property
    def arities(self) -> tuple[int, ...]:
        """The number of references in each production."""
        return tuple(len(references(production)) for production in self.productions)

    @cached_property
    def first_production(self) -> dict[str, int]:
        """The number of each rule's first production."""
        first, count = {}, 0
        for rule in self.rules:
            first[rule.name] = count
            count += len(rule.productions)
        return first
