"""Minimising a user's function of a few numbers, of which nothing is known: it may have kinks, steps or gaps."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_CALLS_A_NUMBER = 500
_CONVERGED = 1e-10  # the share of the function's value that a round must gain


class _OutOfCalls(Exception):
    pass


def minimise(function: Callable[[Array], float], start: Array, calls: int | None = None) -> tuple[Array, float]:
    """Return the best point found within so many calls, and its value. Steps of about 1 should suit each number.

    BFGS is quick where the function is smooth, and Nelder-Mead gets past kinks and steps, so they take turns.
    """
    from scipy.optimize import minimize

    best, least = start, math.inf
    calls_left = _CALLS_A_NUMBER * len(start) if calls is None else calls

    def counted(point: Array) -> float:
        nonlocal best, least, calls_left
        if calls_left <= 0:
            raise _OutOfCalls
        calls_left -= 1
        with np.errstate(**users_errors):
            value = function(point) if np.isfinite(point).all() else math.inf
        if value < least:
            best, least = point.copy(), value
        return math.inf if math.isnan(value) else value

    users_errors = np.geterr()
    try:
        counted(start)
        with np.errstate(all="ignore"):
            while True:
                before = least
                if math.isfinite(least) and least:
                    scale = abs(least)
                    minimize(lambda point: counted(point) / scale, best, method="BFGS", options={"gtol": _CONVERGED})  # noqa: B023
                simplex = np.vstack([best, best + np.eye(len(best))])
                options = {
                    "initial_simplex": simplex,
                    "adaptive": len(best) > 1,
                    "xatol": _CONVERGED,
                    "fatol": math.inf,
                }
                minimize(counted, best, method="Nelder-Mead", options=options)
                if not least < before - _CONVERGED * abs(least):
                    break
    except _OutOfCalls:
        pass
    return best, least
