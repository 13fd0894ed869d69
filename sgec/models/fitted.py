"""A result taken apart by target."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from sgec.domains.base import Solution
from sgec.domains.boolean import Boolean
from sgec.regression.classification import Classification
from sgec.regression.problem import Regression


class Fitted(NamedTuple):
    """What a run found for one target."""

    problem: Any  # a Regression, Classification or Boolean
    best: Solution
    front: list[Solution]
    details: Mapping[str, Any]


def fitted_targets(result: Any) -> list[Fitted]:
    """Return each target's part of a result; nothing if the run was not on a table, or found no finite formula."""
    problem = getattr(result.problem, "problem", result.problem)  # workers wrap it
    if not math.isfinite(result.fitness):
        return []
    if isinstance(problem, Regression | Classification | Boolean):
        return [Fitted(problem, Solution(result.phenotype, result.fitness, result.size), result.front, result.details)]
    if "targets" not in result.details:
        return []
    found = []
    for target, end in zip(problem.targets, result.details["targets"].values(), strict=False):  # some, if interrupted
        best, *front = (Solution(each["phenotype"], each["fitness"], each["size"]) for each in (end, *end["front"]))
        details = {name: value for name, value in end.items() if name not in ("front", *vars(best))}
        found.append(Fitted(target, best, front, details))
    return found
