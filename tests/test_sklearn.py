"""The scikit-learn estimators."""

import ctypes
import os
import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from export_runners import run_c, run_python, run_sympy
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from test_models import SHOP

import sgec
from sgec.errors import DataError, SettingsError
from sgec.expressions.binding import identifiers
from sgec.sklearn import SGEClassifier, SGERegressor

# One grammar for tables of any width: the default one is built anew for each table.
LINEAR = """
<sum> ::= c + <term> | <sum> + <term>
<term> ::= c*<v> | c*<v>*<v>
<v> ::= x[:, <i>]
<i> ::= GE_RANGE:dataset_n_vars
"""
NAMES = ["fly ash (kg/m³)", "class", "sin", "x0"]


@pytest.fixture(scope="module")
def table():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (300, 4)), columns=NAMES)
    return frame, 2 * frame["class"] * frame["x0"] - 3 * np.sin(frame[NAMES[0]]) + 1


@pytest.fixture(scope="module")
def regressor(table):
    return SGERegressor(generations=60, random_state=1).fit(table[0][:200], table[1][:200])


@pytest.fixture(scope="module")
def iris():
    data = load_iris(as_frame=True)
    return data.data, np.array(["*/ setosa", 'it\'s "versicolor"', "virginica\n"])[data.target]


@pytest.fixture(scope="module")
def classifier(iris):
    return SGEClassifier(generations=20, random_state=1).fit(iris[0][::2], iris[1][::2])


@pytest.mark.parametrize("kind", [SGERegressor, SGEClassifier])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(kind):
    check_estimator(kind(LINEAR, generations=3, population=40, representation="dsge"))


def test_regressor_generalises_and_names_its_columns(regressor, table):
    assert regressor.score(table[0][200:], table[1][200:]) > 0.999
    assert "fly_ash_kg_m3" in regressor.formula_ and "class_" in regressor.formula_
    assert "fly_ash_kg_m3" in regressor.grammar_
    with pytest.raises(ValueError, match="same order"):
        regressor.predict(table[0][NAMES[::-1]])


def test_the_front_can_be_picked_from(regressor, table):
    x, y, formula = table[0][:200], table[1][:200], regressor.formula_
    sizes = [solution.size for solution in regressor.front_]
    assert len(sizes) > 1 and sizes == sorted(set(sizes), reverse=True)
    for index, solution in enumerate(regressor.front_):
        other = regressor.pick(index)
        assert other.formula_ == solution.phenotype
        assert np.sqrt(np.mean((other.predict(x) - y) ** 2)) == pytest.approx(solution.fitness, abs=1e-9)
    assert regressor.formula_ == formula


def test_regressor_exports(regressor, table, tmp_path):
    x, expected = table[0], regressor.predict(table[0])
    np.testing.assert_allclose(run_python(regressor.to_python(), x), expected, 1e-12)
    np.testing.assert_allclose(run_c({"model": regressor.to_c()}, x, tmp_path)[0], expected, 1e-10)
    np.testing.assert_allclose(run_sympy(regressor.to_sympy(), identifiers(NAMES), x), expected, 1e-8)
    assert r"\mathrm{class\_}" in regressor.to_latex(3)


def test_a_seed_gives_the_run_of_that_seed_on_any_threads(table):
    x, y = table[0].to_numpy(), table[1].to_numpy()
    settings = {"generations": 3, "population": 40, "representation": "dsge"}
    found = {SGERegressor(LINEAR, random_state=7, n_jobs=jobs, **settings).fit(x, y).formula_ for jobs in (None, -1)}
    assert found == {sgec.run(LINEAR, data=(x, y), seed=7, **settings).phenotype}


