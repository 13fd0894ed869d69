"""Experiments: their files, results, folders and plots."""

import csv
import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from processes import command_json, finish, start
from watching import lines_in, wait_until

import sgec
from sgec.evolution.checkpoint import locked
from sgec.experiments.definition import PLOTS
from sgec.experiments.tables import write_csv

DIGITS = "<s> ::= <d><d><d>\n<d> ::= 0|1|2|3|4|5|6|7|8|9\n"
SMALL = {"population": 30, "generations": 4}
QUIET = {"workers": 1, "plots": False}
STUDY = """
runs = 3
options = { population = 20, generations = 2 }
[problems.mine]
grammar = "digits.bnf"
fitness = "score.py:distance"
[setups.plain]
[setups.wide]
population = 30
"""
SCORE = "from aim import AIM\n\ndef distance(text):\n    return abs(int(text) - 555)\n"


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "my study"
    folder.mkdir()
    for name, text in {"study.toml": STUDY, "digits.bnf": DIGITS, "score.py": SCORE, "aim.py": "AIM = 1\n"}.items():
        (folder / name).write_text(text)
    return folder / "study.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def timeless(rows):
    return [{name: str(value) for name, value in row.items() if name != "seconds"} for row in rows]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [{name: cell.removeprefix("'") for name, cell in row.items()} for row in csv.DictReader(file)]


def test_rows_are_single_runs_wherever_they_are_made():
    setups = {"a": {}, "b": {"preset": "paper", "population": 40}}
    problems = {"harmonic": {}, "short": {"problem": "ant", "steps": 200, "setups": {"b": {"population": 50}}}}
    definition = {"runs": 3, "first_seed": 7, "options": SMALL, "problems": problems, "setups": setups}
    report = sgec.experiment(definition, workers=2)
    assert [row["seed"] for row in report.runs] == [7, 8, 9] * 4
    for row in report.runs:
        options = SMALL | setups[row["setup"]]
        if row["problem"] == "short":
            options |= {"steps": 200} | ({"population": 50} if row["setup"] == "b" else {})
        alone = sgec.run(problems[row["problem"]].get("problem", "harmonic"), seed=row["seed"], **options)
        assert (row["phenotype"], row["fitness"], row["evaluations"]) == (
            alone.phenotype,
            alone.fitness,
            alone.evaluations,
        )
        history = [g for g in report.generations if all(g[key] == row[key] for key in ("problem", "setup", "seed"))]
        assert [g["best"] for g in history] == alone.history["best"].tolist()
    assert report.summary[0]["mean"] == pytest.approx(np.mean([row["fitness"] for row in report.runs[:3]]))
    with ThreadPoolExecutor(2) as threads:
        assert timeless(sgec.experiment(definition, executor=threads).runs) == timeless(report.runs)


def test_test_error_follows_the_best_program():
    report = sgec.experiment({"runs": 1, "options": SMALL, "problems": ["harmonic"]})
    x = np.arange(51.0, 121.0)
    target = np.cumsum(1 / np.arange(1.0, 121.0))[50:]
    for row in report.generations:
        best = sgec.run("harmonic", seed=1, population=30, generations=row["generation"]).phenotype
        value = eval(best, {"x": x, "sqrt": np.sqrt, "inverse": lambda v: 1 / v})
        assert row["test"] == pytest.approx(np.sqrt(np.mean((value - target) ** 2)))


@pytest.mark.parametrize("maximise", [False, True])
def test_the_better_set_up_is_named(maximise):
    problem = {"grammar": DIGITS, "fitness": lambda text: int(text), "maximise": maximise}
    setups = {"weak": {"population": 2, "generations": 0}, "strong": {"population": 200, "generations": 3}, "same": {}}
    setups["same"] = setups["weak"]
    definition = {"runs": 10, "baseline": "weak", "problems": {"p": problem}, "setups": setups}
    strong, same = sgec.experiment(definition, workers=1).comparisons
    assert (strong["better"], strong["effect"], strong["p_holm"]) == ("strong", "+++", 2 * strong["p"])
    assert (same["better"], same["effect"], same["p"]) == ("", "", 1)


