"""Keeping Ctrl-C and SIGTERM from being lost, and from breaking into work that must be done whole."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def signals_held() -> Iterator[None]:
    """Run the signals' handlers only once the block has ended. A mask would not do: any thread can take a signal."""
    held: list[Callable[[], object]] = []
    try:
        with _intercepted(held.append):
            yield
    finally:
        for handle in held:
            handle()


class SignalWatch:
    """Until it is closed, `raised` holds whatever the handlers have raised, even if other code caught it."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []
        self.close = _intercepted(self._note).close

    def _note(self, handle: Callable[[], object]) -> None:
        try:
            handle()
        except BaseException as error:
            self.raised.append(error)
            raise


def _intercepted(receive: Callable[[Callable[[], object]], None]) -> ExitStack:
    """Until the stack is closed, give `receive` each call of a handler, to make when it chooses."""

    def intercept(handler: Any, *arguments: Any) -> None:
        receive(partial(handler, *arguments))

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # the only one that runs handlers
            for number in STOP_SIGNALS:
                if callable(handler := signal.getsignal(number)):
                    stack.callback(signal.signal, number, handler)
                    signal.signal(number, partial(intercept, handler))
        return stack.pop_all()
