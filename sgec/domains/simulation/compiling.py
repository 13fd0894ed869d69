"""A simulator in Python to native code, by numba."""

import random
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from types import CellType, FunctionType
from typing import Any

import numpy as np

from sgec.domains.simulation import reach
from sgec.domains.simulation.seeding import SECOND_STREAM

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "([^"]+)", line (\d+):')
_LONGEST_REASON = 160
_NO_WRAPPERS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # Python never calls the code


@dataclass(frozen=True)
class Compiled:
    simulator: Any = None  # numba's cfunc, which is an `sgec_Simulator` of caller.h
    obstacle: str = ""  # why there is none


def compile_simulator(function: Any, inputs: int, outputs: int) -> Compiled:
    """numba fixes the values of globals in the code, so a function is compiled again once they have changed."""
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        return Compiled(obstacle="numba compiles only plain functions")
    return _compiled(function, inputs, outputs, reach.snapshot(function))


@lru_cache(maxsize=32)
def _compiled(function: FunctionType, inputs: int, outputs: int, snapshot: str) -> Compiled:
    try:
        import numba
    except ImportError:
        return Compiled(obstacle="numba is not installed. For far more speed: pip install '.[numba]' in sgec's folder")
    if reach.calls_random_seed(function):
        return Compiled(obstacle="numba's random.seed gives other numbers than Python's. sgec seeds each case for you")
    from sgec.domains.simulation.numba_program import ProgramType, as_program

    program_type, is_seeded = ProgramType(inputs, outputs), reach.draws_random_numbers(function)
    simulate = _jitted(function, {})

    def run_case(caller: Any, case: int, error: Any) -> int:
        if is_seeded:
            np.random.seed(case)
            random.seed(case + SECOND_STREAM)
        try:
            error[0] = simulate(as_program(caller, program_type), case)
        except Exception:
            return 0
        return 1

    types = numba.types
    try:
        with warnings.catch_warnings(action="ignore"):
            simulate.compile((program_type, types.int64))
            if not isinstance(simulate.nopython_signatures[0].return_type, types.Number | types.Boolean):
                return Compiled(obstacle="it does not always return one number")
            signature = types.intc(types.voidptr, types.int64, types.CPointer(types.float64))
            return Compiled(numba.cfunc(signature)(run_case))
    except Exception as error:  # numba raises many kinds
        return Compiled(obstacle=_reason(error))


def _jitted(function: FunctionType, done: dict[FunctionType, Any]) -> Any:
    """Give numba a copy of a function, in which the user's other functions are given to numba too."""
    import numba

    if function in done:
        return done[function]
    code, scope, values = function.__code__, dict(function.__globals__), reach.named_values(function)
    cells = {name: CellType() for name in code.co_freevars}
    copy = FunctionType(code, scope, function.__name__, function.__defaults__, tuple(cells.values()))
    # An evolved program's outputs may become indices, so they are checked.
    done[function] = numba.njit(copy, boundscheck=True, **_NO_WRAPPERS)
    for name, value in values.items():
        value = _jitted(value, done) if reach.is_users_function(value) else value
        if name in cells:
            cells[name].cell_contents = value
        else:
            scope[name] = value
    return done[function]


def _reason(error: Exception) -> str:
    """Return the gist of one of numba's long messages."""
    message = _COLOURS.sub("", str(error))
    lines = [line.strip() for line in message.splitlines() if line.strip() and not line.startswith("Failed in")]
    gist = (lines[0] if lines else type(error).__name__)[:_LONGEST_REASON].rstrip(".: ")
    place = _PLACE.search(message)
    return f"numba cannot compile {f'line {place[2]} of {place[1]}' if place else 'it'}: {gist}"