def test_sweeps_success_and_every_plot(tmp_path):
    problem = {"grammar": DIGITS, "fitness": lambda text: int(text), "sweep": {"goal": [-1, 20]}}
    definition = {
        "runs": 4,
        "plots": list(PLOTS),
        "plot_format": "svg",
        "options": {"population": 10, "generations": 30},
        "problems": {"$\\bad{$": problem, "harmonic": {}},
        "setups": {"_a $\\x$": {}},
    }
    report = sgec.experiment(definition, out=tmp_path, workers=1)
    assert [(row["value"], row["success"]) for row in report.summary[:2]] == [(-1, 0), (20, 1)]
    for run in report.runs[4:8]:
        assert (run["solved_generation"], run["solved_evaluations"]) == (run["generations"], run["evaluations"])
    assert {path.stem for path in tmp_path.glob("*.svg")} == set(PLOTS)


def test_a_generation_broken_off_is_in_the_history():
    options = {"population": 30, "max_evaluations": 10}
    report = sgec.experiment({"runs": 1, "options": options, "problems": ["harmonic"]})
    assert [(row["evaluations"], row["best"]) for row in report.generations] == [(10, report.runs[0]["fitness"])]


def test_analysis(tmp_path):
    cases = {name: {"representation": name} for name in ("sge", "ge")}
    definition = {"analyses": {"moves": {"analysis": "locality", "grammar": DIGITS, "samples": 20, "cases": cases}}}
    report = sgec.experiment(definition, out=tmp_path, workers=1)
    assert {row["case"] for row in read_csv(tmp_path / "moves.csv")} == {"sge", "ge"}
    assert (tmp_path / "moves.png").stat().st_size
    assert str(sgec.experiment(definition, out=tmp_path, **QUIET)) == str(report)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs = 3", "rums = 3", "Unknown key 'rums'. Did you mean 'runs'"),
        ("population = 30", "populaton = 30", r"\[setups.wide\]: Unknown key 'populaton'. Did you mean 'population'"),
        ("population = 30", "population = 0", r"\[setups.wide\]: population must be"),
        ("population = 30", "elites = 50", "mine / wide: elites"),
        ("population = 30", "seed = 3", "seed cannot be set here"),
        ("population = 30", "runs = 3", "runs belongs at the top"),
        ("runs = 3", "generations = 3", r"put it under \[options\]"),
        ("runs = 3", "runs = 0", "runs must be"),
        ("runs = 3", "runs = ", "not valid TOML.*line 2"),
        ("runs = 3", 'baseline = "plane"', "Did you mean 'plain'"),
        ("runs = 3", 'plots = ["sucess"]', "Did you mean 'success'"),
        ("[setups.plain]", "[problems.antt]", "Did you mean 'ant'"),
        ("[setups.plain]", "[[setups]]\n[problems.ant]", r"write \[setups.NAME\]"),
        ("[setups.plain]", "[problems.ant]\nsweep = { steps = [5, 5] }", "repeats a value"),
        ("[setups.plain]", "[problems.ant]\nsweep = { steps = 5 }", "sweep is one option"),
        ("[setups.plain]", "[problems.ant]\nsetups.wid = {}", "Did you mean 'wide'"),
        ("[setups.plain]", "[problems.ant]\ngrammar = 'digits.bnf'", "ant / wide"),
        ("[setups.plain]", "[analyses.localty]", "Did you mean 'locality'"),
        ("[setups.plain]", "[analyses.'../x']", "The name is for files"),
        ("digits.bnf", "missing.bnf", "missing.bnf"),
    ],
)
def test_mistakes_are_found_before_any_run(study, old, new, message):
    edit(study, old, new)
    with pytest.raises(sgec.SgecError, match=message) as caught:
        sgec.experiment(study)
    assert "study.toml" in str(caught.value)
    assert not (study.parent / "results").exists()


def test_text_stays_text_and_reads_back(tmp_path):
    texts = ["=1+1", "+x", "-x", "@A1", "'q", "''", "\t=2", " lead", 'a,"b"\r\nc\n', "é", "", "x=1"]
    write_csv(tmp_path / "t.csv", [{"text": text, "number": -0.1 - 0.2} for text in texts])
    assert read_csv(tmp_path / "t.csv") == [{"text": text, "number": "-0.30000000000000004"} for text in texts]
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in csv.reader(file))


