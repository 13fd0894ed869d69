"""When a search takes its turns. Turns are counted and never timed, so a seed fixes them."""

import math
from dataclasses import dataclass
from typing import Any

from sgec.evolution.search import Search
from sgec.options import Option
from sgec.signals import signals_held

SCHEDULE_OPTIONS = (
    Option("pace", float, 1.0, "Generations that the search breeds in each of the run's.", high=1_000_000),
    Option("after", int, 0, "The run's generation in which the search begins."),
    Option("every", int, 0, "Search in bursts from a new population, after every so many generations.", low=1),
    Option("generations", int, None, "Generations after which the search is over."),
    Option("max_evaluations", int, None, "Evaluations after which the search starts no more generations.", low=1),
)

# A burst ends after so many generations that gain less than this share, or at the longest.
BURST_PATIENCE, LEAST_GAIN, LONGEST_BURST = 8, 0.05, 100


@dataclass(frozen=True)
class Schedule:
    pace: float = 1.0
    after: int = 0
    every: int = 0
    generations: int | None = None
    max_evaluations: int | None = None

    def is_over(self, search: Search) -> bool:
        if self.generations is not None and search.tally.generations > self.generations:
            return True
        return self.max_evaluations is not None and search.tally.evaluations >= self.max_evaluations


class Paced:
    """A search that keeps its population, and breeds at a steady pace.

    What it is owed follows from the run's generation, so an interrupted generation can be taken up at any point.
    """

    def __init__(self, search: Search, schedule: Schedule) -> None:
        self.search, self.schedule = search, schedule
        self.state: dict[str, Any] = {"since": schedule.after, "owed_before": 0.0, "pace": schedule.pace}

    def is_due(self, generation: int) -> bool:
        return self.search.tally.generations < self._owed(generation) and not self.schedule.is_over(self.search)

    def due_by(self, generation: int) -> int:
        """Return how many more generations it breeds by the end of this one of the run, at most."""
        return math.ceil(self._owed(generation)) - self.search.tally.generations

    def set_factor(self, factor: float, generation: int) -> None:
        """Multiply the pace, from this generation on."""
        since = max(generation, self.schedule.after)
        self.state = {"since": since, "owed_before": self._owed(generation - 1), "pace": self.schedule.pace * factor}

    def _owed(self, generation: int) -> float:
        state = self.state
        return state["owed_before"] + max(0, generation + 1 - state["since"]) * state["pace"]


class Bursts:
    """A search that now and then starts from a new population, and goes on for as long as it gains fast."""

    def __init__(self, search: Search, schedule: Schedule) -> None:
        self.search, self.schedule = search, schedule
        self.state: dict[str, Any] = {"generation": None, "factor": 1.0}

    def is_due(self, generation: int) -> bool:
        schedule, tally = self.schedule, self.search.tally
        if generation < max(1, schedule.after) or generation % schedule.every or not self.state["factor"]:
            return False
        if schedule.is_over(self.search):
            return False
        if self.state["generation"] != generation:
            with signals_held():
                self.search.restart()
                self.state = self.state | {"generation": generation, "began": tally.generations, "mark": None}
        done, best = tally.generations - self.state["began"], tally.population_best
        if not done:
            return True
        if self.state["mark"] is None or best + LEAST_GAIN * abs(best) < self.state["mark"]:
            self.state = self.state | {"mark": best, "marked": done}
        return done <= LONGEST_BURST and done - self.state["marked"] < BURST_PATIENCE

    def due_by(self, generation: int) -> int:
        """None are known ahead."""
        return 0

    def set_factor(self, factor: float, generation: int) -> None:
        """Only 0 has a meaning: it rests the search."""
        self.state = self.state | {"factor": factor}


Turns = Paced | Bursts


def turns_for(search: Search, schedule: Schedule) -> Turns:
    return Bursts(search, schedule) if schedule.every else Paced(search, schedule)
