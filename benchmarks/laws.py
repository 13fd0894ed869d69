"""How often the default run recovers a law from 1,000 rows, on one thread.

    python -m benchmarks.laws feynman --noise 0 0.01 0.1 [--units]    # needs SGEC_SUITES
    python -m benchmarks.laws science --noise 0 0.01
    python -m benchmarks.laws feynman --every 8                       # a quick look

A law is recovered if, on fresh rows, the formula is the law times a constant or plus one, to 1e-6, and has at most
three times the law's nodes plus five. The Feynman laws' noise is a share of the target's root mean square; the science
laws' is a share of each value.
"""

import argparse
import json
import os
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sympy

import sgec
from benchmarks.report import show
from benchmarks.science_laws import SCIENCE_LAWS
from benchmarks.sizes import sympy_of, sympy_size

ROWS, TOLERANCE, MOST_SECONDS = 1000, 1e-6, 5
TARGETS = {("feynman", 0): 90, ("feynman", 0.01): 75, ("feynman", 0.1): 60, ("science", 0): 85, ("science", 0.01): 65}
TARGET_WITH_UNITS = 95


@dataclass(frozen=True)
class Law:
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]
    spans_decades: bool = False  # inputs are even in their logarithms, and noise is relative
    units: dict[str, str] | None = None  # of x0, x1, ... and y

    def draw(self, rng: np.random.Generator, noise: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.array(list(self.ranges.values())).T
        shape = ROWS, len(low)
        x = (
            np.exp(rng.uniform(np.log(low), np.log(high), shape))
            if self.spans_decades
            else rng.uniform(low, high, shape)
        )
        y = sympy.lambdify(sympy.symbols(list(self.ranges)), sympy_of(self.formula, self.ranges))(*x.T)
        scale = y if self.spans_decades else np.sqrt(np.mean(y**2))
        return x, y + noise * scale * rng.standard_normal(ROWS)

    def rng(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, zlib.crc32(self.name.encode())])

    def is_recovered(self, formula: str, rng: np.random.Generator) -> bool:
        names = [f"x{column}" for column in range(len(self.ranges))]
        found = sympy_of(formula, names)
        if sympy_size(found) > 3 * sympy_size(sympy_of(self.formula, self.ranges)) + 5:
            return False
        x, y = self.draw(rng)
        with np.errstate(all="ignore"):
            values = sympy.lambdify(sympy.symbols(names), found)(*x.T) + np.zeros(ROWS)
            ratio = values / y
            is_multiple = np.std(ratio) < TOLERANCE * abs(np.mean(ratio))
            return bool(is_multiple or np.std(values - y) < TOLERANCE * np.std(y))


def feynman_laws() -> list[Law]:
    laws = []
    for line in Path(os.environ["SGEC_SUITES"], "laws.jsonl").read_text().splitlines():
        law = json.loads(line)
        units = {f"x{column}": law["units"][name] for column, name in enumerate(law["ranges"])}
        laws.append(Law(law["name"], law["formula"], law["ranges"], units=units | {"y": law["target_unit"]}))
    return laws


def science_laws() -> list[Law]:
    return [Law(name, formula, ranges, spans_decades=True) for name, (formula, ranges) in SCIENCE_LAWS.items()]


def attempt(law: Law, noise: float, seed: int, units: bool) -> tuple[bool, float]:
    """Return whether the law was recovered, and the processor seconds. The compiler's are not among them."""
    rng = law.rng(seed)
    data = law.draw(rng, noise)
    start = time.process_time()
    result = sgec.run(data=data, seed=seed, threads=1, **({"units": law.units} if units else {}))
    seconds = time.process_time() - start
    recovered = law.is_recovered(result.phenotype, rng)
    print(
        f"  {law.name:24}{'recovered' if recovered else 'missed':11}{seconds:5.1f} s  {result.phenotype[:110]}",
        flush=True,
    )
    return recovered, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=["feynman", "science"])
    parser.add_argument("--noise", type=float, nargs="+", default=[0])
    parser.add_argument("--units", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="take one law in so many")
    options = parser.parse_args()
    laws = (feynman_laws() if options.suite == "feynman" else science_laws())[:: options.every]
    for noise in options.noise:
        recovered, seconds = np.array([attempt(law, noise, options.seed, options.units) for law in laws]).T
        what = f"{options.suite}, noise {noise:g}" + (", with units" if options.units else "")
        share = 100 * recovered.mean()
        target = TARGET_WITH_UNITS if options.units and not noise else TARGETS.get((options.suite, noise))
        judged = (f"at least {target}%", share >= target) if target else ()
        show(what, f"{recovered.sum():.0f} of {len(laws)} recovered, {share:.0f}%", *judged)
        show(
            "  mean processor time",
            f"{seconds.mean():.2f} s",
            f"at most {MOST_SECONDS}",
            seconds.mean() <= MOST_SECONDS,
        )


if __name__ == "__main__":
    main()
