"""Python fitness: what a second worker gains on a 10 ms function, and what a call costs.

python -m benchmarks.workers
"""

import time

import sgec
from benchmarks.report import verdict

TARGET = 1.8
WORK = 0.010  # seconds of CPU for each program


def slow(phenotype: str) -> int:
    end = time.thread_time() + WORK
    while time.thread_time() < end:
        pass
    return len(phenotype)


def trivial(phenotype: str) -> int:
    return abs(len(phenotype) - 40)


def timed(function, **options) -> tuple[float, sgec.Result]:
    """The clock covers starting and stopping the workers."""
    module = sgec.compile("pagie.bnf", domain="none")
    start = time.perf_counter()
    result = sgec.evolve(module, function, seed=1, threads=1, **options)
    return time.perf_counter() - start, result


def main() -> None:
    timed(trivial, generations=1)  # builds
    seconds = {}
    for workers in (None, 1, 2):
        seconds[workers], result = timed(slow, population=100, generations=10, workers=workers)
        print(f"10 ms function, workers={workers!s:5} {seconds[workers]:6.2f} s for {result.evaluations:,} programs")
    for other, name in [(1, "one worker"), (None, "no workers")]:
        gain = seconds[other] / seconds[2]
        print(f"two workers against {name}: {gain:.2f} times (target {TARGET}): {verdict(gain >= TARGET)}")
    for name, function, options in [
        ("one at a time", trivial, {}),
        ("in batches", lambda phenotypes: list(map(trivial, phenotypes)), {"batch": True}),
        ("one worker", trivial, {"workers": 1}),
        ("with a time limit", trivial, {"time_limit": 1}),
    ]:
        seconds, result = timed(function, generations=200, **options)
        print(f"trivial function, {name:18} {1e6 * seconds / result.evaluations:6.2f} µs a program, breeding included")


if __name__ == "__main__":
    main()
