"""From a table to trajectories: which columns are states, and which rows belong together."""

import logging
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgec.data.cells import Kind
from sgec.data.naming import ColumnFinder
from sgec.data.opening import open_table
from sgec.data.tables import read_table
from sgec.dynamics.observations import FEWEST_ROWS, Array, Observations
from sgec.errors import DataError, SettingsError, counted, listing

MOST_STATES = 32

log = logging.getLogger("sgec")


class TimeSeries(NamedTuple):
    data: Observations
    names: list[str]  # of the states, and then of the known inputs
    time: str


def read_time_series(
    table: Any, time: Any, trajectory: Any, target: Any, inputs: Any, ignore: Any, drop_missing: bool, first_row: Any
) -> TimeSeries:
    """Columns are known here by their positions in the table."""
    with open_table(table, "data", first_row) as source:
        finder, file = ColumnFinder(source), source.name
        position = {column: place for place, column in enumerate(source.columns)}
        clock = position[finder.one(time, "time")]
        label = None if trajectory is None else position[finder.one(trajectory, "trajectory")]
        states, known, ignored = (
            [position[column] for column in finder.several(which, option)]
            for which, option in ((target, "target"), (inputs, "inputs"), (ignore, "ignore"))
        )
        kinds = [column.kind for column in source.columns]
        names = [column.name or ("t" if place == clock else f"x{place}") for column, place in position.items()]
    known = [place for place in known if place not in states]
    for place in [clock, *states, *known]:
        if kinds[place] is Kind.TEXT or (place in states and place in (clock, label)) or place in ignored:
            fault = "holds text" if kinds[place] is Kind.TEXT else "is given two parts"
            raise SettingsError(f"{file}: the column {names[place]!r} {fault}. Times, states and inputs are numbers.")
    spare = [place for place in range(len(names)) if place not in {clock, label, *states, *known, *ignored}]
    free = [place for place in spare if kinds[place] in (Kind.NUMBER, Kind.TRUTH) and not (states and known)]
    if unused := [names[place] for place in spare if place not in free and not (states and known)]:
        log.warning("Left out, as they are not numbers: %s.", listing(unused))

    wanted = list(dict.fromkeys([clock, *states, *known, *free, *([] if label is None else [label])]))
    keys = [names[place] if finder.is_named and names.count(names[place]) == 1 else place for place in wanted]
    cells = read_table(table, inputs=keys, drop_missing=drop_missing, first_row=first_row, has_target=False).x
    columns = dict(zip(wanted, cells.astype(np.float64).T, strict=True))
    order, starts = _trajectories(columns[clock], None if label is None else columns[label], file, names[clock])
    columns = {place: values[order] for place, values in columns.items()}

    if idle := [place for place in free if _is_numbering(columns[place], starts)]:
        log.warning("Left out, as they number the rows or trajectories: %s.", listing([names[at] for at in idle]))
    free = [place for place in free if place not in idle]
    settings = [place for place in free if states or _is_fixed(columns[place], starts) or kinds[place] is Kind.TRUTH]
    states, known = states or [place for place in free if place not in settings], known + settings
    if not 1 <= len(states) <= MOST_STATES:
        raise DataError(
            f"{file}: {counted(len(states), 'column')} could be states, and there must be from 1 to {MOST_STATES}. "
            "Name them with --target."
        )
    data = _averaged(columns[clock], np.column_stack([columns[place] for place in states + known]), starts, len(states))
    _check_lengths(data, file, names[clock], label is not None)
    log.info(
        "Finding equations for %s%s, from %s in %s.",
        listing([names[place] for place in states]),
        f", given {listing([names[place] for place in known])}" if known else "",
        counted(len(data.times), "time"),
        "1 trajectory" if len(starts) == 1 else f"{len(starts):,} trajectories",
    )
    return TimeSeries(data, [names[place] for place in states + known], names[clock])


def _trajectories(times: Array, labels: Array | None, file: str, name: str) -> tuple[NDArray[np.intp], list[int]]:
    """Return an order of the rows in which each trajectory is together and rising, and where each starts."""
    if labels is None:
        goes_back = np.diff(times, prepend=times[0]) < 0
        if goes_back.sum() * FEWEST_ROWS < len(times):
            labels = np.cumsum(goes_back).astype(np.float64)
        elif len(np.unique(times)) == len(times):  # one trajectory, out of order
            labels = np.zeros(len(times))
        else:
            raise DataError(
                f"{file}: {name!r} is out of order, and repeats. Name the column that tells the trajectories apart "
                "with --trajectory, or sort the rows."
            )
    order = np.lexsort((times, labels))
    return order, [0, *(np.flatnonzero(np.diff(labels[order])) + 1).tolist()]


def _is_fixed(values: Array, starts: list[int]) -> bool:
    """Whether a column never changes within a trajectory, as a dose or a temperature might not."""
    return set((np.flatnonzero(np.diff(values)) + 1).tolist()) <= set(starts)


def _is_numbering(values: Array, starts: list[int]) -> bool:
    counted_values = values[starts] if _is_fixed(values, starts) else values
    return len(counted_values) > 1 and counted_values[0] in (0, 1) and bool((np.diff(counted_values) == 1).all())


def _averaged(times: Array, values: Array, starts: list[int], states: int) -> Observations:
    """Take the mean of the rows that a trajectory has for one time."""
    is_first = np.diff(times, prepend=np.nan) != 0
    is_first[starts] = True
    firsts = np.flatnonzero(is_first)
    if len(firsts) < len(times):
        log.warning(
            "Rows with the same time are averaged. If they are different trajectories, name those with --trajectory."
        )
    means = np.add.reduceat(values, firsts) / np.diff(firsts, append=len(times))[:, None]
    return Observations(times[firsts], means[:, :states], means[:, states:], np.searchsorted(firsts, starts).tolist())


def _check_lengths(data: Observations, file: str, name: str, is_labelled: bool) -> None:
    for rows in data.trajectories:
        if rows.stop - rows.start < FEWEST_ROWS:
            rule = "" if is_labelled or len(data.starts) == 1 else " A trajectory starts wherever time goes back."
            raise DataError(
                f"{file}: the trajectory that starts at {name} = {data.times[rows.start]:g} has "
                f"{counted(rows.stop - rows.start, 'time')}, and needs at least {FEWEST_ROWS}.{rule}"
            )
