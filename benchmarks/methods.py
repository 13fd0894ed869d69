"""What a user's own selection and the other methods cost for each individual, beside the built-in search.

python -m benchmarks.methods     (about 20 seconds)
"""

import time
from typing import Any

import sgec
from benchmarks.report import show

PROBLEMS = ("ant", "pagie", "mux11")
REPEATS = 5
COMMON = {"population": 500, "generations": 50, "stop_when_solved": False, "threads": 1, "representation": "dsge"}


def best_half(population, count, rng):
    return rng.choice(population.fitnesses.argsort()[:250], count)


def cost(problem: str, **settings: Any) -> float:
    """Return the processor's microseconds for each individual, over a few seeds."""
    sgec.run(problem, **COMMON | settings | {"generations": 1})
    start = time.process_time()
    individuals = sum(sgec.run(problem, seed=seed, **COMMON | settings).individuals for seed in range(REPEATS))
    return 1e6 * (time.process_time() - start) / individuals


def compare(what: str, measured: float, usual: float, most: int) -> None:
    ratio = measured / usual
    show(what, f"{measured:.2f} µs against {usual:.2f}: {ratio:.2f} times", f"at most {most} times", ratio <= most)


if __name__ == "__main__":
    for problem in PROBLEMS:
        tournament = cost(problem, search="generational", selection="tournament")
        compare(f"{problem}, selection in Python", cost(problem, selection=best_half), tournament, 2)
        usual = cost(problem)
        compare(f"{problem}, 4 islands", cost(problem, islands=4, population=125), usual, 3)
        compare(f"{problem}, map-elites", cost(problem, search="map-elites"), usual, 3)
        sampled, whole = cost(problem, downsample=0.1, selection="lexicase"), cost(problem, selection="lexicase")
        show(f"{problem}, lexicase on a tenth of the cases", f"{sampled:.2f} µs against {whole:.2f} on all")
