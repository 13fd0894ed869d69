"""The module's batch operations, as an optimiser of one's own uses them."""

import pickle

import numpy as np
import pytest

import sgec
from sgec.representations import REPRESENTATIONS

every_representation = pytest.mark.parametrize("representation", REPRESENTATIONS)


@every_representation
def test_mutation_changes_every_program(representation):
    module = sgec.compile("ant", representation=representation)
    parents = module.random(300, seed=1)
    children = module.mutate(parents, seed=2)
    assert all(child not in (None, parent) for parent, child in zip(*map(module.map, (parents, children)), strict=True))
    assert np.array_equal(children, module.mutate(parents, seed=2, threads=2))
    still = {"grammar_mutation": 0} if representation == "copsge" else {}
    assert np.array_equal(module.mutate(parents, mutation=0, **still), parents)


def test_a_program_that_cannot_change_comes_back():
    module = sgec.compile("<a> ::= <b>\n<b> ::= x", representation="dsge")
    assert list(module.map(module.mutate(module.random(2)))) == ["x", "x"]
    assert len(module.mutate(module.random(0))) == 0


@every_representation
def test_a_loop_of_ones_own_may_concatenate_populations(representation):
    ant = sgec.compile("ant", representation=representation)
    population = ant.random(200, seed=0)
    first = ant.evaluate(population, sgec.Ant())
    for generation in range(1, 6):
        best = population[np.argsort(ant.evaluate(population, sgec.Ant()))[:100]]
        children = ant.crossover(best, best[::-1], seed=generation)
        population = np.concatenate([best, ant.mutate(children, seed=generation)])
    assert len(population) == 200 and np.median(ant.evaluate(population, sgec.Ant())) < np.median(first)


def test_populations_of_any_widths_join():
    module = sgec.compile("ant", representation="dsge")
    narrow, wide = module.random(5, seed=1, initial_depth=4), module.random(7, seed=2, initial_depth=9)
    assert narrow.shape[1] < wide.shape[1]
    rows = [row[row >= 0].tolist() for row in [*narrow, *wide]]
    for joined in (module.join(narrow, wide), np.vstack([narrow, *wide]), np.concatenate((narrow, wide), axis=0), rows):
        assert list(module.map(joined)) == [*module.map(narrow), *module.map(wide)]
    assert np.concatenate([narrow, narrow], axis=1).shape == (5, 2 * narrow.shape[1])
    assert (
        type(wide > 0) is np.ndarray
        and np.isscalar(wide.max())
        and np.array_equal(pickle.loads(pickle.dumps(wide)), wide)
    )


@pytest.mark.native
@pytest.mark.parametrize("representation", [name for name in REPRESENTATIONS if name != "whge"])
def test_programs_and_derivations_go_back_into_rows(representation):
    module = sgec.compile("ant", representation=representation)
    population = module.random(60, seed=1)
    texts, derivations = list(module.map(population)), module.derivations(population)
    again = module.derivations(module.encode(derivations))
    assert all(map(np.array_equal, again, derivations))
    short = [text for text in texts if text.count("\n") < 6]
    assert short and list(module.map(module.encode(short))) == short


@pytest.mark.parametrize(
    "programs, message",
    [
        (["move()", "jump()"], "program 1:1:1: .*found 'jump'"),
        ([[0]], "Derivation 0 ends before <"),
        ([[0, 0]], "has 0 at step 1, where <"),
        ([[-1]], "has -1 at step 0"),
        ([None], "list of production numbers"),
        ("move()", "list of programs"),
        (["move()\n" * 40], "Program 0 .* too deep.* Raise recursion"),
    ],
)
def test_what_cannot_be_encoded_says_why(programs, message):
    with pytest.raises(sgec.DataError, match=message):
        sgec.compile("ant").encode(programs)


def test_errors_by_case():
    module = sgec.compile("<start> ::= <int> | <int>*<int>\n<int> ::= 1|2|3|4")
    population = module.encode(["2*4", "3"])
    errors = module.errors(population, lambda text: [abs(eval(text) - target) for target in (3, 8, 9)])
    assert errors.tolist() == [[5, 0, 1], [0, 5, 6]]
    parity = sgec.compile("parity5")
    x = np.arange(32)[:, None] >> np.arange(5) & 1
    problem = sgec.Boolean(x, x[:, 0] & x[:, 1], names=[f"b{bit}" for bit in range(5)])
    population = parity.encode(["b0", "(b0 and b1)"])
    assert parity.errors(population, problem).tolist() == [list(x[:, 0] & ~x[:, 1]), [0] * 32]
