"""Fitted constants against numpy's and scipy's least squares."""

import math
import random
import re

import expression_oracle as oracle
import numpy as np
import pytest
from expression_oracle import native
from scipy.optimize import curve_fit

import sgec
from sgec.codegen.engine import score_texts
from sgec.domains.base import Solution
from sgec.grammar.reader import read_grammar
from sgec.regression.classification import Classification
from sgec.regression.problem import Regression

GRAMMAR = read_grammar("""
<e> ::= <e> <op> <e> | (<e>) | <f>(<e>) | -<e> | (<e>)**2 | x<i> | x<i> | c | c | c[<i>] | tune(2) | 1.5
      | (x<i> > <e>)*1.5
<op> ::= + | + | - | * | * | /
<f> ::= sin | cos | exp | log | tanh | sqrt | abs
<i> ::= 0 | 1 | 2
""")
LINKED = read_grammar("""
<e> ::= <p> | <p> | <s> | sqrt(<s>) | <v>/(<s>) | (<s>)/(1 + <s>) | (<s>)**2 | log(<p>) - <v> | 3*tanh(<s>)
<p> ::= <p>*<p> | <p>/(<p>) | -<p> | c | <v>**c | c**<v> | exp(<s>) | <v> | abs(<v> - <v>)**c | exp(9*<v>)**c
<s> ::= <s> + <s> | <s> - <s> | c*<v> | c | c/<v> | <v>
<v> ::= x0 | x1 | x2 | (x0*x1) | (1 + 1e-3*x2)
""")
NAMES = {"x0": 0, "x1": 1, "x2": 2}
X = np.random.default_rng(0).uniform(0.5, 3, (300, 3))
A, B, C = X.T
Y = 3 + 2 * np.sin(1.7 * A) - B**2 + 0.1 * np.random.default_rng(1).standard_normal(300)
ONE = np.ones(300)


def least_squares(columns, y):
    matrix = np.column_stack([column / np.linalg.norm(column) for column in columns])
    return oracle.rmse(matrix @ np.linalg.lstsq(matrix, y)[0], y)


def printed_error(problem, sentence):
    (formula,) = problem.fitted(GRAMMAR, [sentence])
    return oracle.rmse(oracle.values(formula, problem.x, NAMES), problem.y)


@pytest.mark.native
@pytest.mark.parametrize(
    ("sentence", "columns", "fixed"),
    [
        ("c + c*x0 + c*x1", [ONE, A, B], 0),
        ("x0*c - x1*c*x2", [A, B * C], 0),
        ("(c - x0)/x1 - -c*sin(x2)", [1 / B, np.sin(C)], -A / B),
        ("c[0]*x0 + c[1] - c[0]*x1", [A - B, ONE], 0),
        ("x2*(c + c*x0) + 1.5*c", [C, A * C, ONE], 0),
        ("c + c*sin(tune(1.7)*x0) + c*(x1 > 1.5)", [ONE, np.sin(1.7 * A), B > 1.5], 0),
        ("c + c*x0 + c*(x0 + x0) + c*x1 + c*(x0 - x1) + c + c*(x2 - x2)", [ONE, A, B], 0),
        ("c + c*((x0 + 1e8) - x0) + c*x1", [ONE, B], 0),
    ],
)
def test_linear_constants_are_the_least_squares_ones(sentence, columns, fixed):
    problem, expected = Regression(X, Y), least_squares(columns, Y - fixed)
    assert problem.score(GRAMMAR, [sentence]) == pytest.approx([expected], rel=1e-9)
    assert printed_error(problem, sentence) == pytest.approx(expected, rel=1e-9)


@pytest.mark.native
@pytest.mark.parametrize(("scale", "offset", "lift"), [(1e170, 0, 0), (1e-170, 0, 0), (1, 1.7e9, 0), (1, 0, 1e9)])
def test_scales_and_offsets_cost_no_accuracy(scale, offset, lift):
    problem, sentence = Regression(X * scale + offset, Y + lift), "c + c*x0 + c*x1 + c*x2"
    expected = least_squares([ONE, A, B, C], Y)
    assert problem.score(GRAMMAR, [sentence]) == pytest.approx([expected], rel=1e-6)
    assert printed_error(problem, sentence) == pytest.approx(expected, rel=1e-6)


