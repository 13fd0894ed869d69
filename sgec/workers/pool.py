"""Tasks that share some cargo, on local processes, on a user's executor or on a Dask cluster."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from sgec.errors import FitnessError, SettingsError
from sgec.options import Option
from sgec.workers.process import Process, unpack

SCHEDULER = Option("scheduler", object, None, "The address of a Dask scheduler whose workers do the work.")

_held = threading.local()  # in an executor's worker: the latest pool's key, and its site


@dataclass(frozen=True)
class Here:
    """Runs calls in this process, where nothing can limit their time."""

    cargo: Any

    def call(self, function: Callable[..., Any], *arguments: Any, limit: float | None = None) -> Any:
        return function(self.cargo, *arguments)

    def close(self) -> None:
        pass


Site = Here | Process


class Pool:
    """`submit(task, *arguments)` runs `task(site, *arguments)`, and the site makes calls on the cargo.

    The site is a process of its own for local workers, and on an executor if `isolated`.
    """

    def __init__(
        self, cargo: Any, workers: int, executor: Any = None, scheduler: str | None = None, isolated: bool = False
    ) -> None:
        self._closing = ExitStack()
        self._pending: set[Future[Any]] = set()
        self._key = secrets.token_hex(8)
        self._isolated = isolated
        self._processes: list[Process] | None = None
        self._here = Here(cargo) if isinstance(executor, ThreadPoolExecutor) and not isolated else None
        self._payload: Any = b"" if self._here else _pack(cargo)
        self._executor: Executor
        if scheduler or type(executor).__module__.startswith("distributed."):
            from sgec.workers.cluster import joined

            self._executor, self._payload = self._closing.enter_context(joined(scheduler or executor, self._payload))
        elif executor is None:
            self._executor = self._closing.enter_context(ThreadPoolExecutor(workers, "sgec"))
            self._processes = [Process(self._payload) for _ in range(workers)]
            for process in self._processes:
                self._closing.callback(process.close)
        else:
            self._executor = executor

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._here:
            future = self._executor.submit(task, self._here, *arguments)
        elif self._processes is not None:
            future = self._executor.submit(_on_idle, self._processes, task, arguments)
        else:
            future = self._executor.submit(_on_worker, self._key, self._payload, self._isolated, task, arguments)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def cancel(self) -> None:
        """Withdraw the tasks that have not started."""
        for future in self._pending.copy():
            future.cancel()

    def close(self) -> None:
        """Stop the local processes at once. A user's executor stays open."""
        self.cancel()
        self._closing.close()


def check_place(workers: int | None, executor: Any, scheduler: Any) -> None:
    """Refuse an unclear answer to where the work is to be done."""
    places = {"workers": workers, "executor": executor, "scheduler": scheduler}
    if len(given := [name for name, value in places.items() if value is not None]) > 1:
        raise SettingsError(f"Give one of {' and '.join(given)}: each says where the work is done.")
    if executor is not None and not hasattr(executor, "submit"):
        raise SettingsError(f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}.")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler):
        raise SettingsError(f"scheduler must be an address, such as tcp://HOST:8786, not {scheduler!r}.")


def _pack(cargo: Any) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(cargo)
    except Exception as error:
        raise SettingsError(
            f"The problem cannot be sent to another process: {error}. "
            "Open files, locks and connections inside the fitness function, or use a ThreadPoolExecutor."
        ) from None


def _on_idle(idle: list[Process], task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    process = idle.pop()  # there is one for each thread
    try:
        return task(process, *arguments)
    finally:
        idle.append(process)


def _on_worker(key: str, payload: bytes, isolated: bool, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    if getattr(_held, "key", None) != key:
        site = Process(payload) if isolated else Here(unpack(payload))
        if hasattr(_held, "site"):
            _held.site.close()
        _held.key, _held.site = key, site
    return task(_held.site, *arguments)


def result_of(future: Future[Any]) -> Any:
    """Return a task's result. If the executor lost the task, say so."""
    try:
        return future.result()
    except Exception as error:
        if isinstance(error, BrokenExecutor | CancelledError) or type(error).__module__.startswith("distributed."):
            raise FitnessError(
                f"The executor lost a task: {type(error).__name__}: {error}\n"
                "If the fitness function can crash, give it a time_limit: it then runs in a process of its own."
            ) from None
        raise
