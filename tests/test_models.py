"""From a table to a saved model, its predictions and its exports, through the command and from Python."""

import csv
import ctypes
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from export_runners import run_c, run_python

import sgec
from sgec.cli import cli
from sgec.errors import DataError, SettingsError
from sgec.models.model import load_model

STORED = Path(__file__).parent / "stored" / "model-1"
SUM = "<e> ::= c + c*<v> | <e> + c*<v>\n<v> ::= x[<i>]\n<i> ::= GE_RANGE:dataset_n_vars\n"
RNG = np.random.default_rng(0)
SHOP = pd.DataFrame({"colour": RNG.choice(["red", "green", "blue"], 20), "size": RNG.uniform(1, 5, 20).round(2)})
SHOP["price"] = (2 * SHOP["size"] + 3 * (SHOP.colour == "red")).round(2)
PLANE = pd.DataFrame(RNG.uniform(1, 3, (60, 2)).round(3), columns=["a", "b"])


def command(*arguments):
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def program_of(source):
    names = {}
    exec(source, names)
    return names["program"]


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return sgec.run(data=saved(SHOP, folder / "shop.csv"), seed=1, out=folder), folder


def test_a_category_becomes_a_condition(shop):
    result, _ = shop
    assert result.solved and result.size <= 9 and '(colour == "red")' in result.phenotype
    program = program_of(result.program)
    assert [program("red", 1.5), program("green", 1.5), program("pink", 1.5)] == pytest.approx([6, 3, 3])


def test_predict_matches_names_and_keeps_every_row(shop, tmp_path):
    (tmp_path / "new.csv").write_text("note,SIZE,colour\nx,1,red\ny,,red\nz,2,pink\n")
    done = subprocess.run(
        [sys.executable, "-m", "sgec", "predict", shop[1], tmp_path / "new.csv"],
        env={"PATH": "", "CC": "none", "SGEC_CACHE": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    np.testing.assert_allclose(pd.read_csv(io.StringIO(done.stdout)).prediction, [5, np.nan, 4])
    assert "never saw ('pink')" in done.stderr and "No prediction for 1 of 3 rows" in done.stderr
    assert not list(tmp_path.rglob("*.so"))


def test_pick_takes_each_row_of_the_front(shop):
    result, folder = shop
    assert len(result.front) > 1
    for row, solution in enumerate(result.front):
        predicted = pd.read_csv(io.StringIO(command("predict", folder, folder / "shop.csv", "--pick", row).stdout))
        assert np.sqrt(np.mean((predicted.prediction - SHOP.price) ** 2)) == pytest.approx(solution.fitness, abs=1e-9)
    with pytest.raises(SettingsError, match="no row 99"):
        result.model.pick(99)


def test_every_export_knows_the_categories(shop, tmp_path):
    result, folder = shop
    python, c, latex, sympy = (command("export", folder, "--to", to).stdout for to in ("python", "c", "latex", "sympy"))
    assert program_of(python)("red", 1) == pytest.approx(5)
    np.testing.assert_allclose(run_python(python, SHOP[["colour", "size"]]), SHOP.price)
    np.testing.assert_allclose(run_c({"model": c}, result.problem.x, tmp_path)[0], SHOP.price)
    assert "red" in latex and "red" in sympy and "price" in result._repr_latex_()


def test_the_json_has_the_program_and_the_scores(shop):
    from sklearn.linear_model import LinearRegression

    stored = json.loads((shop[1] / "result.json").read_text())
    assert stored["program"] == shop[0].program and stored["metric"] == "rmse"
    y = PLANE.a * PLANE.b
    scores = sgec.run(SUM, data=(PLANE[:40], y[:40]), test=(PLANE[40:], y[40:]), seed=1).as_json()["scores"]
    linear = LinearRegression().fit(PLANE[:40], y[:40]).score(PLANE[40:], y[40:])
    assert scores["test"]["r2"]["linear"] == pytest.approx(linear)
    assert scores["training"]["r2"]["trivial"] == pytest.approx(0, abs=1e-12)


def test_the_report_and_the_plot(tmp_path):
    table = saved(PLANE.assign(y=PLANE.a * PLANE.b), tmp_path / "t.csv")
    text = command("run", SUM, "--data", table, "--test", table, "--seed", 1, "--plot", tmp_path / "p.svg").stdout
    for expected in ("RMSE on the training rows", "test R²", "linear regression", "the mean", "\n*  "):
        assert expected in text
    assert "Predicted against actual" in (tmp_path / "p.svg").read_text()


def test_several_targets_are_not_inputs(tmp_path):
    frame = PLANE.assign(total=PLANE.a + PLANE.b, gap=PLANE.a - 2 * PLANE.b)
    table = saved(frame, tmp_path / "t.csv")
    result = sgec.run(SUM, data=table, target=["total", "gap"], seed=1, out=tmp_path)
    assert result.solved and result.model.schema.names == ("a", "b")
    assert program_of(result.program)(3, 1) == pytest.approx((4, 1))
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path, table).stdout))
    np.testing.assert_allclose(predicted[["prediction_total", "prediction_gap"]], frame[["total", "gap"]], atol=1e-9)
    assert sgec.resume(tmp_path).phenotype == result.phenotype


