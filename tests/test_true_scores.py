"""What a run says of its scores is true: at the goal, after a resume, and when no program scores."""

import math
from dataclasses import replace

import numpy as np
import pytest
from processes import command

import sgec
from sgec.evolution.rescoring import check_scores

DIGITS = "<n> ::= <d><d><d><d>\n<d> ::= GE_RANGE:10"
SMALL = {"seed": 1, "population": 40}


def distance(text):
    return abs(int(text) - 3141)


class Shortcut(sgec.Function):
    """Its evaluator wrongly gives 0 to whatever ends in 7."""

    def __init__(self, truth=distance):
        super().__init__(lambda text: 0 if text[-1] == "7" else truth(text), goal=0)
        self.truth = truth

    def confirm(self, grammar, solution):
        return replace(solution, fitness=self.truth(solution.phenotype))


@pytest.mark.native
@pytest.mark.parametrize("search", ["plus", "generational", "steady", "hill"])
def test_a_false_score_neither_ends_a_run_nor_stays_in_it(search):
    bests = []
    result = sgec.evolve(
        sgec.compile(DIGITS),
        Shortcut(),
        search=search,
        generations=30,
        callback=lambda now: bests.append((now.phenotype, now.fitness, now.phenotypes, now.fitnesses.tolist())),
        **SMALL,
    )
    for best, fitness, phenotypes, fitnesses in bests:
        assert fitness == distance(best) and (not fitness or fitnesses == list(map(distance, phenotypes)))
    assert result.fitness == distance(result.phenotype) and result.generations > 0
    assert (result.stopped == "solved") == result.solved == (result.phenotype == "3141")


def test_a_run_goes_on_when_its_conclusion_does_not_bear_the_goal_out():
    class Doubtful(sgec.Function):
        def conclude(self, grammar, front, seconds=math.inf):
            calls.append(seconds)
            return replace(super().conclude(grammar, front), solved=False)

    calls = []
    result = sgec.evolve(sgec.compile(DIGITS), Doubtful(distance, goal=5000), generations=64, **SMALL)
    assert (result.stopped, result.solved, result.generations) == ("generations", False, 64) and len(calls) < 10


def test_a_problem_may_ask_for_more_generations_after_its_goal():
    module, problem = sgec.compile(DIGITS), sgec.Function(distance, goal=0)
    first = sgec.evolve(module, problem, **SMALL).generations
    problem.generations_after_goal = 3
    result = sgec.evolve(module, problem, **SMALL)
    assert (result.stopped, result.generations) == ("solved", first + 3)


def test_the_search_leaves_the_conclusion_its_share_of_the_time(monkeypatch):
    class Slow(sgec.Function):
        def conclusion_seconds(self, grammar, max_time):
            return 0.75 * max_time

        def conclude(self, grammar, front, seconds=math.inf):
            return replace(super().conclude(grammar, front), details={"left": seconds})

    limits = []
    monkeypatch.setattr("sgec.codegen.engine.ThreadPool.limit", lambda pool, seconds: limits.append(seconds))
    result = sgec.evolve(sgec.compile(DIGITS), Slow(distance), max_time=1000, generations=1, **SMALL)
    assert 200 < limits[0] < 250 and 900 < result.left <= 1000 - result.seconds


def test_a_resume_refuses_a_function_that_scores_differently(tmp_path):
    module = sgec.compile(DIGITS)
    first = sgec.evolve(module, lambda text: int(text), maximise=True, generations=2, out=tmp_path, **SMALL)
    saved, best = (tmp_path / "checkpoint.npz").read_bytes(), int(first.phenotype)
    with pytest.raises(sgec.DataError, match=f"scored {best}, and now scores {best + 8}.\n{best}"):
        sgec.resume(tmp_path, lambda text: int(text) + 8)
    with pytest.raises(sgec.DataError, match="fitness has changed"):
        sgec.resume(tmp_path, lambda text: best, generations=4)  # which agrees on the best alone
    assert (tmp_path / "checkpoint.npz").read_bytes() == saved
    assert sgec.resume(tmp_path, lambda text: float(text), generations=4).generations == 4

    check_scores(module, first.problem, first.settings, {"0042": 42}, "it")
    with pytest.raises(sgec.DataError, match="since it began"):
        check_scores(module, first.problem, first.settings, {"0042": 41}, "it")


def test_a_noisy_function_is_not_held_to_its_scores(tmp_path):
    noise = np.random.default_rng(0).random
    sgec.evolve(sgec.compile(DIGITS), lambda text: noise(), noisy=True, generations=1, out=tmp_path, **SMALL)
    assert sgec.resume(tmp_path, lambda text: noise(), generations=2).generations == 2


def test_a_resume_notices_a_changed_file_that_the_script_reads(tmp_path):
    (tmp_path / "digits.bnf").write_text(DIGITS)
    (tmp_path / "aim.txt").write_text("3141")
    (tmp_path / "f.py").write_text("AIM = int(open('aim.txt').read())\nf = lambda text: abs(int(text) - AIM)\n")
    command("run", "digits.bnf", "--fitness", "f.py:f", "--out", "run", "--seed", 1, cwd=tmp_path)
    (tmp_path / "aim.txt").write_text("3149")
    assert "scored 0, and now scores 8" in command("resume", "run", cwd=tmp_path, status=2)[1]


def test_a_run_with_no_finite_score_says_so_with_an_example(caplog):
    result = sgec.evolve(sgec.compile(DIGITS), lambda text: math.nan, generations=1, **SMALL)
    assert result.failure.startswith("No program had a finite score") and result.failure.endswith(result.phenotype)
    assert "NaN" in result.failure and result.failure in caplog.text and result.as_json()["failure"] == result.failure
    assert sgec.evolve(sgec.compile(DIGITS), distance, generations=0).failure is None


def test_one_malformed_program_is_kept_even_across_a_resume(tmp_path):
    grammar = "<e> ::= x[0] | <e>+<e> | <e>*<e> | <d><d>\n<d> ::= 1 | 0"
    data = np.arange(1.0, 9)[:, None], np.arange(8.0) ** 3
    result = sgec.run(grammar, data=data, generations=2, out=tmp_path, **SMALL)
    assert result.malformed and "01" in result.malformed_example
    assert sgec.resume(tmp_path, data=data).malformed_example == result.malformed_example


def test_a_callback_predicts_and_the_history_has_the_test_error():
    x = np.random.default_rng(0).uniform(1, 2, (60, 2))
    y = 3 * x[:, 0] ** 5 * x[:, 1] ** 8 + np.sin(9 * x[:, 0])
    errors = []

    def note(progress):
        errors.append(np.sqrt(np.mean((progress.predict(x[40:]) - y[40:]) ** 2)))

    grammar = "<f> ::= c + c*<e>\n<e> ::= x[0] | x[1] | <e>*<e> | (<e> + <e>)"
    result = sgec.run(grammar, data=(x[:40], y[:40]), test=(x[40:], y[40:]), generations=6, callback=note, **SMALL)
    assert result.history.test_fitness == pytest.approx(errors) and len(set(errors)) > 1
    with pytest.raises(sgec.SettingsError, match="Only a run on a table can predict"):
        sgec.evolve(sgec.compile(DIGITS), distance, callback=lambda progress: progress.predict(x))
