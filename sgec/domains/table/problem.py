"""What regression and classification share: a table, a metric, and the evaluator that scores expressions on them."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.build import Source, load
from sgec.domains.base import Evaluator, Problem, digest
from sgec.domains.columns import by_name, column_names
from sgec.domains.table import native
from sgec.domains.table.fitter import Fitter
from sgec.errors import DataError, SettingsError
from sgec.expressions.constants import Constants
from sgec.expressions.forms import forms_of
from sgec.expressions.formula import Formula
from sgec.expressions.primitives import BY_SPELLING, FIT, TUNED
from sgec.expressions.vocabulary import (
    Vocabulary,
    bind,
    check_without_table,
    columns_for,
    lexicon,
    vocabulary_of,
)
from sgec.grammar.model import Grammar
from sgec.grammar.words import words_in
from sgec.options import one_of

Array = NDArray[np.float64]
# C files as (name, text), of which the first is compiled and defines each `user_NAME`; and each NAME with its arity.
UserFunctions = tuple[Sequence[tuple[str, str]], Sequence[tuple[str, int]]]


def numbers(values: ArrayLike, what: str, dimensions: int) -> NDArray[Any]:
    """Return an array of finite floats, which is the caller's own where that is one already."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and values.mask.any():
        raise DataError(f"{what}{np.argwhere(values.mask)[0].tolist()} is masked. Every value must be a finite number.")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cMm":
            raise TypeError(f"its type is {array.dtype}")
        array = array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must hold real numbers: {error}.") from None
    if array.ndim == 3 - dimensions and (dimensions == 2 or array.shape[1] == 1):
        array = array.reshape(-1, 1) if dimensions == 2 else array[:, 0]
    if array.ndim != dimensions or not array.size:
        shape = "rows by columns" if dimensions == 2 else "one value a row"
        raise DataError(f"{what} must be {shape}, and not empty. Its shape is {array.shape}.")
    if not (math.isfinite(array.min()) and math.isfinite(array.max())):
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise DataError(f"{what}{place} is {array[tuple(place)]}. Every value must be a finite number.")
    return array


