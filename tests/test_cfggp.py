from collections import Counter
from functools import cache

import numpy as np
import pytest
from derivation_oracle import height_of, random_grammar, text_of, tree_of
from tag_oracle import nodes, replaced

import sgec
from sgec.representations.cfggp import OPERATORS

WIDE = "<s> ::= f(<s>,<t>,<s>,<t>,<s>,<t>) | -<s> | <t>\n<t> ::= [<s>] | x | y"
ONE_RULE = "<e> ::= (<e>+<e>) | (<e>*<e>) | x"
LIMITS = {"max_depth": 7, "initial_depth": 5, "max_steps": 40}


@cache
def compiled(grammar=WIDE):
    return sgec.compile(grammar, representation="cfggp", domain="none")


def trees_of(module, population, **limits):
    rows = [module.genotype(row) for row in population]
    trees = [tree_of(module.grammar, row) for row in rows]
    assert module.map(population, **limits).tolist() == [text_of(module.grammar, row) for row in rows]
    assert max(map(height_of, trees)) <= limits.get("max_depth", 17)
    assert max(map(len, rows)) <= limits.get("max_steps", 1000)
    return trees


def exchanges(parent, child):
    """The pairs of subtrees whose exchange turns the parent into the child."""
    new = dict(nodes(child))
    return [(old, new[at]) for at, old in nodes(parent) if at in new and replaced(parent, at, new[at]) == child]


def holds(tree, part):
    return any(node == part for _, node in nodes(tree))


@pytest.mark.native
@pytest.mark.parametrize("operator", OPERATORS.weights)
def test_each_mutation_does_what_it_says(operator):
    fits = {
        "subtree_mutation": lambda old, new: height_of(new) <= LIMITS["initial_depth"],
        "insertion": lambda old, new: holds(new, old),
        "deletion": holds,
        "node_replacement": lambda old, new: old[0] != new[0],
    }[operator]
    module = compiled()
    parents = module.random(100, seed=1, **LIMITS)
    children = module.mutate(parents, seed=2, mutation=1, **{operator: 1}, **LIMITS)
    pairs = zip(trees_of(module, parents, **LIMITS), trees_of(module, children, **LIMITS), strict=True)
    changed = [exchanges(parent, child) for parent, child in pairs if parent != child]
    assert len(changed) > 50 and all(any(fits(*pair) for pair in options) for options in changed)


@pytest.mark.native
@pytest.mark.parametrize("inner_points", [0, 0.9])
def test_crossover_takes_one_of_the_fathers_subtrees(inner_points):
    module = compiled()
    parents = module.random(100, seed=1, **LIMITS), module.random(100, seed=2, **LIMITS)
    children = module.crossover(*parents, seed=3, inner_points=inner_points, **LIMITS)
    families = list(zip(*(trees_of(module, rows, **LIMITS) for rows in (*parents, children)), strict=True))
    assert sum(mother != child for mother, _, child in families) > 50
    for mother, father, child in families:
        assert mother == child or any(holds(father, new) for _, new in exchanges(mother, child))


def test_inner_points_is_the_share_of_inner_cuts():
    mothers, fathers = np.tile([0, 2, 2], (4000, 1)), np.tile([1, 2, 2], (4000, 1))
    for inner_points, inner in [(0, 1 / 3), (0.9, 0.9)]:
        children = compiled(ONE_RULE).crossover(mothers, fathers, seed=1, inner_points=inner_points)
        assert np.mean(compiled(ONE_RULE).map(children) == "(x*x)") == pytest.approx(inner**2, abs=0.025)


def test_ramped_half_and_half_fills_each_depth():
    module = compiled(ONE_RULE)
    shapes = Counter((height_of(tree), len(list(nodes(tree)))) for tree in trees_of(module, module.random(500, seed=1)))
    assert max(shapes)[0] == 6 and all(shapes[height, 2**height - 1] > 30 for height in range(2, 7))


@pytest.mark.parametrize("grammar", [WIDE, random_grammar(1)], ids=["wide", "random"])
def test_long_variation_stays_valid(grammar):
    module = compiled(grammar)
    population = module.random(40, seed=0, **LIMITS)
    for seed in range(30):
        population = module.crossover(population, population[::-1], seed=seed, **LIMITS)
        population = module.mutate(population, once=True, seed=seed, **LIMITS)
    assert len(set(trees_of(module, population, **LIMITS))) > 10


@pytest.mark.native
@pytest.mark.parametrize("row", [[], [0], [2], [4], [2, 4, 4], [2, 1], [2, 6], [0] * 1000, [1] * 17 + [2, 4]])
def test_a_row_that_is_no_tree_within_the_limits_is_refused(row):
    with pytest.raises(sgec.DataError):
        compiled().map(np.array([row], int))


def test_a_seed_is_kept_or_refused():
    options = {"seeds": ["--[x]"], "generations": 0, "population": 1}
    assert sgec.evolve(compiled(), len, max_depth=6, **options).phenotype == "--[x]"
    with pytest.raises(sgec.DataError, match="max_depth"):
        sgec.evolve(compiled(), len, max_depth=5, **options)
