"""The problems of the SGE paper (Lourenço, Pereira and Costa, 2015)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.ant import Ant
from sgec.domains.base import Problem
from sgec.problems.bundled import Bundled

_AXIS = np.linspace(-5, 5, 26)


def harmonic(metric: str = "rmse", dtype: str = "float64") -> Problem:
    x = np.arange(1.0, 121.0).reshape(-1, 1)
    y = np.cumsum(1 / x)
    return _regression(x[:50], y[:50], names=["x"], test=(x[50:], y[50:]), metric=metric, dtype=dtype)


def pagie(metric: str = "rmse", dtype: str = "float64") -> Problem:
    return _pagie(np.column_stack([np.repeat(_AXIS, len(_AXIS)), np.tile(_AXIS, len(_AXIS))]), metric, dtype)


def pagie_diagonal(metric: str = "rmse", dtype: str = "float64") -> Problem:
    return _pagie(np.column_stack([_AXIS, _AXIS]), metric, dtype)


def _pagie(points: NDArray[np.float64], metric: str, dtype: str) -> Problem:
    return _regression(points, (1 / (1 + points**-4)).sum(axis=1), names=["x", "y"], metric=metric, dtype=dtype)


def _regression(*data: Any, **options: Any) -> Problem:
    from sgec.regression.problem import Regression  # only when it is run: every command lists the bundled problems

    return Regression(*data, **options)


PROBLEMS = {
    "ant": Bundled("the Santa Fe trail: 89 pellets in 650 steps", "ant.bnf", Ant),
    "harmonic": Bundled("the harmonic numbers for x = 1 to 50, tested on 51 to 120", "harmonic.bnf", harmonic),
    "pagie": Bundled("the Pagie polynomial on a grid of 676 points", "pagie.bnf", pagie),
    "pagie-diagonal": Bundled("the Pagie polynomial on the 26 points with x = y", "pagie.bnf", pagie_diagonal),
}
