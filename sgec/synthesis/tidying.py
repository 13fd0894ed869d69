"""Rewrites that make a program read better and nearly always leave its results alone. Callers score them."""

import ast
import copy
from dataclasses import dataclass
from typing import Any, cast

from sgec.domains.programs.printing import names_in, parse_program, write

# These read their one argument at once, so they need no list.
_READERS = ("sum", "min", "max", "sorted", "list", "set", "join", "prod", "fromkeys")
_ITEM = "item"
_OPPOSITES: dict[type, type] = {ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In}


def tidy(text: str) -> str:
    return write(_Tidying().visit(parse_program(text)))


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
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
            node.args = [each for argument in arguments for each in _arguments_of(name, argument)]
        case ast.ListComp(_, [clause]) | ast.GeneratorExp(_, [clause]):
            return _without_index(node, clause)
    return node


def _arguments_of(name: str, node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Name(called), [_, _, *_] as arguments, []) if called == name:
            return arguments
    return [node]


def _without_index(node: ast.expr, clause: ast.comprehension) -> ast.expr:
    """Turn `xs[i] for i in range(len(xs))` into `item for item in xs`, if the index has no other use."""
    match clause.target, clause.iter:
        case ast.Name(index), ast.Call(ast.Name("range"), [ast.Call(ast.Name("len"), [ast.Name() as sequence])]):
            changed = _Replacing(f"{sequence.id}[{index}]", ast.Name(_ITEM, ast.Load())).visit(copy.deepcopy(node))
            changed.generators[0].target, changed.generators[0].iter = ast.Name(_ITEM, ast.Store()), sequence
            if index not in names_in(changed) and _ITEM not in names_in(node):
                return cast(ast.expr, changed)
    return node


@dataclass
class _Replacing(ast.NodeTransformer):
    old: str
    new: ast.expr

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return self.new if ast.unparse(node) == self.old else self.generic_visit(node)


def _is(node: ast.expr | None, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def _unlisted(source: ast.expr) -> ast.expr:
    match source:
        case ast.Call(ast.Name("list"), [ast.Call(ast.Name("range")) as numbers]):
            return numbers
    return source
