"""The picture of a locality analysis."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sgec.experiments.tables import Row

# The least distance of each band, its name and its colour.
_BANDS = (
    (1, "distance 1", "#c6dbef"),
    (2, "2 to 4", "#6baed6"),
    (5, "5 to 16", "#2171b5"),
    (17, "over 16", "#08306b"),
)
_MARKERS = "osD^vP*"
_GROUPS = 6  # of parents, by their distance


def draw_locality(figure: Figure, rows: list[Row]) -> None:
    studies: dict[str, list[Row]] = {}
    for row in rows:
        name = ": ".join(dict.fromkeys(str(row[key]) for key in ("case", "representation") if key in row))
        studies.setdefault(name.replace("$", r"\$"), []).append(row)
    figure.set_size_inches(10, 5.6 + 0.3 * len(studies))
    heights = [1 + 0.3 * len(studies), 3.6]
    (mutation, crossover), (walk, parents) = figure.subplots(2, 2, height_ratios=heights)
    _shares(mutation, "Children of one mutation", {name: own[0] for name, own in studies.items()})
    _shares(crossover, "Children of one crossover", {name: own[-1] for name, own in studies.items()})
    figure.legend(*mutation.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    for at, (name, (*walks, crossed)) in enumerate(studies.items()):
        style = {"label": name, "marker": _MARKERS[at % len(_MARKERS)], "markersize": 4}
        walk.plot([row["moves"] for row in walks], [row["mean"] or np.nan for row in walks], **style)
        pairs = np.array(
            sorted(zip(crossed["parent_distances"], crossed["distances"], strict=True), key=lambda p: p[0])
        )
        means = [group.mean(axis=0) for group in np.array_split(pairs, _GROUPS) if len(group)]
        parents.plot([mean[0] for mean in means], [mean[1] for mean in means], **style)
    walk.set(
        title="Mutations in a row, where the phenotype changed",
        xlabel="mutations",
        ylabel="mean distance from the start",
    )
    walk.xaxis.get_major_locator().set_params(integer=True)
    parents.set(
        title="Crossover, where the phenotype changed",
        xlabel="distance between the parents",
        ylabel="mean distance to the nearer parent",
    )
    for axes in (walk, parents):
        axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
    walk.legend(frameon=False)


def _shares(axes: Axes, title: str, rows: dict[str, Row]) -> None:
    edges = [least for least, _, _ in _BANDS] + [np.inf]
    shares = np.array(
        [
            [row["redundancy"], *np.histogram(row["distances"], edges)[0] / row["samples"], row["invalid"]]
            for row in rows.values()
        ]
    )
    for at, (_, name, colour) in enumerate([(0, "same phenotype", "#d9d9d9"), *_BANDS, (0, "invalid", "#D55E00")]):
        axes.barh(list(rows), shares[:, at], left=shares[:, :at].sum(axis=1), label=name, color=colour)
    axes.set(title=title, xlim=(0, 1))
    axes.invert_yaxis()
    axes.grid(False)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
