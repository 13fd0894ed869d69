"""An engine's individuals as solutions, and the fronts that they form."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sgec.codegen.engine import Engine, pareto_ranks
from sgec.domains.base import Solution
from sgec.evolution.individuals import EXTRAS, FITNESS, SIZE


def solutions_in(engine: Engine, group: str, count: int | None = None) -> list[Solution]:
    """Return the valid individuals among a group's first `count`."""
    if not engine.count(group):
        return []
    objectives = engine.evaluator.objectives if engine.evaluator else 0
    rows = engine.scores(group, objectives)[:count].tolist()
    return [
        Solution(text, row[FITNESS], int(row[SIZE]) if row[SIZE] < math.inf else 0, tuple(row[EXTRAS:]))
        for text, row in zip(engine.phenotypes(group, count), rows, strict=True)
        if text is not None
    ]


def non_dominated(solutions: Iterable[Solution]) -> list[Solution]:
    """Return those that no other dominates, best first. Of equal ones, the first is kept."""
    solutions = list(solutions)
    usable = [solution for solution in solutions if solution.fitness < math.inf]
    if not usable:
        return solutions[:1]
    points = [solution.objectives or (solution.fitness, solution.size) for solution in usable]
    kept: dict[tuple[float, ...], Solution] = {}
    for point, solution, rank in zip(points, usable, pareto_ranks(np.array(points, float)), strict=True):
        if rank == 0:
            kept.setdefault(point, solution)
    return [kept[point] for point in sorted(kept)]


def signed(solution: Solution, sign: int) -> Solution:
    """Turn the engine's minimised scores into the user's."""
    objectives = tuple(sign * value + 0.0 for value in solution.objectives)
    return replace(solution, fitness=sign * solution.fitness + 0.0, objectives=objectives)
