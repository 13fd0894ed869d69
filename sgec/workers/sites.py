"""The sites that hold a pool's cargo in one process: one for each task that runs at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from sgec.workers.process import Here, Process, Site, unpack

_held: dict[str, "Sites"] = {}  # in an executor's worker, by the pool's key
_holding = threading.Lock()


class Sites:
    """`cargo` is pickled if `isolated`. `neighbours` is the number of sites that share this machine's CPUs."""

    def __init__(self, cargo: Any, isolated: bool, neighbours: int | None = None) -> None:
        self._new: Callable[[], Site] = lambda: Process(cargo, neighbours) if isolated else Here(cargo)
        self._all: list[Site] = []
        self._idle: list[Site] = []
        self._lock = threading.Lock()
        self._closed = False

    def run(self, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return self.use(self.take(), task, arguments)

    def take(self) -> Site:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle:
                return self._idle.pop()
            self._all.append(self._new())
            return self._all[-1]

    def use(self, site: Site, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            return task(site, *arguments)
        finally:
            self._idle.append(site)

    def busy(self) -> bool:
        return len(self._idle) < len(self._all)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for site in self._all:
            site.close()


def run_held(key: str, payload: bytes, isolated: bool, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Run a task in an executor's worker, which unpacks each pool's cargo once, and keeps it until the next pool's."""
    with _holding:
        if key not in _held:
            for idle in [other for other, sites in _held.items() if not sites.busy()]:
                _held.pop(idle).close()
            _held[key] = Sites(payload if isolated else unpack(payload), isolated)
        sites = _held[key]
        site = sites.take()
    return sites.use(site, task, arguments)


def release(key: str) -> None:
    with _holding:
        if key in _held:
            _held.pop(key).close()
