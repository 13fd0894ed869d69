"""Fitness landscapes: how fitness varies along random walks that accept every move."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sgec import runs
from sgec.compiler import COMPILE_OPTIONS
from sgec.errors import SettingsError
from sgec.evolution.search import Search
from sgec.evolution.settings import SEARCH_OPTIONS, unchecked_representation_options
from sgec.experiments.standalone import measure_and_draw
from sgec.experiments.tables import Row
from sgec.files import FilePath
from sgec.options import Option, check_all
from sgec.problems import PROBLEM_OPTIONS
from sgec.representations.tag3p import OPERATORS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[np.float64]

MOST_POINTS = 100_000_000  # walks x their length
_OWN = (
    Option("walks", int, 10, "Random walks, over which the measures are averaged.", 1, 1_000_000),
    Option("walk_length", int, 10_000, "Moves in a walk.", 2, 10_000_000),
    Option("epsilon", float, 0.0, "A change in height no greater than this counts as none."),
    Option(
        "height",
        str,
        None,
        "Default: adjusted, which is 1 / (1 + error); raw if fitness is maximised or goes below 0.",
        choices=("adjusted", "raw"),
    ),
)
OPTIONS = (
    *_OWN,
    *PROBLEM_OPTIONS,
    runs.GRAMMAR,
    Option("representation", object, None, "The genotype. Default: tag3p."),
    *(option for option in COMPILE_OPTIONS if option.name != "representation"),
    *(option for option in SEARCH_OPTIONS if option.name in ("preset", "seed", "threads")),
)
_LAGS = 100  # in the plot
_TOLERANCES = np.logspace(-6, 0, 25)  # in the plot, as shares of the greatest change


def landscape(problem: FilePath | None = None, *, plot: FilePath | None = None, **options: Any) -> Row:
    """`sgec analyze landscape` from Python. `problem` and the keywords are as for `sgec.run`."""
    return measure_and_draw(prepare(problem, **options), draw, plot)[0]


def prepare(problem: FilePath | None = None, **options: Any) -> Callable[[], list[Row]]:
    given = check_all([*OPTIONS, *unchecked_representation_options()], options)
    walks, length, epsilon, height = (given.pop(option.name, option.default) for option in _OWN)
    if walks * length > MOST_POINTS:
        raise SettingsError(f"That is {walks * length:,} moves, and the limit is {MOST_POINTS:,}.")
    if given.setdefault("representation", "tag3p") == "tag3p":  # the thesis's move, unless the user weights others
        move = "weighted" if given.keys() & OPERATORS.weights.keys() else "insertion-deletion"
        given.setdefault("local_operator", move)
    job = runs.prepare(problem, **given, population=walks, search="generational", elites=0, retries=0)
    return partial(_measure, job, length, epsilon, height)


def walk(job: runs.Job, length: int) -> Array:
    """Return the fitnesses along a walk from each of a random population, a walk to a row."""
    search, walks = Search(job.module, job.problem, job.settings), job.settings["population"]
    fitnesses = np.empty((walks, length + 1))
    with closing(search.engine) as engine:
        for step in range(length + 1):
            engine.operate("mutate" if step else "create", walks, "mutate_step")
            engine.score_members()
            fitnesses[:, step] = engine.scores("members")[:, 1]
    return search.sign * fitnesses


def autocorrelation(heights: Array) -> Array:
    """Return the correlation at each lag from 0. The walk must not be constant."""
    centred = heights / np.abs(heights).max()  # so that no square overflows
    centred -= centred.mean()
    sums = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(heights))) ** 2)[: len(heights)]
    return sums / sums[0]


def correlation_measures(correlations: Array) -> dict[str, float]:
    faint = np.abs(correlations[1:]) < 2 / np.sqrt(len(correlations) - 1)
    first = abs(correlations[1])
    return {
        "autocorrelation": correlations[1],
        "correlation_length": -1 / np.log(first) if first else 0.0,
        "hordijk_length": float(np.argmax([*faint, True])),
    }


def information_measures(heights: Array, epsilon: float) -> dict[str, float]:
    """Return Vassilev's measures."""
    changes = np.diff(heights)
    slopes = (np.sign(changes) * (np.abs(changes) > epsilon)).astype(int)
    shares = np.bincount(3 * slopes[:-1] + slopes[1:] + 4, minlength=9).reshape(3, 3) / len(slopes)
    entropies = shares * np.log(1 / np.where(shares > 0, shares, 1))
    alike = np.eye(3, dtype=bool)
    return {
        "information_content": entropies[~alike].sum() / np.log(6),
        "density_basin": entropies[alike].sum() / np.log(3),
        "partial_information": np.count_nonzero(np.diff(slopes[slopes != 0], prepend=0)) / len(slopes),
        "stability": np.abs(changes).max(),
    }


def _heights(fitnesses: Array, maximise: bool, height: str | None) -> tuple[str, Array]:
    errors = not maximise and not (fitnesses < 0).any()
    if height == "adjusted" and not errors:
        raise SettingsError("An adjusted height needs a fitness that is an error, from 0 up. Use raw.")
    if errors and height != "raw":
        return "adjusted", 1 / (1 + fitnesses)
    finite = fitnesses[np.isfinite(fitnesses)] if np.isfinite(fitnesses).any() else np.zeros(1)
    return "raw", fitnesses.clip(finite.min(), finite.max())  # a failed program is as bad as the worst other


def _measure(job: runs.Job, length: int, epsilon: float, height: str | None) -> list[Row]:
    height, walks = _heights(walk(job, length), job.problem.maximise, height)
    correlations = [autocorrelation(heights) for heights in walks if np.ptp(heights)]
    undefined = dict.fromkeys(("autocorrelation", "correlation_length", "hordijk_length"))
    tolerances = _TOLERANCES * (np.abs(np.diff(walks)).max() or 1)
    row = {
        "representation": job.module.representation.name,
        **(_means(list(map(correlation_measures, correlations))) if correlations else undefined),
        **_means([information_measures(heights, epsilon) for heights in walks]),
        "constant_walks": len(walks) - len(correlations),
        "height": height,
        "seed": job.settings["seed"],
        "by_lag": np.mean(correlations, axis=0)[: _LAGS + 1].tolist() if correlations else [],
        "epsilons": tolerances.tolist(),
        "information_by_epsilon": [
            _means([information_measures(heights, each) for heights in walks])["information_content"]
            for each in tolerances
        ],
    }
    return [row]


def _means(measures: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([each[name] for each in measures])) for name in measures[0]}


def draw(figure: "Figure", rows: list[Row]) -> None:
    figure.set_size_inches(10, 4.4)
    by_lag, by_epsilon = figure.subplots(1, 2)
    for row in rows:
        by_lag.plot(row["by_lag"], label=row.get("case", row["representation"]))
        by_epsilon.plot(row["epsilons"], row["information_by_epsilon"])
    by_lag.set(xlabel="moves apart", ylabel="autocorrelation", title="Smoothness")
    by_epsilon.set(xlabel="tolerance ε", ylabel="information content H(ε)", title="Ruggedness", xscale="log")
    by_epsilon.set_ylim(bottom=0)
    for text in figure.legend(loc="outside lower center", ncols=4, frameon=False).get_texts():
        text.set_parse_math(False)