def test_only_what_is_missing_is_run(study):
    first = sgec.experiment(study, **QUIET)
    journal = first.folder / "journal.jsonl"
    kept = b"".join(journal.read_bytes().splitlines(True)[:4])
    journal.write_bytes(journal.read_bytes()[: len(kept) + 50])
    moved = Path(shutil.move(study.parent, study.parent.with_name("moved")))
    steps = []
    again = sgec.experiment(moved / study.name, progress=lambda done, total: steps.append(done), **QUIET)
    assert steps == [4, 5, 6] and timeless(again.runs) == timeless(first.runs)
    assert (again.folder / journal.name).read_bytes().startswith(kept)
    assert len(sgec.experiment(moved / study.name, runs=4, **QUIET).runs) == len(lines_in(again.folder / journal.name))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("study.toml", "population = 30", "population = 31", "population has changed from 30 to 31"),
        ("study.toml", "runs = 3", "runs = 2", "seed 3 of mine / plain"),
        ("study.toml", "[setups.plain]", "", "mine / plain, which this experiment lacks"),
        ("digits.bnf", "|9", "", "grammar has changed"),
        ("score.py", "555", "556", "has changed"),
        ("aim.py", "1", "2", "has changed"),
        ("results/study/experiment.json", '"format": 1', '"format": 2', "Upgrade sgec"),
        ("results/study/experiment.json", '"parts"', '"pots"', "damaged"),
        ("results/study/journal.jsonl", '"history"', "", "journal.jsonl:1 is damaged"),
    ],
)
def test_results_never_mix(study, file, old, new, message):
    folder = sgec.experiment(study, **QUIET).folder
    edit(study.parent / file, old, new)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(sgec.DataError, match=message):
        sgec.experiment(study, **QUIET)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    report = sgec.experiment(study, overwrite=True, **QUIET)
    assert len(lines_in(folder / "journal.jsonl")) == len(report.runs)


def test_changed_test_data_are_noticed(tmp_path):
    x = np.arange(1.0, 9.0).reshape(-1, 1)

    def definition(test_y):
        problem = {"grammar": "harmonic.bnf", "data": (x, x[:, 0] ** 2), "test": (x, test_y)}
        return {"runs": 1, "options": SMALL, "problems": {"square": problem}}

    for _ in range(2):
        sgec.experiment(definition(x[:, 0]), out=tmp_path, **QUIET)
    with pytest.raises(sgec.DataError, match="test has changed"):
        sgec.experiment(definition(x[:, 0] + 1), out=tmp_path, **QUIET)


def test_a_changed_function_is_noticed(tmp_path):
    def run(aim, calls):
        def distance(text):
            return abs(int(text) - aim)

        problem = {"grammar": DIGITS, "fitness": lambda text: calls.append(text) or distance(text), **SMALL}
        sgec.experiment({"runs": 1, "problems": {"p": problem}}, out=tmp_path, **QUIET)
        return calls

    assert run(5, []) and len(run(5, ["other notes"])) == 2  # only the stored best is scored again
    with pytest.raises(sgec.DataError, match="fitness has changed"):
        run(6, [])


