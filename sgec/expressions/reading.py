"""From text to a tree. Python's own parser reads it, so it means what it means to Python."""

import ast
import unicodedata
import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache, reduce

from sgec.errors import DataError
from sgec.expressions import primitives
from sgec.expressions.primitives import FIT, NUMBERS, PLACEHOLDERS, TABLES, TUNED
from sgec.expressions.tree import Node, apply, number, variable

_QUOTED = 80  # characters of a text in a message
_SHALLOW = 400  # characters, too few to open the 200 brackets that Python allows


def _syntax_of(primitive: primitives.Primitive) -> type:
    """Return the class that Python's parser has for an operator."""
    example = f"a {primitive.symbol} b" if primitive.arity == 2 else f"{primitive.symbol} a"
    node = ast.parse(example, mode="eval").body
    assert isinstance(node, ast.Compare | ast.BinOp | ast.UnaryOp | ast.BoolOp)
    return type(node.ops[0] if isinstance(node, ast.Compare) else node.op)


_OPERATORS = {_syntax_of(row): row.name for row in primitives.OPERATORS if row.symbol and row.name != "pdiv"}


def read(text: str, columns: Iterable[str] = (), functions: Iterable[str] = ()) -> Node:
    """Return the tree of an expression, or raise DataError.

    A name in `columns` is a variable, even if it is c or pi. `functions` are the names of the user's own.
    """
    # Only these can be misread. Python folds a name such as µ, which must be found again as it was written.
    special = [name for name in columns if name in NUMBERS or name in PLACEHOLDERS or not name.isascii()]
    return _read(text, frozenset(special), frozenset(functions))


@lru_cache(maxsize=4096)
def _read(text: str, columns: frozenset[str], functions: frozenset[str]) -> Node:
    if not (parsed := parse_python(text)):
        too_deep = ", or is too deep for Python to read" if len(text) > _SHALLOW else ""
        raise DataError(f"{text[:_QUOTED]!r} is not a Python expression{too_deep}.")
    root = parsed.body
    order = [(root, _operands(root))]
    for _, operands in order:
        order += [(operand, _operands(operand)) for operand in operands]
    reader, nodes = _Reader(columns, functions), dict[ast.expr, Node]()
    for syntax, operands in reversed(order):
        node = reader.node(syntax, [nodes[operand] for operand in operands])
        if node is None:
            written = ast.get_source_segment(text.strip(), syntax) or ""
            raise DataError(f"A formula cannot use {written[:_QUOTED]!r}.")
        nodes[syntax] = node
    return nodes[root]


def parse_python(text: str) -> ast.Expression | None:
    """Return the syntax of an expression, or None if Python cannot read it as one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _operands(syntax: ast.expr) -> list[ast.expr]:
    match syntax:
        case ast.BinOp(ast.BinOp(left, ast.BitOr(), ast.Name("_div_")), ast.BitOr(), right) | ast.BinOp(left, _, right):
            return [left, right]
        case ast.UnaryOp(_, operand):
            return [operand]
        case ast.Call(_, operands) | ast.BoolOp(_, operands):
            return operands
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.IfExp(condition, chosen, other):
            return [chosen, condition, other]
    return []


def _dotted(syntax: ast.expr) -> str:
    """Return a name such as np.sin, or "" for anything else."""
    match syntax:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(owner), name):
            return f"{owner}.{name}"
    return ""


def _whole(syntax: ast.expr) -> int | None:
    match syntax:
        case ast.Constant(int(index)):
            return int(index)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(index))):
            return -index
    return None


class _Reader:
    def __init__(self, columns: Collection[str], functions: Collection[str]) -> None:
        self.columns = {unicodedata.normalize("NFKC", name): name for name in columns}
        self.functions = functions

    def node(self, syntax: ast.expr, args: list[Node]) -> Node | None:
        """Return the node for a piece of Python's syntax, or None if formulas have no such thing."""
        match syntax:
            case ast.BinOp(ast.BinOp(_, ast.BitOr(), ast.Name("_div_")), ast.BitOr(), _):
                return Node("pdiv", args)
            case ast.UnaryOp(ast.USub(), ast.Constant(value)) if type(value) is float or (type(value) is int and value):
                return number(-args[0].value)
            case ast.BinOp(op=op) | ast.UnaryOp(op=op) if type(op) in _OPERATORS:
                return Node(_OPERATORS[type(op)], args)
            case ast.Name() | ast.Attribute() if name := _dotted(syntax):
                return self.named(name)
            case ast.Constant(int() | float() as value):
                return number(value)
            case ast.Constant(str(text)):
                return Node("text", value=text)
            case ast.Call(function, _, []):
                return self.called(_dotted(function), args)
            case ast.Subscript(owner, index):
                return self.indexed(_dotted(owner), index)
            case ast.Compare(ops=ops) if all(type(op) in _OPERATORS for op in ops):
                names = tuple(_OPERATORS[type(op)] for op in ops)
                return Node(names[0], args) if len(names) == 1 else Node("chain", args, names)
            case ast.BoolOp(op):
                return reduce(lambda left, right: apply(_OPERATORS[type(op)], left, right), args)
            case ast.IfExp():
                return Node("ifelse", args)
        return None

    def named(self, name: str) -> Node:
        column, dot, form = name.partition(".")
        if name in NUMBERS and name not in self.columns:
            return Node("number", value=NUMBERS[name], spelling=name)
        if name in PLACEHOLDERS and name not in self.columns:
            return Node("constant", spelling=name)
        return variable(self.columns.get(column, column) + dot + form)

    def called(self, name: str, args: list[Node]) -> Node | None:
        if name in self.functions:
            return Node("call", args, spelling=name)
        if name == FIT and len(args) == 1:
            return Node("fit", args)
        if name == TUNED:
            match args:
                case [Node("number", value=value)] | [Node("pos", (Node("number", value=value),))]:
                    return Node("tuned", value=float(value))
                case [Node("neg", (Node("number", value=value),))]:
                    return Node("tuned", value=-float(value))
        primitive = primitives.called(name)
        return Node(primitive.name, args, spelling=name) if primitive and primitive.arity == len(args) else None

    def indexed(self, owner: str, index: ast.expr) -> Node | None:
        rows = ""
        match index:
            case ast.Tuple([ast.Slice(None, None, None), column]):
                rows, index = ":, ", column
        position = _whole(index)
        if position is not None and owner in TABLES:
            return variable(f"{owner}[{rows}{position}]")
        if position is not None and position >= 0 and owner == "c" and not rows:
            return Node("constant", value=position, spelling="c")
        return None
