"""A simulator written in Python: compiled by numba where it can be, and otherwise run as it is."""

import ast
import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source
from sgec.codegen.engine import OUTCOMES, Evaluator
from sgec.codegen.watchdog import open_watched
from sgec.domains.base import Conclusion, Solution, digest
from sgec.domains.callback import open_watched_callback
from sgec.domains.in_process import InProcessScorer
from sgec.domains.programs.printing import parse_program
from sgec.domains.simulation.calling import Program, ProgramFailed, native_program, program_maker, with_arrays
from sgec.domains.simulation.compiling import Compiled, compile_simulator
from sgec.domains.simulation.definition import Simulation
from sgec.domains.simulation.problem import SimulationProblem
from sgec.domains.simulation.rules import TRIAL_CASES
from sgec.errors import FitnessError
from sgec.grammar.model import Grammar
from sgec.workers.calls import failure
from sgec.workers.script import Script

_ROUNDING = 1e-9  # by which numba's sums and functions may differ from numpy's

# Compiles a text. Returns its size and a function that gives the program for a new case, or None if it is malformed.
Compile = Callable[[str], tuple[int, Callable[[], Program]] | None]

log = logging.getLogger("sgec")


class PythonSimulation(SimulationProblem):
    """`origin` is what `@sgec.simulation` returned, or the file that has it."""

    def __init__(self, origin: Simulation | Script, maximise: bool | None = None, noisy: bool = False) -> None:
        self.origin = origin
        rules = self.simulation.rules
        super().__init__(
            self.simulation.language, rules if maximise is None else replace(rules, maximise=maximise), noisy
        )
        self._routes: dict[Grammar, Compiled] = {}
        self._is_copy = False

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_routes": {}, "_is_copy": True}

    @property
    def simulation(self) -> Simulation:
        found = self.origin.load() if isinstance(self.origin, Script) else self.origin
        assert isinstance(found, Simulation)
        return found

    def source(self, grammar: Grammar) -> Source:
        self.compiled(grammar)  # now, so that it is no part of a time limit
        return super().source(grammar)

    def fingerprint(self) -> str:
        name = self.origin.identity if isinstance(self.origin, Script) else getattr(self.origin, "__qualname__", "")
        language, rules = self.language, self.rules
        variables = language.inputs, language.outputs, language.memory, language.helpers.source, language.steps
        return digest(name, variables, rules.cases, rules.hopeless, self.maximise, self.noisy)

    def compiled(self, grammar: Grammar) -> Compiled:
        """Compile the simulator, or say why it runs in Python."""
        if grammar not in self._routes:
            if unsupported := self.unsupported(grammar):
                route = Compiled(obstacle=f"its programs need CPython. {unsupported}")
            elif self.simulation.compiled:
                route = compile_simulator(
                    self.simulation.function, len(self.language.inputs), len(self.language.outputs)
                )
            else:
                route = Compiled()
            if route.obstacle and not self._is_copy:
                log.warning("The simulation runs in Python, which is slower: %s.", route.obstacle.rstrip("."))
            self._routes[grammar] = route
        return self._routes[grammar]

    def open_cases(self, grammar: Grammar, threads: int, keeps_cases: bool, cases: range, drops: bool) -> Evaluator:
        simulator = self.compiled(grammar).simulator
        if simulator is None:
            return self._open_in_python(grammar, keeps_cases, cases, drops)
        ffi = self.native(grammar).ffi

        @ffi.callback("Reporter")
        def report(text: Any, case: int) -> None:
            evaluator.error = evaluator.error or self._exception(ffi.string(text).decode(), case)

        evaluator = open_watched(
            partial(self.open_native, grammar, keeps_cases, cases, drops, simulator.address, report), threads
        )
        return evaluator

    def _exception(self, phenotype: str, case: int) -> FitnessError:
        """Compiled code keeps no traceback, so the case is run again in Python."""
        try:
            self.simulation.replay(phenotype, [case])
        except Exception as cause:
            error = failure(cause, phenotype)
            error.__cause__ = cause
            return error
        return FitnessError(
            f"The simulation raised an exception in case {case}, but only as numba compiled it. "
            f"To run it in Python, give compiled=False. The phenotype:\n{phenotype}"
        )

    def _open_in_python(self, grammar: Grammar, keeps_cases: bool, cases: range, drops: bool) -> Evaluator:
        machine = self.open_native(grammar, False, cases, False)
        is_native = not self.unsupported(grammar)
        compile_text = self._native_compiler(grammar, machine) if is_native else self._compile_in_cpython
        scorer = _Scorer(partial(self._row, compile_text, keeps_cases, cases, drops), machine)
        return open_watched_callback(scorer, _fill, len(cases) if keeps_cases else 0, 0)

    def _native_compiler(self, grammar: Grammar, machine: Evaluator) -> Compile:
        native = self.native(grammar)
        machine.native()
        caller = native.lib.simulation_caller(machine.pointer)
        program = native_program(native, caller, self.language)

        def begin_case() -> Program:
            native.lib.simulation_begin_case(caller)
            return program

        def compile_text(text: str) -> tuple[int, Callable[[], Program]] | None:
            size = self.compile(native, machine, text)
            return (size, begin_case) if size else None

        return compile_text

    def _compile_in_cpython(self, text: str) -> tuple[int, Callable[[], Program]] | None:
        try:
            make_program = program_maker(text, self.language, guarded=True)
        except (SyntaxError, RecursionError):
            return None
        size = sum(isinstance(node, ast.expr | ast.stmt) for node in ast.walk(parse_program(text)))
        return size, lambda: with_arrays(make_program(), len(self.language.outputs))

    def _row(self, compile_text: Compile, keeps_cases: bool, cases: range, drops: bool, text: str) -> list[float]:
        """Return a program's scores as `score_text` in evaluator.h does, or none if it is malformed."""
        if not (compiled := compile_text(text)):
            return []
        size, begin_case = compiled
        hopeless = self.rules.hopeless if drops else None
        errors: list[float] = []
        total = 0.0
        for case in cases:
            if (
                len(errors) == TRIAL_CASES
                and hopeless is not None
                and total / TRIAL_CASES >= self.rules.sign * hopeless
            ):
                errors += [total / TRIAL_CASES] * (len(cases) - TRIAL_CASES)
                break
            errors.append(self._error(begin_case(), case))
            total += errors[-1]
            if total == math.inf and not keeps_cases:
                break
        return [np.cumsum(errors)[-1], size, *(errors if keeps_cases else ())]

    def _error(self, program: Program, case: int) -> float:
        try:
            value = self.simulation.run_case(program, case)
        except ProgramFailed:
            return math.inf
        if not isinstance(value, int | float | np.number | np.bool_):
            raise TypeError(f"a simulation returns one number for each case, not {value!r:.100}")
        return math.inf if math.isnan(value) else self.rules.sign * float(value)

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        """What plain Python gets from the printed program is the truth."""
        conclusion = super().conclude(grammar, front, seconds)
        best = conclusion.best
        if self.noisy or self.compiled(grammar).simulator is None or "program" not in conclusion.details:
            return conclusion
        replayed = sum(self.simulation.replay(conclusion.details["program"]))
        sign = self.rules.sign
        if math.isclose(replayed, sign * best.fitness, rel_tol=_ROUNDING):
            return conclusion
        log.warning(
            "The best program scored %g as numba compiled the simulation, and %g in plain Python, which is reported. "
            "If the simulation is random, give noisy=True.",
            sign * best.fitness,
            replayed,
        )
        true = replace(best, fitness=sign * replayed)
        return replace(conclusion, best=true, front=[true if each is best else each for each in conclusion.front])


class _Scorer(InProcessScorer):
    def __init__(self, function: Callable[[str], list[float]], machine: Evaluator) -> None:
        super().__init__(function, batch=False)
        self._machine = machine

    def close(self) -> None:
        super().close()
        self._machine.close()


def _fill(phenotypes: list[str], results: list[Any], rows: NDArray[np.float64], outcomes: NDArray[np.uint8]) -> None:
    for at, row in enumerate(results):
        outcomes[at] = OUTCOMES.index("scored" if row else "malformed")
        if row:
            rows[at] = row
