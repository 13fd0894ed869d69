"""Slow, obvious code for grammars and derivations, to check the generated C against."""

import random

from sgec.grammar.analysis import heights
from sgec.grammar.model import Mark, Ref, references


def random_grammar(seed, rules=4):
    """BNF text with direct and mutual recursion, empty and repeated productions, and rules of one choice."""
    rng = random.Random(seed)
    lines = []
    for rule in range(rules):
        later = [f"<r{other}>" for other in range(rule + 1, rules)]
        anything = [f"<r{other}>" for other in range(rules)]
        productions = [_production(rng, later)]
        productions += [_production(rng, anything) for _ in range(rng.choice([0, 1, 2, 2, 3]))]
        if later:
            productions.append(later[0] + rng.choice("abc"))
        rng.shuffle(productions)
        lines.append(f"<r{rule}> ::= " + " | ".join(productions))
    return "\n".join(lines) + "\n"


def _production(rng, names):
    symbols = [rng.choice(names) if names and rng.random() < 0.5 else rng.choice("abcxy+()") for _ in range(3)]
    return "".join(symbols[: rng.choice([0, 1, 2, 2, 3, 3])]) or '""'


def random_sentences(grammar, count, seed=0, headroom=5):
    """Sentences whose trees are up to `headroom` higher than the lowest."""
    rng, least = random.Random(seed), heights(grammar)

    def expand(name, height):
        fitting = [p for p in grammar.by_name[name].productions if all(least[n] < height for n in references(p))]
        for symbol in rng.choice(fitting):
            yield from expand(symbol.name, height - 1) if isinstance(symbol, Ref) else [symbol]

    return [layout(list(expand(grammar.start, least[grammar.start] + headroom))) for _ in range(count)]


def tree_of(grammar, derivation):
    """Return (production, children), failing unless the derivation is a whole one of the grammar."""
    steps = iter(derivation)

    def expand(name):
        production = int(next(steps))
        assert 0 <= production - grammar.first_production[name] < len(grammar.by_name[name].productions)
        return production, tuple(expand(child) for child in references(grammar.productions[production]))

    tree = expand(grammar.start)
    assert next(steps, None) is None
    return tree


def height_of(tree):
    return 1 + max(map(height_of, tree[1]), default=0)


def symbols_of(grammar, tree):
    children = iter(tree[1])
    for symbol in grammar.productions[tree[0]]:
        yield from symbols_of(grammar, next(children)) if isinstance(symbol, Ref) else [symbol]


def layout(symbols):
    """Join text and marks into a phenotype."""
    if not any(isinstance(symbol, Mark) for symbol in symbols):
        return "".join(symbols)
    lines, level = [[0, ""]], 0
    for symbol in symbols:
        if isinstance(symbol, Mark):
            level = max(0, level + {Mark.INDENT: 1, Mark.DEDENT: -1, Mark.NEWLINE: 0}[symbol])
            lines.append([level, ""])
        else:
            lines[-1][1] += symbol
    return "\n".join("    " * level + text.lstrip(" \t") for level, text in lines if text.strip(" \t"))


def text_of(grammar, derivation):
    return layout(list(symbols_of(grammar, tree_of(grammar, derivation))))
