"""The choice of a formula from given sentences: description length, rounding, noise and printing."""

import math

import numpy as np
import pytest

from sgec.domains.base import Front, Solution
from sgec.errors import SettingsError
from sgec.expressions.printing import write
from sgec.expressions.reading import read
from sgec.expressions.tree import walk
from sgec.grammar.reader import read_grammar
from sgec.regression.length import formula_length
from sgec.regression.operators import operator_names, within
from sgec.regression.problem import Regression
from sgec.regression.round_numbers import nearest_round

GRAMMAR = read_grammar("""
<e> ::= <e> <op> <e> | (<e>) | <f>(<e>) | -<e> | (<e>)**2 | x<i> | x<i>.centred | c | c[<i>] | tune(2) | fit(<e>)
<op> ::= + | - | * | /
<f> ::= sin | cos | exp | log | tanh | sqrt | abs
<i> ::= 0 | 1 | 2
""")
X = np.random.default_rng(0).uniform(0.5, 3, (300, 3))
A, B, C = X.T
NOISE = np.random.default_rng(1).standard_normal(300)


def concluded(problem, *sentences, **options):
    searched = problem.for_search(options)
    with searched.fitter(GRAMMAR) as fitter:
        rows = sorted(zip(fitter.score(sentences), sentences, strict=True))
    solutions = [Solution(text, fitness, int(size)) for (fitness, size), text in rows]
    return problem.conclude_searches(GRAMMAR, [Front(searched, solutions, None, options)], math.inf)


def chosen(x, y, *sentences, **options):
    return concluded(Regression(x, y), *sentences, **options).best.phenotype


def test_numbers_are_tuned_and_idle_terms_dropped():
    sentence = "c + c*sin(tune(1.5)*x0) + c*x2 + c*x1**2 + c*cos(x2*x1)"
    result = concluded(Regression(X, 3 + 2 * np.sin(1.7 * A) - B**2), sentence)
    assert (result.best.phenotype, result.best.source) == ("2*sin(1.7*x0) - x1**2 + 3", sentence)
    assert result.solved


def test_the_front_is_scored_from_its_text():
    problem = Regression(X, 3 + 2 * np.sin(1.7 * A) - B**2 + 0.1 * NOISE)
    result = concluded(problem, "c + c*sin(tune(1.5)*x0) + c*x2 + c*x1**2", "c + c*x1", "c")
    assert "x2" not in result.best.phenotype and result.best in result.front and not result.solved
    assert [each.size for each in result.front] == sorted({each.size for each in result.front}, reverse=True)
    assert len(result.front) >= 3
    for each in result.front:
        errors = problem.predict(each.phenotype, X) - problem.y
        assert each.fitness == pytest.approx(math.sqrt(np.mean(errors**2)), rel=1e-12)


def test_spelling_does_not_change_the_choice():
    y = 2.1 * A - 0.37 * B + 0.3 * NOISE
    spellings = "c + c*x0 + c*x1 + c*x2", "c+c*x0+c*x1+c*x2", "(c) + c * x0 + x1*c + (c * (x2))"
    results = [concluded(Regression(X, y), text) for text in spellings]
    assert len({(each.best.phenotype, round(each.details["description_length"], 6)) for each in results}) == 1


@pytest.mark.parametrize(
    ("sentence", "low", "high", "law"),
    [
        ("c[0]*exp(-c[1]*x0) + c[2]", 0, 3000, lambda t: 5 * np.exp(-t / 700) + 2),
        ("c*exp(x0/c)", 0, 1e-6, lambda t: 5 * np.exp(-t / 3e-7)),
        ("c/(1 + exp(-c*(x0 - c)))", 280, 400, lambda t: 10 / (1 + np.exp(-0.12 * (t - 335)))),
        ("c*sin(c*x0 + c)", 0, 10, lambda t: 2 * np.sin(3 * t + 1)),
        ("c*exp(-((x0 - c)/c)**2) + c", 400, 700, lambda t: 3 * np.exp(-(((t - 610) / 15) ** 2)) + 1),
        ("c[0]*x0/(c[1] + x0) + c[1]", 0, 5000, lambda t: 40 * t / (900 + t) + 900),
    ],
)
def test_textbook_curves_are_fitted_at_any_scale(sentence, low, high, law):
    t = np.linspace(low, high, 80)
    assert concluded(Regression(np.column_stack([t, t, t]), law(t)), sentence).best.fitness < 1e-8


