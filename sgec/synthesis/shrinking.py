"""Making a program smaller while its fitness holds. It then reads better, and is right more often on new cases."""

import ast
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from sgec.domains.programs.evaluator import Machine, Refused, Suite
from sgec.domains.programs.printing import names_in, parse_program, span_of, starts_of_lines
from sgec.grammar.model import Grammar
from sgec.synthesis.tidying import tidy

_MOST_CANDIDATES, _MOST_RUNS = 100_000, 20_000_000  # in all; a run is of one candidate on one case
_BATCH = 500
_MOST_CHECKED = 20  # of a batch's smallest
_SMALL = 4  # the most nodes in a part of the program that is tried in other places
_LONGEST_FOLDED = 40  # characters in a constant that stands for an expression
_CONSTANTS = ("0", "1", "2", "-1", "''", "[]", "True", "False", "None")


def shrink(text: str, suite: Suite, grammar: Grammar, seconds: float) -> str:
    """Replace parts by smaller ones, the largest parts first, until none can be or the time is up."""
    deadline = time.monotonic() + seconds
    with Machine(suite, grammar) as machine:
        fitness = machine.score([text])[0, 0]
        types = _types_in(machine.run(text)) | _types_in(suite.outputs)

        def is_as_good(other: str) -> bool:  # True equals 1, but is no answer to a count
            return machine.score([other])[0, 0] <= fitness and _types_in(machine.run(other)) <= types

        if is_as_good(tidy(text)):
            text = tidy(text)
        left = min(_MOST_CANDIDATES, _MOST_RUNS // len(suite.inputs))
        candidates = _edits(text, suite.language.inputs, machine)
        while left > 0 and time.monotonic() < deadline and (batch := list(islice(candidates, _BATCH))):
            left -= len(batch)
            rows, size = machine.score(batch, cutoff=fitness), _size(text)
            good = [at for at in np.argsort(rows[:, 1], kind="stable") if rows[at, 0] <= fitness]
            smallest = sorted((tidy(batch[at]) for at in good[:_MOST_CHECKED]), key=_size)
            if smaller := next((each for each in smallest if _size(each) < size and is_as_good(each)), None):
                text, fitness = smaller, machine.score([smaller])[0, 0]
                candidates = _edits(text, suite.language.inputs, machine)
    return text


def _types_in(values: Sequence[Any]) -> set[type]:
    nested = (_types_in(value) for value in values if isinstance(value, list | tuple))
    return set(map(type, values)).union(*nested)


def _size(text: str) -> int:
    return _nodes(parse_program(text))


def _nodes(tree: ast.AST) -> int:
    return sum(isinstance(node, ast.expr | ast.stmt) for node in ast.walk(tree))


def _edits(text: str, inputs: tuple[str, ...], machine: Machine) -> Iterator[str]:
    """Yield the text with one part replaced. Splicing text is far quicker than printing a tree for each."""
    tree, source = parse_program(text), text.encode()
    line_starts = starts_of_lines(source)

    def span(node: ast.expr | ast.stmt) -> slice:
        return slice(*span_of(node, line_starts))

    def replaced(node: ast.expr | ast.stmt, new: bytes) -> str:
        start, end = span_of(node, line_starts)
        return (source[:start] + new + source[end:]).decode()

    for statement in ast.walk(tree):
        if isinstance(statement, ast.stmt) and not isinstance(statement, ast.FunctionDef | ast.Return):
            yield replaced(statement, b"pass")
        if isinstance(statement, ast.While):
            yield replaced(statement, b"if" + source[span(statement)].removeprefix(b"while"))

    values = {node: _nodes(node) for node in _values_in(tree)}
    pool = {name.encode(): 1 for name in (*inputs, *sorted(names_in(tree, ast.Store)), *_CONSTANTS)}
    pool |= {f"len({name})".encode(): 3 for name in inputs}
    pool |= {source[span(node)]: size for node, size in values.items() if size <= _SMALL}
    for node, size in values.items():
        inside = [source[span(part)] for part in _values_in(node) if part is not node]
        # A leaf in a slice can still go, as None.
        others = [new for new, new_size in pool.items() if new_size < size or new == b"None"]
        for new in dict.fromkeys(inside + others + _folded(node, machine)):
            yield replaced(node, b"(" + new + b")")


def _values_in(tree: ast.AST) -> list[ast.expr]:
    """The expressions that can stand alone, from the outside in."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.expr) and not isinstance(node, ast.Slice))
    return [node for node in nodes if node not in called and not isinstance(getattr(node, "ctx", None), ast.Store)]


def _folded(node: ast.expr, machine: Machine) -> list[bytes]:
    """Return the value of an expression that has no variables, if it is a number or a string."""
    names = {each.id for each in _values_in(node) if isinstance(each, ast.Name)}
    if names - {"math"} or isinstance(node, ast.Constant):
        return []
    try:
        value = machine.run(ast.unparse(node))[0]
    except Refused:
        return []
    is_short = isinstance(value, int | float | str) and len(repr(value)) <= _LONGEST_FOLDED
    return [repr(value).encode()] if is_short else []
