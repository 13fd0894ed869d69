"""How often `--time` finds differential equations that fit a trajectory, and that hold from another start.

    python -m benchmarks.odes --noise 0 0.05     # needs SGEC_SUITES
    python -m benchmarks.odes --every 8          # a quick look

Each system is solved for t from 0 to 10, and sgec gets 150 evenly spaced points, on one thread. Noise multiplies each
value by 1 + noise * N(0, 1). The equations fit if their solution from the same start has R² over 0.9 against the
noiseless one, and generalise if that holds from the second start. R² is weighted by the states' variances.
"""

import argparse
import json
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from scipy.integrate import odeint

import sgec
from benchmarks.report import show

TIMES, GOOD_R2, MOST_SECONDS = np.linspace(0, 10, 150), 0.9, 10
TARGETS = {(0, "generalise"): 85, (0.05, "fit"): 90, (0.05, "generalise"): 50}


def solution(rates, start) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        values, report = odeint(
            lambda x, t: rates(*x), start, TIMES, rtol=1e-10, atol=1e-12, mxstep=5000, full_output=True
        )
    return values if "successful" in report["message"] else values * np.nan


def r_squared(found: np.ndarray, true: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(1 - ((found - true) ** 2).sum() / ((true - true.mean(axis=0)) ** 2).sum())


def attempt(system: dict, noise: float, seed: int) -> tuple[bool, bool, float]:
    """Return whether the equations fit, whether they generalise, and the processor seconds."""
    names = [f"x_{at}" for at in range(len(system["equations"]))]
    law = sympy.lambdify(sympy.symbols(names), [sympy.sympify(each) for each in system["equations"]])
    truths = [solution(law, start) for start in system["starts"]]
    rng = np.random.default_rng([seed, system["id"]])
    states = truths[0] * (1 + noise * rng.standard_normal(truths[0].shape))
    began = time.process_time()
    result = sgec.run(
        data=pd.DataFrame({"t": TIMES, **dict(zip(names, states.T, strict=True))}), time="t", seed=seed, threads=1
    )
    seconds = time.process_time() - began
    namespace: dict = {}
    exec(result.program, namespace)
    scores = [r_squared(solution(namespace["program"], true[0]), true) for true in truths]
    equations = result.phenotype.replace("\n", "; ")
    print(f"  {system['id']:3}{scores[0]:10.3g}{scores[1]:10.3g}{seconds:5.1f} s  {equations[:200]}", flush=True)
    return scores[0] > GOOD_R2, scores[1] > GOOD_R2, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--noise", type=float, nargs="+", default=[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="take one system in so many")
    parser.add_argument("--only", type=int, nargs="+", help="the systems' numbers")
    options = parser.parse_args()
    systems = [json.loads(line) for line in Path(os.environ["SGEC_SUITES"], "odes.jsonl").read_text().splitlines()]
    systems = [system for system in systems[:: options.every] if not options.only or system["id"] in options.only]
    for noise in options.noise:
        fit, generalise, seconds = np.array([attempt(system, noise, options.seed) for system in systems]).T
        for what, passed in (("fit", fit), ("generalise", generalise)):
            share, target = 100 * passed.mean(), TARGETS.get((noise, what))
            judged = (f"at least {target}%", share >= target) if target else ()
            show(f"noise {noise:g}, {what}", f"{passed.sum():.0f} of {len(systems)}, {share:.0f}%", *judged)
        times = f"{seconds.mean():.1f} s, at most {seconds.max():.1f} s"
        show("  processor time", times, f"at most {MOST_SECONDS}", seconds.max() <= MOST_SECONDS)


if __name__ == "__main__":
    main()
