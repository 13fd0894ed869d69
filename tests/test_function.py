"""Fitness functions in Python, in the run's own process."""

import json
import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from processes import command

import sgec

DIGITS = "<s> ::= <d><d><d>\n<d> ::= 0|1|2|3|4|5|6|7|8|9\n"


def evolve(function, **options):
    return sgec.run(DIGITS, fitness=function, **{"seed": 1, "population": 50, "generations": 6, **options})


def digits(text):
    return [int(digit) for digit in text]


@pytest.mark.native
@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"selection": "lexicase"}, {"search": "nsga2"}])
def test_each_phenotype_is_scored_once(options):
    calls = Counter()
    result = evolve(lambda text: calls.update([text]) or int(text), **options)
    assert set(calls.values()) == {1} and len(calls) == result.evaluations
    assert result.fitness == min(map(int, calls))


def test_noisy_scores_every_individual():
    calls, noise = [], random.Random(1)
    result = evolve(lambda text: calls.append(text) or int(text) + noise.random(), noisy=True)
    assert len(calls) == result.evaluations == result.individuals > len(set(calls))


@pytest.mark.parametrize("maximise", [False, True])
def test_nan_scores_worst(maximise):
    result = evolve(lambda text: int(text) if "3" <= text[0] <= "6" else math.nan, maximise=maximise, generations=20)
    assert result.fitness == (699 if maximise else 300) == int(result.phenotype)


@pytest.mark.parametrize("form", [float, np.float32, Fraction, Decimal, np.array, lambda n: (n,), lambda n: [[n]]])
def test_any_kind_of_number(form):
    assert evolve(lambda text: form(int(text))).history["best"].tolist() == evolve(int).history["best"].tolist()


def test_an_integer_too_large_for_a_float():
    assert evolve(lambda text: 10**400 if text[0] < "5" else int(text), generations=20).fitness == 500


@pytest.mark.parametrize("form", [list, np.array, iter, lambda values: np.array(values)[:, None]])
def test_batches_give_the_same_run(form):
    result = evolve(lambda texts: form([int(text) for text in texts]), batch=True)
    assert result.history["mean_fitness"].tolist() == evolve(int).history["mean_fitness"].tolist()


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda text: 1 / 0, {}, r"ZeroDivisionError.*\n.*phenotype:\n\d{3}"),
        (lambda text: exit(3), {}, "SystemExit"),
        (lambda text: next(iter([])), {}, "StopIteration"),
        (lambda text: None, {}, "returned None, not a number"),
        (lambda text: text, {}, r"returned '\d+', not a number"),
        (lambda text: 1j, {}, "not a number"),
        (lambda text: {0: 1}, {}, "not a number"),
        (digits, {}, "3 values, not 1"),
        (lambda text: [1] * (2 + (text < "5")), {"selection": "lexicase"}, "as many each time"),
        (lambda texts: [1], {"batch": True}, r"1 values for \d+ phenotypes"),
        (lambda texts: 1, {"batch": True}, "no list of values"),
        (lambda texts: 1 / 0, {"batch": True}, "ZeroDivisionError"),
    ],
)
def test_mistakes_stop_the_run(function, options, message):
    with pytest.raises(sgec.FitnessError, match=message):
        evolve(function, **options)


def test_cases_sum_to_the_fitness_even_in_a_reused_array():
    errors = np.empty(3)

    def into_array(text):
        errors[:] = digits(text)
        return errors

    result = evolve(into_array, selection="lexicase", generations=1)
    assert result.fitness == sum(digits(result.phenotype))
    assert (
        result.history["mean_fitness"].tolist()
        == evolve(digits, selection="lexicase", generations=1).history["mean_fitness"].tolist()
    )


def test_a_lone_nan_stands_for_every_case():
    result = evolve(lambda text: digits(text) if text[0] == "7" else math.nan, selection="lexicase", generations=20)
    assert (result.phenotype, result.fitness) == ("700", 7)


@pytest.mark.parametrize("maximise", [False, True])
def test_objectives_give_the_front(maximise):
    def objectives(text):
        a, b, c = digits(text)
        return a, 9 - a + b + c

    result = evolve(objectives, search="nsga2", maximise=maximise, generations=30)
    assert {one.phenotype for one in result.front} == {f"{a}{'99' if maximise else '00'}" for a in range(10)}
    assert all(one.objectives == objectives(one.phenotype) for one in result.front)


@pytest.mark.native
def test_text_arrives_whole():
    seen = set()
    sgec.run('<s> ::= "" | ÿ | "日本 😀" | "a\\nb"', fitness=lambda text: seen.add(text) or 0, generations=0, seed=1)
    assert seen == {"", "ÿ", "日本 😀", "a\nb"}


def test_scripts_from_the_command_line(tmp_path):
    (tmp_path / "digits.bnf").write_text(DIGITS)
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "aim.py").write_text("AIM = 555\n")
    script = "from aim import AIM\ndef near(t):\n    print(t)\n    return -abs(int(t) - AIM)\ndef bad(t):\n    t.no\n"
    (tmp_path / "code" / "f.py").write_text(script + "if __name__ == '__main__':\n    1 / 0\n")

    run = ["run", "digits.bnf", "--seed", 1, "--fitness"]
    for flags in ([], ["--workers", 2]):
        out, err = command(*run, "code/f.py:near", "--maximise", "--goal", 0, "--json", *flags, cwd=tmp_path)
        assert json.loads(out)["phenotype"] == "555" and "555" in err
    assert "f.py:6: t.no" in command(*run, "code/f.py:bad", status=2, cwd=tmp_path)[1]
    with pytest.raises(sgec.SettingsError, match="Did you mean 'near'"):
        evolve(f"{tmp_path}/code/f.py:neer")


def test_a_second_function_scores_the_best_on_held_out_data(tmp_path):
    (tmp_path / "f.py").write_text("def train(text): return len(text)\ndef held_out(text): return [10, len(text)]\n")
    options = {"seed": 1, "generations": 2, "fitness": f"{tmp_path}/f.py:train"}
    result = sgec.run("<s> ::= a<s> | b", test=f"{tmp_path}/f.py:held_out", **options)
    assert (result.fitness, result.test_fitness, result.history.test_fitness[-1]) == (1, 11, 11)
    with pytest.raises(sgec.SettingsError, match="FILE.py:FUNCTION"):
        sgec.run("<s> ::= a<s> | b", test="rows.csv", **options)
