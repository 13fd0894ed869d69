"""Differential equations for a user's table, and a bundled table to try them on."""

from importlib.resources import as_file, files
from typing import Any

from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.options import Option
from sgec.problems.bundled import Bundled

DYNAMICS_OPTIONS = (
    Option("time", object, None, "The table's column of times: find differential equations for the other columns."),
    Option(
        "trajectory", object, None, "A column that tells trajectories apart. Default: one starts where time goes back."
    ),
)


def from_time_series(
    time: str | int,
    data: Any = None,
    trajectory: str | int | None = None,
    target: Any = None,
    inputs: Any = None,
    ignore: Any = None,
    drop_missing: bool = False,
    first_row: str | None = None,
    starts: Any = None,
) -> Problem:
    """`target` names the states and `inputs` the known inputs. Either is by default the other columns."""
    from sgec.dynamics.problem import Dynamics
    from sgec.dynamics.reading import read_time_series

    if data is None:
        raise SettingsError("--time names a column of a table: --data TABLE.")
    series = read_time_series(data, time, trajectory, target, inputs, ignore, drop_missing, first_row)
    return Dynamics(series.data, series.names, series.time, starts)


def predator_prey() -> Problem:
    with as_file(files("sgec.grammars").joinpath("predator-prey.csv")) as path:
        return from_time_series("year", path)


PROBLEMS = {
    "predator-prey": Bundled(
        "differential equations for hares and lynx, with noise", "predator-prey.bnf", predator_prey
    )
}
