"""The GE family: mappers against their definitions, and the operators."""

from collections import Counter

import ge_oracle
import numpy as np
import pytest
from derivation_oracle import height_of, random_grammar, text_of, tree_of

import sgec
from sgec.errors import SettingsError

SUMS = "<e> ::= (<e><o><e>) | <v>\n<o> ::= + | - | *\n<v> ::= x | y\n"
VARIANTS = [
    ("ge", {"wraps": 0}),
    ("ge", {"consumption": "eager", "wraps": 2}),
    ("ge", {"choice": "bucket", "wraps": 1}),
    ("ge", {"order": "breadth", "wraps": 1}),
    ("ge", {"order": "random", "consumption": "eager", "wraps": 1}),
    ("pige", {"wraps": 0}),
    ("pige", {"choice": "bucket", "wraps": 3}),
    ("chorus", {}),
    ("chorus", {"consumption": "eager"}),
]
each_variant = pytest.mark.parametrize(("variant", "settings"), VARIANTS)


def compiled(variant, grammar=SUMS):
    return sgec.compile(grammar, representation=variant, domain="none")


def ragged(seed, count=300, longest=60):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, rng.choice([8, 256, 2**31], (count, 1)), (count, longest))
    return np.where(np.arange(longest) < rng.integers(0, longest + 1, (count, 1)), rows, -1)


def trimmed(row):
    return row[row >= 0].tolist()


@pytest.mark.native
@pytest.mark.parametrize(
    ("variant", "settings", "genome", "expected"),
    [
        # 8 % 2 branches; 3 % 2 is <v>; 4 % 2 is x; 5 % 3 is *; 7 % 2 is <v>; 9 % 2 is y.
        ("ge", {}, [8, 3, 4, 5, 7, 9, 100], "(x*y)"),
        ("ge", {"wraps": 0}, [8, 3, 4, 5, 7], None),
        ("ge", {"wraps": 1}, [8, 3, 4, 5, 7], "(x*x)"),
        ("ge", {"wraps": 3}, [2, 4], None),
        ("ge", {"wraps": 3}, [], None),
        ("ge", {"max_depth": 2}, [8, 3, 4, 5, 7, 9], None),
        ("ge", {"max_steps": 6}, [8, 3, 4, 5, 7, 9], "(x*y)"),
        ("ge", {"max_steps": 5}, [8, 3, 4, 5, 7, 9], None),
        # <e>, <o>, <e>, and only then the two <v>.
        ("ge", {"order": "breadth"}, [8, 3, 4, 5, 7, 8], "(y-x)"),
        # <e> reads codon % 2, <o> codon // 2 % 3, and <v> codon // 6 % 2.
        ("ge", {"choice": "bucket"}, [8, 3, 6, 3, 7, 5], "(y-x)"),
        # The root; <o>, second of three; the right <e>; its <v>; the left <e>; its <v>.
        ("pige", {}, [5, 0, 4, 2, 3, 1, 1, 1, 9, 1, 7, 0], "(x*y)"),
        # Votes for y, y, x and * wait until their rules are expanded; after one y is spent, x wins the tie.
        ("chorus", {}, [6, 13, 5, 4, 7, 1, 8], "(y*x)"),
        ("chorus", {}, [6, 13, 5, 4, 7, 1], None),
    ],
)
def test_worked_examples(variant, settings, genome, expected):
    assert compiled(variant).phenotype(genome, **settings) == expected


def test_a_rule_of_one_choice_reads_a_codon_only_if_eager():
    module = compiled("ge", "<s> ::= <v><v>\n<v> ::= a | b\n")
    assert module.phenotype([0, 1, 1]) == "ab"
    assert module.phenotype([0, 1, 1], consumption="eager") == "bb"


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.native), 1, 2, 3])
@each_variant
def test_mappers_agree_with_the_oracle(variant, settings, seed):
    module = compiled(variant, random_grammar(seed, 3 + seed))
    settings = {**settings, **({"max_depth": 8, "max_steps": 30} if seed % 2 else {})}
    valid = 0
    for rows in (ragged(seed), module.mutate(module.random(100, seed=seed, **settings), mutation=0.05, **settings)):
        for row, found, text in zip(
            rows, module.derivations(rows, **settings), module.map(rows, **settings), strict=True
        ):
            expected, _ = ge_oracle.read(module.grammar, row, variant, **settings)
            assert (None if found is None else found.tolist()) == expected
            assert text == (expected and text_of(module.grammar, expected))
            valid += expected is not None
    assert valid > 50


