"""Differential equations from data, against scipy's solutions of the printed equations."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import sgec
from sgec.dynamics.observations import Observations
from sgec.dynamics.reading import read_time_series
from sgec.dynamics.shooting import Linearisation, Shooting
from sgec.dynamics.smoothing import smooth
from sgec.dynamics.subsets import best_subsets
from sgec.errors import DataError, GrammarError, SettingsError
from sgec.export import to_c, to_function, to_latex, to_sympy
from sgec.expressions.reading import read

TIMES = np.sort(np.random.default_rng(0).uniform(0, 10, 80))


def solved(rates, start, times=TIMES):
    return solve_ivp(rates, times[[0, -1]], start, "DOP853", times, rtol=1e-11, atol=1e-12).y.T


def pendulum(t, s):
    return s[1], -2.5 * np.sin(s[0]) - 0.3 * s[1]


def shooting_for(states, length=1000):
    data = Observations(TIMES, states, np.empty((len(TIMES), 0)), [0])
    return Shooting(data, smooth(data), ["x", "v"], length)


def assert_rates(result, expected, points, tolerance):
    program = to_function(result)
    found = [program(*point) for point in points]
    np.testing.assert_allclose(found, [expected(*point) for point in points], tolerance, tolerance)


@pytest.mark.native
def test_the_solution_and_its_derivatives():
    states = solved(pendulum, [2, 0])
    shooting = shooting_for(states)
    rates = shooting.rates([read("v"), read("tune(-2.5)*sin(x) - tune(0.3)*v")])
    fit = shooting.solved(rates, rates.values, states[:1])
    np.testing.assert_allclose(shooting.solution(fit), states, atol=1e-6)

    integrator = shooting.integrator
    pushes = integrator.by_constants(rates, fit.values, fit.grid)
    effects = integrator.effects(integrator.by_states(rates, fit.values, fit.grid), pushes)
    moved = solved(lambda t, s: (s[1], -2.5 * np.sin(s[0]) - 0.300001 * s[1]), [2, 0])
    np.testing.assert_allclose(effects[:, :, 1], (moved - states) / 1e-6, atol=0.03)


@pytest.mark.parametrize("rate", ["x**2 + 1", "sqrt(-1 - x**2)", "-1e9*(x - cos(v))", "sign(1 - x)*1e4"])
def test_a_solution_that_runs_away_or_takes_too_many_steps_is_dropped(rate):
    shooting = shooting_for(solved(pendulum, [2, 0]))
    assert shooting.polished([read(rate), read("1")], shooting.smoothed.values) is None


def test_constants_converge_and_their_errors_are_calibrated():
    exact, scores = solved(pendulum, [2, 0]), []
    for seed in range(20):
        shooting = shooting_for(exact + np.random.default_rng(seed).normal(0, 0.05, exact.shape), length=20)
        fit = shooting.polished([read("v"), read("tune(-2)*sin(x) - tune(0.1)*v")], shooting.smoothed.values)
        scores.append((fit.values - [-2.5, 0.3]) / np.sqrt(np.diag(Linearisation(shooting, fit).covariance())))
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_subsets_against_least_squares():
    rng = np.random.default_rng(0)
    columns, groups = rng.normal(size=(40, 8)), [[0], [1, 2], [3], [4, 5, 6], [7]]
    target = columns[:, [1, 2, 7]] @ [1, -2, 3] + rng.normal(0, 0.1, 40)
    found = best_subsets(columns, target, groups, np.full(5, 5.0), 5, (), 0)
    assert len(found) == 32 and found[0][1] == (1, 4)
    for nats, chosen in found:
        used = columns[:, [column for group in chosen for column in groups[group]]]
        left = target - used @ np.linalg.lstsq(used, target)[0]
        assert nats == pytest.approx(20 * np.log(left @ left) + 5 * len(chosen))


def test_the_default_search_on_noisy_trajectories_at_uneven_times():
    exact = np.vstack([solved(pendulum, start) for start in ([2.5, 0], [-1, 2])])
    successes = 0
    for seed in range(3):
        x, v = (exact + np.random.default_rng(seed).normal(0, 0.03, exact.shape)).T
        result = sgec.run(data=pd.DataFrame({"t": np.tile(TIMES, 2), "x": x, "v": v}), time="t", seed=seed, threads=1)
        program = to_function(result)
        successes += np.allclose(program(3.0, -3.0), pendulum(0, [3, -3]), 0.05, 0.1)

        replayed = np.vstack([solved(lambda t, s, f=program: f(*s), start) for start in result.starts])
        errors = (replayed - np.column_stack([x, v])) / [x.std(), v.std()]
        assert result.fitness == pytest.approx(np.sqrt(np.mean(errors**2)), 1e-4)
    assert successes >= 2


def test_a_known_input():
    times = np.linspace(0, 12, 121)
    states = solved(lambda t, s: 2 * np.cos(1.3 * t) - 0.7 * s, [1], times)
    result = sgec.run(
        data=pd.DataFrame({"v": np.cos(1.3 * times), "x": states[:, 0], "t": times}), time="t", inputs="v", seed=1
    )
    assert result.phenotype == "dx/dt = 2*v - 0.7*x" and result.solved
    assert to_function(result)(1, 10) == (pytest.approx(19.3),)


def test_six_rows():
    table = pd.DataFrame({"t": np.arange(6), "x": np.exp(-0.5 * np.arange(6))})
    assert sgec.run(data=table, time="t", seed=1).phenotype == "dx/dt = -0.5*x"


EPIDEMIC = """
# sgec: generations=2 population=10
# sgec search <healthy>: state=S
# sgec search <ill>: state=I
<rate> ::= <healthy> | <ill>
<healthy> ::= -c[0]*S*I
<ill> ::= c[0]*S*I - c[1]*I | c[0]*S*I - c[1]*I**2
"""


def epidemic():
    states = solved(lambda t, s: (-1.5 * s[0] * s[1], 1.5 * s[0] * s[1] - 0.4 * s[1]), [0.98, 0.02])
    states *= 1 + np.random.default_rng(0).normal(0, 0.02, states.shape)
    return pd.DataFrame({"day": TIMES, "S": states[:, 0], "I": states[:, 1]})


def test_a_grammar_fixes_what_is_known():
    result = sgec.run(EPIDEMIC, data=epidemic(), time="day", seed=1)
    assert result.phenotype.startswith("dS/dday = ") and result.noise == "relative"
    assert_rates(result, lambda s, i: (-1.5 * s * i, 1.5 * s * i - 0.4 * i), [(0.5, 0.5), (1, 2)], 0.03)
    program = to_function(result)
    assert sum(program(0.9, 0.3)) == pytest.approx(program(0, 0.3)[1], 1e-12)  # c[0] is one number
    assert len(to_sympy(result)) == 2 and "void model(const double *x, double *y)" in to_c(result)
    assert r"\frac{dI}{d\mathrm{day}} &= " in to_latex(result, digits=3)
    with pytest.raises(GrammarError, match="No search line is for I"):
        sgec.run(EPIDEMIC.replace("state=I", "state=S"), data=epidemic(), time="day")
    with pytest.raises(SettingsError, match="state"):
        sgec.run(EPIDEMIC.replace("state=I", "state=R"), data=epidemic(), time="day")


def test_the_bundled_table_with_a_plot_and_a_resume(tmp_path):
    result = sgec.run("predator-prey", seed=1, out=tmp_path / "run", plot=tmp_path / "plot.svg")
    assert_rates(result, lambda h, x: (0.55 * h - 0.028 * h * x, 0.024 * h * x - 0.8 * x), [(10, 5), (70, 60)], 0.05)
    assert "solution" in (tmp_path / "plot.svg").read_text()
    assert json.loads((tmp_path / "run" / "result.json").read_text())["program"] == result.program
    assert sgec.resume(tmp_path / "run").phenotype == result.phenotype


def series(table, trajectory=None, target=None, inputs=None):
    return read_time_series(pd.DataFrame(table), "t", trajectory, target, inputs, None, False, None)


def test_which_columns_are_states_and_which_rows_belong_together():
    t, a = np.tile(np.arange(6.0), 2), np.arange(12.0) ** 2
    table = {
        "run": [1] * 6 + [2] * 6,
        "t": t,
        "a": a,
        "dose": [5] * 6 + [20] * 6,
        "b": -a,
        "who": ["p"] * 6 + ["q"] * 6,
    }
    found = series(table)
    assert (found.names, found.data.starts, found.data.inputs.shape) == (["a", "b", "dose"], [0, 6], (12, 1))
    assert series(table, target="b").names == ["b", "a", "dose"]
    assert series(table, target="b", inputs="t").names == ["b", "t"]

    shuffled = {name: np.array(values)[np.random.default_rng(0).permutation(12)] for name, values in table.items()}
    assert series(shuffled, trajectory="who").data.states.tolist() == found.data.states.tolist()
    with pytest.raises(DataError, match="--trajectory"):
        series(shuffled)
    assert series({"t": t[5::-1], "a": a[:6]}).data.states[:, 0].tolist() == a[5::-1].tolist()
    assert series({"t": np.sort(t), "a": a}).data.states[0, 0] == 0.5


def test_mistakes():
    with pytest.raises(DataError, match="no column is named 't'"):
        series({"time": TIMES, "a": TIMES})
    with pytest.raises(DataError, match="needs at least 5"):
        series({"t": [1, 2, 3], "a": [1, 4, 2]})
    with pytest.raises(DataError, match="0 columns could be states"):
        series({"t": TIMES})
    with pytest.raises(SettingsError, match="holds text"):
        series({"t": TIMES, "a": ["p", "q"] * 40}, target="a")
    with pytest.raises(SettingsError, match="--data"):
        sgec.run(time="t")
