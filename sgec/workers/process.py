"""A child process that holds some cargo and runs calls on it. It can hang or die without harm to its parent."""

import multiprocessing
import multiprocessing.util
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from multiprocessing.connection import Connection
from typing import Any

from sgec.errors import FitnessError, SgecError

_starting = threading.Lock()
# In the child:
_cargo: Any = None
_watchdog: Any = None


class Hung(Exception):
    """A call passed its time limit."""


class Crashed(Exception):
    """The process died during a call."""


class Process:
    """Starts at the first call, and again after a hang or a crash. One thread calls it; any may close it."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._lock = threading.Lock()
        self._closed = False
        self._executor: Any = None
        self._stop: Callable[[], object] = lambda: None

    def call(self, function: Callable[..., Any], *arguments: Any, limit: float | None = None) -> Any:
        """Return `function(cargo, *arguments)`, or raise Hung or Crashed. Starting up is not timed."""
        if self._executor is None:
            self._start()
        try:
            return self._executor.submit(_call, function, arguments).result(limit)
        except (TimeoutError, BrokenExecutor) as error:
            self._discard()
            raise (Hung if isinstance(error, TimeoutError) else Crashed)() from None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _start(self) -> None:
        import loky

        with self._lock:
            if self._closed:
                raise CancelledError
            theirs, lifeline = multiprocessing.Pipe(duplex=False)
            self._executor = loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(theirs,))
            # Unlike atexit, this also runs in another pool's worker, before that waits for its children.
            self._stop = multiprocessing.util.Finalize(self, _kill, (self._executor, lifeline, theirs), exitpriority=30)
            with _starting:
                # A daemon, as Dask's workers are, may have no children lest they be orphaned. Ours cannot be.
                parent = multiprocessing.current_process()
                daemon, parent.daemon = parent.daemon, False
                try:
                    loaded = self._executor.submit(_load, self._payload)
                finally:
                    parent.daemon = daemon
        try:
            loaded.result()
        except BaseException as error:
            self._discard()
            if isinstance(error, BrokenExecutor):
                raise FitnessError("A worker process died while it was loading the problem.") from None
            raise

    def _discard(self) -> None:
        with self._lock:
            self._stop()
            self._executor = None


def unpack(payload: bytes) -> Any:
    try:
        return pickle.loads(payload)
    except SgecError:
        raise
    except Exception as error:
        raise FitnessError(
            f"A worker cannot load the problem: {type(error).__name__}: {error}. "
            "Workers need the same packages as the client, and any module that a fitness function comes from."
        ) from None


def _kill(executor: Any, lifeline: Connection, theirs: Connection) -> None:
    os.write(lifeline.fileno(), b"\n")  # closing is not enough where a fork holds a copy
    lifeline.close()
    executor.shutdown(wait=True, kill_workers=True)
    theirs.close()


def _follow(lifeline: Connection) -> None:
    """Have this process, and all that it starts, killed when the parent says so or dies.

    A thread could not do it, since C code that hangs may hold the interpreter's lock.
    """
    global _watchdog
    os.setsid()
    quiet = subprocess.DEVNULL
    _watchdog = subprocess.Popen(
        ["/bin/sh", "-c", "read line; kill -9 0"], stdin=lifeline.fileno(), stdout=quiet, stderr=quiet
    )


def _load(payload: bytes) -> None:
    global _cargo
    _cargo = unpack(payload)


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(_cargo, *arguments)
    finally:  # the process ends by being killed, which would lose what the user's code has printed
        sys.stdout.flush()
