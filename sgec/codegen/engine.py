"""Python's handle on the native engine: the functions of templates/engine/api.h, on numpy arrays."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from types import TracebackType
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.arrays import Batch
from sgec.codegen.build import Extension, Source, declarations_in, load
from sgec.codegen.render import read_template
from sgec.errors import DataError
from sgec.grammar.model import Grammar

HISTORY = np.dtype(
    [(name, float) for name in ("individuals", "evaluations", "best", "mean_fitness", "mean_size", "seconds")]
)
OUTCOMES = ("unscored", "scored", "malformed", "timed_out", "crashed")

_pending = threading.local()  # what a signal handler raised while this thread was in C


@dataclass
class Evaluator:
    """An open native evaluator: a C struct that starts with `Evaluator` of templates/engine/abi.h.

    It serves one run, which calls its `close` at the end.
    """

    pointer: Any  # cffi's pointer to it, NULL when memory ran out
    keep: tuple[Any, ...] = ()  # whatever its C code points into
    objectives: int = 0  # how many of its extras are objectives; with none, they are errors per case
    error: BaseException | None = None  # set by Python code that stops the run with STOP_PYTHON
    samples: bool = False  # it runs only `Batch.cases`

    def native(self) -> Any:
        pointer = engine().ffi.cast("Evaluator *", self.pointer)
        if not pointer:
            raise MemoryError("There is not enough memory for the evaluator.")
        return pointer

    def close(self) -> None:
        if self.pointer:
            self.native().close(self.native())
            self.pointer = 0


@dataclass(frozen=True)
class Genomes:
    """Genomes of any lengths, one after another."""

    lengths: NDArray[np.uint32]
    words: NDArray[np.unsignedinteger[Any]]


@cache
def engine_source() -> Source:
    declarations = declarations_in("engine/abi.h", "engine/api.h") + 'extern "Python" bool poll_python(void);'
    return Source("engine", read_template("engine/engine.c"), declarations, ("-ftree-vectorize",))


def engine() -> Extension:
    return _with_poll(load(engine_source()))


@cache
def _with_poll(extension: Extension) -> Extension:
    """Python runs signal handlers only between its own instructions, so C calls this now and then."""

    def hold(kind: type, error: BaseException, traceback: TracebackType) -> None:
        _pending.error = error

    extension.ffi.def_extern("poll_python", error=True, onerror=hold)(lambda: False)
    return extension


def _raise_if_failed(stop: int, evaluator: Evaluator | None) -> None:
    if not stop:
        return
    lib = engine().lib
    if stop == lib.STOP_MEMORY:
        raise MemoryError("There is not enough memory for the run.")
    if stop == lib.STOP_PYTHON:
        raise vars(_pending).pop("error", None) or (evaluator and evaluator.error) or KeyboardInterrupt()


class Engine:
    """One native run. It takes over the evaluator, and closes it."""

    def __init__(
        self, plan: Mapping[str, Any], mapper: Any, parameters: Sequence[float], evaluator: Evaluator | None = None
    ) -> None:
        extension = engine()
        self.ffi, self.lib = extension.ffi, extension.lib
        self.evaluator = evaluator
        mapper = self.ffi.cast("Mapper *", mapper)
        native = evaluator.native() if evaluator else self.ffi.NULL
        self.word = np.dtype(f"u{mapper.word_size}")
        self.width = self.lib.EXTRAS + (native.extras if evaluator else 0)
        values = {name: self._constant(value) if isinstance(value, str) else value for name, value in plan.items()}
        self.run = self.lib.run_open(
            self.ffi.new("Plan *", values), mapper, list(parameters), native, self.lib.poll_python
        )
        if not self.run:
            self.close()
            raise MemoryError("There is not enough memory for a population of that size.")
        self.tally = self.lib.run_tally(self.run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self.run:
            self.lib.run_close(self.run)
        if self.evaluator:
            self.evaluator.close()
        self.run = self.tally = None

    def limit(self, seconds: float, evaluations: int) -> None:
        """Start the clock, and set where a generation must break off."""
        self.lib.run_limit(self.run, seconds, evaluations)

    def seed(self, derivation: Sequence[int]) -> bool:
        return self.lib.run_seed(self.run, list(derivation), len(derivation))

    def generation(self) -> str | None:
        """Run one generation. If a limit broke it off, return the limit's name."""
        stop = self.lib.run_generation(self.run)
        if not stop:
            return None
        _raise_if_failed(stop, self.evaluator)
        return "time" if stop == self.lib.STOP_TIME else "evaluations"

    def restart(self) -> None:
        self.lib.run_restart(self.run)

    def operate(self, operation: str, count: int, how: str = "mutate_at_rate") -> None:
        _raise_if_failed(self.lib.run_operate(self.run, self._constant(operation), self._constant(how), count), None)

    def score_members(self) -> None:
        _raise_if_failed(self.lib.run_score(self.run), self.evaluator)

    def count(self, group: str) -> int:
        return self.lib.group_count(self.run, self._constant(group))

    def genomes(self, group: str) -> Genomes:
        lengths = np.empty(self.count(group), np.uint32)
        self.lib.group_lengths(self.run, self._constant(group), self._at("uint32_t", lengths))
        words = np.empty(int(lengths.sum()), self.word)
        self.lib.group_words(self.run, self._constant(group), self._at("uint8_t", words))
        return Genomes(lengths, words)

    def scores(self, group: str) -> NDArray[np.float64]:
        """Return a row for each individual: merit, fitness, size and the evaluator's extras."""
        rows = np.empty((self.count(group), 1 + self.width))
        self.lib.group_scores(self.run, self._constant(group), self._at("double", rows))
        return rows

    def phenotypes(self, group: str, count: int | None = None) -> list[str | None]:
        return [None if part is None else part.decode() for part in self._map(group, count, as_text=True)]

    def derivations(self, group: str) -> list[NDArray[np.uint32] | None]:
        return [
            None if part is None else np.frombuffer(part, np.uint32) for part in self._map(group, None, as_text=False)
        ]

    def replace(self, group: str, genomes: Genomes, scores: NDArray[np.float64] | None = None) -> None:
        """Put genomes from outside in a group's place, after checking them."""
        lengths, words = np.ascontiguousarray(genomes.lengths, np.uint32), genomes.words
        same_bits = words.dtype == self.word.str.replace("u", "i")
        words = np.ascontiguousarray(words.view(self.word) if same_bits else words, self.word)
        if lengths.ndim != 1 or words.shape != (lengths.sum(),):
            raise DataError("The genotypes' lengths do not add up.")
        if scores is not None and scores.shape != (len(lengths), 1 + self.width):
            raise DataError("The scores do not fit the genotypes.")
        rows = self.ffi.NULL if scores is None else self._at("double", np.ascontiguousarray(scores, float))
        arrays = self._at("uint32_t", lengths), self._at("uint8_t", words), rows
        taken = self.lib.group_replace(self.run, self._constant(group), len(lengths), *arrays)
        self._need(taken >= 0)
        if taken < len(lengths):
            raise DataError(f"Genotype {taken} has the wrong length or a value out of range for this grammar.")

    def memory(self, name: str) -> NDArray[np.uint64]:
        """Return the phenotypes "seen", or those "cached" with their scores, an entry to a row."""
        entries = np.empty((self.lib.memory_count(self.run, self._constant(name)), self._entry_width(name)), np.uint64)
        self.lib.memory_read(self.run, self._constant(name), self._at("uint64_t", entries))
        return entries

    def remember(self, name: str, entries: NDArray[np.uint64]) -> None:
        if entries.shape[1:] != (self._entry_width(name),):
            raise DataError("The remembered phenotypes do not fit the problem.")
        pointer = self._at("uint64_t", np.ascontiguousarray(entries, np.uint64))
        self._need(self.lib.memory_write(self.run, self._constant(name), pointer, len(entries)))

    def history(self) -> NDArray[Any]:
        size = self.tally.generations * HISTORY.itemsize
        records = self.ffi.buffer(self.lib.history_read(self.run), size) if size else b""
        return np.frombuffer(records, HISTORY).copy()

    def set_history(self, history: NDArray[Any]) -> None:
        records = np.ascontiguousarray(history, HISTORY).reshape(-1)
        self._need(self.lib.history_write(self.run, self._at("Record", records), len(records)))

    def _map(self, group: str, count: int | None, as_text: bool) -> list[bytes | None]:
        lengths = np.empty(self.count(group) if count is None else min(count, self.count(group)), np.int64)
        pointer = self.lib.group_map(
            self.run, self._constant(group), len(lengths), as_text, self._at("int64_t", lengths)
        )
        self._need(pointer)
        ends = np.maximum(lengths, 0).cumsum().tolist()
        data = self.ffi.buffer(pointer, ends[-1] if ends else 0)[:]
        return [data[end - size : end] if size >= 0 else None for end, size in zip(ends, lengths.tolist(), strict=True)]

    def _entry_width(self, name: str) -> int:
        return 1 if name == "seen" else 1 + self.width

    def _constant(self, name: str) -> int:
        return getattr(self.lib, name.upper().replace("-", "_"))

    def _at(self, kind: str, array: NDArray[Any]) -> Any:
        return self.ffi.from_buffer(f"{kind}[]", array)

    def _need(self, allocated: object) -> None:
        _raise_if_failed(self.lib.RUNNING if allocated else self.lib.STOP_MEMORY, None)


class _Opens(Protocol):
    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator: ...


def score_texts(
    problem: _Opens,
    grammar: Grammar,
    texts: Sequence[str],
    threads: int = 1,
    cases: bool = False,
    cutoff: float = np.inf,
    sample: Sequence[int] | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """Score any texts. Return a row of fitness, size and extras for each, and its index in OUTCOMES."""
    lib = engine().lib
    with closing(problem.open(grammar, threads, cases)) as evaluator:
        batch = Batch(engine(), texts, evaluator.native().extras, cutoff, sample)
        _raise_if_failed(lib.score_batch(evaluator.native(), batch.pointer, threads, lib.poll_python), evaluator)
    batch.scores[np.isnan(batch.scores)] = np.inf
    return batch.scores, batch.outcomes


def pareto_ranks(points: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Return the number of each row's non-dominated front, from 0. Every column is minimised."""
    ffi, lib = engine().ffi, engine().lib
    points = np.ascontiguousarray(np.where(np.isnan(points), np.inf, points), float)
    ranks = np.empty(len(points), np.uint32)
    if not lib.pareto_ranks(ffi.from_buffer("double[]", points), *points.shape, ffi.from_buffer("uint32_t[]", ranks)):
        raise MemoryError
    return ranks
