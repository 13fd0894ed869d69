"""A problem made from a function that is marked `@sgec.simulation`."""

import sys
from typing import Any, cast

from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.workers.placement import Placement
from sgec.workers.script import Script


def is_simulation(fitness: Any) -> bool:
    function = fitness.load() if isinstance(fitness, Script) else fitness
    definition = sys.modules.get("sgec.domains.simulation.definition")  # a simulation would have imported it
    return definition is not None and isinstance(function, definition.Simulation)


def from_simulation(
    fitness: Any, test: Any, maximise: bool | None, batch: bool, noisy: bool, place: Placement
) -> Problem:
    from sgec.domains.remote import RemoteProblem
    from sgec.domains.simulation.python import PythonSimulation

    if batch:
        raise SettingsError("The option batch does not apply to a simulation.")
    if test is not None:
        raise SettingsError("A simulation's held-out cases are its test_cases, and it takes no option test.")
    problem = PythonSimulation(fitness, maximise, noisy)
    return cast(Problem, RemoteProblem(problem, place)) if place else problem
