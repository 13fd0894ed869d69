"""Fitted constants against numpy's and scipy's least squares, and what a run with them reports."""

import math
import pickle

import expression_oracle as oracle
import numpy as np
import pytest
from expression_oracle import native

import sgec
from sgec.codegen.engine import score_texts
from sgec.domains.base import Solution
from sgec.expressions.constants import Constants, terms_of, without_fit
from sgec.expressions.forms import forms_of
from sgec.expressions.tidying import tidy_factors
from sgec.grammar.reader import read_grammar
from sgec.regression.classification import Classification
from sgec.regression.problem import Regression
from sgec.regression.safety import has_pole

GRAMMAR = read_grammar("""
<e> ::= <e> <op> <e> | (<e>) | <f>(<e>) | -<e> | (<e>)**2 | x<i> | x<i> | c | c | c[<i>] | tune(2) | 1.5
      | (x<i> > <e>)*1.5
<op> ::= + | + | - | * | * | /
<f> ::= sin | cos | exp | log | tanh | sqrt | abs
<i> ::= 0 | 1 | 2
""")
NAMES = {"x0": 0, "x1": 1, "x2": 2}
X = np.random.default_rng(0).uniform(0.5, 3, (300, 3))
A, B, C = X.T
Y = 3 + 2 * np.sin(1.7 * A) - B**2 + 0.1 * np.random.default_rng(1).standard_normal(300)
ONE = np.ones(300)
MANY_DETOURS = {"detour": 20, "generations": 3000}  # the defaults find these laws with four seeds in five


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
    from scipy.optimize import curve_fit

    def model(_, a, b, k, d):
        return a + b * np.sin(k * A) + d * B**2

    expected = oracle.rmse(model(None, *curve_fit(model, X, Y, [3, 2, 1.7, -1])[0]), Y)
    assert Regression(X, Y).score(GRAMMAR, ["c + c*sin(c*x0) + c*x1**2"]) == pytest.approx([expected], rel=0.01)
    assert Regression(X, np.exp(0.7 * A) + 0.7).score(GRAMMAR, ["exp(c[0]*x0) + c[0]"])[0] < 1e-9


@pytest.mark.native
@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_the_score_of_a_random_sentence_is_that_of_its_printed_formula(metric):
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


def test_cases_and_the_test_error_use_the_training_fit():
    problem = Regression(X[:200], Y[:200], test=(X[200:], Y[200:]))
    line = np.polynomial.Polynomial.fit(B[:200], Y[:200], 1)
    assert native(problem, GRAMMAR, ["c + c*x1"], cases=True)[0][0, 2:] == pytest.approx(abs(line(B) - Y)[:200])
    assert problem.test_fitness(GRAMMAR, ["c + c*x1", "c*log(-x0)"]) == pytest.approx(
        [oracle.rmse(line(B[200:]), Y[200:]), math.inf]
    )


def test_numbers_are_printed_with_pythons_precedence():
    filled = Constants({"cost"}, {"cost.scaled": "(cost/5)"}).filled
    assert (
        filled("c**2 + c*cost - tune(1) + sin(cost.scaled)", [-2, -3, -4]) == "(-2.0)**2 - 3.0*cost + 4.0 + sin(cost/5)"
    )
    assert filled("x + c%3 + c*1/x", [-2, 5]) == "x + -2.0%3 + 5.0/x"
    assert Constants({"c"}, {}).filled("const*c + c[0]", [1, 2]) == "1.0*c + 2.0"
    assert terms_of("-c*x[-1] - c*-(a + b)+1e-3") == ("-c*x[-1] ", "- c*-(a + b)", "+1e-3")
    assert terms_of("c + x > 0") == ("c + x > 0",)


def concluded(problem, *sentences):
    rows = sorted(zip(native(problem, GRAMMAR, sentences)[0].tolist(), sentences, strict=True))
    return problem.conclude(GRAMMAR, [Solution(text, fitness, int(size)) for (fitness, size), text in rows])


