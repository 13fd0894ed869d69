"""Co-PSGE, PSGE and SGE on even 5-parity, at the settings of Co-PSGE's paper: python -m benchmarks.copsge [RUNS]."""

import sys

import numpy as np
from scipy.stats import mannwhitneyu

import sgec

# The authors' grammar has no brackets around `and` and `or`, so Python's precedence decides.
GRAMMAR = """
<start> ::= <B>
<B>     ::= <B> and <B> | <B> or <B> | not(<B> and <B>) | not(<B> or <B>) | <var>
<var>   ::= b0 | b1 | b2 | b3 | b4
"""
SETTINGS = {
    "preset": "paper",
    "population": 1000,
    "generations": 50,
    "elites": 100,
    "crossover": 0.9,
    "tournament": 3,
    "mutation": 0.05,
    "initial_depth": 11,
    "max_depth": 11,
    "max_steps": 10_000,
    "threads": 1,
}
METHODS = {
    "SGE": {"representation": "dsge"},
    "PSGE": {"representation": "psge"},
    "Co-PSGE": {"representation": "copsge"},
}


def main(runs: int) -> None:
    print("| Method | Mean best error of 32 | SD | Solved | p against SGE |\n|---|---|---|---|---|")
    errors = {}
    for name, method in METHODS.items():
        results = [sgec.run("parity5", grammar=GRAMMAR, seed=seed, **SETTINGS, **method) for seed in range(runs)]
        best = errors[name] = np.array([result.fitness for result in results])
        p = "" if name == "SGE" else f"{mannwhitneyu(best, errors['SGE']).pvalue:.2g}"
        print(
            f"| {name} | {best.mean():.1f} | {best.std(ddof=1):.1f} | {(best == 0).sum()} of {runs} | {p} |", flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 15)
