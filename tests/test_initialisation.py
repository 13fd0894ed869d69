"""First populations: what can occur in them, and how high their trees are."""

import re

import numpy as np
import pytest
from derivation_oracle import height_of, random_grammar, tree_of

import sgec
from sgec.module import generate_module
from sgec.representations import REPRESENTATIONS

# The last productions need a height of 12, and heights come only in steps of two.
DEEP = """
<start> ::= <a> | <start><a>
<a> ::= a | (<b>)
<b> ::= <c>
<c> ::= c | <d>;<a>
<d> ::= <e>
<e> ::= e | <f>
<f> ::= <g>
<g> ::= <h>
<h> ::= <i>
<i> ::= <j>
<j> ::= <k>
<k> ::= x | y
"""
TREES = ["dsge", "psge", "cfggp", "ge"]


def heights(module, **settings):
    derivations = module.derivations(module.random(300, seed=1, **settings), **settings)
    return np.array([height_of(tree_of(module.grammar, derivation)) for derivation in derivations])


@pytest.mark.parametrize("representation", [*TREES, "sge", "tag3p", "whge"])
def test_every_production_occurs_by_default(representation):
    module = sgec.compile(DEEP, representation=representation, domain="none")
    steps = np.concatenate(module.derivations(module.random(2000, seed=1)))
    assert set(steps) == set(range(len(module.grammar.productions)))


def test_a_preset_and_a_given_depth_are_kept():
    module = sgec.compile(DEEP, representation="dsge", domain="none")
    assert heights(module, preset="paper").max() <= 6 and heights(module, initial_depth=4).max() == 4


def test_tag3p_starts_with_enough_trees_to_reach_every_rule():
    chain = "".join(f"<r{n}> ::= x | <r{n}>+<r{n + 1}>\n" for n in range(14)) + "<r14> ::= y"
    module = generate_module(chain, representation="tag3p")
    defaults = {option.name: option.default for option in module.representation.options}
    assert module.representation.fit(module.grammar, defaults, set())["initial_size"] == 15


@pytest.mark.native
@pytest.mark.parametrize("representation", TREES)
@pytest.mark.parametrize("method", [{}, {"initialisation": "pi-grow"}])
def test_the_least_height_is_kept(representation, method):
    module = sgec.compile("ant", representation=representation)
    found = heights(module, min_initial_depth=6, initial_depth=8, **method)
    assert (found.min(), found.max()) == (6, 8)
    assert heights(module, min_initial_depth=30, **method).min() >= 30


@pytest.mark.parametrize("representation", TREES)
def test_a_run_keeps_the_least_height_when_it_avoids_repeats(representation):
    module, first = sgec.compile("ant", representation=representation), []
    settings = {"min_initial_depth": 5, "initial_depth": 5}
    sgec.evolve(
        module, len, generations=0, seed=1, callback=lambda progress: first.append(progress.population), **settings
    )
    assert {height_of(tree_of(module.grammar, steps)) for steps in module.derivations(first[0])} == {5}


def test_the_least_height_is_kept_as_far_as_the_grammar_allows():
    module = sgec.compile("<start> ::= <int> | <int>*<int>\n<int> ::= 1|2|3|4", representation="dsge", domain="none")
    assert set(heights(module, min_initial_depth=9)) == {2}
    for seed in range(1, 6):
        module = sgec.compile(random_grammar(seed), representation="dsge", domain="none")
        reachable = heights(module, initial_depth=7).max()
        assert heights(module, min_initial_depth=7, initial_depth=7).min() >= reachable
    with pytest.raises(sgec.SettingsError, match=r"min_initial_depth \(9\) is above max_depth \(8\)"):
        module.random(1, min_initial_depth=9, max_depth=8)


def test_position_independent_grow_reaches_its_limit_on_no_side_in_particular():
    module = sgec.compile("<e> ::= [<e><e><e>] | x", representation="dsge")
    settings = {"initialisation": "pi-grow", "initial_depth": 6}
    assert list(heights(module, **settings)[:6]) == [2, 3, 4, 5, 6, 2]
    trees = [tree_of(module.grammar, steps) for steps in module.derivations(module.random(3000, seed=1, **settings))]
    sides = np.array([[height_of(child) for child in tree[1]] for tree in trees[4::5]])
    assert np.ptp(sides.mean(axis=0)) < 0.25 and (sides.min(axis=1) < 5).mean() > 0.2


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_names_do_not_change_the_mapper_or_its_settings(representation):
    def compiled(text):
        module = generate_module(text, representation=representation)
        defaults = {option.name: option.default for option in module.representation.options}
        code = re.sub(r"/\*.*?\*/|(?<=map_)[rabcd]\d?(?![a-z])", "", module.source.code)
        return code, module.representation.fit(module.grammar, defaults, set())

    for seed in (1, 2, 4):
        text = random_grammar(seed).replace('""', "z").replace("> |", ">z |").replace(">\n", ">z\n")
        assert compiled(text) == compiled(re.sub(r"<r(\d)>", lambda name: f"<{'dcba'[int(name[1])]}>", text))