class ExpressionProblem(Problem):
    """Expressions over the columns of `x`, scored against a target."""

    metrics: ClassVar[tuple[str, ...]]
    cuts_off = True
    hit: float | None = None
    class_values: Array = np.empty(0)  # `labels` of api.h; empty for regression

    def __init__(
        self,
        x: ArrayLike,
        y: Array,
        names: Sequence[str] | None,
        test: tuple[ArrayLike, Array] | None,
        metric: str,
        dtype: Any,
        functions: UserFunctions | None,
    ) -> None:
        self.x, self.y = _paired(x, y, "")
        self.variables = self.x.shape[1]
        self.names, self.named = column_names(x, names, self.variables)
        whose = "The test data's "
        self.test = None if test is None else _paired(self.inputs(test[0], f"{whose}x"), test[1], whose)
        self.metric = one_of("metric", metric.lower() if isinstance(metric, str) else metric, self.metrics)
        self.dtype = one_of("dtype", getattr(dtype, "__name__", str(dtype)), ("float64", "float32"))
        if self.dtype == "float32" and max(max(-a.min(), a.max()) for a in (self.x, self.y)) > np.finfo("f4").max:
            raise DataError("The table has values too large for float32. Use float64.")
        self.code = tuple((name, text) for name, text in functions[0]) if functions else ()
        self.functions = tuple((name, arity) for name, arity in functions[1]) if functions else ()
        for name, arity in self.functions:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or arity not in range(5):
                raise SettingsError(f"{name!r} of {arity} arguments: a function needs a C name and at most four.")
            if name in (FIT, TUNED):
                raise SettingsError(f"{name}() has a meaning of its own in a grammar. Give your function another name.")
        self._kept: dict[Any, Any] = {}

    def inputs(self, x: Any, what: str = "x") -> NDArray[Any]:
        """Return more rows with the training data's columns: by name if both have names, and otherwise in order."""
        rows = numbers(by_name(x, self.names, what) if self.named else x, what, 2)
        if rows.shape[1] != len(self.names):
            raise DataError(f"{what} has {rows.shape[1]} columns, and the training data {len(self.names)}.")
        return rows

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_kept": {}}

    def fingerprint(self) -> str:
        settings = self.domain, self.names, self.metric, self.dtype, self.hit, self.code[:1], self.functions
        return digest(self.x, self.y, self.class_values, *settings)

    def source(self, grammar: Grammar) -> Source:
        vocabulary, columns = self._words(grammar)
        flags = self.dtype == "float32", self.domain == "classification", vocabulary.fits(columns)
        return native.evaluator_source(vocabulary.primitives, *flags, self.code, self.functions)

    def _words(self, grammar: Grammar) -> tuple[Vocabulary, dict[str, int]]:
        if self._kept.get("grammar") is not grammar:
            vocabulary = vocabulary_of(grammar, self.functions)
            columns = columns_for(vocabulary, self.names)
            expansions = {
                f"{name}.{form}": text
                for name in {word.partition(".")[0] for word in vocabulary.forms} & columns.keys()
                for form, text in forms_of(name, self.x[:, columns[name]]).items()
            }
            self._kept.update(grammar=grammar, words=(vocabulary, columns), expansions=expansions, lexicons={})
        return self._kept["words"]

    def targets(self, y: Array) -> list[Array]:
        """Return the columns that follow the inputs in the evaluator's table."""
        return [y]

    def open(self, grammar: Grammar, threads: int, cases: bool, *, share: bool = True) -> Evaluator:
        """Without `share`, equal subexpressions are computed each time: for tests and benchmarks."""
        return self._open(grammar, self._table("training", self.x, self.y), self.metric, threads, cases, share)

    def open_sample(self, grammar: Grammar, rows: int) -> Evaluator:
        """Open an evaluator on at most so many of the training rows, evenly spread."""
        table = self._table("training", self.x, self.y)
        rows = min(rows, table.rows)
        sample = replace(table, rows=rows, spread=table.spread * rows / table.rows)
        return self._open(grammar, sample, self.metric, 1, False, True)

    def _table(self, name: str, x: NDArray[Any], y: Array) -> native.Packed:
        if name not in self._kept:
            self._kept[name] = native.pack(x, self.targets(y), self.dtype)
        return self._kept[name]

    def _open(
        self, grammar: Grammar, table: native.Packed, metric: str, threads: int, cases: bool, share: bool
    ) -> Evaluator:
        extension = load(self.source(grammar))
        ffi, lib = extension.ffi, extension.lib
        words = self._kept["lexicons"].get(extension.path)
        if words is None:
            words = self._kept["lexicons"][extension.path] = lexicon(
                ffi, lib, *self._words(grammar), len(self.names), self._kept["expansions"]
            )
        levels = ffi.new("Levels[]", len(self.names))
        for column, (values, codes) in table.levels.items():
            levels[column] = len(values), ffi.from_buffer(values), ffi.from_buffer("uint8_t[]", codes)
        setup = {
            "table": ffi.from_buffer(table.columns),
            "rows": table.rows,
            "stride": table.columns.shape[1],
            "inputs": len(self.names),
            "shuffle": table.shuffle,
            "levels": levels,
            "metric": getattr(lib, f"METRIC_{metric.upper()}"),
            "spread": table.spread,
            "hit": 0 if len(self.class_values) else -1 if self.hit is None else self.hit,
            "classes": len(self.class_values),
            "labels": ffi.from_buffer("double[]", self.class_values),
            "words": words[0],
            "word_count": len(words[0]),
            "threads": threads,
            "cases": cases,
            "share": share,
        }
        return Evaluator(lib.expression_open(ffi.new("Setup *", setup)), keep=(setup, words, table))

    @contextmanager
    def fitter(self, grammar: Grammar, evaluator: Evaluator | None = None) -> Iterator[Fitter]:
        """Use an evaluator on this thread, outside a run, and close it. By default it is one of the training data."""
        evaluator = evaluator or self.open(grammar, 1, False)
        if not evaluator.pointer:
            raise MemoryError
        try:
            yield Fitter(
                load(self.source(grammar)),
                evaluator.pointer,
                Constants(self._words(grammar)[1], self._kept["expansions"]),
            )
        finally:
            evaluator.pointer.close(evaluator.pointer)

    def score(self, grammar: Grammar, texts: Sequence[str]) -> list[float]:
        """Return the fitness of the grammar's sentences."""
        with self.fitter(grammar) as fitter:
            return [fitness for fitness, _ in fitter.score(texts)]

    def _score_on(self, grammar: Grammar, formulas: Sequence[str], table: native.Packed, metric: str) -> list[float]:
        with self.fitter(grammar, self._open(grammar, table, metric, 1, False, True)) as fitter:
            return [fitness for fitness, _ in fitter.score(formulas)]

    def errors_on(self, grammar: Grammar, formulas: Sequence[str], x: Array, y: Array) -> list[float]:
        """Return the RMSE of printed formulas on other rows."""
        return self._score_on(grammar, formulas, native.pack(x, self.targets(y), self.dtype), "rmse")

    def _fits(self, grammar: Grammar) -> bool:
        vocabulary, columns = self._words(grammar)
        return vocabulary.fits(columns)

    def has_powers(self, grammar: Grammar) -> bool:
        return BY_SPELLING["**"] in self._words(grammar)[0].primitives

    def fitted(self, grammar: Grammar, sentences: Sequence[str]) -> list[str | None]:
        """Return sentences with their constants fitted to the training data, or None where no fit is finite."""
        if not self._fits(grammar):
            return list(sentences)
        with self.fitter(grammar) as fitter:
            return [fitter.formula(sentence) for sentence in sentences]

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        if not self.test:
            return None
        formulas = [formula or "" for formula in self.fitted(grammar, phenotypes)]
        return self._score_on(grammar, formulas, self._table("test", *self.test), self.metric)

    def error_of(self, share: float) -> float:
        """Return the fitness of errors that are this share of the target's spread."""
        return 0.0

    def rounding(self) -> float:
        """Return the fitness below which an error is only rounding."""
        return self.error_of(1e-6 if self.dtype == "float32" else 1e-12)

    def formula(self, text: str, grammar: Grammar | None = None) -> Formula:
        """Return a phenotype as a function of rows. The grammar settles whether its x1, x2, ... count from 0 or 1."""
        written = words_in(text)
        columns = self._words(grammar)[1] if grammar else bind(written, self.names)
        functions = {}
        if grammar and self.functions:
            lib = load(self.source(grammar)).lib
            functions = {name: np.vectorize(getattr(lib, f"user_{name}"), "d") for name, _ in self.functions}
        return Formula(text, {name: columns[name] for name in written if name in columns}, functions)


def _paired(x: ArrayLike, y: Array, whose: str) -> tuple[NDArray[Any], Array]:
    inputs = numbers(x, f"{whose}x", 2)
    if len(inputs) != len(y):
        raise DataError(f"{whose}x has {len(inputs):,} rows, but y has {len(y):,}.")
    return inputs, y


def source_for(grammar: Grammar, classes: bool = False) -> Source:
    """Return the evaluator as far as the grammar alone decides it."""
    vocabulary = vocabulary_of(grammar)
    check_without_table(grammar, vocabulary)
    return native.evaluator_source(vocabulary.primitives, False, classes, vocabulary.fits(), (), ())
