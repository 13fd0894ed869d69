"""Constants at a minimum of the loss in use, and their standard errors, against scipy and closed forms."""

import math
import pickle

import expression_oracle as oracle
import numpy as np
import pytest
from scipy.optimize import curve_fit, linprog, minimize
from test_fitting import GRAMMAR, NAMES, A, B, C, X

import sgec
from sgec.errors import DataError, FitnessError, SettingsError
from sgec.regression.problem import Regression

NOISE = np.random.default_rng(3).standard_normal(300)
DECAY = "c[0]*exp(-c[1]*x0) + c[2]"


def decay(x, size, rate, floor):
    return size * np.exp(-rate * x) + floor


def fitted(problem, sentence, effort="converge", **options):
    with problem.fitter(GRAMMAR) as fitter:
        fit = fitter.fit(sentence, effort, **options)
        return fit, fitter.standard_errors(sentence, fit.values, options.get("fixed"))


@pytest.mark.native
@pytest.mark.parametrize("given", ["nothing", "weights", "sigma"])
def test_values_and_standard_errors_are_scipys(given):
    sigma = np.full(300, 0.1) if given == "nothing" else 0.1 * B**2
    y = decay(A, 9, 1.3, 2) + sigma * NOISE
    options = {"nothing": {}, "weights": {"weights": 7 / sigma**2}, "sigma": {"sigma": sigma}}[given]
    values, covariance = curve_fit(decay, A, y, [9, 1.3, 2], sigma, given == "sigma", xtol=1e-14, ftol=1e-14)
    fit, errors = fitted(Regression(X, y, **options), DECAY)
    assert fit.values == pytest.approx(values, rel=1e-6)
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-5)
    assert fit.fitness == pytest.approx(math.sqrt(np.average((decay(A, *values) - y) ** 2, weights=sigma**-2)))


@pytest.mark.parametrize("given", ["weights", "sigma"])
def test_a_run_reports_them(given):
    sigma = 0.1 * B**2
    y = decay(A, 9, 1.3, 2) + 2 * sigma * NOISE
    values, covariance = curve_fit(decay, A, y, [9, 1.3, 2], sigma, given == "sigma", xtol=1e-14, ftol=1e-14)
    problem = Regression(X, y, **{given: sigma if given == "sigma" else sigma**-2})
    constants = sgec.evolve(sgec.compile(f"<model> ::= {DECAY}"), problem, seed=1).details["constants"]
    assert [each["value"] for each in constants] == pytest.approx(values, rel=1e-6)
    assert [each["standard_error"] for each in constants] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize("metric", ["rmse", "mse", "rrse", "mae", "sae", "relative", "log"])
def test_a_weight_is_a_number_of_copies(metric):
    y, copies = decay(A, 9, 1.3, 2) * np.exp(0.1 * NOISE), np.arange(300) % 4
    repeated = Regression(X.repeat(copies, 0), y.repeat(copies), metric=metric)
    weighted = Regression(X, y, metric=metric, weights=copies)
    assert weighted.loss.of(weighted.y, weighted.x[:, 0]) == pytest.approx(weighted.score(GRAMMAR, ["x0"])[0])
    share = len(weighted.y) / copies.sum() if metric == "sae" else 1
    assert fitted(weighted, DECAY)[0].fitness == pytest.approx(share * fitted(repeated, DECAY)[0].fitness, rel=1e-5)


@pytest.mark.native
@pytest.mark.parametrize("metric", ["relative", "log"])
def test_errors_of_ratios_are_minimised(metric):
    y = decay(A, 900, 3, 0.5) * np.exp(0.3 * NOISE)

    def loss(values):
        ratios = decay(A, *values) / y
        return math.sqrt(np.mean((np.log(ratios) if metric == "log" else ratios - 1) ** 2))

    least = minimize(loss, [900, 3, 0.5], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-14})
    fit, _ = fitted(Regression(X, y, metric=metric), DECAY)
    assert fit.values == pytest.approx(least.x, rel=1e-5) and fit.fitness == pytest.approx(least.fun, rel=1e-10)