def test_pipeline_and_grid_search(table):
    pipeline = make_pipeline(StandardScaler(), SGERegressor(generations=10, representation="dsge", random_state=0))
    grid = {"sgeregressor__grammar": ["<e> ::= c + c*x[:, 2] | c*x[:, 2]\n", LINEAR]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(*table)
    assert search.best_index_ == 1 and search.best_score_ > 0.99


def test_many_classes(classifier, iris):
    x, y = iris[0][1::2], iris[1][1::2]
    assert len(classifier.formulas_) == len(classifier.fronts_) == 3
    assert classifier.score(x, y) > 0.88
    assert log_loss(y, classifier.predict_proba(x)) < 0.5


def test_a_class_between_two_others_is_not_masked():
    x = np.linspace(0, 3, 300, endpoint=False).reshape(-1, 1)
    lines = "<e> ::= c + c*x[:, 0] | c\n"  # no line tells the middle class from the rest
    assert SGEClassifier(lines, generations=1, random_state=0).fit(x, x[:, 0] // 1).score(x, x[:, 0] // 1) > 0.97


def test_classifier_exports(classifier, iris, tmp_path):
    x = iris[0]
    conditions = "<e> ::= x[:, 2] > <n> | x[:, 2] < <n>\n<n> ::= 2 | 4.8\n"
    rules = [SGEClassifier(conditions, random_state=0).fit(x, y) for y in (iris[1], iris[1] == iris[1][0])]
    assert rules[1].formulas_ == ["x[:, 2] < 2"] and rules[1].predict_proba(x)[0, 1] > 0.98
    for model in (classifier, *rules):
        assert run_python(model.to_python(), x).tolist() == model.predict(x).tolist()
        positions = run_c({"model": model.to_c()}, x, tmp_path, ctypes.c_int)[0]
        assert model.classes_[positions].tolist() == model.predict(x).tolist()
        assert len(model.to_latex()) == len(model.formulas_)
    values = [run_sympy(each, identifiers(list(x.columns)), x) for each in classifier.to_sympy()]
    np.testing.assert_allclose(np.transpose(values), classifier.decision_function(x), 1e-7, 1e-9)


def test_a_pickled_model_needs_no_compiler(regressor, classifier, table, iris, tmp_path):
    jobs = [(model, x, model.predict(x)) for model, x in [(regressor, table[0]), (classifier, iris[0])]]
    script = "import pickle, sys; assert all((m.predict(x) == y).all() for m, x, y in pickle.load(sys.stdin.buffer))"
    bare = {**os.environ, "PATH": "", "CC": str(tmp_path / "none"), "SGEC_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(jobs), env=bare, check=True)
    assert not list(tmp_path.rglob("*.so"))


def test_mistakes(table):
    for method in (SGERegressor().to_c, SGEClassifier().to_sympy, lambda: SGERegressor().pick(0)):
        with pytest.raises(NotFittedError):
            method()
    with pytest.raises(SettingsError, match="use random_state"):
        SGERegressor(options={"seed": 1}).fit(*table)
    with pytest.raises(SettingsError, match="tournament"):
        SGERegressor(options={"turnament": 2}).fit(*table)
    with pytest.raises(DataError, match="finite on every row"):
        SGERegressor("<e> ::= x[:, 0]/0 | x[:, 1]/0\n", generations=1).fit(*table)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_still_gets_a_useful_score(seed):
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(0)
    x = rng.normal(size=(2400, 3))
    y = x[:, 0] + 0.9 * rng.normal(size=2400) > 2.4
    model = SGEClassifier(random_state=seed).fit(x[:400], y[:400])
    assert roc_auc_score(y[400:], model.predict_proba(x[400:])[:, 1]) > 0.8


def test_text_columns_and_identifiers(caplog):
    frame = SHOP.astype({"colour": "category"}).assign(row_id=np.arange(20)[::-1], at=pd.Timestamp("2024-01-01"))
    x = frame.drop(columns="price")
    model = SGERegressor(random_state=1).fit(x, frame.price)
    assert '(colour == "red")' in model.formula_ and "Left out: row_id (numbers the rows), at (dates)" in caplog.text
    np.testing.assert_allclose(model.predict(x), frame.price)
    np.testing.assert_allclose(model.predict(x[:1].assign(colour="pink")), 2 * x["size"][:1])
    rows = SHOP[["colour", "size"]].to_numpy()
    assert SGERegressor(random_state=1).fit(rows, frame.price).predict([["red", 1.0]]) == pytest.approx([5])
    with pytest.raises(ValueError, match="'size'.*NaN"):
        model.predict(x.assign(size=np.nan))


def test_sample_weight(table):
    x, is_bad = table[0].to_numpy(), np.arange(300) % 3 == 0
    model = SGERegressor(LINEAR, generations=5, representation="dsge", random_state=0)
    model.fit(x, 2 * x[:, 0] + 9 * is_bad, sample_weight=np.where(is_bad, 1e-9, 1))
    np.testing.assert_allclose(model.predict(x), 2 * x[:, 0], atol=1e-2)


def test_several_outputs(table):
    x = table[0]
    y = pd.DataFrame({"one": 2 * x["sin"], "other": x["sin"] * x["x0"]})
    model = SGERegressor(LINEAR, generations=10, representation="dsge", random_state=0).fit(x, y)
    assert len(model.formula_) == len(model.front_) == len(model.to_sympy()) == 2
    np.testing.assert_allclose(model.predict(x), y)
    np.testing.assert_allclose(run_python(model.to_python(), x), y)
    labels = np.column_stack([x["sin"] > 2, np.digitize(x["x0"], [1.7, 2.3])])
    classifier = SGEClassifier(LINEAR, generations=3, representation="dsge", random_state=0).fit(x, labels)
    assert np.mean(classifier.predict(x) == labels) > 0.9 and list(map(len, classifier.classes_)) == [2, 3]


def test_a_warm_start_begins_where_the_last_fit_ended(regressor, table):
    x, y = table[0][:200], table[1][:200]
    warm = pickle.loads(pickle.dumps(regressor)).set_params(warm_start=True, generations=0, random_state=2).fit(x, y)
    cold = SGERegressor(generations=0, random_state=2).fit(x, y)
    assert warm.score(x, y) > regressor.score(x, y) - 1e-4 and warm.history_.best[0] < cold.history_.best[0]


def test_the_srbench_adapter(regressor, table):
    import sympy

    from sgec.sklearn import srbench

    assert {symbol.name for symbol in regressor.to_sympy(original_names=True).free_symbols} <= set(NAMES)
    x = table[0].set_axis(["m_0", "lambda_", "q", "x0"], axis=1)
    for rows in (x, x.to_numpy()):
        model = clone(srbench.est).set_params(grammar=LINEAR, generations=10, representation="dsge", random_state=0)
        text = srbench.model(model.fit(rows, 3 * x.m_0 * x.x0), x)
        assert sympy.simplify(sympy.sympify(text) - sympy.sympify("3*m_0*x0")) == 0
    assert [each.formula_ for each in srbench.get_population(model)] == [each.phenotype for each in model.front_]


def test_a_pickle_names_few_classes_and_has_a_version(regressor):
    names = {text for _, text, _ in pickletools.genops(pickle.dumps(regressor)) if str(text).startswith("sgec.")}
    assert names == {"sgec.sklearn.regressor", "sgec.models.model"}
    with pytest.raises(DataError, match="Upgrade sgec"):
        SGERegressor().__setstate__(regressor.__getstate__() | {"_sgec_version": 99})
    assert regressor._repr_mimebundle_()["text/latex"].startswith("$")