def test_a_users_own_model_is_not_rounded():
    y = 2 * A + 0.01 * NOISE
    slope, intercept = np.polyfit(A, y, 1)
    result = concluded(Regression(X, y), "c[0]*x0 + c[1]")
    assert [each["name"] for each in result.details["constants"]] == ["c[0]", "c[1]"]
    assert [each["value"] for each in result.details["constants"]] == pytest.approx([slope, intercept])
    assert chosen(X, y, "c*x0 + c") == "2*x0"


def test_exponents_are_rounded_only_where_the_data_cannot_tell():
    product = "c*x0**c*x1**c*x2**c"
    assert chosen(X, 2 * np.pi * A**1.5 / B * (1 + 0.003 * NOISE), product) == "2*pi*x0**(3/2)/x1"
    assert chosen(X, A**1.52 / B * (1 + 0.003 * NOISE), product) in ("x0**1.52/x1", "x0**1.5197/x1")


@pytest.mark.parametrize(
    ("value", "error", "is_exponent", "expected"),
    [
        (1.98, 0.02, True, 2),
        (-0.334, 0.001, True, -1 / 3),
        (0.07957, 1e-5, False, 1 / 4 / math.pi),
        (3.14, 0.1, True, 3),
    ],
)
def test_round_numbers(value, error, is_exponent, expected):
    assert nearest_round(value, error, is_exponent)[0] == pytest.approx(expected)


def test_the_ratio_of_two_weights_is_rounded():
    assert chosen(X, 0.3712 * (A - 2 * B * C) + 0.002 * NOISE, "c*x0 + c*x1*x2") == "0.37123*(x0 - 2*x1*x2)"


def test_the_sign_of_a_product_is_found():
    y, product = -3 * A * np.cos(2 * B) / (C - 4), "c*x0**c*abs(cos(2*x1))**c*abs(x2 - 4)**c*abs(x0 - x1)**c"
    result = concluded(Regression(X, y), product, magnitude=True, rows=100)
    assert result.solved and result.best.phenotype == "-3*x0*cos(2*x1)/(x2 - 4)"


@pytest.mark.parametrize(
    ("noise", "name"), [(0.05 * NOISE, "absolute"), (0.05 * NOISE * A**4, "relative")], ids=["absolute", "relative"]
)
def test_the_noise_is_told_from_the_data(noise, name):
    result = concluded(Regression(X, A**4 + noise), "c*x0**c", noise="relative")
    assert (result.best.phenotype, result.details["noise"]) == ("x0**4", name)


def test_the_noise_can_be_stated():
    problem = Regression(X, A**4 * (1 + 0.05 * NOISE), noise="absolute")
    assert concluded(problem, "c*x0**c", noise="relative").details["noise"].startswith("absolute")
    assert concluded(Regression(X, problem.y, noise="relative"), "c*x0**c").details["noise"] == "relative"


def test_a_grammar_that_never_searches_by_relative_error_keeps_to_squared_error():
    assert concluded(Regression(X, A**4 * (1 + 0.05 * NOISE)), "c*x0**c").details["noise"].startswith("absolute")


def test_outliers_do_not_move_the_constants():
    y = 2 * A + 3 * B + 0.01 * NOISE
    y[::20] += 100
    result = concluded(Regression(X, y), "c + c*x0 + c*x1 + c*x2")
    assert (result.best.phenotype, result.details["noise"]) == ("2*x0 + 3*x1", "absolute, with outliers")


def test_a_pole_that_fits_an_outlier_is_not_chosen():
    y, pole = B + 0.1 * np.cos(99 * C), f"c*1/(x0 - {float(A[7]) + 1e-7!r})"
    y[7] += 3
    assert "x0" not in chosen(X, y, f"c + c*x1 + {pole}", "c + c*x1")
    assert "x0" in chosen(X, B + 1 / (A - 1.5), "c + c*x1 + c*1/(x0 - 1.5)")


@pytest.mark.parametrize("error", [1.5, 25])
def test_a_term_that_serves_one_outlier_is_not_chosen(error):
    x, y = X[:60].copy(), B[:60] + 0.1 * np.cos(99 * C[:60])
    x[7, 0], y[7] = 3.3, y[7] + error
    spike = "c + c*x1 + c*exp(tune(20)*x0)"
    assert "x0" not in chosen(x, y, spike, "c + c*x1")
    assert "x0" in chosen(x, B[:60] + np.exp(2 * x[:, 0]) + 0.1 * y, spike.replace("20", "2"), "c + c*x1")


