"""PSGE, Co-PSGE and adaptive mutation."""

import numpy as np
import psge_oracle
import pytest
from derivation_oracle import random_grammar

import sgec


def parts(module, population, index):
    """One list of each row's genotype."""
    return np.array([module.genotype(row)[index] for row in population])


@pytest.mark.parametrize("seed", [pytest.param(1, marks=pytest.mark.native), 2, 5])
def test_the_mapper_agrees_with_the_oracle(seed):
    module = sgec.compile(random_grammar(seed), representation="copsge", domain="none")
    limits = {"max_depth": 7, "max_steps": 5000}
    population = module.random(40, seed=1, **limits)
    for step in range(6):
        for row, derivation in zip(population, module.derivations(population, **limits), strict=True):
            genotype = module.genotype(row)
            assert list(derivation) == psge_oracle.derivation_of(module.grammar, genotype, 7)
            assert module.representation.flatten(module.layout, genotype) == list(row[row >= 0])
        children = module.crossover(population, population[::-1], seed=step, **limits)
        population = module.mutate(children, seed=step, mutation=0.2, grammar_mutation=0.3, **limits)


def test_codons_pick_by_the_running_sum():
    module = sgec.compile("ant", representation="psge")
    genes = [gene.choices for gene in module.genes]
    genotype = module.genotype(module.encode(["left()"])[0])
    texts = []
    for codon in (0.1, 0.5, 1.0):
        genotype[len(genes) - 1] = [codon]
        texts.append(module.phenotype(genotype[: len(genes)]))
    assert texts == [production[0] for production in module.grammar.rules[-1].productions]
    genotype[-1][-3:] = [0.2, 0.8, 0]
    assert module.phenotype(genotype) == texts[1]


@pytest.mark.parametrize(
    "change, message",
    [({0: [1.5]}, "from 0 to 1"), ({-1: [0.5]}, "must be \\d+ numbers"), ({-1: None}, "probabilities must be a list")],
)
def test_a_bad_genotype_is_refused(change, message):
    module = sgec.compile("ant", representation="psge")
    genotype = module.genotype(module.random(1, seed=1)[0])
    for index, value in change.items():
        genotype[index] = value
    with pytest.raises(sgec.DataError, match=message):
        module.phenotype(genotype)


def test_codons_move_by_a_normal_step():
    module = sgec.compile("ant", representation="psge")
    parents = module.encode(["left()"] * 4000, seed=1)
    children = module.mutate(parents, seed=2, mutation=0.25, codon_step=0.001)
    last = len(module.genes) - 1
    steps = [module.genotype(b)[last][0] - module.genotype(a)[last][0] for a, b in zip(parents, children, strict=True)]
    moved = np.array([step for step in steps if step])
    assert len(moved) == pytest.approx(1000, rel=0.1) and moved.std() == pytest.approx(0.001, rel=0.1)


def test_at_most_one_probability_of_a_rule_mutates():
    module = sgec.compile("ant", representation="copsge")
    children = module.mutate(module.random(3000, seed=1), seed=2, mutation=0, grammar_step=0.01)
    changes = parts(module, children, -1)[:, -3:] - 1 / 3
    changes = changes[abs(changes).max(axis=1) > 1e-6]
    assert len(changes) / 3000 == pytest.approx(1 - 0.95**3, rel=0.15)
    for change in changes:
        *others, gain = sorted(change, key=abs)
        assert others == pytest.approx([-gain / 2] * 2, abs=1e-6)


def watch_run(representation, **settings):
    """Return the module, and each generation's population and fitnesses."""
    module, seen = sgec.compile("ant", representation=representation), []
    sgec.evolve(
        module,
        lambda text: int.from_bytes(text.encode()) % 1_000_003 + 1,
        callback=lambda progress: seen.append((progress.population, progress.fitnesses)),
        **{"preset": "paper", "population": 50, "elites": 1, "seed": 1, **settings},
    )
    return module, seen


def test_psge_learns_from_the_best_so_far_and_the_generations_best_by_turns():
    module, seen = watch_run("psge", generations=8, learning_factor=0.2, max_depth=8)
    expected, elite = psge_oracle.equal_probabilities(module.grammar), None
    for generation, (population, fitnesses) in enumerate(seen):
        children = [at for at, row in enumerate(population) if module.genotype(row) != elite]
        assert parts(module, population[children], -1) == pytest.approx(np.tile(expected, (len(children), 1)), abs=1e-6)
        teacher = min(children if generation % 2 else range(50), key=fitnesses.__getitem__)
        (derivation,) = module.derivations(population[[teacher]], max_depth=8)
        expected = psge_oracle.learn(module.grammar, expected, derivation, 0.2)
        elite = module.genotype(population[fitnesses.argmin()])
    assert np.ptp(expected[-3:]) > 0.05


@pytest.mark.parametrize(
    "representation, varied, fixed",
    [
        ("copsge", {"grammar_mutation": 1}, {"grammar_mutation": 0}),
        ("dsge", {"adaptive_mutation": True}, {"adaptive_mutation": True, "rate_mutation": 0}),
    ],
)
def test_a_child_inherits_from_its_fitter_parent(representation, varied, fixed):
    module = sgec.compile("ant", representation=representation)
    seeds = module.mutate(module.random(400, seed=1), seed=1, once=False, **varied)
    settings = {"generations": 1, "population": 400, "tournament": 1, "crossover": 1, **fixed}
    _, ((parents, fitnesses), (children, _)) = watch_run(representation, seeds=seeds, **settings)
    ranks = dict(zip(map(tuple, parts(module, parents, -1)), fitnesses.argsort().argsort(), strict=True))
    # The better of two random ranks is a third of the way down, on average.
    assert np.mean([ranks[tuple(inherited)] for inherited in parts(module, children, -1)]) < 0.4 * 400


def test_each_rule_mutates_at_its_own_rate():
    module = sgec.compile("ant", representation="dsge")
    genotype = module.genotype(module.encode(["left()\nleft()"], adaptive_mutation=True)[0])
    assert genotype[-1] == pytest.approx([0.1] * len(module.genes), abs=1e-6)
    genotype[-1] = [0] * (len(module.genes) - 1) + [0.4]
    parents = [module.representation.flatten(module.layout, genotype)] * 2000
    children = module.mutate(parents, seed=1, adaptive_mutation=True, rate_mutation=0)
    actions = np.array([text.split("\n") for text in module.map(children)])
    assert actions.shape == (2000, 2) and (actions != "left()").mean() == pytest.approx(0.4, abs=0.03)
    rates = parts(module, module.mutate(parents, seed=1, adaptive_mutation=True), -1)[:, -1]
    assert rates.mean() == pytest.approx(0.4, abs=3e-4) and rates.std() == pytest.approx(0.0025, rel=0.1)


@pytest.mark.parametrize("representation", ["dsge", "psge", "copsge"])
def test_adaptive_runs_do_not_depend_on_threads_or_a_resume(representation, tmp_path):
    settings = {"representation": representation, "adaptive_mutation": True, "preset": "paper", "seed": 3}
    whole = sgec.run("ant", generations=8, threads=1, **settings)
    sgec.run("ant", generations=3, threads=2, out=tmp_path, **settings)
    resumed = sgec.resume(tmp_path, generations=8)
    assert resumed.genotype == whole.genotype and list(resumed.history.mean_size) == list(whole.history.mean_size)
