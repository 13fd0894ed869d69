"""Setting a stored run up again."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from sgec.compiler import GrammarText, Recipe, parse
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError
from sgec.evolution.functions import split_functions
from sgec.evolution.loop import Callback, run_search
from sgec.evolution.plans import SearchPlan
from sgec.evolution.result import Result
from sgec.evolution.settings import LIMITS, SEARCH_OPTIONS, restore_settings
from sgec.evolution.setup import Setup
from sgec.files import FilePath, read_text
from sgec.grammar.model import Grammar
from sgec.module import module_for
from sgec.options import check_all, take
from sgec.problems import PROBLEM_OPTIONS, make_problem
from sgec.problems.bundled import bundled_problems
from sgec.projects import read_project
from sgec.runs.job import FILE_OPTIONS, storable, storable_settings

RESUME_LIMITS = LIMITS
_PLACES = {"workers", "scheduler", "executor"}


def resume(
    folder: FilePath,
    problem: Problem | Callable[[str], Any] | None = None,
    *,
    callback: Callback | None = None,
    **options: Any,
) -> Result:
    """Carry on the run in a folder.

    Give again what could not be stored: the `problem` of `evolve`, or arrays and functions that `run` took as keywords.
    Keywords may also name files that have moved, say where the work is done, or replace the run's limits.
    """
    from sgec.evolution.checkpoint import CHECKPOINT, Checkpoints, find_checkpoint, locked, read_checkpoint, reading

    if problem is not None and not callable(problem) and not isinstance(problem, Problem):
        raise SettingsError(f"Expected the run's problem or its fitness function, not {problem!r}.")
    options, functions = split_functions(options)
    inputs = take(PROBLEM_OPTIONS, options)
    if inputs and isinstance(problem, Problem):
        raise SettingsError(f"Give {next(iter(inputs))} to the problem: sgec.resume takes it only without one.")
    changes = check_all([option for option in SEARCH_OPTIONS if option.name in (*RESUME_LIMITS, "threads")], options)
    folder = find_checkpoint(folder).parent.absolute()
    with locked(folder):
        record = read_checkpoint(folder)
        with reading(folder / CHECKPOINT):
            source = GrammarText(**record["recipe"]["source"])
            recipe = replace(Recipe(**record["recipe"]), source=source)
            path, origin, fingerprint = record["grammar_path"], record["problem"], record["fingerprint"]
            settings: dict[str, Any] = {**record["settings"], "threads": None}
            searches = [SearchPlan.from_json(source, stored) for stored in record["searches"]]
        if path and os.path.isfile(path) and read_text(path) != source.text:
            raise DataError(
                f"{path} has changed since the run began. Restore it, or move it away to use the run's own copy."
            )
        module = module_for(recipe)

        if not isinstance(problem, Problem):
            inputs = _with_stored(origin, inputs | ({"fitness": problem} if problem else {}))
            problem = _problem_again(origin, inputs, settings["seed"], source)
            record["problem"] = origin | storable(inputs)
        if problem.fingerprint() != fingerprint:
            files = [str(inputs[name]) for name in FILE_OPTIONS if isinstance(inputs.get(name), str | os.PathLike)]
            what = " or ".join(files) or "The problem"
            raise DataError(f"{what} has changed since the run in {folder} began. Restore it, or start a new run.")

        if changes.keys() & RESUME_LIMITS:
            settings |= dict.fromkeys(RESUME_LIMITS)
            searches = [plan.without_limits() for plan in searches]
            for part in record["parts"]:
                part["stopped"] = None
        settings = restore_settings(module, settings | changes | _functions_again(record["functions"], functions))
        record |= storable_settings(settings) | {"searches": [plan.as_json() for plan in searches]}
        setup = Setup(module, problem, settings, record["seeds"], searches, record["guesses"])
        return run_search(setup, callback, Checkpoints(folder, record))


def _functions_again(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the user's operators: as they are given again, or else from their files."""
    names = {setting: setting.removesuffix("_function") for setting in (*stored, *given)}
    added = [names[setting] for setting in given if setting not in stored]
    if added:
        raise SettingsError(f"The run began without a {added[0]} function, and cannot take one now.")
    missing = [setting for setting in stored if setting not in given]
    unstored = [f"{names[setting]}=..." for setting in missing if not stored[setting]["script"]]
    if unstored:
        raise SettingsError(f"This run's functions are not stored: call sgec.resume(folder, {', '.join(unstored)}).")
    _, functions = split_functions({names[setting]: stored[setting]["script"] for setting in missing})
    functions |= given
    now = storable_settings(functions)["functions"]
    changed = [names[setting] for setting in stored if now[setting]["identity"] != stored[setting]["identity"]]
    if changed:
        raise DataError(f"The {changed[0]} function has changed since the run began. Restore it, or start a new run.")
    return functions


def _with_stored(origin: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    if "project" in origin and "data" not in given:
        given = {**given, "data": read_project(None, origin["project"])[1].get("data")}
    replaced = _PLACES if given.keys() & _PLACES else ()
    return {name: value for name, value in origin.get("options", {}).items() if name not in replaced} | dict(given)


def _grammar_reader(origin: Mapping[str, Any], source: GrammarText) -> Callable[[int | None], Grammar] | None:
    """Show the problem's maker the grammar as the start of the run did, since it may decide by that."""
    if origin.get("grammar") == "default":
        return None
    if origin.get("grammar") == "sized by the problem":
        return lambda variables: parse(replace(source, variables=variables or source.variables))
    return lambda variables: parse(source)


def _problem_again(origin: Mapping[str, Any], inputs: Mapping[str, Any], seed: int, source: GrammarText) -> Problem:
    missing = [name for name in origin.get("unstored", ()) if name not in inputs]
    bundled = bundled_problems().get(origin.get("bundled", ""))
    problem = None if missing else make_problem(inputs, bundled, seed, _grammar_reader(origin, source))
    if problem is None:
        needed = ", ".join(f"{name}=..." for name in missing) or "problem"
        raise SettingsError(
            f"This run's problem was made in Python, and is not stored: call sgec.resume(folder, {needed})."
        )
    return problem
