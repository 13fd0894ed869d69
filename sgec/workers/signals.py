"""Noticing Ctrl-C even when a fitness function catches every exception."""

import signal
import threading
from functools import partial
from typing import Any


class SignalWatch:
    """Until it is closed, `raised` holds whatever the handlers of SIGINT and SIGTERM have raised."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []
        self._handlers: dict[int, Any] = {}
        if threading.current_thread() is threading.main_thread():  # the only one that runs handlers
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    self._handlers[number] = handler
                    signal.signal(number, partial(self._handle, handler))

    def _handle(self, handler: Any, *arguments: Any) -> None:
        try:
            handler(*arguments)
        except BaseException as error:
            self.raised.append(error)
            raise

    def close(self) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())
