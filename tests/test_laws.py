"""Default runs on tables: the laws that they find, the foolish formulas that they avoid, and their options."""

import pickle

import expression_oracle as oracle
import numpy as np
import pytest

import sgec
from sgec.expressions.forms import forms_of
from sgec.expressions.poles import has_pole
from sgec.expressions.reading import read
from sgec.expressions.tree import walk
from sgec.grammar.reader import read_grammar
from sgec.regression.classification import Classification
from sgec.regression.problem import Regression

# Most tables here have three columns, so that they share one build.
X = np.random.default_rng(0).uniform(0.5, 3, (300, 3))
A, B, C = X.T
NOISE = np.random.default_rng(1).standard_normal(300)


def run(x, y, seed=1, **options):
    return sgec.run(data=(x, y), domain="regression", seed=seed, **{"threads": 1, **options})


def decades(rows, *bounds):
    low, high = np.log(bounds).T
    return np.exp(np.random.default_rng(2).uniform(low, high, (rows, len(bounds))))


def test_a_law_is_found_and_a_seed_fixes_it():
    results = [run(X, 2.5 * A * B / C + 1, test=(X + 0.1, A), threads=threads) for threads in (1, 2)]
    assert results[0].solved and results[0].phenotype == "1 + 5*x0*x1/(2*x2)"
    assert (results[0].phenotype, results[0].evaluations) == (results[1].phenotype, results[1].evaluations)
    assert results[0].test_fitness == pytest.approx(oracle.rmse(2.5 * (A + 0.1) * (B + 0.1) / (C + 0.1) + 1, A))


def test_a_law_is_printed_in_the_tables_own_units():
    x = X * [1e24, 1e22, 1e8]
    assert run(x, 6.674e-11 * x[:, 0] * x[:, 1] / x[:, 2] ** 2).phenotype == "6.674e-11*x0*x1/x2**2"


def test_a_power_law_is_found_with_every_seed():
    x = np.random.default_rng(5).uniform(10, 90, (100, 3))
    found = {run(x, 1.1 * x[:, 0] ** 0.37 * x[:, 2] ** 0.65, seed).phenotype for seed in range(5)}
    assert found == {"1.1*x0**0.37*x2**0.65"}


def test_a_smooth_law_is_found_in_a_few_rows_with_most_seeds():
    found = 0
    for seed in range(5):
        x = np.random.default_rng(seed).uniform(-3, 3, (1030, 2))
        y = 8 / (2 + 3 * (x[:, 0] - 0.7) ** 2 + x[:, 1] ** 2)
        found += run(x[:30], y[:30], seed, test=(x[30:], y[30:])).test_fitness < 1e-6
    assert found >= 4


def test_a_law_with_a_sign_is_found_under_noise_with_most_seeds():
    y = A * np.cos(B) / C**2
    found = [run(X, y + 0.02 * NOISE, seed).phenotype for seed in range(3)]
    assert found.count("x0*cos(x1)/x2**2") >= 2


@pytest.mark.parametrize("seed", [1, 3])
def test_six_planets_give_keplers_law(seed):
    distance, period = [0.387, 0.723, 1, 1.524, 5.203, 9.537], [0.241, 0.615, 1, 1.881, 11.862, 29.457]
    result = run(np.array(distance)[:, None], period, seed)
    assert (result.phenotype, result.solved) == ("x0**(3/2)", False)


@pytest.mark.parametrize(
    ("bounds", "law", "shape"),
    [
        ([(1e-31, 1e-26), (1e2, 1e6), (1, 2)], lambda m, v, _: 6.626e-34 / (m * v), "/(x0*x1)"),
        ([(1e9, 1e13), (1e29, 1e31), (1, 2)], lambda a, m, _: 769_100 * a**1.5 / m**0.5, "*x0**(3/2)/sqrt(x1)"),
    ],
    ids=["de Broglie", "Kepler"],
)
def test_a_law_over_decades_is_found_under_relative_noise(bounds, law, shape):
    x = decades(40, *bounds)
    result = run(x, law(*x.T) * (1 + 0.01 * NOISE[:40]))
    assert result.phenotype.endswith(shape) and float(result.phenotype.removesuffix(shape)) > 0
    assert (result.noise, result.stopped) == ("relative", "settled")


def test_powers_of_primes():
    x = np.random.default_rng(3).integers(1, 11, (300, 3))
    result = run(x, 2.0 ** x[:, 0] * 3.0 ** x[:, 1] * 5.0 ** x[:, 2])
    assert result.solved and result.phenotype == "2**x0*3**x1*5**x2"


def test_a_linear_law_is_printed_in_column_order_with_no_intercept():
    x = np.random.default_rng(4).uniform(1, 3, (100, 8)).round(2)
    assert run(x, x @ np.arange(2, 10)).phenotype == " + ".join(f"{i + 2}*x{i}" for i in range(8))


def test_many_columns_are_not_far_behind_linear_regression():
    rng = np.random.default_rng(5)
    x = rng.standard_normal((1300, 200))
    y = x @ rng.standard_normal(200) + rng.standard_normal(1300)
    design = np.column_stack([x, np.ones(1300)])
    linear = oracle.rmse(design[300:] @ np.linalg.lstsq(design[:300], y[:300])[0], y[300:])
    assert run(x[:300], y[:300], test=(x[300:], y[300:]), generations=30).test_fitness < 1.2 * linear


