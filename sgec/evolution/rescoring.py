"""Scoring stored programs again, to tell whether a user's code still gives what it gave."""

import math
from collections.abc import Mapping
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
            _compare(evaluator, stored, -1 if problem.maximise else 1, whose)


def check_search(search: Search, whose: str) -> None:
    """The same, for a search that has been restored."""
    if not _may_drift(search.problem):
        return
    groups = ["front", "unfinished"]
    if not search.config["sample_size"]:
        groups.append("members")
    solutions = [each for group in groups for each in solutions_in(search.engine, group, PROGRAMS_CHECKED // 2)]
    _compare(search.evaluator, {each.phenotype: search.sign * each.fitness for each in solutions}, search.sign, whose)


def _may_drift(problem: Problem) -> bool:
    return problem.runs_users_code and not problem.noisy


def _compare(evaluator: Evaluator, stored: Mapping[str, float], sign: int, whose: str) -> None:
    programs = [program for program, fitness in stored.items() if math.isfinite(fitness)][:PROGRAMS_CHECKED]
    if not programs:
        return
    scores, outcomes = score_with(evaluator, programs)
    for program, fitness, outcome in zip(programs, (sign * scores[:, 0]).tolist(), outcomes, strict=True):
        if OUTCOMES[outcome] != "timed_out" and not math.isclose(fitness, stored[program], rel_tol=TOLERANCE):
            raise DataError(
                f"The fitness has changed since {whose} began: this program scored {stored[program] + 0.0:.10g}, "
                f"and now scores {fitness + 0.0:.10g}.\n{program}\n"
                "Restore the function and what it reads, or start anew. If its value varies, start with --noisy."
            )
