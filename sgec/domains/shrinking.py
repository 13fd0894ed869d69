"""Making a sentence of a grammar shorter while its fitness holds, by putting smaller derivations in place of larger."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgec.domains.base import Solution
from sgec.errors import DataError
from sgec.grammar.derive import derive
from sgec.grammar.model import Grammar, Mark, Ref
from sgec.grammar.program import indent_marks

_BATCH = 64
_MARKS = {Mark.INDENT: "{:", Mark.DEDENT: ":}", Mark.NEWLINE: "\n"}

Score = Callable[[list[str]], NDArray[np.float64]]  # gives a row of fitness and size for each text


class _Part(NamedTuple):
    """What a node of a derivation spells. Parts come in the order of the derivation's steps."""

    rule: str
    start: int  # in the text
    end: int
    steps: int  # its own, and those of the parts inside it


def shrink(
    grammar: Grammar, solution: Solution, score: Score, limit: float, tries: int, seconds: float = math.inf
) -> Solution:
    """Return a smaller sentence whose fitness is at most `limit`, if one is found among `tries` others.

    Its `source` is the one given.
    """
    try:
        steps = derive(grammar, solution.phenotype)
    except DataError:  # too long, or too ambiguous
        return solution
    shrinker = _Shrinker(grammar, solution, steps, score, limit, tries, time.monotonic() + seconds)
    shrinker.run(inside_only=True)  # these are few, and remove the most
    shrinker.run(inside_only=False)
    best = shrinker.best
    return solution if best is solution else replace(best, source=solution.source or solution.phenotype)


@dataclass
class _Shrinker:
    grammar: Grammar
    best: Solution
    steps: list[int]  # the derivation of `best`
    score: Score
    limit: float
    tries: int
    deadline: float
    tried: set[str] = field(default_factory=set)

    def run(self, inside_only: bool) -> None:
        """Go round the parts, a batch of edits at a time, until a whole round has changed nothing."""
        text, parts = _spell(self.grammar, self.steps)
        place, unchanged = 0, 0
        while unchanged < len(parts) and len(self.tried) < self.tries and time.monotonic() < self.deadline:
            place = end = place % len(parts)
            edits: dict[str, tuple[int, int]] = {}
            while len(edits) < _BATCH and end < len(parts):
                before, after = text[: parts[end].start], text[parts[end].end :]
                for piece, other in islice(_replacements(text, parts, end, inside_only), _BATCH):
                    edits[before + piece + after] = end, other
                end += 1
            if chosen := self._choose([edited for edited in edits if edited not in self.tried]):
                old, new = edits[chosen]
                self.steps[old : old + parts[old].steps] = self.steps[new : new + parts[new].steps]
                (text, parts), unchanged = _spell(self.grammar, self.steps), 0
            else:
                place, unchanged = end, unchanged + end - place

    def _choose(self, texts: list[str]) -> str | None:
        """Make the best of those that are smaller and within the limit the new `best`, and return its text."""
        self.tried.update(texts)
        printed = list(map(indent_marks, texts)) if self._has_marks else texts
        rows = self.score(printed)[:, :2].tolist() if texts else []
        good = [at for at, (fitness, size) in enumerate(rows) if fitness <= self.limit and size < self.best.size]
        if not good:
            return None
        at = min(good, key=rows.__getitem__)
        self.best = replace(self.best, phenotype=printed[at], fitness=rows[at][0], size=int(rows[at][1]))
        return texts[at]

    @cached_property
    def _has_marks(self) -> bool:
        return any(isinstance(symbol, Mark) for production in self.grammar.productions for symbol in production)


def _replacements(text: str, parts: list[_Part], at: int, inside_only: bool) -> Iterator[tuple[str, int]]:
    """Yield the text and place of each smaller part of the same rule: first those inside this one."""
    part, seen = parts[at], set()
    for other in range(at + 1, at + part.steps) if inside_only else chain(range(at + 1, len(parts)), range(at)):
        rule, start, end, steps = parts[other]
        if rule == part.rule and steps < part.steps and (piece := text[start:end]) not in seen:
            seen.add(piece)
            yield piece, other


def _spell(grammar: Grammar, steps: list[int]) -> tuple[str, list[_Part]]:
    """Return a derivation's text, with its marks written out, and its parts."""
    pieces: list[str] = []
    parts: list[_Part] = []
    length = 0
    pending: list[str | Mark | Ref | int] = [Ref(grammar.start)]  # a number ends that part
    while pending:
        symbol = pending.pop()
        if isinstance(symbol, Ref):
            pending += [len(parts), *reversed(grammar.productions[steps[len(parts)]])]
            parts.append(_Part(symbol.name, length, length, 1))
        elif isinstance(symbol, Mark | str):
            pieces.append(_MARKS[symbol] if isinstance(symbol, Mark) else symbol)
            length += len(pieces[-1])
        else:
            parts[symbol] = _Part(parts[symbol].rule, parts[symbol].start, length, len(parts) - symbol)
    return "".join(pieces), parts
