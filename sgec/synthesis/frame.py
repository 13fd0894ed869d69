"""PonyGE2's frames. A frame is Python with a mark where the evolved body of a function goes. Above that function are
the helpers, and below it `fitnessTrainingCase`, which gives the errors on a case."""

import ast
import re
from dataclasses import dataclass
from functools import reduce

from sgec.domains.programs.evaluator import Judge
from sgec.domains.programs.helpers import Helpers, parse_helpers
from sgec.domains.programs.printing import names_in, parse_program
from sgec.errors import DataError
from sgec.synthesis.examples import Examples

MARK = "<insertCodeHere>"
_PLACEHOLDER = "__evolved__"
_ERRORS = "fitnessTrainingCase"
_TOLERANCE = 1e-9  # below which the frames count a case as passed


@dataclass(frozen=True)
class Frame:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    helpers: Helpers
    before: str  # the function's own statements, round the mark
    after: str
    judge: Judge | None  # None if the frame's errors are not in the usual form


def parse_frame(text: str, file: str, examples: Examples) -> Frame:
    try:
        module = parse_program(text.replace(MARK, _PLACEHOLDER))
    except SyntaxError as error:
        raise DataError(f"{file}:{error.lineno}: {error.msg}.") from None
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    evolved = next((each for each in functions if _PLACEHOLDER in map(ast.unparse, each.body)), None)
    if evolved is None:
        raise DataError(f"{file}: {MARK} must stand on a line of its own in the body of a function.")
    inputs = tuple(parameter.arg for parameter in evolved.args.args)
    if len(inputs) != len(examples.input_names):
        raise DataError(
            f"{file}:{evolved.lineno}: {evolved.name} takes ({', '.join(inputs)}), "
            f"but the examples are {examples.signature}."
        )
    mark = list(map(ast.unparse, evolved.body)).index(_PLACEHOLDER)
    before, after = evolved.body[:mark], evolved.body[mark + 1 :]
    outputs = _returned_names(after)

    # The machine has its own Levenshtein.distance, so that package need not be installed.
    source = re.sub(r"(?m)^import Levenshtein\s*?$", "", "\n".join(text.split("\n")[: evolved.lineno - 1]))
    # Each case gets its own copy of a global, so that no case depends on those before it.
    shared = [name for statement in before if isinstance(statement, ast.Global) for name in statement.names]
    source += "".join(f"\ninitial_{name} = {name}\ndel {name}" for name in shared)
    opening = [f"{name} = initial_{name}{_copying(source, name, file)}" for name in shared]
    opening += [ast.unparse(statement) for statement in before if not isinstance(statement, ast.Global)]

    below = [each for each in functions if each.lineno > evolved.lineno]
    judge = _judge(below, evolved.name, examples)
    source += "".join(
        f"\n\n{ast.unparse(each)}" for each in below if judge and not names_in(each) & {"inval", "outval"}
    )
    closing = "" if outputs else "".join(f"\n{ast.unparse(statement)}" for statement in after)
    return Frame(inputs, outputs, parse_helpers(source, file), "".join(f"{line}\n" for line in opening), closing, judge)


def _copying(source: str, name: str, file: str) -> str:
    return "[:]" if isinstance(parse_helpers(source, file).constants.get(f"initial_{name}"), list) else ""


def _returned_names(statements: list[ast.stmt]) -> tuple[str, ...]:
    """Return the variables, if the statements are just `return res0, res1`."""
    match statements:
        case [ast.Return(ast.Name(name))]:
            return (name,)
        case [ast.Return(ast.Tuple(items))] if len(items) > 1 and all(isinstance(item, ast.Name) for item in items):
            return tuple(map(ast.unparse, items))
    return ()


def _judge(functions: list[ast.FunctionDef], evolved: str, examples: Examples) -> Judge | None:
    """Rewrite `fitnessTrainingCase(i, o)` to take a result and the case's values, and to return the errors' sum."""
    function = next((each for each in functions if each.name == _ERRORS and len(each.args.args) == 2), None)
    if function is None:
        return None
    given, right = (parameter.arg for parameter in function.args.args)
    columns = {
        right: [f"right_{at}" for at in range(len(examples.output_names))],
        given: [f"given_{at}" for at in range(len(examples.input_names))],
    }
    replacements = {f"{name}[{at}]": each for name in columns for at, each in enumerate(columns[name])}
    replacements[f"{evolved}({', '.join(f'{given}[{at}]' for at in range(len(columns[given])))})"] = "result_"
    _Judging(replacements).visit(function)
    used = names_in(function)
    if evolved in used:
        return None
    function.body[:0] = [
        ast.parse(f"{name} = [{', '.join(columns[name])}]").body[0] for name in columns if name in used
    ]
    needs_inputs = given in used or not used.isdisjoint(columns[given])
    parameters = ["result_", *columns[right], *(columns[given] if needs_inputs else [])]
    function.args.args = [ast.arg(name) for name in parameters]
    listed = ", ".join(parameters)
    return Judge(f"def judge({listed}): return {_ERRORS}({listed})", len(parameters), (_TOLERANCE,))


class _Judging(ast.NodeTransformer):
    def __init__(self, replacements: dict[str, str]) -> None:
        self.replacements = replacements

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Call | ast.Subscript) and (name := self.replacements.get(ast.unparse(node))):
            return ast.Name(name, ast.Load())
        self.generic_visit(node)
        match node:
            case ast.Return(ast.List([_, *_] as errors)):
                return ast.Return(reduce(lambda total, error: ast.BinOp(total, ast.Add(), error), errors))
            case ast.Return(ast.expr() as errors):
                return ast.Return(ast.Call(ast.Name("sum", ast.Load()), [errors], []))
        return node
