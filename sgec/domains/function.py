"""A fitness function written in Python."""

import math
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source
from sgec.codegen.engine import OUTCOMES, Evaluator
from sgec.domains.base import Conclusion, Problem, Solution, digest
from sgec.domains.callback import Scorer, callback_source, open_callback, open_watched_callback
from sgec.domains.function_constants import WithConstants, mentions_constants, with_numbers
from sgec.domains.in_process import InProcessScorer
from sgec.errors import FitnessError, SettingsError
from sgec.grammar.model import Grammar
from sgec.workers.calls import Fault, Loaded, numbers
from sgec.workers.placement import Placement


@dataclass
class Function(Problem):
    """`function` takes a phenotype, or with `batch` a list of them, and returns a number for each.

    Under lexicase selection it returns the errors per case, and the fitness is their sum. In a multi-objective
    search it may return the objectives, and the fitness is the first.
    """

    domain = "function"
    runs_users_code = True

    function: Callable[[Any], Any]
    _: KW_ONLY
    maximise: bool = False
    batch: bool = False
    noisy: bool = False
    fit_constants: bool | None = None  # None: if Python finds that c is not defined
    goal: float | None = None
    test: Callable[[Any], Any] | None = None  # scores the best programs on held-out data
    workers: int | None = None
    time_limit: float | None = None
    scheduler: str | None = None
    executor: Any = None
    # Set by `with_vectors`: the number of values for each program, and the results that told it.
    values: int = field(default=1, repr=False)
    tried: dict[str, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise SettingsError(f"A fitness function must be callable, and {self.function!r} is not.")
        if not (self.test is None or callable(self.test)):
            raise SettingsError(f"With a fitness function, test is another such function, not {self.test!r}.")
        self._place()

    def source(self, grammar: Grammar) -> Source:
        return callback_source()

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        extras = self.values if cases or self.values > 1 else 0
        text = _words_of(grammar)
        scorer = self._scorer(text, self._function_for(text, objectives=not cases))
        if self.tried:
            scorer = _Remembering(scorer, dict(self.tried))
        opener = open_callback if self._place() else open_watched_callback
        return opener(scorer, partial(self._fill, cases), extras, 0 if cases else extras)

    def fingerprint(self) -> str:
        function = self.function
        if isinstance(function, Loaded) and hasattr(function, "identity"):
            return digest(function.identity, self.maximise, self.noisy)
        return digest(getattr(function, "__qualname__", type(function).__qualname__), self.maximise, self.noisy)

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        if self.test is None:
            return None
        results: list[Any] = []
        numbered = self._with_numbers(grammar, [Solution(text, math.inf, 0) for text in phenotypes], 0)
        phenotypes = [solution.phenotype for solution in numbered]
        held_out = Function(self.test, batch=self.batch, time_limit=self.time_limit)
        if phenotypes:
            with closing(held_out._scorer(" ".join(phenotypes), self.test)) as scorer:
                scorer.score(phenotypes, results, bool)
        return [math.nan if isinstance(row, Fault) else sum(row) for row in map(_row, results, phenotypes)]

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        front = self._with_numbers(grammar, front, seconds)
        tested = self.test_fitness(grammar, [front[0].phenotype])
        return Conclusion(front[0], front, {"test_fitness": tested[0]} if tested else {})

    def _with_numbers(self, grammar: Grammar, solutions: list[Solution], seconds: float) -> list[Solution]:
        text = _words_of(grammar)
        if solutions and isinstance(function := self._function_for(text), WithConstants):
            return with_numbers(function, partial(self._scorer, text), solutions, seconds)
        return solutions

    def explain(self, grammar: Grammar, phenotype: str) -> str | None:
        if self._place():
            return "the fitness function returned NaN or infinity, passed the time limit, or crashed"
        return "the fitness function returned NaN or infinity"

    def with_vectors(self, some_phenotypes: Callable[[], list[str]]) -> "Function":
        """Try programs until one tells how many values there are: a lone NaN, a hang or a crash does not."""
        tried, values, phenotypes = {}, 1, dict.fromkeys(some_phenotypes())
        text = " ".join(phenotypes)
        with closing(self._scorer(text, self._function_for(text))) as scorer:
            for phenotype in phenotypes:
                results: list[Any] = []
                scorer.score([phenotype], results, bool)
                tried[phenotype] = row = _row(results[0], phenotype)
                if not isinstance(row, Fault) and not _stands_for_all(row):
                    values = max(1, len(row))
                    break
        return replace(self, values=values, tried=tried)

    def _place(self) -> Placement:
        return Placement(self.workers, self.time_limit, self.scheduler, self.executor)

    def _function_for(self, text: str, objectives: bool = False) -> Any:
        if self.fit_constants is False or not mentions_constants(text):
            return self.function
        return WithConstants(self.function, self.batch, self.maximise, objectives, always=bool(self.fit_constants))

    def _scorer(self, text: str, function: Any) -> Scorer:
        """`text` has the words that programs use, which may name the function's globals."""
        if place := self._place():
            from sgec.workers.scorer import ParallelScorer

            return ParallelScorer(function, self.batch, place, set(re.findall(r"\w+", text)))
        return InProcessScorer(function.load() if isinstance(function, Loaded) else function, self.batch)

    def _fill(
        self, cases: bool, phenotypes: list[str], results: list[Any], rows: NDArray[Any], outcomes: NDArray[Any]
    ) -> None:
        found = np.full(len(results), OUTCOMES.index("scored"))
        values = self._table(results, phenotypes, found) * (-1 if self.maximise else 1)
        if self.values == 1:
            rows[:, 0] = values[:, 0]
        elif cases:
            with np.errstate(invalid="ignore", over="ignore"):
                rows[:, 0] = values.sum(axis=1)
        else:
            rows[:, 0] = np.where(np.isnan(values).any(axis=1), np.nan, values[:, 0])
        rows[:, 1] = list(map(len, phenotypes))
        rows[:, 2:] = values[:, : rows.shape[1] - 2]
        outcomes[:] = found

    def _table(self, results: list[Any], phenotypes: list[str], outcomes: NDArray[Any]) -> NDArray[np.float64]:
        try:
            table = np.array(results)
            if table.dtype.kind in "biuf" and table.size == len(results) * self.values:
                return table.astype(float, copy=False).reshape(len(results), self.values)
        except (ValueError, TypeError, RuntimeError):
            pass  # the slow way finds the culprit
        table = np.full((len(results), self.values), np.nan)
        for at, (result, phenotype) in enumerate(zip(results, phenotypes, strict=True)):
            if isinstance(row := _row(result, phenotype), Fault):
                outcomes[at] = OUTCOMES.index(row.value)
            elif len(row) == self.values or _stands_for_all(row):
                table[at] = row
            else:
                raise FitnessError(
                    f"The fitness function returned {len(row)} values, not {self.values}, on:\n{phenotype}\n"
                    "Several values need lexicase selection or a multi-objective search, and as many each time."
                )
        return table


def _words_of(grammar: Grammar) -> str:
    return " ".join(piece for each in grammar.productions for piece in each if isinstance(piece, str))


def _row(result: Any, phenotype: str) -> list[float] | Fault:
    return result if isinstance(result, Fault) else numbers(result, phenotype)


def _stands_for_all(row: list[float]) -> bool:
    return len(row) == 1 and not math.isfinite(row[0])


@dataclass(frozen=True)
class _Remembering:
    """Uses the results that `with_vectors` got, so that no phenotype is scored twice."""

    scorer: Scorer
    known: dict[str, Any]

    def score(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        known = {at: self.known.pop(text) for at, text in enumerate(phenotypes) if text in self.known}
        try:
            if rest := [text for at, text in enumerate(phenotypes) if at not in known]:
                self.scorer.score(rest, results, stopped)
        finally:
            for at, result in known.items():
                if at <= len(results):
                    results.insert(at, result)

    def close(self) -> None:
        self.scorer.close()
