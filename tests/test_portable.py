"""A run of each kind, using nothing that is particular to one system. The scripts for Windows and Arm run this file."""

import os
import time
from pathlib import Path

import pytest
from processes import command_json, lasting

import sgec

TABLE = Path(__file__).parent / "stored" / "table.csv"
DIGITS = "<s> ::= <d><d><d>\n<d> ::= 0|1|2|3|4|5|6|7|8|9\n"


@pytest.mark.parametrize("problem", ["ant", "mux6", "lawnmower", "positive-squares"])
def test_a_bundled_problem_is_solved_alike_on_one_thread_and_two(problem):
    one, two = (sgec.run(problem, seed=1, threads=threads) for threads in (1, 2))
    assert one.solved and lasting(one) == lasting(two)


def test_a_table_from_its_file_to_a_resumed_run(tmp_path):
    first = command_json("run", "--data", TABLE, "--seed", 1, "--generations", 5, "--out", "my run", cwd=tmp_path)
    further = command_json("resume", "my run", "--generations", 50, cwd=tmp_path)
    assert further["generations"] > first["generations"] and further["fitness"] < 0.5


def test_workers_outlast_a_hang_and_a_crash():
    def fragile(text):
        if text.endswith("77"):
            time.sleep(600)
        return os._exit(1) if text.endswith("11") else int(text)

    seeds = ["177", "211", "000"]
    result = sgec.run(DIGITS, fitness=fragile, workers=2, time_limit=2, seeds=seeds, population=3, generations=0)
    assert (result.fitness, result.timed_out, result.crashed) == (0, 1, 1)


def test_an_experiment_with_a_script(tmp_path):
    (tmp_path / "score.py").write_text("def distance(text):\n    return abs(int(text) - 555)\n")
    problem = {"grammar": DIGITS, "fitness": f"{tmp_path / 'score.py'}:distance", "generations": 10}
    report = sgec.experiment({"runs": 2, "problems": {"mine": problem}}, out=tmp_path / "out", workers=2, plots=False)
    assert [run["fitness"] for run in report.runs] == [0, 0]
