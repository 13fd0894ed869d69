"""An Earley parser that finds a program's shallowest derivation.

At each place in the program, shorter and then cheaper items are settled first, as in Knuth's extension of Dijkstra's
algorithm. So the first way in which an item is reached is its best, and no cycle is ever taken.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from sgec.grammar.model import Grammar, Mark, Production, Ref
from sgec.grammar.program import DEDENT, END, MARK_UNITS, NEWLINE, Program
from sgec.grammar.reals import NUMBER, nearest_choices

_FIXED_START = re.compile(rf"[^\s{NEWLINE}]*")
_NUMERAL = re.compile(NUMBER)
_ITEMS_BETWEEN_CHECKS = 4096  # of the clock

# A tree is its production and its children. Children are a linked list from the last: (the earlier ones, a tree).
Tree = tuple[int, Any]


class TooSlow(Exception):
    pass


class _Shape(NamedTuple):
    """A production: texts[0], children[0], texts[1], ..., texts[-1]."""

    rule: int
    texts: tuple[str, ...]
    children: tuple[int, ...]


class _Index:
    """A grammar's productions, found by the text that they start with."""

    def __init__(self, grammar: Grammar) -> None:
        numbers = {rule.name: number for number, rule in enumerate(grammar.rules)}
        self.shapes: list[_Shape] = []
        # For each rule and length of that text, the productions with each text.
        self.by_start: list[defaultdict[int, dict[str, list[int]]]] = []
        for number, rule in enumerate(grammar.rules):
            self.by_start.append(defaultdict(dict))
            seen = set()
            for production in rule.productions:
                shape = _shape(number, production, numbers)
                if shape not in seen:  # the first of repeated productions stands for all
                    seen.add(shape)
                    start = _FIXED_START.findall(shape.texts[0])[0]
                    self.by_start[number][len(start)].setdefault(start, []).append(len(self.shapes))
                self.shapes.append(shape)
        self.has_marks = any(isinstance(symbol, Mark) for production in grammar.productions for symbol in production)


@lru_cache(maxsize=32)
def index_of(grammar: Grammar) -> _Index:
    return _Index(grammar)


def _shape(rule: int, production: Production, numbers: dict[str, int]) -> _Shape:
    texts, children = [""], []
    for symbol in production:
        if isinstance(symbol, Ref):
            children.append(numbers[symbol.name])
            texts.append("")
        else:
            texts[-1] += MARK_UNITS[symbol] if isinstance(symbol, Mark) else symbol
    return _Shape(rule, tuple(texts), tuple(children))


class Parser:
    """With `thorough`, it tries every production everywhere, so as to tell how far a program fits."""

    def __init__(self, grammar: Grammar, program: Program, deadline: float, thorough: bool = False) -> None:
        self.grammar, self.program, self.deadline, self.thorough = grammar, program, deadline, thorough
        self.index = index_of(grammar)
        # An item: its end, minus its start, height, size, production, children read, a serial, and its children.
        self.agenda: list[tuple[int, int, int, int, int, int, int, Any]] = []
        self.serials = count()
        self.furthest = 0
        self.expected: set[str] = set()  # the texts that could have gone on from there

    def parse(self) -> list[int] | None:
        """Return the derivation, or None if there is none."""
        shapes, agenda = self.index.shapes, self.agenda
        waiting: dict[tuple[int, int], list[Any]] = {(0, 0): []}  # the items that want a rule at a place
        finished: dict[tuple[int, int], tuple[int, int, Tree]] = {}  # by rule and start, for those that end here
        settled: set[tuple[int, int, int]] = set()
        place, best = 0, None
        self._predict(0, 0)
        for popped in count():
            if not agenda:
                break
            if popped % _ITEMS_BETWEEN_CHECKS == 0 and time.thread_time() > self.deadline:
                raise TooSlow
            end, negated, height, size, production, read, _, children = heappop(agenda)
            if end > place:
                place, finished, settled = end, {}, set()
            start, shape = -negated, shapes[production]
            if read < len(shape.children):
                if (production, read, start) in settled:
                    continue
                settled.add((production, read, start))
                item, wanted = (start, height, size, production, read, children), (shape.children[read], end)
                if wanted not in waiting:
                    waiting[wanted] = []
                    self._predict(*wanted)
                waiting[wanted].append(item)
                if wanted in finished:
                    self._advance(item, finished[wanted], end)
            elif (shape.rule, start) not in finished:
                child = finished[shape.rule, start] = (height + 1, size + 1, (production, children))
                for item in waiting[shape.rule, start]:
                    self._advance(item, child, end)
                if (shape.rule, start) == (0, 0) and self._is_whole(end):
                    best = child[-1]
        return None if best is None else list(_leftmost(best))

    def _is_whole(self, end: int) -> bool:
        """A grammar need not close its last blocks."""
        if self.thorough:
            self._note_misfit(end, END)
        return self.program.units[end] in (END, DEDENT) and self.program.units[end:].lstrip(DEDENT) == END

    def _predict(self, rule: int, place: int) -> None:
        units = self.program.units
        for length, by_text in self.index.by_start[rule].items():
            if self.thorough:
                productions = [production for some in by_text.values() for production in some]
            else:
                productions = by_text.get(units[place : place + length], [])
            for production in productions:
                self._scan(place, place, 0, 0, production, 0, None)
        if self.program.loose and self.grammar.rules[rule].real:
            self._predict_constant(rule, place)

    def _predict_constant(self, number: int, place: int) -> None:
        """Any numeral in a constant's range stands for the nearest one that the grammar spells."""
        rule, numeral = self.grammar.rules[number], _NUMERAL.match(self.program.units, place)
        if not (rule.real and numeral and rule.real.low <= Fraction(numeral[0]) <= rule.real.high):
            return
        choice, *digits = nearest_choices(rule.real, Fraction(numeral[0]))
        children: Any = None
        for digit in digits:
            children = (children, (self.grammar.first_production[self.grammar.digit_rule or ""] + digit, None))
        production = self.grammar.first_production[rule.name] + choice
        item = (numeral.end(), -place, 1, len(digits), production, len(digits), next(self.serials), children)
        heappush(self.agenda, item)

    def _advance(self, item: Any, child: tuple[int, int, Tree], place: int) -> None:
        start, height, size, production, read, children = item
        tallest = height if height > child[0] else child[0]
        self._scan(start, place, tallest, size + child[1], production, read + 1, (children, child[2]))

    def _scan(self, start: int, place: int, height: int, size: int, production: int, read: int, children: Any) -> None:
        """Put an item on the agenda, if the text before its next child is there."""
        text, program = self.index.shapes[production].texts[read], self.program
        if program.units.startswith(text, place):
            place += len(text)
        elif program.free_blanks or self.thorough:
            fitting, place = program.match(text, place)
            if fitting < len(text):
                self._note_misfit(place, text[fitting:])
                return
        else:
            return
        heappush(self.agenda, (place, -start, height, size, production, read, next(self.serials), children))

    def _note_misfit(self, place: int, wanted: str) -> None:
        if place > self.furthest:
            self.furthest, self.expected = place, set()
        if place == self.furthest:
            self.expected.add(wanted)


def _leftmost(tree: Tree) -> Iterator[int]:
    stack = [tree]
    while stack:
        production, children = stack.pop()
        yield production
        while children:
            children, child = children
            stack.append(child)