@pytest.mark.native
def test_a_nearly_exact_fit_is_scored_from_its_residuals():
    y = 5 + 2 * A - B + 1e-10 * np.cos(40 * C)
    assert Regression(X, y).score(GRAMMAR, ["c + c*x0 + c*x1"]) == pytest.approx(
        [least_squares([ONE, A, B], y)], rel=1e-3, abs=0
    )


@pytest.mark.native
def test_nonlinear_constants_come_close_to_scipys():
    def model(_, a, b, k, d):
        return a + b * np.sin(k * A) + d * B**2

    expected = oracle.rmse(model(None, *curve_fit(model, X, Y, [3, 2, 1.7, -1])[0]), Y)
    assert Regression(X, Y).score(GRAMMAR, ["c + c*sin(c*x0) + c*x1**2"]) == pytest.approx([expected], rel=0.01)
    assert Regression(X, np.exp(0.7 * A) + 0.7).score(GRAMMAR, ["exp(c[0]*x0) + c[0]"])[0] < 1e-9


@pytest.mark.native
@pytest.mark.parametrize("metric", ["rmse", "mae", "relative", "log"])
def test_the_score_of_a_random_sentence_is_that_of_its_printed_formula(metric):
    weights = None if metric in ("rmse", "log") else C[:40]
    problem = Regression(X[:40], np.exp(Y[:40] / 3), metric=metric, weights=weights)
    texts = oracle.sentences(GRAMMAR, 700, depth=6) + oracle.sentences(LINKED, 500, depth=5)
    assert_scores_are_the_texts(problem, texts, least_finite=700)


@pytest.mark.native
@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_python_agrees_with_every_moderate_score(metric):
    problem, texts = Regression(X[:40], Y[:40], metric=metric), oracle.sentences(GRAMMAR, 1500, depth=6)
    wrong = finite = 0
    for score, formula in zip(problem.score(GRAMMAR, texts), problem.fitted(GRAMMAR, texts), strict=True):
        if score < 1e6:
            errors = oracle.values(formula, problem.x, NAMES) - problem.y
            finite += 1
            wrong += score != pytest.approx(
                oracle.rmse(errors, 0) if metric == "rmse" else abs(errors).mean(), rel=1e-6
            )
    assert finite > 1000
    assert wrong == 0


def assert_scores_are_the_texts(problem, texts, least_finite):
    """The evaluator's reading of every printed text must agree, and Python's unless it magnifies its last digits."""
    scores, formulas = problem.score(GRAMMAR, texts), problem.fitted(GRAMMAR, texts)
    rescored = problem.score(GRAMMAR, [formula or "" for formula in formulas])
    assert scores == pytest.approx(rescored, rel=1e-6, abs=0)
    finite = [(score, formula) for score, formula in zip(scores, formulas, strict=True) if score < math.inf]
    by_python = [problem.loss.of(problem.y, oracle.values(formula, problem.x, NAMES)) for _, formula in finite]
    agree = np.isclose([score for score, _ in finite], by_python, rtol=1e-6, atol=1e-12 * abs(problem.y).max())
    assert len(finite) >= least_finite and agree.mean() > 0.99


@pytest.mark.parametrize("seed", range(12))
def test_over_random_grammars_the_best_score_is_the_printed_texts(seed):
    """The tables are small and far from 0, and exp makes huge constants, so that much can cancel."""
    rng = random.Random(seed)
    forms = ["(<e>+<e>)", "(<e>-<e>)", "<e>*<e>", "<e>/(<e>)", "exp(<e>)", "sqrt(<e>)", "(<e>)**c", "c[0]", "log(<e>)"]
    grammar = read_grammar(f"<e> ::= {' | '.join(rng.sample(forms, 5))} | (<e>-<e>) | exp(<e>) | x0 | c")
    x = np.linspace(280, 340, rng.choice([3, 8, 40]))[:, None] * rng.choice([1, 0.1, 1e-3])
    problem = Regression(x, rng.choice([0, 1e9]) + np.cos(7 * x[:, 0]) + x[:, 0] / 9)
    texts = oracle.sentences(grammar, 600, depth=6, seed=seed)
    scores = problem.score(grammar, texts)
    printed = problem.score(grammar, [formula or "" for formula in problem.fitted(grammar, texts)])
    assert scores == pytest.approx(printed, rel=1e-6, abs=0)
    best = problem.confirm(grammar, Solution(texts[np.argmin(scores)], min(scores), 1))
    by_python = oracle.rmse(oracle.values(best.phenotype, x, {"x0": 0}), problem.y)
    assert by_python == pytest.approx(min(scores), rel=1e-4, abs=1e-13 * abs(problem.y).max())


