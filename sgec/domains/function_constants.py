"""Fitted constants for a Python fitness function: it is called with numbers in place of c, c[i] and const.

Those may also be the user's own words: a letter of a string, or a variable. So they are taken for constants only when
Python finds that the name is not defined, which shows even if the function catches the error.
"""

import ast
import math
import re
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from sgec.domains.base import Solution
from sgec.domains.callback import Scorer
from sgec.domains.minimising import minimise
from sgec.workers.calls import Fault, Loaded, numbers

_NAMES = ("c", "const")
_MENTION = re.compile(r"\b(?:c|const)\b")
_CALLS_IN_SEARCH, _CALLS_AT_THE_END = 40, 400  # for each constant, and as many again
_WATCHED_CALLS = 50  # after so many without a NameError, the names are the user's own


def mentions_constants(text: str) -> bool:
    return bool(_MENTION.search(text))


@dataclass(frozen=True)
class Template:
    """A program as the pieces of text around its constants."""

    pieces: list[str]
    constants: list[int]  # the number of the constant that follows each piece but the last

    @classmethod
    def of(cls, text: str, names: Collection[str]) -> "Template":
        """A text that is not Python has no constants, and nor is a name one if the program assigns to it."""
        source = text.lstrip()
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return cls([text], [])
        assigned = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        free = set(names) - assigned - {node.arg for node in nodes if isinstance(node, ast.arg)}
        encoded = source.encode()
        line_starts = [0, *np.cumsum([len(line) for line in encoded.splitlines(keepends=True)])]
        uses: dict[int, tuple[int, Any]] = {}  # by where each starts: its end, and what tells it from the others
        for node in nodes:  # c[0] comes before its c
            match node:
                case ast.Subscript(ast.Name(name), ast.Constant(int(index))) if name in free:
                    key: Any = name, index
                case ast.Name(name) if name in free:
                    key = node
                case _:
                    continue
            end = line_starts[node.end_lineno - 1] + node.end_col_offset  # type: ignore[operator]
            uses.setdefault(line_starts[node.lineno - 1] + node.col_offset, (end, key))

        pieces, constants, numbering, done = [], [], dict[Any, int](), 0
        for start, (end, key) in sorted(uses.items()):
            pieces.append(encoded[done:start].decode())
            constants.append(numbering.setdefault(key, len(numbering)))
            done = end
        pieces.append(encoded[done:].decode())
        pieces[0] = text.removesuffix(source) + pieces[0]
        return cls(pieces, constants)

    @property
    def count(self) -> int:
        return len(set(self.constants))

    def filled(self, values: Sequence[float]) -> str:
        written = [f"({float(value)!r})" if math.copysign(1, value) < 0 else repr(float(value)) for value in values]
        ends = [*(written[constant] for constant in self.constants), ""]
        return "".join(piece + end for piece, end in zip(self.pieces, ends, strict=True))


@dataclass(frozen=True)
class WithConstants(Loaded):
    """A fitness function whose result for a program is that of its best constants."""

    function: Any
    batch: bool = False
    maximise: bool = False
    objectives: bool = False  # of several values, the first is the fitness; otherwise it is their sum
    always: bool = False  # the names are constants, whatever Python makes of them
    calls: int = _CALLS_IN_SEARCH
    reports_constants: bool = False  # it returns which names are constants, their values, and then the result

    def load(self) -> Callable[[Any], Any]:
        fitting = _Fitting(self, self.function.load() if isinstance(self.function, Loaded) else self.function)
        return fitting.score_batch if self.batch else fitting.score


