"""Differential equations for states that were measured over time."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sgec.codegen.render import render
from sgec.domains.base import Conclusion, Front, Solution, digest
from sgec.domains.table.problem import ExpressionProblem
from sgec.dynamics.candidates import candidates_for
from sgec.dynamics.observations import Array, Observations
from sgec.dynamics.selection import Judged, Ranking, piece_lengths, select
from sgec.dynamics.shooting import EXACT, Fit, Linearisation, Shooting
from sgec.dynamics.smoothing import smooth
from sgec.dynamics.system import System, printable
from sgec.expressions.binding import identifiers
from sgec.expressions.printing import write
from sgec.expressions.tree import size
from sgec.grammar.model import Grammar
from sgec.options import Option, one_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 2000  # that are used
_SLOPE_ROWS = 500  # that the searches see
_MOST_TERMS = 5  # in a sentence of the default grammar
_REPORTED = 8  # systems in the front
_SOLVED = 3 * EXACT  # the error, as a share of the states' spread


class Dynamics(ExpressionProblem):
    """Find an equation for the rate of change of each state.

    As a table, its inputs are the smoothed states and the known inputs, named by `names`. Each search fits one state's
    smoothed slopes, and the conclusion judges whole systems by integrating them.
    """

    domain = "dynamics"
    metrics = ("rmse",)
    real_errors = True
    goal = None
    search_options = (
        Option("state", object, None, "The state whose rate of change the search is for."),
        Option("terms", object, None, "A rule whose sentences may be added to the equation, each with a weight."),
    )

    def __init__(self, data: Observations, names: Sequence[str], time_name: str = "t", starts: Any = None) -> None:
        self.data, self.time_name = data.thinned(MOST_ROWS), time_name
        if len(self.data.times) < len(data.times):
            logging.getLogger("sgec").info("Using %s of the rows, evenly spread.", f"{len(self.data.times):,}")
        self.smoothed = smooth(self.data)
        x = np.hstack([self.smoothed.values, self.data.inputs])
        super().__init__(x, self.smoothed.slopes[:, 0].copy(), names, None, "rmse", "float64", None, starts=starts)
        self.written = identifiers(self.names)
        self.states = self.written[: self.data.states.shape[1]]

    @property
    def conclusion_share(self) -> float:
        return 0.75

    def fingerprint(self) -> str:
        return digest(self.data.times, self.data.states, self.data.inputs, self.data.starts, self.names, self.domain)

    def default_grammar(self) -> str:
        measured = np.hstack([self.data.states, self.data.inputs])
        varying = {name: column for name, column in zip(self.written, measured.T, strict=True) if np.ptp(column)}
        return render(
            "dynamics/default.bnf.j2",
            c="const" if "c" in self.written else "c",
            states=self.states,
            variables=list(varying) or self.states,
            positive=[name for name, column in varying.items() if column.min() >= 0],
            most_terms=_MOST_TERMS,
        )

    def default_searches(self, grammar: Grammar) -> Sequence[Mapping[str, Any]]:
        return [{"state": state} for state in self.states]

    def for_search(self, options: Mapping[str, Any]) -> "Dynamics":
        """Rows count less where the slope is in doubt, as it is where a state changes fast."""
        state = self.states.index(one_of("state", str(options.get("state")), self.states))
        rows = np.arange(0, len(self.x), -(-len(self.x) // _SLOPE_ROWS))
        doubts = self.smoothed.doubts[rows, state]
        weights = 1 / (1 + (doubts / (3 * np.mean(doubts) or 1)) ** 2) ** 2
        return self.variant(rows, self.smoothed.slopes[rows, state], weights=weights)

    def confirm(self, grammar: Grammar, solution: Solution) -> Solution:
        return solution  # an equation alone has no printed form: only the conclusion's system does

    def conclude_searches(self, grammar: Grammar, fronts: list[Front], seconds: float) -> Conclusion:
        deadline = time.monotonic() + 0.8 * seconds  # the rest is for printing
        candidates = candidates_for(self, grammar, fronts, self.written, len(self.states))
        with np.errstate(all="ignore"):
            is_complete = all(own.equations for own in candidates)
            ranking = select(self.data, self.smoothed, self.written, candidates, deadline) if is_complete else None
            if not ranking:
                tried = [write(own.equations[0]) if own.equations else "0*1e999" for own in candidates]
                return Conclusion(Solution(self._system(tried).text, math.inf, 0), [], solved=False)
            ranked = ranking.ranked()
            printed = (self._printed(ranking, judged) for judged in ranked[:_REPORTED])
            best = next((each for each in printed if math.isfinite(each.fitness)), self._printed(ranking, ranked[0]))
            simplest = _simplest_for_their_error(ranked)[:_REPORTED]
            others = [self._printed(ranking, judged) for judged in simplest if time.monotonic() < deadline]
            details = self._details(best, ranking)
        rivals = [each for each in others if (each.size - best.size) * (each.fitness - best.fitness) < 0]
        front = sorted([best, *rivals], key=lambda each: each.fitness)
        return Conclusion(best, front, details, best.fitness <= (_SOLVED if self.goal is None else self.goal))

    def explain(self, grammar: Grammar, phenotype: str) -> str | None:
        return "the solution runs away, is not finite, or needs too many steps"

    def _printed(self, ranking: Ranking, judged: Judged) -> Solution:
        line = Linearisation.around(ranking.shooting, judged.fit)
        equations = printable(judged.fit, line, ranking.trust, self.written)
        text = self._system(list(map(write, equations))).text
        return Solution(text, self._error(self.solution(text)), sum(map(size, equations)))

    def _details(self, best: Solution, ranking: Ranking) -> dict[str, Any]:
        details: dict[str, Any] = {"metric": "rrse", "noise": "relative" if self.smoothed.is_relative else "absolute"}
        details |= {"time": self.time_name, "variables": list(self.names)}
        if (solution := self.solution(best.phenotype)) is not None:
            details["starts"] = solution[self.data.starts].tolist()
        if (pieces := len(ranking.shooting.first_rows)) > len(self.data.starts):
            details["pieces"] = pieces
            logging.getLogger("sgec").warning(
                "No system follows a whole trajectory: it may be chaotic, or have a cause that the table lacks. "
                "The equations were fitted to %d shorter pieces.",
                pieces,
            )
        return details | {"program": self.system(best.phenotype).program}

    def _system(self, equations: Sequence[str]) -> System:
        return System(equations, self.names, self.time_name, self.x)

    def system(self, phenotype: str) -> System:
        return System.from_text(phenotype, self.names, self.time_name, self.x)

    def solution(self, phenotype: str) -> Array | None:
        """Return a printed system's states at the times of the data, each trajectory from the start that fits best."""
        solved = self._solved(phenotype)
        return solved[0].solution(solved[1]) if solved else None

    def _solved(self, phenotype: str) -> tuple[Shooting, Fit] | None:
        equations, near = [formula.tree for formula in self.system(phenotype).formulas], self.smoothed.values
        with np.errstate(all="ignore"):
            for rows in piece_lengths(self.data)[-3:]:
                shooting = Shooting(self.data, self.smoothed, self.written, rows)
                if not (fit := shooting.polished(equations, near)):
                    return None
                near = shooting.solution(fit)
        return (shooting, fit) if fit else None

    def _error(self, solution: Array | None) -> float:
        """Return the root mean square of the errors, each as a share of its state's spread."""
        if solution is None:
            return math.inf
        spreads = np.std(self.data.states, axis=0)
        return float(np.sqrt(np.mean(((self.data.states - solution) / np.where(spreads > 0, spreads, 1)) ** 2)))

    def draw(self, axes: "Axes", grammar: Grammar, phenotype: str) -> bool:
        """Draw the solution over the data."""
        marks = [
            axes.scatter(self.data.times, values, s=8, color=f"C{state}", alpha=0.6)
            for state, values in enumerate(self.data.states.T)
        ]
        if solved := self._solved(phenotype):
            parts, grid = solved[0].integrator.parts, solved[1].grid
            times = np.interp(np.arange(len(grid)) / parts, np.arange(len(self.data.times)), self.data.times)
            for rows in self.data.trajectories:
                points = slice(rows.start * parts, (rows.stop - 1) * parts + 1)
                for state in range(len(self.states)):
                    axes.plot(times[points], grid[points, state], color=f"C{state}", linewidth=1.2)
        axes.set_xlabel(self.time_name, parse_math=False)
        axes.set_title("The data, and the equations' solution")
        for label in axes.legend(marks, self.names[: len(self.states)]).get_texts():
            label.set_parse_math(False)
        return True


def _simplest_for_their_error(ranked: list[Judged]) -> list[Judged]:
    """Return the systems that fit better than every cheaper one, cheapest first."""
    kept: list[Judged] = []
    for judged in sorted(ranked, key=lambda each: each.price):
        if not kept or judged.fit.misfit < kept[-1].fit.misfit - 1:
            kept.append(judged)
    return kept
