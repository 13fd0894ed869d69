"""An evaluator whose batches are scored by Python code."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from types import TracebackType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Extension, Source, declarations_in, load
from sgec.codegen.engine import Evaluator
from sgec.codegen.render import read_template
from sgec.codegen.watchdog import Watched, open_watched


class Scorer(Protocol):
    def score(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        """Append a result for each phenotype, in order, until they are all done or the run is stopped."""

    def close(self) -> None: ...


class Sampled(str):
    """A phenotype that is to be run on only some of the cases."""

    cases: list[int]

    @classmethod
    def of(cls, phenotype: str, cases: list[int]) -> "Sampled":
        sampled = cls(phenotype)
        sampled.cases = cases
        return sampled


# Turns the results of the first phenotypes into their rows of scores, and their outcomes.
Fill = Callable[[list[str], list[Any], NDArray[np.float64], NDArray[np.uint8]], None]


@dataclass(kw_only=True)
class _Callback(Evaluator):
    scorer: Scorer
    fill: Fill
    extras: int
    run: Evaluator | None = None  # the one that the engine holds, if that is another

    def score(self, extension: Extension, batch: Any, team: Any, joined: bytes) -> None:
        phenotypes = joined.decode(errors="surrogateescape").split("\udcff")
        if self.samples and batch.cases:
            cases = extension.ffi.unpack(batch.cases, batch.case_count)
            phenotypes = [Sampled.of(phenotype, cases) for phenotype in phenotypes]
        results: list[Any] = []
        try:
            self.scorer.score(phenotypes, results, partial(extension.lib.out_of_time, team))
        finally:  # what was scored before an interruption can still be the best so far
            if count := len(results):
                rows = np.frombuffer(extension.ffi.buffer(batch.scores, 8 * count * (2 + self.extras)))
                outcomes = np.frombuffer(extension.ffi.buffer(batch.outcomes, count), np.uint8)
                self.fill(phenotypes[:count], results, rows.reshape(count, -1), outcomes)

    def close(self) -> None:
        super().close()
        self.keep, self.run = (), None
        self.scorer.close()


def open_callback(scorer: Scorer, fill: Fill, extras: int, objectives: int) -> _Callback:
    extension = _with_callback(load(callback_source()))
    evaluator = _Callback(None, objectives=objectives, scorer=scorer, fill=fill, extras=extras)
    evaluator.keep = (extension.ffi.new_handle(evaluator),)
    evaluator.pointer = extension.lib.open_function(*evaluator.keep, extension.lib.score_in_python, extras)
    return evaluator


def open_watched_callback(scorer: Scorer, fill: Fill, extras: int, objectives: int) -> Watched:
    callback = open_callback(scorer, fill, extras, objectives)
    callback.run = watched = open_watched(lambda: callback, 1, in_python=True)
    return watched


@cache
def callback_source() -> Source:
    declarations = """
        extern "Python" bool score_in_python(void *handle, Batch *batch, Team *team, const char *text, size_t size);
        void *open_function(void *handle, bool (*)(void *, Batch *, Team *, const char *, size_t), uint32_t extras);
        bool out_of_time(Team *team);
    """
    return Source("evaluator", read_template("domains/function.c"), declarations_in("engine/abi.h") + declarations)


@cache
def _with_callback(extension: Extension) -> Extension:
    def score(handle: Any, batch: Any, team: Any, joined: Any, length: int) -> bool:
        evaluator = extension.ffi.from_handle(handle)
        try:
            evaluator.score(extension, batch, team, extension.ffi.buffer(joined, length)[:])
        except BaseException as error:
            (evaluator.run or evaluator).error = error
            return False
        return True

    def interrupted(kind: type, error: BaseException, traceback: TracebackType) -> None:
        """Only a signal can raise outside the `try`; the engine takes a stop without an error as one."""

    extension.ffi.def_extern("score_in_python", error=False, onerror=interrupted)(score)
    return extension
