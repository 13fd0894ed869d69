from collections import Counter
from contextlib import closing
from functools import cache

import numpy as np
import pytest
import tag_oracle as oracle
from derivation_oracle import random_grammar
from scipy import stats
from tag_oracle import derive, read_genome, size_of, steps_of, subtrees, without

import sgec
from sgec.evolution.search import Search
from sgec.evolution.settings import resolve
from sgec.module import generate_module
from sgec.representations.tag3p import OPERATORS, derivation_tree

# Mutual recursion, a rule of five children, lexemes of several steps, and an initial tree without a site.
MIXED = """
<top> ::= <S>;<S> | <n>
<S> ::= a<A><B> | c | <n> | f(<S>,<n>,<A>,<d>,<S>)
<A> ::= b<S> | <B>d | <A><d>
<B> ::= <A>e | <S><S> | g | h
<n> ::= <d>.<d> | <d>
<d> ::= 0 | 1 | 2
"""
LIMITS = {"min_size": 2, "initial_size": 7, "max_size": 9, "max_steps": 60}


@cache
def compiled(grammar=MIXED):
    return sgec.compile(grammar, representation="tag3p", domain="none")


def trees_of(module, population, **settings):
    """Read each row by the oracle, which must find it valid, within the limits, and mapped to its derived tree."""
    trees = [read_genome(module.grammar, row) for row in population]
    for tree, derivation in zip(trees, module.derivations(population, **settings), strict=True):
        oracle.check_derivation(module.grammar, tree, settings.get("foot_adjunction", True))
        assert derivation.tolist() == steps_of(derive(tree))
        assert size_of(tree) <= settings.get("max_size", 1000) and len(derivation) <= settings.get("max_steps", 10**6)
    return trees


def mutants(operator, count=80, **settings):
    """Pairs of a tree and what one operator changed it to."""
    module, settings = compiled(), {**LIMITS, **settings}
    parents = module.random(count, seed=1, **settings)
    children = module.mutate(parents, seed=2, mutation=1, **{operator: 1}, **settings)
    pairs = zip(trees_of(module, parents, **settings), trees_of(module, children, **settings), strict=True)
    changed = [(parent, child) for parent, child in pairs if parent != child]
    assert len(changed) > count / 3
    assert all(size_of(child) >= min(size_of(parent), settings["min_size"]) for parent, child in changed)
    return changed


def cuts(tree):
    """Each proper subtree: its path, itself, and what remains without it."""
    return [(path, subtree, without(tree, path)) for path, subtree in list(subtrees(tree))[1:]]


