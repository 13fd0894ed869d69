"""The picture of one run."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sgec.errors import SettingsError
from sgec.files import FilePath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = (".png", ".svg", ".pdf", ".jpg")
_PANEL_WIDTH, _PANEL_HEIGHT = 5.0, 4.2  # inches
_MOST_TARGETS = 4  # that are drawn

Panel = Callable[["Axes"], Any]  # returns False if it has nothing to draw


def check_plot_path(path: FilePath, out: FilePath | None = None) -> None:
    """Refuse before a run what would fail after it. The run will create the folder `out`."""
    if not isinstance(path, str | os.PathLike):
        raise SettingsError(f"The plot needs a file's name, not {path!r}.")
    if Path(path).suffix.lower() not in _FORMATS:
        raise SettingsError(f"The plot's file name must end in {', '.join(_FORMATS)}; {os.fspath(path)!r} does not.")
    if not Path(path).parent.is_dir() and Path(path).parent != Path(out or "."):
        raise SettingsError(f"Cannot write the plot to {os.fspath(path)}: there is no folder {Path(path).parent}.")


def plot_run(result: Any, path: FilePath) -> None:
    """Draw a Result's fitness curve, and beside it what the best program does."""
    from matplotlib.figure import Figure

    check_plot_path(path)
    panels: list[Panel] = [partial(_draw_history, result), *_behaviour(result)]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(_PANEL_WIDTH * columns, _PANEL_HEIGHT * rows), layout="constrained")
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        if panel(axes) is False:
            axes.remove()
    if len(figure.axes) == 1:
        figure.axes[0].set_subplotspec(figure.add_gridspec(1, 1)[0])
        figure.set_figwidth(_PANEL_WIDTH + 1)
    figure.savefig(path, dpi=130)


def _behaviour(result: Any) -> list[Panel]:
    grammar = result.module.grammar
    if not result.model:
        return [lambda axes: result.problem.draw(axes, grammar, result.phenotype)]
    from sgec.models.drawing import draw_front, draw_predictions
    from sgec.models.fitted import fitted_targets

    panels: list[Panel] = []
    for fitted, output in list(zip(fitted_targets(result), result.model.outputs, strict=True))[:_MOST_TARGETS]:
        panels += [partial(draw_front, output), partial(draw_predictions, fitted.problem, output)]
    [first, *others] = result.model.schema.inputs
    if not others and not first.values and len(panels) == 2 and not result.model.outputs[0].classes:
        panels.append(lambda axes: result.problem.draw(axes, grammar, result.phenotype))  # the curve itself
    return panels


def _draw_history(result: Any, axes: "Axes") -> None:
    from matplotlib.ticker import MaxNLocator

    history = result.history
    axes.step(history["generation"], history["best"], where="post", marker="o" if len(history) == 1 else None)
    better = "higher" if result.problem.maximise else "lower"
    title = f"Best so far, as the mean of {len(result.parts)} searches" if result.parts[1:] else "Best so far"
    axes.set(xlabel="generation", ylabel=f"the search's fitness ({better} is better)", title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    best = history["best"][np.isfinite(history["best"])]
    if len(best) and 0 < 100 * best.min() < best.max():
        axes.set_yscale("log")
