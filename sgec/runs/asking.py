"""Ask and tell: a run whose programs are scored by its caller."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.build import Source
from sgec.codegen.engine import OUTCOMES, Evaluator
from sgec.domains.base import Problem, digest
from sgec.domains.callback import callback_source, open_callback
from sgec.errors import DataError, SettingsError
from sgec.evolution.result import Interrupted, Result
from sgec.files import FilePath
from sgec.grammar.model import Grammar
from sgec.module import Module
from sgec.options import Option, take
from sgec.runs.resuming import resume
from sgec.runs.starting import evolve

_SCORE_OPTIONS = (
    Option("values", int, 1, "Errors by case, or objectives, for each program.", low=1),
    Option("maximise", bool, False, "A higher fitness is better."),
    Option("noisy", bool, False, "Ask for a program each time it appears."),
    Option("goal", float, None, "A fitness at least this good is a solution.", low=-float("inf")),
)
_ENDLESS = 2**63  # evaluations


class AskTell:
    """`ask` gives the next programs, and `tell` takes their fitnesses. The keywords are those of `evolve`.

    The run is an ordinary one, in a thread that waits for each answer. It has no limit unless one is given.
    """

    def __init__(self, module: Module, **settings: Any) -> None:
        if settings.get("generations") is None and settings.get("max_evaluations") is None:
            settings["max_evaluations"] = _ENDLESS
        if settings.get("out") is not None:  # an answer may have been dear
            settings.setdefault("checkpoint_every", 0)
        self._start(partial(evolve, module), settings)

    @classmethod
    def resume(cls, folder: FilePath, **settings: Any) -> Self:
        """Carry on a run that had `out=folder`. Give `values`, `maximise`, `noisy` and `goal` again."""
        resumed = cls.__new__(cls)
        resumed._start(partial(resume, folder), settings)
        return resumed

    def _start(self, run: Callable[..., Result], settings: dict[str, Any]) -> None:
        if settings.get("max_time") is not None:
            raise SettingsError("max_time does not apply to ask and tell: stop asking when the time is up.")
        self._exchange = exchange = _Exchange()
        self._problem = _Told(exchange, **take(_SCORE_OPTIONS, settings))
        self._programs: list[str] = []
        self._result: Result | None = None
        self._is_waiting = True  # for the run's next message
        threading.Thread(target=exchange.host, args=[partial(run, self._problem, **settings)], daemon=True).start()
        self._hang_up = weakref.finalize(self, exchange.answers.put, None)
        self._hang_up.atexit = False  # the thread would be saving while Python shuts down
        self._receive()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def ask(self) -> list[str]:
        """Return the programs that wait for a fitness. There are none once the run has ended."""
        self._receive()
        return list(self._programs)

    def tell(self, fitnesses: ArrayLike) -> None:
        """Give each program's fitness, or its row of `values`, in the order of `ask`. NaN scores worst."""
        count, values = len(self.ask()), self._problem.values
        if not count:
            raise SettingsError("The run has ended, so no programs wait for a fitness.")
        try:
            table = np.array(fitnesses, float)
        except (TypeError, ValueError) as error:
            raise DataError(f"tell takes numbers: {error}.") from None
        if table.shape != (count, values) and (values, table.shape) != (1, (count,)):
            wanted = f"{count} fitnesses" if values == 1 else f"{count} rows of {values} values"
            raise DataError(f"tell takes {wanted}, one for each program of ask, not an array of shape {table.shape}.")
        self._is_waiting = True
        self._exchange.answers.put(table.reshape(count, values))
        self._receive()

    def result(self) -> Result:
        """End the run, and return its result."""
        self.close()
        if self._result is None:
            raise SettingsError("There is no result, since no program has been given a fitness.")
        return self._result

    def close(self) -> None:
        """End the run. With `out`, it can be resumed."""
        if self.ask():
            self._is_waiting = True
            self._hang_up()
            self._receive()

    def _receive(self) -> None:
        if not self._is_waiting:
            return
        message = self._exchange.messages.get()
        self._is_waiting, self._programs = False, message if isinstance(message, list) else []
        if isinstance(message, Result):
            self._result = message
        elif isinstance(message, Interrupted):
            self._result = message.result
        elif isinstance(message, BaseException):
            raise message


@dataclass
class _Exchange:
    """The run's thread sends programs, and in the end its result or its error. An answer of None ends it."""

    messages: SimpleQueue[list[str] | Result | BaseException] = field(default_factory=SimpleQueue)
    answers: SimpleQueue[NDArray[np.float64] | None] = field(default_factory=SimpleQueue)

    def host(self, run: Callable[[], Result]) -> None:
        try:
            self.messages.put(run())
        except BaseException as error:
            self.messages.put(error)

    def score(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        self.messages.put(phenotypes)
        answer = self.answers.get()
        if answer is None:
            raise KeyboardInterrupt
        results += list(answer)

    def close(self) -> None:
        pass


@dataclass
class _Told(Problem):
    """Of several values, the fitness is the sum if they are cases, and the first if they are objectives."""

    domain = "function"

    exchange: _Exchange
    values: int = 1
    maximise: bool = False
    noisy: bool = False
    goal: float | None = None

    def source(self, grammar: Grammar) -> Source:
        return callback_source()

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        extras = self.values if cases or self.values > 1 else 0
        return open_callback(self.exchange, partial(self._fill, cases), extras, 0 if cases else extras)

    def fingerprint(self) -> str:
        return digest("ask and tell", self.values, self.maximise, self.noisy)

    def _fill(
        self, cases: bool, phenotypes: list[str], results: list[Any], rows: NDArray[Any], outcomes: NDArray[Any]
    ) -> None:
        values = np.array(results) * (-1 if self.maximise else 1)
        with np.errstate(invalid="ignore", over="ignore"):
            rows[:, 0] = values.sum(axis=1) if cases else np.where(np.isnan(values).any(axis=1), np.nan, values[:, 0])
        rows[:, 1] = list(map(len, phenotypes))
        rows[:, 2:] = values[:, : rows.shape[1] - 2]
        outcomes[:] = OUTCOMES.index("scored")
