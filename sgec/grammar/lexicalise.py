"""From a context-free grammar to a lexicalised tree-adjoining grammar with the same parse trees.

A tree is flat if no rule occurs twice on a path from its root. The initial trees are the flat trees of the start
rule. An auxiliary tree is a production with flat subtrees, one of whose leaves, the foot, has the root's rule. A rule
with finitely many trees is a lexicon: it is a slot, and its tree a lexeme.

There can be astronomically many elementary trees, so they are never listed. They are the trees of a second grammar,
without recursion, whose rules are the states below: those are counted, and drawn from at run time.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from sgec.grammar.analysis import children, cycles, endless, reachable
from sgec.grammar.model import Grammar, Mark, Ref, references

MOST_ENTRIES = 1_000_000  # references in the choices of all states
MOST_COUNTED = 10**100
_LONGEST_SPELLING = 400


@dataclass(frozen=True)
class Choice:
    """Consecutive productions whose children are in the same states."""

    productions: range
    below: tuple[int, ...]
    trees: int  # with slots left open
    filled: int  # with each lexeme spelled out
    steps: int  # the fewest productions


@dataclass(frozen=True)
class State:
    """A node of an elementary tree, with what may hang from it. A foot has no choices."""

    rule: str
    choices: tuple[Choice, ...]
    trees: int
    filled: int
    steps: int
    most_steps: int
    wordless: bool  # one of its trees has neither text nor a slot


@dataclass(frozen=True)
class TreeGrammar:
    grammar: Grammar
    states: tuple[State, ...]  # each after those below it
    initial: int
    auxiliary: dict[str, int]  # by the rule of the root and the foot
    lexicons: dict[str, int]  # each rule's productions that lead to no recursion, where it has any
    slots: frozenset[str]

    def spell(self, state: int, number: int) -> str:
        """Return one of a state's trees, as rule(children), with rule* for the foot and rule↓ for a slot."""
        text = ""
        pending: list[str | tuple[int, int]] = [(state, number)]
        while pending and len(text) < _LONGEST_SPELLING:
            part = pending.pop()
            if not isinstance(part, str):
                pending += reversed(self._parts(self.states[part[0]], part[1]))
            else:
                text += part if part == ")" or not text or text[-1] == "(" else f" {part}"
        return f"{text} ..." if pending else text

    def _parts(self, state: State, number: int) -> list[str | tuple[int, int]]:
        if not state.choices or state.rule in self.slots:
            return [state.rule + ("↓" if state.choices else "*")]
        for choice in state.choices:
            if number < choice.trees:
                break
            number -= choice.trees
        number, production = divmod(number, len(choice.productions))
        below = iter(choice.below)
        parts: list[str | tuple[int, int]] = [f"{state.rule}("]
        for symbol in self.grammar.productions[choice.productions[production]]:
            if isinstance(symbol, Ref):
                child = next(below)
                number, own = divmod(number, self.states[child].trees)
                parts.append((child, own))
            else:
                parts.append(symbol.value if isinstance(symbol, Mark) else json.dumps(symbol, ensure_ascii=False))
        return [*parts, ")"]


class _Key(NamedTuple):
    rule: str
    allowed: int = 0  # the rules of its component that may still occur below it, as bits
    foot: str | None = None  # the rule of the foot that is below it
    kind: str = "inner"  # or "foot" or "lexicon"


@lru_cache(maxsize=32)
def lexicalise(grammar: Grammar) -> TreeGrammar:
    """Return the grammar's elementary trees, or raise GrammarError that names the rule in the way."""
    used, builder = reachable(grammar), _Builder(grammar)
    names = [rule.name for rule in grammar.rules if rule.name in used]
    initial = builder.build(builder.enter(grammar.start))
    auxiliary = {name: builder.build(_Key(name, builder.whole[name], name)) for name in names if name in builder.bit}
    lexicons = {name: builder.build(_Key(name, kind="lexicon")) for name in names}
    for name, state in auxiliary.items():
        if state is not None and builder.states[state].wordless:
            raise grammar.by_name[name].error(
                "can derive itself with no text added, so the grammar cannot be lexicalised for tag3p. "
                "Remove that cycle, or use cfggp."
            )
    assert initial is not None  # every rule can finish, and its shallowest tree is flat
    return TreeGrammar(
        grammar,
        tuple(builder.states),
        initial,
        {name: state for name, state in auxiliary.items() if state is not None},
        {name: state for name, state in lexicons.items() if state is not None},
        frozenset(names) - builder.endless,
    )