@pytest.mark.parametrize("classes", [2, 3])
def test_ties_between_classes_fall_as_they_do_in_the_text(classes):
    grammar = read_grammar("""
        <r> ::= <s> | <s> > 0 | <s> <= <t>
        <s> ::= c + c*<t> | c + c*<t> + c*<t>
        <t> ::= x0 | x1 | x2 | x0*x1 | (x1 > 0)
    """)
    rng, texts = np.random.default_rng(0), oracle.sentences(grammar, 400)
    y, weights = np.arange(12) % classes, rng.integers(1, 3, 12)
    problem = Classification(rng.integers(0, 3, (12, 3)), y, weights=weights)
    formulas = problem.fitted(grammar, texts)
    errors = [np.average(problem.predict(formula, problem.x, grammar) != y, weights=weights) for formula in formulas]
    assert problem.score(grammar, texts) == pytest.approx(errors)


def test_huge_constants_that_cancel_do_not_solve_a_problem():
    temperatures, rates = np.array([280, 310, 340]), np.array([1, 5, 2])
    result = sgec.run("<e> ::= c+exp(c)-x", data=(temperatures, rates), seed=1, generations=2)
    assert not result.solved and result.stopped != "solved"
    assert result.fitness == pytest.approx(oracle.rmse(result.problem.predict(result.phenotype, temperatures), rates))
    assert result.fitness == pytest.approx(np.std(rates + temperatures), rel=0.01)
    problem = Regression(X, Y)
    texts = ["c + exp(44) - x0", "exp(44) + c*x0 - exp(44)", "(c + 1e19)*x0 - 1e19*x0", "c[0]*1e19 + c*x0 - c[0]*1e19"]
    assert problem.score(GRAMMAR, texts) == pytest.approx([printed_error(problem, text) for text in texts])


def test_float32_is_not_used_for_a_column_that_it_would_blur(caplog):
    problem = Regression(X, 1e9 + Y, dtype="float32")
    assert "the target varies too little" in caplog.text
    assert problem.score(GRAMMAR, ["c + c*x1"]) == pytest.approx([least_squares([ONE, B], Y)], rel=1e-6)


@pytest.mark.native
@pytest.mark.parametrize("rows", [300, 20_011])
def test_fits_do_not_depend_on_the_batch_the_caches_or_the_threads(rows):
    x = np.random.default_rng(rows).uniform(0.5, 3, (rows, 3))
    x[:, 2] = x[:, 2].round(1)
    problem = Regression(x, x[:, 0] ** x[:, 2])
    parts = oracle.sentences(GRAMMAR, 30, depth=3, seed=1)
    texts = [" + ".join(f"c*({parts[(i * k + k) % 30]})" for k in range(1 + i % 5)) for i in range(120)]
    alone = np.array([native(problem, GRAMMAR, [text], share=False)[0][0] for text in texts])
    assert np.isfinite(alone[:, 0]).sum() > 60
    assert np.array_equal(native(problem, GRAMMAR, texts * 3)[0], np.tile(alone, (3, 1)))
    assert np.array_equal(score_texts(problem, GRAMMAR, texts, threads=3)[0], alone)


@pytest.mark.native
def test_more_constants_than_rows_or_than_the_limit():
    assert Regression(X[:2], Y[:2]).score(GRAMMAR, ["c + c*x0 + c*x1 + c*x2"])[0] < 1e-12
    problem, many = Regression(X, Y), " + ".join(f"c*sin({k}*x0)" for k in range(300))
    assert problem.score(GRAMMAR, [many]) == pytest.approx([printed_error(problem, many)], rel=1e-5)


