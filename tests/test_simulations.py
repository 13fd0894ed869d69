"""Evolved programs inside simulators in Python and in C."""

import json
import logging
import math
import pickle
import random
import sys

import numpy as np
import pytest
from processes import finish, start

import sgec
from sgec.codegen.engine import OUTCOMES, score_texts
from sgec.domains.simulation import compiling
from sgec.domains.simulation.python import PythonSimulation
from sgec.problems.simulators import bin_packing, cartpole, mountain_car
from sgec.workers.calls import with_frames

# One build serves every simulation of two inputs and one output, since this has the default grammar's functions.
RICH = """
<code> ::= return <e> | if <t>:{:<code>:}else:{:<code>:} | t = <e>{::}position = t * 0.5{::}<code>
<t>    ::= <e> "<" <e> | <e> ">=" <e> | <e> == <e> | not <t> | <t> and <t> | <t> or <t> | <e> | <v> "<" <e> "<=" <v>
<e>    ::= <v> | <v> | <v> | <v> | <v> | (<e> <op> <e>) | (<e> <op> <e>) | -<e>
         | abs(<e>) | min(<e>, <e>) | max(<e>, <e>) | (<e> if <t> else <e>) | (<t>)
<op>   ::= + | - | * | /
<v>    ::= position | speed | position | speed | 0 | 2 | 0.25 | -1.5
"""
MODULE = sgec.compile(RICH, domain="none", representation="dsge")
SCALE = 0.5


def damped(value):
    return SCALE * math.tanh(value)


def wander(program, case):
    """Calls the program on numbers and on arrays, with random numbers of both kinds."""
    total, position = 0.0, np.random.uniform(-1, 1)
    for done in range(6):
        position += damped(program(position, done - 2)) + random.random()
        total += position
    for priority in program(np.arange(case * 35 + 1) / 4 - 3, position):
        total += damped(priority)
    return total


def simulation(function, **options):
    return sgec.simulation(inputs="position, speed", **options)(function)


def rows(marked, texts, **options):
    return score_texts(PythonSimulation(marked), MODULE.grammar, texts, **options)[0]


@pytest.mark.native
@pytest.mark.parametrize("compiled", [True, False])
def test_scores_are_those_of_plain_python(compiled, caplog):
    marked, texts = simulation(wander, cases=3, compiled=compiled), MODULE.sample(150 if compiled else 40, seed=1)
    expected = [marked.replay(text) for text in texts]
    found = rows(marked, texts, cases=True, threads=2)
    assert found[:, 2:].tolist() == expected and not caplog.text
    assert found[:, 0].tolist() == [a + b + c for a, b, c in expected]
    assert 0 < np.isinf(found[:, 0]).sum() < len(texts) / 2


@pytest.mark.parametrize("compiled", [True, False])
def test_failures_and_hopeless_programs(compiled):
    def growing(program, case):
        return program(case, 1.0)

    texts = ["position", "position + 5", "1 / (position - 1)", "while True: pass", "position, speed", "'a'", "1 +"]
    problem = PythonSimulation(simulation(growing, cases=5, test_cases=2, hopeless=6, compiled=compiled))
    found, outcomes = score_texts(problem, MODULE.grammar, texts, cases=True)
    assert found[:3, 2:].tolist() == [[0, 1, 2, 3, 4], [5, 6, 7, 6, 6], [-1, math.inf, 1, math.inf, math.inf]]
    assert found[:, 0].tolist() == [10, 30, *[math.inf] * 5] and found[:2, 1].tolist() == [1, 3]
    assert [OUTCOMES[outcome] for outcome in outcomes] == ["scored"] * 6 + ["malformed"]
    assert problem.confirm(MODULE.grammar, sgec.Solution(texts[1], 30, 3)).fitness == 35
    assert problem.test_fitness(MODULE.grammar, texts[:2]) == [11, 21]
    if compiled:
        assert score_texts(problem, MODULE.grammar, texts[:1], cases=True, sample=[1, 4])[0][0, 0] == 5


def two_outputs(program, case):
    total = 0.0
    for done in range(4):
        left, right = program(done + case)
        total += left - 2 * right
    return total


