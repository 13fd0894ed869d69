"""One way to classify, from the command and from the estimator."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import scale
from test_models import SUM, command, saved

import sgec
from sgec.expressions.reading import read
from sgec.expressions.tree import size
from sgec.regression.classes import softmax
from sgec.regression.logistic import fit_logistic
from sgec.sklearn import SGEClassifier


@pytest.mark.parametrize("classes", [2, 3])
def test_the_logistic_fit_is_scikit_learns(classes):
    x, y = load_wine(return_X_y=True)
    y, weights = np.minimum(y, classes - 1), 1.0 + np.arange(len(y)) % 3
    fit = fit_logistic([x] * (1 if classes == 2 else 3), y, weights)
    expected = LogisticRegression(tol=1e-9, max_iter=999).fit(scale(x), y, weights / weights.mean())
    np.testing.assert_allclose(softmax(fit.scores), expected.predict_proba(scale(x)), atol=2e-3)
    np.testing.assert_allclose(x @ fit.weights[-1] + fit.intercepts[-1], fit.scores[:, -1], atol=1e-9)


def test_unordered_classes_get_one_model_from_the_command_and_the_estimator(tmp_path):
    rng = np.random.default_rng(0)
    positions = rng.integers(5, size=600)
    angles = np.array([0, 2, 4, 1, 3])[positions] * 2 * np.pi / 5
    frame = pd.DataFrame({"u": np.cos(angles), "v": np.sin(angles)}) + rng.normal(0, 0.25, (600, 2))
    frame = frame.round(4).assign(kind=np.array(list("abcde"))[positions])
    train, test = saved(frame[:300], tmp_path / "train.csv"), saved(frame[300:], tmp_path / "test.csv")
    report = command("run", "--data", train, "--seed", 1, "--generations", 20, "--out", tmp_path).stdout
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path, test).stdout)).prediction
    estimator = SGEClassifier(generations=20, random_state=1).fit(frame[["u", "v"]][:300], frame.kind[:300])
    assert predicted.tolist() == estimator.predict(frame[["u", "v"]][300:]).tolist()
    assert all(formula in report for formula in estimator.formulas_) and "whose score is highest" in report
    assert np.mean(predicted.to_numpy() != frame.kind[300:].to_numpy()) < 0.05


@pytest.mark.parametrize(("grammar", "rare"), [(None, 1), (None, 0), (SUM, 1)])
def test_a_rare_class_gets_a_rule_and_true_probabilities(grammar, rare):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 3))
    is_rare = 1.5 * x[:, 0] - x[:, 1] + rng.logistic(size=8000) > 5.3
    y = np.where(is_rare, rare, 1 - rare)
    best = f1_score(is_rare[2000:], (1.5 * x[:, 0] - x[:, 1] > 3.6)[2000:])
    model = SGEClassifier(grammar, generations=30, random_state=1).fit(x[:2000], y[:2000])
    assert f1_score(is_rare[2000:], model.predict(x[2000:]) == rare) > best - 0.05 > 0.2
    assert model.predict_proba(x)[:, rare].mean() == pytest.approx(is_rare.mean(), rel=0.25)


def test_a_few_whole_numbers_are_said_to_be_amounts(caplog):
    caplog.set_level("INFO", "sgec")
    x = np.linspace(0, 3, 30, endpoint=False)
    assert sgec.run(SUM, data=(x, x // 1), seed=1, generations=0).problem.domain == "regression"
    assert "3 whole values are taken as amounts. If they are classes, give --domain classification" in caplog.text
    result = sgec.run(SUM, data=(x, x // 1), domain="classification", seed=1, generations=1)
    assert np.mean(result.problem.predict(result.phenotype, x) != x // 1) == result.fitness < 0.1


def test_the_classes_are_searched_in_one_run_with_one_budget(monkeypatch):
    results = []
    monkeypatch.setattr("sgec.sklearn.base.run", lambda **options: results.append(sgec.run(**options)) or results[0])
    x = np.random.default_rng(0).normal(size=(200, 2))
    SGEClassifier(SUM, max_time=np.int64(1), max_evaluations=2000, random_state=0).fit(x, np.arange(200) % 20)
    [result] = results
    assert (len(result.parts), result.settings["max_time"]) == (20, 1) and result.evaluations <= 2000


def test_each_score_keeps_within_max_nodes():
    x, y = load_wine(return_X_y=True)
    model = SGEClassifier(generations=2, max_nodes=10, random_state=0).fit(x, y)
    assert max(size(read(text)) for text in model.formulas_) <= 10 and model.score(x, y) > 0.6


def test_a_class_whose_rows_have_no_weight_is_not_taken_for_a_rare_one():
    x = np.random.default_rng(0).uniform(0, 3, (90, 1))
    kinds = np.array(["low", "mid", "high"])[x[:, 0].astype(int)]
    table = pd.DataFrame({"x0": x[:, 0], "w": (kinds != "high") * 1.0, "kind": kinds})
    model = sgec.run(data=table, weight="w", generations=5, seed=1).model
    assert (model.predict(table) == kinds)[kinds != "high"].mean() > 0.9


def test_printed_scores_are_taken_as_seeds_and_units_are_kept_to():
    x = np.random.default_rng(0).uniform(0, 3, (90, 2))
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "kind": np.array(["low", "mid", "high"])[x[:, 0].astype(int)]})
    first = sgec.run(data=table, generations=5, seed=1)
    assert sgec.run(data=table, generations=0, seed=2, seeds=[first.phenotype]).fitness <= first.fitness + 0.05
    assert sgec.run(data=table, generations=2, seed=1, units="a=m,b=s,kind=1").fitness <= 2 / 3
