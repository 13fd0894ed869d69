"""The boolean domain agrees with Python on the printed text."""

import pickle
import random
import warnings

import numpy as np
import pytest

import sgec
from sgec.codegen.engine import OUTCOMES, score_texts
from sgec.domains import detect_domain
from sgec.grammar.derive import derive
from sgec.grammar.reader import read_grammar
from sgec.problems.bundled import bundled_problems

FUNCTIONS = {
    "np": np,
    "and_": np.logical_and,
    "or_": np.logical_or,
    "xor": np.logical_xor,
    "not_": np.logical_not,
    "nand_": lambda a, b: ~np.logical_and(a, b),
    "nor_": lambda a, b: ~np.logical_or(a, b),
    "if_": lambda a, b, c: np.where(a, b, c)[()],
}
FORMS = [
    *(f"@ {operator} @" for operator in ("and", "or", "&", "|", "^", "==", "!=")),
    *(f"{name}(@, @)" for name in ("and_", "or_", "xor", "nand_", "nor_", "np.logical_and")),
    *("not @", "not(@)", "~@", "~(@)", "(@)", "(@)", "@ if @ else @", "not_(@)", "if_(@,@,@)"),
]
LEAVES = ["a", "b", "c", "d", "x[0]", "x[-1]"] * 2 + ["0", "1", "True", "False"]
GRAMMAR = read_grammar("<e> ::= <e> and <e> | a | b | c | d")


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES)
    first, *rest = rng.choice(FORMS).split("@")
    return first + "".join(expression(rng, depth - 1) + part for part in rest)


def answers(text, x, names):
    """Return Python's answer for each row, or None if the text is not Python."""
    with warnings.catch_warnings(action="ignore"):
        try:
            code = compile(text, "<program>", "eval")
        except SyntaxError:
            return None
        rows, back = np.unique(x, axis=0, return_inverse=True)
        values = [bool(eval(code, {**FUNCTIONS, **dict(zip(names, row, strict=True)), "x": row})) for row in rows]
    return np.array(values)[back.ravel()]


def table(rows, inputs=4):
    cells = np.random.default_rng(rows).random((rows, inputs + 1)) < 0.5
    return cells[:, :-1], cells[:, -1]


@pytest.mark.native
@pytest.mark.parametrize("rows", [1, 63, 257, 770, 4099])
def test_each_case_agrees_with_python(rows):
    rng, (x, y) = random.Random(rows), table(rows)
    texts = [expression(rng, rng.randrange(1, 6)) for _ in range(250)]
    scores, outcomes = score_texts(sgec.Boolean(x, y, names="abcd"), GRAMMAR, texts, threads=2, cases=True)
    assert 50 < (outcomes == OUTCOMES.index("scored")).sum() < len(texts)
    for text, row, outcome in zip(texts, scores, outcomes, strict=True):
        expected = answers(text, x, "abcd")
        assert OUTCOMES[outcome] == ("malformed" if expected is None else "scored"), text
        if expected is not None:
            assert row[2:].tolist() == (expected != y).tolist(), text
            assert row[0] == (expected != y).sum()


@pytest.mark.native
def test_text_without_a_boolean_meaning_scores_worst():
    texts = ["", "a + b", "2", "1.0", "a and", "x[4]", "e", "and_(a)", "-a", "(" * 300 + "a" + ")" * 300]
    scores, outcomes = score_texts(sgec.Boolean(*table(10), names="abcd"), GRAMMAR, texts)
    assert {OUTCOMES[outcome] for outcome in outcomes} == {"malformed"} and np.isinf(scores[:, 0]).all()


@pytest.mark.native
def test_a_cutoff_changes_only_what_is_past_it():
    rng, problem = random.Random(0), sgec.Boolean(*table(9000), names="abcd")
    texts = [expression(rng, 2) for _ in range(100)]
    full, cut = (score_texts(problem, GRAMMAR, texts, cutoff=cutoff)[0][:, 0] for cutoff in (np.inf, 4500))
    assert cut.tolist() == np.where(full <= 4500, full, np.inf).tolist() and np.isfinite(cut).any()


