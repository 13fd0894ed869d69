"""NIST's nonlinear regression problems, given the model and no starting values.

    python -m benchmarks.nist [NAME ...]     # needs SGEC_SUITES

Each model becomes a grammar of one sentence, which is run at the default settings. The result's formula is scored by
numpy, and compared with the certified sum of squares; where that is only rounding error, the constants are compared.
"""

import math
import os
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import sgec
from benchmarks.report import show

TOLERANCE = 1e-6  # of the sum of squares
ERROR_DIGITS = 3
ONLY_ROUNDING = 1e-20  # a sum of squares below this


@dataclass(frozen=True)
class Certified:
    name: str
    model: str
    names: list[str]
    x: np.ndarray
    y: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    squares: float


def read_problem(path: Path) -> Certified:
    text = path.read_text()
    equation = re.search(r"^\s*(y|log\[y\])\s*=(.*?)\+\s+e\s*$", text, re.MULTILINE | re.DOTALL)
    model = " ".join(equation[2].split()).replace("[", "(").replace("]", ")")
    model = re.sub(r"\bb(\d)", lambda match: f"c[{int(match[1]) - 1}]", model)
    constants = np.array([line.split()[-2:] for line in re.findall(r"^\s*b\d =.*", text, re.MULTILINE)], float)
    header, *lines = text[text.rindex("Data:") :].strip().splitlines()
    rows = np.array([line.split() for line in lines], float)
    y = rows[:, 0] if equation[1] == "y" else np.log(rows[:, 0])
    squares = float(re.search(r"Residual Sum of Squares:\s*(\S+)", text)[1])
    return Certified(path.stem, model, header.split()[2:], rows[:, 1:], y, *constants.T, squares)


def digits(found: np.ndarray, certified: np.ndarray) -> float:
    """The fewest digits that agree. Like terms may change places, and a width its sign, so sizes are sorted."""
    found, certified = np.sort(np.abs(found)), np.sort(np.abs(certified))
    return -math.log10(max(np.max(np.abs(found / certified - 1)), 1e-16)) if len(found) == len(certified) else 0


def check(problem: Certified) -> bool:
    module = sgec.compile(f'<model> ::= "{problem.model}"')
    regression = sgec.Regression(problem.x, problem.y, names=problem.names)
    start = time.process_time()
    result = sgec.evolve(module, regression, seed=1, threads=1)
    seconds = time.process_time() - start
    excess = np.sum((regression.predict(result.phenotype, problem.x) - problem.y) ** 2) / problem.squares - 1
    constants = {each["name"]: each for each in result.details["constants"]}.values()
    value_digits = digits([each["value"] for each in constants], problem.values)
    error_digits = digits([each["standard_error"] for each in constants], problem.errors)
    if problem.squares < ONLY_ROUNDING:
        met = value_digits >= -math.log10(TOLERANCE)
    else:
        met = abs(excess) <= TOLERANCE and error_digits >= ERROR_DIGITS
    measured = f"squares {excess:+.0e}; digits {value_digits:.1f}, of errors {error_digits:.1f}"
    show(problem.name, measured, f"{seconds:.2f} s", met)
    return met


def main() -> None:
    paths = sorted(Path(os.environ["SGEC_SUITES"], "nist").glob("*.dat"))
    met = [check(read_problem(path)) for path in paths if path.stem in sys.argv[1:] or len(sys.argv) == 1]
    show("Certified problems", f"{sum(met)} of {len(met)}", "all", all(met))


if __name__ == "__main__":
    main()
