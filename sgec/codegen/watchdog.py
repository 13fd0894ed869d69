"""Evaluators that run a user's own code, watched for crashes and endless loops: see templates/watchdog."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import cache

from sgec.codegen.build import Extension, Source, declarations_in, load
from sgec.codegen.engine import Evaluator
from sgec.codegen.render import read_template


@dataclass(kw_only=True)
class Watched(Evaluator):
    inner: list[Evaluator]

    def close(self) -> None:
        super().close()
        for evaluator in self.inner:
            evaluator.close()


@cache
def watchdog_source() -> Source:
    return Source("watchdog", read_template("watchdog/watchdog.c"), declarations_in("engine/abi.h", "watchdog/api.h"))


def watchdog() -> Extension:
    return load(watchdog_source())


def open_watched(
    open_one: Callable[[], Evaluator], threads: int, *, takes_turns: bool = False, in_python: bool = False
) -> Watched:
    """`open_one` opens an evaluator for a single thread.

    With `takes_turns` the code has global state, so programs are scored in order, by one run at a time.
    """
    native, count = watchdog(), 1 if takes_turns else threads
    settings = {
        "threads": count,
        "takes_turns": takes_turns,
        "in_python": in_python,
        "may_exit": not hasattr(sys, "ps1") and "ipykernel" not in sys.modules,  # which would lose the user's variables
    }
    with ExitStack() as opened:
        inner = []
        for _ in range(count):
            inner.append(open_one())
            opened.callback(inner[-1].close)
        pointers = native.ffi.new("Evaluator *[]", [native.ffi.cast("Evaluator *", each.native()) for each in inner])
        pointer = native.lib.watch_open(pointers, native.ffi.new("WatchSettings *", settings))
        if not pointer:
            raise MemoryError("There is not enough memory for the evaluator.")
        opened.pop_all()
    inherited = {field.name: getattr(inner[0], field.name) for field in fields(Evaluator)}
    inherited |= {"pointer": pointer, "keep": (pointers,)}
    return Watched(**inherited, inner=inner)