class _Builder:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.endless, self.components = grammar, endless(grammar), cycles(grammar)
        self.states: list[State] = []
        self.numbers: dict[_Key, int | None] = {}  # None for a state without trees
        self.entries = 0

        self.members: dict[frozenset[str], list[str]] = {}
        self.bit: dict[str, int] = {}
        for rule in grammar.rules:
            if rule.name in self.components:
                members = self.members.setdefault(self.components[rule.name], [])
                self.bit[rule.name] = 1 << len(members)
                members.append(rule.name)
        self.whole = {name: (1 << len(component)) - 1 for name, component in self.components.items()}
        graph = children(grammar)
        self.arcs = {
            name: sum(self.bit[child] for child in graph[name] if child in component)
            for name, component in self.components.items()
        }
        self.runs = {rule.name: list(self._runs(rule.name)) for rule in grammar.rules}
        self.entered: dict[tuple[str, int | None], int] = {}

    def _runs(self, name: str) -> Iterator[tuple[range, list[str], bool]]:
        """Yield each run of productions with the same references, and whether one of them has no text."""
        first = self.grammar.first_production[name]
        for below, group in groupby(self.grammar.by_name[name].productions, references):
            lengths = [len(production) for production in group]
            yield range(first, first + len(lengths)), below, len(below) in lengths
            first += len(lengths)

    def enter(self, name: str, allowed: int | None = None, foot: str | None = None) -> _Key:
        """Return a node's key. Rules that it cannot reach are left out, so that equal states are shared."""
        if name not in self.bit:
            return _Key(name, kind="inner" if name in self.endless else "lexicon")
        if (name, allowed) not in self.entered:
            members = self.members[self.components[name]]
            left = (self.whole[name] if allowed is None else allowed) & ~self.bit[name]
            found = fresh = self.arcs[name] & left
            while fresh:
                last = fresh.bit_length() - 1
                more = self.arcs[members[last]] & left & ~found
                found, fresh = found | more, fresh ^ 1 << last | more
                self.entries += 1
            self.entered[name, allowed] = found
        return _Key(name, self.entered[name, allowed], foot)

    def build(self, root: _Key) -> int | None:
        """Number a state after all those below it."""
        pending: list[tuple[_Key, list[tuple[range, list[_Key], bool]] | None]] = [(root, None)]
        while pending:
            key, expansions = pending.pop()
            if expansions is not None:
                self.numbers[key] = self._settle(key, expansions)
            elif key not in self.numbers:
                expansions = list(self._expansions(key))
                pending.append((key, expansions))
                pending += [(child, None) for child in dict.fromkeys(k for _, keys, _ in expansions for k in keys)]
        return self.numbers[root]

    def _expansions(self, key: _Key) -> Iterator[tuple[range, list[_Key], bool]]:
        component = self.components.get(key.rule, ())
        for productions, below, bare in self.runs[key.rule] if key.kind != "foot" else ():
            self._spend(key.rule, 1 + len(below))
            if key.kind == "lexicon" and not self.endless.isdisjoint(below):
                continue
            if any(name in component and not key.allowed & self.bit[name] for name in below):
                continue
            keys = [self.enter(name, key.allowed if name in component else None) for name in below]
            if key.foot is None:
                yield productions, keys, bare
                continue
            for at, name in enumerate(below):
                if name == key.foot:
                    spine = _Key(name, kind="foot")
                elif name in component and keys[at].allowed & self.bit[key.foot]:
                    spine = keys[at]._replace(foot=key.foot)
                else:
                    continue
                self._spend(key.rule, len(below))
                yield productions, [*keys[:at], spine, *keys[at + 1 :]], bare

    def _spend(self, name: str, entries: int) -> None:
        self.entries += entries
        if self.entries > MOST_ENTRIES:
            others = len(self.components.get(name, [name])) - 1
            cause = f"is mutually recursive with {others:,} other rules" if others else "has very long productions"
            raise self.grammar.by_name[name].error(
                f"{cause}: tag3p's elementary trees would need over {MOST_ENTRIES:,} table entries. Use cfggp or dsge."
            )

    def _settle(self, key: _Key, expansions: list[tuple[range, list[_Key], bool]]) -> int | None:
        choices, most_steps, wordless = [], 0, False
        for productions, keys, bare in expansions:
            below = tuple(number for child in keys if (number := self.numbers[child]) is not None)
            if len(below) < len(keys):
                continue
            trees = filled = len(productions)
            steps = 1
            for child in map(self.states.__getitem__, below):
                trees, filled = min(MOST_COUNTED, trees * child.trees), min(MOST_COUNTED, filled * child.filled)
                steps, bare = min(MOST_COUNTED, steps + child.steps), bare and child.wordless
            choices.append(Choice(productions, below, trees, filled, steps))
            most_steps = max(most_steps, min(MOST_COUNTED, 1 + sum(self.states[child].most_steps for child in below)))
            wordless |= bare
        if key.kind == "foot":
            self.states.append(State(key.rule, (), 1, 1, 0, 0, True))
        elif choices:
            trees = min(MOST_COUNTED, sum(choice.trees for choice in choices)) if key.rule in self.endless else 1
            filled = min(MOST_COUNTED, sum(choice.filled for choice in choices))
            steps = min(choice.steps for choice in choices)
            wordless &= key.rule in self.endless
            self.states.append(State(key.rule, tuple(choices), trees, filled, steps, most_steps, wordless))
        else:
            return None
        return len(self.states) - 1
