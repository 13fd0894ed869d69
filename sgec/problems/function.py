"""A problem made from a user's Python function."""

from collections.abc import Callable
from typing import Any

from sgec.domains.base import Problem


def from_function(
    fitness: str | Callable[[Any], Any],
    maximise: bool = False,
    batch: bool = False,
    noisy: bool = False,
    workers: int | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    executor: Any = None,
) -> Problem:
    from sgec.domains.function import Function
    from sgec.workers.script import Script

    return Function(
        fitness if callable(fitness) else Script.read(fitness),
        maximise=maximise,
        batch=batch,
        noisy=noisy,
        workers=workers,
        time_limit=time_limit,
        scheduler=scheduler,
        executor=executor,
    )
