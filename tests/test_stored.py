"""What earlier versions wrote still opens. The table is synthetic."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import sgec

STORED = Path(__file__).parent / "stored"
TABLE = STORED / "table.csv"


def expected_in(folder):
    return json.loads((STORED / folder / "expected.json").read_text())


def unpickled(name):
    estimator = pickle.loads((STORED / "estimators-3be22cf" / f"{name}.pickle").read_bytes())
    return estimator, expected_in("estimators-3be22cf")[name], pd.read_csv(TABLE).drop(columns="strength")[:8]


def test_a_pickled_regressor_predicts_without_a_compiler(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    regressor, expected, rows = unpickled("regressor")
    assert regressor.formula_ == expected["formula"]
    assert [solution.phenotype for solution in regressor.front_] == expected["front"]
    assert len(regressor.history_) == expected["generations"]
    for model in (regressor, pickle.loads(pickle.dumps(regressor))):
        assert model.predict(rows) == pytest.approx(expected["predict"], rel=1e-12)
        assert model.pick(-1).predict(rows) == pytest.approx(expected["last_of_front"], rel=1e-12)
        assert "mass" in model.to_latex()


@pytest.mark.parametrize("name", ["two-classes", "three-classes"])
def test_a_pickled_classifier_predicts_without_a_compiler(name, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    classifier, expected, rows = unpickled(name)
    assert classifier.formulas_ == expected["formulas"]
    for model in (classifier, pickle.loads(pickle.dumps(classifier))):
        assert model.predict(rows).tolist() == expected["predict"]
        assert model.predict_proba(rows).tolist() == [pytest.approx(row) for row in expected["predict_proba"]]


def test_a_default_run_on_a_table_resumes(tmp_path):
    shutil.copytree(STORED / "table-run-1", tmp_path / "run")
    expected = expected_in("table-run-1")
    stored = sgec.resume(tmp_path / "run", data=TABLE)
    assert (stored.generations, stored.evaluations) == (expected["generations"], expected["evaluations"])
    assert stored.history.best.tolist() == expected["best"]
    assert stored.fitness <= 1.2 * expected["fitness"]  # the formula is chosen anew from the stored front
    further = sgec.resume(tmp_path / "run", data=TABLE, generations=320)
    assert further.generations == 320 and further.history.best.tolist()[: len(expected["best"])] == expected["best"]


def test_a_run_of_format_2_in_parts_resumes(tmp_path):
    shutil.copytree(STORED / "parts-run-2", tmp_path / "run")
    expected, steps = expected_in("parts-run-2"), []
    result = sgec.resume(tmp_path / "run", data=pd.read_csv(TABLE), callback=steps.append)
    assert [(step.part, step.generation) for step in steps] == [(1, 3), (1, 4)]
    for part, bests in zip(result.parts, expected["best"], strict=True):
        assert part.history.best.tolist()[: len(bests)] == bests
    assert result.parts[0].phenotype == expected["first_phenotype"]


def test_a_saved_default_grammar_runs():
    grammar = STORED / "default-grammar-3be22cf.bnf"
    errors = [sgec.run(grammar, data=TABLE, seed=seed).fitness for seed in range(3)]
    assert sorted(errors)[1] < 0.08  # the noise is 0.05


def test_a_compiled_package_imports(monkeypatch):
    monkeypatch.setitem(sys.modules, "stored_pagie", None)
    monkeypatch.syspath_prepend(STORED / "package-3be22cf")
    monkeypatch.delitem(sys.modules, "stored_pagie")
    import stored_pagie

    expected = expected_in("package-3be22cf")
    assert [stored_pagie.phenotype(genotype) for genotype in expected["genotypes"]] == expected["phenotypes"]
