"""The evolution loop. Python decides when to go on; each generation is one native call."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.evolution.progress import Progress
from sgec.evolution.result import Interrupted, Result
from sgec.evolution.search import Search
from sgec.module import Module

if TYPE_CHECKING:
    from sgec.evolution.checkpoint import Checkpoints

Callback = Callable[[Progress], object]

# With no limit on generations, this many without a new phenotype end a run: the language has been used up.
EXHAUSTED_AFTER = 200


def run_search(
    module: Module,
    problem: Problem,
    settings: Mapping[str, Any],
    seeds: Sequence[str] = (),
    callback: Callback | None = None,
    checkpoints: "Checkpoints | None" = None,
) -> Result:
    """Search with resolved settings, from the start or from the checkpoint that has been read."""
    search = Search(module, problem, settings)
    with closing(search.engine):
        stopped = checkpoints.restore(search) if checkpoints else None
        if seeds and not search.engine.tally.rounds:
            search.plant(seeds)
        try:
            stopped = stopped or _loop(search, callback, checkpoints)
            if checkpoints:
                checkpoints.save_end(search, stopped)
            result = search.result(stopped)
            if checkpoints and result:
                checkpoints.write_result(result)
        except BaseException as error:
            if checkpoints:
                checkpoints.save_after(error, search)
            if isinstance(error, KeyboardInterrupt):
                raise Interrupted(search.result("interrupted")) from None
            raise
    if result is None:
        raise SettingsError(
            "No individual had a phenotype: the representation's limits are too tight for this grammar."
        )
    return result


def _loop(search: Search, callback: Callback | None, checkpoints: "Checkpoints | None") -> str:
    """Run generations, and return why they ended."""
    engine, tally, settings = search.engine, search.engine.tally, search.settings
    last, seconds, evaluations = (
        math.inf if settings[name] is None else settings[name]
        for name in ("generations", "max_time", "max_evaluations")
    )
    goal = search.goal if settings["stop_when_solved"] else -math.inf
    patience = settings["restart"] or math.inf
    if checkpoints:
        checkpoints.begin(search)
    engine.limit(seconds, settings["max_evaluations"] or 2**64 - 1)
    while True:
        done = tally.generations
        if tally.best <= goal:
            return "solved"
        if done > last:
            return "generations"
        if tally.evaluations >= evaluations:
            return "evaluations"
        if last == math.inf and done - tally.last_new > EXHAUSTED_AFTER:
            return "exhausted"
        # A population that made progress for long has earned more patience, and so has a long run.
        if done - tally.last_improved > max(patience, tally.last_improved - tally.last_restart, done // 4):
            engine.restart()
        if limit := engine.generation():
            return limit
        if callback and callback(Progress(search)):
            return "callback"
        if checkpoints and tally.seconds >= checkpoints.due:
            checkpoints.save(search)
