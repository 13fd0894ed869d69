"""PSGE's mapping and learning, in exact fractions."""

from collections import Counter
from fractions import Fraction

from sgec.grammar.analysis import heights
from sgec.grammar.model import references


def derivation_of(grammar, genotype, max_depth):
    """Map a complete genotype. Only productions that fit the depth share the codons."""
    least = heights(grammar)
    codons = {rule.name: iter(values) for rule, values in zip(grammar.rules, genotype, strict=False)}
    probabilities = genotype[len(grammar.rules)]

    def expand(name, height):
        own = enumerate(grammar.by_name[name].productions, grammar.first_production[name])
        fitting = [number for number, production in own if all(least[n] < height for n in references(production))]
        shares = [Fraction(probabilities[number]) for number in fitting]
        shares = shares if any(shares) else [1] * len(fitting)
        point = Fraction(next(codons[name])) * sum(shares)
        chosen = next(number for at, number in enumerate(fitting) if point < sum(shares[: at + 1]))
        yield chosen
        for child in references(grammar.productions[chosen]):
            yield from expand(child, height - 1)

    return list(expand(grammar.start, max_depth))


def equal_probabilities(grammar):
    return [1 / len(rule.productions) for rule in grammar.rules for _ in rule.productions]


def learn(grammar, probabilities, derivation, factor):
    uses, learnt = Counter(map(int, derivation)), []
    for rule in grammar.rules:
        own = range(len(learnt), len(learnt) + len(rule.productions))
        total = sum(uses[number] for number in own)
        moved = [
            min(1, probabilities[n] + factor * uses[n] / total) if uses[n] else probabilities[n] * (1 - factor)
            for n in own
        ]
        learnt += [value / sum(moved) for value in moved]
    return learnt
