"""Calling a fitness function in the run's own process."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sgec.codegen.watchdog import watchdog
from sgec.signals import SignalWatch
from sgec.workers.calls import call_batch, failure


class _BrokenOff(BaseException):
    """Raised inside a call that goes on after the run has stopped. `except Exception` does not catch it."""


class InProcessScorer:
    def __init__(self, function: Callable[[Any], Any], batch: bool) -> None:
        self._function, self._batch = function, batch
        self._watchdog = watchdog()
        self._signals = SignalWatch()
        self._calling = self._broken_off = False
        can_handle = hasattr(signal, "SIGURG") and threading.current_thread() is threading.main_thread()
        self._has_handler = can_handle and signal.getsignal(signal.SIGURG) == signal.SIG_DFL
        if self._has_handler:
            signal.signal(signal.SIGURG, self._break_off)

    def score(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        with self._watched():
            if self._batch:
                self._score_together(phenotypes, results)
            else:
                self._score_each(phenotypes, results, stopped)
        if self._signals.raised:
            raise self._signals.raised[0]
        if self._broken_off and not stopped():  # by a signal whose handler raises nothing
            raise KeyboardInterrupt

    def close(self) -> None:
        self._signals.close()
        if self._has_handler:
            signal.signal(signal.SIGURG, signal.SIG_DFL)
        self._has_handler = False

    def _score_together(self, phenotypes: list[str], results: list[Any]) -> None:
        program = f"(one of a batch of {len(phenotypes)}, of which this is the first)\n{phenotypes[0]}".encode()
        self._watchdog.lib.watch_note(program)
        try:
            returned = call_batch(self._function, phenotypes)
        finally:
            self._watchdog.lib.watch_note(self._watchdog.ffi.NULL)
        if not self._was_interrupted():
            results += returned.tolist() if isinstance(returned, np.ndarray) and returned.ndim == 1 else list(returned)

    def _score_each(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        function, note = self._function, self._watchdog.lib.watch_note
        try:
            for phenotype in phenotypes:
                program = phenotype.encode()
                note(program)
                result = function(phenotype)
                if self._was_interrupted():
                    break
                # A function may fill the same list or array each time.
                results.append(result.copy() if type(result) in (list, np.ndarray) else result)
                if stopped():
                    break
        except (Exception, SystemExit) as error:
            raise failure(error, phenotype) from error
        finally:
            note(self._watchdog.ffi.NULL)

    def _was_interrupted(self) -> bool:
        """A call that swallowed an interruption has no true result."""
        return self._broken_off or bool(self._signals.raised)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self._calling, self._broken_off = True, False
        try:
            yield
        except _BrokenOff:
            pass
        finally:
            self._calling = False

    def _break_off(self, number: int, frame: object) -> None:
        if self._calling:
            self._broken_off = True
            raise _BrokenOff
