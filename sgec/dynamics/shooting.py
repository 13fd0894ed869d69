"""Fitting a system's constants so that its solution follows the data.

The trajectories are cut into pieces, each solved from a fitted start of its own. Short pieces forgive a rough system,
and chaos; long ones tell systems apart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sgec.dynamics.integrator import Integrator, Rates
from sgec.dynamics.observations import Array, Observations
from sgec.dynamics.smoothing import Smoothed
from sgec.expressions.tree import Node

EXACT = 1e-5  # of a state's size: tables that a solver wrote are seldom more accurate
_TOLERANCE, _FINEST = 1e-4, 1e-8  # a step's error: as a share of the expected error, and at least
_DAMPINGS = (1e-12, 1e-8, 1e-5, 1e-3, 1e-1, 1e1, 1e3)  # that a step tries in turn, on columns of length 1
_SETTLED = 0.02  # nats that another step must promise


@dataclass(frozen=True, eq=False)
class Fit:
    """A system with its constants, and its solution."""

    rates: Rates
    values: Array  # of the constants
    starts: Array  # pieces by states
    grid: Array
    residuals: Array  # rows by states, in units of Smoothed.deviations
    errors: Array  # of each state: the deviation of its residuals, or the least that counts
    misfit: float  # nats to send the residuals

    @cached_property
    def equations(self) -> tuple[Node, ...]:
        return self.rates.with_values(self.values)


class Shooting:
    """The data, cut into pieces of about `length` rows. Solutions are the rougher, the larger the expected `error`."""

    def __init__(
        self, data: Observations, smoothed: Smoothed, names: Sequence[str], length: int, error: float = 0.0
    ) -> None:
        self.data, self.smoothed = data, smoothed
        self.columns = {name: column for column, name in enumerate(names)}
        cuts = []
        for rows in data.trajectories:
            pieces = max(1, round((rows.stop - rows.start) / length))
            cuts.append(np.linspace(rows.start, rows.stop, pieces, endpoint=False).astype(int))
        self.first_rows = np.concatenate(cuts)
        self.piece_of_row = np.searchsorted(self.first_rows, np.arange(len(data.times)), side="right") - 1
        self.integrator = Integrator(data, self.first_rows, max(_TOLERANCE * error, _FINEST))
        self.evidence = len(data.times) - len(self.first_rows)  # rows of each state, less those that the starts use up

    def solution(self, fit: Fit) -> Array:
        """Return a fit's states at the times of the data."""
        return self.integrator.at_rows(fit.grid)

    def rates(self, equations: Sequence[Node]) -> Rates:
        return Rates(equations, self.columns, self.integrator.width)

    def solved(self, rates: Rates, values: Array, starts: Array) -> Fit | None:
        grid = self.integrator.solve(rates, values, starts)
        if grid is None:
            return None
        residuals = (self.data.states - self.integrator.at_rows(grid)) / self.smoothed.deviations
        # Each constant uses up a value, so a system gains nothing by passing through the points.
        left = max(self.evidence - len(values) / residuals.shape[1], 0.5)
        errors = np.sqrt((residuals**2).sum(axis=0) / left + EXACT**2)
        return Fit(rates, values, starts, grid, residuals, errors, self.evidence * float(np.log(errors).sum()))

    def polished(self, equations: Sequence[Node], near: Array, steps: int = 30, bound: float = math.inf) -> Fit | None:
        """Fit the constants and the starts by Levenberg and Marquardt's method, or return None if there is no solution.

        The first starts are from `near`, rows by states. It gives up once the misfit is unlikely to get below `bound`.
        """
        rates = self.rates(equations)
        fit = self.solved(rates, rates.values, near[self.first_rows])
        level = 0
        for _ in range(steps):
            if not fit or not (line := Linearisation.around(self, fit)):
                return None
            better, promise = None, line.step(_DAMPINGS[0])[2]
            while promise > _SETTLED and level < len(_DAMPINGS):
                values, starts, _ = line.step(_DAMPINGS[level])
                better = self.solved(rates, values, starts)
                if better and better.misfit < fit.misfit:
                    break
                better, level = None, level + 1
            if not better:
                break
            gain, fit, level = fit.misfit - better.misfit, better, max(level - 1, 0)
            if gain < _SETTLED or fit.misfit - steps / 3 * gain > bound:
                break
        return fit