def test_random_order_is_uniform_and_fixed_by_the_genome():
    module = compiled("ge", "<s> ::= <v><v><v>\n<v> ::= a | b | c\n")
    rows = [[seed, 0, 1, 2] for seed in range(3000)]
    texts = module.map(rows, order="random", seed=1).tolist()
    assert texts == module.map(rows, order="random", seed=2).tolist()
    assert len(Counter(texts)) == 6 and all(420 < count < 580 for count in Counter(texts).values())


def test_buckets_start_again_when_their_product_is_too_large():
    digits = " | ".join("0123456789")
    grammar = "<s> ::= " + "".join(f"<d{n}>" for n in range(9)) + "".join(f"\n<d{n}> ::= {digits}" for n in range(9))
    module = compiled("ge", grammar)
    assert module.phenotype([2_147_483_647] * 9, choice="bucket") == "746384774"


@pytest.mark.native
@each_variant
def test_sensible_initialisation_is_valid_and_ramped(variant, settings):
    module = compiled(variant)
    settings = {**settings, "min_initial_depth": 3, "initial_depth": 6, "codon_size": 50}
    rows = module.random(400, seed=1, **settings)
    heights = np.array([height_of(tree_of(module.grammar, steps)) for steps in module.derivations(rows, **settings)])
    limits = 3 + np.arange(400) // 2 % 4
    assert (heights[1::2] == limits[1::2]).all()
    assert (heights[::2] <= limits[::2]).all() and (heights[::2] < limits[::2]).any()
    assert set(rows[:, 1:].ravel()) == set(range(-1, 50))


def test_lengths_of_new_genomes():
    module = compiled("ge")
    rows = module.random(200, seed=1, preset="paper")
    assert rows.shape == (200, 128) and rows.min() >= 0 and None not in module.map(rows).tolist()
    for row in module.random(50, seed=1, tail=0.5):
        _, used = ge_oracle.read(module.grammar, row, "ge")
        assert len(trimmed(row)) == used + used // 2
    assert compiled("pige").random(5, initialisation="random", codons=20).shape == (5, 40)
    deep = module.derivations(module.random(40, initialisation="deep", initial_depth=5))
    assert {height_of(tree_of(module.grammar, steps)) for steps in deep[1::2]} == {5}


@pytest.mark.native
@pytest.mark.parametrize(("cut", "within"), [("same", "all"), ("separate", "all"), ("separate", "used")])
def test_crossover_reaches_exactly_the_allowed_points(cut, within):
    mother, father = [1, 10, 11, 12], [20, 21, 22, 23, 25, 26, 27, 28]  # they use 2 and 6 codons
    children = compiled("ge").crossover([mother] * 1000, [father] * 1000, cut=cut, within=within, seed=1)
    hers, his = (2, 6) if within == "used" else (4, 8)
    points = [(a, b) for a in range(1, hers + 1) for b in range(1, his + 1) if cut == "separate" or a == b]
    assert {tuple(trimmed(child)) for child in children} == {tuple(mother[:a] + father[b:]) for a, b in points}