@pytest.mark.native
def test_absolute_errors_are_minimised():
    y, terms = 1 + 2 * A - B + 0.1 * NOISE**5, np.column_stack([np.ones(300), A, B])
    costs, bounds = np.r_[0, 0, 0, np.ones(600)], [(None, None)] * 3 + [(0, None)] * 600
    least = linprog(costs, A_eq=np.hstack([terms, np.eye(300), -np.eye(300)]), b_eq=y, bounds=bounds)
    fit, _ = fitted(Regression(X, y, metric="sae"), "c + c*x0 + c*x1")
    assert fit.fitness == pytest.approx(least.fun, rel=1e-7) and fit.values == pytest.approx(least.x[:3], rel=1e-3)


def test_outliers_do_not_inflate_the_standard_errors_of_absolute_errors():
    y = 2 * A + np.random.default_rng(5).laplace(0, 0.1, 300)
    y[:9] += 1000
    assert fitted(Regression(X, y, metric="mae"), "c*x0")[1] == pytest.approx([0.1 / np.linalg.norm(A)], rel=0.2)


def pinball(y, predictions):
    return np.maximum(0.9 * (y - predictions), 0.1 * (predictions - y))


def test_a_users_own_loss_scores_the_search_and_fits_the_result():
    y = 2 * A + A * NOISE / 4
    problem = Regression(X, y, metric=pinball)
    fit, _ = fitted(problem, "c*x0 + c")
    assert np.mean(fit.values[0] * A + fit.values[1] > y) == pytest.approx(0.9, abs=0.01)
    grammar = "<e> ::= c*<v> + c\n<v> ::= x0 | x1 | x2"
    result = sgec.evolve(sgec.compile(grammar), pickle.loads(pickle.dumps(problem)), seed=1, generations=3)
    assert result.fitness == pytest.approx(pinball(y, problem.predict(result.phenotype, X)).mean())
    assert result.fitness == pytest.approx(fit.fitness, rel=0.01)  # its numbers may be rounded
    with pytest.raises(FitnessError, match="must return a number"):
        Regression(X, y, metric=lambda y, predictions: None).score(GRAMMAR, ["x0"])


@pytest.mark.native
@pytest.mark.parametrize(
    ("sentence", "low", "high", "law"),
    [
        ("c[0]*exp(-c[1]*x0) + c[2]", 0, 3000, lambda t: 5 * np.exp(-t / 700) + 2),
        ("c*exp(x0/c)", 0, 1e-6, lambda t: 5 * np.exp(-t / 3e-7)),
        ("c/(1 + exp(-c*(x0 - c)))", 280, 400, lambda t: 10 / (1 + np.exp(-0.12 * (t - 335)))),
        ("c*sin(c*x0 + c)", 0, 10, lambda t: 2 * np.sin(3 * t)),
        ("c*exp(-((x0 - c)/c)**2) + c", 1.7e9, 1.7e9 + 300, lambda t: 3 * np.exp(-(((t - t[56]) / 15) ** 2)) + 1),
        ("c*sin(c*x0 + c)", 5, 10, lambda t: 2 * np.sin(23 * t + 1)),
        ("c*log(x0 - c)*sqrt(c - x0)", 300, 400, lambda t: 2 * np.log(t - 280) * np.sqrt(450 - t)),
        ("c*exp(c*x0**2) + c*exp(c*x0**3)", 300, 400, lambda t: np.exp(-t * t / 1e5) + 2 * np.exp(-(t**3) / 1e7)),
        ("c[0]*x0/(c[1] + x0) + c[1]", 0, 5000, lambda t: 40 * t / (900 + t) + 900),
        ("(x0 > c[0])*1.0*c[1] + c[2]", 0, 100, lambda t: np.where(t > 61, 7, 2)),
        ("exp(-c*x0)/(c + c*x0)", 40, 900, lambda t: np.exp(-t / 500) / (0.01 + t / 9000)),
        ("c*exp(-c*x0) + c*exp(-c*x0) + c", 0, 50, lambda t: np.exp(-t / 9) - 3 * np.exp(-t / 6) + 1),
        ("c/(c + (x0 - c)**2) + c/(c + (x0 - c)**2)", 0, 9, lambda t: 1 / (1 + (t - 2) ** 2) + 2 / (3 + (t - 7) ** 2)),
    ],
)
def test_textbook_curves_are_fitted_at_any_scale(sentence, low, high, law):
    t = np.linspace(low, high, 80)
    assert fitted(Regression(np.column_stack([t, t, t]), law(t)), sentence, "global")[0].fitness < 1e-9


