"""A simulator in a user's C file: a `score` that is handed the program to call."""

from functools import partial

from sgec.codegen.build import Source, load
from sgec.codegen.engine import Evaluator
from sgec.codegen.watchdog import open_watched
from sgec.domains.base import digest
from sgec.domains.c.file import UNIT, CFile
from sgec.domains.c.outline import VOID, Function, Type
from sgec.domains.simulation.problem import SimulationProblem
from sgec.domains.simulation.rules import Rules, language_for
from sgec.errors import GrammarError, SettingsError
from sgec.grammar.model import Grammar

_INPUT, _OUTPUT = Type("double"), Type("double", 1)
_NUMBERS = ("CASE_COUNT", "TEST_CASE_COUNT", "FITNESS_GOAL", "HOPELESS_MEAN", "STEP_LIMIT")
_SIMULATE = "int sgec_simulate(struct sgec_Caller *, long long, double *);\n"


class CSimulation(SimulationProblem):
    """`sgec.CDomain` gives one of these for such a file."""

    def __init__(
        self,
        file: CFile,
        score: Function,
        *,
        steps: int | None = None,
        maximise: bool = False,
        noisy: bool = False,
        goal: float | None = None,
    ) -> None:
        inputs, outputs = _variables(file, score)
        numbers = [name for name in _NUMBERS if name in file.settings]
        self.file, self._simulator = file, _source(file, score, len(inputs), len(outputs), numbers)
        lib = load(self._simulator).lib
        values = {name: getattr(lib, f"sgec_{name.lower()}")() for name in numbers}
        counts = {name: int(value) if value.is_integer() else value for name, value in values.items()}
        memory = file.settings.get("PROGRAM_MEMORY", "").strip('"')
        try:
            language = language_for(
                inputs, outputs or 1, memory, steps=counts.get("STEP_LIMIT") if steps is None else steps
            )
            goal = values.get("FITNESS_GOAL") if goal is None else goal
            cases, test_cases = counts.get("CASE_COUNT", 1), counts.get("TEST_CASE_COUNT", 0)
            rules = Rules(cases, test_cases, maximise, goal, values.get("HOPELESS_MEAN"))
        except SettingsError as error:
            raise file.refuse(str(error)) from None
        super().__init__(language, rules, noisy)

    def fingerprint(self) -> str:
        return digest(self.file.identity, self.language.steps, self.maximise, self.noisy)

    def open_cases(self, grammar: Grammar, threads: int, keeps_cases: bool, cases: range, drops: bool) -> Evaluator:
        if unsupported := self.unsupported(grammar):
            raise GrammarError(f"{unsupported} A simulator in C can call no others.")
        simulator = load(self._simulator)
        address = int(simulator.ffi.cast("uintptr_t", simulator.ffi.addressof(simulator.lib, "sgec_simulate")))
        open_one = partial(self.open_native, grammar, keeps_cases, cases, drops, address)
        return open_watched(open_one, threads, takes_turns=bool(self.file.sharing()))


def _variables(file: CFile, score: Function) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the program's inputs, and of the outputs that it writes through pointers."""
    program, rest = score.parameters[0].function, score.parameters[1:]
    assert program
    inputs, pointers = program.parameters.count(_INPUT), program.parameters.count(_OUTPUT)
    is_in_order = program.parameters == (_INPUT,) * inputs + (_OUTPUT,) * pointers
    if not (
        inputs and is_in_order and all(program.parameter_names) and program.result == (VOID if pointers else _INPUT)
    ):
        raise file.refuse(
            "declare the program with the names of its inputs, as `double program(double position, double speed)`; "
            "or with several outputs, as `void program(double position, double *left, double *right)`."
        )
    takes_case = len(rest) == 1 and rest[0].is_number
    has_cases = bool(file.settings.keys() & {"CASE_COUNT", "TEST_CASE_COUNT"})
    if not score.result.is_number or (not takes_case and (rest or has_cases)):
        raise file.refuse(f"write `double {score.name}(double program(...), int case_number)`.")
    return program.parameter_names[:inputs], program.parameter_names[inputs:]


def _source(file: CFile, score: Function, inputs: int, pointers: int, numbers: list[str]) -> Source:
    declarations = (
        "struct sgec_Caller;\n" + _SIMULATE + "".join(f"double sgec_{name.lower()}(void);\n" for name in numbers)
    )
    files = file.unit(
        "domains/c/simulator.c.j2",
        score=score.name,
        takes_case=len(score.parameters) > 1,
        inputs=inputs,
        pointers=pointers,
        numbers=numbers,
        inline=file.outline.inline,
    )
    return Source("simulator", '#include "domains/simulation/caller.h"\n' + declarations, declarations, (UNIT,), files)
