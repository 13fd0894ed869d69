"""Making a sentence of a grammar shorter while its fitness holds, by putting smaller derivations in place of larger."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgec.domains.base import Solution
from sgec.errors import DataError
from sgec.grammar.derive import derive
from sgec.grammar.model import Grammar, Mark, Ref
from sgec.grammar.program import indent_marks

_BATCH = 200
_MARKS = {Mark.INDENT: "{:", Mark.DEDENT: ":}", Mark.NEWLINE: "\n"}

Score = Callable[[list[str]], NDArray[np.float64]]  # gives a row of fitness and size for each text


class _Part(NamedTuple):
    """What a node of a derivation spells. Parts come in the order of the derivation's steps."""

    rule: str
    start: int  # in the text
    end: int
    steps: int  # its own, and those of the parts inside it


def shrink(grammar: Grammar, solution: Solution, score: Score, tries: int, seconds: float = math.inf) -> Solution:
    """Return a sentence that is no worse, after scoring at most `tries` others. Its `source` is the one given."""
    deadline = time.monotonic() + seconds
    try:
        steps = derive(grammar, solution.phenotype)
    except DataError:  # too long, or too ambiguous
        return solution
    has_marks = any(isinstance(symbol, Mark) for production in grammar.productions for symbol in production)
    best, place, unchanged = solution, 0, 0
    text, parts = _spell(grammar, steps)
    tried = {text}
    while unchanged < len(parts) and tries > 0 and time.monotonic() < deadline:
        place %= len(parts)
        following = place
        edits: dict[str, tuple[int, int]] = {}
        while len(edits) < _BATCH and following < len(parts):
            part = parts[following]
            for other in islice(_replacements(text, parts, following), _BATCH):
                edited = text[: part.start] + text[parts[other].start : parts[other].end] + text[part.end :]
                edits[edited] = following, other
            following += 1
        fresh = [edited for edited in edits if edited not in tried][:tries]
        tried.update(fresh)
        tries -= len(fresh)
        printed = list(map(indent_marks, fresh)) if has_marks else fresh
        rows = score(printed).tolist() if fresh else []
        good = [at for at, (fitness, size, *_) in enumerate(rows) if fitness <= best.fitness and size < best.size]
        if not good:
            place, unchanged = following, unchanged + following - place
            continue
        at = min(good, key=lambda at: rows[at][1])
        best = replace(best, phenotype=printed[at], fitness=rows[at][0], size=int(rows[at][1]))
        old, new = edits[fresh[at]]
        steps[old : old + parts[old].steps] = steps[new : new + parts[new].steps]
        (text, parts), unchanged = _spell(grammar, steps), 0
    return solution if best is solution else replace(best, source=solution.source or solution.phenotype)


def _replacements(text: str, parts: list[_Part], at: int) -> Iterator[int]:
    """Yield the shorter parts of the same rule, each text once: first those inside this one, and then the others."""
    part, seen = parts[at], set()
    for other in (*range(at + 1, len(parts)), *range(at)):
        rule, start, end, steps = parts[other]
        if rule == part.rule and steps < part.steps and text[start:end] not in seen:
            seen.add(text[start:end])
            yield other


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
