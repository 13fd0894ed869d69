"""Small random sentences of a grammar, for asking what each production can be part of."""

import random
from collections.abc import Callable, Iterator

from sgec.grammar.analysis import heights
from sgec.grammar.model import Grammar, Mark, Production, Ref, Rule, references

_BUDGET = 100_000  # characters, after which a large grammar's other productions are taken on trust
_TRIES = 40


class Examples:
    def __init__(self, grammar: Grammar) -> None:
        self._random, self._spent = random.Random(0), 0
        least = heights(grammar)
        self._shortest = {
            rule.name: [p for p in rule.productions if all(least[n] < least[rule.name] for n in references(p))]
            for rule in grammar.rules
        }
        self._rules = grammar.by_name
        self._uses: dict[str, list[tuple[str, Production, int]]] = {grammar.start: []}  # those that lead to the start
        depths = {grammar.start: 0}
        for name in (order := [grammar.start]):
            for production in dict.fromkeys(grammar.by_name[name].productions):
                for place, symbol in enumerate(production):
                    if isinstance(symbol, Ref):
                        if symbol.name not in depths:
                            depths[symbol.name], self._uses[symbol.name] = depths[name] + 1, []
                            order.append(symbol.name)
                        if depths[symbol.name] > depths[name]:
                            self._uses[symbol.name].append((name, production, place))

    def productions(self) -> list[tuple[Rule, Production]]:
        """Return those that a sentence can have, the outermost first."""
        rules = [self._rules[name] for name in self._uses]
        return [(rule, production) for rule in rules for production in dict.fromkeys(rule.productions)]

    def sentences(self) -> Iterator[tuple[Rule, str]]:
        """Yield one with each production."""
        for rule, production in self.productions():
            if self._spent < _BUDGET:
                yield rule, self._using(rule, production)

    def never_valid(
        self, productions: list[tuple[Rule, Production]], is_valid: Callable[[str], bool]
    ) -> tuple[Rule, str] | None:
        """Return the rule of the first production that makes no sentence valid, and one such sentence."""
        for rule, production in productions:
            for _ in range(_TRIES):
                if self._spent >= _BUDGET or is_valid(text := self._using(rule, production)):
                    break
            else:
                return rule, text
        return None

    def _using(self, rule: Rule, production: Production) -> str:
        """Return a sentence in whose derivation the production occurs."""
        text, name = self._expand(production), rule.name
        while self._uses[name]:
            name, around, place = self._random.choice(self._uses[name])
            text = self._expand(around[:place]) + text + self._expand(around[place + 1 :])
        self._spent += len(text) + 100
        return text

    def _expand(self, symbols: Production) -> str:
        pieces: list[str] = []
        pending = list(reversed(symbols))
        while pending and len(pieces) < 100_000:
            symbol = pending.pop()
            if isinstance(symbol, Ref):
                pending += reversed(self._random.choice(self._shortest[symbol.name]))
            else:
                pieces.append("\n" if isinstance(symbol, Mark) else symbol)
        return "".join(pieces)
