"""The user's own functions and constants, which evolved programs may use."""

import ast
import math
import os
import traceback
from dataclasses import dataclass, field
from typing import Any

from sgec.domains.programs.values import is_native
from sgec.errors import DataError
from sgec.files import FilePath, read_text

# The syntax that the native reader has no node for, by the word that a message should name.
_FOREIGN_SYNTAX: dict[type, str] = {
    ast.Dict: "{",
    ast.Set: "{",
    ast.DictComp: "{",
    ast.SetComp: "{",
    ast.Lambda: "lambda",
    ast.Try: "try",
    ast.TryStar: "try",
    ast.With: "with",
    ast.ClassDef: "class",
    ast.Import: "import",
    ast.ImportFrom: "import",
    ast.Global: "global",
    ast.Nonlocal: "nonlocal",
    ast.Assert: "assert",
    ast.Raise: "raise",
    ast.Yield: "yield",
    ast.YieldFrom: "yield",
    ast.Await: "await",
    ast.AsyncFunctionDef: "async",
    ast.Match: "match",
    ast.Starred: "*",
    ast.NamedExpr: ":=",
    ast.MatMult: "@",
    ast.AnnAssign: ":",
    ast.JoinedStr: "f'",
}


@dataclass(frozen=True)
class Helpers:
    """A Python file, split into what the machine can run and the rest."""

    source: str = ""
    file: str = "<helpers>"
    native_source: str = ""  # the definitions of `functions`
    functions: tuple[str, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()  # such as ("root", "math.sqrt")
    foreign: tuple[str, ...] = ()  # the names of everything else
    constants: dict[str, Any] = field(default_factory=dict, compare=False)  # as the file leaves them

    @property
    def names(self) -> set[str]:
        return {*self.functions, *self.constants, *self.foreign, *dict(self.aliases)}


NO_HELPERS = Helpers()


def read_helpers(path: FilePath) -> Helpers:
    return parse_helpers(read_text(path), os.fspath(path))


def parse_helpers(source: str, file: str) -> Helpers:
    """The file is run once, here, so that its constants may be worked out in any way."""
    namespace = run_helpers(source, file)
    definitions = {node.lineno: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    native, aliases, constants, foreign = {}, {}, {}, []
    for name, value in namespace.items():
        code = getattr(value, "__code__", None)
        definition = definitions.get(code.co_firstlineno) if code and code.co_filename == file else None
        if name.startswith("__") or (name == "math" and value is math):
            continue
        if definition and definition.name == name and (text := _native_definition(definition)):
            native[name] = text
        elif value is math:
            aliases.update({f"{name}.{each}": f"math.{each}" for each in dir(math)})
        elif getattr(value, "__self__", None) is math:
            aliases[name] = f"math.{value.__name__}"
        elif is_native(value):
            constants[name] = value
        else:
            foreign.append(name)
    native_source = "\n".join(native.values())
    return Helpers(source, file, native_source, tuple(native), tuple(aliases.items()), tuple(foreign), constants)


def run_helpers(source: str, file: str) -> dict[str, Any]:
    """Return the names that the file defines. `math` needs no import."""
    namespace: dict[str, Any] = {"__name__": "helpers", "math": math}
    try:
        exec(compile(source, file, "exec"), namespace)
    except SyntaxError as error:
        raise DataError(f"{file}:{error.lineno}: {error.msg}.") from None
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        raise DataError(f"{file}:{lines[-1] if lines else 1}: {type(error).__name__}: {error}") from None
    return namespace


def foreign_syntax(tree: ast.AST) -> str | None:
    """Return the first word in a tree that the native reader cannot read."""
    for node in ast.walk(tree):
        if type(node) in _FOREIGN_SYNTAX:
            return _FOREIGN_SYNTAX[type(node)]
        if isinstance(node, ast.Constant) and (node.kind or not isinstance(node.value, int | float | str | None)):
            return ast.unparse(node)
        if isinstance(node, ast.keyword) and node.arg is None:
            return "**"
        if isinstance(node, ast.arguments) and (node.vararg or node.kwarg or node.kwonlyargs or node.posonlyargs):
            return "*"
        if isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts):
            return ":"
    return None


def _has_only_ascii_names(tree: ast.AST) -> bool:
    names = (getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "arg", "attr"))
    return all(name.isascii() for name in names if name)


def _native_definition(definition: ast.FunctionDef) -> str | None:
    """Return a function's text without its annotations, unless the reader cannot read it."""
    definition.returns = None
    for parameter in definition.args.args:
        parameter.annotation = None
    plain = _WithoutAnnotations().visit(definition)
    is_readable = not definition.decorator_list and not foreign_syntax(plain) and _has_only_ascii_names(plain)
    return ast.unparse(plain) if is_readable else None


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        return ast.copy_location(ast.Assign([node.target], node.value), node) if node.value else node

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return ast.Pass() if isinstance(node.value, ast.Constant) else node  # a docstring
