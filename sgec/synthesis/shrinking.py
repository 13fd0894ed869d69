"""Making a program smaller while its fitness holds. It then reads better, and is right more often on new cases."""

import ast
import math
import time
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sgec.domains.programs.printing import names_in, parse_program, span_of, starts_of_lines
from sgec.synthesis.tidying import tidy

_MOST_CANDIDATES = 200_000  # in all
_BATCH = 2000
_MOST_CHECKED = 20  # of a batch's smallest
_SMALL = 4  # the most nodes in a part of the program that is tried in other places
_CONSTANTS = ("0", "1", "2", "-1", "''", "[]", "True", "False", "None")

# Takes programs and a fitness past which their own does not matter. Returns a row of fitness and size for each.
Score = Callable[[list[str], float], NDArray[np.float64]]


def shrink(text: str, inputs: tuple[str, ...], score: Score, is_alike: Callable[[str], bool], seconds: float) -> str:
    """Replace parts by smaller ones, the largest parts first, until none can be. `is_alike` may veto a result."""
    deadline = time.monotonic() + seconds
    fitness = score([text], math.inf)[0, 0]
    tidied = tidy(text)
    if score([tidied], math.inf)[0, 0] <= fitness:
        text = tidied
    left, candidates = _MOST_CANDIDATES, _edits(text, inputs)
    while left > 0 and time.monotonic() < deadline and (batch := list(islice(candidates, _BATCH))):
        left -= len(batch)
        rows = score(batch, fitness)
        good = [at for at in np.lexsort((rows[:, 1], rows[:, 0])) if rows[at, 0] <= fitness]
        size = _size(text)
        for smaller in sorted((tidy(batch[at]) for at in good[:_MOST_CHECKED]), key=_size):
            if _size(smaller) < size and (found := score([smaller], fitness)[0, 0]) <= fitness and is_alike(smaller):
                text, fitness, candidates = smaller, found, _edits(smaller, inputs)
                break
    return text


def _size(text: str) -> int:
    return _nodes(parse_program(text))


def _nodes(tree: ast.AST) -> int:
    return sum(isinstance(node, ast.expr | ast.stmt) for node in ast.walk(tree))


def _edits(text: str, inputs: tuple[str, ...]) -> Iterator[str]:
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
    pool |= {source[span(node)]: size for node, size in values.items() if size <= _SMALL}
    for node, size in values.items():
        inside = [source[span(part)] for part in _values_in(node) if part is not node]
        # A leaf in a slice can still go, as None.
        others = [new for new, new_size in pool.items() if new_size < size or new == b"None"]
        for new in dict.fromkeys(inside + others + _folded(node)):
            yield replaced(node, b"(" + new + b")")


def _values_in(tree: ast.AST) -> list[ast.expr]:
    """The expressions that can stand alone, from the outside in."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.expr) and not isinstance(node, ast.Slice))
    return [node for node in nodes if node not in called and not isinstance(getattr(node, "ctx", None), ast.Store)]


def _folded(node: ast.expr) -> list[bytes]:
    """Guesses at the value of an expression that may be a constant. Scoring tells whether one is right."""
    numbers = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and type(each.value) is int]
    variables = [each for each in _values_in(node) if isinstance(each, ast.Name) and each.id != "math"]
    if variables or isinstance(node, ast.Constant):
        return []
    guesses: list[object] = [*range(-10, 101), *numbers]
    match node:
        case ast.Call(ast.Name("int"), [ast.Constant(float(real))]) if math.isfinite(real):
            guesses = [int(real)]
        case ast.Call(ast.Name("float"), [ast.Constant(int(whole))]):
            guesses = [float(whole)]
        case ast.BinOp(ast.Constant(str(left)), ast.Add(), ast.Constant(str(right))):
            guesses = [left + right]
        case ast.BinOp(ast.Constant(int() | float() as left), _, ast.Constant(int() | float() as right)):
            guesses += [left + right, left - right, left * right, left * left, left / (right or 1)]
    return [repr(guess).encode() for guess in guesses]
