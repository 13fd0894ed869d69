"""The problems of the TAG3P thesis (Nguyen Xuan Hoai, 2004). docs/tag3p.md says where each definition comes from."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.domains.base import Problem
from sgec.domains.structure import Lid, Majority, Order
from sgec.problems.bundled import Bundled

Array = NDArray[np.float64]

HIT = 0.01  # a run is solved when every case is this close
_UNIT, _TURN = (-1.0, 1.0), (0.0, 2 * np.pi)


def _curve(target: Callable[[Array], Array], cases: int, span: tuple[float, float], seed: int) -> Problem:
    x = np.random.default_rng(seed).uniform(*span, cases)
    return _regression(x, target(x), names=["x"])


def twobox(seed: int) -> Problem:
    sides = np.random.default_rng(seed).integers(1, 11, (10, 6)).astype(float)
    volumes = sides.reshape(-1, 2, 3).prod(axis=2)
    return _regression(sides, volumes[:, 0] - volumes[:, 1], names=["l0", "w0", "h0", "l1", "w1", "h1"])


def _regression(*data: Any, **options: Any) -> Problem:
    from sgec.regression.problem import Regression  # only when it is run: every command lists the bundled problems

    return Regression(*data, metric="sae", hit=HIT, **options)


def _bundle(
    formula: str, grammar: str, target: Callable[[Array], Array], cases: int, span: tuple[float, float]
) -> Bundled:
    return Bundled(f"{formula} at {cases} random points", grammar, partial(_curve, target, cases, span))


def _powers(degree: int) -> Bundled:
    target: Any = partial(np.polyval, [1.0] * degree + [0.0])
    return _bundle(f"x + x^2 + {'... + ' * (degree > 3)}x^{degree}", "koza.bnf", target, 20, _UNIT)


_ROOM_FOR_PAIRS = {"max_size": 1000, "max_steps": 4000}
_ROOM_FOR_LID = {"generations": 200, "max_depth": 513, "max_size": 65_536, "max_steps": 131_072}

PROBLEMS = {
    "quartic": _powers(4),
    **{f"x{degree}": _powers(degree) for degree in range(3, 10)},
    "quintic": _bundle("x^5 - 2x^3 + x", "arithmetic.bnf", lambda x: x**5 - 2 * x**3 + x, 50, _UNIT),
    "sextic": _bundle("x^6 - 2x^4 + x^2", "arithmetic.bnf", lambda x: x**6 - 2 * x**4 + x**2, 50, _UNIT),
    "trigo": _bundle("cos 2x, without a cosine,", "trigo.bnf", lambda x: np.cos(2 * x), 20, _TURN),
    "twobox": Bundled("the difference of two boxes' volumes, in 10 random cases", "twobox.bnf", twobox),
    "integration": _bundle("the integral of cos x + 2x + 1", "koza.bnf", lambda x: np.sin(x) + x**2 + x, 50, _TURN),
    "differentiation": _bundle(
        "the derivative of sin x + x^2 + x", "koza.bnf", lambda x: np.cos(x) + 2 * x + 1, 200, _TURN
    ),
    "order": Bundled("ORDER: each positive leaf before its negative (--pairs)", "order.bnf", Order, _ROOM_FOR_PAIRS),
    "majority": Bundled(
        "MAJORITY: each positive leaf no rarer than its negative (--pairs)", "order.bnf", Majority, _ROOM_FOR_PAIRS
    ),
    "lid": Bundled("LID: a binary tree of --target-depth and --target-leaves", "lid.bnf", Lid, _ROOM_FOR_LID),
}
