"""Bundled simulations. Each module here is a whole example, which can be copied and given to --fitness."""

from functools import partial
from importlib import import_module

from sgec.domains.base import Problem
from sgec.problems.bundled import Bundled


def _problem(module: str, function: str) -> Problem:
    from sgec.domains.simulation.python import PythonSimulation

    return PythonSimulation(getattr(import_module(f"{__name__}.{module}"), function))


PROBLEMS = {
    "cartpole": Bundled("balance a pole on a cart", None, partial(_problem, "cartpole", "balance")),
    "mountain-car": Bundled("drive out of a valley", None, partial(_problem, "mountain_car", "drive")),
    "bin-packing": Bundled("choose a bin for each item", "bin-packing.bnf", partial(_problem, "bin_packing", "pack")),
}
