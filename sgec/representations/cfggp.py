"""Whigham's CFG-GP: the genotype is the derivation tree. On a grammar of one rule this is standard GP."""

from typing import Any

from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.representations.base import Layout, Representation
from sgec.representations.common import (
    INITIAL_DEPTH,
    MAX_DEPTH,
    MAX_STEPS,
    MIN_INITIAL_DEPTH,
    REAL_MUTATION,
    fit_tree_limits,
    initialisation,
    mutation,
)
from sgec.representations.operators import Operators

OPERATORS = Operators({"subtree_mutation": 1.0, "insertion": 3.0, "deletion": 1.0, "node_replacement": 3.0})
_FOUR_BYTES = 2**16  # the least largest word that makes a genome's words as wide as a derivation's steps


class CfgGp(Representation):
    """The genome is the leftmost derivation."""

    name = "cfggp"
    options = (
        mutation(0.1),
        MAX_DEPTH,
        INITIAL_DEPTH,
        MIN_INITIAL_DEPTH,
        MAX_STEPS,
        initialisation("sensible", "pi-grow"),
        REAL_MUTATION,
        Option("ramped", bool, True, "Start by ramped half-and-half, not by growing every tree to the initial depth."),
        Option("inner_points", float, 0.0, "Share of cuts at inner nodes (Koza's is 0.9); 0 for any node.", high=1),
        *OPERATORS.options(),
    )
    defaults = {"mutation": 0.3}
    paper = {"elites": 0, "max_depth": 15, "ramped": False, **OPERATORS.only("subtree_mutation")}

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        return Layout(
            "representations/cfggp.c.j2", max(_FOUR_BYTES, len(grammar.productions)), {"operators": OPERATORS}
        )

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        OPERATORS.fit(values, given)
        return fit_tree_limits(grammar, values, given)
