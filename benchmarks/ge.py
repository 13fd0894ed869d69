"""GE against GRAPE, with GRAPE's algorithm on both sides and one thread each.

    python -m benchmarks.ge [--seeds N] [--generations N]

Both sides nearly always solve the ant in 50 generations, so `--generations 8` is the keener test of agreement.
The one difference: GRAPE's tournaments leave out invalid individuals, and sgec's count them as the worst.
"""

import argparse

import numpy as np
from scipy import stats

import sgec
from benchmarks.grape_peer import SETTINGS, run_grape
from benchmarks.report import verdict

TARGET = 500
ALPHA = 0.05
RUNS_PER_SEED = 10  # sgec's runs are cheap, and more of them make the tests keener

SHARED = ("population", "elites", "tournament", "crossover", "mutation")
LIKE_GRAPE = {
    **{name: SETTINGS[name] for name in SHARED},
    "representation": "ge",
    "preset": "paper",  # generational, with no retries, to the last generation
    "codons": 0,
    "initialisation": "deep",
    "consumption": "lazy",
    "wraps": 0,
    "tail": 0.5,
    "cut": "separate",
    "within": "used",
    "too_deep": "redraw",
    "max_steps": 100_000,  # GRAPE has no such limit
    # GRAPE's depths count the leaves' text as a level, and its codon size is the largest codon.
    "min_ramp_depth": SETTINGS["least_initial_depth"] - 1,
    "initial_depth": SETTINGS["initial_depth"] - 1,
    "max_depth": SETTINGS["max_depth"] - 1,
    "codon_size": SETTINGS["codon_size"] + 1,
}


def run_sgec(problem: str, seed: int, generations: int) -> dict:
    result = sgec.run(problem, seed=seed, generations=generations, threads=1, **LIKE_GRAPE)
    return {"seconds": result.seconds, "fitness": result.fitness, "individuals": result.individuals}


def compare(problem: str, theirs: list[dict], ours: list[dict]) -> None:
    assert {run["individuals"] for run in theirs + ours} == {theirs[0]["individuals"]}
    seconds = [np.mean([run["seconds"] for run in side]) for side in (theirs, ours)]
    fitness = [[run["fitness"] for run in side] for side in (theirs, ours)]
    for name, time, values in zip(("GRAPE", "sgec"), seconds, fitness, strict=True):
        spread = f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}"
        print(f"{problem:6} {name:6} {len(values):4} runs {time:9.4f} s a run   best fitness {spread}")
    ratio = seconds[0] / seconds[1]
    tests = stats.mannwhitneyu(*fitness).pvalue, stats.ks_2samp(*fitness).pvalue
    print(f"{'':6} {ratio:,.0f} times faster (target {TARGET}): {verdict(ratio >= TARGET)}")
    judged = "agree" if min(tests) >= ALPHA else "DIFFER"
    print(f"{'':6} Mann-Whitney p = {tests[0]:.2f}, Kolmogorov-Smirnov p = {tests[1]:.2f}: the distributions {judged}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="runs of GRAPE on each problem")
    parser.add_argument("--generations", type=int, default=SETTINGS["generations"])
    arguments = parser.parse_args()
    seeds, generations = arguments.seeds, arguments.generations
    for problem in ("ant", "pagie"):
        run_sgec(problem, 0, 0)  # builds
        theirs, ours = [], []
        for seed in range(seeds):
            theirs.append(run_grape(problem, seed, generations=generations))
            ours += [run_sgec(problem, seed * RUNS_PER_SEED + run, generations) for run in range(RUNS_PER_SEED)]
        compare(problem, theirs, ours)


if __name__ == "__main__":
    main()
