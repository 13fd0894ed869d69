"""The SGE paper's problems: speed beside GRAPE on one thread, the quality of the search, start-up and memory.

python -m benchmarks.paper [SEEDS]     (seeds of GRAPE for each problem: 5, about five minutes)
"""

import os
import sys
import tempfile
from statistics import mean, median

import numpy as np

import sgec
from benchmarks import workloads
from benchmarks.grape_peer import run_grape
from benchmarks.report import command, memory_used, seconds, show

RUNS_PER_PEER_RUN = 10


def interleaved(problem: str, seeds: int, *contestants) -> list[list]:
    """Return GRAPE's runs and each contestant's, taken in turns. A contestant gets a seed and GRAPE's runs so far."""
    runs: list[list] = [[] for _ in range(1 + len(contestants))]
    for seed in range(seeds):
        runs[0].append(run_grape(problem, seed))
        for own, contestant in zip(runs[1:], contestants, strict=True):
            own += [contestant(seed * RUNS_PER_PEER_RUN + at, runs[0]) for at in range(RUNS_PER_PEER_RUN)]
    return runs


def paper_preset(problem: str):
    return lambda seed, peer: sgec.run(problem, preset="paper", seed=seed, threads=1)


def in_a_hundredth(problem: str):
    columns, target = workloads.table(problem)
    data = np.column_stack(list(columns.values())), target

    def run(seed, peer):
        limit = median(one["seconds"] for one in peer) / 100
        return sgec.evolve(
            sgec.compile("pagie"), sgec.Regression(*data, names=list(columns)), max_time=limit, seed=seed, threads=1
        )

    return run


def compare_times(problem: str, peer: list, ours: list) -> None:
    theirs, mine = mean(run["seconds"] for run in peer), mean(run.seconds for run in ours)
    show(
        f"{problem}, paper preset",
        f"{1e3 * mine:.1f} ms against {theirs:.1f} s: {theirs / mine:,.0f} times",
        "1,000 times",
        theirs / mine >= 1000,
    )


def compare_rates(what: str, theirs: float, mine: float, target: int) -> None:
    show(
        what,
        f"{mine:,.0f} against {theirs:,.0f}: {mine / theirs:,.0f} times",
        f"{target} times",
        mine / theirs >= target,
    )


def compare_errors(problem: str, peer: list, ours: list) -> None:
    theirs, mine = median(run["fitness"] for run in peer), median(run.fitness for run in ours)
    measured = f"{mine:.3f} in {1e3 * mean(run.seconds for run in ours):.0f} ms against {theirs:.3f}"
    show(f"{problem}, median RMSE in 1/100 of the time", measured, "no worse", mine <= theirs)


def rate(runs: list, count: str) -> float:
    rows = [run if isinstance(run, dict) else vars(run) for run in runs]
    return sum(row[count] for row in rows) / sum(row["seconds"] for row in rows)


def beside_grape(seeds: int) -> None:
    def default_ant(seed, peer):
        return sgec.run("ant", seed=seed, threads=1, stop_when_solved=False)

    def python_fitness(seed, peer):
        return sgec.evolve(sgec.compile("pagie"), workloads.trivial_fitness, seed=seed, threads=1)

    peer, paper, default = interleaved("ant", seeds, paper_preset("ant"), default_ant)
    compare_times("ant", peer, paper)
    compare_rates("ant, distinct evaluations a second", rate(peer, "distinct"), rate(default, "evaluations"), 300)
    peer, paper, limited = interleaved("pagie", seeds, paper_preset("pagie"), in_a_hundredth("pagie"))
    compare_times("pagie", peer, paper)
    compare_errors("pagie", peer, limited)
    for problem in workloads.HELD_OUT:
        compare_errors(problem, *interleaved(problem, seeds, in_a_hundredth(problem)))
    peer, ours = interleaved("trivial", min(seeds, 3), python_fitness)
    compare_rates("Python fitness, individuals a second", rate(peer, "individuals"), rate(ours, "individuals"), 50)


def quality() -> None:
    seeds = range(1000, 1100)
    solved = sum(sgec.run("ant", seed=seed).solved for seed in seeds)
    show("ant, default search, 23,000 individuals", f"{solved} of 100 seeds solved", "97", solved >= 97)
    for problem, low, high in [("harmonic", 0.12, 0.14), ("pagie-diagonal", 0.27, 0.37)]:
        error = mean(sgec.run(problem, preset="paper", seed=seed).fitness for seed in seeds)
        show(f"{problem}, paper preset, 100 seeds", f"mean RMSE {error:.3f}", f"{low} to {high}", low <= error <= high)


def footprint() -> None:
    for grammar in ("ant", "harmonic", "pagie"):
        with tempfile.TemporaryDirectory() as empty:
            cold = seconds(lambda: command("compile", grammar, "-o", empty, env=os.environ | {"SGEC_CACHE": empty}))  # noqa: B023
        show(f"sgec compile {grammar}, empty cache", f"{cold:.2f} s", "under 3 s", cold < 3)
    whole = median(seconds(lambda: command("run", "ant")) for _ in range(11))
    show("sgec run ant, the whole process", f"{whole:.2f} s", "under 0.5 s", whole < 0.5)
    (peak,) = memory_used("sgec.run('ant', population=100_000, generations=5, stop_when_solved=False); peak()")
    show("a population of 100,000 ants", f"{peak:.0f} MB", "under 1 GB", peak < 1000)


if __name__ == "__main__":
    quality()
    footprint()
    beside_grape(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
