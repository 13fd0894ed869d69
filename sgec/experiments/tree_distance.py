"""Tree edit distance between derivations: the fewest nodes to insert, delete or relabel."""

from collections.abc import Sequence
from typing import NamedTuple

from apted import APTED, Config

from sgec.errors import SettingsError
from sgec.grammar.model import Grammar, references

MOST_NODES = 2000  # the time for one pair grows with the product of their sizes, or faster


class Tree(NamedTuple):
    name: int  # the same for productions that read the same
    children: tuple["Tree", ...]
    size: int
    key: int  # the same for equal trees of one forest


class _UnitCosts(Config):
    def cost_key(self, node: Tree) -> int:
        return node.name


class Forest:
    """Makes one grammar's derivations into trees, with a node for each production, and measures between them."""

    def __init__(self, grammar: Grammar) -> None:
        written = [(rule.name, production) for rule in grammar.rules for production in rule.productions]
        names = {each: number for number, each in enumerate(written)}
        self._productions = [(names[each], len(references(each[1]))) for each in written]
        self._keys: dict[tuple[int, ...], int] = {}
        self._distances: dict[tuple[int, int], int] = {}

    def tree(self, derivation: Sequence[int]) -> Tree:
        stack: list[Tree] = []
        for step in reversed(derivation):
            name, arity = self._productions[step]
            children = tuple(stack.pop() for _ in range(arity))
            key = self._keys.setdefault((name, *(child.key for child in children)), len(self._keys))
            stack.append(Tree(name, children, 1 + sum(child.size for child in children), key))
        return stack[0]

    def distance(self, first: Tree, second: Tree) -> int:
        # Some best edit leaves equal roots alone, and equal subtrees at either end: so go down to where they differ.
        while first.name == second.name:
            pairs = [pair for pair in zip(first.children, second.children, strict=True) if pair[0].key != pair[1].key]
            if not pairs:
                return 0
            if len(pairs) > 1:
                break
            first, second = pairs[0]
        if (first.key, second.key) not in self._distances:
            self._distances[first.key, second.key] = _edits(first, second)
        return self._distances[first.key, second.key]


def _edits(first: Tree, second: Tree) -> int:
    fault = f"large to compare: the limit is {MOST_NODES:,}"
    if min(first.size, second.size) <= MOST_NODES:
        try:
            return APTED(first, second, _UnitCosts()).compute_edit_distance()
        except RecursionError:
            fault = "deep to compare"
    sizes = f"{first.size:,} and {second.size:,}"
    raise SettingsError(f"Trees of {sizes} nodes are too {fault}. Lower recursion, max_depth or max_steps.")