def test_useless_columns_stay_out_when_there_are_more_than_rows():
    rng = np.random.default_rng(0)
    x = rng.random((1060, 100))
    y = 2 * x[:, 0] + x[:, 1] + 0.25 * rng.standard_normal(1060)
    assert run(x[:60], y[:60], test=(x[60:], y[60:]), generations=200).test_fitness < 0.25 * 1.4


def test_noise_is_not_fitted():
    rng = np.random.default_rng(2)
    x = rng.standard_normal((2100, 3))
    y = x[:, 0] + rng.standard_normal(2100)
    assert run(x[:100], y[:100], test=(x[100:], y[100:]), generations=200).test_fitness < 1.1


def test_a_law_is_found_among_outliers():
    y = 3 * A * B / C + 0.01 * NOISE
    y[::25] = 500
    result = run(X, y)
    assert (result.phenotype, result.noise) == ("3*x0*x1/x2", "absolute, with outliers")


def test_a_large_table_is_refined_on_all_its_rows():
    rng = np.random.default_rng(6)
    x = rng.uniform(0.5, 3, (60_000, 3))
    result = run(x, 1.234 * x[:, 0] * x[:, 1] ** 2 + 0.1 * rng.standard_normal(len(x)))
    (constant,) = result.constants
    assert result.phenotype.endswith("*x0*x1**2")
    assert constant["standard_error"] == pytest.approx(0.1 / np.linalg.norm(x[:, 0] * x[:, 1] ** 2), rel=0.05)


def test_operators_and_max_nodes_limit_the_formula():
    result = run(X, np.exp(A) * B + C**2, operators="+ - *", max_nodes=15, generations=60)
    for solution in result.front:
        assert {node.op for node in walk(read(solution.phenotype))} <= {
            "add",
            "sub",
            "mul",
            "neg",
            "number",
            "variable",
        }
        assert solution.size <= 15
    assert result.fitness < 0.4 * np.std(result.problem.y)


def test_a_function_that_the_default_grammar_lacks_can_be_asked_for():
    problem = Regression(X, A, operators="+ * arctan maximum")
    text = problem.default_grammar()
    assert "arctan(<inner>)" in text and "maximum(<inner>, <inner>)" in text and "sin(" not in text


@pytest.mark.parametrize("guess", ["c*exp(c*x0*x1*x2 - x1/x2)/(c + x0)", "2.1*exp(-0.3*x0*x1*x2 - x1/x2)/(1.5 + x0)"])
def test_a_guessed_form_or_a_printed_formula_is_a_seed(guess):
    result = run(X, 2.2 * np.exp(-0.31 * A * B * C - B / C) / (1.7 + A), seeds=[guess], generations=3)
    assert result.solved


def test_no_shape_has_a_pole_or_leaves_a_domain():
    x = np.column_stack([A * 1e6, B - 2, np.round(C) - 1])
    problem = Regression(x, NOISE, laws=False)
    grammar = read_grammar(problem.default_grammar())
    formulas = problem.fitted(grammar, oracle.sentences(grammar, 100, depth=8))
    assert None not in formulas
    assert not any(has_pole(read(text), x, {"x0": 0, "x1": 1, "x2": 2}) for text in formulas)
    assert all(np.isfinite(problem.predict(text, x * [0.8, 1.2, 1.2])).all() for text in formulas)


def test_a_column_that_reaches_down_to_0_is_seldom_divided_by():
    def share_divided_by(low, rows):
        columns = np.random.default_rng(0).uniform(low, 5, (400, rows))
        return np.mean([forms_of("x", column)["positive"] == "x" for column in columns])

    assert share_divided_by(0, 40) < 0.03 and share_divided_by(0, 100) < 0.03
    assert share_divided_by(1, 40) > 0.95 and share_divided_by(2, 10) > 0.95


def test_the_default_grammar_takes_any_names_and_holds_no_data():
    names = ["c", "fly ash", "fly_ash", "lambda", "sin", "", "<a> | b", "größe", "x0", "const", "same", "same", "flat"]
    x = np.random.default_rng(3).uniform(1, 2, (200, len(names)))
    x[:, -1] = 7
    problem = Regression(x, x[:, 0] * x[:, 1] - 2 * x[:, 8] + x[:, 11], names=names)
    text = problem.default_grammar()
    assert text == Regression(x * 100 - 3, x[:, 0], names=names).default_grammar() and "flat" not in text
    result = sgec.evolve(sgec.compile(text), problem, seed=1, threads=1)
    assert result.solved and "fly_ash_" in result.phenotype
    assert pickle.loads(pickle.dumps(problem)).predict(result.phenotype, x) == pytest.approx(problem.y)


@pytest.mark.parametrize("y", [[2.5], [1, 2], [0] * 30, [7] * 30, [0] * 29 + [1]], ids=str)
def test_any_target_gets_a_finite_formula(y):
    result = run(X[: len(y)], y, generations=20)
    assert np.isfinite(result.problem.predict(result.phenotype, X)).all()
    assert result.fitness <= np.std(y) * 1.5 + 1e-12


def test_the_default_search_classifies():
    y = np.where((A - 1.7) ** 2 + (B - 1.7) ** 2 < 0.7, "in", "out")
    problem = Classification(X[:200], y[:200], test=(X[200:], y[200:]))
    result = sgec.evolve(sgec.compile(problem.default_grammar()), problem, seed=1, threads=1)
    assert result.fitness == np.mean(problem.predict(result.phenotype, X[:200]) != y[:200]) < 0.06
    assert result.test_fitness == np.mean(problem.predict(result.phenotype, X[200:]) != y[200:]) < 0.12
