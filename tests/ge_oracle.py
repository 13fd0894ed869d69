"""The GE family as its definitions state it: a list of waiting symbols, and a tree."""

from collections import Counter
from itertools import chain, repeat
from math import prod

from sgec.grammar.model import references

MASK = 2**64 - 1


def random_picks(seed):
    """The engine's random stream, as fractions of 2^64."""
    state = (seed ^ (seed >> 30)) * 0xBF58476D1CE4E5B9 & MASK
    state = (state ^ (state >> 27)) * 0x94D049BB133111EB & MASK
    state ^= state >> 31
    while True:
        state = (state + 0xA0761D6478BD642F) & MASK
        product = state * (state ^ 0xE7037ED1A0B428DB)
        yield (product & MASK) ^ (product >> 64)


def read(grammar, genome, variant, *, order="depth", choice="modulo", consumption="lazy", wraps=3, **limits):
    """Return the leftmost derivation, or None, and the number of integers that were read."""
    genome = [int(codon) for codon in genome if codon >= 0]
    if variant == "pige":
        genome, order, consumption = genome[: len(genome) // 2 * 2], "codon", "eager"
    if order == "random" and genome:
        picks = random_picks(genome.pop(0))
    elif order == "random":
        return None, 0
    tape, used, votes = chain.from_iterable(repeat(genome, 1 if variant == "chorus" else 1 + wraps)), 0, Counter()
    sizes = [len(rule.productions) for rule in grammar.rules]

    def codon():
        nonlocal used
        used += 1
        return next(tape)

    def choose(name):
        number, first = list(grammar.by_name).index(name), grammar.first_production[name]
        own = range(first, first + sizes[number])
        if len(own) == 1 and consumption == "lazy":
            return first
        if variant != "chorus":
            return own[codon() // (prod(sizes[:number]) if choice == "bucket" else 1) % len(own)]
        while not any(votes[production] for production in own):
            votes[codon() % sum(sizes)] += 1
        winner = max(own, key=votes.__getitem__)
        votes[winner] -= 1
        return winner

    root = {"name": grammar.start, "depth": 1}
    waiting, steps = [root], 0
    try:
        while waiting:
            if order == "random":
                at = next(picks) * len(waiting) >> 64
            elif order == "breadth":
                at = min(range(len(waiting)), key=lambda at: waiting[at]["depth"])
            else:
                at = codon() % len(waiting) if order == "codon" else 0
            node, steps = waiting[at], steps + 1
            if node["depth"] > limits.get("max_depth", 90) or steps > limits.get("max_steps", 1000):
                return None, used
            node["production"] = choose(node["name"])
            names = references(grammar.productions[node["production"]])
            node["children"] = [{"name": name, "depth": node["depth"] + 1} for name in names]
            if order == "random":  # a pool, whose last member fills the gap
                waiting[at] = waiting[-1]
                waiting[-1:] = node["children"]
            else:
                waiting[at : at + 1] = node["children"]
    except StopIteration:
        return None, used
    return leftmost(root), used


def leftmost(node):
    return [node["production"], *(step for child in node["children"] for step in leftmost(child))]
