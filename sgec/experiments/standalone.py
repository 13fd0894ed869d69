"""An analysis outside an experiment."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sgec.evolution.plot import check_plot_path
from sgec.experiments.tables import Row
from sgec.files import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def measure_and_draw(
    measure: Callable[[], list[Row]], draw: Callable[["Figure", list[Row]], None], plot: FilePath | None
) -> list[Row]:
    """Return an analysis's rows, and draw them if `plot` names a file."""
    if plot is None:
        return measure()
    from matplotlib.figure import Figure

    check_plot_path(plot)
    rows, figure = measure(), Figure(layout="constrained")
    draw(figure, rows)
    figure.savefig(plot, dpi=130)
    return rows