def test_a_folder_in_other_use_is_left_alone(study, tmp_path):
    with locked(tmp_path), pytest.raises(sgec.DataError, match="Another sgec process"):
        sgec.experiment(study, out=tmp_path)
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(sgec.DataError, match="runs.csv"):
        sgec.experiment(study, out=tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "mine"
    (tmp_path / "test.png").write_text("mine")
    sgec.experiment(study, out=tmp_path, overwrite=True, **QUIET)
    assert len(read_csv(tmp_path / "runs.csv")) == 6 and (tmp_path / "test.png").exists()


def test_format_1_is_read(study):
    folder = sgec.experiment(study, **QUIET).folder
    stored = Path(__file__).parent / "stored" / "experiment-1.jsonl"
    shutil.copy(stored, folder / "journal.jsonl")
    seconds = [json.loads(line)["run"]["seconds"] for line in lines_in(stored)]
    assert sorted(row["seconds"] for row in sgec.experiment(study, **QUIET).runs) == sorted(seconds)


def test_an_exception_names_the_run_and_the_line(study):
    edit(study.parent / "score.py", "abs(int(text) - 555)", "1 / 0")
    with pytest.raises(sgec.FitnessError, match=r"(?s)mine / \w+, seed 1.*phenotype:\n\d{3}.*score.py:4"):
        sgec.experiment(study, workers=2)


def test_interrupted_and_killed_it_ends_the_same(study):
    edit(study, "runs = 3", "runs = 12")
    unbroken = sgec.experiment(study, out=study.parent / "unbroken", **QUIET)
    stalling = "import itertools, os, time\ncalls = itertools.count()\n"
    stalling += "def distance(text):\n    time.sleep(60 * ('STALL' in os.environ and next(calls) > 280))"
    edit(study.parent / "score.py", "def distance(text):", stalling)
    folder = study.parent / "results" / "study"
    command, journal = ["experiment", study.name, "--no-plots", "--workers", "2"], folder / "journal.jsonl"
    for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        enough = len(lines_in(journal)) + 3
        process = start(*command, cwd=study.parent, STALL=1)
        wait_until(lambda enough=enough: len(lines_in(journal)) >= enough)
        process.send_signal(number)
        finish(process, status)
    kept = lines_in(journal)[:-1]
    done = command_json(*command, cwd=study.parent)
    assert [row["mean"] for row in done["summary"]] == [row["mean"] for row in unbroken.summary]
    assert len(lines_in(journal)) == 24 and lines_in(journal)[: len(kept)] == kept
    for name in ("runs.csv", "generations.csv"):
        assert timeless(read_csv(folder / name)) == timeless(read_csv(unbroken.folder / name))


def test_the_sge_paper(tmp_path):
    [report] = sgec.reproduce("sge", runs=1, out=tmp_path, **QUIET)
    assert "21.4 ± 12.4" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert {row["individuals"] for row in report.runs if row["setup"] in ("GE", "SGE")} == {23_000}
    with pytest.raises(sgec.SettingsError, match="Did you mean 'sge'"):
        sgec.reproduce("sgee")


def test_set_ups_cannot_differ_in_their_metric():
    with pytest.raises(sgec.SettingsError, match="Give metric to the problem"):
        sgec.experiment({"problems": ["pagie"], "setups": {"rmse": {}, "mse": {"metric": "mse"}}})


def test_a_change_in_what_the_script_reads_is_refused(study):
    aim = study.parent / "aim.txt"
    aim.write_text("555")
    edit(study.parent / "score.py", "555", f"int(open({str(aim)!r}).read())")
    sgec.experiment(study, runs=2, **QUIET)
    aim.write_text("111")
    with pytest.raises(sgec.DataError, match="mine / plain: The fitness has changed"):
        sgec.experiment(study, **QUIET)
    aim.write_text("555")
    assert len(sgec.experiment(study, **QUIET).runs) == 6


def test_the_releases_results_open_whole_though_defaults_have_changed(tmp_path):
    stored = Path(__file__).parent / "stored" / "experiment-3be22cf"
    shutil.copytree(stored, tmp_path / "out")
    shutil.copy(stored.parent / "table.csv", tmp_path)
    shutil.copy(stored / "study.toml", tmp_path)
    records = [json.loads(line)["run"] for line in lines_in(stored / "journal.jsonl")]
    for _ in range(2):
        report = sgec.experiment(tmp_path / "study.toml", out=tmp_path / "out", workers=1)
        assert sorted(row["seconds"] for row in report.runs) == sorted(run["seconds"] for run in records)
    with pytest.raises(sgec.DataError, match="has changed"):
        sgec.experiment(tmp_path / "study.toml", out=tmp_path / "out", runs=3, **QUIET)


def test_curves_end_with_their_runs_and_wild_means_give_way_to_medians(monkeypatch, tmp_path):
    figures = {}
    monkeypatch.setattr("sgec.experiments.plots._save", lambda figure, path: figures.update({path.stem: figure}))
    setups = {"paper": {"preset": "paper", "generations": 10}, "default": {"generations": 10}}
    definition = {"runs": 3, "plots": ["best-by-evaluations", "mean"], "problems": ["pagie"], "setups": setups}
    report = sgec.experiment(definition, out=tmp_path, workers=1)
    for line in figures["best-by-evaluations"].axes[0].lines:
        assert line.get_xdata()[-1] == max(row["evaluations"] for row in report.runs if row["setup"] == line.get_gid())
    [axes] = figures["mean"].axes
    assert "median" in axes.get_ylabel() and axes.get_ylim()[1] < 100
