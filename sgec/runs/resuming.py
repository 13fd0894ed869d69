"""Setting a stored run up again."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from sgec.compiler import GrammarText, Recipe
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError
from sgec.evolution.loop import Callback, run_search
from sgec.evolution.result import Result
from sgec.evolution.settings import SEARCH_OPTIONS, resolve
from sgec.files import FilePath, read_text
from sgec.grammar.model import Grammar
from sgec.module import module_for
from sgec.options import check_all, take
from sgec.problems import PROBLEM_OPTIONS, make_problem
from sgec.problems.bundled import bundled_problems
from sgec.runs.job import FILE_OPTIONS, storable

RESUME_LIMITS = ("generations", "max_time", "max_evaluations")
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

    inputs = take(PROBLEM_OPTIONS, options)
    changes = check_all([o for o in SEARCH_OPTIONS if o.name in (*RESUME_LIMITS, "threads")], options)
    folder = find_checkpoint(folder).parent.absolute()
    with locked(folder):
        record, arrays = read_checkpoint(folder)
        with reading(folder / CHECKPOINT):
            stored = Recipe(**record["recipe"])
            recipe = replace(stored, source=GrammarText(**record["recipe"]["source"]))
            path, origin, fingerprint = record["grammar_path"], record["problem"], record["fingerprint"]
            settings: dict[str, Any] = {**record["settings"], "threads": None}
        if path and os.path.isfile(path) and read_text(path) != recipe.source.text:
            raise DataError(
                f"{path} has changed since the run began. Restore it, or move it away to use the run's own copy."
            )
        module = module_for(recipe)

        if not isinstance(problem, Problem):
            inputs = _with_stored(origin, inputs | ({"fitness": problem} if problem else {}))
            problem = _problem_again(origin, inputs, settings["seed"], module.grammar)
            record["problem"] = origin | storable(inputs)
        if problem.fingerprint() != fingerprint:
            files = [str(inputs[name]) for name in FILE_OPTIONS if isinstance(inputs.get(name), str | os.PathLike)]
            what = " or ".join(files) or "The problem"
            raise DataError(f"{what} has changed since the run in {folder} began. Restore it, or start a new run.")

        if changes.keys() & RESUME_LIMITS:
            settings |= dict.fromkeys(RESUME_LIMITS)
            record["stopped"] = None
        settings |= changes
        record["settings"] = resolve(module, problem, settings) | {name: settings[name] for name in RESUME_LIMITS}
        return run_search(
            module, problem, record["settings"], record["seeds"], callback, Checkpoints(folder, record, arrays)
        )


def _with_stored(origin: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    replaced = _PLACES if given.keys() & _PLACES else ()
    return {name: value for name, value in origin.get("options", {}).items() if name not in replaced} | dict(given)


def _problem_again(origin: Mapping[str, Any], inputs: Mapping[str, Any], seed: int, grammar: Grammar) -> Problem:
    missing = [name for name in origin.get("unstored", ()) if name not in inputs]
    bundled = bundled_problems().get(origin.get("bundled", ""))
    problem = None if missing else make_problem(inputs, bundled, seed, lambda variables: grammar)
    if problem is None:
        needed = ", ".join(f"{name}=..." for name in missing) or "problem"
        raise SettingsError(
            f"This run's problem was made in Python, and is not stored: call sgec.resume(folder, {needed})."
        )
    return problem
