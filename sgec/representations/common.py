"""Settings that several representations share, and fitting their limits to a grammar."""

from typing import Any

from sgec.codegen.tables import tabulate
from sgec.errors import SettingsError
from sgec.grammar.analysis import height_within
from sgec.grammar.limits import MAX_NESTING
from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.representations.coverage import covering_limits

MOST_STEPS = 4_194_304
DEEPEST_DEFAULT = 200
# How far the default limits lie beyond the least that a tree needs.
_FIRST_TREES_HEADROOM, _HEADROOM, _STEPS_FACTOR = 3, 12, 20
_MOST_COVERING_STEPS = 100_000  # a production that needs more is not worth slowing every other down for

SUBTREE = Option("subtree", float, 0.6, "Share of variation that works on subtrees, not on the lists.", high=1)
MAX_DEPTH = Option("max_depth", int, 17, "Greatest height of a derivation tree.", 1, MOST_STEPS)
INITIAL_DEPTH = Option("initial_depth", int, 6, "Greatest height of a tree in the first population.", 1, MOST_STEPS)
MIN_INITIAL_DEPTH = Option(
    "min_initial_depth", int, 1, "Least height of a tree in the first population.", 1, MAX_NESTING
)
MAX_STEPS = Option("max_steps", int, 1000, "Most productions in a derivation.", 1, MOST_STEPS)
REAL_MUTATION = Option("real_mutation", float, 0.3, "Probability that one of a child's real constants moves.", high=1)


def mutation(default: float) -> Option:
    return Option("mutation", float, default, "Mutation rate; its unit depends on the representation.", high=1)


def initialisation(*choices: str) -> Option:
    """The first choice is the default."""
    return Option("initialisation", str, choices[0], "How the first population is made.", choices=choices)


def fit_tree_limits(grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
    """Raise the default limits on trees until the grammar has room to vary, and refuse given ones that leave none."""
    start = tabulate(grammar).rules[0]
    lowest = max(start.height, *(values.get(name, 1) for name in ("min_initial_depth", "min_ramp_depth")))
    # A list grows one item for each level, so it needs more of them than a tree does.
    for_lists = height_within(grammar, MAX_STEPS.default, DEEPEST_DEFAULT) if start.recursive else 0
    roomy = {
        "max_depth": max(lowest + _HEADROOM, for_lists),
        "initial_depth": max(start.height + _FIRST_TREES_HEADROOM, lowest),
        "max_steps": min(MOST_STEPS, _STEPS_FACTOR * max(start.size, lowest)),
    }
    if not values.get("preset"):  # which keeps its paper's limits, even if they leave productions out
        covering = covering_limits(grammar)
        roomy["max_depth"] = max(roomy["max_depth"], covering.height + _FIRST_TREES_HEADROOM)
        roomy["initial_depth"] = max(lowest + _FIRST_TREES_HEADROOM, covering.height)
        roomy["max_steps"] = max(roomy["max_steps"], min(2 * covering.steps, _MOST_COVERING_STEPS))
    for name, least in [("max_depth", start.height), ("initial_depth", start.height), ("max_steps", start.size)]:
        if name in values and name not in given:
            values[name] = max(values[name], roomy[name])
        if values.get(name, least) < least:
            raise SettingsError(f"{name} is {values[name]:,}, but the grammar's simplest sentences need {least:,}.")
    if "initial_depth" in values:
        highest = "initial_depth" if values["initial_depth"] <= values["max_depth"] else "max_depth"
        values["initial_depth"] = values[highest]
        for name in ("min_initial_depth", "min_ramp_depth"):
            if values.get(name, 1) > values[highest]:
                raise SettingsError(f"{name} ({values[name]}) is above {highest} ({values[highest]}).")
    return values
