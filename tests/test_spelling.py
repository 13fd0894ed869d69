"""Renaming a grammar's rules and respacing its sentences leave a seeded run as it was."""

import ast
import random
import re

import numpy as np
import pytest

import sgec
from sgec.runs import prepare

X = np.random.default_rng(0).uniform(1, 3, (60, 3))
TABLE = {"data": (X, 2 * X[:, 0] * np.sin(X[:, 1]) + X[:, 2] ** 2.5 + np.random.default_rng(1).normal(0, 0.1, 60))}
BITS = (np.arange(32)[:, None] >> np.arange(5)) & 1
TRUTH_TABLE = {"data": (BITS, BITS.sum(axis=1) % 2)}

# Each ~ is a place where blanks mean nothing.
ANT = """
<code> ::= <line> | <code>{::}<line>
<line> ::= if food_ahead~(~)~:{:<line>:}else~:{:<line>:} | <action>
<action> ::= left~(~) | right~(~) | move~(~)
"""
LOGIC = """
<b> ::= (~<b> and ~<b>~) | (~<b> or ~<b>~) | (not ~<b>) | <input>
<input> ::= x[~0~] | x[~1] | x[2~] | x[3] | x[4]
"""
FORMULAS = """
# sgec search <sum>: population=40
# sgec search <law>: pace=0.5
<formula> ::= <sum> | <law>
<sum> ::= c~+~c~*~<term> | <sum>~+~c~*~<term>
<law> ::= c~*~<term>~**~c
<term> ::= <x> | <x>~*~<term> | sin(~<x>~) | (~<x>~/~<x>~)
<x> ::= x0 | x1 | x2
"""


def renamed(grammar, rng):
    """The new names are in another alphabetical order."""
    names = list(dict.fromkeys(re.findall(r"<([\w-]+)>", grammar)))
    new = dict(zip(names, rng.sample([f"r{at}" for at in range(99)], len(names)), strict=True))
    return re.sub(r"<([\w-]+)>", lambda found: f"<{new[found[1]]}>", grammar)


def respaced(grammar, rng):
    return re.sub("~", lambda _: " " * rng.randrange(3), grammar)


def course(grammar, **options):
    result = sgec.run(grammar, seed=3, generations=12, stop_when_solved=False, **options)
    history = [result.history[name].tolist() for name in ("evaluations", "best", "median_fitness", "mean_size")]
    front = [(ast.dump(ast.parse(each.phenotype.strip())), each.fitness, each.size) for each in result.front]
    return history, front, ast.dump(ast.parse(result.phenotype.strip())), result.settings


@pytest.mark.parametrize(
    "grammar, options",
    [(ANT, {}), (LOGIC, TRUTH_TABLE), (FORMULAS, TABLE)],
    ids=["ant", "truth table", "table with constants"],
)
def test_names_and_blanks_change_nothing(grammar, options):
    plain = course(grammar.replace("~", ""), **options)
    for seed in range(2):
        rng = random.Random(seed)
        assert course(respaced(renamed(grammar, rng), rng), **options) == plain


def test_the_default_grammar_may_be_renamed():
    grammar = prepare(**TABLE).module.recipe.source.text
    assert course(renamed(grammar, random.Random(0)), **TABLE) == course(None, **TABLE)
