"""Reading checkpoints of earlier formats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.compiler import GrammarText, Recipe
from sgec.evolution.history import COLUMNS
from sgec.evolution.plans import SearchPlan, detour_plans
from sgec.evolution.settings import restore_settings
from sgec.module import module_for

_COUNTS = ("rounds", "individuals", "evaluations", "invalid", "malformed", "timed_out", "crashed")
_COUNTS_1 = (*_COUNTS, "last_new", "last_improved", "last_restart")


def from_format_1(record: dict[str, Any], arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    """Format 1 held one search, whose engine took any detours itself and kept nothing of them but the front."""
    history = arrays["history"]
    table = np.full((len(history), len(COLUMNS)), np.nan)
    for name in history.dtype.names or ():
        table[:, COLUMNS.index(name)] = history[name]

    tally = dict(zip(_COUNTS_1, arrays["counts"].tolist(), strict=True), generations=len(history))
    tally["population_best"], tally["best"], seconds = arrays["reals"].tolist()
    tally["unfinished_individuals"], tally["unfinished_evaluations"] = arrays["unfinished"].tolist()
    search = {"tally": tally, "seen": arrays["seen"], "cached": arrays["cached"]}
    for group in ("members", "front", "unfinished"):
        search[group] = {name: arrays[f"{group}_{name}"] for name in ("lengths", "words", "scores")}

    origin = record["problem"]
    if "data" in (*origin.get("options", ()), *origin.get("unstored", ())):
        origin["options"]["one_formula"] = True  # which then gave any number of classes
        if isinstance(origin["options"].get("data"), str):
            origin["options"]["first_row"] = "data"  # if it is all numbers

    plans = _detour_as_searches(record) if record["settings"].get("detour") else []
    part = {
        "stopped": record.pop("stopped"),
        "begun": len(history),
        "next_conclusion": 0,
        "seconds": seconds,
        "history": {"table": table, "untested": [], "tested": []},
        "searches": [search, {}] if plans else [search],
    }
    return record | {"searches": [plan.as_json() for plan in plans], "functions": {}, "guesses": [], "parts": [part]}


def _detour_as_searches(record: Mapping[str, Any]) -> list[SearchPlan]:
    """The stored genotypes are the whole grammar's, so the first search keeps that."""
    recipe = record["recipe"]
    module = module_for(Recipe(GrammarText(**recipe["source"]), recipe["representation"], recipe["recursion"]))
    return [SearchPlan(module), detour_plans(module, restore_settings(module, record["settings"]))[1]]
