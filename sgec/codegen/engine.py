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
from sgec.codegen.exchange import Exchange, constant
from sgec.codegen.render import read_template
from sgec.grammar.model import Grammar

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


class ThreadPool:
    """The threads and the deadline that the searches of a run share."""

    def __init__(self, threads: int) -> None:
        self.lib = engine().lib
        self.pointer = self.lib.pool_open(threads, self.lib.poll_python)
        if not self.pointer:
            raise MemoryError("There is not enough memory for the threads.")

    def limit(self, seconds: float) -> None:
        self.lib.pool_limit(self.pointer, seconds)

    def close(self) -> None:
        pointer, self.pointer = self.pointer, None
        if pointer:
            self.lib.pool_close(pointer)


class Engine(Exchange):
    """One native search. `config` has the fields of SearchConfig.

    With a `pool` it borrows that and the evaluator. Otherwise it has `config["threads"]`, and closes the evaluator.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        mapper: Any,
        parameters: Sequence[float],
        evaluator: Evaluator | None = None,
        pool: ThreadPool | None = None,
    ) -> None:
        extension = engine()
        self.ffi, self.lib = extension.ffi, extension.lib
        self.evaluator, self._borrows = evaluator, pool is not None
        mapper = self.ffi.cast("Mapper *", mapper)
        native = evaluator.native() if evaluator else self.ffi.NULL
        self.word = np.dtype(f"u{mapper.word_size}")
        self.width = self.lib.EXTRAS + (native.extras if evaluator else 0)
        values = {
            name: constant(self.lib, value) if isinstance(value, str) else value for name, value in config.items()
        }
        threads = values.pop("threads", 1)
        if "arities" in values:
            values["arities"] = self._arities = self.ffi.new("uint32_t[]", values["arities"])
        self.pool = pool or ThreadPool(threads)
        self.search = self.lib.search_open(
            self.ffi.new("SearchConfig *", values), mapper, list(parameters), native, self.pool.pointer
        )
        if not self.search:
            self.close()
            raise MemoryError("There is not enough memory for a population of that size.")
        self.tally = self.lib.search_tally(self.search)
        self.limits = self.lib.search_limits(self.search)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        search = self.search
        self.search = self.tally = self.limits = None
        if search:
            self.lib.search_close(search)
        if not self._borrows:
            self.pool.close()
            if self.evaluator:
                self.evaluator.close()

    def seed(self, derivation: Sequence[int]) -> bool:
        """Add a derivation to the "children", of which the population must have room for one more."""
        return self.lib.search_seed(self.search, list(derivation), len(derivation))

    def breed(self, first_stage: str = "selection") -> str | None:
        """Do a generation's work from a stage on. If a limit broke it off, return the limit's name."""
        stop = self.lib.search_breed(self.search, constant(self.lib, first_stage))
        return self._limit_met(stop) if stop else None

    def end_generation(self) -> None:
        self.lib.search_end_generation(self.search)

    def generation(self) -> str | None:
        limit = self.breed()
        if not limit:
            self.end_generation()
        return limit

    def restart(self) -> None:
        self.lib.search_restart(self.search)

    def parents(self, children: int) -> NDArray[np.uint32]:
        """Return a view of each child's mother's and father's places. What is written there must be in range."""
        return np.frombuffer(self.ffi.buffer(self.lib.search_parents(self.search), 8 * children), np.uint32)

    def select(self) -> str | None:
        return self._limit_met(self.lib.search_select(self.search))

    def cross(self) -> str | None:
        return self._limit_met(self.lib.search_cross(self.search))

    def admit(self, places: NDArray[np.int64]) -> None:
        """Move each of the "children" to its place among the members, unless that is negative."""
        assert len(places) == self.count("children")
        self.lib.search_admit(self.search, self._at("int64_t", np.ascontiguousarray(places, np.int64)))

    def correct_best(self, fitness: float) -> None:
        _raise_if_failed(self.lib.search_correct_best(self.search, fitness), None)

    def model(self) -> NDArray[np.float64]:
        """Return a view of what the mapper has learnt."""
        size = self.lib.search_model_size(self.search)
        return np.frombuffer(self.ffi.buffer(self.lib.search_model(self.search), 8 * size)) if size else np.empty(0)

    def operate(self, operation: str, count: int, how: str = "mutate_at_rate") -> None:
        stop = self.lib.search_operate(self.search, constant(self.lib, operation), constant(self.lib, how), count)
        _raise_if_failed(stop, None)

    def score_members(self) -> None:
        _raise_if_failed(self.lib.search_score(self.search), self.evaluator)

    def _limit_met(self, stop: int) -> str | None:
        if not stop:
            return None
        _raise_if_failed(stop, self.evaluator)
        return "time" if stop == self.lib.STOP_TIME else "evaluations"


class Census:
    """Takes the census of some searches' members together."""

    def __init__(self, engines: Sequence[Engine]) -> None:
        ffi, self._lib = engines[0].ffi, engines[0].lib
        self._searches = ffi.new("Search *[]", [each.search for each in engines])
        self._census = ffi.new("Census *")
        self._values = memoryview(ffi.buffer(self._census)).cast("d")

    def take(self) -> Sequence[float]:
        """Return the fields of api.h's Census, in order."""
        if not self._lib.take_census(self._searches, len(self._searches), self._census):
            raise MemoryError("There is not enough memory for the run.")
        return self._values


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
    with closing(problem.open(grammar, threads, cases)) as evaluator:
        return score_with(evaluator, texts, threads, cutoff, sample)


def score_with(
    evaluator: Evaluator,
    texts: Sequence[str],
    threads: int = 1,
    cutoff: float = np.inf,
    sample: Sequence[int] | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """As `score_texts`, with an evaluator that is open."""
    lib = engine().lib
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
