"""Weighted hierarchical GE on lists of bits."""

import math
from fractions import Fraction

from sgec.grammar.analysis import heights
from sgec.grammar.model import references


def weight(grammar, name):
    def choices(name, level):
        productions = grammar.by_name[name].productions
        if level == 3:
            return len(productions)
        return sum(sum(choices(child, level + 1) for child in references(p)) or 1 for p in productions)

    def varies(name):
        first, *others = grammar.by_name[name].productions
        return bool(others) or any(map(varies, references(first)))

    return max(math.ceil(math.log2(choices(name, 0))), varies(name))


def split(bits, weights):
    lengths = [len(bits) * each // sum(weights) for each in weights]
    for at in range(len(bits) - sum(lengths)):
        lengths[at] += 1
    return [bits[sum(lengths[:at]) : sum(lengths[: at + 1])] for at in range(len(lengths))]


def derivation_of(grammar, genome):
    least, weights = heights(grammar), {rule.name: weight(grammar, rule.name) for rule in grammar.rules}

    def expand(name, bits):
        productions = grammar.by_name[name].productions
        if len(bits) >= len(productions):
            densities = [Fraction(sum(part), len(part)) for part in split(bits, [1] * len(productions))]
            candidates = [at for at, density in enumerate(densities) if density == max(densities)]
        else:
            candidates = [at for at, p in enumerate(productions) if all(least[n] < least[name] for n in references(p))]
        choice = candidates[sum(bits or genome) % len(candidates)]
        yield grammar.first_production[name] + choice
        children = references(productions[choice])
        claims = [weights[child] for child in children]
        parts = split(bits, claims) if any(claims) and len(bits) >= len(children) else [[]] * len(children)
        for child, part in zip(children, parts, strict=True):
            yield from expand(child, part[:-1] if len(part) == len(bits) else part)

    return list(expand(grammar.start, list(genome)))
