"""The locality analysis, and its tree edit distance."""

import json
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from derivation_oracle import random_grammar

import sgec
from sgec.errors import SettingsError
from sgec.experiments.locality import prepare
from sgec.experiments.tree_distance import TreeDistance
from sgec.grammar.model import references
from sgec.grammar.reader import read_grammar
from sgec.representations import REPRESENTATIONS

SUMS = "<e> ::= (<e><o><e>) | <v>\n<o> ::= + | - | *\n<v> ::= x | y\n"
PAIRS = "<s> ::= <v><v>\n<v> ::= a | b | c | d\n"


def tree(grammar, steps):
    """Return the next subtree of an iterator over a derivation, as (name, children)."""
    step = next(steps)
    rule = max((first, name) for name, first in grammar.first_production.items() if first <= step)[1]
    production = grammar.productions[step]
    return (rule, production), tuple(tree(grammar, steps) for _ in references(production))


@cache
def edits(first, second):
    """The recurrence that defines the distance between two forests."""
    if not first or not second:
        return sum(1 + edits(children, ()) for _, children in first + second)
    (a, a_children), (b, b_children) = first[-1], second[-1]
    return min(
        1 + edits(first[:-1] + a_children, second),
        1 + edits(first, second[:-1] + b_children),
        (a != b) + edits(a_children, b_children) + edits(first[:-1], second[:-1]),
    )


@pytest.mark.native
@pytest.mark.parametrize("grammar", [SUMS, random_grammar(1, 4)], ids=["sums", "random"])
def test_distance_agrees_with_its_definition(grammar):
    module, settings = sgec.compile(grammar, representation="ge", domain="none"), {"max_steps": 25, "seed": 1}
    parents = module.random(150, **settings)
    children = module.mutate(parents, once=True, **settings)
    between, found = TreeDistance(module.grammar), set()
    for others in (children, parents[::-1]):
        for pair in zip(*(module.derivations(rows, **settings) for rows in (parents, others)), strict=True):
            if pair[1] is not None:
                found.add(between(*pair))
                assert between(*pair) == edits(*((tree(module.grammar, iter(steps)),) for steps in pair))
    assert len(found) > 10


def test_long_lists_are_compared_and_huge_trees_refused():
    between = TreeDistance(read_grammar("<s> ::= <s><v> | <v><s> | c\n<v> ::= a | b\n"))
    assert between(np.array([1, 3] * 50_000 + [2]), np.array([2])) == 100_000
    for shape in (lambda v: [0] * 1000 + [2] + [v] * 1000, lambda v: [1, v] * 1000 + [2]):
        assert between(np.array(shape(3)), np.array(shape(4))) == 1000
    with pytest.raises(SettingsError, match="too large"):
        between(np.array([1, 3] * 3000 + [2]), np.array([1, 4] * 3000 + [2]))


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