def test_the_conclusion_tunes_the_numbers_and_drops_idle_terms():
    sentence = "c + c*sin(tune(1.5)*x0) + c*x2 + c*x1**2 + c*cos(x2*x1)"
    result = concluded(Regression(X, 3 + 2 * np.sin(1.7 * A) - B**2), sentence)
    assert (result.best.phenotype, result.best.source) == ("3.0 + 2.0*sin(1.7*x0) - 1.0*x1**2", sentence)

    result = concluded(Regression(X, Y), sentence)
    assert "x2" not in result.best.phenotype
    assert result.best in result.front and len(result.front) >= 3
    assert [each.size for each in result.front] == sorted({each.size for each in result.front}, reverse=True)
    for each in result.front:
        assert each.fitness == pytest.approx(oracle.rmse(oracle.values(each.phenotype, X, NAMES), Y), rel=1e-12)


@pytest.mark.native
@pytest.mark.parametrize(
    ("sentence", "low", "high", "law"),
    [
        ("c[0]*exp(-c[1]*x0) + c[2]", 0, 3000, lambda t: 5 * np.exp(-t / 700) + 2),
        ("c*exp(x0/c)", 0, 1e-6, lambda t: 5 * np.exp(-t / 3e-7)),
        ("c/(1 + exp(-c*(x0 - c)))", 280, 400, lambda t: 10 / (1 + np.exp(-0.12 * (t - 335)))),
        ("c*sin(c*x0 + c)", 0, 10, lambda t: 2 * np.sin(3 * t + 1)),
        ("c*exp(-((x0 - c)/c)**2) + c", 400, 700, lambda t: 3 * np.exp(-(((t - 610) / 15) ** 2)) + 1),
        ("c[0]*x0/(c[1] + x0) + c[1]", 0, 5000, lambda t: 40 * t / (900 + t) + 900),
        ("(x0 > c[0])*1.0*c[1] + c[2]", 0, 100, lambda t: np.where(t > 61, 7, 2)),
    ],
)
def test_textbook_curves_are_fitted_at_any_scale(sentence, low, high, law):
    t = np.linspace(low, high, 80)
    assert concluded(Regression(np.column_stack([t, t, t]), law(t)), sentence).best.fitness < 1e-8


def test_a_grammar_with_plain_placeholders_alone_gets_the_longer_fit():
    t, sentence = np.linspace(280, 400, 80), "c/(1 + exp(-c*(x - c)))"
    problem = Regression(t, 10 / (1 + np.exp(-0.1 * (t - 340))))
    result = problem.conclude(read_grammar(f"<m> ::= {sentence}"), [Solution(sentence, 1.0, 11)])
    assert result.best.phenotype == "10.0/(1 + exp(-0.1*(x - 340.0)))"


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


def test_fit_is_not_printed():
    result = concluded(Regression(X, 3 + 2 * np.sin(1.7 * A)), "fit(c + c*sin(tune(1.5)*x0) + c*x1)")
    assert (result.best.phenotype, result.best.source) == (
        "3.0 + 2.0*sin(1.7*x0)",
        "fit(c + c*sin(tune(1.5)*x0) + c*x1)",
    )
    assert without_fit("fit(a + b)*fit (profit(x) + fit)") == "(a + b)*(profit(x) + fit)"


@pytest.mark.parametrize("seed", range(3))
def test_the_default_grammar_finds_a_smooth_law_in_a_few_rows(seed):
    x = np.random.default_rng(seed).uniform(-3, 3, (1030, 2))
    y = 8 / (2 + 3 * (x[:, 0] - 0.7) ** 2 + x[:, 1] ** 2)
    result = sgec.run(data=(x[:30], y[:30]), test=(x[30:], y[30:]), seed=seed, **MANY_DETOURS)
    assert result.test_fitness < 1e-6


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ("*(a/5)/(b/9)*a", "*a**2/b"),
        ("*cos(tune(1.3)*a - 1 + tune(0.35)*b - tune(2.3)*a + a*b - b*a)", "*cos(a + 1 - 0.35*b)"),
        ("*exp(-tune(-0.5)*(a + a))*exp(2*(1 + b))", "*exp(a)*exp(2*b)"),
        ("*1/(1 + (tune(0.5)*(a - 4) + tune(2))**2)", "/(4 + a**2)"),
        ("*((a - 40)/10)*(a > b)", "*(a > b)*(a - 40)"),
        ("*(a/30)**tune(0.3)*a*(b*b/2)**tune(-0.5)", "*a**1.3/(b**2)**0.5"),
        ("*exp(a - 2000)", "*exp(a - 2000)"),
        ("*a/(b - b)", "*a/(b - b)"),
    ],
)
def test_terms_are_tidied(factors, expected):
    assert tidy_factors(factors, True) == expected


