"""Grammatical evolution and its variants. They differ in which symbol is next and in how a codon chooses."""

import math
from dataclasses import dataclass, replace
from typing import Any

from sgec.codegen.tables import tabulate
from sgec.errors import SettingsError
from sgec.grammar.model import Grammar
from sgec.options import Option
from sgec.representations.base import Layout, Representation
from sgec.representations.common import (
    INITIAL_DEPTH,
    MAX_DEPTH,
    MAX_STEPS,
    MIN_INITIAL_DEPTH,
    MOST_STEPS,
    REAL_MUTATION,
    fit_tree_limits,
    initialisation,
    mutation,
)

CODON_LIMIT = 2**31
MOST_CODONS = 4 * MOST_STEPS
RANDOM_CODONS = 128
MOST_MOVES = 2048  # in a table that stays in the cache
# Buckets start again from 1 before their product passes this, so a random codon favours no choice by more than 1%.
BUCKET_LIMIT = 2**24


def _word(name: str, choices: tuple[str, ...], help: str) -> Option:
    return Option(name, str, choices[0], help, choices=choices)


CHOICE = _word("choice", ("modulo", "bucket"), "How a codon chooses a production.")
ORDER = _word("order", ("depth", "breadth", "random"), "Which waiting symbol is expanded next.")
CONSUMPTION = _word("consumption", ("lazy", "eager"), "Whether a rule of one choice reads a codon: only if eager.")
WRAPS = Option("wraps", int, 3, "Times that mapping may go back to the first codon.", high=MOST_STEPS)
TAIL = Option("tail", float, 0.5, "Random codons after those that a new genome uses, as a share of them.", high=1000)
SHARED = (
    mutation(0.01),
    Option("flips", float, 0.0, "Mean codons flipped in a child, in place of the mutation rate; 0 for that rate."),
    REAL_MUTATION,
    Option("codons", int, 0, "Codons in a new genome; 0 for those of its tree and a tail.", high=MOST_CODONS),
    Option("max_codons", int, 4000, "Most codons in a genome. A longer child loses its end.", 1, MOST_CODONS),
    Option("codon_size", int, CODON_LIMIT, "Codons are below this.", 2, CODON_LIMIT),
    initialisation("sensible", "deep", "random", "pi-grow"),
    MIN_INITIAL_DEPTH,
    Option("min_ramp_depth", int, 1, "Lowest of the ramped limits on a first tree's height.", 1, MOST_STEPS),
    replace(INITIAL_DEPTH, default=8),
    replace(MAX_DEPTH, default=90),
    MAX_STEPS,
    _word("cut", ("separate", "same"), "Whether crossover cuts its parents at separate points or at the same one."),
    _word("within", ("used", "all"), "The codons among which crossover cuts and mutation flips."),
    _word("too_deep", ("invalid", "redraw"), "What becomes of a child that passes max_depth."),
)

# The SGE paper's GE. It bounds a tree by wrapping alone, and does not give the depth of the first trees.
PAPER = {
    "mutation": 0.02,
    "codons": 128,
    "wraps": 3,
    "initial_depth": 10,
    "max_depth": 10_000,
    "max_steps": 10_000,
    "cut": "same",
    "within": "all",
}


@dataclass(frozen=True)
class Digit:
    """The part of a codon that makes a choice: codon // unit % base."""

    unit: int
    base: int

    @property
    def span(self) -> int:
        return self.unit * self.base

    @property
    def reciprocal(self) -> int:
        """2^64 / span, rounded up: with it, C reads the digit by two multiplications."""
        return -(-(2**64) // self.span) % 2**64


class GrammaticalEvolution(Representation):
    name = "ge"
    options: tuple[Option, ...] = (*SHARED, TAIL, WRAPS, CONSUMPTION, CHOICE, ORDER)
    paper = PAPER
    misfit = "too deep or too long for the genotype. Raise max_depth, max_steps or max_codons."

    def digits(self, grammar: Grammar) -> dict[str, list[Digit]]:
        """Return the digit that each rule reads, for each value of `choice`."""
        bases = [len(rule.productions) for rule in grammar.rules]
        buckets, unit = [], 1
        for base in bases:
            buckets.append(Digit(unit if unit * base <= BUCKET_LIMIT else 1, base))
            unit = buckets[-1].span
        return {"modulo": [Digit(1, base) for base in bases], "bucket": buckets}

    def period(self, grammar: Grammar) -> int:
        """Return after how many values the modulo rule repeats for every rule, or 0 if that is too many to tabulate."""
        period = math.lcm(*(len(rule.productions) for rule in grammar.rules))
        return period if period * len(grammar.rules) <= MOST_MOVES else 0

    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        context = {"digits": self.digits(grammar), "period": self.period(grammar)}
        return Layout("representations/ge.c.j2", CODON_LIMIT - 1, context)

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        values = fit_tree_limits(grammar, values, given)
        if "mutation" in given and "flips" not in given:
            values["flips"] = 0.0  # or a preset's would overrule the rate
        if values["initialisation"] == "random" and values["min_initial_depth"] > 1:
            raise SettingsError("Random codons make trees of any height, so they cannot keep to min_initial_depth.")
        span = max(digit.span for digit in self.digits(grammar)[values.get("choice", "modulo")])
        if values["codon_size"] < span:
            raise SettingsError(f"codon_size is {values['codon_size']:,}, but the grammar's choices need {span:,}.")
        if values["initialisation"] == "random":
            values["codons"] = values["codons"] or min(RANDOM_CODONS, values["max_codons"])
        if "max_codons" not in given:
            values["max_codons"] = max(values["max_codons"], values["codons"], 4 * values["max_steps"])
        for least, what in [(values["codons"], "codons is"), (tabulate(grammar).rules[0].size, "a sentence may need")]:
            if values["max_codons"] < least:
                raise SettingsError(f"max_codons is {values['max_codons']:,}, but {what} {least:,}.")
        return values


class PositionIndependentGe(GrammaticalEvolution):
    """πGE: a codon is a pair of integers, which choose a waiting symbol and then its production."""

    name = "pige"
    options = (*SHARED, TAIL, WRAPS, CHOICE)


class Chorus(GrammaticalEvolution):
    """A codon votes for one production of the whole grammar, wherever it stands. There is no wrapping."""

    name = "chorus"
    options = (*SHARED, replace(TAIL, default=4.0), CONSUMPTION)

    def digits(self, grammar: Grammar) -> dict[str, list[Digit]]:
        return {"modulo": [Digit(1, len(grammar.productions))]}

    def period(self, grammar: Grammar) -> int:
        return 0
