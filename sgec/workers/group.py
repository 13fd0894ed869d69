"""The workers that hold a pool's context in one process: one for each task that runs at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from sgec.workers.pickling import unpack
from sgec.workers.process import InlineWorker, ProcessWorker, Worker

_held: dict[str, "WorkerGroup"] = {}  # in an executor's worker, by the pool's key
_holding = threading.Lock()


class WorkerGroup:
    """`context` is pickled if `isolated`. `neighbours` is the number of workers that share this machine's CPUs."""

    def __init__(self, context: Any, isolated: bool, neighbours: int | None = None) -> None:
        self._new: Callable[[], Worker] = lambda: (
            ProcessWorker(context, neighbours) if isolated else InlineWorker(context)
        )
        self._all: list[Worker] = []
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return self.use(self.take(), task, arguments)

    def take(self) -> Worker:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle:
                return self._idle.pop()
            self._all.append(self._new())
            return self._all[-1]

    def use(self, worker: Worker, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            return task(worker, *arguments)
        finally:
            self._idle.append(worker)

    def busy(self) -> bool:
        return len(self._idle) < len(self._all)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._all:
            worker.close()


def run_held(key: str, payload: bytes, isolated: bool, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Run a task in an executor's worker, which unpacks a pool's context once and keeps it until the next."""
    with _holding:
        if key not in _held:
            for idle in [other for other, workers in _held.items() if not workers.busy()]:
                _held.pop(idle).close()
            _held[key] = WorkerGroup(payload if isolated else unpack(payload), isolated)
        workers = _held[key]
        worker = workers.take()
    return workers.use(worker, task, arguments)


def release(key: str) -> None:
    with _holding:
        if key in _held:
            _held.pop(key).close()
