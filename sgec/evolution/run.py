"""The searches of one problem, bred in turn under one budget, with one history and one conclusion."""

import math
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

from sgec.codegen.engine import Census, ThreadPool
from sgec.domains.base import Conclusion, Front, Problem, Solution
from sgec.evolution.history import History
from sgec.evolution.islands import is_migration_due, last_before_migration, migrate
from sgec.evolution.schedule import turns_for
from sgec.evolution.search import Search, front_of, minimised_goal
from sgec.evolution.setup import Setup, build_and_load, open_searches
from sgec.grammar.model import Grammar
from sgec.signals import signals_held

# With no limit on generations, this many without a new phenotype end a run: the language has been used up.
EXHAUSTED_AFTER = 200
FIRST_REVIEW = 16  # generations; before that, a review would cost more than the searching that it steers


@dataclass(frozen=True)
class Budget:
    generations: float = math.inf
    seconds: float = math.inf
    evaluations: float = math.inf

    def seconds_to_search(self, problem: Problem, grammar: Grammar) -> float:
        if self.seconds == math.inf:
            return math.inf
        return self.seconds - problem.conclusion_seconds(grammar, self.seconds)


@dataclass
class _Marks:
    """How far a run has come, beyond what its searches and its history say."""

    begun: int = 0  # generations; one more than the history has while one is under way
    next_conclusion: int = 0  # the generation before which the goal does not end the run
    seconds: float = 0.0  # of search, before this process took the run up


