"""How often a run with no settings solves truth tables and the lawnmower, on one thread.

python -m benchmarks.defaults [SEEDS]     (20: about two minutes)
"""

import sys
import time
from statistics import median

import numpy as np

import sgec
from benchmarks.report import show


def truth_table(inputs: int, outputs: int, function) -> dict:
    """`function` takes the low and the high half of a case's bits, as numbers."""
    cases, half = np.arange(2**inputs), inputs // 2
    result = function(cases % 2**half, cases >> half)
    x, y = cases[:, None] >> np.arange(inputs) & 1, result[:, None] >> np.arange(outputs) & 1
    return {"data": (x, y if outputs > 1 else y[:, 0])}


# name: the run's options, the seconds allowed, and the share of seeds that must be solved.
PROBLEMS = {
    "parity5": ({"problem": "parity5"}, 5, 0.95),
    "mux11": ({"problem": "mux11"}, 5, 0.95),
    "lawnmower": ({"problem": "lawnmower"}, 5, 0.95),
    "2-bit adder": (truth_table(4, 3, np.add), 5, 0.95),
    "2-bit multiplier": (truth_table(4, 4, np.multiply), 5, 0.95),
    "parity of 8 bits": (truth_table(8, 1, lambda low, high: np.bitwise_count(low ^ high)), 60, 0.5),
    "3-bit multiplier": (truth_table(6, 6, np.multiply), 60, 0.5),
}

if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    for name, (options, allowed, share) in PROBLEMS.items():
        sgec.run(**options, generations=0)  # builds it
        times, solved = [], 0
        for seed in range(seeds):
            start = time.process_time()
            result = sgec.run(**options, seed=seed, threads=1)
            times.append(time.process_time() - start)
            solved += result.solved and times[-1] <= allowed
        measured = f"{solved} of {seeds}; median {median(times):.2f} s, most {max(times):.2f} s"
        show(name, measured, f"{share:.0%} within {allowed} s", solved >= share * seeds)
