"""What regression and classification share: a table, a metric, and the evaluator that scores expressions on them."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.build import Extension, Source, load
from sgec.domains.base import Evaluator, Problem, digest
from sgec.domains.expression import native
from sgec.domains.expression.formula import Formula
from sgec.domains.expression.vocabulary import (
    Vocabulary,
    bind,
    check_without_table,
    columns_for,
    lexicon,
    vocabulary_of,
)
from sgec.errors import DataError, SettingsError
from sgec.grammar.model import Grammar
from sgec.grammar.words import words_in
from sgec.options import one_of

Array = NDArray[np.float64]
UserFunctions = tuple[str, Sequence[tuple[str, int]]]  # the text of a C file, and the names and arities it defines


def numbers(values: ArrayLike, what: str, dimensions: int) -> NDArray[Any]:
    """Return an array of finite floats, which is the caller's own where that is one already."""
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
        self.test = None if test is None else _paired(*test, "The test data's ")
        self.variables = inputs = self.x.shape[1]
        if names is None:
            names = list(x.columns) if hasattr(x, "columns") else []
            names = names if names and all(isinstance(name, str) for name in names) else None
        self.names = tuple(f"x{i}" for i in range(inputs)) if names is None else tuple(map(str, names))
        if len(self.names) != inputs:
            raise DataError(f"There are {len(self.names)} names for {inputs} columns.")
        if self.test and self.test[0].shape[1] != inputs:
            raise DataError(f"The test data have {self.test[0].shape[1]} columns, and the training data {inputs}.")
        self.metric = one_of("metric", metric.lower() if isinstance(metric, str) else metric, self.metrics)
        self.dtype = one_of("dtype", getattr(dtype, "__name__", str(dtype)), ("float64", "float32"))
        if self.dtype == "float32" and max(max(-a.min(), a.max()) for a in (self.x, self.y)) > np.finfo("f4").max:
            raise DataError("The table has values too large for float32. Use float64.")
        self.code, self.functions = (functions[0], tuple((n, a) for n, a in functions[1])) if functions else ("", ())
        for name, arity in self.functions:
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or arity not in range(5):
                raise SettingsError(f"{name!r} of {arity} arguments: a function needs a C name and at most four.")
        self._kept: dict[Any, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_kept": {}}

    def fingerprint(self) -> str:
        settings = self.domain, self.names, self.metric, self.dtype, self.hit, self.code, self.functions
        return digest(self.x, self.y, self.class_values, *settings)

    @classmethod
    def source_for(cls, grammar: Grammar) -> Source:
        vocabulary = vocabulary_of(grammar)
        check_without_table(grammar, vocabulary)
        classes = cls.domain == "classification"
        return native.evaluator_source(vocabulary.primitives, False, classes, vocabulary.fits(), "", ())

    def source(self, grammar: Grammar, dtype: str | None = None) -> Source:
        vocabulary, columns = self._words(grammar)
        flags = (dtype or self.dtype) == "float32", self.domain == "classification", vocabulary.fits(columns)
        return native.evaluator_source(vocabulary.primitives, *flags, self.code, self.functions)

    def _words(self, grammar: Grammar) -> tuple[Vocabulary, dict[str, int]]:
        if self._kept.get("grammar") is not grammar:
            vocabulary = vocabulary_of(grammar, self.functions)
            columns = columns_for(vocabulary, self.names)
            self._kept.update(grammar=grammar, words=(vocabulary, columns), lexicons={})
        return self._kept["words"]

    def targets(self, y: Array) -> list[Array]:
        """Return the columns that follow the inputs in the evaluator's table."""
        return [y]

    def open(self, grammar: Grammar, threads: int, cases: bool, *, test: bool = False, share: bool = True) -> Evaluator:
        extension = load(self.source(grammar))
        ffi, lib = extension.ffi, extension.lib
        if test not in self._kept:
            x, y = self.test if test and self.test else (self.x, self.y)
            with np.errstate(over="ignore"):
                spread = float(np.var(y, dtype=np.float64)) * len(y)
            self._kept[test] = native.pack(x, self.targets(y), self.dtype), spread
        table, spread = self._kept[test]
        words = self._kept["lexicons"].get(extension.path)
        if words is None:
            words = self._kept["lexicons"][extension.path] = lexicon(ffi, lib, *self._words(grammar), len(self.names))
        setup = {
            "table": ffi.from_buffer(table.columns),
            "rows": table.rows,
            "stride": table.columns.shape[1],
            "inputs": len(self.names),
            "shuffle": table.shuffle,
            "metric": getattr(lib, f"METRIC_{self.metric.upper()}"),
            "spread": spread,
            "hit": 0 if len(self.class_values) else -1 if self.hit is None else self.hit,
            "classes": len(self.class_values),
            "labels": ffi.from_buffer("double[]", self.class_values),
            "words": words[0],
            "word_count": len(words[0]),
            "threads": threads,
            "cases": cases,
            "share": share,
        }
        return Evaluator(lib.expression_open(ffi.new("Setup *", setup)), keep=(setup, words))

    @contextmanager
    def opened(self, grammar: Grammar, cases: bool = False, **how: bool) -> Iterator[tuple[Extension, Any]]:
        """Open an evaluator for use on this thread, outside a run."""
        evaluator = self.open(grammar, 1, cases, **how)
        if not evaluator.pointer:
            raise MemoryError
        try:
            yield load(self.source(grammar)), evaluator.pointer
        finally:
            evaluator.pointer.close(evaluator.pointer)

    def score(self, grammar: Grammar, texts: Sequence[str], *, test: bool = False) -> list[float]:
        """Return the fitness of the grammar's sentences, on the training or the test data."""
        with self.opened(grammar, test=test) as (extension, evaluator):
            batch = native.Batch(extension, texts)
            if not extension.lib.expression_score(evaluator, batch.pointer):
                raise MemoryError
        return batch.scores[:, 0].tolist()

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        return self.score(grammar, phenotypes, test=True) if self.test else None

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
