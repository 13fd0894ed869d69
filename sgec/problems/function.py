"""A problem made from a user's Python function, or from a fitness class of PonyGE2 or sge3."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sgec.domains.base import Problem
from sgec.grammar.model import Grammar
from sgec.problems.simulation import from_simulation, is_simulation
from sgec.workers.placement import Placement


def from_function(
    fitness: Any,
    test: Any = None,
    maximise: bool | None = None,
    batch: bool = False,
    noisy: bool = False,
    fit_constants: bool | None = None,
    workers: int | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    executor: Any = None,
    read_grammar: Callable[[int | None], Grammar] | None = None,
) -> Problem:
    from sgec.domains.function import Function
    from sgec.projects.fitness import evaluate
    from sgec.projects.loading import ScriptClass
    from sgec.workers.script import Script

    instance = None
    if isinstance(fitness, str | os.PathLike) and os.path.isfile(fitness):
        fitness = _project_fitness(Path(fitness).resolve(), read_grammar)
        instance = fitness.instance
        if test is None and getattr(instance, "training_test", False):
            test = replace(fitness, held_out=True)
    elif isinstance(fitness, str | os.PathLike | Script):
        fitness = fitness if isinstance(fitness, Script) else Script.read(os.fspath(fitness))
        if isinstance(fitness.load(), type) and hasattr(fitness.load(), "evaluate"):
            fitness = ScriptClass(Path(fitness.path), Path.cwd(), script=fitness)
            instance = fitness.instance
    elif hasattr(fitness, "evaluate") and (isinstance(fitness, type) or not callable(fitness) or _is_ponyge2s(fitness)):
        instance = fitness() if isinstance(fitness, type) else fitness
        fitness = partial(evaluate, instance)
    if is_simulation(fitness):
        placement = Placement(workers, time_limit, scheduler, executor)
        return from_simulation(fitness, test, maximise, batch, noisy, placement)
    if maximise is None:
        maximise = bool(getattr(getattr(instance, "fitness_functions", [instance])[0], "maximise", False))
    return Function(
        fitness,
        test=Script.read(os.fspath(test)) if isinstance(test, str | os.PathLike) else test,
        maximise=maximise,
        batch=batch,
        noisy=noisy,
        fit_constants=fit_constants,
        workers=workers,
        time_limit=time_limit,
        scheduler=scheduler,
        executor=executor,
    )


def _is_ponyge2s(instance: Any) -> bool:
    return any(kind.__name__ == "base_ff" for kind in type(instance).__mro__)


def _project_fitness(file: Path, read_grammar: Callable[[int | None], Grammar] | None) -> Any:
    """A whole file is sge3's script, or PonyGE2's parameters."""
    from sgec.projects import ponyge2, sge3

    if file.suffix == ".py":
        return sge3.Sge3Fitness(file, sge3.project_folder(file))
    return ponyge2.PonyGE2Fitness(file, ponyge2.project_folder(file) / "src", read_grammar and read_grammar(None))
