"""What ties a worker process to its parent on Linux and macOS: two pipes and a process group."""

import multiprocessing
import multiprocessing.resource_tracker
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

_PIPE_BYTES = 65536


@dataclass(frozen=True)
class ChildEnd:
    lifeline: Connection
    ticks: Connection

    def join(self) -> None:
        """Have this process, and all that it starts, killed when the parent says so or dies.

        A thread could not do it, since C code that hangs may hold the interpreter's lock.
        """
        os.setsid()  # so the group that the shell kills is this process's own
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # drops one that is waiting
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        signal.signal(signal.SIGINT, handler)
        shell, quiet = ["/bin/sh", "-c", "exec 3<&0; (read line <&3; kill -9 0) &"], subprocess.DEVNULL
        subprocess.run(shell, stdin=self.lifeline.fileno(), stdout=quiet, stderr=quiet, check=True)

    def tick(self) -> None:
        os.write(self.ticks.fileno(), b".")


class Link:
    def __init__(self) -> None:
        watched, self._lifeline = multiprocessing.Pipe(False)
        self._ticks, ticking = multiprocessing.Pipe(False)
        os.set_blocking(self._ticks.fileno(), False)
        self.child_end = ChildEnd(watched, ticking)

    @staticmethod
    @contextmanager
    def starting() -> Iterator[None]:
        """Keep Ctrl-C from a new child until it has left the terminal."""
        multiprocessing.resource_tracker.ensure_running()  # which would otherwise unblock the signal
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def take_ticks(self) -> int:
        with suppress(BlockingIOError):
            return len(os.read(self._ticks.fileno(), _PIPE_BYTES))
        return 0

    def kill_child(self) -> None:
        with suppress(BrokenPipeError):
            os.write(self._lifeline.fileno(), b"\n")  # closing is not enough where a fork holds a copy
        self._lifeline.close()
