"""TAG3P and CFG-GP: success on the quartic and LID, speed against DEAP's tree GP, and the time to reproduce the thesis.

    python -m benchmarks.tag3p [--seeds N] [quartic] [lid] [deap] [reproduce]

Against DEAP, each side breeds 25,500 individuals on one thread, with the same primitives, selection and rates, and a
limit on size that gives like programs. Times are CPU seconds; sgec's include setting the run up.
"""

import argparse
import subprocess
import sys
import tempfile
import time

import numpy as np

import sgec
from benchmarks.deap_peer import CROSSOVER, GENERATIONS, MUTATION, POPULATION, TOURNAMENT, run_deap
from benchmarks.report import verdict

PAPER = {"representation": "tag3p", "preset": "paper", "threads": 1}
LIKE_DEAP = {
    "preset": "paper",
    "threads": 1,
    "population": POPULATION,
    "generations": GENERATIONS,
    "tournament": TOURNAMENT,
    "crossover": CROSSOVER,
    "mutation": MUTATION,
}
RUNS_PER_SEED = 10  # sgec's runs are cheap

# DEAP's primitives as one rule, so that a step of a derivation is one of DEAP's nodes.
GRAMMARS = {
    "ant": "<c> ::= if_food_ahead(<c>,<c>) | prog2(<c>,<c>) | left | right | move",
    "pagie": "<e> ::= (<e>+<e>)|(<e>-<e>)|(<e>*<e>)|(<e>/<e>)|sin(<e>)|cos(<e>)|exp(<e>)|log(<e>)|x|y",
}
MOST_NODES = 64
TARGETS = {"ant": 200, "pagie": 100}
SYSTEMS = {
    "cfggp": {"max_steps": MOST_NODES, "max_depth": MOST_NODES, "initial_depth": 5, "ramped": True},
    "tag3p": {"max_steps": MOST_NODES, "max_size": MOST_NODES},
}


def quartic(seeds: int) -> None:
    solved = sum(sgec.run("quartic", seed=seed, **PAPER).solved for seed in range(100))
    print(f"quartic: {solved} of 100 seeds solved (target 80): {verdict(solved >= 80)}")


def lid(seeds: int) -> None:
    for depth in (9, 200):
        options = {"target_depth": depth, "target_leaves": 256, "search": "hill", "stop_when_solved": True}
        runs = [sgec.run("lid", seed=seed, **options, **PAPER) for seed in range(20)]
        solved, steps = sum(run.solved for run in runs), np.mean([run.individuals for run in runs])
        print(f"TAG-HILL, depth {depth:3}: {solved} of 20 solved, in {steps:,.0f} steps: {verdict(solved == 20)}")


def run_sgec(problem: str, system: str, seed: int) -> dict:
    start = time.process_time()
    result = sgec.run(
        problem, grammar=GRAMMARS[problem], representation=system, seed=seed, **LIKE_DEAP, **SYSTEMS[system]
    )
    seconds, size = time.process_time() - start, result.history["mean_size"].mean()
    return {"seconds": seconds, "fitness": result.fitness, "individuals": result.individuals, "size": size}


def deap(seeds: int) -> None:
    for problem, target in TARGETS.items():
        runs: dict[str, list[dict]] = {name: [] for name in ("DEAP", *SYSTEMS)}
        for system in SYSTEMS:
            run_sgec(problem, system, 0)  # builds
        for seed in range(seeds):
            runs["DEAP"].append(run_deap(problem, seed, MOST_NODES))
            for system in SYSTEMS:
                runs[system] += [run_sgec(problem, system, seed * RUNS_PER_SEED + at) for at in range(RUNS_PER_SEED)]
        assert len({run["individuals"] for side in runs.values() for run in side}) == 1
        means = {name: {key: np.mean([run[key] for run in side]) for key in side[0]} for name, side in runs.items()}
        for name, mean in means.items():
            ratio = means["DEAP"]["seconds"] / mean["seconds"]
            line = f"{problem:6}{name:6}{mean['seconds']:8.4f} s  size {mean['size']:5.1f}  best {mean['fitness']:6.3f}"
            print(line + f"  {ratio:,.0f} times DEAP (target {target}): {verdict(ratio >= target)}" * (name != "DEAP"))


def reproduce(seeds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "sgec", "reproduce", "tag3p", "--workers", "2", "--out", folder]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
    print(f"sgec reproduce tag3p on two cores: {seconds:.0f} s (target 300): {verdict(seconds < 300)}")


def main() -> None:
    parts = {part.__name__: part for part in (quartic, lid, deap, reproduce)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--seeds", type=int, default=5, help="runs of DEAP on each problem")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.seeds)


if __name__ == "__main__":
    main()
