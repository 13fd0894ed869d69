"""One search: a native engine set up for a module and a problem, with the parts that plug into it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import build_together
from sgec.codegen.engine import Engine, Evaluator, ThreadPool, engine_source
from sgec.codegen.exchange import Genomes
from sgec.domains.base import Problem, Solution
from sgec.errors import SettingsError
from sgec.evolution.fronts import non_dominated, solutions_in
from sgec.evolution.individuals import SELECTION_COST, may_read_errors
from sgec.evolution.map_elites import DEFAULT_CELLS, Archive
from sgec.evolution.operators import Operators
from sgec.evolution.settings import LEXICASE, MULTI_OBJECTIVE
from sgec.grammar.model import Grammar
from sgec.module import Module

MOST_SEEN = 1_000_000  # phenotypes that "no repeats" remembers; then it starts afresh
MOST_CACHE_BYTES = 64 * 2**20
MOST_CASE_ERRORS = 2**27  # individuals x cases

_GROUPS = ("members", "front", "first_malformed", "unfinished")
_MEMORIES = ("seen", "cached")
_COUNTS = ("rounds", "generations", "individuals", "evaluations", "invalid", "malformed", "timed_out", "crashed")
_TALLY = (*_COUNTS, "last_improved", "last_restart", "population_best", "best")
_UNFINISHED = ("unfinished_individuals", "unfinished_evaluations")


def needs_cases(settings: Mapping[str, Any]) -> bool:
    return settings["selection"] in LEXICASE or (settings["downsample"] or 1) < 1


def wants_cases(problem: Problem, settings: Mapping[str, Any]) -> bool:
    """Whether the search needs the errors by case, or a user's function may look at them."""
    if needs_cases(settings):
        return True
    readers = _readers(settings) if settings["search"] not in MULTI_OBJECTIVE else []
    # A fitness function's several values must mean the same, whatever is done with them.
    return any(problem.domain == "function" or may_read_errors(function) for function in readers)


def _readers(settings: Mapping[str, Any]) -> list[Any]:
    """Return the user's functions that are shown individuals."""
    return [settings[name] for name in ("selection_function", "descriptors_function") if settings.get(name)]


def needs_vectors(settings: Mapping[str, Any]) -> bool:
    return needs_cases(settings) or bool(_readers(settings)) or settings["search"] in MULTI_OBJECTIVE


def with_vectors(module: Module, problem: Problem, settings: Mapping[str, Any]) -> Problem:
    """Return the problem, ready to give the errors by case or the objectives."""

    def first_phenotypes() -> list[str]:
        if found := module.sample(1000, seed=settings["seed"], **module.own_settings(settings)):
            return found
        raise SettingsError("No random individual has a phenotype: the representation's limits are too tight.")

    return problem.with_vectors(first_phenotypes)


def open_evaluator(grammar: Grammar, problem: Problem, settings: Mapping[str, Any]) -> Evaluator:
    """Open an evaluator, with errors by case if the search has a use for them."""
    if not wants_cases(problem, settings):
        return problem.open(grammar, settings["threads"], False)
    evaluator = problem.open(grammar, settings["threads"], True)
    cases, individuals = evaluator.native().extras, _capacity(settings) * (settings["islands"] or 1)
    if 0 < cases * individuals <= MOST_CASE_ERRORS:
        return evaluator
    evaluator.close()
    if needs_cases(settings):
        raise SettingsError(
            f"Lexicase selection and downsample need errors per case, up to {MOST_CASE_ERRORS:,} in a population. "
            f"This problem has {cases:,} for each of {individuals:,} individuals."
        )
    return problem.open(grammar, settings["threads"], False)


def minimised_goal(problem: Problem) -> float:
    if problem.goal is None:
        return -math.inf
    return -problem.goal if problem.maximise else problem.goal


def _capacity(settings: Mapping[str, Any]) -> int:
    cells = (settings["cells"] or DEFAULT_CELLS) if settings["search"] == "map-elites" else 0
    return max(settings["population"], cells)


