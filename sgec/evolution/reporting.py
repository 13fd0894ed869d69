"""From a run's state to its Result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sgec.codegen.engine import Engine
from sgec.domains.base import Conclusion, Solution
from sgec.errors import DataError
from sgec.evolution.fronts import signed, solutions_in
from sgec.evolution.history import side_by_side
from sgec.evolution.result import Result
from sgec.evolution.run import Run
from sgec.evolution.search import Search
from sgec.evolution.setup import Setup
from sgec.module import Module

SECONDS_AFTER_CTRL_C = 0.5  # for the conclusion
_COUNTS = ("individuals", "evaluations", "invalid", "malformed", "timed_out", "crashed")
_FAULTS = {
    "malformed": "it is not a valid program",
    "timed_out": "it passed the time limit",
    "crashed": "it crashed a worker",
}


def result_of(run: Run, stopped: str) -> Result | None:
    """Return the run so far, or None if no program has been scored."""
    conclusion = run.conclude(SECONDS_AFTER_CTRL_C if stopped == "interrupted" else math.inf)
    if conclusion is None:
        return None
    counts: dict[str, Any] = {name: run.total(name) for name in _COUNTS}
    for name in ("individuals", "evaluations"):
        counts[name] += run.total(f"unfinished_{name}")
    malformed = [each.phenotype for search in run.searches for each in solutions_in(search.engine, "first_malformed")]
    return Result(
        **_answer(run.setup, conclusion, stopped),
        **counts,
        generations=max(0, run.history.length - 1),
        seconds=run.seconds,
        history=run.history.records(run.sign, run.has_test),
        problem=run.problem,
        find_genotype=_genotype_finder(run, conclusion.best.source or conclusion.best.phenotype),
        malformed_example=next(iter(malformed), None),
        failure=_failure(run, conclusion.best, counts) if conclusion.best.fitness == math.inf else None,
        archive=_archive(run),
    )


def combined_result(setup: Setup, parts: Sequence[Result], conclusions: list[Conclusion], seconds: float) -> Result:
    """Return the result of a problem that has parts, from those that have been searched."""
    conclusion = setup.problem.combine(setup.module.grammar, conclusions, seconds)
    problems = setup.problem.parts()  # afresh, without what their searches made them hold
    if conclusion.solved is None:
        conclusion = replace(conclusion, solved=len(parts) == len(problems) and all(part.solved for part in parts))
    totals: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in (*_COUNTS, "seconds")}
    reasons = [part.stopped for part in parts if part.stopped != "solved"]
    return Result(
        **_answer(setup, conclusion, reasons[-1] if reasons else "solved"),
        **totals,
        generations=max(part.generations for part in parts),
        history=side_by_side([part.history for part in parts]),
        problem=setup.problem,
        find_genotype=list,
        malformed_example=next((part.malformed_example for part in parts if part.malformed_example), None),
        failure=next((part.failure for part in parts if part.failure), None),
        parts=[replace(part, problem=problems[at]) for at, part in enumerate(parts)],
    )


def _answer(setup: Setup, conclusion: Conclusion, stopped: str) -> dict[str, Any]:
    sign = -1 if setup.problem.maximise else 1
    return {
        "phenotype": conclusion.best.phenotype,
        "fitness": signed(conclusion.best, sign).fitness,
        "size": conclusion.best.size,
        "solved": conclusion.solved,
        # A stored run, or a problem in parts, is concluded anew, and may not be found solved this time.
        "stopped": "settled" if stopped == "solved" and not conclusion.solved else stopped,
        "details": conclusion.details,
        "front": [signed(solution, sign) for solution in conclusion.front],
        "seed": setup.settings["seed"],
        "representation": setup.module.representation.name,
        "settings": dict(setup.settings),
        "module": setup.module,
    }


def _failure(run: Run, example: Solution, counts: Mapping[str, int]) -> str:
    reason = run.problem.explain(run.grammar, example.phenotype)
    if reason is None:
        common = [fault for name, fault in _FAULTS.items() if counts[name] >= run.total("evaluations") > 0]
        reason = common[0] if common else "its fitness is infinite or not a number"
    return f"No program had a finite score. Of this one, {reason.rstrip('.')}:\n{example.phenotype}"


def _archive(run: Run) -> dict[tuple[int, ...], Solution]:
    elites: dict[tuple[int, ...], Solution] = {}
    for search in run.searches:
        if search.archive and search.problem is run.problem:
            for values, elite in zip(search.archive.cells, solutions_in(search.engine, "members"), strict=True):
                cell = tuple(map(int, values))
                if cell not in elites or elite.fitness < elites[cell].fitness:
                    elites[cell] = elite
    return {cell: signed(run.problem.confirm(run.grammar, elites[cell]), run.sign) for cell in sorted(elites)}


def _genotype_finder(run: Run, sentence: str) -> "partial[list[Any]]":
    """A sub-grammar's genotype means nothing to the run's module, so then the sentence is encoded, if that is asked."""
    module, matches = run.setup.module, (held for held in _held_programs(run) if held[0] == sentence)
    text, search, group, at = next(matches, None) or next(_held_programs(run))
    if search.module.recipe != module.recipe:
        return partial(_encoded, module, module.parameters(run.setup.settings), text)
    return partial(_unflattened, module, search.engine.genomes(group).take(np.array([at])).words.tolist())


def _held_programs(run: Run) -> Iterator[tuple[str, Search, str, int]]:
    """Yield each program that a front was made from, best first, with its search, group and place."""
    for search in dict.fromkeys([run.leader(), *run.searches]):
        for group in search.answer_groups:
            for at, text in enumerate(search.engine.phenotypes(group)):
                if text is not None:
                    yield text, search, group, at


def _unflattened(module: Module, words: list[int]) -> list[Any]:
    return module.representation.unflatten(module.layout, words)


def _encoded(module: Module, parameters: Sequence[float], sentence: str) -> list[Any]:
    from sgec.grammar.derive import derive

    with Engine({"population": 1}, module.extension.lib.mapper(), parameters) as engine:
        if not engine.seed(derive(module.grammar, sentence)):
            raise DataError("The best program is too large for a genotype of the whole grammar.")
        return _unflattened(module, engine.genomes("children").words.tolist())
