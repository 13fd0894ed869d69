"""Dynamic SGE: one list for each rule, as long as it needs to be, with hard limits on a tree's height and size."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sgec.grammar.model import Grammar
from sgec.representations.base import Gene, Layout, Representation
from sgec.representations.common import (
    INITIAL_DEPTH,
    MAX_DEPTH,
    MAX_STEPS,
    MOST_STEPS,
    SUBTREE,
    check_lists,
    fit_tree_limits,
    mutation,
)


class DynamicSge(Representation):
    """The genome is the length of each list, and then the lists."""

    name = "dsge"
    options = (mutation(0.0), SUBTREE, MAX_DEPTH, INITIAL_DEPTH, MAX_STEPS)
    paper = {"subtree": 0.0, "mutation": 0.1}

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        genes = tuple(Gene(rule.name, None, len(rule.productions)) for rule in grammar.rules)
        return Layout("representations/dsge.c.j2", 2 * MOST_STEPS, genes=genes)

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        return fit_tree_limits(grammar, values, given)

    def flatten(self, layout: Layout, genotype: Sequence[Any]) -> list[int]:
        lists = check_lists(layout.genes, genotype)
        return [*map(len, lists), *(value for values in lists for value in values)]

    def unflatten(self, layout: Layout, words: list[int]) -> list[list[int]]:
        bounds = list(accumulate(words[: len(layout.genes)], initial=len(layout.genes)))
        return [words[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
