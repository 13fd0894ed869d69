"""What simulators in Python and in C share: the native evaluator, and the end of a run."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Extension, Source, declarations_in, load
from sgec.codegen.engine import Evaluator, score_texts
from sgec.codegen.render import render
from sgec.domains.base import Conclusion, Problem, Solution
from sgec.domains.programs.language import DECLARATIONS, FLAGS, Language, padded
from sgec.domains.programs.printing import as_function
from sgec.domains.programs.subset import first_unsupported
from sgec.domains.programs.vocabulary import builtins_source
from sgec.domains.shrinking import shrink
from sgec.domains.simulation.grammar import default_grammar
from sgec.domains.simulation.rules import TRIAL_CASES, Rules
from sgec.grammar.model import Grammar

_FEWEST_CASES_FOR_LEXICASE = 8
_STANDARD_ERRORS = 0.5  # by which the reported program may be worse than the best
_SHRINKING_TRIES = 5000
_CONCLUSION_SHARE = 0.05


class SimulationProblem(Problem):
    """A program's fitness is the sum of a simulator's values over its cases."""

    domain = "simulation"
    runs_users_code = real_errors = True

    def __init__(self, language: Language, rules: Rules, noisy: bool) -> None:
        self.language, self.rules, self.noisy = language, rules, noisy
        self.maximise, self.goal = rules.maximise, rules.goal
        self._unsupported: dict[Grammar, str | None] = {}

    @abstractmethod
    def open_cases(self, grammar: Grammar, threads: int, keeps_cases: bool, cases: range, drops: bool) -> Evaluator:
        """Open an evaluator of some cases. With `drops`, it gives up on hopeless programs."""

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        return self.open_cases(grammar, threads, cases, self.rules.training, drops=True)

    def open_native(
        self, grammar: Grammar, keeps_cases: bool, cases: range, drops: bool, simulator: int = 0, report: Any = None
    ) -> Evaluator:
        """Open an evaluator for one thread. `simulator` is an address: see `SimulationSetup` in api.h."""
        native, rules = self.native(grammar), self.rules
        definition, kept = self.language.native(native.ffi, grammar)
        setup = {
            "definition": definition,
            "first_case": cases.start,
            "case_count": len(cases),
            "keeps_cases": keeps_cases,
            "sign": rules.sign,
            "trial_cases": TRIAL_CASES if drops and rules.hopeless is not None else 0,
            "hopeless": rules.sign * (rules.hopeless or 0),
            "simulate": native.ffi.cast("sgec_Simulator", simulator),
            "report": report or native.ffi.NULL,
        }
        pointer = native.lib.simulation_open(native.ffi.new("SimulationSetup *", setup))
        return Evaluator(pointer, keep=((kept, setup),), samples=True)

    def source(self, grammar: Grammar) -> Source:
        return _source(grammar, self.language)

    def unsupported(self, grammar: Grammar) -> str | None:
        """Name a rule and a word that the machine cannot run. Raises GrammarError if CPython could not either."""
        if grammar not in self._unsupported:
            native = self.native(grammar)
            with closing(self.open_native(grammar, False, range(0), False)) as machine:

                def refusal(text: str) -> str | None:
                    if self.compile(native, machine, text):
                        return None
                    word = native.lib.simulation_refused_word(machine.pointer)
                    return native.ffi.unpack(word.bytes, word.length).decode()

                self._unsupported[grammar] = first_unsupported(grammar, self.language, refusal)
        return self._unsupported[grammar]

    @staticmethod
    def compile(native: Extension, machine: Evaluator, text: str) -> int:
        """Compile a program in what `open_native` returned. Return its size, or 0 if it is malformed."""
        machine.native()  # raises if memory ran out
        data = padded(native.ffi, text)
        machine.keep = (machine.keep[0], data)  # a refused word points into it
        return native.lib.simulation_compile(machine.pointer, data, len(text.encode()))

    def native(self, grammar: Grammar) -> Extension:
        return load(_source(grammar, self.language))

    def default_grammar(self) -> str:
        return default_grammar(self.language)

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return {"representation": "cfggp"}

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        """Lexicase keeps the programs that are good on some cases alone, which leads out of many local optima."""
        if self.rules.cases < _FEWEST_CASES_FOR_LEXICASE:
            return {"restart": 15}
        return {"selection": "epsilon-lexicase", "search": "generational", "restart": 0, "tournament": 3}

    @property
    def conclusion_share(self) -> float:
        return _CONCLUSION_SHARE

    def scores(self, grammar: Grammar, phenotypes: list[str], cases: range, drops: bool) -> NDArray[np.float64]:
        """Return a row of total error and size for each program."""
        return score_texts(_OnCases(self, cases, drops), grammar, phenotypes)[0]

    def errors(self, grammar: Grammar, phenotypes: list[str], cases: range) -> list[float]:
        """Return each program's total error on some cases, none of which is skipped."""
        return self.scores(grammar, phenotypes, cases, drops=False)[:, 0].tolist()

    def confirm(self, grammar: Grammar, solution: Solution) -> Solution:
        if self.rules.hopeless is None or self.noisy:
            return solution
        error = self.errors(grammar, [solution.phenotype], self.rules.training)[0]
        return replace(solution, fitness=error)

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        if not self.rules.test_cases:
            return None
        if not phenotypes:
            return []
        return [self.rules.sign * error for error in self.errors(grammar, phenotypes, self.rules.held_out)]

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        front = [self.confirm(grammar, solution) for solution in front]
        front.sort(key=lambda solution: (solution.fitness, solution.size))
        if not math.isfinite(front[0].fitness):
            return Conclusion(front[0], front)
        best = front[0] if self.noisy else self._shortest_as_good(grammar, front, seconds)
        front = [
            *(each for each in front if each.fitness < best.fitness),
            best,
            *(each for each in front if each.fitness > best.fitness and each.size < best.size),
        ]
        details: dict[str, Any] = {"program": as_function(best.phenotype, self.language)}
        if tested := self.test_fitness(grammar, [best.phenotype]):
            details["test_fitness"] = tested[0]
        return Conclusion(best, front, details)

    def _shortest_as_good(self, grammar: Grammar, front: list[Solution], seconds: float) -> Solution:
        """A gain well within the standard error of the sum over the cases is not worth a longer program."""
        training = self.rules.training
        errors = score_texts(_OnCases(self, training, False), grammar, [front[0].phenotype], cases=True)[0][0, 2:]
        limit = front[0].fitness + _STANDARD_ERRORS * float(errors.std()) * math.sqrt(len(errors))
        if self.goal is not None and front[0].fitness <= self.rules.sign * self.goal:
            limit = min(limit, self.rules.sign * self.goal)
        start = min((each for each in front if each.fitness <= limit), key=lambda each: each.size, default=front[0])
        score = partial(self.scores, grammar, cases=training, drops=True)
        shrunk = self.confirm(grammar, shrink(grammar, start, score, limit, _SHRINKING_TRIES, seconds))
        return shrunk if shrunk.fitness <= limit else start

    def explain(self, grammar: Grammar, phenotype: str) -> str | None:
        return (
            "the program raised an exception, passed its limit of steps or did not return its outputs; "
            "or the simulator returned NaN or infinity"
        )


@dataclass(frozen=True)
class _OnCases:
    problem: SimulationProblem
    cases: range
    drops: bool

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        return self.problem.open_cases(grammar, threads, cases, self.cases, self.drops)


@lru_cache(maxsize=32)
def _source(grammar: Grammar, language: Language) -> Source:
    code = render(
        "domains/simulation/evaluator.c.j2",
        builtins=builtins_source(grammar, language.helpers),
        inputs=len(language.inputs),
        outputs=len(language.outputs),
        memory=len(language.memory),
    )
    own = declarations_in("domains/simulation/caller.h", "domains/simulation/api.h")
    return Source("evaluator", code, declarations_in("engine/abi.h") + DECLARATIONS + own, FLAGS)
