import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner
from tag_oracle import read_genome, size_of, subtrees

import sgec
from sgec.cli import cli
from sgec.experiments.schema import Schema, schema, selection_chances

SMALL = {"target_depth": 5, "target_leaves": 12, "population": 100, "generations": 6}


def test_a_match_has_the_schemas_trees_at_its_addresses():
    module = sgec.compile("lid", representation="tag3p", domain="none")
    genotypes = [module.genotype(row) for row in module.random(200, seed=1, min_size=3, initial_size=12)]
    trees = [read_genome(module.grammar, genotype) for genotype in genotypes]
    for genotype in genotypes[:5]:
        followed = Schema(module.grammar, genotype, 3)
        fixed = {path: tree[0] for path, tree in subtrees(read_genome(module.grammar, followed.genotype))}
        expected = [
            size_of(tree) * (fixed.items() <= {path: node[0] for path, node in subtrees(tree)}.items())
            for tree in trees
        ]
        assert len(fixed) == 3 and followed.size_if_matched(genotype)
        assert list(map(followed.size_if_matched, genotypes)) == expected


def test_a_tournaments_chances_are_those_of_every_draw():
    errors = np.array([2, 1, np.inf, 2, 5.0])
    wins = Counter(min(draw, key=errors.__getitem__) for draw in product(range(5), repeat=3))
    chances = selection_chances(errors, {"selection": "tournament", "tournament": 3})
    assert chances == pytest.approx([wins[at] / 125 for at in range(5)])


def totals(**options):
    rows = [row for seed in range(12) for row in schema("lid", seed=seed, **SMALL, **options)[1:]]
    return [sum(row[name] for row in rows) for name in ("count", "bound")]


@pytest.mark.parametrize("selection", ["tournament", "proportionate"])
def test_the_bound_is_exact_under_selection_alone(selection):
    count, bound = totals(selection=selection, order=2, crossover=0, mutation=0)
    assert bound > 1000 and count == pytest.approx(bound, abs=3 * bound**0.5)


@pytest.mark.parametrize("rates", [{}, {"crossover": 0.5, "mutation": 1}, {"max_size": 6}])
def test_the_bound_holds_under_variation(rates):
    count, bound = totals(order=2, **rates)
    assert 500 < bound < count < 2 * bound


def test_the_command_follows_a_given_program(tmp_path):
    words = ["analyze", "schema", "lid", "--schema", "JJXXX", "--generations", "2", "--seed", "1", "--json"]
    done = CliRunner().invoke(cli, [*words, "--plot", str(tmp_path / "schema.png")], catch_exceptions=False)
    rows = json.loads(done.stdout)
    assert [(row["schema"], row["order"], row["generation"]) for row in rows] == [("JJXXX", 3, at) for at in range(3)]
    assert rows[0]["bound"] is None and rows[0]["count"] > 0 and (tmp_path / "schema.png").stat().st_size
