"""From a program's text to a Python function, `program`, that needs nothing of sgec."""

import ast
import warnings
from itertools import accumulate

from sgec.domains.programs.language import LOOP_CONSTANTS, Language


def parse_program(text: str) -> ast.Module:
    """Raises SyntaxError. Evolved text earns many warnings, such as for unknown escapes, which help nobody."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from None


def write(tree: ast.Module | ast.stmt) -> str:
    """As `ast.unparse`, without its spare brackets round a generator or a tuple."""
    source = ast.unparse(ast.fix_missing_locations(tree)).encode()
    line_starts, spare = starts_of_lines(source), set()
    for node in ast.walk(parse_program(source.decode())):
        match node:
            case (
                ast.Call(_, [ast.GeneratorExp() as inner], [])
                | ast.Return(ast.Tuple([_, _, *_]) as inner)
                | ast.Assign(_, ast.Tuple([_, _, *_]) as inner)
            ):
                start, end = span_of(inner, line_starts)
                if source[start:end].startswith(b"("):
                    spare |= {start, end - 1}
    return bytes(byte for at, byte in enumerate(source) if at not in spare).decode()


def starts_of_lines(source: bytes) -> list[int]:
    return [0, *accumulate(map(len, source.splitlines(keepends=True)))]


def span_of(node: ast.expr | ast.stmt, line_starts: list[int]) -> tuple[int, int]:
    """Return where a node starts and ends in the bytes of its source."""
    assert node.end_lineno and node.end_col_offset
    return line_starts[node.lineno - 1] + node.col_offset, line_starts[node.end_lineno - 1] + node.end_col_offset


def names_in(tree: ast.AST, context: type = ast.expr_context) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def function_body(text: str, language: Language) -> list[ast.stmt]:
    """Return statements that mean the same as the text, and return their result."""
    body = _WithLoopConstants(language).visit(parse_program(text)).body
    if len(body) == 1 and isinstance(body[0], ast.Expr):
        return [ast.Return(body[0].value)]
    if not body or isinstance(body[0], ast.FunctionDef) or isinstance(body[-1], ast.Return):
        return body or [ast.Pass()]
    variables = {*names_in(ast.Module(body, []), ast.Store), *language.inputs, *language.memory}
    if language.outputs and variables.issuperset(language.outputs):
        return body + ast.parse(f"return {', '.join(language.outputs)}").body
    return body


def function_tree(text: str, language: Language) -> ast.Module:
    """Return a module that defines `program`, given the helpers."""
    body = function_body(text, language)
    if all(isinstance(statement, ast.FunctionDef) for statement in body):
        module = ast.Module(body, [])
        last = body[-1]
        assert isinstance(last, ast.FunctionDef)
        if last.name in names_in(module):
            module.body += ast.parse(f"program = {last.name}").body
        else:
            last.name = "program"
    else:
        module = ast.parse(f"def program({', '.join(language.inputs)}): pass")
        (function,) = module.body
        assert isinstance(function, ast.FunctionDef)
        function.body = [ast.Global(list(language.memory)), *body] if language.memory else body
        module.body[:0] = ast.parse("\n".join(f"{name} = 0.0" for name in language.memory)).body
    return ast.fix_missing_locations(module)


def as_function(text: str, language: Language) -> str:
    """Return the source of `program`, after the helpers that it uses."""
    module = function_tree(text, language)
    parts = [*_helpers_for(module, language), *map(write, module.body)]
    if "math" in names_in(parse_program("\n".join(parts))) and "import math" not in parts[0].splitlines():
        parts.insert(0, "import math")
    return "\n\n\n".join(parts) + "\n"


def _helpers_for(module: ast.Module, language: Language) -> list[str]:
    helpers = language.helpers
    definitions = dict(zip(helpers.functions, parse_program(helpers.native_source).body, strict=True))
    used, pending = set(), names_in(module, ast.Load)
    while pending:
        used.add(name := pending.pop())
        if name in definitions:
            pending |= names_in(definitions[name], ast.Load) - used
    imported = {name.partition(".")[0] for name, _ in helpers.aliases}
    if used & {*helpers.foreign, *imported}:
        return [helpers.source.strip()]
    constants = [f"{name} = {_literal(value)}" for name, value in helpers.constants.items() if name in used]
    functions = [write(definition) for name, definition in definitions.items() if name in used]
    return ["\n".join(constants), *functions] if constants else functions


def _literal(value: object) -> str:
    """Like repr, but infinity and NaN read back."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return ast.unparse(ast.Constant(value))  # type: ignore[arg-type]


class _WithLoopConstants(ast.NodeTransformer):
    """Writes out the constants that sgec supplies for PonyGE2's loops."""

    def __init__(self, language: Language) -> None:
        taken = {*language.inputs, *language.helpers.constants}
        self.constants = {name: value for name, value in LOOP_CONSTANTS.items() if name not in taken}

    def visit_Module(self, node: ast.Module) -> ast.AST:
        for name in names_in(node, ast.Store):
            self.constants.pop(name, None)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self.constants[node.id]) if node.id in self.constants else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        name = f"{node.value.id}.{node.attr}" if isinstance(node.value, ast.Name) else ""
        return ast.Constant(self.constants[name]) if name in self.constants else self.generic_visit(node)