@pytest.mark.parametrize("has_powers", [False, True])
def test_a_tidied_term_is_a_multiple_of_the_original(has_powers):
    grammar = read_grammar(
        """
        <e> ::= <e>*<e> | <e>/(<e>) | (<e> + <e>) | (<e> - <e>) | -<e> | <f>(<e>) | <square> | x0 | x1 | x0 | <n> | <n>
        <f> ::= sin | cos | exp | tanh | abs | sqrt
        <n> ::= tune(0.37) | tune(-1.234567) | 1 | 7
    """.replace("<square>", "(<e>)**2 | (<e>)**-1.0 | (<e>)**tune(0.7)" if has_powers else "x2")
    )
    compared = 0
    for text in oracle.sentences(grammar, 600, depth=6):
        tidy = tidy_factors(f"*({text})", has_powers, frozenset({"x1"}))
        before, after = (oracle.values(each, X[:20] - [2, 0, 0], NAMES) for each in (text, f"1.0{tidy}"))
        assert has_powers or "**" not in tidy
        if before is not None and 1e-6 < abs(before).max() < 1e6:
            compared += 1
            assert after * (before @ after / (after @ after)) == pytest.approx(before, rel=1e-6, abs=1e-7), text
    assert compared > 300


def test_terms_with_the_weight_0_are_not_printed():
    assert Constants((), {}).without_idle("c + c*sin(tune(1)*x) - c*x", [1, 0, 2, 3]) == ("c - c*x", [1, 3])


def test_a_pole_that_fits_an_outlier_is_not_chosen():
    y, pole = B + 0.1 * np.cos(99 * C), f"c*1/(x0 - {float(A[7]) + 1e-7!r})"
    y[7] += 3
    assert "x0" not in concluded(Regression(X, y), f"c + c*x1 + {pole}").best.phenotype
    assert "x0" in concluded(Regression(X, B + 1 / (A - 1.5)), "c + c*x1 + c*1/(x0 - 1.5)").best.phenotype


@pytest.mark.parametrize("error", [1.5, 25])
def test_a_term_that_serves_one_outlier_is_not_chosen(error):
    x, y = X[:60].copy(), B[:60] + 0.1 * np.cos(99 * C[:60])
    x[7, 0], y[7] = 3.3, y[7] + error
    spike = "c + c*x1 + c*exp(tune(20)*x0)"
    result = concluded(Regression(x, y), spike, "c + c*x1")
    assert "x0" not in result.best.phenotype
    assert (
        "x0"
        in concluded(
            Regression(x, B[:60] + np.exp(2 * x[:, 0]) + 0.1 * y), spike.replace("20", "2"), "c + c*x1"
        ).best.phenotype
    )


@pytest.mark.parametrize("rows", [100, 10_000, 100_000])
def test_a_rare_group_keeps_its_term(rows):
    x = np.random.default_rng(6).random((rows, 3))
    x[:, 0] = np.arange(rows) % (rows // 5) == 3
    y = 30 * x[:, 0] + x[:, 1] + 0.1 * np.cos(99 * x[:, 2])
    assert "x0" in concluded(Regression(x, y), "c + c*x1 + c*x0*x1 + c*x0", "c + c*x1").best.phenotype


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/x0", False),
        ("1/(x0 - 1)", True),
        ("x1/(x2*(x0 - 1)**2)", True),
        ("pdiv(1, x0 - x1)", True),
        ("tan(x0)", True),
    ]
    + [("1/(1 + (x0 - 1)**2)", False), ("log(abs(x0 - 1))", True), ("(x0 - 1)**-2", True), ("(x0 - 1)**2", False)],
)
def test_poles(text, expected):
    assert has_pole(Regression(X, Y).formula(text), X) == expected


def test_the_default_search_finds_a_law_and_a_seed_fixes_it():
    y = 2.5 * A * B / C + 1
    results = [sgec.run(data=(X, y), test=(X + 0.1, y), seed=1, threads=threads) for threads in (1, 2)]
    assert results[0].solved and results[0].phenotype == results[1].phenotype
    assert results[0].size <= 12 and results[0].settings["detour"] == 150
    assert results[0].test_fitness == pytest.approx(oracle.rmse(2.5 * (A + 0.1) * (B + 0.1) / (C + 0.1) + 1, y))


