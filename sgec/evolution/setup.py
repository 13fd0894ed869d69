"""What a run is made from, and opening its searches."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from sgec.codegen.build import build_together, load
from sgec.codegen.engine import Evaluator, ThreadPool, engine_source
from sgec.domains.base import Problem
from sgec.evolution.plans import SearchPlan
from sgec.evolution.search import Search, needs_cases, needs_vectors, open_evaluator, wants_cases, with_vectors
from sgec.evolution.seeding import Seeds
from sgec.module import Module

SEED_STEP = 0x9E3779B97F4A7C15  # between the seeds of a run's searches, so that they meet no other run's


@dataclass(frozen=True)
class Setup:
    module: Module
    problem: Problem
    settings: dict[str, Any]
    seeds: Seeds = ()
    searches: Sequence[SearchPlan] = ()  # none for a single search of the whole grammar
    guesses: Sequence[str] = ()  # seeds that are not sentences of the grammar, for the problem's conclusion

    @property
    def plans(self) -> Sequence[SearchPlan]:
        return self.searches or [SearchPlan(self.module)]

    def settings_of(self, plan: SearchPlan) -> dict[str, Any]:
        return {**self.settings, **plan.changes}


def build_and_load(setup: Setup) -> tuple[Problem, list[Problem]]:
    """Do what the run's clock does not count. Return its problem, and that of each plan."""
    variants = {_key(plan): setup.problem.for_search(plan.variant) for plan in setup.plans if plan.variant}
    # A problem that answers with itself has its own scores, even behind a new wrapper.
    variants = {key: each for key, each in variants.items() if each.local() is not setup.problem.local()}
    evaluators = [problem.source(setup.module.grammar) for problem in (setup.problem, *variants.values())]
    sources = dict.fromkeys([engine_source(), *evaluators, *(plan.module.source for plan in setup.plans)])
    build_together(sources)
    for source in sources:
        load(source)
    problem = setup.problem
    wanting = [plan for plan in setup.plans if needs_vectors(setup.settings_of(plan))]
    if wanting:
        problem = with_vectors(wanting[0].module, problem, setup.settings_of(wanting[0]))
    return problem, [variants.get(_key(plan), problem) for plan in setup.plans]


def open_searches(setup: Setup, problems: Sequence[Problem], pool: ThreadPool, stack: ExitStack) -> list[list[Search]]:
    """Return each plan's search, or its islands. Searches of one problem share an evaluator. The stack closes all."""
    evaluators: dict[Any, Evaluator] = {}
    lines: list[list[Search]] = []
    open_search = _remote_islands(setup, stack) or Search
    for plan, problem in zip(setup.plans, problems, strict=True):
        settings = setup.settings_of(plan)
        key = id(problem), needs_cases(settings), wants_cases(problem, settings)
        if key not in evaluators:
            evaluators[key] = stack.enter_context(closing(open_evaluator(setup.module.grammar, problem, settings)))
        lines.append([])
        for _ in range(settings["islands"] or 1):
            own = _search_settings(setup, plan, sum(map(len, lines)))
            lines[-1].append(open_search(plan.module, problem, own, evaluators[key], pool))
            stack.enter_context(lines[-1][-1].engine)
    return lines


def _remote_islands(setup: Setup, stack: ExitStack) -> Callable[..., Search] | None:
    """Whole islands of a native problem go to its workers, unless each program's time must be limited."""
    if (setup.settings["islands"] or 1) == 1:
        return None
    from sgec.domains.remote import RemoteProblem

    if not isinstance(setup.problem, RemoteProblem) or setup.problem.place.time_limit is not None:
        return None
    from sgec.evolution.remote_islands import IslandWorkers, RemoteIsland

    return partial(RemoteIsland, grammar=setup.module.grammar, workers=stack.enter_context(closing(IslandWorkers())))


def _search_settings(setup: Setup, plan: SearchPlan, number: int) -> dict[str, Any]:
    """Return the settings of the run's search of this number. Islands share their samples of the cases."""
    settings = setup.settings_of(plan)
    settings |= {"seed": (settings["seed"] + SEED_STEP * number) % 2**64, "sample_seed": settings["seed"]}
    if plan.schedule.every:  # each burst is a restart
        settings["restart"] = 0
    return settings


def _key(plan: SearchPlan) -> frozenset[tuple[str, Any]]:
    return frozenset(plan.variant.items())