def _config(grammar: Grammar, problem: Problem, settings: Mapping[str, Any], evaluator: Evaluator) -> dict[str, Any]:
    """Return the engine's SearchConfig."""
    search, extras, islands = settings["search"], evaluator.native().extras, settings["islands"] or 1
    elites = 0 if search in ("hill", "map-elites", *MULTI_OBJECTIVE) else settings["elites"]
    cache = min(settings["cache"], MOST_CACHE_BYTES // (8 * extras)) if extras else settings["cache"]
    sample_size = max(1, round(extras * (settings["downsample"] or 1)))
    as_they_are = ("seed", "threads", "population", "selection", "tournament", "crossover", "parsimony", "retries")
    return {name: settings[name] for name in (*as_they_are, "local_steps")} | {
        "replacement": "by_caller" if search == "map-elites" else search,
        "capacity": _capacity(settings),
        "offspring": settings["population"] - elites,
        "memory": MOST_SEEN // islands,
        "cache": math.ceil(cache / islands),
        "cuts_off": problem.cuts_off,
        "objectives": evaluator.objectives,
        "sample_size": sample_size if sample_size < extras else 0,
        "sample_seed": settings.get("sample_seed", settings["seed"]),
        "goal": minimised_goal(problem),
        "evaluator_samples": evaluator.samples,
        "arities": grammar.arities,
    }


class Search:
    """In a run it borrows the run's evaluator and threads. Without them it opens its own, which its engine closes."""

    def __init__(
        self,
        module: Module,
        problem: Problem,
        settings: Mapping[str, Any],
        evaluator: Evaluator | None = None,
        pool: ThreadPool | None = None,
    ) -> None:
        if evaluator is None:
            build_together([engine_source(), module.source, problem.source(module.grammar)])
            problem = with_vectors(module, problem, settings) if needs_vectors(settings) else problem
            evaluator = open_evaluator(module.grammar, problem, settings)
        self.module, self.problem, self.settings, self.evaluator = module, problem, settings, evaluator
        self.sign = -1 if problem.maximise else 1
        self.goal = minimised_goal(problem)
        self.config = _config(module.grammar, problem, settings, evaluator)
        self.engine = Engine(self.config, module.extension.lib.mapper(), module.parameters(settings), evaluator, pool)
        self.tally = self.engine.tally
        operators = Operators(module, self.engine, settings, self.config)
        self._breed = operators.breed if operators.functions else self.engine.breed
        self._restarts = settings["restart"] or settings["restart_every"]
        self.archive = Archive(module, self.engine, settings) if settings["search"] == "map-elites" else None
        self.answer_groups = ["front", "unfinished"]
        if settings["search"] in MULTI_OBJECTIVE:
            self.answer_groups.append("members")

    def expect(self, generations: int, seconds: float) -> None:
        """Take notice that so many generations will be asked for before the next migration, within so many seconds."""

    def generation(self, evaluations: float = math.inf) -> str | None:
        """Breed a generation within so many more evaluations. If a limit broke it off, return the limit's name."""
        engine = self.engine
        if evaluations < math.inf:
            engine.limits.evaluations = self.tally.evaluations + max(int(evaluations), 0)
        if self._restarts and self._is_due_to_restart():
            self.restart()
        if limit := self._breed():
            return limit
        if self.archive:
            self.archive.admit()
        engine.end_generation()
        return None

    def restart(self) -> None:
        """Make the next generation a new population. The front stays."""
        self.engine.restart()
        if self.archive:
            self.archive.restore(np.empty(0))

    def _is_due_to_restart(self) -> bool:
        tally = self.tally
        if tally.generations - tally.last_restart > (self.settings["restart_every"] or math.inf):
            return True
        # A population that made progress for long is given more patience, and so is a long run.
        patience = max(tally.last_improved - tally.last_restart, tally.generations // 4)
        return tally.generations - tally.last_improved > max(patience, self.settings["restart"] or math.inf)

    def best(self) -> Solution | None:
        return next(iter(solutions_in(self.engine, "front", 1)), None)

    def confirm(self, grammar: Grammar) -> None:
        """Correct the best scores until the best is one that its text bears out, or is short of the goal."""
        while self.tally.best <= self.goal and (best := self.best()):
            fitness = self.problem.confirm(grammar, best).fitness
            if fitness <= self.goal:
                return
            self.correct_best(math.inf if math.isnan(fitness) else fitness)

    def correct_best(self, fitness: float) -> None:
        self.engine.correct_best(fitness)

    def emigrants(self, count: int) -> tuple[Genomes, NDArray[np.float64]]:
        """Return copies of the best members, with their scores."""
        scores = self.engine.scores("members")
        best = scores[:, SELECTION_COST].argsort(kind="stable")[:count]
        return self.engine.genomes("members").take(best), scores[best]

    def receive(self, genomes: Genomes, scores: NDArray[np.float64]) -> None:
        """Let immigrants replace the worst members, though never the best."""
        self.engine.replace("children", genomes, scores)
        if self.archive:
            if len(scores):
                self.archive.admit()
            return
        ranking = self.engine.scores("members", extras=0)[:, SELECTION_COST].argsort(kind="stable")
        worst = ranking[:0:-1][: len(scores)]
        places = np.full(len(scores), -1)
        places[: len(worst)] = worst
        self.engine.admit(places)

    def state(self, memories: bool = True) -> dict[str, Any]:
        """Return all that a checkpoint needs. The `memories` of past phenotypes are most of its size."""
        engine = self.engine
        state: dict[str, Any] = {"tally": {name: getattr(self.tally, name) for name in (*_TALLY, *_UNFINISHED)}}
        for group in _GROUPS:
            if engine.count(group):
                state[group] = {**vars(engine.genomes(group)), "scores": engine.scores(group)}
        if memories:
            state |= {name: engine.memory(name) for name in _MEMORIES}
        if len(engine.model()):
            state["model"] = engine.model().copy()
        if self.archive:
            state["cells"] = self.archive.state()
        return state

    def restore(self, state: Mapping[str, Any], finished: bool) -> None:
        """A search that goes on will repeat the round that a limit broke off, so it forgets that round."""
        engine = self.engine
        for group in _GROUPS:
            if group in state and (finished or group != "unfinished"):
                stored = state[group]
                engine.replace(group, Genomes(stored["lengths"], stored["words"]), stored["scores"])
        population = 1 if self.settings["search"] == "hill" else self.settings["population"]
        if engine.count("members") not in (0, population) and not self.archive:
            raise ValueError("the population has the wrong size")
        for name in state.keys() & _MEMORIES:
            engine.remember(name, state[name])
        for name in (*_TALLY, *_UNFINISHED) if finished else _TALLY:
            setattr(self.tally, name, state["tally"][name])
        if "model" in state:
            engine.model()[:] = state["model"]
        if self.archive:
            self.archive.restore(state["cells"])


def front_of(islands: Sequence[Search]) -> list[Solution]:
    """Return the best programs of a search, or of its islands together."""
    groups = [solutions_in(search.engine, group) for search in islands for group in search.answer_groups]
    if not any(groups[1:]) and not islands[0].config["objectives"]:  # the engine keeps this one in order
        return groups[0]
    return non_dominated(solution for group in groups for solution in group)
