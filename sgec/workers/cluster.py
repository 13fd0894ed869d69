"""A Dask cluster as an executor."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from sgec import __version__
from sgec.errors import SettingsError
from sgec.workers.group import release

CONNECT_SECONDS = 10
MOST_ATTEMPTS = 50  # at a task, each of which outlasts four workers; a task that does kill its machine must end

log = logging.getLogger("sgec")


class Cluster(Executor):
    """Runs `function(key, payload, True, *arguments)` on a Dask worker, which is sent the payload once."""

    def __init__(self, client: Any, key: str, payload: bytes) -> None:
        self._client, self._key, self._payload = client, key, payload
        self._executor = client.get_executor(pure=False)
        self._sent = self._send()

    def size(self) -> int:
        return sum(self._client.nthreads().values()) or 1

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **unused: Any) -> Future[Any]:
        result: Future[Any] = Future()
        self._attempt(result, function, arguments, MOST_ATTEMPTS)
        return result

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(release, self._key, on_error="ignore")
        self._sent.release()

    def _send(self) -> Any:
        """A task's result outlives any worker, which scattered data would not."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_receive, self._payload, __version__, pure=False)

    def _attempt(self, result: Future[Any], function: Callable[..., Any], arguments: Any, attempts: int) -> None:
        """Dask blames a task for the workers that die under it, but ours run in child processes: try again."""
        from distributed import KilledWorker

        def finish(attempt: Future[Any]) -> None:
            try:
                try:
                    result.set_result(attempt.result())
                except KilledWorker:
                    if attempts == 1 or result.cancelled():
                        raise
                    if self._sent.status == "error":
                        self._sent = self._send()
                    self._attempt(result, function, arguments, attempts - 1)
            except Exception as error:
                with suppress(InvalidStateError):  # the result has been cancelled
                    result.set_exception(error)

        attempt = self._executor.submit(function, self._key, self._sent, True, *arguments)
        attempt.add_done_callback(finish)
        result.add_done_callback(lambda _: attempt.cancel())


@contextmanager
def joined(where: Any, key: str, payload: bytes) -> Iterator[Cluster]:
    """Take an address, a client or a client's executor."""
    with ExitStack() as stack:
        client = _connect(where) if isinstance(where, str) else getattr(where, "_client", where)
        if isinstance(where, str):
            stack.callback(_disconnect, client)
        if not client.nthreads():
            log.info("The scheduler has no workers yet: waiting for some.")
        yield stack.enter_context(closing(Cluster(client, key, payload)))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingsError("A scheduler needs Dask: pip install '.[dask]' in sgec's folder.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def _disconnect(client: Any) -> None:
    from distributed.utils import silence_logging_cmgr

    with silence_logging_cmgr(logging.CRITICAL):  # a client whose scheduler is gone logs tracebacks as it closes
        client.close()


def _receive(payload: bytes, version: str) -> bytes:
    if version != __version__:
        raise SettingsError(f"A worker has sgec {__version__}, and the client has {version}. Install the same.")
    return payload