@pytest.mark.native
@pytest.mark.parametrize("foot_adjunction", [True, False])
class TestOperators:
    def test_insertion_adds_a_leaf(self, foot_adjunction):
        for parent, child in mutants("insertion", foot_adjunction=foot_adjunction):
            assert any(rest == parent and not leaf[1] for _, leaf, rest in cuts(child))

    def test_deletion_removes_a_leaf(self, foot_adjunction):
        for parent, child in mutants("deletion", foot_adjunction=foot_adjunction):
            assert any(rest == child and not leaf[1] for _, leaf, rest in cuts(parent))

    def test_truncation_removes_a_subtree(self, foot_adjunction):
        for parent, child in mutants("truncation", foot_adjunction=foot_adjunction):
            assert any(rest == child for _, _, rest in cuts(parent))

    def test_duplication_adds_a_copy(self, foot_adjunction):
        for parent, child in mutants("duplication", foot_adjunction=foot_adjunction):
            originals = [subtree for _, subtree, _ in cuts(parent)]
            assert any(rest == parent and copy in originals for _, copy, rest in cuts(child))

    def test_relocation_moves_a_subtree(self, foot_adjunction):
        for parent, child in mutants("relocation", foot_adjunction=foot_adjunction):
            assert any(a[0] != b[0] and a[1:] == b[1:] for a in cuts(parent) for b in cuts(child))

    @pytest.mark.parametrize("operator", ["subtree_mutation", "regrowth"])
    def test_subtree_mutation_replaces_a_subtree(self, foot_adjunction, operator):
        pairs = mutants(operator, foot_adjunction=foot_adjunction, max_steps=400)
        for parent, child in pairs:
            assert any(a[::2] == b[::2] for a in cuts(parent) for b in cuts(child))
        assert all(size_of(parent) == size_of(child) for parent, child in pairs) == (operator == "subtree_mutation")

    def test_node_replacement_keeps_the_children(self, foot_adjunction):
        def others(tree, path):
            children = dict(subtrees(tree))[path][1].values()
            return path and without(tree, path), sorted(map(repr, children))

        for parent, child in mutants("node_replacement", foot_adjunction=foot_adjunction):
            shared = dict(subtrees(parent)).keys() & dict(subtrees(child)).keys()
            assert any(others(parent, path) == others(child, path) for path in shared)

    def test_lexeme_mutation_changes_one_node_and_no_recursion(self, foot_adjunction):
        recursive = {0, 2, 5, 6, 7, 8, 9, 10}
        for parent, child in mutants("lexeme_mutation", foot_adjunction=foot_adjunction):
            before, after = dict(subtrees(parent)), dict(subtrees(child))
            assert before.keys() == after.keys()
            [path] = [path for path in before if before[path][0] != after[path][0]]
            kept = [[step for step in steps_of(side[path][0]) if step in recursive] for side in (before, after)]
            assert kept[0] == kept[1]

    def test_crossover_takes_one_of_the_fathers_subtrees(self, foot_adjunction):
        module, settings = compiled(), {**LIMITS, "foot_adjunction": foot_adjunction, "lexeme_crossover": 0}
        parents = module.random(80, seed=1, **settings), module.random(80, seed=2, **settings)
        children = module.crossover(*parents, seed=3, **settings)
        families = zip(*(trees_of(module, rows, **settings) for rows in (*parents, children)), strict=True)
        crossed = [family for family in families if family[0] != family[2]]
        assert len(crossed) > 25
        for mother, father, child in crossed:
            gifts = [subtree for _, subtree, _ in cuts(father)]
            assert any(a[::2] == b[::2] and b[1] in gifts for a in cuts(mother) for b in cuts(child))


@pytest.mark.native
def test_lexeme_crossover_takes_one_of_the_fathers_lexemes():
    module = compiled("twobox")
    mothers, fathers = module.random(100, seed=1), module.random(100, seed=2)
    children = module.crossover(mothers, fathers, seed=3, lexeme_crossover=1)
    changed = children != mothers
    assert changed.sum(axis=1).max() == 1 and changed.sum() > 50
    assert all(children[row, at] in fathers[row] for row, at in np.argwhere(changed))


@pytest.mark.native
def test_node_replacement_keeps_lexemes():
    module = compiled("twobox")
    parents = module.random(100, seed=1)
    children = module.mutate(parents, seed=2, mutation=1, node_replacement=1)
    for before, after in zip(module.map(parents), module.map(children), strict=True):
        assert Counter(filter(set("lwh01").__contains__, before)) == Counter(filter(set("lwh01").__contains__, after))
    assert (module.map(parents) != module.map(children)).sum() > 60


@pytest.mark.parametrize("grammar", [MIXED, *(random_grammar(seed) for seed in (4, 18))], ids=["mixed", "4", "18"])
def test_long_variation_stays_valid(grammar):
    module, weights = compiled(grammar), dict.fromkeys(OPERATORS.weights, 1)
    population = module.random(40, seed=0, **LIMITS)
    for seed in range(30):
        population = module.crossover(population, population[::-1], seed=seed, **LIMITS)
        population = module.mutate(population, once=True, seed=seed, **weights, **LIMITS)
        trees = trees_of(module, population, **LIMITS) if seed % 10 == 9 else []
    assert max(map(size_of, trees)) > 3