class _Fitting:
    def __init__(self, settings: WithConstants, function: Callable[[Any], Any]) -> None:
        self._settings, self._function = settings, function
        self._undefined = set(_NAMES if settings.always else ())
        self._watches_left = _WATCHED_CALLS

    def score(self, phenotype: str) -> Any:
        if not mentions_constants(phenotype):
            return self._call(phenotype)
        while True:
            template = Template.of(phenotype, self._undefined) if self._undefined else Template([phenotype], [])
            start = 1 + np.arange(template.count) / (2 * template.count or 1)  # unequal, so that c - c is not 0
            text = template.filled(start.tolist())
            found_name, result = self._watched([text], lambda: self._call(text))  # noqa: B023
            if not found_name:
                break
        values, result = self._fitted(template, start, result) if template.count else (start, result)
        if self._settings.reports_constants:
            return [*(name in self._undefined for name in _NAMES), *values, *numbers(result, phenotype)]
        return result

    def score_batch(self, phenotypes: list[str]) -> Any:
        if not self._undefined and not self._settings.reports_constants:
            found_name, results = self._watched(phenotypes, lambda: self._function(phenotypes))
            if not found_name:
                return results
        return [self.score(phenotype) for phenotype in phenotypes]

    def _call(self, text: str) -> Any:
        result = next(iter(self._function([text]))) if self._settings.batch else self._function(text)
        return result.copy() if type(result) in (list, np.ndarray) else result

    def _watched(self, texts: list[str], call: Callable[[], Any]) -> tuple[bool, Any]:
        """Return whether a call showed another name to be undefined, and otherwise its result."""
        if not self._watches_left or not any(map(mentions_constants, texts)):
            return False, call()
        known = len(self._undefined)
        try:
            with _noting_undefined(self._undefined):
                result = call()
        except Exception:
            if len(self._undefined) == known:
                raise
            result = None
        if not self._undefined:
            self._watches_left -= 1
        return len(self._undefined) > known, result

    def _fitted(self, template: Template, start: Any, first_result: Any) -> tuple[Any, Any]:
        results = {start.tobytes(): first_result}

        def cost(values: Any) -> float:
            text = template.filled(values)
            if values.tobytes() not in results:
                try:
                    results[values.tobytes()] = self._call(text)
                except Exception:  # the start did not raise, so these numbers are out of some function's domain
                    return math.inf
            row = numbers(results[values.tobytes()], text)
            fitness = row[0] if self._settings.objectives else sum(row)
            return -fitness if self._settings.maximise else fitness

        best, _ = minimise(cost, start, self._settings.calls * (template.count + 1))
        return best, results[best.tobytes()]


@contextmanager
def _noting_undefined(names: set[str]) -> Iterator[None]:
    def on_event(frame: Any, event: str, argument: Any) -> Any:
        frame.f_trace_lines = False
        if event == "exception" and isinstance(argument[1], NameError) and argument[1].name in _NAMES:
            names.add(argument[1].name)
        return on_event

    previous = sys.gettrace()
    sys.settrace(on_event)
    try:
        yield
    finally:
        sys.settrace(previous)


def with_numbers(
    function: WithConstants, open_scorer: Callable[[Any], Scorer], front: list[Solution], seconds: float
) -> list[Solution]:
    """Return a front with the constants written in. If there is time, the best gets a longer fit."""
    function = replace(function, reports_constants=True, objectives=bool(front[0].objectives))
    if not any(mentions_constants(solution.phenotype) for solution in front):
        return front
    printed = _printed(function, open_scorer, front)
    if printed[0].source and seconds > 0:
        (longer,) = _printed(replace(function, calls=_CALLS_AT_THE_END), open_scorer, front[:1])
        printed[0] = longer if longer.source else printed[0]
    return printed


def _printed(function: WithConstants, open_scorer: Callable[[Any], Scorer], front: list[Solution]) -> list[Solution]:
    with closing(open_scorer(function)) as scorer:
        return [_refitted(solution, scorer, function.maximise) for solution in front]


def _refitted(solution: Solution, scorer: Scorer, maximise: bool) -> Solution:
    """Return the solution as it is if it has no constants, or the fit is cut short."""
    results: list[Any] = []
    if Template.of(solution.phenotype, _NAMES).count:
        scorer.score([solution.phenotype], results, bool)
    if not results or isinstance(results[0], Fault):
        return solution
    row = numbers(results[0], solution.phenotype)
    template = Template.of(solution.phenotype, list(compress(_NAMES, row)))
    if not template.count:
        return solution
    first_score = len(_NAMES) + template.count
    values = row[len(_NAMES) : first_score]
    scores = [-score if maximise else score for score in row[first_score:]]
    objectives = tuple(scores) if solution.objectives and len(scores) > 1 else solution.objectives
    fitness = scores[0] if solution.objectives else sum(scores)
    return Solution(template.filled(values), fitness, solution.size, objectives, solution.phenotype)
