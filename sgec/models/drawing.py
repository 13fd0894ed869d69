"""Pictures of a model: its front, and its predictions against the truth."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sgec.models.output import Output
from sgec.regression.classification import draw_confusion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 5000
_WIDE_RANGE = 1000  # the ratio of the largest value to the least, beyond which an axis is logarithmic


def draw_front(output: Output, axes: "Axes") -> None:
    from matplotlib.ticker import MaxNLocator

    sizes, errors = np.array(sorted((choice.size, choice.fitness) for choice in output.front)).T
    axes.step(sizes, errors, where="post", marker="o", markersize=4)
    chosen = output.chosen
    label = f"chosen: row {output.index}"
    axes.scatter(chosen.size, chosen.fitness, s=160, facecolor="none", edgecolor="C3", linewidth=2, label=label)
    axes.set(xlabel="size (nodes)", ylabel=f"training {output.metric_name}")
    axes.set_title(f"The front for {output.name}", parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if 0 < _WIDE_RANGE * errors.min() < errors.max():
        axes.set_yscale("log")
    axes.legend()


def draw_predictions(problem: Any, output: Output, axes: "Axes") -> None:
    parts = {"training": (problem.x, problem.y)} | ({"test": problem.test} if problem.test else {})
    axes.set_title("Predicted against actual")
    if output.classes:
        part, (x, y) = list(parts.items())[-1]
        draw_confusion(axes, y, output.scores(x).argmax(axis=1), output.classes, part)
        return
    values = []
    for part, (x, y) in parts.items():
        rows = slice(None, None, 1 + len(y) // _MOST_POINTS)
        values += [y[rows], output.predict(x[rows])]
        axes.scatter(values[-2], values[-1], s=10, alpha=0.6, label=part)
    shown = np.concatenate(values)
    low, high = np.nanmin(shown), np.nanmax(shown)
    if 0 < _WIDE_RANGE * low < high:
        axes.set(xscale="log", yscale="log")
    axes.plot(*[[problem.y.min(), problem.y.max()]] * 2, color="black", linewidth=1)
    axes.set_xlabel(f"actual {output.name}", parse_math=False)
    axes.set_ylabel(f"predicted {output.name}", parse_math=False)
    axes.legend()
