"""Removing recursion from a grammar by copying its recursive rules, one copy for each level."""

from dataclasses import dataclass
from itertools import groupby

from sgec.grammar.analysis import children, cycles, finishing_order, heights
from sgec.grammar.model import Grammar, Production, Ref, Rule, references

MOST_RULES = 4096
MOST_PRODUCTIONS = 250_000


class TooLarge(Exception):
    """A static genotype would pass a limit. The message says which."""


@dataclass(frozen=True)
class Unrolled:
    """A grammar without recursion, whose derivations stand for derivations of the user's grammar."""

    grammar: Grammar
    origins: dict[str, tuple[int, ...]]  # the user's production behind each production of each rule
    inlined: frozenset[str]  # closing rules with one production, which need no gene

    def as_written(self) -> Grammar:
        """Return the grammar as the SGE paper prints it, with inlined rules replaced by their production."""

        def written(production: Production) -> Production:
            parts = (
                self.grammar.by_name[s.name].productions[0] if isinstance(s, Ref) and s.name in self.inlined else (s,)
                for s in production
            )
            runs = groupby((symbol for part in parts for symbol in part), lambda symbol: isinstance(symbol, str))
            return tuple(symbol for is_text, run in runs for symbol in (["".join(map(str, run))] if is_text else run))

        rules = (rule for rule in self.grammar.rules if rule.name not in self.inlined)
        return Grammar(tuple(Rule(rule.name, tuple(map(written, rule.productions))) for rule in rules))


class Unroller:
    """Unrolls one grammar to any level.

    A copy is a rule at a trip: the number of times that the derivation has gone round a cycle of the rule's
    component. Trip 0 keeps the rule's name. The trip after the last level holds the productions that finish soonest.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.components = cycles(grammar)
        self.finished = {name: at for at, name in enumerate(finishing_order(children(grammar), [grammar.start]))}
        self.heights: dict[str, int] = {}
        for component in set(self.components.values()):
            self.heights.update(heights(grammar, component))

    def unroll(self, level: int) -> Unrolled:
        closing = level + 1
        names = {(self.grammar.start, 0): self.grammar.start}
        taken = set(self.grammar.by_name)
        pending = list(names)

        def refer(parent: str, trip: int, child: str) -> Ref:
            if child not in self.components.get(parent, ()):
                trip = 0
            elif trip < closing and self.finished[child] >= self.finished[parent]:
                trip += 1
            if (child, trip) not in names:
                name = child if not trip else f"{child}_base" if trip == closing else f"{child}_lvl_{trip - 1}"
                while trip and name in taken:
                    name += "_"
                taken.add(name)
                names[child, trip] = name
                pending.append((child, trip))
            return Ref(names[child, trip])

        rules, origins, inlined, total = {}, {}, set(), 0
        for name, trip in pending:
            original = self.grammar.by_name[name]
            choices = self._soonest(original) if trip == closing else range(len(original.productions))
            total += len(choices)
            if len(pending) > MOST_RULES or total > MOST_PRODUCTIONS:
                raise TooLarge(f"over {MOST_RULES:,} rules or {MOST_PRODUCTIONS:,} productions")
            productions = tuple(
                tuple(refer(name, trip, s.name) if isinstance(s, Ref) else s for s in original.productions[choice])
                for choice in choices
            )
            copy = names[name, trip]
            rules[self.grammar.first_production[name], trip] = Rule(copy, productions, original.position)
            origins[copy] = tuple(self.grammar.first_production[name] + choice for choice in choices)
            if trip == closing and len(choices) == 1 and self.heights[name] == 1:
                inlined.add(copy)
        return Unrolled(Grammar(tuple(rules[key] for key in sorted(rules))), origins, frozenset(inlined))

    def _soonest(self, rule: Rule) -> list[int]:
        height, component = self.heights[rule.name], self.components[rule.name]
        return [
            choice
            for choice, production in enumerate(rule.productions)
            if all(self.heights[name] < height for name in references(production) if name in component)
        ]
