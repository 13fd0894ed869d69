"""Dynamic SGE: one list for each rule, as long as it needs to be, with hard limits on a tree's height and size."""

from collections.abc import Sequence
from typing import Any

from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.representations.base import Gene, Layout, Representation
from sgec.representations.common import (
    INITIAL_DEPTH,
    MAX_DEPTH,
    MAX_STEPS,
    MIN_INITIAL_DEPTH,
    REAL_MUTATION,
    SUBTREE,
    fit_tree_limits,
    initialisation,
    mutation,
)
from sgec.representations.lists import ONE, check_count, integer_list, join_lists, rate_lists, rate_words, split_lists

FIRST_ADAPTIVE_RATE = 0.1

# The settings that its probabilistic variants have too.
SHARED = (
    MAX_DEPTH,
    INITIAL_DEPTH,
    MIN_INITIAL_DEPTH,
    initialisation("grow", "pi-grow"),
    REAL_MUTATION,
    Option("adaptive_mutation", bool, False, "Each individual evolves a mutation rate for each rule."),
    Option("rate_mutation", float, 1.0, "Probability that each of those rates moves in a child.", high=1),
    Option("rate_step", float, 0.0025, "Standard deviation of such a move.", high=1),
)


class DynamicSge(Representation):
    """The genotype is a list for each rule. Under adaptive mutation, one more list has the rules' rates."""

    name = "dsge"
    options: tuple[Option, ...] = (mutation(0.0), SUBTREE, MAX_STEPS, *SHARED)
    paper = {"subtree": 0.0, "mutation": 0.1}
    template = "representations/dsge.c.j2"
    probabilities: str | None = None  # the part of the template that changes them, in a variant that has them

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        genes = tuple(Gene(rule.name, None, len(rule.productions)) for rule in grammar.rules)
        return Layout(self.template, ONE, {"probabilities": self.probabilities}, genes)

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        if values["adaptive_mutation"] and "mutation" not in given:
            values["mutation"] = FIRST_ADAPTIVE_RATE
        return fit_tree_limits(grammar, values, given)

    def flatten(self, layout: Layout, genotype: Sequence[Any]) -> list[int]:
        genes = layout.genes
        check_count(genes, genotype, more=1)
        return join_lists(list(map(integer_list, genes, genotype))) + rate_words(genes, genotype[len(genes) :])

    def unflatten(self, layout: Layout, words: list[int]) -> list[Any]:
        lists, rates = split_lists(layout.genes, words)
        return [*lists, *rate_lists(rates)]