def test_a_law_is_printed_in_the_tables_own_units():
    x = X * [1e24, 1e22, 1e8]
    result = sgec.run(data=(x, 6.674e-11 * x[:, 0] * x[:, 1] / x[:, 2] ** 2), seed=1, threads=1)
    assert result.phenotype == "6.674e-11*x0*x1/x2**2"


def test_the_default_grammar_finds_a_power_law():
    x = np.random.default_rng(5).uniform(10, 90, (100, 3))
    result = sgec.run(data=(x, 1.1 * x[:, 0] ** 0.37 * x[:, 2] ** 0.65), seed=1, **MANY_DETOURS)
    assert result.phenotype == "1.1*x0**0.37*x2**0.65"


def test_the_default_search_does_not_fit_noise():
    rng = np.random.default_rng(2)
    x, y = rng.standard_normal((2100, 3)), rng.standard_normal(2100)
    y += x[:, 0]
    result = sgec.run(data=(x[:100], y[:100]), test=(x[100:], y[100:]), seed=1, threads=1, generations=200)
    assert result.test_fitness < 1.15


@pytest.mark.parametrize("seed", range(3))
def test_useless_columns_stay_out_when_there_are_more_than_rows(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((1060, 100))
    y = 2 * x[:, 0] + x[:, 1] + 0.25 * rng.standard_normal(1060)
    result = sgec.run(data=(x[:60], y[:60]), test=(x[60:], y[60:]), seed=1, generations=200)
    assert result.test_fitness < 0.25 * 1.4


def test_a_column_that_reaches_down_to_0_is_seldom_divided_by():
    def share_divided_by(low, rows):
        columns = np.random.default_rng(0).uniform(low, 5, (400, rows))
        return np.mean([forms_of("x", column)["positive"] == "x" for column in columns])

    assert share_divided_by(0, 40) < 0.03 and share_divided_by(0, 100) < 0.03
    assert share_divided_by(1, 40) > 0.95 and share_divided_by(2, 10) > 0.95


def test_no_default_sentence_has_a_pole_or_leaves_a_domain():
    x = np.column_stack([A * 1e6, B - 2, np.round(C) - 1])
    problem = Regression(x, Y)
    grammar = read_grammar(problem.default_grammar())
    formulas = problem.fitted(grammar, oracle.sentences(grammar, 150, depth=7))
    assert None not in formulas
    assert not any(has_pole(problem.formula(text), x) for text in formulas)
    assert all(np.isfinite(problem.predict(text, x * [0.8, 1.2, 1.2])).all() for text in formulas)


def test_the_default_grammar_takes_any_names_and_holds_no_data():
    names = ["c", "fly ash", "fly_ash", "lambda", "sin", "", "<a> | b", "größe", "x0", "const", "same", "same", "flat"]
    x = np.random.default_rng(3).uniform(1, 2, (200, len(names)))
    x[:, -1] = 7
    problem = Regression(x, x[:, 0] * x[:, 1] - 2 * x[:, 8] + x[:, 11], names=names)
    text = problem.default_grammar()
    assert text == Regression(x * 100 - 3, x[:, 0], names=names).default_grammar() and "flat" not in text
    result = sgec.evolve(sgec.compile(text, representation="dsge"), problem, seed=1, threads=1)
    assert result.solved and "fly_ash_" in result.phenotype
    assert pickle.loads(pickle.dumps(problem)).predict(result.phenotype, x) == pytest.approx(problem.y)


@pytest.mark.parametrize("shape", [(1, 1), (30, 1), (40, 300)])
def test_the_default_grammar_fits_any_shape(shape):
    x = np.random.default_rng(4).random(shape)
    problem = Regression(x, x[:, 0])
    grammar = read_grammar(problem.default_grammar())
    assert np.isfinite(problem.score(grammar, oracle.sentences(grammar, 20))).all()


def test_the_default_search_classifies():
    y = np.where((A - 1.7) ** 2 + (B - 1.7) ** 2 < 0.7, "in", "out")
    problem = Classification(X[:200], y[:200], test=(X[200:], y[200:]))
    result = sgec.evolve(sgec.compile(problem.default_grammar(), representation="dsge"), problem, seed=1, threads=1)
    assert result.fitness == np.mean(problem.predict(result.phenotype, X[:200]) != y[:200]) < 0.05
    assert result.test_fitness == np.mean(problem.predict(result.phenotype, X[200:]) != y[200:]) < 0.12
