"""What ties a worker process to its parent on Windows: a job object and a counter in shared memory."""

import ctypes
import mmap
import secrets
import signal
import sys
from contextlib import nullcontext
from ctypes.wintypes import HANDLE
from dataclasses import dataclass
from functools import cached_property

assert sys.platform == "win32"

_ASSIGN_PROCESS = 0x1
_EXTENDED_LIMITS = 9  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: so many 32-bit words, with LimitFlags among them
_LIMIT_WORDS, _LIMIT_FLAGS = 36, 4
_KILL_ON_JOB_CLOSE = 0x2000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenJobObjectW.restype = _kernel.GetCurrentProcess.restype = HANDLE


def _checked(result: int | None) -> HANDLE:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return HANDLE(result)


def _counter(name: str) -> memoryview:
    return memoryview(mmap.mmap(-1, 8, tagname=f"{name}-ticks")).cast("Q")


@dataclass
class ChildEnd:
    name: str

    def join(self) -> None:
        """Have this process, and all that it starts, killed when the parent closes the job or dies."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console gives Ctrl-C to every process
        job = _checked(_kernel.OpenJobObjectW(_ASSIGN_PROCESS, False, self.name))
        _checked(_kernel.AssignProcessToJobObject(job, HANDLE(_kernel.GetCurrentProcess())))
        _kernel.CloseHandle(job)

    @cached_property
    def _ticks(self) -> memoryview:
        return _counter(self.name)

    def tick(self) -> None:
        self._ticks[0] += 1


class Link:
    starting = staticmethod(nullcontext)

    def __init__(self) -> None:
        name = f"sgec-{secrets.token_hex(8)}"
        self._job = _checked(_kernel.CreateJobObjectW(None, name))
        limits = (ctypes.c_uint32 * _LIMIT_WORDS)()
        limits[_LIMIT_FLAGS] = _KILL_ON_JOB_CLOSE
        _checked(_kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits)))
        self._ticks = _counter(name)
        self.child_end = ChildEnd(name)

    def take_ticks(self) -> int:
        count, self._ticks[0] = self._ticks[0], 0
        return count

    def kill_child(self) -> None:
        _kernel.CloseHandle(self._job)
