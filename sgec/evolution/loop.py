"""The evolution loop: each part of a problem in turn, and for each the generations of its searches."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from sgec.domains.base import Conclusion
from sgec.errors import SettingsError
from sgec.evolution.progress import Progress
from sgec.evolution.reporting import combined_result, result_of
from sgec.evolution.result import Interrupted, Result
from sgec.evolution.run import Budget, Run
from sgec.evolution.seeding import plant
from sgec.evolution.settings import LIMITS
from sgec.evolution.setup import Setup

if TYPE_CHECKING:
    from sgec.evolution.checkpoint import Checkpoints

Callback = Callable[[Progress], object]

log = logging.getLogger("sgec")


def run_search(setup: Setup, callback: Callback | None = None, checkpoints: "Checkpoints | None" = None) -> Result:
    """Search with resolved settings, from the start or from the checkpoint that has been read."""
    loop = _Loop(setup, callback, checkpoints)
    try:
        for index in range(loop.part_count):
            loop.search_part(index)
        result = loop.result()
        assert result is not None
        if checkpoints:
            checkpoints.write_result(result)
    except KeyboardInterrupt:
        so_far = loop.result()
        raise Interrupted(so_far and replace(so_far, stopped="interrupted")) from None
    if result.failure:
        log.warning("%s", result.failure)
    return result


class _Loop:
    """Only one part is open at a time, so that hundreds take no more memory than one."""

    def __init__(self, setup: Setup, callback: Callback | None, checkpoints: "Checkpoints | None") -> None:
        if callback is not None and not callable(callback):
            raise SettingsError(f"callback must be a function of the run's progress, not {callback!r}.")
        self.setup, self.callback, self.checkpoints = setup, callback, checkpoints
        self.limits = Budget(*(math.inf if setup.settings[name] is None else setup.settings[name] for name in LIMITS))
        self.parts = setup.problem.parts()
        self.part_count = len(self.parts) or 1
        self.finished: dict[int, tuple[Result, Conclusion]] = {}
        self.seconds_spent = 0.0  # by those parts, with their conclusions

    def search_part(self, index: int) -> None:
        started = time.monotonic() if index else None  # later parts have nothing left to build
        setup = replace(self.setup, problem=self.parts[index]) if self.parts else self.setup
        checkpoints = self.checkpoints
        with closing(Run(setup, self._budget(index), started)) as run:
            stopped = checkpoints.restore(index, run) if checkpoints else None
            if setup.seeds and not stopped:
                plant(setup.module, run.searches, setup.seeds)
            try:
                stopped = stopped or self._evolve(run)
                run.end()
                if checkpoints:
                    checkpoints.save_end(run, stopped, is_last=index + 1 == self.part_count)
                self._finish(index, run, stopped)
            except BaseException as error:
                if checkpoints:
                    checkpoints.save_after(error, run)
                if isinstance(error, KeyboardInterrupt):
                    self._finish(index, run, "interrupted")
                raise
            if index not in self.finished:
                raise SettingsError(_why_nothing(run, stopped))
            self.seconds_spent += run.seconds_with_conclusion

    def result(self) -> Result | None:
        results = [result for result, _ in self.finished.values()]
        if not self.parts or not results:
            return next(iter(results), None)
        conclusions = [conclusion for _, conclusion in self.finished.values()]
        return combined_result(self.setup, results, conclusions, max(0, self.limits.seconds - self.seconds_spent))

    def _budget(self, index: int) -> Budget:
        """Share what is left of the time and the evaluations among the parts that are left."""
        if not self.parts:
            return self.limits
        seconds = self.limits.seconds_to_search(self.setup.problem, self.setup.module.grammar)
        evaluations, parts_left = self.limits.evaluations, self.part_count - index
        if evaluations < math.inf:
            spent = sum(result.evaluations for result, _ in self.finished.values())
            evaluations = max(1, (evaluations - spent) // parts_left)
        return Budget(self.limits.generations, max(0, seconds - self.seconds_spent) / parts_left, evaluations)

    def _evolve(self, run: Run) -> str:
        """Run generations, and return why they ended."""
        checkpoints, earlier = self.checkpoints, [result for result, _ in self.finished.values()]
        if checkpoints:
            checkpoints.begin(run)
        run.start()
        while True:
            if reason := run.why_stop() or run.generation():
                return reason
            if self.callback:
                with closing(Progress(run, earlier)) as progress:
                    if self.callback(progress):
                        return "callback"
            if checkpoints and time.monotonic() >= checkpoints.due:
                checkpoints.save(run)

    def _finish(self, index: int, run: Run, stopped: str) -> None:
        result = result_of(run, stopped)
        if result and run.conclusion:
            # A part's problem may hold a copy of its table, which must go with its search.
            kept = replace(result, problem=self.setup.problem) if self.parts else result
            self.finished[index] = kept, run.conclusion


def _why_nothing(run: Run, stopped: str) -> str:
    if run.total("individuals") and run.total("invalid") == run.total("individuals"):
        return "No individual had a phenotype: the representation's limits are too tight for this grammar."
    return f"The run reached its limit on {stopped} before any program had been scored."
