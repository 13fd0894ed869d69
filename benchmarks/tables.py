"""Test R² and size of the default run on SRBench's black-box tables, on one thread. Needs SGEC_SUITES.

    python -m benchmarks.tables                        # five splits of each table
    python -m benchmarks.tables --splits 1 --every 6   # a quick look

Each table is split 75/25 at random, and at most 10,000 rows are trained on. A table's figures are medians over splits.
"""

import argparse
import csv
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

import sgec
from benchmarks.report import show
from benchmarks.sizes import sympy_of, sympy_size

MOST_ROWS = 10_000
LEAST_R2, MOST_SIZE, MOST_SECONDS = 0.865, 40, 5


def published() -> dict[str, dict[str, str]]:
    with Path(os.environ["SGEC_SUITES"], "tables", "published.csv").open() as file:
        return {row["dataset"]: row for row in csv.DictReader(file)}


def split(name: str, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return x, y, test x and test y."""
    table = pd.read_csv(Path(os.environ["SGEC_SUITES"], "tables", f"{name}.tsv.gz"), sep="\t")
    x, y = table.drop(columns="target").to_numpy(float), table["target"].to_numpy(float)
    test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 4])
    return x[train[:MOST_ROWS]], y[train[:MOST_ROWS]], x[test], y[test]


def r_squared(predictions: np.ndarray, y: np.ndarray) -> float:
    """A negative one, or none, counts as 0."""
    with np.errstate(all="ignore"):
        return float(np.fmax(1 - np.mean((predictions - y) ** 2) / np.var(y), 0))


def attempt(name: str, seed: int) -> tuple[float, int, float]:
    """Return the test R², SymPy's count of nodes, and the processor seconds."""
    x, y, test_x, test_y = split(name, seed)
    start = time.process_time()
    result = sgec.run(data=(x, y), domain="regression", seed=seed, threads=1)
    seconds = time.process_time() - start
    size = sympy_size(sympy_of(result.phenotype, [f"x{column}" for column in range(x.shape[1])]))
    return r_squared(result.problem.predict(result.phenotype, test_x), test_y), size, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1, help="of the first split")
    parser.add_argument("--every", type=int, default=1, help="take one table in so many")
    options = parser.parse_args()
    results = {}
    print(f"  {'':30}{'R²':>7}{'best of 21':>12}{'size':>6}{'seconds':>9}")
    for name, others in list(published().items())[:: options.every]:
        attempts = [attempt(name, options.seed + offset) for offset in range(options.splits)]
        r2, size, seconds = results[name] = np.median(attempts, axis=0)
        print(f"  {name:30}{r2:7.3f}{float(others['best_of_21_r2']):12.3f}{size:6.0f}{seconds:9.1f}", flush=True)
    r2, sizes, seconds = np.array(list(results.values())).T
    is_friedman = np.array(["_fri_" in name for name in results])
    show(f"mean test R² on {len(r2)} tables", f"{r2.mean():.4f}", f"at least {LEAST_R2}", r2.mean() >= LEAST_R2)
    show("  Friedman's; the others", f"{r2[is_friedman].mean():.4f}; {r2[~is_friedman].mean():.4f}")
    show("median size", f"{np.median(sizes):.0f}", f"at most {MOST_SIZE}", np.median(sizes) <= MOST_SIZE)
    show("mean processor time", f"{seconds.mean():.2f} s", f"at most {MOST_SECONDS}", seconds.mean() <= MOST_SECONDS)


if __name__ == "__main__":
    main()
