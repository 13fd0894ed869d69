"""An experiment's plots: one file for each kind, with a panel for each problem."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray
from scipy import stats

from sgec.evolution.checkpoint import replacing
from sgec.experiments.analyses import analysis_named
from sgec.experiments.report import Report, Sample

Array = NDArray[np.float64]
Styles = dict[str, dict[str, Any]]  # by set-up

MOST_POINTS = 1000  # on a curve
WILD = 100  # times the lower quartile of populations' means
_PUBLISHED = "published mean"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("--", "-", "-.", ":")
_LOOK: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def draw_all(report: Report, folder: Path) -> None:
    setups = dict.fromkeys(sample.cell.setup for sample in report.samples)
    styles = {
        name: {
            "color": _COLOURS[at % len(_COLOURS)],
            "linestyle": _DASHES[at % len(_DASHES)] if len(setups) > 1 else "-",
        }
        for at, name in enumerate(setups)
    }
    chosen, suffix = report.definition.plots, report.definition.plot_format
    with matplotlib.rc_context(_LOOK):
        for name in ("best", "success", "test", "sweep") if chosen is None else chosen:
            if panels := _panels(report, name, chosen is not None):
                _save(_figure(panels, styles, 2 if name == "sweep" else None), folder / f"{name}.{suffix}")
        for table, analysis in {case.table: case.analysis for case in report.definition.cases}.items():
            figure = Figure(figsize=(10, 4.2), layout="constrained")
            analysis_named(analysis).draw(figure, report.analyses[table])
            _save(figure, folder / f"{table}.{suffix}")


Draw = Callable[[Axes, list[Sample], Styles], None]
Panel = tuple[str, Draw, list[Sample]]


def _panels(report: Report, name: str, asked: bool) -> list[Panel]:
    if name == "sweep":
        swept: dict[str, list[Sample]] = {}
        for sample in report.samples:
            if sample.cell.sweep:
                swept.setdefault(sample.cell.problem, []).append(sample)
        return [
            (title, partial(_sweep, measure), samples)
            for title, samples in swept.items()
            for measure in ("success", "cost" if _any_solved(samples) else "fitness")
            if measure != "success" or samples[0].goal is not None
        ]
    kind, _, axis = name.partition("-by-")
    groups = {title: group for title, group in report.groups.items() if asked or not group[0].cell.sweep}
    if kind == "success":
        groups = {title: group for title, group in groups.items() if asked or _any_solved(group)}
    if kind == "test":
        groups = {title: [sample for sample in group if sample.tested] for title, group in groups.items()}
    draws: dict[str, Draw] = {
        "best": partial(_best, axis or "generation"),
        "success": partial(_success, axis or "generation"),
        "test": _test,
        "mean": _population_fitness,
        "size": partial(_population, "mean_size", "mean program size"),
        "final-sizes": _final_sizes,
    }
    return [(title, draws[kind], group) for title, group in groups.items() if group]


def _figure(panels: list[Panel], styles: Styles, columns: int | None) -> Figure:
    count = len(panels)
    columns = min(count, columns or (3 if count == 3 else math.ceil(math.sqrt(count))))
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(6.0, 4.3 * columns), 0.6 + 3.2 * rows), layout="constrained")
    for at, (title, draw, samples) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, at)
        axes.set_title(title, parse_math=False)
        with np.errstate(all="ignore"):
            draw(axes, samples, styles)
    entries: Any = {
        artist.get_gid(): artist for axes in figure.axes for artist in axes.get_children() if artist.get_gid()
    }
    entries = dict(sorted(entries.items(), key=lambda entry: entry[0] == _PUBLISHED))
    legend = figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 2 * columns + 2)
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:], dpi=120)


def _best(axis: str, axes: Axes, samples: list[Sample], styles: Styles) -> None:
    means = []
    for sample in samples:
        x = _grid([sample], axis)  # a curve ends where its set-up's longest run did
        means.append(_band(axes, x, _curves(sample, axis, "best", x), sample.cell.setup, styles))
    for sample in samples:
        if "mean" in sample.cell.published:
            marks: Any = {"marker": "D", "markerfacecolor": "white", "linestyle": "", "clip_on": False, "zorder": 5}
            end = _grid([sample], axis)[-1]
            axes.plot(end, sample.cell.published["mean"], color=styles[sample.cell.setup]["color"], **marks)
            axes.plot([], [], color="black", gid=_PUBLISHED, **marks)[0].set_in_layout(False)
    _scale(axes, np.concatenate(means))
    better = "higher" if samples[0].maximise else "lower"
    axes.set(xlabel=axis, ylabel=f"mean best fitness ({better} is better)")


def _success(axis: str, axes: Axes, samples: list[Sample], styles: Styles) -> None:
    for sample in samples:
        x = _grid([sample], axis)
        times = np.sort([run[f"solved_{axis}"] for run in sample.runs if run["solved"]])
        share = np.searchsorted(times, x, side="right") / len(sample.runs)
        axes.step(x, share, where="post", gid=sample.cell.setup, **styles[sample.cell.setup])
    axes.set(xlabel=axis, ylabel="runs solved", ylim=(-0.02, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _population_fitness(axes: Axes, samples: list[Sample], styles: Styles) -> None:
    """One wild program makes a mean astronomical. Where that has happened, medians are drawn."""
    x = _grid(samples, "generation")
    means = np.abs(np.concatenate([_while_running(sample, "mean_fitness", x).ravel() for sample in samples]))
    means = means[means > 0]
    if not len(means) or means.max() <= WILD * np.quantile(means, 0.25):
        _population("mean_fitness", "mean fitness of the population", axes, samples, styles)
        return
    has_medians = all("median_fitness" in history for sample in samples for history in sample.histories)
    column = "median_fitness" if has_medians else "mean_fitness"  # results of format 1 have only means
    drawn = []
    for sample in samples:
        own_x, style = _grid([sample], "generation"), styles[sample.cell.setup]
        with warnings.catch_warnings(action="ignore"):  # for a generation with no finite fitness
            low, median, high = np.nanquantile(_while_running(sample, column, own_x), [0.25, 0.5, 0.75], axis=0)
        axes.plot(own_x, median, gid=sample.cell.setup, **style)
        axes.fill_between(own_x, low, high, color=style["color"], alpha=0.18, linewidth=0)
        drawn.append(median)
    _scale(axes, np.concatenate(drawn))
    measure = column.replace("_", " ")
    axes.set(xlabel="generation", ylabel=f"{measure} of the population\n(median and quartiles of runs)")


def _population(column: str, label: str, axes: Axes, samples: list[Sample], styles: Styles) -> None:
    x = _grid(samples, "generation")
    means = [_band(axes, x, _while_running(each, column, x), each.cell.setup, styles, running=True) for each in samples]
    _scale(axes, np.concatenate(means))
    axes.set(xlabel="generation", ylabel=label)


def _while_running(sample: Sample, column: str, generations: NDArray[Any]) -> Array:
    """Return each run's value at each generation, or NaN after its last."""
    values = _curves(sample, "generation", column, generations)
    ends = np.array([[history["generation"][-1]] for history in sample.histories])
    return np.where((generations <= ends) & np.isfinite(values), values, np.nan)


