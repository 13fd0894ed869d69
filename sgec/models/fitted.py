"""A result taken apart by target."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from sgec.domains.base import Solution

# Problems are told by their domain, since importing their classes would slow a run on a truth table.
_TABLE_DOMAINS = ("regression", "classification", "boolean")


class Fitted(NamedTuple):
    """What a run found for one target."""

    problem: Any  # a Regression, Classification or Boolean
    best: Solution
    front: list[Solution]
    details: Mapping[str, Any]


def fitted_targets(result: Any) -> list[Fitted]:
    """Return each target's part of a result; nothing if the run was not on a table, or found no finite formula."""
    problem = getattr(result.problem, "problem", result.problem)  # workers wrap it
    if problem.domain not in _TABLE_DOMAINS or not math.isfinite(result.fitness):
        return []
    if "targets" not in result.details:
        return [Fitted(problem, Solution(result.phenotype, result.fitness, result.size), result.front, result.details)]
    found = []
    for target, end in zip(problem.targets, result.details["targets"].values(), strict=False):  # some, if interrupted
        best, *front = (Solution(each["phenotype"], each["fitness"], each["size"]) for each in (end, *end["front"]))
        details = {name: value for name, value in end.items() if name not in ("front", *vars(best))}
        found.append(Fitted(target, best, front, details))
    return found
