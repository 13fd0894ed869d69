"""A Dask cluster as an executor."""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sgec import __version__
from sgec.errors import SettingsError

CONNECT_SECONDS = 10

log = logging.getLogger("sgec")


@dataclass(frozen=True)
class Cluster:
    executor: Executor
    payload: Any  # as a task's argument, it arrives as the payload
    size: Callable[[], int]


@contextmanager
def joined(where: Any, payload: bytes, clean_up: Callable[[], None]) -> Iterator[Cluster]:
    """Take an address, a client or a client's executor. At the end, every worker runs `clean_up`."""
    with ExitStack() as stack:
        client = _connect(where) if isinstance(where, str) else getattr(where, "_client", where)
        if isinstance(where, str):
            stack.callback(_disconnect, client)
        if not client.nthreads():
            log.info("The scheduler has no workers yet: waiting for some.")
        # A task's result outlives any worker, which scattered data would not.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(_receive, payload, __version__, pure=False)
        try:
            yield Cluster(client.get_executor(pure=False), sent, lambda: sum(client.nthreads().values()) or 1)
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(clean_up, on_error="ignore")
            sent.release()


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
