"""A Dask cluster as an executor."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from sgec import __version__
from sgec.errors import SettingsError

CONNECT_SECONDS = 10

log = logging.getLogger("sgec")


@contextmanager
def joined(cluster: Any, payload: bytes) -> Iterator[tuple[Executor, Any]]:
    """Take an address, a client or a client's executor. Yield an executor, and an argument that stands for the payload.

    The payload is sent once. As a task's result, and not scattered data, it outlives any worker.
    """
    with ExitStack() as stack:
        client = stack.enter_context(_connect(cluster)) if isinstance(cluster, str) else cluster
        client = getattr(client, "_client", client)
        if not client.nthreads():
            log.info("The scheduler has no workers yet: waiting for some.")
        with _large_graphs():
            sent = client.submit(_receive, payload, __version__, pure=False)
        stack.callback(sent.release)
        yield client.get_executor(pure=False), sent


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingsError("A scheduler needs Dask: pip install 'sgec[dask]'.") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


@contextmanager
def _large_graphs() -> Iterator[None]:
    import warnings

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _receive(payload: bytes, version: str) -> bytes:
    if version != __version__:
        raise SettingsError(f"A worker has sgec {__version__}, and the client has {version}. Install the same.")
    return payload
