"""Programs inside simulators, on one thread.

python -m benchmarks.simulations                           evaluations a second, against plain Python and gymnasium
python -m benchmarks.simulations cartpole --seeds 10       the program found, replayed in gymnasium
python -m benchmarks.simulations mountain-car --seeds 10
python -m benchmarks.simulations or3 --seconds 300         these two need SGEC_SUITES
python -m benchmarks.simulations weibull --seconds 300
"""

import argparse
import json
import math
import os
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import sgec
from benchmarks.report import show
from sgec.compiler import bundled_text
from sgec.domains.simulation.definition import Simulation
from sgec.problems.simulators.bin_packing import pack, pack_weibull
from sgec.problems.simulators.cartpole import balance
from sgec.problems.simulators.mountain_car import drive

EPISODES, CALLS = 100, 100_000
TWENTY_NODES = "(0.5 * a + 1.5 * b - c * d) * (a - 2.0) + abs(b - d)"
# The simulator, its environment, the action that goes right, the seconds of search, and the mean reward to reach.
CONTROL = {
    "cartpole": (balance, "CartPole-v1", 1, 1, 500),
    "mountain-car": (drive, "MountainCar-v0", 2, 30, -102),
}
PACKING = {"or3": (pack, "OR3", 3.11), "weibull": (pack_weibull, "Weibull 5k", 1.0)}


@sgec.simulation(inputs=["cosine", "sine", "spin"], cases=20)
def swing(program: Callable, case: int) -> float:
    """Swing a pendulum upright. It is not bundled, and nothing was tuned to it."""
    angle, spin, cost = math.pi * (case / 10 - 1), case % 3 - 1.0, 0.0
    for _ in range(200):
        sine = math.sin(angle)
        torque = min(max(program(math.cos(angle), sine, spin), -2.0), 2.0)
        cost += ((angle + math.pi) % (2 * math.pi) - math.pi) ** 2 + 0.1 * spin * spin + 0.001 * torque * torque
        spin = min(max(spin + 0.05 * (15 * sine + 3 * torque), -8.0), 8.0)
        angle += 0.05 * spin
    return cost


@sgec.simulation(inputs=["a", "b", "c", "d"])
def only_calls(program: Callable, case: int) -> float:
    """Each call waits for the one before."""
    total = 0.0
    for call in range(CALLS):
        total += program(call * 1e-5, 0.5, total * 1e-9, 2.0)
    return total


def least_seconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def search(simulation: Simulation, **options: Any) -> Any:
    grammar = bundled_text("bin-packing.bnf") if simulation in (pack, pack_weibull) else None
    return sgec.run(grammar, fitness=simulation, threads=1, **options)


def native_seconds(result: Any, phenotype: str, cases: range, copies: int) -> float:
    """Return the time to read, compile and score a program."""
    return least_seconds(partial(result.problem.errors, result.module.grammar, [phenotype] * copies, cases)) / copies


def rewards(name: str, program: Callable, seeds: range) -> list[float]:
    import gymnasium

    _, environment_name, right, *_ = CONTROL[name]
    environment, totals = gymnasium.make(environment_name), []
    for seed in seeds:
        (state, _), total, ended = environment.reset(seed=seed), 0.0, False
        while not ended:
            state, reward, failed, out_of_time, _ = environment.step(right * int(program(*state.tolist()) > 0))
            total, ended = total + float(reward), failed or out_of_time
        totals.append(total)
    return totals


def speeds() -> None:
    """Each is timed on the program that a short search finds."""
    simulations = {"cartpole": balance, "mountain-car": drive, "bin-packing": pack, "pendulum": swing}
    for name, simulation in simulations.items():
        is_packing = simulation is pack
        result = search(simulation, seed=1, generations=1 if is_packing else 10, population=100 if is_packing else 500)
        cases, program = range(10), simulation.program(result.program)
        in_python = simulation if is_packing else simulation.function  # only arrays need the wrapper
        native = native_seconds(result, result.phenotype, cases, 50 if is_packing else 1000)
        python = least_seconds(lambda: [in_python(program, case) for case in cases])  # noqa: B023
        measured = f"{python / native:.1f} times Python ({len(cases) / native:,.0f} cases/s)"
        show(f"{name}, a program of {result.size} nodes", measured, "20 times", python / native >= 20)
        if name in CONTROL:
            ratio = least_seconds(partial(rewards, name, program, cases)) / native
            show("", f"{ratio:.0f} times gymnasium", "150 times", ratio >= 150)
        same = (
            sum(simulation.replay(result.program))
            == result.problem.errors(result.module.grammar, [result.phenotype], simulation.rules.training)[0]
        )
        show("", "the native fitness against a replay in Python", "equal", same)
    result = search(only_calls, seed=1, generations=0, population=2)
    nanoseconds = native_seconds(result, TWENTY_NODES, range(1), 100) / CALLS * 1e9
    show("a call of a program of 20 nodes", f"{nanoseconds:.1f} ns", "25 ns", nanoseconds < 25)


def control(name: str, seeds: int, seconds: float | None) -> None:
    simulation, environment, _, usual_seconds, target = CONTROL[name]
    reached = 0
    for seed in range(seeds):
        result = search(simulation, seed=seed, max_time=seconds or usual_seconds)
        reward = np.mean(rewards(name, simulation.program(result.program), range(EPISODES)))
        reached += int(reward >= target)
        show(
            f"{environment}, seed {seed}",
            f"{reward:.1f}; {result.size} nodes, {len(result.program.splitlines())} lines",
        )
    show(f"{environment}: {target} or better", f"{reached} of {seeds} seeds", "8 of 10", reached >= 0.8 * seeds)


def bins_used(program: Callable, items: list[int], capacity: int) -> int:
    """The suite's own rule, in which every bin is a candidate."""

    @cache
    def priorities(item: int) -> Any:
        return np.array(
            [program(float(item), float(room - item), float(capacity - room)) for room in range(item, capacity + 1)]
        )

    rooms = np.full(len(items), capacity)
    for item in items:
        fitting = np.flatnonzero(rooms >= item)
        rooms[fitting[np.argmax(priorities(item)[rooms[fitting] - item])]] -= item
    return int((rooms < capacity).sum())


def packing(name: str, seeds: int, seconds: float | None) -> None:
    simulation, suite, target = PACKING[name]
    instances = json.loads(Path(os.environ["SGEC_SUITES"], "bin-packing.json").read_text())[suite]
    bound = sum(math.ceil(sum(each["items"]) / each["capacity"]) for each in instances)
    for seed in range(seeds):
        result = search(simulation, seed=seed, max_time=seconds or 300)
        program = simulation.program(result.program)
        excess = 100 * (sum(bins_used(program, each["items"], each["capacity"]) for each in instances) / bound - 1)
        show(
            f"{suite}, seed {seed}",
            f"{excess:.2f}% over the bound; {result.size} nodes",
            f"{target}%",
            excess <= target,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problem", nargs="?", choices=[*CONTROL, *PACKING])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--seconds", type=float)
    arguments = parser.parse_args()
    if arguments.problem is None:
        speeds()
    else:
        (control if arguments.problem in CONTROL else packing)(arguments.problem, arguments.seeds, arguments.seconds)


if __name__ == "__main__":
    main()