def test_crossover_keeps_pairs_and_the_seed_of_the_order():
    children = compiled("pige").crossover([[0, 1] * 5] * 100, [[2, 3] * 7] * 100, within="all")
    assert all(trimmed(child % 2 - (child < 0) * 2) == [0, 1] * (len(trimmed(child)) // 2) for child in children)
    module = compiled("ge")
    children = module.crossover([[77, 0, 1, 2]] * 50, [[88, 3, 4, 5]] * 50, order="random")
    assert set(module.mutate(children, order="random", mutation=1)[:, 0]) == {77}


def test_integer_flip():
    module, rows = compiled("ge"), np.array([[1] * 100] * 1000)
    assert (module.mutate(rows, mutation=0.02, within="all", seed=1) != rows).mean() == pytest.approx(0.02, rel=0.1)
    assert (module.mutate(rows, mutation=1, seed=1) != rows).any(axis=0).tolist() == [True] * 2 + [False] * 98
    assert ((module.mutate(rows, once=True, within="all", codon_size=3) != rows).sum(axis=1) == 1).all()


def test_children_that_are_too_deep_are_redrawn():
    module, settings = compiled("ge"), {"initial_depth": 4, "max_depth": 4, "tail": 20, "seed": 1}
    rows = module.random(600, **settings)

    def too_deep(children):
        limited, free = module.map(children, max_depth=4), module.map(children)
        return sum(a is None and b is not None for a, b in zip(limited, free, strict=True))

    assert too_deep(module.crossover(rows, rows[::-1], **settings)) > 20
    assert too_deep(module.crossover(rows, rows[::-1], too_deep="redraw", **settings)) == 0
    assert too_deep(module.mutate(rows, once=True, **settings)) > 20
    assert too_deep(module.mutate(rows, once=True, too_deep="redraw", **settings)) == 0


@pytest.mark.native
@each_variant
def test_operators_take_any_rows(variant, settings):
    module, settings = compiled(variant), {**settings, "max_codons": 60, "too_deep": "redraw", "max_depth": 5}
    rows = ragged(1)
    for seed in range(4):
        rows = module.mutate(module.crossover(rows, rows[::-1], seed=seed, **settings), once=seed % 2, **settings)
        assert rows.shape[1] <= 1 + 60 * (2 if variant == "pige" else 1)


@pytest.mark.native
@each_variant
def test_seeds_are_encoded_exactly(variant, settings):
    program = "((x*(y-x))+((y+y)*x))"
    options = {"population": 2, "generations": 0, "seeds": [program], "seed": 1, **settings}
    result = sgec.evolve(compiled(variant), lambda text: float(text != program), **options)
    assert result.phenotype == program == result.module.phenotype(result.genotype, **settings)


@each_variant
def test_a_seed_fixes_the_run_whatever_the_threads(variant, settings):
    def fitness(text):
        return abs(text.count("x") - 9) + abs(text.count("*") - 12) + abs(text.count("y") - 4) + len(text) / 1000

    first, second = (
        sgec.evolve(compiled(variant), fitness, population=200, generations=15, seed=3, threads=threads, **settings)
        for threads in (1, 2)
    )
    assert first.genotype == second.genotype
    assert first.history["mean_fitness"].tolist() == second.history["mean_fitness"].tolist()
    assert first.fitness < first.history["best"][0]


@pytest.mark.parametrize(
    ("variant", "settings", "message"),
    [
        ("ge", {"codon_size": 2}, "choices need 3"),
        ("ge", {"codon_size": 8, "choice": "bucket"}, "choices need 12"),
        ("chorus", {"codon_size": 6}, "choices need 7"),
        ("ge", {"codons": 50, "max_codons": 40}, "but codons is 50"),
        ("ge", {"max_codons": 1}, "may need 2"),
        ("ge", {"min_initial_depth": 9, "initial_depth": 8}, "above initial_depth"),
        ("chorus", {"wraps": 1}, "wraps"),
    ],
)
def test_settings_that_cannot_work_are_refused(variant, settings, message):
    with pytest.raises(SettingsError, match=message):
        compiled(variant).random(1, **settings)


@pytest.mark.native
@pytest.mark.parametrize("choices", [(2, 3), (31, 37)], ids=["short period", "long period"])
def test_wide_productions_and_rules(choices):
    a, b = (" | ".join(f"{name}{n}" for n in range(count)) for name, count in zip("ab", choices, strict=True))
    module = compiled("ge", f"<s> ::= <a><s><b><a><b> | <b><a><s><a> | <a> | <b><a>\n<a> ::= {a}\n<b> ::= {b}\n")
    rows = ragged(5)
    found = [None if steps is None else steps.tolist() for steps in module.derivations(rows, max_steps=20)]
    assert found == [ge_oracle.read(module.grammar, row, "ge", max_steps=20)[0] for row in rows]
    assert max(len(steps or ()) for steps in found) > 15


@pytest.mark.parametrize("representation", ["ge", "pige", "chorus"])
def test_retries_leave_few_children_invalid_where_most_genomes_never_finish(representation):
    grammar = sgec.compile("<e> ::= (<e><e>) | [<e><e><e>] | x", representation=representation)
    result = sgec.evolve(grammar, lambda text: abs(len(text) - 200), population=100, generations=20, seed=1)
    assert result.invalid < 0.05 * result.individuals