@pytest.mark.native
def test_any_subtree_can_be_removed():
    module = compiled()
    row = next(row for row in module.random(50, seed=5, min_size=8) if size_of(read_genome(module.grammar, row)) > 7)
    children = module.mutate(np.tile(row, (300, 1)), seed=1, mutation=1, truncation=1)
    remains = {repr(sorted(subtrees(tree), key=lambda each: each[0])) for tree in trees_of(module, children)}
    assert len(remains) == len(cuts(read_genome(module.grammar, row)))


@pytest.mark.native
def test_insertion_and_deletion_change_the_phenotype_by_one_elementary_tree():
    module = compiled("twobox")
    parents = module.random(100, seed=1, initial_size=50)
    children = module.mutate(parents, once=True, seed=2, local_operator="insertion-deletion")
    for pair in zip(module.map(parents), module.map(children), strict=True):
        short, long = sorted(pair, key=len)
        letters = iter(long)
        assert len(long) - len(short) in (len("(l0 + )"), len("pdiv(l0, )")) and all(c in letters for c in short)


@pytest.mark.native
def test_deletion_and_insertion_choose_evenly():
    module = compiled("twobox")
    row = module.random(1, seed=3, min_size=8, initial_size=8)
    tree = read_genome(module.grammar, row[0])
    counts = Counter(map(bytes, module.mutate(np.repeat(row, 2000, 0), seed=1, mutation=1, deletion=1)))
    assert len(counts) == sum(not subtree[1] for _, subtree, _ in cuts(tree)) > 1
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    children = module.mutate(np.repeat(row, 600, 0), seed=1, mutation=1, insertion=1)
    sites = Counter(
        (dict(subtrees(read_genome(module.grammar, child))).keys() - dict(subtrees(tree)).keys()).pop()
        for child in children
    )
    assert len(sites) == 2 * 8 - 1  # one for each node of the expression
    assert stats.chisquare(list(sites.values())).pvalue > 0.001


@pytest.mark.parametrize("odds", ["trees", "productions"])
def test_new_trees_have_the_odds_asked_for(odds):
    counts = Counter(compiled("koza").sample(6000, seed=1, min_size=2, initial_size=2, equal_odds=odds))
    binary, unary = {"trees": (2 / 12, 1 / 12), "productions": (1 / 8, 1 / 8)}[odds]
    shares = dict.fromkeys(["(x + x)", "(x - x)", "(x * x)", "pdiv(x, x)"], binary)
    shares |= {f"{name}(x)": unary for name in ("sin", "cos", "exp", "klog")}
    assert counts.keys() == shares.keys()
    assert stats.chisquare([counts[text] for text in shares], [6000 * p for p in shares.values()]).pvalue > 0.001


def test_a_large_lexicon_does_not_crowd_out_other_trees():
    texts = compiled().sample(20_000, seed=1, equal_odds="trees", max_size=1)
    assert np.mean(["." in text for text in texts if ";" not in text]) == pytest.approx(0.5, abs=0.15)


@pytest.mark.native
def test_first_sizes_are_even_between_their_bounds():
    module = compiled("twobox")
    sizes = Counter(map(size_of, trees_of(module, module.random(300, seed=1, min_size=3, initial_size=6))))
    assert sorted(sizes) == [3, 4, 5, 6] and stats.chisquare(list(sizes.values())).pvalue > 0.001


@pytest.mark.native
def test_every_parse_tree_can_be_seeded():
    module = compiled()
    derivations = [steps_of(tree) for tree in sorted(oracle.parse_trees(module.grammar, 9))[::7]]
    derivations += [each.tolist() for each in module.derivations(module.random(100, seed=1, initial_size=20))]
    problem = sgec.Function(len)
    settings = resolve(module, problem, {"population": len(derivations), "preset": "paper", "max_size": 500})
    with closing(Search(module, problem, settings).engine) as engine:
        assert all(map(engine.seed, derivations))
        engine.generation()
        population = module.unpack(engine.genomes("members"))
    trees = trees_of(module, population, foot_adjunction=False, max_size=500)
    assert [steps_of(derive(tree)) for tree in trees] == derivations


