"""Symbolic regression: a formula for a column of numbers."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sgec.domains.table.checks import Array, numbers
from sgec.domains.table.loss import LossFunction
from sgec.domains.table.problem import UserFunctions
from sgec.errors import DataError
from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.regression.search import FormulaProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 5000  # in a drawing
_TARGET_SIZES = {"float64": (1e-130, 1e140), "float32": (1e-12, 1e15)}
_HIT = Option("hit", float, None, "A program with every error within this scores 0.")


class Regression(FormulaProblem):
    """Find a formula for `y` from the columns of `x`.

    `goal` is the fitness that counts as solved; by default, an error that is only rounding.
    """

    domain = "regression"
    metrics = ("rmse", "mse", "mae", "rrse", "sae", "relative", "log")
    real_errors = True

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        names: Sequence[str] | None = None,
        test: tuple[ArrayLike, ...] | None = None,
        metric: str | LossFunction = "rmse",
        dtype: Any = "float64",
        goal: float | None = math.nan,
        hit: float | None = None,
        functions: UserFunctions | None = None,
        **table: Any,
    ) -> None:
        held_out = None if test is None else (test[0], numbers(test[1], "The test data's y", 1), *test[2:])
        super().__init__(x, numbers(y, "y", 1), names, held_out, metric, dtype, functions, **table)
        least, most = _TARGET_SIZES[self.precision]
        if (size := float(np.abs(self.y).max())) and not least <= size <= most:
            raise DataError(
                f"The target reaches {size:.3g}, so its squared errors do not fit in {self.precision}. "
                f"Change its unit, to bring that between {least:g} and {most:g}."
            )
        self.hit = None if hit is None else _HIT.check(hit)
        if self.metric == "rrse" and any(np.ptp(each[1]) == 0 for each in ((x, self.y), self.test) if each):
            raise DataError("RRSE divides by the spread of the target, which is constant. Use RMSE.")
        self.goal = self.rounding() if goal is not None and math.isnan(goal) else goal

    def predict(self, phenotype: str, x: ArrayLike, grammar: Grammar | None = None) -> Array:
        """Return a phenotype's value on each row."""
        return self.formula(phenotype, grammar)(self.inputs(x)).astype(np.float64, copy=False)

    def draw(self, axes: "Axes", grammar: Grammar, phenotype: str) -> bool:
        """Draw the fit: as a curve for one input, and otherwise as predictions against targets."""
        parts = {"training": (self.x, self.y)} | ({"test": self.test} if self.test else {})
        parts = {
            name: (x[:: 1 + len(x) // _MOST_POINTS], y[:: 1 + len(x) // _MOST_POINTS]) for name, (x, y) in parts.items()
        }
        if self.variables == 1:
            for name, (x, y) in parts.items():
                axes.scatter(x[:, 0], y, s=10, label=name)
            line = np.unique(np.concatenate([x[:, 0] for x, _ in parts.values()]))
            axes.plot(line, self.predict(phenotype, line, grammar), color="black", linewidth=1, label="formula")
            axes.set_xlabel(self.names[0], parse_math=False)
            axes.set_ylabel("target")
        else:
            for name, (x, y) in parts.items():
                axes.scatter(y, self.predict(phenotype, x, grammar), s=10, alpha=0.6, label=name)
            axes.axline((float(self.y[0]),) * 2, slope=1, color="black", linewidth=1)
            axes.set(xlabel="target", ylabel="formula")
        axes.legend()
        return True