def test_a_start_chooses_among_minima():
    x = np.column_stack([np.arange(40.0)] * 3)
    y, sentence = 3 * np.sin(0.5 * x[:, 0]), "c[0]*sin(c[1]*x0) + 0*c[1]"
    alias = 0.5 + 4 * np.pi  # the same on whole numbers
    for starts in ({1: alias + 0.02}, [1, alias + 0.02]):
        problem = Regression(x, y, starts=starts)
        assert fitted(problem, sentence, "global")[0].values == pytest.approx([3, alias, alias])
        assert problem.score(GRAMMAR, [sentence])[0] < 1e-6
    with pytest.raises(SettingsError, match=r"c\[3\], which the grammar lacks"):
        Regression(x, y, starts={3: 1}).score(GRAMMAR, [sentence])


@pytest.mark.native
def test_fixed_and_undetermined_constants():
    problem = Regression(X, decay(A, 9, 1.3, 2) + 0.1 * NOISE)
    fit, errors = fitted(
        problem, "c*exp(-tune(1.25)*x0) + c", starts=[math.nan, math.nan, 2], fixed=[False, True, True]
    )
    assert fit.values[1:] == [1.25, 2] and errors[1:] == [0, 0] and 0 < errors[0] < 0.1
    errors = fitted(problem, "c*exp(c - c*x0) + c")[1]
    assert errors[:2] == [math.inf] * 2 and max(errors[2:]) < 0.1


@pytest.mark.native
def test_derivatives_are_those_of_the_text():
    compared = 0
    with Regression(X[:12], C[:12]).fitter(GRAMMAR) as fitter:
        for sentence in oracle.sentences(GRAMMAR, 300, depth=5, seed=4):
            if "c[" in sentence or not (fit := fitter.fit(sentence)) or not fit.values:
                continue
            values, direction = 1 + NOISE[: len(fit.values)] / 9, NOISE[-len(fit.values) :]
            predictions, derivatives = fitter.jacobian(sentence, values)
            texts = [fitter.language.printed(sentence, values + step * direction) for step in (-1e-6, 0, 1e-6)]
            below, at, above = (oracle.values(text, X[:12], NAMES) for text in texts)
            if np.abs(derivatives).max() < 1e3 and np.abs(at).max() < 1e3:
                compared += 1
                assert predictions == pytest.approx(at), sentence
                assert derivatives @ direction == pytest.approx((above - below) / 2e-6, rel=1e-4, abs=1e-6), sentence
    assert compared > 50


def test_a_large_table_converges_on_all_its_rows():
    t = np.random.default_rng(0).uniform(0, 3, 40_000)
    y = decay(t, 9, 1.3, 2) + np.cos(1e4 * t)
    values = curve_fit(decay, t, y, [9, 1.3, 2], xtol=1e-14, ftol=1e-14)[0]
    assert fitted(Regression(np.column_stack([t, t, t]), y), DECAY)[0].values == pytest.approx(values, rel=1e-6)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"weights": -A}, DataError, r"weights\[0\] is -2.09\d*. The values must not be negative"),
        ({"weights": 0 * A}, DataError, "zero"),
        ({"weights": A[:9]}, DataError, "9 values, but there are 300 rows"),
        ({"sigma": 0 * A}, DataError, "must be positive"),
        ({"sigma": A, "weights": A}, SettingsError, "not both"),
        ({"metric": "log"}, DataError, "is 0 in row"),
        ({"starts": ["one"]}, SettingsError, "starts must be"),
        ({"starts": {-1: 2}}, SettingsError, "starts must be"),
    ],
)
def test_a_loss_that_cannot_be_used_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        Regression(X, A - A[5], **options)


@pytest.mark.native
def test_a_fit_that_is_out_of_time_keeps_its_start_and_scores_it_truly():
    y = decay(A, 9, 1.3, 2)
    late, _ = fitted(Regression(X, y), DECAY, starts=[1, 0.2, 0], seconds=-1)
    assert late.values[1] == 0.2
    assert late.fitness == pytest.approx(math.sqrt(np.mean((decay(A, *late.values) - y) ** 2)))
    assert fitted(Regression(X, y), DECAY, starts=[1, 0.2, 0], seconds=60)[0].values == pytest.approx([9, 1.3, 2])