def test_a_seed_past_the_size_limit_is_refused():
    options = {"representation": "tag3p", "seeds": ["(x + (x * (x + x)))"], "generations": 0, "population": 1}
    assert sgec.run("x3", max_size=4, **options).phenotype == "(x + (x * (x + x)))"
    with pytest.raises(sgec.DataError, match="max_size"):
        sgec.run("x3", max_size=3, **options)


@pytest.mark.native
def test_damaged_genomes_are_refused_or_whole():
    module, rng = compiled(), np.random.default_rng(0)
    refused = 0
    for row in np.repeat(module.random(60, seed=1, min_size=3, initial_size=5), 10, axis=0):
        words = row[row >= 0].tolist()
        marks = [at for at, word in enumerate(words) if word >= len(module.grammar.productions)] or [0]
        match rng.integers(4):
            case 0:
                words[rng.integers(len(words))] = rng.integers(module.layout.largest_word + 1)
            case 1:
                words = words[: rng.integers(len(words))]
            case _:
                words.insert(rng.integers(len(words)), words.pop(rng.choice(marks)))
        try:
            [derivation] = module.derivations(np.array([words], int))
        except sgec.DataError:
            refused += 1
            continue
        assert derivation.tolist() == steps_of(derive(read_genome(module.grammar, words)))
        module.map(module.mutate([words] * 30, once=True, seed=1, **dict.fromkeys(OPERATORS.weights, 1)))
    assert 300 < refused < 600


def test_a_genotype_is_read_as_a_derivation_tree():
    module = compiled()
    for row in module.random(30, seed=1):
        nodes, paths = derivation_tree(module.grammar, module.genotype(row)), [()]
        expected = {path: list(oracle.nodes(tree[0])) for path, tree in subtrees(read_genome(module.grammar, row))}
        for node in nodes[1:]:
            paths.append((*paths[node.parent], expected[paths[node.parent]][node.address][0]))
        assert sorted(paths) == sorted(expected)
        for node, path in zip(nodes, paths, strict=True):
            assert node.tree == [-1 if each[0] is None else each[0] for _, each in expected[path]]


@pytest.mark.parametrize("preset", [None, "paper"])
def test_a_grammar_without_recursion_evolves_its_lexemes(preset):
    module = compiled("<s> ::= " + "<b>" * 24 + "\n<b> ::= 0 | 1")
    assert sgec.evolve(module, lambda text: text.count("0"), preset=preset, population=200, seed=1).fitness == 0


def test_settings_fit_together():
    def settings(**given):
        return resolve(compiled(), sgec.Function(len), given)

    assert [settings(min_size=500)[name] for name in ("initial_size", "max_size")] == [500, 500]
    assert [settings(preset="paper", max_size=1)[name] for name in ("min_size", "initial_size")] == [1, 1]
    assert [name for name in OPERATORS.weights if settings(preset="paper", insertion=2)[name]] == ["insertion"]
    with pytest.raises(sgec.SettingsError, match=r"max_size \(3\) must be at least min_size \(4\)"):
        settings(min_size=4, max_size=3)
    with pytest.raises(sgec.SettingsError, match="Every mutation has weight 0"):
        settings(insertion=0)


@pytest.mark.parametrize("children, odds", [(2, "trees"), (9, "productions")])
def test_the_preset_gives_up_equal_odds_among_too_many_trees(children, odds):
    module = generate_module(f"<e> ::= f({'<e>' * children}) | x | y", representation="tag3p")
    assert resolve(module, sgec.Function(len), {"preset": "paper"})["equal_odds"] == odds


def test_threads_do_not_change_a_run():
    runs = [sgec.run("x6", representation="tag3p", seed=1, generations=8, threads=n, local_steps=1) for n in (1, 3)]
    assert (
        runs[0].genotype == runs[1].genotype
        and (runs[0].history["mean_fitness"] == runs[1].history["mean_fitness"]).all()
    )
