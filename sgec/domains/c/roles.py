"""The part that each function of a user's C file plays, told from its name and its signature."""

from dataclasses import dataclass

from sgec.domains.c.file import CFile
from sgec.domains.c.instructions import Instruction
from sgec.domains.c.outline import VOID, Function, Type

_MOST_NUMBERS = 4  # arguments
_TEXT, _VALUES = Type("char", 1), Type("double", 1)
_SCORES = ("score", "fitness")


@dataclass(frozen=True)
class Roles:
    """How templates/domains/c/scorer.c.j2 calls the file. The strings are C."""

    score: str
    interpreted: bool = False
    state: str = ""  # its type, unless it is in global variables
    reset: str = ""
    done: str = "0"
    actions: tuple[Instruction, ...] = ()
    sensors: tuple[Instruction, ...] = ()


def scorer_of(file: CFile) -> Function | None:
    """Of the two names, one whose first parameter is a number is only a helper."""
    named = (file.outline.functions[name] for name in _SCORES if name in file.outline.functions)
    return next((each for each in named if not (each.parameters and each.parameters[0].is_number)), None)


def expression_functions(file: CFile) -> tuple[tuple[str, int], ...]:
    """Return the name and arity of each function from reals to a number."""
    return tuple(
        (function.name, len(function.parameters))
        for function in file.outline.functions.values()
        if function.result.is_number and function.name != "main" and len(function.parameters) <= _MOST_NUMBERS
        if function.name.isascii()
        and function.name.isidentifier()
        and all(kind.is_real for kind in function.parameters)
    )


def roles_in(file: CFile) -> Roles:
    score = scorer_of(file)
    if not score:
        found = ", ".join(file.outline.functions) or "none"
        raise file.refuse(
            "there is no function `double score(const State *)` or `double score(const char *text)`. "
            f"Its functions are: {found}. For extra functions in expressions, give a table too, with --data."
        )
    if not score.result.is_number:
        raise file.refuse(f"{score.name} must return a number.")
    return _for_text(file, score) if score.parameters[:1] == (_TEXT,) else _for_statements(file, score)


def _for_text(file: CFile, score: Function) -> Roles:
    rest = list(score.parameters[1:])
    arguments = ["sgec_job->sgec_text"]
    if rest and rest[0].is_number:
        arguments.append("sgec_job->sgec_length")
        del rest[0]
    counts = file.settings.keys() & {"CASE_COUNT", "OBJECTIVE_COUNT"}
    if rest not in ([], [_VALUES]):
        raise file.refuse(f"after the text, {score.name} may take its length, and then `double *values`.")
    if len(counts) != len(rest):
        raise file.refuse(f"`double *values` in {score.name} goes with one of CASE_COUNT and OBJECTIVE_COUNT.")
    return Roles(f"{score.name}({', '.join(arguments + ['sgec_job->sgec_values'] * len(rest))})")


def _for_statements(file: CFile, score: Function) -> Roles:
    state, functions = score.parameters, file.outline.functions
    if len(state) > 1 or (state and (state[0].pointers != 1 or not state[0].written or state[0].name == "void")):
        raise file.refuse(
            f"write `double {score.name}(const State *state)`, or `double {score.name}(const char *text)`."
        )
    if "OBJECTIVE_COUNT" in file.settings:
        raise file.refuse("OBJECTIVE_COUNT is for a function of the text.")
    first = ["sgec_state"] * len(state)

    def numbers_of(function: Function) -> tuple[Type, ...] | None:
        """Return the parameters after the state, if the function takes the state and then only numbers."""
        rest = function.parameters[len(state) :]
        return rest if function.parameters[: len(state)] == state and all(kind.is_number for kind in rest) else None

    def signature(name: str, *more: str) -> str:
        return f"`{name}({', '.join([f'{kind.written} *' for kind in state] + list(more)) or 'void'})`"

    reset, done = functions.get("reset"), functions.get("done")
    case = ["sgec_case"] * ("CASE_COUNT" in file.settings)
    if (reset or case or not state) and (not reset or (rest := numbers_of(reset)) is None or len(rest) != len(case)):
        raise file.refuse(
            f"write {signature('void reset')}; or with CASE_COUNT, {signature('void reset', 'int case_number')}."
        )
    if done and (numbers_of(done) != () or not done.result.is_number):
        raise file.refuse(f"write {signature('bool done')}.")

    primitives = []
    for function in functions.values():
        kinds = numbers_of(function)
        usable = (
            kinds is not None and len(kinds) <= _MOST_NUMBERS and (function.result == VOID or function.result.is_number)
        )
        if kinds is None or not usable or function in (score, reset) or function.name == "main":
            continue
        numbers = [f"{'' if k.is_real else '(long long)'}SGEC_NUMBER({i})" for i, k in enumerate(kinds)]
        whole = tuple(i for i, kind in enumerate(kinds) if not kind.is_real)
        call = f"{function.name}({', '.join(first + numbers)})"
        primitives.append(Instruction(function.name, len(kinds), call, whole, acts=function.result == VOID))
    if not any(primitive.acts for primitive in primitives):
        raise file.refuse(f"there is no action, such as {signature('void move')}.")
    return Roles(
        score=f"{score.name}({''.join(first)})",
        interpreted=True,
        state=state[0].written if state else "",
        reset=f"reset({', '.join(first + case)})" if reset else "",
        done=f"done({''.join(first)})" if done else "0",
        actions=tuple(primitive for primitive in primitives if primitive.acts),
        sensors=tuple(primitive for primitive in primitives if not primitive.acts),
    )
