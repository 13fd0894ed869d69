from collections import Counter

import numpy as np
import pytest
from derivation_oracle import height_of, random_grammar, text_of, tree_of
from sge_oracle import map_lists

import sgec
from sgec.representations import REPRESENTATIONS

FIRST_EXAMPLE = "<start> ::= <int> | <int>*<int>\n<int> ::= 1|2|3|4"


def written(module):
    return module.layout.context["sized"].unrolled.as_written()


def varied(module, count=100, **settings):
    """Random genotypes, and what each operator makes of them."""
    first, second = module.random(count, seed=1, **settings), module.random(count, seed=2, **settings)
    crossed = module.crossover(first, second, seed=3, **settings)
    yield from (first, crossed, module.mutate(crossed, seed=4, mutation=0.3, **settings))
    for seed in range(5):
        crossed = module.mutate(crossed, once=True, seed=seed, **settings)
    yield crossed


def test_the_papers_worked_mapping():
    module = sgec.compile(FIRST_EXAMPLE)
    assert module.phenotype([[1], [1, 3]]) == "2*4"
    assert module.phenotype([[0], [0, 3]]) == "1"


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.native), *range(1, 10)])
def test_static_mapper_agrees_with_the_oracle(seed):
    module = sgec.compile(random_grammar(seed), recursion=1 + seed % 2, domain="none")
    for population in varied(module):
        texts = module.map(population)
        for row, text, derivation in zip(population, texts, module.derivations(population), strict=True):
            assert text == map_lists(written(module), module.genotype(row))[0] == text_of(module.grammar, derivation)


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.native), *range(1, 6)])
def test_dynamic_mapper_agrees_with_the_oracle_within_hard_bounds(seed):
    module = sgec.compile(random_grammar(seed), representation="dsge", domain="none")
    limits = {"max_depth": 7, "max_steps": 25}
    for population in varied(module, **limits):
        texts = module.map(population, **limits)
        for row, text, derivation in zip(population, texts, module.derivations(population, **limits), strict=True):
            assert text == map_lists(module.grammar, module.genotype(row))[0]
            assert len(derivation) <= 25 and height_of(tree_of(module.grammar, derivation)) <= 7


@pytest.mark.native
def test_stored_integers_cannot_pass_the_dynamic_limits():
    module = sgec.compile("<e> ::= [<e><e><e>] | x", representation="dsge")
    assert module.phenotype([[0] * 40], max_depth=2) == "[xxx]"
    assert module.phenotype([[0] * 14], max_steps=7) == "[[xxx]xx]"
    with pytest.raises(sgec.SettingsError, match="simplest sentences need 2"):
        sgec.compile("<a> ::= <b>\n<b> ::= x", representation="dsge").random(1, max_depth=1)


@pytest.mark.native
def test_blocks_are_indented_at_any_depth():
    module = sgec.compile(r"<s> ::= if a:{: <s> :} b\n\n  c | :}d{::} | {:<s>{::}e:}", representation="dsge")
    population = module.random(300, seed=1, initial_depth=17)
    texts = list(module.map(population))
    assert texts == [text_of(module.grammar, derivation) for derivation in module.derivations(population)]
    assert " " * 36 + "e" in module.phenotype([[2] * 12 + [1]])


@pytest.mark.native
def test_an_overlong_phenotype_is_invalid():
    module = sgec.compile(f"<e> ::= <e><e> | {'x' * 10_000}", representation="dsge")
    assert len(module.phenotype([[0, 1] * 400 + [1]], max_depth=999)) == 4_010_000
    assert module.phenotype([[0, 1] * 450 + [1]], max_depth=999) is None


def test_initial_integers_are_uniform():
    module = sgec.compile("ant")
    last_gene = module.random(300, seed=1)[:, 1024:]
    assert np.allclose(np.bincount(last_gene.ravel()) / last_gene.size, 1 / 3, atol=0.004)
    pairs = np.bincount((3 * last_gene[:, 1:] + last_gene[:, :-1]).ravel())
    assert np.allclose(pairs / pairs.sum(), 1 / 9, atol=0.003)


