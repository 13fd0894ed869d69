"""Tasks that share some cargo, on local processes, on a user's executor or on a Dask cluster."""

import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from sgec.codegen.toolchain import usable_cpus
from sgec.errors import FitnessError, SettingsError
from sgec.workers.place import Place
from sgec.workers.sites import Sites, release, run_held


class Pool:
    """`submit(task, *arguments)` runs `task(site, *arguments)`, and the site makes calls on the cargo.

    The site is a process of its own, except on a user's executor when there is no time limit.
    """

    def __init__(self, cargo: Any, place: Place) -> None:
        executor, scheduler, isolated = place.executor, place.scheduler, place.time_limit is not None
        self._closing = ExitStack()
        self._pending: set[Future[Any]] = set()
        self._executor: Executor = executor
        self._run: Callable[..., Any] = run_held
        self._before: tuple[Any, ...] = ()  # the first arguments of `_run`
        self.size: Callable[[], int] = lambda: getattr(self._executor, "_max_workers", None) or usable_cpus()
        key = secrets.token_hex(8)
        if scheduler or type(executor).__module__.startswith("distributed."):
            from sgec.workers.cluster import joined

            cluster = self._closing.enter_context(joined(scheduler or executor, _pack(cargo), partial(release, key)))
            self._executor, self._before, self.size = cluster.executor, (key, cluster.payload, True), cluster.size
        elif executor is None or isinstance(executor, ThreadPoolExecutor):
            if executor is None:
                self._executor, isolated = self._closing.enter_context(ThreadPoolExecutor(place.workers or 1)), True
            sites = Sites(_pack(cargo) if isolated else cargo, isolated, self.size())
            self._closing.callback(sites.close)
            self._run = sites.run
        else:
            self._before = key, _pack(cargo), isolated

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with _reporting_loss():
            future = self._executor.submit(self._run, *self._before, task, arguments)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def cancel(self) -> None:
        """Withdraw the tasks that have not started."""
        for future in self._pending.copy():
            future.cancel()

    def close(self) -> None:
        """Stop the pool's own processes at once. A user's executor stays open."""
        self.cancel()
        self._closing.close()


def result_of(future: Future[Any]) -> Any:
    with _reporting_loss():
        return future.result()


@contextmanager
def _reporting_loss() -> Iterator[None]:
    """Turn an executor's own failure into a message."""
    try:
        yield
    except BrokenExecutor as error:
        raise FitnessError(
            f"The executor broke: {error}\n"
            "If the fitness function can crash, give it a time_limit: it then runs in a process of its own."
        ) from None
    except Exception as error:
        if isinstance(error, CancelledError) or type(error).__module__.startswith("distributed."):
            cause = str(error) or "it was shut down, or its scheduler is gone"
            raise FitnessError(f"The executor dropped the work: {cause}.") from None
        raise


def _pack(cargo: Any) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(cargo)
    except Exception as error:
        raise SettingsError(
            f"The problem cannot be sent to another process: {error}. "
            "Open files, locks and connections inside the fitness function, or use a ThreadPoolExecutor."
        ) from None
