"""Fair fitness functions for the Python peers: an ant program is compiled once, and a formula runs in numpy.

The peers' environments import this file, so it needs numpy alone.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

GRAMMARS = Path(__file__).parent.parent / "grammars"
HELD_OUT = ("keijzer11", "keijzer15")  # no default was tuned on these

# The rules and choices of ant.bnf, on one line, since GRAPE cannot print a block.
ANT_GRAMMAR = """<start> ::= <code>
<code> ::= <line> | <code>;<line>
<line> ::= (<line> if food_ahead() else <line>) | <op>
<op> ::= left() | right() | move()
"""


class OutOfSteps(Exception):
    pass


class Ant:
    """`pellets_left(routine)` repeats a routine that calls this ant's methods."""

    def __init__(self, steps: int = 650) -> None:
        rows = (GRAMMARS / "santafe.trail").read_text().split()
        self.trail = {(row, column) for row, line in enumerate(rows) for column, cell in enumerate(line) if cell == "#"}
        self.budget = steps
        self.names = {name: getattr(self, name) for name in ("left", "right", "move", "food_ahead")}

    def pellets_left(self, routine) -> int:
        self.food, self.steps = set(self.trail), self.budget
        self.row, self.column, self.down, self.east = 0, 0, 0, 1
        with suppress(OutOfSteps):
            while self.food:
                routine()
        return len(self.food)

    def fitness(self, text: str) -> int:
        return self.pellets_left(eval(f"lambda: ({text.replace(';', ',')})", self.names))

    def food_ahead(self) -> bool:
        return ((self.row + self.down) % 32, (self.column + self.east) % 32) in self.food

    def left(self) -> None:
        self.down, self.east = -self.east, self.down
        self.steps -= 1
        if not self.steps:
            raise OutOfSteps

    def right(self) -> None:
        self.down, self.east = self.east, -self.down
        self.steps -= 1
        if not self.steps:
            raise OutOfSteps

    def move(self) -> None:
        self.row, self.column = (self.row + self.down) % 32, (self.column + self.east) % 32
        self.food.discard((self.row, self.column))
        self.steps -= 1
        if not self.steps:
            raise OutOfSteps


def rmse(prediction, target) -> float:
    error = float(np.sqrt(np.mean(np.square(prediction - target))))
    return error if np.isfinite(error) else np.inf


def table(name: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the columns x and y, and the target. All of these run on pagie.bnf."""
    if name == "pagie":
        x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-5, 5, 26)] * 2, indexing="ij"))
        return {"x": x, "y": y}, 1 / (1 + x**-4) + 1 / (1 + y**-4)
    low, high, rows, function = {
        "keijzer11": (-3, 3, 500, lambda x, y: x * y + np.sin((x - 1) * (y - 1))),
        "keijzer15": (-3, 3, 200, lambda x, y: x**3 / 5 + y**3 / 2 - y - x),
    }[name]
    x, y = np.random.default_rng(0).uniform(low, high, (2, rows))
    return {"x": x, "y": y}, function(x, y)


def formula_fitness(name: str):
    columns, target = table(name)
    names = {"sin": np.sin, "cos": np.cos, "exp": np.exp, "log": np.log, **columns}
    np.seterr(all="ignore")
    return lambda text: rmse(eval(text, names), target)


def trivial_fitness(text: str) -> int:
    return abs(len(text) - 60)


def workload(name: str):
    """Return a problem's grammar as GRAPE reads it, and its fitness function."""
    if name == "ant":
        return ANT_GRAMMAR, Ant().fitness
    rules = [line for line in (GRAMMARS / "pagie.bnf").read_text().splitlines(True) if not line.startswith("#")]
    return "".join(rules), trivial_fitness if name == "trivial" else formula_fitness(name)