@pytest.mark.native
def test_very_long_sentences_with_constants():
    repeats = 20_000
    texts = [
        "exp(c*x0 + c*x1)" + " + 1 - 1" * repeats,
        " + ".join(["c[0]*x0"] * repeats),
        "(c + c*x0)" + "*x1/x1" * repeats,
        "*".join(["x0**c"] * 300),
    ]
    short = ["exp(c*x0 + c*x1)", "c*x0", "c + c*x0"]
    problem = Regression(X[:20], np.exp(Y[:20] / 3))
    assert problem.score(GRAMMAR, texts)[:3] == pytest.approx(problem.score(GRAMMAR, short), rel=1e-6)


def test_cases_and_the_test_error_use_the_training_fit():
    problem = Regression(X[:200], Y[:200], test=(X[200:], Y[200:]))
    line = np.polynomial.Polynomial.fit(B[:200], Y[:200], 1)
    assert native(problem, GRAMMAR, ["c + c*x1"], cases=True)[0][0, 2:] == pytest.approx(abs(line(B) - Y)[:200])
    assert problem.test_fitness(GRAMMAR, ["c + c*x1", "c*log(-x0)"]) == pytest.approx(
        [oracle.rmse(line(B[200:]), Y[200:]), math.inf]
    )


@pytest.mark.native
@pytest.mark.parametrize(
    ("sentence", "y", "values"),
    [
        ("c*x0**c*x1**c/x2**c", -6.7e-11 * A**7.5 / B**9 / C, [-6.7e-11, 7.5, -9, 1]),
        ("c*(x0 - 2)*exp(c*x1 - c/x2)", 300 * (A - 2) * np.exp(-8 * B - 20 / C), [300, -8, 20]),
        ("c**x0*c**x1", 20**A * 0.03**B, [20, 0.03]),
        ("2**(c*x0 + c*x1) + 1", 2 ** (-3 * A + 4 * B) + 1, [-3, 4]),
        ("sqrt(c*x0 + c*x1)", np.sqrt(1e6 * A + 2e6 * B), [1e6, 2e6]),
        ("x2/(c + c*x0)", C / (1e-5 + 3e-4 * A), [1e-5, 3e-4]),
        ("(c*x0 + c*x1)**-3", (-40 * A - 70 * B) ** -3, [-40, -70]),
        ("(c*x0 + c*x1)**2", (400 * A + 70 * B) ** 2, [400, 70]),
        ("arcsin(c*x0**c*x1**c)", np.arcsin(0.01 * A**2 / B**3), [0.01, 2, -3]),
        ("log(c*x0 + c*x1) - x2", np.log(90 * A + 500 * B) - C, [90, 500]),
        ("tanh(c*x0 + c)", np.tanh(-0.7 * A + 0.1), [-0.7, 0.1]),
        ("(c + c*x0)/(1 + c*x1 + c*x2)", (20 - A) / (1 - 300 * B + 5 * C), [20, -1, -300, 5]),
        ("(c + c*x0)/(c + c*x1)", (20 - A) / (1 + 300 * B), [20, -1, 1, 300]),
        ("fit(c*x1**c*(1 + tune(2.5)*x0)**c)", 9 * B**-6 * (1 + 3 * A) ** 4.5, [9, -6, 3, 4.5]),
    ],
)
def test_constants_that_are_linear_through_a_link_need_no_start(sentence, y, values):
    problem = Regression(X, y)
    with problem.fitter(GRAMMAR) as fitter:
        assert fitter.fit(sentence).values == pytest.approx(values, rel=1e-6)
        assert fitter.score([sentence])[0][0] < 1e-9 * y.std()


@pytest.mark.native
def test_a_closed_form_weighs_its_rows_as_the_loss_does():
    def model(_, k, a, b):
        return k * A**a * B**b

    y = model(None, 2, 3, -2) + np.random.default_rng(2).standard_normal(300)  # some are negative
    least = oracle.rmse(model(None, *curve_fit(model, X, y, [2, 3, -2])[0]), y)
    assert least < Regression(X, y).score(GRAMMAR, ["c*x0**c*x1**c"])[0] < 1.1 * least
    y = -model(None, 2, 3, -2) * np.exp(Y / 9)
    expected = least_squares([ONE, np.log(A), np.log(B)], np.log(-y))
    assert Regression(X, y, metric="log").score(GRAMMAR, ["c*x0**c*x1**c"]) == pytest.approx([expected], rel=1e-9)


