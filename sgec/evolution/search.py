"""One search: a native engine set up for a module and a problem, and its state read back as results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import build_together
from sgec.codegen.engine import HISTORY, Engine, engine_source, pareto_ranks
from sgec.domains.base import Problem, Solution
from sgec.errors import DataError, SettingsError
from sgec.evolution.result import Result
from sgec.evolution.settings import LEXICASE, MULTI_OBJECTIVE
from sgec.module import Module

MOST_SEEN = 1_000_000  # phenotypes that "no repeats" remembers; then it starts afresh
MOST_CACHE_BYTES = 64 * 2**20
MOST_CASE_ERRORS = 2**27  # population x cases
# The settings that the engine's Plan takes as they are.
_PLANNED: tuple[str, ...] = ("seed", "threads", "population", "search", "selection", "tournament")
_PLANNED += ("crossover", "parsimony", "retries", "local_steps", "detour")


class Search:
    def __init__(self, module: Module, problem: Problem, settings: Mapping[str, Any]) -> None:
        self.module, self.settings = module, settings
        build_together([engine_source(), module.source, problem.source(module.grammar)])
        cases = settings["selection"] in LEXICASE
        if cases or settings["search"] in MULTI_OBJECTIVE:
            problem = problem.with_vectors(self._first_phenotypes)
        self.problem = problem
        self.sign = -1 if problem.maximise else 1
        self.goal = -math.inf if problem.goal is None else self.sign * problem.goal

        evaluator = problem.open(module.grammar, settings["threads"], cases)
        extras = evaluator.native().extras
        if cases and not 0 < extras * settings["population"] <= MOST_CASE_ERRORS:
            evaluator.close()
            raise SettingsError(
                f"Lexicase selection needs errors per case, up to {MOST_CASE_ERRORS:,} in a population. "
                f"This problem has {extras:,} for each of {settings['population']:,} individuals."
            )
        whole = settings["search"] in ("hill", *MULTI_OBJECTIVE)
        plan = {name: settings[name] for name in _PLANNED} | {
            "offspring": settings["population"] - (0 if whole else settings["elites"]),
            "last_choice": len(module.grammar.rules[0].productions) - 1,
            "memory": MOST_SEEN,
            "cache": min(settings["cache"], MOST_CACHE_BYTES // (8 * extras)) if extras else settings["cache"],
            "cuts_off": problem.cuts_off,
            "objectives": evaluator.objectives,
            "goal": self.goal if settings["stop_when_solved"] else -math.inf,
        }
        self.objectives = evaluator.objectives
        self.engine = Engine(plan, module.extension.lib.mapper(), module.parameters(settings), evaluator)

    def plant(self, programs: Sequence[str]) -> None:
        """Put known programs in the first population."""
        from sgec.grammar.derive import derive

        if len(programs) > self.settings["population"]:
            raise SettingsError(f"There are {len(programs)} seeds for a population of {self.settings['population']}.")
        for number, program in enumerate(programs, 1):
            if not self.engine.seed(derive(self.module.grammar, program, f"seed {number}")):
                name = self.module.representation.name
                limits = [
                    name
                    for name in self.settings
                    if name.startswith("max_") and name not in ("max_time", "max_evaluations")
                ]
                advice = "recursion" if name == "sge" else " or ".join(limits) or "its limits"
                raise DataError(
                    f"Seed {number} is a sentence of the grammar, but too deep or too long for {name}'s genotype. "
                    f"Raise {advice}.\n{program}"
                )

    def result(self, stopped: str) -> Result | None:
        """Return the run so far, or None if no program has been scored."""
        engine, tally = self.engine, self.engine.tally
        groups = ["front", "unfinished"] + ["members"] * (self.settings["search"] in MULTI_OBJECTIVE)
        rows = np.concatenate([engine.scores(group) for group in groups])[:, 1:]
        texts = [text for group in groups for text in engine.phenotypes(group)]
        front = self._front(rows, texts)
        if not front:
            return None
        conclusion = self.problem.conclude(self.module.grammar, front)
        best = conclusion.best
        return Result(
            phenotype=best.phenotype,
            fitness=self._signed(best).fitness,
            solved=best.fitness <= self.goal,
            generations=max(0, tally.generations - 1),
            individuals=tally.individuals + tally.unfinished_individuals,
            evaluations=tally.evaluations + tally.unfinished_evaluations,
            seconds=tally.seconds,
            seed=self.settings["seed"],
            size=best.size,
            representation=self.module.representation.name,
            stopped=stopped,
            invalid=tally.invalid,
            malformed=tally.malformed,
            timed_out=tally.timed_out,
            crashed=tally.crashed,
            details=conclusion.details,
            front=[self._signed(solution) for solution in conclusion.front],
            genotype=self._genotype(groups, texts, best.source or best.phenotype),
            history=self.history(),
            settings=dict(self.settings),
            module=self.module,
            problem=self.problem,
        )

    def history(self) -> np.recarray[Any, Any]:
        records = self.engine.history()
        counts = ("individuals", "evaluations")
        history = np.empty(
            len(records), [("generation", int), *((n, int if n in counts else float) for n in HISTORY.names or ())]
        )
        history["generation"] = np.arange(len(records))
        for name in HISTORY.names or ():
            history[name] = records[name] * (self.sign if name in ("best", "mean_fitness") else 1) + 0.0
        return history.view(np.recarray)

    def _front(self, rows: NDArray[np.float64], texts: list[str | None]) -> list[Solution]:
        """Return the distinct programs that no other dominates, best first."""
        points = rows[:, 2:] if self.objectives else rows[:, :2]
        usable = [at for at, text in enumerate(texts) if text is not None]
        usable = [at for at in usable if rows[at, 0] < math.inf] or usable[:1]
        kept = {
            tuple(points[at]): at
            for at, rank in reversed(list(zip(usable, pareto_ranks(points[usable]), strict=True)))
            if not rank
        }
        return [
            Solution(
                texts[at] or "",
                float(rows[at, 0]),
                int(rows[at, 1]) if rows[at, 1] < math.inf else 0,
                tuple(rows[at, 2 : 2 + self.objectives].tolist()),
            )
            for _, at in sorted(kept.items())
        ]

    def _signed(self, solution: Solution) -> Solution:
        objectives = tuple(self.sign * value + 0.0 for value in solution.objectives)
        return replace(solution, fitness=self.sign * solution.fitness + 0.0, objectives=objectives)

    def _genotype(self, groups: list[str], texts: list[str | None], sentence: str) -> list[Any]:
        at = texts.index(sentence) if sentence in texts else 0
        for group in groups:
            if at < self.engine.count(group):
                break
            at -= self.engine.count(group)
        genomes = self.engine.genomes(group)
        start = int(genomes.lengths[:at].sum())
        words = genomes.words[start : start + int(genomes.lengths[at])].tolist()
        return self.module.representation.unflatten(self.module.layout, words)

    def _first_phenotypes(self) -> list[str]:
        if found := self.module.sample(1000, seed=self.settings["seed"], **self.module.own_settings(self.settings)):
            return found
        raise SettingsError("No random individual has a phenotype: the representation's limits are too tight.")
