"""The limits on a tree under which every production can occur."""

from functools import lru_cache
from typing import NamedTuple

from sgec.codegen.tables import tabulate
from sgec.grammar.model import Grammar


class Limits(NamedTuple):
    height: int
    steps: int


@lru_cache(maxsize=32)
def covering_limits(grammar: Grammar) -> Limits:
    """Each production is reached by a shallowest path from the start, with everything beside it as low as it can be."""
    tables = tabulate(grammar)
    start = tables.rules[0]
    height, steps = start.height, start.size
    level = {0: Limits(height, steps)}  # the rules at this depth, with the limits that the path to each needs
    reached, depth = {0}, 0
    while level:
        below: dict[int, Limits] = {}
        for number, path in level.items():
            rule = tables.rules[number]
            for production in tables.productions[rule.first : rule.first + rule.choices]:
                needed = Limits(
                    max(path.height, depth + production.height), path.steps + max(0, production.size - rule.size)
                )
                height, steps = max(height, needed.height), max(steps, needed.steps)
                for child in tables.children[production.children : production.children + production.arity]:
                    if child not in reached:
                        below[child] = min(needed, below.get(child, needed))
        reached.update(below)
        level = below
        depth += 1
    return Limits(height, steps)
