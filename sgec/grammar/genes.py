"""The exact length of each gene of a static SGE genotype."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sgec.errors import GrammarError
from sgec.grammar.analysis import children, finishing_order
from sgec.grammar.model import Grammar, references
from sgec.grammar.unroll import MOST_RULES, TooLarge, Unrolled, Unroller

MOST_INTEGERS = 1_048_576
MOST_STEPS = 4 * MOST_INTEGERS


@dataclass(frozen=True)
class Sized:
    unrolled: Unrolled
    lengths: dict[str, int]  # of each gene, in the order of the rules
    longest: int  # derivation, in steps


@lru_cache(maxsize=32)
def try_size_genes(grammar: Grammar, level: int) -> Sized | str:
    """Unroll and size, or say which limit is passed."""
    return _attempt(Unroller(grammar), level)


def size_genes(grammar: Grammar, level: int) -> Sized:
    """Unroll and size, or raise GrammarError that names the highest level that fits."""
    sized = try_size_genes(grammar, level)
    if isinstance(sized, Sized):
        return sized
    unroller = Unroller(grammar)
    ceiling = 1
    while ceiling < min(level, MOST_RULES) and isinstance(_attempt(unroller, ceiling), Sized):
        ceiling *= 2  # from below, as a high level costs more to try
    levels = range(min(level, ceiling))
    fitting = bisect_left(levels, True, ceiling // 2, key=lambda each: isinstance(_attempt(unroller, each), str))
    advice = (
        f"The highest level that fits is {fitting - 1}: use --recursion {fitting - 1}, or"
        if fitting
        else "No level fits: use"
    )
    raise GrammarError(
        f"{grammar.rules[0].position.file}: at recursion level {level} the genotype would need {sized}. "
        f"{advice} --representation dsge."
    )


def _attempt(unroller: Unroller, level: int) -> Sized | str:
    try:
        return _size(unroller.unroll(level))
    except TooLarge as error:
        return str(error)


def _size(unrolled: Unrolled) -> Sized:
    """most(A, X) is [A is X] plus the most, over A's productions, of the sum of most(child, X)."""
    grammar = unrolled.grammar
    order = finishing_order(children(grammar), [grammar.start])
    options = {
        rule.name: [Counter(below) for below in {tuple(sorted(references(p))) for p in rule.productions}]
        for rule in grammar.rules
    }
    too_large = TooLarge(f"over {MOST_INTEGERS:,} integers")

    longest: dict[str, int] = {}  # first, as it is cheap and keeps every count below small
    for name in order:
        longest[name] = 1 + max(sum(n * longest[child] for child, n in option.items()) for option in options[name])
        if longest[name] > MOST_STEPS:
            raise too_large

    column = {name: at for at, name in enumerate(order)}
    most = np.zeros((len(order), len(order)), np.int32)
    for row, name in enumerate(order):
        for option in filter(None, options[name]):
            total = sum(n * most[column[child], :row] for child, n in option.items())
            np.maximum(most[row, :row], total, out=most[row, :row])
        most[row, row] = 1
    lengths = {r.name: int(most[-1, column[r.name]]) for r in grammar.rules if r.name not in unrolled.inlined}
    if sum(lengths.values()) > MOST_INTEGERS:
        raise too_large
    return Sized(unrolled, lengths, longest[grammar.start])
