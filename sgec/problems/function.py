"""A problem made from a user's Python function."""

from collections.abc import Callable
from typing import Any

from sgec.domains.base import Problem


def from_function(
    fitness: str | Callable[[Any], Any], maximise: bool = False, batch: bool = False, noisy: bool = False
) -> Problem:
    from sgec.domains.function import Function
    from sgec.problems.script import ScriptFunction

    if callable(fitness):
        return Function(fitness, maximise=maximise, batch=batch, noisy=noisy)
    function = ScriptFunction.read(fitness)
    return Function(function, maximise=maximise, batch=batch, noisy=noisy, identity=function.identity)
