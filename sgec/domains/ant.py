"""The artificial ant: eat a trail of food on a torus within a budget of steps. Fitness is the pellets left."""

import os
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source, load
from sgec.codegen.engine import Evaluator
from sgec.codegen.render import render
from sgec.compiler import bundled_text
from sgec.data.trails import Trail, parse_trail, read_trail
from sgec.domains.base import Problem, digest
from sgec.domains.statements import ActionLanguage
from sgec.errors import DataError, SettingsError
from sgec.files import FilePath
from sgec.grammar.model import Grammar
from sgec.options import Option

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CELLS = 4_194_304
MOST_DRAWN_STEPS = 100_000
STEPS = Option("steps", int, 650, "The ant's budget of turns and moves. Default: 650.", 1, 2**62)

_LANGUAGE = ActionLanguage(
    "ant",
    actions={"left": 0, "right": 0, "move": 0},
    sensors={"food_ahead": 0},
    aliases={"turn_left": "left", "turn_right": "right", "move_forward": "move", "sense_food": "food_ahead"},
)
_DECLARATIONS = """
    void *open_ant(const uint8_t *food, uint32_t rows, uint32_t columns, uint32_t start,
                   uint64_t steps, uint32_t threads, bool cases);
    uint32_t trace_ant(void *evaluator, const char *text, size_t length, uint32_t steps, uint32_t *path);
"""


class Ant(Problem):
    """The ant starts facing east. `trail` is a file or a Trail; the default is the Santa Fe trail."""

    domain = "ant"

    def __init__(self, trail: FilePath | Trail | None = None, steps: int = STEPS.default) -> None:
        if not isinstance(trail, str | os.PathLike | Trail | None):
            raise SettingsError(f"trail is the path of a file, or a sgec.Trail, not {trail!r}.")
        trail = _santa_fe() if trail is None else trail if isinstance(trail, Trail) else read_trail(trail)
        self.food = np.array(trail.food, bool, order="C")
        self.start = trail.start
        self.steps = STEPS.check(steps)
        if self.food.ndim != 2 or not 0 < self.food.size <= MOST_CELLS:
            raise DataError(f"A trail is a grid of 1 to {MOST_CELLS:,} cells, not of shape {self.food.shape}.")
        if not all(0 <= at < size for at, size in zip(self.start, self.food.shape, strict=True)):
            raise DataError(f"The start {self.start} is outside the trail's grid of shape {self.food.shape}.")

    @classmethod
    def source_for(cls, grammar: Grammar) -> Source:
        return _source(grammar)

    def source(self, grammar: Grammar) -> Source:
        return _source(grammar)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        native = load(_source(grammar))
        food, start = native.ffi.from_buffer("uint8_t[]", self.food), np.ravel_multi_index(self.start, self.food.shape)
        return Evaluator(native.lib.open_ant(food, *self.food.shape, start, self.steps, threads, cases))

    def fingerprint(self) -> str:
        return digest(self.food, [int(at) for at in self.start], self.steps)

    def default_grammar(self) -> str:
        return bundled_text("ant.bnf")

    def path(self, grammar: Grammar, phenotype: str) -> NDArray[Any]:
        """Return the row and column of the start, and of each cell that the ant moves to."""
        native, text = load(_source(grammar)), phenotype.encode()
        cells = np.empty(min(self.steps, MOST_DRAWN_STEPS), np.uint32)
        evaluator = self.open(grammar, 1, False)
        path = native.ffi.from_buffer("uint32_t[]", cells)
        moves = native.lib.trace_ant(evaluator.native(), text + bytes(64), len(text), len(cells), path)
        evaluator.close()
        return np.vstack([self.start, np.column_stack(np.unravel_index(cells[:moves], self.food.shape))])

    def draw(self, axes: "Axes", grammar: Grammar, phenotype: str) -> bool:
        path = self.path(grammar, phenotype)
        visited = np.zeros_like(self.food)
        visited[path[1:, 0], path[1:, 1]] = True
        wraps = np.flatnonzero(np.abs(np.diff(path, axis=0)).sum(axis=1) > 1) + 1
        line = np.insert(path.astype(float), wraps, np.nan, axis=0)
        axes.plot(line[:, 1], line[:, 0], color="tab:blue", linewidth=1.2, label="path")
        for cells, colour, label in [
            (self.food & visited, "tab:green", "eaten"),
            (self.food & ~visited, "tab:red", "left"),
        ]:
            at = np.argwhere(cells)
            axes.scatter(at[:, 1], at[:, 0], s=22, color=colour, label=f"{label} ({cells.sum()})")
        axes.scatter(self.start[1], self.start[0], marker=">", s=70, color="black", label="start", zorder=3)
        rows, columns = self.food.shape
        axes.set(
            xlim=(-1, columns), ylim=(rows, -1), aspect="equal", xlabel="column", ylabel="row", title="The best ant"
        )
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        return True


@cache
def _santa_fe() -> Trail:
    return parse_trail(bundled_text("santafe.trail"), "santafe.trail")


@lru_cache(maxsize=32)
def _source(grammar: Grammar) -> Source:
    code = render("domains/ant.c.j2", language=_LANGUAGE, spellings=_LANGUAGE.spellings(grammar))
    return Source("evaluator", code, _DECLARATIONS)
