"""Boolean expressions scored on a truth table. Fitness is the number of wrong cases."""

import copy
import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.arrays import aligned_array
from sgec.codegen.build import Source, declarations_in, load
from sgec.codegen.engine import Evaluator, score_texts
from sgec.codegen.render import read_template
from sgec.domains.base import Conclusion, Problem, Solution, digest
from sgec.domains.columns import by_name, column_names
from sgec.domains.lexicon import formula_lexicon
from sgec.domains.logic import variables_of
from sgec.domains.shrinking import shrink
from sgec.errors import DataError
from sgec.expressions.binding import Binding, bind_columns, identifiers
from sgec.expressions.primitives import LOGIC_FUNCTIONS
from sgec.grammar.model import Grammar

Truths = NDArray[np.bool_]

_MOST_NARROW_ROWS = 768  # past three narrow tiles, a wide one is quicker
_WIDE_TILE = 2048  # rows
_SHRINKING_TRIES = 20_000
_MOST_ROWS_FOR_LEXICASE = 4096  # on more, tournaments do as well in the same time
# Rows times generations, by default.
_LEXICASE_ROW_GENERATIONS, _ROW_GENERATIONS = 1_000_000, 5_000_000
_FEWEST_GENERATIONS, _MOST_GENERATIONS = 50, 1000