@pytest.mark.parametrize("representation", ["sge", "dsge"])
def test_the_papers_crossover_takes_whole_genes_from_either_parent(representation):
    module = sgec.compile("ant", representation=representation)
    mothers, fathers = module.random(300, seed=1), module.random(300, seed=2)
    children = module.crossover(mothers, fathers, seed=3, preset="paper")
    origins = Counter()
    for family in zip(mothers, fathers, children, strict=True):
        for mother, father, child in zip(*map(module.genotype, family), strict=True):
            # Dynamic SGE may have appended to a list.
            origins[child[: len(mother)] == mother, child[: len(father)] == father] += 1
    assert origins[False, False] <= (representation == "dsge") * 5
    assert origins[True, False] == pytest.approx(origins[False, True], rel=0.2)


def test_the_papers_mutation_changes_one_used_position_of_a_gene():
    module = sgec.compile("ant")
    before = module.random(1500, seed=1)
    after = module.mutate(before, seed=2, preset="paper", mutation=0.1)
    chances = changes = 0
    for old, new in zip(map(module.genotype, before), map(module.genotype, after), strict=True):
        used = map_lists(written(module), old)[1]
        for gene, old_list, new_list in zip(module.genes, old, new, strict=True):
            changed = np.flatnonzero(np.not_equal(old_list, new_list))
            assert len(changed) <= 1 and all(changed < used[gene.name])
            chances += gene.choices > 1 and used[gene.name] > 0
            changes += len(changed)
    assert changes / chances == pytest.approx(0.1, abs=0.012)


@pytest.mark.parametrize(
    "genotype, complaint",
    [
        ([[1]], "2 genes"),
        ([[1], [1]], "its length is 2"),
        ([[2], [1, 3]], "<start> holds 2"),
        ([[1], [1, -1]], "<int> must be a list of whole numbers"),
        ([[1], [1, 0.5]], "whole numbers"),
        ([1, [1, 3]], "<start> must be a list"),
    ],
)
def test_a_bad_genotype_names_its_gene(genotype, complaint):
    with pytest.raises(sgec.DataError, match=complaint):
        sgec.compile(FIRST_EXAMPLE).phenotype(genotype)


@pytest.mark.parametrize(
    "population",
    [[[0, 1]], [[2, 0, 0]], [[0, 0, 4]], [[0, 0, 256]], [[0, -1, 0]], [[0.0, 0, 0]], [0, 0, 0], [[0, 0, 0], [0]], "x"],
)
def test_a_bad_population_is_refused(population):
    with pytest.raises(sgec.DataError):
        sgec.compile(FIRST_EXAMPLE).map(population)


def test_any_integer_array_is_a_population():
    module = sgec.compile(FIRST_EXAMPLE)
    columns = np.array([[1, 0], [1, 2], [3, 0]], ">i8")
    assert list(module.map(columns.T)) == ["2*4", "3"]
    assert module.evaluate(columns.T, eval).tolist() == [8, 3]
    assert module.map(module.random(0)).shape == (0,)


@pytest.mark.native
@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_damaged_genotypes_are_mapped_or_refused(representation):
    module, rng = sgec.compile("ant", representation=representation), np.random.default_rng(0)
    accepted = 0
    for row in module.random(300, seed=1):
        row = row[row >= 0]
        row[rng.integers(len(row))] = min(rng.choice([0, 1, 2, 3, 6, 99]), module.layout.largest_word)
        row = row[None, : len(row) - (rng.random() < 0.3)]
        try:
            child = module.mutate(module.crossover(row, row, seed=1), once=True, seed=1)
        except sgec.DataError:
            continue
        (text,), (derivation,) = module.map(child), module.derivations(child)
        assert text == (None if derivation is None else text_of(module.grammar, derivation))
        accepted += 1
    assert accepted


def test_a_large_sample_does_not_repeat_itself():
    module = sgec.compile("<n> ::= <d><d><d><d><d><d><d><d><d><d><d><d>\n<d> ::= GE_RANGE:10", domain="none")
    texts = module.sample(20_000, seed=1)
    assert len(set(texts)) == 20_000 and texts[:100] == module.sample(100, seed=1)
