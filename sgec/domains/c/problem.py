"""A problem that a user's C file scores, and a C file's functions for expressions."""

import logging
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sgec.codegen.build import Extension, Source, declarations_in, load
from sgec.codegen.engine import Evaluator
from sgec.codegen.render import render
from sgec.codegen.watchdog import open_watched
from sgec.domains.base import Problem, digest
from sgec.domains.c.file import UNIT, CFile, Files, read_c_file
from sgec.domains.c.instructions import FUNCTIONS, OPERATORS, Instruction
from sgec.domains.c.roles import Roles, expression_functions, roles_in, scorer_of
from sgec.domains.statements import ActionLanguage, never_valid
from sgec.files import FilePath
from sgec.grammar.model import Grammar
from sgec.options import Option

DEFAULT_STEPS = 1000
_ENDLESS = 2**62
_MOST_VALUES = 10_000_000
_STEPS = Option("steps", int, None, "", 1, _ENDLESS)
_DECLARATIONS = """
    void *open_file_evaluator(uint64_t steps, uint64_t passes, uint32_t values, uint32_t extras, double sign);
    bool is_program(const char *text, size_t length);
"""

log = logging.getLogger("sgec")


class CDomain(Problem):
    """A C file with a state, actions, sensors and a score, or with a score of the text: see docs/c-domains.md.

    `steps` and `goal` replace the file's STEP_LIMIT and FITNESS_GOAL.
    """

    domain = "c"
    runs_users_code = True

    def __new__(cls, file: FilePath | None = None, **options: Any) -> Any:
        """A file whose `score` is handed the program is a simulation. pickle gives no file."""
        read = None if file is None else read_c_file(file)
        score = scorer_of(read) if read else None
        if not (read and score and score.parameters and score.parameters[0].function):
            return super().__new__(cls)
        from sgec.domains.c.simulation import CSimulation

        _note_sharing(read)
        return CSimulation(read, score, **options)

    def __init__(
        self,
        file: FilePath,
        *,
        steps: int | None = None,
        maximise: bool = False,
        noisy: bool = False,
        goal: float | None = None,
    ) -> None:
        self.file = read_c_file(file)
        self.roles = roles_in(self.file)
        self.steps = None if steps is None else _STEPS.check(steps)
        self.maximise, self.noisy = maximise, noisy
        self.goal = _goal(self.file) if goal is None else goal
        if steps is not None and not self.roles.interpreted:
            raise self.file.refuse("it scores the text, so there are no steps to limit.")
        _note_sharing(self.file)

    def source(self, grammar: Grammar) -> Source:
        return _source(self.file, self.roles, grammar if self.roles.interpreted else None)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        native = load(self.source(grammar))
        if self.roles.interpreted:
            _check_sentences(native, grammar, self.file)
        passes, objectives = self._setting(native, "PASS_LIMIT"), self._setting(native, "OBJECTIVE_COUNT", _MOST_VALUES)
        steps = self.steps or self._setting(native, "STEP_LIMIT") or (_ENDLESS if passes else DEFAULT_STEPS)
        values = objectives or self._setting(native, "CASE_COUNT", _MOST_VALUES)
        extras, sign = values if cases else objectives, -1 if self.maximise else 1

        def open_one() -> Evaluator:
            pointer = native.lib.open_file_evaluator(steps, passes or _ENDLESS, values, extras, sign)
            return Evaluator(pointer, objectives=0 if cases else objectives)

        return open_watched(open_one, threads, takes_turns=bool(self.file.sharing()))

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return {"representation": "cfggp"} if self.roles.interpreted else {}

    def _setting(self, native: Extension, name: str, most: int = _ENDLESS) -> int:
        """Return one of the file's counts, or 0 if it does not define it."""
        if name not in self.file.settings:
            return 0
        value = getattr(native.lib.sgec_settings(), f"sgec_{name}")
        if not (1 <= value <= most and value.is_integer()):
            raise self.file.refuse(f"{name} must be a whole number from 1 to {most:,}, not {value:g}.")
        return int(value)

    def fingerprint(self) -> str:
        return digest(self.file.identity, self.steps, self.maximise, self.noisy)


