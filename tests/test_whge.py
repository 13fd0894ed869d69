"""Weighted hierarchical GE."""

import numpy as np
import pytest
import whge_oracle
from derivation_oracle import height_of, random_grammar, tree_of

import sgec


@pytest.mark.parametrize(
    "grammar", [pytest.param("ant", marks=pytest.mark.native), *map(random_grammar, (1, 2, 5))], ids=range(4)
)
def test_the_mapper_agrees_with_the_oracle(grammar):
    module, rng = sgec.compile(grammar, representation="whge", domain="none"), np.random.default_rng(0)
    rows = [(rng.random(rng.integers(1, 200)) < rng.random()).astype(int) for _ in range(60)]
    for row, derivation in zip(rows, module.derivations(rows, max_steps=100_000), strict=True):
        assert list(derivation) == whge_oracle.derivation_of(module.grammar, row.tolist())


@pytest.mark.native
def test_trees_keep_to_given_limits():
    module = sgec.compile("ant", representation="whge")
    for derivation in module.derivations(module.random(200, seed=1), max_depth=6, max_steps=20):
        assert len(derivation) <= 20 and height_of(tree_of(module.grammar, derivation)) <= 6


def test_crossover_takes_one_stretch_and_mutation_flips_at_its_rate():
    module = sgec.compile("ant", representation="whge")
    zeros = np.zeros((500, 256), int)
    children = module.crossover(zeros, zeros + 1, seed=1)
    assert (np.diff(children, prepend=0) == 1).sum(axis=1).max() == 1 and 0.3 < children.mean() < 0.37
    assert module.mutate(zeros, seed=1, mutation=0.02).mean() == pytest.approx(0.02, rel=0.1)


@pytest.mark.native
def test_bits_are_found_for_a_tree_that_has_some():
    module = sgec.compile("ant", representation="whge")
    small = [steps for steps in module.derivations(module.random(100, seed=1)) if len(steps) < 25]
    assert len(small) > 20 and all(map(np.array_equal, module.derivations(module.encode(small, seed=1)), small))
    with pytest.raises(sgec.DataError, match="no string of bits.* Raise bits"):
        module.encode(["move()\n" * 300])
