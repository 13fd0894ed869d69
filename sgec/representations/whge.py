"""Weighted hierarchical GE (Bartoli, Castelli and Medvet): each node divides a string of bits among its children."""

import heapq
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sgec.codegen.tables import ProductionRow, Tables, tabulate
from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.representations.base import Layout, Representation
from sgec.representations.common import MAX_DEPTH, MAX_STEPS, MOST_STEPS, fit_tree_limits, mutation

MOST_BITS = 65_536
_WEIGHING_DEPTH = 3
_BITS_PER_CHOICE = 4  # with fewer, the later choices of a rule seldom have the densest slice
_STEPS_PER_BIT = 4  # makes the default max_steps roomy enough that the bits are the limit that binds


class WeightedHierarchicalGe(Representation):
    name = "whge"
    options = (
        mutation(0.01),
        Option("bits", int, 256, "Bits in a genome.", 1, MOST_BITS),
        replace(MAX_DEPTH, default=MOST_BITS),
        MAX_STEPS,
    )
    paper = {"bits": 1024}
    misfit = "no string of bits was found that maps to it. Raise bits, or use another representation."

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        tables, rows = tabulate(grammar), []
        shortest: list[int] = []
        for rule, weight in zip(tables.rules, weights(grammar), strict=True):
            own = range(rule.first, rule.first + rule.choices)
            lowest = [number for number in own if tables.productions[number].height == rule.height]
            smallest = min(lowest, key=lambda number: tables.productions[number].size)
            rows.append((weight, len(shortest), len(lowest), smallest))
            shortest += lowest
        return Layout("representations/whge.c.j2", 1, {"weighted_rules": rows, "shortest": shortest})

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        if "bits" not in given and not values.get("preset"):
            while values["bits"] < MOST_BITS and not _is_enough(grammar, values["bits"]):
                values["bits"] = min(MOST_BITS, 2 * values["bits"])
        if "max_steps" not in given:
            values["max_steps"] = min(MOST_STEPS, max(values["max_steps"], _STEPS_PER_BIT * values["bits"]))
        return fit_tree_limits(grammar, values, given)

    def describe(self, grammar: Grammar, layout: Layout) -> dict[str, Any]:
        return {"weights": {rule.name: weight for rule, weight in zip(grammar.rules, weights(grammar), strict=True)}}


@lru_cache(maxsize=32)
def weights(grammar: Grammar) -> list[int]:
    """Return each rule's claim on bits: the logarithm of the number of choices in the first levels below it."""
    tables = tabulate(grammar)
    counts = [rule.choices for rule in tables.rules]
    for _ in range(_WEIGHING_DEPTH):
        below, counts = counts, [0] * len(counts)
        for production in tables.productions:
            counts[production.rule] += sum(below[child] for child in _children(tables, production)) or 1
    # A rule whose first choice lies deeper than that needs bits too.
    has_choice = [rule.choices > 1 for rule in tables.rules]
    for number in sorted(range(len(counts)), key=lambda number: tables.rules[number].height):
        first = tables.productions[tables.rules[number].first]
        has_choice[number] |= any(has_choice[child] for child in _children(tables, first))
    return [max((count - 1).bit_length(), int(varies)) for count, varies in zip(counts, has_choice, strict=True)]


@lru_cache(maxsize=64)
def _is_enough(grammar: Grammar, bits: int) -> bool:
    """Tell whether each rule can get enough bits to take any of its choices."""
    tables, weight = tabulate(grammar), weights(grammar)
    waiting, settled = [(-bits, 0)], set()  # the rule with the most bits comes first
    while waiting:
        negated, number = heapq.heappop(waiting)
        if number in settled:
            continue
        settled.add(number)
        rule, own = tables.rules[number], -negated
        if rule.choices > 1 and own < _BITS_PER_CHOICE * rule.choices:
            return False
        for production in tables.productions[rule.first : rule.first + rule.choices]:
            children = _children(tables, production)
            total = max(1, sum(weight[child] for child in children))
            for child in children:
                heapq.heappush(waiting, (-min(own - 1, own * weight[child] // total), child))
    return True


def _children(tables: Tables, production: ProductionRow) -> list[int]:
    return tables.children[production.children : production.children + production.arity]