def c_functions(path: FilePath) -> tuple[Files, tuple[tuple[str, int], ...]]:
    """Return a C file's functions of doubles, for the `functions` of Regression and Classification."""
    file = read_c_file(path)
    if not (functions := expression_functions(file)):
        hint = " A file with a score takes no table." * bool(scorer_of(file))
        raise file.refuse(f"there is no function for expressions, such as `double f(double a, double b)`.{hint}")
    _note_sharing(file)
    return file.unit("domains/c/functions.c.j2", functions=functions, **_context(file)), functions


def source_for(path: FilePath, grammar: Grammar) -> Source:
    """Return the evaluator that `sgec compile --domain FILE.c` builds."""
    file = read_c_file(path)
    if scorer_of(file) or not expression_functions(file):
        return CDomain(path).source(grammar)
    from sgec.domains.table import native
    from sgec.expressions import vocabulary

    files, functions = c_functions(path)
    words = vocabulary.vocabulary_of(grammar, functions)
    return native.evaluator_source(words.primitives, False, False, words.fits(), files, functions)


def _note_sharing(file: CFile) -> None:
    if note := file.sharing():
        log.info("%s", note)


def _goal(file: CFile) -> float | None:
    if (value := file.settings.get("FITNESS_GOAL")) is None:
        return None
    try:
        goal = float("".join(value.split()).strip("()").rstrip("fFlLuU"))
    except ValueError:
        goal = math.nan
    if not math.isfinite(goal):
        raise file.refuse("write FITNESS_GOAL as a macro for a plain number, as in `#define FITNESS_GOAL 0`.")
    return goal


def _context(file: CFile) -> dict[str, Any]:
    """A function that is only `inline` has no code of its own until it is declared again."""
    return {"shared": bool(file.sharing()), "inline": file.outline.inline}


@lru_cache(maxsize=32)
def _source(file: CFile, roles: Roles, grammar: Grammar | None) -> Source:
    context = _context(file) | (_interpreter_context(file, roles, grammar) if grammar else {})
    return Source(
        "evaluator",
        render("domains/c/evaluator.c.j2", roles=roles, **context),
        declarations_in("domains/c/link.h") + _DECLARATIONS,
        flags=(UNIT,),
        files=file.unit("domains/c/scorer.c.j2", roles=roles, settings=file.settings, **context),
    )


def _interpreter_context(file: CFile, roles: Roles, grammar: Grammar) -> dict[str, Any]:
    """The interpreter gets only the actions, sensors and functions that the grammar calls."""
    own = {each.name for each in roles.actions + roles.sensors}
    groups = [roles.actions, roles.sensors, tuple(each for each in FUNCTIONS if each.name not in own)]
    whole = _language(file, *groups)
    called = {whole.names()[number] for _, number in whole.spellings(grammar)}
    actions, sensors, functions = (
        [each for each in group if each.name in called or f"if_{each.name}" in called] for group in groups
    )
    language = _language(file, actions, sensors, functions)
    return {
        "language": language,
        "spellings": language.spellings(grammar),
        "instructions": [*actions, *sensors, *functions, *OPERATORS],
    }


def _language(
    file: CFile, actions: Sequence[Instruction], sensors: Sequence[Instruction], functions: Sequence[Instruction]
) -> ActionLanguage:
    return ActionLanguage(
        file.name,
        actions={each.name: each.arity for each in actions},
        sensors={each.name: each.arity for each in sensors},
        functions={each.name: each.arity for each in functions},
        computes=True,
    )


@lru_cache(maxsize=32)
def _check_sentences(native: Extension, grammar: Grammar, file: CFile) -> None:
    """Refuse a production that is never part of a program. One that is only sometimes wrong scores worst."""

    def is_program(text: str) -> bool:
        return native.lib.is_program(text.encode() + bytes(64), len(text.encode()))

    if found := never_valid(grammar, is_program):
        rule, text = found
        roles = roles_in(file)
        calls = [
            f"{'action' if each.acts else 'sensor'} {each.name}({', '.join(['number'] * each.arity)})"
            for each in roles.actions + roles.sensors
        ]
        raise rule.error(
            f"gives text such as {text[:80]!r}, which is not a program for {file.name}. "
            f"It has: {', '.join(calls)}. An action returns void."
        )