C_TWO_OUTPUTS = """#define CASE_COUNT 3
    #define PROGRAM_MEMORY "seen"
    enum { TEST_CASE_COUNT = 1 };
    double score(void program(double x, double *left, double *right), int number) {
        double total = 0, left, right;
        for (int done = 0; done < 4; done++) {
            program(done + number, &left, &right);
            total += left - 2 * right;
        }
        return total;
    }"""


def test_several_outputs_and_memory_in_numba_python_and_c(tmp_path):
    def on_arrays(program, case):
        lefts, rights = program(np.arange(4) + case)
        return (lefts - 2 * rights).sum()

    (tmp_path / "two.c").write_text(C_TWO_OUTPUTS)
    options = {"inputs": ["x"], "outputs": ["left", "right"], "memory": ["seen"], "cases": 3, "test_cases": 1}
    problems = [pickle.loads(pickle.dumps(sgec.CDomain(tmp_path / "two.c")))]
    for function, compiled in [(two_outputs, True), (two_outputs, False), (on_arrays, True), (on_arrays, False)]:
        problems.append(PythonSimulation(sgec.simulation(**options, compiled=compiled)(function)))
    module = sgec.compile(problems[0].default_grammar(), domain="none", representation="cfggp")
    texts = ["seen += x\nleft = seen\nright = 1", *module.sample(30, seed=1)]
    expected = [problems[1].simulation.replay(text) for text in texts]
    assert expected[0] == [2, 12, 22]
    for problem in problems:
        assert np.allclose(score_texts(problem, module.grammar, texts, cases=True)[0][:, 2:], expected, rtol=1e-12)
        assert problem.test_fitness(module.grammar, texts[:1]) == [32]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("double score(double program(double)) { return program(1); }", "names of its inputs"),
        ("#define CASE_COUNT 2\ndouble score(double (*p)(double x)) { return p(1); }", "int case_number"),
    ],
)
def test_a_faulty_simulator_in_c_is_explained(tmp_path, code, message):
    (tmp_path / "faulty.c").write_text(code)
    with pytest.raises(sgec.SettingsError, match=message):
        sgec.CDomain(tmp_path / "faulty.c")


@pytest.mark.parametrize("compiled", [True, False])
def test_an_exception_stops_the_run_with_the_program_and_the_line(compiled):
    def careless(program, case):
        return np.zeros(3)[int(program(7.0, 1.0))]

    with pytest.raises(sgec.FitnessError, match=r"(?s)IndexError.*phenotype:\nposition") as caught:
        rows(simulation(careless, compiled=compiled), ["speed", "position"])
    assert "np.zeros(3)[int(" in str(with_frames(caught.value))


def test_one_line_says_why_it_runs_in_python(caplog, monkeypatch):
    def uses_json(program, case):
        return len(json.dumps(program(1.0, 2.0)))

    def seeds_itself(program, case):
        random.seed(1)
        return program(random.random(), 0)

    assert rows(simulation(uses_json), ["speed", "2"])[:, 0].tolist() == [3, 1]
    assert rows(simulation(seeds_itself), ["position"])[0, 0] == random.Random(1).random()
    monkeypatch.setitem(sys.modules, "numba", None)
    assert rows(simulation(lambda program, case: program(1.0, 2.0)), ["speed"])[0, 0] == 2
    said = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert len(said) == 3 and not any("\n" in line for line in said)
    assert "numba cannot compile line" in said[0] and "random.seed" in said[1] and ".[numba]" in said[2]


def test_programs_outside_the_subset_run_in_cpython(caplog):
    grammar = "<e> ::= {0: <v>}[0] | max(abs(<v>), min(<v>, 1))\n<v> ::= position | speed"
    result = sgec.run(grammar, fitness=simulation(lambda program, case: program(3, -2)), seed=1, generations=1)
    assert (result.phenotype, result.fitness) == ("{0: speed}[0]", -2) and "<e> uses '{'" in caplog.text


def test_a_changed_global_is_compiled_again(monkeypatch):
    def scaled(program, case):
        return damped(program(100.0, 0.0))

    assert compiling.compile_simulator(scaled, 2, 1) is compiling.compile_simulator(scaled, 2, 1)
    monkeypatch.setattr(sys.modules[__name__], "SCALE", 4.0)
    assert rows(simulation(scaled), ["position"])[0, 0] == 4


