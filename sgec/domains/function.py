"""A fitness function written in Python."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from types import TracebackType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Extension, Source, declarations_in, load
from sgec.codegen.engine import OUTCOMES, Evaluator
from sgec.codegen.render import read_template
from sgec.domains.base import Problem, digest
from sgec.errors import FitnessError
from sgec.grammar.model import Grammar


@dataclass
class Function(Problem):
    """`function` takes a phenotype, or with `batch` a list of them, and returns a number for each.

    Under lexicase selection it returns the errors per case, and the fitness is their sum. In a multi-objective
    search it may return the objectives, and the fitness is the first.
    """

    domain = "function"

    function: Callable[[Any], Any]
    maximise: bool = field(default=False, kw_only=True)
    batch: bool = field(default=False, kw_only=True)
    noisy: bool = field(default=False, kw_only=True)
    goal: float | None = field(default=None, kw_only=True)
    identity: str | None = field(default=None, kw_only=True)  # changes when the function does
    # Set by `with_vectors`: the number of values for each program, and the result that told it.
    values: int = field(default=1, kw_only=True, repr=False)
    tried: dict[str, Any] = field(default_factory=dict, kw_only=True, repr=False)

    def source(self, grammar: Grammar) -> Source:
        return _source()

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        extension = _with_callback(load(_source()))
        extras = self.values if cases or self.values > 1 else 0
        evaluator = Evaluator(None, objectives=0 if cases else extras)
        handle = extension.ffi.new_handle(_Scorer(self, evaluator, extension, cases, extras))
        evaluator.pointer, evaluator.keep = (
            extension.lib.open_function(handle, extension.lib.score_in_python, extras),
            (handle,),
        )
        return evaluator

    def fingerprint(self) -> str:
        name = self.identity or getattr(self.function, "__qualname__", type(self.function).__qualname__)
        return digest(name, self.maximise, self.noisy)

    def with_vectors(self, first_phenotype: Callable[[], str]) -> "Function":
        phenotype = first_phenotype()
        result = next(self.results([phenotype]))
        return replace(self, values=max(1, len(_numbers(result, phenotype))), tried={phenotype: result})

    def results(self, phenotypes: list[str]) -> Iterator[Any]:
        """Yield what the function returns for each phenotype."""
        if self.batch:
            yield from self._batch_results(phenotypes)
            return
        for phenotype in phenotypes:
            try:
                result = self.function(phenotype)
            except (Exception, SystemExit) as error:
                raise failure(error, f"this phenotype:\n{phenotype}") from error
            yield result

    def _batch_results(self, phenotypes: list[str]) -> Sequence[Any]:
        try:
            results = list(self.function(list(phenotypes))) if phenotypes else []
        except (Exception, SystemExit) as error:
            raise failure(error, f"a batch of {len(phenotypes)} phenotypes. The first:\n{phenotypes[0]}") from error
        if len(results) != len(phenotypes):
            raise FitnessError(f"The fitness function returned {len(results)} values for {len(phenotypes)} phenotypes.")
        return results


def failure(error: BaseException, where: str) -> FitnessError:
    return FitnessError(f"The fitness function raised {type(error).__name__}: {error}\non {where}")


def _numbers(result: Any, phenotype: str) -> NDArray[np.float64]:
    try:
        items = np.ravel(np.array(result, object))
        if any(isinstance(item, str | bytes) for item in items):
            raise TypeError
        return np.array([_number(item) for item in items], float)
    except (TypeError, ValueError):
        raise FitnessError(
            f"The fitness function returned {result!r:.200}, not a number, on this phenotype:\n{phenotype}"
        ) from None


def _number(item: Any) -> float:
    try:
        return float(item)
    except OverflowError:  # Python's integers have no limit
        return math.inf if item > 0 else -math.inf


@dataclass
class _Scorer:
    """Fills one run's batches."""

    problem: Function
    evaluator: Evaluator
    extension: Extension
    cases: bool
    extras: int

    def score(self, batch: Any, team: Any, joined: bytes) -> None:
        ffi, timed = self.extension.ffi, self.extension.lib.out_of_time
        phenotypes = list(map(bytes.decode, joined.split(b"\xff")))
        results: list[Any] = []
        try:
            for result in self._results(phenotypes):
                results.append(result)
                if not self.problem.batch and timed(team):
                    break
        finally:  # what was scored before an interruption can still be the best so far
            count = len(results)
            rows = np.frombuffer(ffi.buffer(batch.scores, 8 * count * (2 + self.extras))).reshape(
                count, 2 + self.extras
            )
            self._fill(rows, results, phenotypes[:count])
            ffi.memmove(batch.outcomes, bytes([OUTCOMES.index("scored")]) * count, count)

    def _results(self, phenotypes: list[str]) -> Iterator[Any]:
        tried = self.problem.tried
        if phenotypes[0] in tried:
            yield tried.pop(phenotypes[0])
            phenotypes = phenotypes[1:]
        yield from self.problem.results(phenotypes)

    def _fill(self, rows: NDArray[np.float64], results: list[Any], phenotypes: list[str]) -> None:
        values = self._table(results, phenotypes) * (-1 if self.problem.maximise else 1)
        with np.errstate(invalid="ignore", over="ignore"):
            rows[:, 0] = (
                values.sum(axis=1) if self.cases else np.where(np.isnan(values).any(axis=1), np.nan, values[:, 0])
            )
        rows[:, 1] = list(map(len, phenotypes))
        rows[:, 2:] = values[:, : self.extras]

    def _table(self, results: list[Any], phenotypes: list[str]) -> NDArray[np.float64]:
        width = self.problem.values
        try:
            table = np.array(results)
            if table.dtype.kind in "biuf" and table.size == len(results) * width:
                return table.astype(float).reshape(len(results), width)
        except ValueError:
            pass  # the slow way finds the culprit
        table = np.empty((len(results), width))
        for row, result, phenotype in zip(table, results, phenotypes, strict=True):
            numbers = _numbers(result, phenotype)
            if len(numbers) != width and not (len(numbers) == 1 and not np.isfinite(numbers[0])):
                raise FitnessError(
                    f"The fitness function returned {len(numbers)} values, not {width}, on:\n{phenotype}\n"
                    "Several values need lexicase selection or a multi-objective search, and as many each time."
                )
            row[:] = numbers
        return table


@cache
def _source() -> Source:
    declarations = """
        extern "Python" bool score_in_python(void *handle, Batch *batch, Team *team, const char *text, size_t size);
        void *open_function(void *handle, bool (*score)(void *, Batch *, Team *, const char *, size_t), uint32_t extras);
        bool out_of_time(Team *team);
    """
    return Source("evaluator", read_template("domains/function.c"), declarations_in("engine/abi.h") + declarations)


@cache
def _with_callback(extension: Extension) -> Extension:
    def score(handle: Any, batch: Any, team: Any, joined: Any, length: int) -> bool:
        scorer = extension.ffi.from_handle(handle)
        try:
            scorer.score(batch, team, extension.ffi.buffer(joined, length)[:])
        except BaseException as error:
            scorer.evaluator.error = error
            return False
        return True

    def interrupted(kind: type, error: BaseException, traceback: TracebackType) -> None:
        """Only a signal can raise outside the `try`; the engine takes a stop without an error as one."""

    extension.ffi.def_extern("score_in_python", error=False, onerror=interrupted)(score)
    return extension