def test_a_truth_table_with_two_targets():
    bits = np.arange(8)[:, None] >> np.arange(3) & 1
    adder = pd.DataFrame(bits, columns=["a", "b", "cin"]).assign(s=bits.sum(1) % 2, cout=bits.sum(1) // 2)
    result = sgec.run(data=adder, target=["s", "cout"], seed=1)
    assert result.solved and result.phenotype.startswith("s = ")
    assert [program_of(result.program)(*row) for row in bits] == list(zip(adder.s, adder.cout, strict=True))
    assert result.model.predict(adder).tolist() == adder[["s", "cout"]].to_numpy().tolist()


def test_a_target_of_classes_beside_one_of_numbers(tmp_path):
    frame = PLANE.assign(total=PLANE.a + PLANE.b, side=np.where(PLANE.a > PLANE.b, "a", "b"))
    model = sgec.run(SUM, data=frame, target="total,side", seed=1).model
    expected = model.predict(PLANE)
    assert np.mean(expected[:, 1] == frame.side) > 0.9
    assert program_of(model.program())(*PLANE.iloc[0]) == (pytest.approx(frame.total[0]), expected[0, 1])
    assert run_python(model.to_python(), PLANE)[:, 1].tolist() == expected[:, 1].tolist()


def test_a_class_stays_text_in_a_spreadsheet(tmp_path):
    labels = np.array(["=1+1", "-", 'a,"b"'])[np.digitize(PLANE.a, [1.7, 2.3])]
    table = saved(PLANE.assign(kind=labels), tmp_path / "t.csv")
    sgec.run(SUM, data=table, seed=1, generations=3, out=tmp_path)
    header, *rows = csv.reader(io.StringIO(command("predict", tmp_path, table, "--probabilities").stdout))
    assert {row[0] for row in rows} == {"'=1+1", "-", 'a,"b"'}
    assert header[:2] == ["prediction", "probability_-"] and sum(map(float, rows[0][1:])) == pytest.approx(1)


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (3, 5, 9), ("low", "mid", "top")])
def test_one_formula_for_ordered_classes_is_exported_with_its_classes(labels, tmp_path):
    y = np.array(labels)[np.digitize(PLANE.a, [1.7, 2.3][: len(labels) - 1])]
    result = sgec.run(SUM, data=(PLANE, y), ordered=True, seed=1, generations=2)
    expected = result.problem.predict(result.phenotype, PLANE).tolist()
    assert result.model.predict(PLANE).tolist() == program_of(result.program)(PLANE.a, PLANE.b) == expected
    positions = run_c({"model": result.model.to_c()}, PLANE, tmp_path, ctypes.c_int)[0]
    assert np.array(labels)[positions].tolist() == expected


