"""What it costs to fit a sentence's constants and score it, by form, on 200 rows and one thread.

    python -m benchmarks.constants

Each sentence differs from a recent one in one piece, as in a search.
"""

import random
import time
from collections.abc import Callable

import numpy as np

import sgec
from benchmarks.report import show
from sgec.codegen.arrays import Batch
from sgec.grammar.reader import read_grammar

ROWS, COLUMNS, SENTENCES, REPEATS = 200, 10, 4000, 5
CHILDREN = 20  # of each parent
GRAMMAR = read_grammar("<e> ::= c*" + " + ".join(f"x{i}" for i in range(COLUMNS)))
POWERS = "c*x0**c*x1**c*x2**c*x3**c{}{}{}", "*abs({} - {}*{} + 0.01)**c"
# The metric, the outer form and its pieces.
FORMS = {
    "a sum of 8 terms": ("rmse", "c + c*x0 + c*x1 + c*x2 + c*x3{}{}{}", " + c*sin({} - {}*{})"),
    "a product of 7 powers, by log error": ("log", *POWERS),
    "a product of 7 powers, by RMSE": ("rmse", *POWERS),
    "the root of a sum": ("rmse", "sqrt(c{}{}{})", " + c*{}*{}/{}"),
    "a quotient of sums": ("rmse", "(c{})/(1{}{})", " + c*{}*{}/{}"),
    "two tune() inside fit()": ("rmse", "fit(c{}{})", " + c*sin(tune(0.5)*{} + {}*{})"),
    "two c that need guesses": ("rmse", "c{}{}", " + c*sin(c*{} + {}*{})"),
}


def sentences(outer: str, new_piece: Callable[[], str], rng: random.Random) -> list[str]:
    parent, found = [new_piece() for _ in range(outer.count("{}"))], []
    for number in range(SENTENCES):
        child = list(parent)
        child[rng.randrange(len(child))] = new_piece()
        found.append(outer.format(*child))
        if number % CHILDREN == 0:
            parent = child
    return found


def microseconds(metric: str, outer: str, piece: str) -> float:
    rng = random.Random(0)
    x = np.random.default_rng(0).uniform(0.1, 2, (ROWS, COLUMNS))
    problem = sgec.Regression(x, x[:, 0] * x[:, 1] + np.sin(x[:, 2]), metric=metric)
    texts = sentences(outer, lambda: piece.format(*(f"x{i}" for i in rng.sample(range(COLUMNS), 3))), rng)
    times = []
    for _ in range(REPEATS):
        with problem.fitter(GRAMMAR) as fitter:
            batch = Batch(fitter.extension, texts)
            start = time.process_time()
            fitter.extension.lib.expression_score(fitter.evaluator, batch.pointer)
            times.append(time.process_time() - start)
    return 1e6 * min(times) / SENTENCES


if __name__ == "__main__":
    for name, form in FORMS.items():
        show(name, f"{microseconds(*form):.1f} µs a sentence")