@pytest.mark.parametrize(
    ("name", "variables", "solution"),
    [
        ("mux6", "a0|a1|d0|d1|d2|d3", "(d3 if a0 else d2) if a1 else (d1 if a0 else d0)"),
        ("mux6", "i0|i1|i2|i3|s0|s1", "(i3 if s0 else i2) if s1 else (i1 if s0 else i0)"),
        ("mux6", "x[0]", "IF(x[1], IF(x[0], x[5], x[4]), IF(x[:, 0], x[3], x[2]))"),
        (
            "mux11",
            "A0|A1|A2|" + "|".join(f"D{i}" for i in range(8)),
            "IF(A2, IF(A1, IF(A0, D7, D6), IF(A0, D5, D4)), IF(A1, IF(A0, D3, D2), IF(A0, D1, D0)))",
        ),
        ("parity5", "b0|b1|b2|b3|b4", "not b0 ^ b1 ^ b2 ^ b3 ^ b4"),
        ("parity5", "d0|d1|d2|d3|d4", "~(d0 ^ d1 ^ d2 ^ d3 ^ d4)"),
    ],
)
def test_bundled_problems_have_their_known_solutions(name, variables, solution):
    grammar = read_grammar(f"<e> ::= not <e> | {variables}")
    assert score_texts(bundled_problems()[name].make(), grammar, [solution])[0][0, 0] == 0


@pytest.mark.parametrize(
    ("names", "written", "columns"),
    [
        ("pqr", "r|p", [2, 0]),
        ("pqr", "R|P", [2, 0]),
        (None, "b2|b0", [2, 0]),
        (None, "in1|in3", [0, 2]),
        (None, "s0|i1|i0", [0, 2, 1]),
        (None, "w|x|y", [0, 1, 2]),
        (None, "x2|x0", [2, 0]),
    ],
)
def test_names_find_their_columns(names, written, columns):
    found = sgec.Boolean(*table(8, 3), names=names).columns(read_grammar(f"<e> ::= not <e> | {written}"))
    assert [found[name] for name in written.split("|")] == columns


@pytest.mark.parametrize(
    ("productions", "message"),
    [
        ("p | q | s", "unknown word 's'"),
        ("u | v", "unknown word 'u'"),
        ("b0 | b3", "unknown word 'b0'"),
        ("x[3]", r"uses x\[3\]. The table has 3 inputs"),
        ("p + q", r"can print '\+'"),
        ("p == 2.5", "can print 2.5"),
        ("nand_(p)", "takes 2 arguments"),
    ],
)
def test_a_grammar_that_does_not_fit_is_refused(productions, message):
    with pytest.raises(sgec.GrammarError, match=message):
        sgec.Boolean(*table(8, 3), names="pqr").source(read_grammar(f"<e> ::= not <e> | {productions}"))


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[0, 2]], [1], r"x\[0, 1\] is 2"),
        ([[0, 1]], [np.nan], r"y\[0\] is nan"),
        ([["0", "1"]], [1], "only 0 and 1"),
        ([[0, 1]], [1, 0], "shapes"),
        ([[0, 1], [1]], [1, 0], "one length"),
        ([], [], "shapes"),
    ],
)
def test_bad_tables_are_refused(x, y, message):
    with pytest.raises(sgec.DataError, match=message):
        sgec.Boolean(x, y)


def test_domain_is_detected():
    assert detect_domain(read_grammar("<e> ::= nor_(<e>,<e>) | b<i>\n<i> ::= 0 | 1")) == "boolean"
    assert detect_domain(read_grammar("<e> ::= <e> and <e> | x[0] > 0.5")) == "regression"
    assert detect_domain(read_grammar("<e> ::= yes | no")) is None


def test_a_run_is_right_and_does_not_depend_on_threads():
    x, _ = table(200)
    y = x[:, 0] ^ (x[:, 1] & x[:, 3])
    problem = pickle.loads(pickle.dumps(sgec.Boolean(x, y, names="abcd", test=(x[:50], ~y[:50]))))
    module = sgec.compile(problem.default_grammar())
    one, two = (sgec.evolve(module, problem, seed=1, selection="lexicase", threads=threads) for threads in (1, 2))
    assert one.solved and (answers(one.phenotype, x, "abcd") == y).all() and one.test_fitness == 50
    assert (one.phenotype, one.evaluations) == (two.phenotype, two.evaluations)


def test_a_test_frame_is_matched_by_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    y = [0, 0, 1, 0]
    result = sgec.evolve(sgec.compile("<e> ::= a and not b"), sgec.Boolean(frame, y, test=(frame[["b", "a"]], y)))
    assert (result.fitness, result.test_fitness) == (0, 0)


@pytest.mark.parametrize(("name", "most_nodes"), [("mux6", 25), ("parity5", 300)])
def test_the_defaults_solve_and_shrink_to_a_sentence_of_the_grammar(name, most_nodes):
    results = [sgec.run(name, seed=seed, threads=1) for seed in range(3)]
    assert sum(result.solved for result in results) >= 2
    for result in (result for result in results if result.solved):
        derive(result.module.grammar, result.phenotype)
        assert score_texts(result.problem, result.module.grammar, [result.phenotype])[0].tolist() == [[0, result.size]]
        assert result.size <= most_nodes