@pytest.mark.parametrize("rows", [100, 10_000, 100_000])
def test_a_rare_group_keeps_its_term(rows):
    x = np.random.default_rng(6).random((rows, 3))
    x[:, 0] = np.arange(rows) % (rows // 5) == 3
    y = 30 * x[:, 0] + x[:, 1] + 0.1 * np.cos(99 * x[:, 2])
    assert "x0" in chosen(x, y, "c + c*x1 + c*x0*x1 + c*x0", "c + c*x1")


def test_a_target_that_is_mostly_0_is_not_taken_for_outliers():
    y = np.where(A > 2.7, 5 + NOISE, 0)
    assert "x0" in chosen(X, y, "c + c*tanh(tune(20)*(x0 - tune(2.7)))", "c")


@pytest.mark.parametrize("repeats", [1, 5])
def test_interpolation_is_not_a_solution(repeats):
    x, y = np.tile(X[:4], (repeats, 1)), np.tile(NOISE[:4], repeats)
    result = concluded(Regression(x, y), "c + c*x0 + c*x1 + c*x2", "c")
    assert not result.solved and result.best.fitness > 0.01


def test_the_linear_model_competes_where_a_search_pools():
    y = 1.37 * A - 2.91 * B + 0.53 * C + 0.77 + 0.1 * NOISE
    assert concluded(Regression(X, y), "c", pool=True).best.fitness < 0.11


def test_relative_noise_is_refused_for_a_target_of_0():
    with pytest.raises(SettingsError, match="has a 0"):
        Regression(X, A - A[0], noise="relative")


def test_a_search_whose_rule_the_operators_remove_goes_too():
    problem = Regression(X[:, :2], A * B, names=["a", "b"], units="a=m,b=cm,y=m**2", operators="+ *")
    text = problem.default_grammar()
    searched = {line.split("<")[1].split(">")[0] for line in text.splitlines() if line.startswith("# sgec search")}
    assert searched and searched <= read_grammar(text).by_name.keys()


def test_a_large_offset_does_not_hide_the_formula():
    y = 2 * A + B * C + 0.3 * NOISE + 1e13
    assert concluded(Regression(X, y), "c + c*x0 + c*x1*x2", "c + c*x0", "c").best.fitness < 0.31


def test_a_constant_for_each_group_is_not_interpolation():
    x = np.tile([[0, 0, 0], [1, 0, 0], [0, 1, 0]], (5, 1))
    assert concluded(Regression(x, x @ [1.37, 2.91, 0] + 0.43), "c + c*x0 + c*x1", "c").solved


def test_limits_hold_for_a_grammar_without_constants():
    grammar, front = read_grammar("<e> ::= <e> + <e> | x0"), [Solution("x0 + x0", 0.0, 3), Solution("x0", 1.9, 1)]
    assert Regression(X, 2 * A, max_nodes=2).conclude(grammar, front).best.phenotype == "x0"
    with pytest.raises(SettingsError, match="max_nodes"):
        Regression(X, 2 * A, max_nodes=2).conclude(grammar, front[:1])


def test_a_polynomial_in_years_stays_centred():
    year = np.linspace(1990, 2020, 300)
    y = 0.0137 * (year - 2003.3) ** 2 + 4.1 + 0.05 * NOISE
    problem = Regression(np.column_stack([year, B, C]), y)
    text = concluded(problem, "c + c*x0 + c*x0*x0").best.phenotype
    numbers = [abs(node.value) for node in walk(read(text)) if node.op == "number"]
    assert max(numbers) < 2100 and np.std(problem.predict(text, problem.x) - y) < 0.06


def test_a_linear_model_is_cheap_and_a_function_is_not():
    lengths = [formula_length(read(text), 3) for text in ("c*x0 + c*x1 + c*x2", "c*x0*x1*x2", "c*sin(c*x0)*x1*x2")]
    assert lengths == pytest.approx([1.5, 2.5, 7.5])


@pytest.mark.parametrize(
    ("text", "operators", "expected"),
    [
        ("x**3/2 - y", "+ *", "0.5*(x*x*x) - y"),
        ("x/y", "+ - *", None),
        ("sqrt(x)", ["**"], "x**0.5"),
        ("3*exp(x) + 1", "exp", "3*exp(x) + 1"),
        ("exp(x) + y", "exp,*", None),
    ],
)
def test_a_formula_is_written_with_the_operators_allowed(text, operators, expected):
    tree = within(read(text), operator_names(operators))
    assert (tree and write(tree)) == expected


@pytest.mark.parametrize(("operators", "message"), [("+ sine", "Did you mean 'sin'"), ("", "lists"), (3, "lists")])
def test_unknown_operators_are_refused(operators, message):
    with pytest.raises(SettingsError, match=message):
        Regression(X, A, operators=operators)