def test_a_column_that_numbers_the_rows_stays_if_the_grammar_was_written_for_it():
    frame = pd.DataFrame({"n": range(60), "a": PLANE.a, "y": 2.0 * np.arange(60) + PLANE.a})
    assert sgec.run(SUM, data=frame, seed=1, generations=2).problem.names == ("a",)
    assert sgec.run("<e> ::= c*x[0] + c*x[1] | c\n", data=frame, seed=1).solved


def test_the_numbering_may_count_the_target(caplog):
    caplog.set_level("INFO", "sgec")
    frame = PLANE.assign(d=PLANE.a + 1)
    frame.insert(0, "y", frame.a * frame.b)
    grammar = "<e> ::= x[1]*x[2] | x[1]+x[2]\n"
    assert not sgec.run(grammar, data=frame, target=0, seed=1).solved and "--count-target" in caplog.text
    result = sgec.run(grammar, data=frame, target=0, count_target=True, seed=1)
    assert result.solved and result.model.predict(frame) == pytest.approx(frame.y)


@pytest.mark.parametrize("option", ["weight", "sigma"])
def test_weights_and_error_bars_are_no_inputs(option):
    is_bad = np.arange(60) % 4 == 0
    frame = PLANE.assign(y=2 * PLANE.a + 50 * is_bad, w=np.where(is_bad == (option == "weight"), 1e-9, 1))
    result = sgec.run(SUM, data=frame, seed=1, generations=5, **{option: "w"})
    assert result.problem.names == ("a", "b") and result.model.predict(PLANE) == pytest.approx(2 * PLANE.a, abs=1e-2)


def test_a_malformed_program_is_shown(tmp_path):
    table = saved(PLANE, tmp_path / "t.csv")
    done = command("run", "<e> ::= a*<d><d>\n<d> ::= 0 | 7\n", "--data", table, "--seed", 1, "--generations", 1)
    assert "For example, 'a*07'" in done.stderr


@pytest.mark.parametrize("name", ["regression", "classes", "truth-table"])
def test_a_stored_model_of_version_1_predicts(name):
    model = load_model(STORED / f"{name}.json")
    expected = json.loads((STORED / "expected.json").read_text())[name]
    for each in (model, pickle.loads(pickle.dumps(model))):
        predicted = each.predict(STORED / "rows.csv").tolist()
        assert predicted == (pytest.approx(expected, rel=1e-12) if name == "regression" else expected)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    good = json.loads((STORED / "regression.json").read_text())
    with pytest.raises(DataError, match="has no model.json"):
        load_model(tmp_path)
    for text, message in [
        ("{", "damaged"),
        ("[]", "not a saved model"),
        (json.dumps(good | {"version": 2}), "Upgrade sgec"),
        (json.dumps(good | {"outputs": [{}]}), "damaged"),
        (json.dumps(good | {"outputs": []}), "no formulas"),
    ]:
        (tmp_path / "model.json").write_text(text)
        with pytest.raises(DataError, match=message):
            load_model(tmp_path)


def test_a_grammar_never_takes_text_for_a_number(caplog):
    assert sgec.run(SUM, data=SHOP, seed=1, generations=0).problem.names == ("size",)
    assert "colour (text, and the grammar has no condition" in caplog.text
    with pytest.raises(SettingsError, match="'colour' holds text"):
        sgec.run(SUM, data=SHOP, inputs="colour,size")
    grammar = """<e> ::= c*size + c*(colour == <t>)\n<t> ::= '"red"' | '"blue"'\n"""
    assert sgec.run(grammar, data=SHOP, seed=1).solved


def test_a_run_without_a_model_exports_what_its_result_holds(tmp_path):
    stored = {"phenotype": "du/dt = -2*u", "time": "t", "variables": ["u"], "program": "def program(u): ..."}
    (tmp_path / "result.json").write_text(json.dumps(stored))
    assert command("export", tmp_path, "--to", "python").stdout == "def program(u): ...\n"
    assert command("export", tmp_path, "--to", "sympy").stdout == "-2*u\n"
    with pytest.raises(DataError, match="did not fit a table's column"):
        command("predict", tmp_path, "new.csv")