class Linearisation:
    """How a fit's residuals answer to small changes, given that each piece's start is fitted again.

    Its columns have a row for each value of the data, in units of the noise.
    """

    @classmethod
    def around(cls, shooting: Shooting, fit: Fit) -> "Linearisation | None":
        try:
            line = cls(shooting, fit)
        except np.linalg.LinAlgError:
            return None
        return line if np.isfinite(line.singular_values).all() and np.isfinite(line.residuals).all() else None

    def __init__(self, shooting: Shooting, fit: Fit) -> None:
        self.shooting, self.fit = shooting, fit
        integrator = shooting.integrator
        self._weights = (1 / (shooting.smoothed.deviations * fit.errors))[:, :, None]
        self._by_states = np.nan_to_num(integrator.by_states(fit.rates, fit.values, fit.grid), posinf=0, neginf=0)
        self._by_start = integrator.effects(self._by_states, None) * self._weights
        self._start_products = self._by_piece(self._by_start)
        pushes = integrator.by_constants(fit.rates, fit.values, fit.grid)
        by_constants = integrator.effects(self._by_states, pushes) * self._weights
        both, self._start_moves = self._past_starts(np.dstack([by_constants, fit.residuals / fit.errors]))
        self.jacobian, self.residuals = both[:, :-1], both[:, -1]
        self._lengths = np.maximum(np.linalg.norm(self.jacobian, axis=0), 1e-300)
        self._left, self.singular_values, self._right = np.linalg.svd(self.jacobian / self._lengths, False)

    def _by_piece(self, columns: Array) -> Array:
        return np.add.reduceat(self._by_start.swapaxes(1, 2) @ columns, self.shooting.first_rows)

    def _past_starts(self, columns: Array) -> tuple[Array, Array]:
        """Return what is left of columns when the starts explain all they can, and the starts' moves that do so."""
        moves = np.linalg.solve(self._start_products, self._by_piece(columns)).astype(np.float64, copy=False)
        left = columns - self._by_start @ moves[self.shooting.piece_of_row]
        return left.reshape(-1, columns.shape[2]), moves

    def effects(self, equation: int, pushes: Array) -> Array:
        """Return a column for each function, given on the grid, that might be added to an equation."""
        return self._past_starts(self.shooting.integrator.effects(self._by_states, pushes, equation) * self._weights)[0]

    def step(self, damping: float) -> tuple[Array, Array, float]:
        """Return the next constants and starts, and the nats that they promise."""
        sizes = self.singular_values
        change = self._right.T @ (sizes / (sizes**2 + damping) * (self._left.T @ self.residuals)) / self._lengths
        moves = (self._start_moves[:, :, -1] - self._start_moves[:, :, :-1] @ change) / (1 + damping)
        left = self.residuals - self.jacobian @ change
        promise = (((self.fit.residuals / self.fit.errors) ** 2).sum() - left @ left) / 2
        return self.fit.values + change, self.fit.starts + moves, promise

    def digits_length(self) -> float:
        """Return the nats for the constants, each given as precisely as the data fix it."""
        sizes = np.linalg.svd(self.jacobian * self.fit.values, compute_uv=False)
        return float(np.log1p(sizes**2).sum() / 2)

    def covariance(self) -> Array:
        spread = self._right.T / np.hypot(self.singular_values, math.sqrt(_DAMPINGS[0])) / self._lengths[:, None]
        return spread @ spread.T
