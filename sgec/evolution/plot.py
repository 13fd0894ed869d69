"""The picture of one run."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.files import FilePath
from sgec.grammar.model import Grammar

_FORMATS = (".png", ".svg", ".pdf", ".jpg")


def check_plot_path(path: FilePath, out: FilePath | None = None) -> None:
    """Refuse before a run what would fail after it. The run will create the folder `out`."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise SettingsError(f"The plot's file name must end in {', '.join(_FORMATS)}; {os.fspath(path)!r} does not.")
    if not Path(path).parent.is_dir() and Path(path).parent != Path(out or "."):
        raise SettingsError(f"Cannot write the plot to {os.fspath(path)}: there is no folder {Path(path).parent}.")


def plot_run(
    history: np.recarray[Any, Any], problem: Problem, grammar: Grammar, phenotype: str, path: FilePath
) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    check_plot_path(path)
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    curve, behaviour = figure.subplots(1, 2)
    curve.step(history["generation"], history["best"], where="post", marker="o" if len(history) == 1 else None)
    better = "higher" if problem.maximise else "lower"
    curve.set(xlabel="generation", ylabel=f"fitness ({better} is better)", title="Best so far")
    curve.xaxis.set_major_locator(MaxNLocator(integer=True))
    best = history["best"][np.isfinite(history["best"])]
    if len(best) and 0 < 100 * best.min() < best.max():
        curve.set_yscale("log")
    if not problem.draw(behaviour, grammar, phenotype):
        behaviour.remove()
        curve.set_subplotspec(figure.add_gridspec(1, 1)[0])
        figure.set_figwidth(6)
    figure.savefig(path, dpi=130)