class Boolean(Problem):
    """Find an expression of the columns of `x` that gives `y`. Both hold 0s and 1s, or bools.

    `aliases` gives the column of other names that a grammar may use. `test` is a pair (x, y) of held-out cases.
    `target_at` is where `y` stood among a file's columns; with `count_target`, numbered variables count it too.
    """

    domain = "boolean"

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        names: Sequence[str] | None = None,
        test: tuple[ArrayLike, ArrayLike] | None = None,
        aliases: Mapping[str, int] | None = None,
        target_at: int | Sequence[int] | None = None,
        count_target: bool = False,
    ) -> None:
        self.target_at, self.count_target = target_at, count_target
        self.x, self.y = _cases(x, y, "")
        self.variables = inputs = self.x.shape[1]
        self.names, named = column_names(x, names, inputs)
        if test is not None and named:
            test = by_name(test[0], self.names, "The test data's x"), test[1]
        self.test = None if test is None else _cases(*test, "The test data's ")
        self.aliases = dict(aliases or {})
        if self.test and self.test[0].shape[1] != inputs:
            raise DataError(f"The test data have {self.test[0].shape[1]} columns, and the training data {inputs}.")
        for name, column in self.aliases.items():
            if column not in range(inputs):
                raise DataError(f"The alias {name!r} is for column {column!r}, but the columns are 0 to {inputs - 1}.")
        self.cuts_off = len(self.y) > _WIDE_TILE
        self._kept: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_kept": {}}

    @classmethod
    def source_for(cls, grammar: Grammar) -> Source:
        variables_of(grammar)
        return _source()

    def source(self, grammar: Grammar) -> Source:
        self.binding(grammar)
        return _source()

    def binding(self, grammar: Grammar) -> Binding:
        """Return the columns that the grammar's variables stand for."""
        if self._kept.get("grammar") is not grammar:
            variables = variables_of(grammar)
            binding = bind_columns(
                variables.names,
                variables.indices,
                self.names,
                target_at=self.target_at,
                count_target=self.count_target,
                aliases=self.aliases,
                any_names=True,
            )
            self._kept.update(grammar=grammar, binding=binding)
        return self._kept["binding"]

    def columns(self, grammar: Grammar) -> dict[str, int]:
        """Return the column that each of the grammar's names stands for."""
        return self.binding(grammar).columns

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        native = load(_source())
        if "bits" not in self._kept:
            self._kept["bits"] = _pack(
                self.x, self.y, native.lib.WIDE if len(self.y) > _MOST_NARROW_ROWS else native.lib.NARROW
            )
        bits = self._kept["bits"]
        calls = {name: (getattr(native.lib, op), arity) for name, (op, arity) in LOGIC_FUNCTIONS.items()}
        words, texts = formula_lexicon(native, self.binding(grammar), calls)
        table = {
            "bits": native.ffi.from_buffer("uint64_t[]", bits),
            "tiles": bits.shape[0],
            "width": bits.shape[2],
            "rows": len(self.y),
            "inputs": len(self.names),
            "words": words,
            "word_count": len(words),
            "threads": threads,
            "cases": cases,
        }
        return Evaluator(native.lib.boolean_open(native.ffi.new("TruthTable *", table)), keep=(table, texts))

    def fingerprint(self) -> str:
        counting = [self.target_at] if self.count_target else []
        return digest(self.x, self.y, self.names, sorted(self.aliases.items()), *counting)

    def default_grammar(self) -> str:
        return (
            "<e> ::= (<e> and <e>) | (<e> or <e>) | (not <e>) | (<e> ^ <e>) | (<e> if <e> else <e>) | <v> | <v> | <v>\n"
            f"<v> ::= {' | '.join(identifiers(self.names))}\n"
        )

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        """A generation is quick and a solution ends the run, so try for a few seconds."""
        rows = len(self.y)
        if rows > _MOST_ROWS_FOR_LEXICASE:
            return {"generations": min(max(_ROW_GENERATIONS // rows, _FEWEST_GENERATIONS), _MOST_GENERATIONS)}
        generations = min(_LEXICASE_ROW_GENERATIONS // rows, _MOST_GENERATIONS)
        return {
            "selection": "lexicase",
            "search": "generational",
            "restart": 0,
            "tournament": 3,
            "generations": generations,
        }

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return {"representation": "cfggp"}

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        if not self.test:
            return None
        held_out = copy.copy(self)
        held_out.x, held_out.y = self.test
        held_out._kept = {"grammar": grammar, "binding": self.binding(grammar)}
        return score_texts(held_out, grammar, phenotypes)[0][:, 0].tolist()

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        if front[0].fitness == 0:
            best = shrink(
                grammar, front[0], lambda texts: score_texts(self, grammar, texts)[0], 0, _SHRINKING_TRIES, seconds
            )
            front = [best, *(solution for solution in front[1:] if solution.size < best.size)]
        tested = self.test_fitness(grammar, [front[0].phenotype])
        return Conclusion(front[0], front, {"test_fitness": tested[0]} if tested else {})


def holds_truths(values: ArrayLike) -> bool:
    """Whether every value is 0 or 1."""
    array = np.asarray(values)
    if array.dtype.kind not in "biufO" or not array.ndim:
        return False
    pieces = (array[start : start + 4096] for start in range(0, len(array), 4096))
    return all(((piece == 0) | (piece == 1)).all() for piece in pieces)


def _cases(x: ArrayLike, y: ArrayLike, whose: str) -> tuple[Truths, Truths]:
    inputs, target = _truths(x, f"{whose}x"), _truths(y, f"{whose}y")
    inputs = inputs[:, None] if inputs.ndim == 1 else inputs
    target = target[:, 0] if target.shape[1:] == (1,) else target
    if inputs.ndim != 2 or not inputs.size or target.shape != inputs.shape[:1]:
        raise DataError(
            f"{whose}x must be rows by columns, and y one value a row. The shapes: {inputs.shape}, {target.shape}."
        )
    return inputs, target


def _truths(values: ArrayLike, what: str) -> Truths:
    try:
        array = np.atleast_1d(values)
    except ValueError:
        raise DataError(f"{what} must have rows of one length.") from None
    if not holds_truths(array):
        odd = array.astype(object)
        place = np.argwhere((odd != 0) & (odd != 1))[:1].ravel().tolist()
        raise DataError(f"{what}{place} is {odd[tuple(place)]!r}. A truth table holds only 0 and 1.")
    return array.astype(bool)


def _pack(x: Truths, y: Truths, width: int) -> NDArray[np.uint64]:
    """Return the bits of `TruthTable` in api.h, by tile, column and word."""
    columns = [*x.T, np.zeros_like(y), np.ones_like(y), y, np.ones_like(y)]
    tiles = -(-len(y) // (64 * width))
    bits = aligned_array((tiles, len(columns), width), np.uint64)
    padded = np.zeros(tiles * width * 64, bool)
    for number, column in enumerate(columns):
        padded[: len(y)] = column
        bits[:, number] = np.packbits(padded, bitorder="little").view("<u8").reshape(tiles, width)
    return bits


@cache
def _source() -> Source:
    declarations = declarations_in("engine/abi.h", "reader/syntax.h", "domains/boolean/api.h")
    return Source("evaluator", read_template("domains/boolean/evaluator.c"), declarations)
