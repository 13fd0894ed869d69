"""A worker's side of scoring: a piece of a generation, in which a hang or a crash costs one program only."""

import os
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sgec.errors import FitnessError
from sgec.workers.calls import Fault, Loaded, call_batch, failure, numbers, with_frames
from sgec.workers.process import Crashed, Worker, WorkerLost, tick

SLICE = 0.1  # seconds after which a process hands back what it has, which bounds the work that a crash loses
GRACE = 0.2  # seconds past the limit after which a process that ignored its alarm is killed
MOST_IN_SLICE = 4096  # well below the ticks that a pipe holds
_HAS_ALARM = hasattr(signal, "SIGALRM")
_MISSING_GLOBAL = (
    "With workers or time_limit, the function runs in another process, which has only the globals that its code or the "
    "grammar names. To keep all of them, put the function in a file and give it as FILE.py:FUNCTION."
)


@dataclass(frozen=True)
class Scoring:
    """The context of a pool that scores programs."""

    function: Callable[[Any], Any]
    batch: bool
    limit: float | None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A script is run, or a domain built, on arrival: that must not count against a program's time."""
        function = state["function"]
        vars(self).update(state, function=function.load() if isinstance(function, Loaded) else function)


class _TimeLimitPassed(BaseException):
    """Raised inside the user's code. `except Exception` does not catch it."""


def score_piece(worker: Worker, phenotypes: list[str], batch: bool, limit: float | None) -> list[Any]:
    """Return each phenotype's numbers, or its Fault."""
    deadline = None if limit is None else SLICE + limit + GRACE
    if batch:
        return _halving(worker, phenotypes, deadline)
    results: list[Any] = []
    faults: dict[int, Fault] = {}
    while (done := len(results)) < len(phenotypes):
        if done in faults:
            results.append(faults.pop(done))
            continue
        end = min(done + MOST_IN_SLICE, len(phenotypes), *faults)
        try:
            results += worker.call(_score_slice, phenotypes[done:end], limit=deadline)
        except WorkerLost as lost:
            # With no tick, the process was dead before the call, by no program's fault.
            if lost.ticks:
                faults[done + lost.ticks - 1] = _fault(lost)
            elif lost.fresh:
                raise FitnessError("A worker process died before it could score anything.") from None
    return results


def _halving(worker: Worker, phenotypes: list[str], deadline: float | None) -> list[Any]:
    """Split a batch that fails until the programs to blame stand alone."""
    try:
        results = worker.call(_score_batch, phenotypes, limit=deadline)
    except WorkerLost as lost:
        if not lost.ticks and not lost.fresh:
            return _halving(worker, phenotypes, deadline)
        results = _fault(lost)
    if not isinstance(results, Fault):
        return results
    if not (half := len(phenotypes) // 2):
        return [results]
    return _halving(worker, phenotypes[:half], deadline) + _halving(worker, phenotypes[half:], deadline)


def _fault(lost: WorkerLost) -> Fault:
    return Fault.CRASHED if isinstance(lost, Crashed) else Fault.TIMED_OUT


def _score_slice(scoring: Scoring, phenotypes: list[str]) -> list[Any]:
    results, end, alarm = [], time.monotonic() + SLICE, _Alarm(scoring.limit)
    for phenotype in phenotypes:
        tick()
        try:
            result = alarm.call(scoring.function, phenotype)
        except (Exception, SystemExit) as error:
            problem = failure(error, phenotype)
            if isinstance(error, NameError):
                problem = FitnessError(f"{problem}\n{_MISSING_GLOBAL}")
            problem.__cause__ = error
            raise with_frames(problem) from None
        results.append(result if type(result) in (float, Fault) else numbers(result, phenotype))
        if time.monotonic() > end:
            break
    return results


def _score_batch(scoring: Scoring, phenotypes: list[str]) -> list[Any] | Fault:
    tick()
    try:
        results = _Alarm(scoring.limit).call(lambda texts: call_batch(scoring.function, texts), phenotypes)
    except FitnessError as error:
        raise with_frames(error) from None
    return results if isinstance(results, Fault) else list(map(numbers, results, phenotypes))


def _set_alarm(seconds: float) -> None:
    if _HAS_ALARM:
        signal.setitimer(signal.ITIMER_REAL, seconds)


class _Alarm:
    """Breaks off a call that passes the limit, which is far quicker than starting a new process.

    Windows has no alarm. There a call that is late but ends is counted as late, and the parent kills one that does not.
    """

    def __init__(self, limit: float | None) -> None:
        self.limit, self.armed, self.rung = limit, False, False
        if limit is not None and _HAS_ALARM:
            signal.signal(signal.SIGALRM, self._ring)

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        if self.limit is None:
            return function(argument)
        self.armed, self.rung, start = True, False, time.monotonic()
        try:
            try:
                _set_alarm(self.limit)
                result = function(argument)
            finally:
                self.armed = False
        except BaseException:
            if not self.rung:
                raise
        finally:
            _set_alarm(0)
        return Fault.TIMED_OUT if self.rung or time.monotonic() - start > self.limit else result

    def _ring(self, number: int, frame: object) -> None:
        if not self.armed:
            return
        self.rung = True
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            raise _TimeLimitPassed from None
        # The function has started processes, which would outlive the exception. The parent will kill them all.