def test_a_closed_form_does_not_lose_a_program_at_the_edge_of_its_domain():
    x = np.column_stack([np.linspace(0, 3, 300), B, C])
    noise = 0.05 * np.cos(99 * C)
    assert Regression(x, 2 * x[:, 0] ** 1.5 * B + noise).score(GRAMMAR, ["c*x0**c*x1**c"])[0] < 0.04
    assert Regression(x, np.sqrt(x[:, 0]) + noise - 0.05).score(GRAMMAR, ["sqrt(c*x0 + c)"])[0] < 0.2


@pytest.mark.native
def test_the_search_moves_tune_values_inside_fit_and_no_others():
    problem = Regression(X, 3 + 2 * np.sin(1.7 * A) + np.exp(0.4 * B))
    inside, outside = "c + fit(c*sin(tune(1.5)*x0) + c*exp(tune(0.5)*x1))", "c + c*sin(tune(1.5)*x0) + c*exp(0.5*x1)"
    half, bare = "c + c*fit(sin(tune(1.5)*x0)) + c*exp(tune(0.5)*x1)", "3 + 2*sin(1.7*x0) + exp(fit(tune(0.5))*x1)"
    scores = problem.score(GRAMMAR, [inside, bare, half, outside, "fit(x0, x1)", "fit()"])
    assert max(scores[:2]) < 1e-9 and 1e-3 < scores[2] < scores[3] and scores[4:] == [math.inf] * 2
    assert scores[3] == pytest.approx(least_squares([ONE, np.sin(1.5 * A), np.exp(0.5 * B)], problem.y))
    assert printed_error(problem, half) == pytest.approx(scores[2]) and printed_error(problem, inside) < 1e-9
    assert "0.5*x1" in problem.fitted(GRAMMAR, [half])[0]


@pytest.mark.parametrize(
    ("sentence", "metric", "reason"),
    [
        ("c + c*sin(1 + log(x0 - 2))", "rmse", r"log\(x0 - 2\) is not a number in row 2, where x0 - 2 = -1.4"),
        ("x1/(x0 - x0)", "rmse", r"x1/\(x0 - x0\) is infinite in row 1, where x1 = .* and x0 - x0 = 0"),
        ("x0 - 2", "log", "lacks the target's sign in row 2"),
        ("1e200*x0", "rmse", "too large"),
        ("(x0 > 1) - (x1 > 1)", "rmse", "no such operation"),
        ("x0 + 07", "rmse", "not a Python expression"),
    ],
)
def test_the_reason_for_no_finite_score_is_given(sentence, metric, reason):
    problem = Regression(X, A, metric=metric)
    assert re.search(reason, problem.explain(GRAMMAR, sentence)) and problem.explain(GRAMMAR, "c*x0") is None


@pytest.mark.native
def test_conditions_on_a_column_of_text():
    categories = {f"k{code}": code for code in range(50)}
    codes = np.arange(2000) % 51 - 1.0  # -1 is a text that training never saw
    x, y = np.column_stack([codes, np.cos(codes * 99)]), 3 * (codes == 7) - 2 * (codes == 49)
    problem = Regression(x, y, names=["kind", "size"], categories=categories)
    grammar = read_grammar("""<e> ::= c*size + c*(kind == '"k7"') | (kind == '"absent"')""")
    scores = problem.score(grammar, ['c*(kind == "k7") + c*(kind == "k49")', '(kind == "absent")'])
    assert scores == pytest.approx([0, oracle.rmse(0, y)], abs=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (30, 1), (40, 300)])
def test_the_default_grammar_fits_any_shape(shape):
    x = np.random.default_rng(4).random(shape)
    problem = Regression(x, x[:, 0])
    grammar = read_grammar(problem.default_grammar())
    assert np.isfinite(problem.score(grammar, oracle.sentences(grammar, 20))).all()


def test_a_grammar_with_plain_placeholders_alone_gets_the_longer_fit():
    t, sentence = np.linspace(280, 400, 80), "c/(1 + exp(-c*(x - c)))"
    problem = Regression(t, 10 / (1 + np.exp(-0.1 * (t - 340))))
    result = problem.conclude(read_grammar(f"<m> ::= {sentence}"), [Solution(sentence, 1.0, 11)])
    assert result.best.phenotype == "10.0/(1 + exp(-0.1*(x - 340.0)))"
