"""Scoring stored programs again, to tell whether a user's code still gives what it gave."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from sgec.codegen.build import build_together
from sgec.codegen.engine import OUTCOMES, Evaluator, engine_source, score_with
from sgec.domains.base import Problem
from sgec.errors import DataError
from sgec.evolution.fronts import solutions_in
from sgec.evolution.search import Search, needs_vectors, open_evaluator, with_vectors
from sgec.module import Module

PROGRAMS_CHECKED = 8
TOLERANCE = 1e-9  # relative: another machine may round a sum differently


def check_scores(
    module: Module, problem: Problem, settings: Mapping[str, Any], stored: Mapping[str, float], whose: str
) -> None:
    """Raise DataError unless some of the programs still have their fitnesses, which are as a Result gives them."""
    if _may_drift(problem) and stored:
        build_together([engine_source(), problem.source(module.grammar)])
        problem = with_vectors(module, problem, settings) if needs_vectors(settings) else problem
        with closing(open_evaluator(module.grammar, problem, settings)) as evaluator:
            sign = -1 if problem.maximise else 1
            _compare(evaluator, {program: (sign * fitness,) for program, fitness in stored.items()}, sign, whose)


def check_search(search: Search, whose: str) -> None:
    """The same, for a search that has been restored."""
    if not _may_drift(search.problem):
        return
    groups = ["front", "unfinished"]
    if not search.config["sample_size"]:
        groups.append("members")
    solutions = [each for group in groups for each in solutions_in(search.engine, group, PROGRAMS_CHECKED // 2)]
    stored = {each.phenotype: each.objectives or (each.fitness,) for each in solutions}
    _compare(search.evaluator, stored, search.sign, whose)


def _may_drift(problem: Problem) -> bool:
    return problem.runs_users_code and not problem.noisy


def _compare(evaluator: Evaluator, stored: Mapping[str, Sequence[float]], sign: int, whose: str) -> None:
    """`stored` has each program's fitness, or its objectives, as they are minimised."""
    # A program that scored worst may only have been slow, so those count only if there are no others.
    finite = [program for program, values in stored.items() if math.isfinite(values[0])]
    programs = (finite or list(stored))[:PROGRAMS_CHECKED]
    if not programs:
        return
    scores, outcomes = score_with(evaluator, programs)
    for program, row, outcome in zip(programs, scores.tolist(), outcomes, strict=True):
        before = stored[program]
        now = row[:1] if len(before) == 1 else row[2 : 2 + len(before)]
        is_same = all(math.isclose(new, old, rel_tol=TOLERANCE) for new, old in zip(now, before, strict=True))
        if OUTCOMES[outcome] != "timed_out" and not is_same:
            raise DataError(
                f"The fitness has changed since {whose} began: this program scored {_shown(before, sign)}, "
                f"and now scores {_shown(now, sign)}.\n{program}\n"
                "Restore the function and what it reads, or start anew. If its value varies, start with --noisy."
            )


def _shown(values: Sequence[float], sign: int) -> str:
    return ", ".join(f"{sign * value + 0.0:.10g}" for value in values)