class Run:
    """Every step leaves a state that a checkpoint can hold, unless a search says that its generation is incomplete."""

    def __init__(self, setup: Setup, budget: Budget, started: float | None = None) -> None:
        """The clock starts once all is built, unless it has `started` already."""
        self.setup, self.budget, self.grammar = setup, budget, setup.module.grammar
        self.history, self.marks = History(), _Marks()
        self.conclusion: Conclusion | None = None
        self.individuals, self.evaluations, self.best = 0, 0, math.inf
        self._confirmed = math.nan
        self._is_at_goal = False  # by a confirmed score, so the run ends if the conclusion agrees
        self.problem, problems = build_and_load(setup)
        self._started, self._ended = started or time.monotonic(), 0.0
        with ExitStack() as stack:
            self.pool = stack.enter_context(closing(ThreadPool(setup.settings["threads"])))
            # For each plan, its search or that search's islands.
            self.lines = open_searches(setup, problems, self.pool, stack)
            self.has_test = self.problem.test_fitness(self.grammar, []) is not None
            self.close = stack.pop_all().close
        planned = zip(setup.plans, self.lines, strict=True)
        self.turns = [turns_for(search, plan.schedule) for plan, line in planned for search in line]
        self.searches = [turns.search for turns in self.turns]
        self._continuous = [turns.search for turns in self.turns if not turns.schedule.every]
        self._census = Census([search.engine for search in self._continuous])
        self._islands = [line for line in self.lines if len(line) > 1]
        # The run's best is among the searches whose scores are the problem's own.
        self._comparable = [search for search in self.searches if search.problem is self.problem] or self.lines[0]
        self.sign = -1 if self.problem.maximise else 1
        self.goal = minimised_goal(self.problem)

    @property
    def seconds(self) -> float:
        """Of search, from the opening of the evaluator."""
        return self.marks.seconds + ((self._ended or time.monotonic()) - self._started)

    @property
    def seconds_with_conclusion(self) -> float:
        return self.marks.seconds + (time.monotonic() - self._started)

    @property
    def is_between_steps(self) -> bool:
        return not any(search.tally.generation_incomplete for search in self.searches)

    def total(self, count: str) -> int:
        return sum([getattr(search.tally, count) for search in self.searches])

    def leader(self) -> Search:
        return min(self._comparable, key=lambda search: search.tally.best)

    def population_searches(self) -> list[Search]:
        """Return the searches whose members a callback sees: the first not in bursts, and its islands."""
        return next(line for line in self.lines if line[0] in self._continuous)

    def start(self) -> None:
        self.pool.limit(self._seconds_to_search())
        self._set_goals()
        self._take_stock()

    def end(self) -> None:
        """Stop the clock of the search."""
        self._ended = self._ended or time.monotonic()

    def why_stop(self) -> str | None:
        """Return the reason to start no more generations, if there is one."""
        done, budget = self.history.length, self.budget
        if self.marks.begun > done:
            return "generations" if done > budget.generations else None
        if self._is_at_goal and self._concludes_solved():
            return "solved"
        if self.setup.searches and (reason := self._review() or self._all_over()):
            return reason
        if done > budget.generations:
            return "generations"
        if self.evaluations >= budget.evaluations:
            return "evaluations"
        may_exhaust = done > EXHAUSTED_AFTER and budget.generations == math.inf
        if may_exhaust and self.history.value("evaluations", done - EXHAUSTED_AFTER - 1) == self.evaluations:
            return "exhausted"
        return None

    def generation(self) -> str | None:
        """Let each search take its turns. If a limit broke the generation off, return the limit's name."""
        generation = self.history.length
        if self._islands and self.marks.begun == generation:
            self._migrate(generation)
        self.marks.begun = generation + 1
        if self._islands:
            self._give_notice(generation)
        for turns in self.turns:
            while not self._is_at_goal and turns.is_due(generation):
                if limit := turns.search.generation(self.budget.evaluations - self.evaluations):
                    return limit
                self._take_stock()
        if self.has_test:
            self._note_best(generation)
        self.history.append(self.individuals, self.evaluations, self.best, self.seconds, self._census.take())
        return None

    def _migrate(self, generation: int) -> None:
        if due := [islands for islands in self._islands if is_migration_due(islands, generation)]:
            with signals_held():
                for islands in due:
                    migrate(islands)
                self.marks.begun = generation + 1

    def _give_notice(self, generation: int) -> None:
        for turns in self.turns:
            last = min(last_before_migration(turns.search.settings, generation), self.budget.generations)
            if not turns.schedule.is_over(turns.search):
                turns.search.expect(turns.due_by(int(last)), self._seconds_to_search())

    def _seconds_to_search(self) -> float:
        return self.budget.seconds_to_search(self.problem, self.grammar) - self.seconds

    def _note_best(self, generation: int) -> None:
        is_new = not generation or self.best != self.history.value("best", generation - 1)
        if is_new and (solution := self.leader().best()):
            self.history.untested[generation] = solution.phenotype

    def _take_stock(self) -> None:
        """Add up the searches' counts, and confirm a score that has reached the goal."""
        individuals, evaluations, best = 0, 0, math.inf
        for search in self.searches:
            individuals += search.tally.individuals
            evaluations += search.tally.evaluations
        for search in self._comparable:
            best = min(best, search.tally.best)
        self.individuals, self.evaluations, self.best = individuals, evaluations, best
        if best > self.goal or self._comparable[0].problem is not self.problem:
            return
        if best != self._confirmed:
            self._confirm()
            self._confirmed = self.best = self.leader().tally.best
        if self.best <= self.goal and self.problem.generations_after_goal and not self.marks.next_conclusion:
            self._put_off_conclusion(self.problem.generations_after_goal)
        self._is_at_goal = self.best <= self.goal and self._may_conclude()

    def _may_conclude(self) -> bool:
        return self.setup.settings["stop_when_solved"] and self.marks.begun >= self.marks.next_conclusion

    def _confirm(self) -> None:
        for search in self.searches:
            if search.problem is self.problem:
                search.confirm(self.grammar)

    def _concludes_solved(self) -> bool:
        """If it does not, the run goes on for as long again before the next try, since a conclusion can be slow."""
        before = time.monotonic()
        conclusion = self._conclude(self.budget.seconds - self.seconds)
        if conclusion and conclusion.solved:
            self.conclusion, self._ended = conclusion, before
            return True
        self._put_off_conclusion(self.marks.begun + 1)
        return False

    def _put_off_conclusion(self, generations: int) -> None:
        self.marks.next_conclusion = self.marks.begun + generations
        self._is_at_goal = False
        self._set_goals()

    def _set_goals(self) -> None:
        stops = self.setup.settings["stop_when_solved"] and not self.marks.next_conclusion
        for search in self.searches:
            search.engine.limits.goal = search.goal if stops else -math.inf

    def _review(self) -> str | None:
        """Let the problem steer the search lines, at doubling intervals and at a line's own goal."""
        done = self.history.length
        variants = [search for search in self.searches if search.problem is not self.problem]
        at_goal = [search for search in variants if search.tally.population_best <= search.goal]
        is_regular = done >= FIRST_REVIEW and done.bit_count() == 1
        if not at_goal and not is_regular:
            return None
        verdict = self.problem.review(self.grammar, self.fronts(), self._share_spent() if is_regular else 0.0)
        if verdict == "settled" and self.setup.settings["stop_when_solved"]:
            return "settled"
        if verdict == "solved" and self._may_conclude() and self._concludes_solved():
            return "solved"
        with signals_held():
            if verdict is not None and not isinstance(verdict, str):
                factors = [factor for line, factor in zip(self.lines, verdict, strict=True) for _ in line]
                for turns, factor in zip(self.turns, factors, strict=True):
                    turns.set_factor(factor, done)
            for search in at_goal:
                search.restart()
        return None

    def _all_over(self) -> str | None:
        return "generations" if all(turns.schedule.is_over(turns.search) for turns in self.turns) else None

    def _share_spent(self) -> float:
        budget = self.budget
        of_time = self.seconds / budget.seconds if budget.seconds else 1
        of_generations = self.history.length / (budget.generations + 1)
        return min(1, max(of_time, of_generations, self.evaluations / budget.evaluations))

    def fronts(self) -> list[Front]:
        fronts = []
        for plan, line in zip(self.setup.plans, self.lines, strict=True):
            solutions = front_of(line)
            rule = plan.module.recipe.source.start or self.grammar.start
            fronts.append(Front(line[0].problem.local(), solutions, rule, plan.variant))
        if self.setup.guesses:
            fronts.append(Front(self.problem.local(), [Solution(text, math.inf, 0) for text in self.setup.guesses]))
        return fronts

    def conclude(self, most_seconds: float = math.inf) -> Conclusion | None:
        """Return the run's answer, or None if no program has been scored."""
        self.end()
        if self.conclusion is None:
            self._confirm()
            self.conclusion = self._conclude(min(self.budget.seconds - self.seconds, most_seconds))
        return self.conclusion

    def _conclude(self, seconds: float) -> Conclusion | None:
        before = time.monotonic()
        self.history.test(lambda programs: self.problem.test_fitness(self.grammar, programs))
        fronts = self.fronts()
        if not any(front.solutions for front in fronts[: len(self.lines)]):
            return None
        conclusion = self.problem.conclude_searches(self.grammar, fronts, max(0, seconds - time.monotonic() + before))
        if conclusion.solved is None:
            return replace(conclusion, solved=bool(conclusion.best.fitness <= self.goal))
        return conclusion

    def state(self, memories: bool = True) -> dict[str, Any]:
        return {
            **vars(replace(self.marks, seconds=self.seconds)),
            "history": self.history.state(),
            "searches": [{**turns.search.state(memories), "turns": turns.state} for turns in self.turns],
        }

    def restore(self, state: Mapping[str, Any], finished: bool) -> None:
        """Take up a stored state. The clock of a run that has `finished` stays where it was."""
        self.marks = _Marks(state["begun"], state["next_conclusion"], state["seconds"])
        self.history.restore(state["history"])
        for turns, stored in zip(self.turns, state["searches"], strict=True):
            if stored:
                turns.search.restore(stored, finished)
                turns.state = stored.get("turns", turns.state)
        self._started = time.monotonic()
        if finished:
            self._ended = self._started
