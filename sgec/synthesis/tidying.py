"""Rewrites that make a program read better and leave its results as they were."""

import ast
from typing import Any

from sgec.domains.programs.printing import parse_program

# These read their one argument at once, so they need no list.
_READERS = ("sum", "min", "max", "sorted", "list", "set", "join", "prod", "fromkeys")
_OPPOSITES: dict[type, type] = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In}


def tidy(text: str) -> str:
    tree = _Tidying().visit(parse_program(text))
    return ast.unparse(ast.fix_missing_locations(tree))


class _Tidying(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> Any:
        super().generic_visit(node)
        for field in ("body", "orelse"):
            if isinstance(block := getattr(node, field, None), list):
                statements = _tidy_block(block)
                setattr(node, field, statements or ([ast.Pass()] if field == "body" else []))
        return _tidy_node(node)


def _tidy_block(block: list[ast.stmt]) -> list[ast.stmt]:
    statements = [statement for statement in block if not isinstance(statement, ast.Pass)]
    match statements:
        case [*before, ast.Assign([ast.Name(assigned)], value), ast.Return(ast.Name(returned))] if assigned == returned:
            return [*before, ast.Return(value)]
    return statements


def _tidy_node(node: ast.AST) -> Any:
    match node:
        case ast.If(ast.Constant(truth), body, orelse):
            return body if truth else orelse
        case ast.If(test, [ast.Pass()], [_, *_] as orelse):
            return ast.If(_tidy_node(ast.UnaryOp(ast.Not(), test)), orelse, [])
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [operator], right)) if type(operator) in _OPPOSITES:
            return ast.Compare(left, [_OPPOSITES[type(operator)]()], right)
        case ast.Slice(lower, upper, step):
            return ast.Slice(*(None if _is(part, None) else part for part in (lower, upper, step)))
        case ast.comprehension(target, source, conditions):
            return ast.comprehension(target, _unlisted(source), [each for each in conditions if not _is(each, True)], 0)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [ast.ListComp(element, clauses)]) if name in _READERS:
            node.args = [ast.GeneratorExp(element, clauses)]
        case ast.Call(ast.Name("min" | "max" as outer), [first, *rest], []) if rest:
            match first:
                case ast.Call(ast.Name(inner), [_, _, *_] as arguments, []) if inner == outer:
                    node.args = [*arguments, *rest]
    return node


def _is(node: ast.expr | None, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def _unlisted(source: ast.expr) -> ast.expr:
    match source:
        case ast.Call(ast.Name("list"), [ast.Call(ast.Name("range")) as numbers]):
            return numbers
    return source
