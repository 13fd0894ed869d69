"""A child process that holds a context, such as a fitness function, and runs calls on it. It may hang or die."""

import multiprocessing
import multiprocessing.util
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sgec.errors import FitnessError
from sgec.workers.pickling import unpack

if sys.platform == "win32":
    from sgec.workers.windows import ChildEnd, Link
else:
    from sgec.workers.posix import ChildEnd, Link

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_starting = threading.Lock()
# In the child:
_context: Any = None
_child_end: ChildEnd | None = None


@dataclass
class WorkerLost(Exception):
    """A call cost the process its life."""

    ticks: int  # how often the call had used `tick`
    fresh: bool  # it was the process's first call


class Hung(WorkerLost):
    pass


class Crashed(WorkerLost):
    pass


@dataclass(frozen=True)
class InlineWorker:
    """Runs calls in this process, where nothing can limit their time."""

    context: Any

    def call(self, function: Callable[..., Any], *arguments: Any, limit: float | None = None) -> Any:
        return function(self.context, *arguments)

    def close(self) -> None:
        pass


class ProcessWorker:
    """Starts at the first call, and again after a hang or a crash. One thread calls it; any may close it."""

    def __init__(self, payload: bytes, neighbours: int | None) -> None:
        self._payload, self._neighbours = payload, neighbours
        self._lock = threading.Lock()
        self._closed = False
        self._executor: Any = None
        self._stop: Callable[[], object] = lambda: None

    def call(self, function: Callable[..., Any], *arguments: Any, limit: float | None = None) -> Any:
        """Return `function(context, *arguments)`, or raise Hung or Crashed. Starting up is not timed."""
        if fresh := self._executor is None:
            self._start()
        try:
            return self._executor.submit(_call, function, arguments).result(limit)
        except (TimeoutError, BrokenExecutor) as error:
            self._discard()
            raise (Hung if isinstance(error, TimeoutError) else Crashed)(self._link.take_ticks(), fresh) from None
        finally:
            self._link.take_ticks()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _start(self) -> None:
        import loky

        with self._lock:
            if self._closed:
                raise CancelledError
            self._link = Link()
            self._executor = loky.ProcessPoolExecutor(
                1, initializer=_join, initargs=(self._link.child_end,), env=self._environment()
            )
            # Unlike atexit, this also runs in another pool's worker, before that waits for its children.
            self._stop = multiprocessing.util.Finalize(self, _kill, (self._executor, self._link), exitpriority=30)
            with _free_to_start():
                loaded = self._executor.submit(_load, self._payload)
        try:
            loaded.result()
        except BaseException as error:
            self._discard()
            if isinstance(error, BrokenExecutor):
                raise FitnessError("A worker process died while it was loading the problem.") from None
            raise

    def _environment(self) -> dict[str, str]:
        from sgec.codegen.toolchain import usable_cpus

        # A crash is counted, not printed; and loky must not replace a process that grows, since it holds the context.
        settings = {"PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", ""), "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
        if self._neighbours and not os.environ.keys() & _THREAD_LIMITS:
            settings |= dict.fromkeys(_THREAD_LIMITS, str(max(1, usable_cpus() // self._neighbours)))
        return settings

    def _discard(self) -> None:
        with self._lock:
            self._stop()
            self._executor = None


Worker = InlineWorker | ProcessWorker


def tick() -> None:
    """Mark progress in a way that outlasts a crash."""
    if _child_end and threading.current_thread() is threading.main_thread():
        _child_end.tick()


@contextmanager
def _free_to_start() -> Iterator[None]:
    """Let a daemon, such as a Dask worker, start a child."""
    with _starting, Link.starting():
        parent = multiprocessing.current_process()
        daemon, parent.daemon = parent.daemon, False  # the ban is against orphans, which the link prevents
        try:
            yield
        finally:
            parent.daemon = daemon


def _kill(executor: Any, link: Link) -> None:
    link.kill_child()
    executor.shutdown(wait=True, kill_workers=True)


def _join(child_end: ChildEnd) -> None:
    global _child_end
    _child_end = child_end
    child_end.join()


def _load(payload: bytes) -> None:
    global _context
    _context = unpack(payload)


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(_context, *arguments)
    finally:  # the process ends by being killed, which would lose what the user's code has printed
        sys.stdout.flush()