def _final_sizes(axes: Axes, samples: list[Sample], styles: Styles) -> None:
    sizes = [sample.column("size") for sample in samples]
    least, most = min(map(min, sizes)), max(map(max, sizes))
    width = math.ceil((most - least + 1) / 15)
    colours = [styles[sample.cell.setup]["color"] for sample in samples]
    axes.hist(sizes, (np.arange(least, most + width + 1, width) - 0.5).tolist(), color=colours)
    for sample, colour in zip(samples, colours, strict=True):
        axes.plot([], [], color=colour, linewidth=6, gid=sample.cell.setup)
    axes.set(xlabel="size of the best program", ylabel="runs")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))


def _test(axes: Axes, samples: list[Sample], styles: Styles) -> None:
    last = int(_grid(samples, "generation")[-1])
    moments, width, drawn = np.unique([0, last // 2, last]), 0.8 / len(samples), []
    for at, sample in enumerate(samples):
        colour = styles[sample.cell.setup]["color"]
        errors = [column[np.isfinite(column)] for column in _curves(sample, "generation", "test", moments).T]
        axes.boxplot(
            errors,
            positions=np.arange(len(moments)) - 0.4 + width * (at + 0.5),
            widths=0.8 * width,
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": (colour, 0.35), "edgecolor": colour},
            medianprops={"color": colour, "linewidth": 2},
            whiskerprops={"color": colour},
            capprops={"color": colour},
            flierprops={"markeredgecolor": colour, "markersize": 3},
        )
        axes.plot([], [], color=colour, linewidth=6, gid=sample.cell.setup)
        drawn += errors
    _scale(axes, np.concatenate(drawn))
    axes.set_xticks(range(len(moments)), list(map(str, moments)))
    axes.grid(axis="x", visible=False)
    axes.set(xlabel="generation", ylabel="test error of the best program")


def _sweep(measure: str, axes: Axes, samples: list[Sample], styles: Styles) -> None:
    values = [sample.cell.value for sample in samples]
    numeric = not any(isinstance(value, str | bool) for value in values)
    heights = []
    for setup in dict.fromkeys(sample.cell.setup for sample in samples):
        own = [sample for sample in samples if sample.cell.setup == setup]
        own = sorted(own, key=lambda sample: sample.cell.value) if numeric else own
        column = {"success": "solved", "cost": "solved_evaluations", "fitness": "fitness"}[measure]
        found = [[value for value in sample.column(column) if value is not None] for sample in own]
        heights.append([np.mean(each) if each else np.nan for each in found])
        x = [sample.cell.value if numeric else str(sample.cell.value) for sample in own]
        axes.plot(x, heights[-1], marker="o", markersize=4, gid=setup, **styles[setup])
    if numeric:  # every value has a place, even where no run was solved
        axes.update_datalim([(value, 1) for value in values], updatey=False)
        if 0 < 50 * min(values) < max(values):
            axes.set_xscale("log")
    labels = {"success": "runs solved", "cost": "mean evaluations to a solution", "fitness": "mean best fitness"}
    axes.set(xlabel=str(samples[0].cell.sweep), ylabel=labels[measure])
    if measure == "success":
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        _scale(axes, np.concatenate(heights))


def _any_solved(samples: list[Sample]) -> bool:
    return any(any(sample.column("solved")) for sample in samples)


def _grid(samples: list[Sample], axis: str) -> NDArray[Any]:
    last = max(history[axis][-1] for sample in samples for history in sample.histories)
    return np.unique(np.linspace(0, last, MOST_POINTS).round().astype(int))


def _curves(sample: Sample, axis: str, name: str, x: NDArray[Any]) -> Array:
    """Return each run's latest value at each x, or NaN before its first."""
    return np.array(
        [np.array([np.nan, *history[name]])[np.searchsorted(history[axis], x, "right")] for history in sample.histories]
    )


def _band(axes: Axes, x: NDArray[Any], curves: Array, setup: str, styles: Styles, running: bool = False) -> Array:
    """Draw the mean with its 95% confidence band: where every run has a value, or with `running`, where any has."""
    counts = np.isfinite(curves).sum(axis=0)
    mean = np.nansum(curves, axis=0) / counts
    mean[counts < (1 if running else len(curves))] = np.nan
    margin = stats.t.ppf(0.975, counts - 1) * np.sqrt(np.nansum((curves - mean) ** 2, axis=0) / (counts - 1) / counts)
    least, most = np.fmin.reduce(curves), np.fmax.reduce(curves)
    axes.plot(x, mean, gid=setup, marker="o" if len(x) == 1 else None, **styles[setup])
    low, high = np.maximum(mean - margin, least), np.minimum(mean + margin, most)
    axes.fill_between(x, low, high, color=styles[setup]["color"], alpha=0.18, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return mean


def _scale(axes: Axes, values: Array) -> None:
    values = values[np.isfinite(values)]
    if len(values) and 1e-6 * np.median(values) < values.min() < values.max() / 50 and values.min() > 0:
        axes.set_yscale("log")
    elif len(values) and values.min() >= 0 and 0 < 50 * np.median(values) < values.max():
        axes.set_yscale("symlog", linthresh=np.median(values))
        axes.set_ylim(bottom=0)
