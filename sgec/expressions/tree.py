"""The syntax tree of an expression, and the ways to go through one. None of them recurses, so depth is no limit."""

import threading
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Result = TypeVar("Result")


class Node:
    """An immutable node. Equal trees are the same object, so comparing and hashing take no time.

    `op` is the name of a primitive, whose `spelling` is its name if it was written as a call; or one of these:

        op          written       value           spelling
        number      -2.5, pi      the number      the name, if it has one
        variable    age, x[3]     that text
        text        "red"         the text
        constant    c, c[3]       the index       c or const
        tuned       tune(2.5)     the number
        fit         fit(a)
        call        f(a, b)                       the name of the user's function
        chain       a < b <= c    ("lt", "le")
        ifelse      a if b else c

    `args` are in the order in which they are written.
    """

    __slots__ = ("__weakref__", "_hash", "args", "op", "spelling", "value")
    __match_args__ = ("op", "args", "value", "spelling")
    op: str
    args: tuple["Node", ...]
    value: Any
    spelling: str | None
    _hash: int

    def __new__(cls, op: str, args: Iterable["Node"] = (), value: Any = None, spelling: str | None = None) -> "Node":
        args = tuple(args)
        label = f"{op} {value!r} {spelling}"  # repr tells 1 from 1.0 and True, and 0.0 from -0.0
        key = label, *map(id, args)
        with _LOCK:
            node = _NODES.get(key)
            if node is None:
                node = _NODES[key] = object.__new__(cls)
                for name, field in zip(cls.__match_args__, (op, args, value, spelling), strict=True):
                    object.__setattr__(node, name, field)
                object.__setattr__(node, "_hash", hash((zlib.crc32(label.encode(errors="replace")), *args)))
        return node

    def __hash__(self) -> int:
        """The same in every process, so that the order of a set of nodes cannot change a seeded run."""
        return self._hash

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A node cannot be changed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _assembled, ([(node.op, len(node.args), node.value, node.spelling) for node in bottom_up(self)],)

    def __repr__(self) -> str:
        def shown(node: Node, args: list[str]) -> str:
            return f"{node.op}({', '.join(args if node.value is None else [*args, repr(node.value)])})"

        return fold(self, shown)

    def with_args(self, args: Iterable["Node"]) -> "Node":
        args = tuple(args)
        return self if args == self.args else Node(self.op, args, self.value, self.spelling)


_NODES: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()
_LOCK = threading.RLock()


def _assembled(rows: list[tuple[str, int, Any, str | None]]) -> Node:
    stack: list[Node] = []
    for op, arity, value, spelling in rows:
        start = len(stack) - arity
        stack[start:] = [Node(op, stack[start:], value, spelling)]
    return stack[0]


def number(value: float) -> Node:
    return Node("number", value=value if type(value) in (bool, int) else float(value))


def variable(name: str) -> Node:
    return Node("variable", value=name)


def apply(op: str, *args: Node) -> Node:
    return Node(op, args)


def walk(tree: Node) -> Iterator[Node]:
    """Yield each node before its arguments, from left to right."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.args)


def bottom_up(tree: Node) -> list[Node]:
    """Return each node after its arguments, from left to right."""
    order, pending = [], [tree]
    while pending:
        node = pending.pop()
        order.append(node)
        pending += node.args
    return order[::-1]


def distinct(*trees: Node, known: Container[Node] = ()) -> list[Node]:
    """Return each node after its arguments, and a part that occurs several times only once. Skip `known` parts."""
    done: dict[Node, None] = {}
    pending = list(reversed(trees))
    while pending:
        waiting = [arg for arg in pending[-1].args if arg not in done and arg not in known]
        if waiting:
            pending += reversed(waiting)
        else:
            done[pending.pop()] = None
    return list(done)


def fold(tree: Node, visit: Callable[[Node, list[Result]], Result]) -> Result:
    """Call `visit` on each node with the results for its arguments, from left to right, and return the root's."""
    stack: list[Result] = []
    for node in bottom_up(tree):
        start = len(stack) - len(node.args)
        stack[start:] = [visit(node, stack[start:])]
    return stack[0]


def rewrite(tree: Node, change: Callable[[Node], Node]) -> Node:
    """Replace each node by `change(node)`, after its arguments have been replaced."""
    return fold(tree, lambda node, args: change(node.with_args(args)))


def substitute(tree: Node, meanings: Mapping[str, Node]) -> Node:
    """Replace the variables that `meanings` has."""
    return rewrite(tree, lambda node: meanings.get(node.value, node) if node.op == "variable" else node)


def variables(tree: Node) -> list[str]:
    """Return each variable once, in the order of writing."""
    return list(dict.fromkeys(node.value for node in walk(tree) if node.op == "variable"))


def size(tree: Node) -> int:
    """Count nodes as the evaluator does: -2 is two, fit() is none, and a < b < c has an `and`."""
    total = 0
    for node in walk(tree):
        if node.op == "chain":
            total += 2 * len(node.value) - 1
        elif node.op != "fit":
            total += 2 if is_negative(node) else 1
    return total


def is_negative(node: Node) -> bool:
    """Whether it is a number that is written with a minus."""
    return node.op == "number" and repr(node.value).startswith("-")


def terms(tree: Node) -> list[Node]:
    """Split a sum: a - b + (c + d) gives a, -b and c + d. Anything else is one term."""
    found = []
    while tree.op in ("add", "sub"):
        found.append(tree.args[1] if tree.op == "add" else apply("neg", tree.args[1]))
        tree = tree.args[0]
    return [tree, *reversed(found)]


def sum_of(terms: Sequence[Node]) -> Node:
    """Add terms up, subtracting those that are negated. The sum of none is 0."""
    total = terms[0] if terms else number(0)
    for term in terms[1:]:
        total = apply("sub", total, term.args[0]) if term.op == "neg" else apply("add", total, term)
    return total


def factors(tree: Node) -> list[tuple[Node, int]]:
    """Split a product, from left to right. Each factor comes with 1, or with -1 if it divides."""
    found, pending = [], [(tree, 1)]
    while pending:
        node, power = pending.pop()
        if node.op in ("mul", "div"):
            pending += [(node.args[1], power if node.op == "mul" else -power), (node.args[0], power)]
        else:
            found.append((node, power))
    return found
