"""`@sgec.simulation`: a Python function that calls the evolved program, with what sgec must know about it."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any

from sgec.domains.programs.helpers import NO_HELPERS, read_helpers
from sgec.domains.programs.language import Language
from sgec.domains.simulation import reach
from sgec.domains.simulation.calling import ProgramFailed, program_maker, with_arrays
from sgec.domains.simulation.rules import Rules, language_for
from sgec.domains.simulation.seeding import seeded
from sgec.errors import SettingsError
from sgec.files import FilePath

Simulator = Callable[[Any, int], Any]


class Simulation:
    """Call it as the function that it wraps, with any Python function as the program."""

    def __init__(self, function: Simulator, language: Language, rules: Rules, compiled: bool) -> None:
        if not callable(function):
            raise SettingsError(f"A simulation is a function of a program and a case's number, not {function!r}.")
        functools.update_wrapper(self, function, updated=())
        self.function, self.language, self.rules, self.compiled = function, language, rules, compiled

    def __call__(self, program: Callable[..., Any], case: int = 0) -> Any:
        return self.run_case(with_arrays(program, len(self.language.outputs)), case)

    def run_case(self, program: Callable[..., Any], case: int) -> Any:
        """Run the function on a program that takes arrays by itself."""
        if not self._draws_random_numbers:
            return self.function(program, case)
        with seeded(case):
            return self.function(program, case)

    def program(self, phenotype: str) -> Callable[..., Any]:
        """Return a phenotype, or a result's `program`, as a plain Python function."""
        return program_maker(phenotype, self.language)()

    def replay(self, phenotype: str, cases: Iterable[int] | None = None) -> list[float]:
        """Return the value of each case in plain Python. The default is the training cases."""
        make_program, values = program_maker(phenotype, self.language, guarded=True), []
        for case in range(self.rules.cases) if cases is None else cases:
            try:
                values.append(float(self(make_program(), case)))
            except ProgramFailed:
                values.append(-math.inf if self.rules.maximise else math.inf)
        return values

    @functools.cached_property
    def _draws_random_numbers(self) -> bool:
        function = getattr(self.function, "py_func", self.function)
        return isinstance(function, FunctionType) and reach.draws_random_numbers(function)


def simulation(
    *,
    inputs: Sequence[str] | str,
    outputs: Sequence[str] | str | int = 1,
    memory: Sequence[str] | str = (),
    cases: int = 1,
    test_cases: int = 0,
    maximise: bool = False,
    goal: float | None = None,
    hopeless: float | None = None,
    helpers: FilePath | None = None,
    steps: int | None = None,
    compiled: bool = True,
) -> Callable[[Simulator], Simulation]:
    """Mark `function(program, case)` as a simulator. A program's fitness is the sum of its values over the cases.

    inputs      the names of the numbers that `program` is called with
    outputs     how many numbers it returns, or their names
    memory      the names of variables that keep their values between calls; they start each case at 0.0
    cases       `case` runs from 0 to this, less one
    test_cases  as many more cases follow, which are held out
    goal        a fitness at least this good is a solution
    hopeless    a program whose mean on its first three cases is no better than this is not run on the others
    helpers     a Python file of functions that programs may call
    steps       the most steps of loops in one call of a program
    compiled    False runs the function in Python even if numba could compile it
    """
    language = language_for(inputs, outputs, memory, read_helpers(helpers) if helpers else NO_HELPERS, steps)
    rules = Rules(cases, test_cases, maximise, goal, hopeless)
    return lambda function: Simulation(function, language, rules, compiled)


def as_callable(
    phenotype: str,
    inputs: Sequence[str] | str,
    *,
    outputs: Sequence[str] | str | int = 1,
    memory: Sequence[str] | str = (),
) -> Callable[..., Any]:
    """Return a program's text, or any result's `program`, as a plain Python function of `inputs`."""
    return program_maker(phenotype, language_for(inputs, outputs, memory))()