def test_any_python_function_can_stand_for_the_program():
    state = random.getstate()
    marked = simulation(wander)
    assert marked(lambda position, speed: 1 if position > speed else 0, 1) == marked.replay("position > speed", [1])[0]
    assert random.getstate() == state and marked.__doc__ == wander.__doc__
    counter = sgec.as_callable("total += x\nreturn total", "x", memory=["total"])
    assert [counter(2), counter(3)] == [2, 5]


@pytest.mark.parametrize(
    "options", [{"inputs": []}, {"inputs": ["a", "a"]}, {"inputs": 2}, {"inputs": "if"}, {"cases": 0}, {"outputs": 0}]
)
def test_bad_declarations_are_refused(options):
    with pytest.raises(sgec.SettingsError):
        sgec.simulation(**{"inputs": "x", **options})


def test_the_command_maximises_a_simulation_in_a_file(tmp_path):
    (tmp_path / "aim.py").write_text(
        "import sgec\n"
        "@sgec.simulation(inputs='position speed', cases=4, test_cases=2, maximise=True, goal=-1e-9)\n"
        "def aim(program, case):\n"
        "    return -1e-10 - abs(program(case, 2.5) - (case + 2.5))\n"
    )
    result = json.loads(finish(start("run", "--fitness", "aim.py:aim", "--seed", 1, "--json", cwd=tmp_path))[0])
    assert result["solved"] and (result["fitness"], result["test_fitness"]) == pytest.approx((-4e-10, -2e-10))
    assert sgec.as_callable(result["program"], "position speed")(1, 2) == 3


# ---- The bundled simulators ----


def episode(environment, start, act):
    """Yield gymnasium's states, which are doubles inside it."""
    environment.reset()
    environment.unwrapped.state, ended = start, False
    while not ended:
        before = tuple(environment.unwrapped.state)
        action = act(*before)
        _, _, failed, out_of_time, _ = environment.step(action)
        ended = failed or out_of_time
        yield before, action, tuple(environment.unwrapped.state)


@pytest.mark.parametrize("rule", ["angle + 0.3 * spin + 0.02 * speed", "angle", "speed", "angle + spin + 0.3"])
def test_cartpole_is_gymnasiums(rule):
    environment, program = pytest.importorskip("gymnasium").make("CartPole-v1"), cartpole.balance.program(rule)
    for case in range(3):
        steps = list(episode(environment, cartpole.STARTS[case], lambda *state: int(program(*state) > 0)))
        for before, action, after in steps:
            assert cartpole.step(*before, 20 * action - 10) == pytest.approx(after, rel=1e-12, abs=1e-15)
        assert cartpole.balance(program, case) == 500 - len(steps)


@pytest.mark.parametrize("rule", ["speed", "1", "speed + 0.03 * position", "speed - 0.001"])
def test_mountain_car_is_gymnasiums(rule):
    environment, program = pytest.importorskip("gymnasium").make("MountainCar-v0"), mountain_car.drive.program(rule)
    for case in range(3):
        steps = list(episode(environment, (mountain_car.STARTS[case], 0), lambda *state: 2 * int(program(*state) > 0)))
        for before, action, after in steps:
            assert mountain_car.step(*before, action - 1) == pytest.approx(after, rel=1e-12, abs=1e-15)
        assert mountain_car.drive(program, case) == len(steps)


@pytest.mark.parametrize("rule", ["-gap", "0", "gap", "load % 7", "gap > 24 or 9 * (gap < 5)"])
def test_bin_packing_follows_its_definition(rule):
    program, items = bin_packing.pack.program(rule), bin_packing.UNIFORM[0, :150]
    loads = [0] * len(items)
    for item in items.tolist():
        fitting = [at for at, load in enumerate(loads) if load + item <= 150]
        loads[max(fitting, key=lambda at: program(item, 150 - item - loads[at], loads[at]))] += item
    used = bin_packing.excess(np.vectorize(program, otypes=[float]), items, 150) + math.ceil(items.sum() / 150)
    assert used == np.count_nonzero(loads)


def test_the_defaults_drive_the_car_and_report_a_replay():
    results = [sgec.run("mountain-car", seed=seed, threads=1) for seed in range(2)]
    assert min(result.test_fitness / 100 for result in results) < 106
    assert [sum(mountain_car.drive.replay(result.program)) for result in results] == [each.fitness for each in results]
    one, two = (sgec.run("cartpole", seed=1, threads=threads) for threads in (1, 2))
    assert one.solved and one.program == two.program
