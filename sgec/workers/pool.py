"""Tasks that share one context, on local processes, on a user's executor or on a Dask cluster."""

import secrets
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from sgec.codegen.toolchain import usable_cpus
from sgec.errors import FitnessError
from sgec.workers.group import WorkerGroup, run_held
from sgec.workers.pickling import pack
from sgec.workers.placement import Placement


class Pool:
    """`submit(task, *arguments)` runs `task(worker, *arguments)`, and the worker makes calls on the context.

    The worker is a process of its own, except on a user's executor when there is no time limit.
    `names` are the words that evolved programs may use: see `pack`.
    """

    def __init__(self, context: Any, place: Placement, names: Collection[str] = ()) -> None:
        executor, scheduler, isolated = place.executor, place.scheduler, place.time_limit is not None
        self._closing = ExitStack()
        self._pending: set[Future[Any]] = set()
        self._executor: Executor = executor
        self._run: Callable[..., Any] = run_held
        self._before: tuple[Any, ...] = ()  # the first arguments of `_run`
        self.size: Callable[[], int] = lambda: getattr(self._executor, "_max_workers", None) or usable_cpus()
        self.elastic = False  # more workers may be started for tasks that wait
        key = secrets.token_hex(8)
        if scheduler or type(executor).__module__.startswith("distributed."):
            from sgec.workers.cluster import joined

            cluster = self._closing.enter_context(joined(scheduler or executor, key, pack(context, names)))
            self._executor, self.size, self.elastic = cluster, cluster.size, True
        elif executor is None or isinstance(executor, ThreadPoolExecutor):
            if executor is None:
                self._executor, isolated = self._closing.enter_context(ThreadPoolExecutor(place.workers or 1)), True
            workers = WorkerGroup(pack(context, names) if isolated else context, isolated, self.size())
            self._closing.callback(workers.close)
            self._run = workers.run
        else:
            self._before = key, pack(context, names), isolated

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
