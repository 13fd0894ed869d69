"""The locality analysis, and its tree edit distance."""

import json
import pickle
import subprocess
import sys
from functools import cache

import pytest
from derivation_oracle import random_grammar

import sgec
from sgec.errors import SettingsError
from sgec.experiments.locality import prepare
from sgec.experiments.tree_distance import Forest
from sgec.grammar.reader import read_grammar
from sgec.representations import REPRESENTATIONS

SUMS = "<e> ::= (<e><o><e>) | <v>\n<o> ::= + | - | *\n<v> ::= x | y\n"
PAIRS = "<s> ::= <v><v>\n<v> ::= a | b | c | d\n"


@cache
def edits(first, second):
    """The recurrence that defines the distance between two forests."""
    if not first or not second:
        return sum(tree.size for tree in first + second)
    a, b = first[-1], second[-1]
    return min(
        1 + edits(first[:-1] + a.children, second),
        1 + edits(first, second[:-1] + b.children),
        (a.name != b.name) + edits(a.children, b.children) + edits(first[:-1], second[:-1]),
    )


@pytest.mark.parametrize("grammar", [SUMS, random_grammar(1, 4)], ids=["sums", "random"])
def test_distance_agrees_with_its_definition(grammar):
    module, settings = sgec.compile(grammar, representation="ge", domain="none"), {"max_steps": 25, "seed": 1}
    parents = module.random(150, **settings)
    children = module.mutate(parents, once=True, **settings)
    forest, found = Forest(module.grammar), set()
    for others in (children, parents[::-1]):
        for pair in zip(*(module.derivations(rows, **settings) for rows in (parents, others)), strict=True):
            if pair[1] is not None:
                first, second = (forest.tree(steps.tolist()) for steps in pair)
                found.add(forest.distance(first, second))
                assert forest.distance(first, second) == edits((first,), (second,))
    assert len(found) > 10


def test_deep_trees_are_compared_and_huge_ones_refused():
    forest = Forest(read_grammar("<s> ::= a<s> | b<s> | c\n"))
    assert forest.distance(forest.tree([0] * 600 + [2]), forest.tree([1, 2])) == 600
    with pytest.raises(SettingsError, match="too deep"):
        forest.distance(forest.tree([0] * 50_000 + [2]), forest.tree([1, 2]))
    with pytest.raises(SettingsError, match="too large"):
        forest.distance(forest.tree([0] * 3000 + [2]), forest.tree([1] * 3000 + [2]))


def test_shares_that_can_be_worked_out():
    rows = sgec.locality(PAIRS, preset="paper", codons=8, samples=4000, walk=2, seed=1)
    found = {(row["representation"], row["operator"], row["moves"]): row for row in rows}
    assert len(found) == 6 and {row["invalid"] for row in rows} == {0} and {row["parent_size"] for row in rows} == {3}
    # SGE changes one letter for certain, and a second mutation undoes it 1 time in 6.
    assert (found["sge", "mutation", 1]["redundancy"], found["sge", "mutation", 1]["mean"]) == (0, 1)
    assert found["sge", "mutation", 2]["redundancy"] == pytest.approx(1 / 6, abs=0.02)
    assert found["sge", "crossover", 1]["redundancy"] == 1  # both letters are in one gene
    # GE reads 2 codons of 8, and a new codon gives a new letter 3 times in 4.
    assert found["ge", "mutation", 1]["redundancy"] == pytest.approx(1 - 2 / 8 * 3 / 4, abs=0.02)
    # Only 1 cut in 8 mixes the parents, and the child is new if both letters differ.
    assert found["ge", "crossover", 1]["redundancy"] == pytest.approx(1 - 1 / 8 * (3 / 4) ** 2, abs=0.015)
    assert set(found["ge", "crossover", 1]["parent_distances"]) == {2}


def test_two_derivations_of_one_text_are_one_phenotype(tmp_path):
    rows = sgec.locality("<s> ::= <a> | x\n<a> ::= x\n", representation="ge", samples=20, plot=tmp_path / "a.svg")
    assert {(row["redundancy"], row["mean"]) for row in rows} == {(1, None)}


def test_every_representation_with_a_seed():
    work = prepare(SUMS, representation=REPRESENTATIONS, recursion=3, initial_depth=4, samples=20, walk=3, seed=5)
    rows = work()
    assert [row["moves"] for row in rows] == [1, 2, 3, 1] * len(REPRESENTATIONS)
    assert rows == pickle.loads(pickle.dumps(work))()
    for row in rows:
        assert row["invalid"] + row["redundancy"] + len(row["distances"]) / 20 == pytest.approx(1)


def test_parents_are_valid_though_random_codons_often_are_not():
    options = {"initialisation": "random", "codons": 6, "wraps": 0, "samples": 50, "seed": 1}
    first = sgec.locality(SUMS, representation="ge", **options)[0]
    assert first["samples"] == 50 and 0 < first["invalid"] < 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"representation": "sge", "wraps": 1}, "wraps is a setting of ge, pige only"),
        ({"representation": "ge,pig"}, "pige"),
        ({"representation": "ge", "recursion": 2}, "static SGE"),
        ({"sample": 5}, "samples"),
        ({"plot": "picture.txt"}, "must end in"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(SettingsError, match=message):
        sgec.locality(SUMS, **options)


def test_command(tmp_path):
    (tmp_path / "pairs.bnf").write_text(PAIRS)
    command = [sys.executable, "-m", "sgec", "analyze", "locality", "pairs.bnf", "--samples", "30", "--seed", "2"]
    done = subprocess.run([*command, "--json", "--plot", "a.png"], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(done.stdout) == sgec.locality(PAIRS, samples=30, seed=2)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "redundancy" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
