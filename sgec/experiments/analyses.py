"""The analyses that an experiment file can name.

Each is a module with two functions. `prepare(**options)` checks the options, and returns a picklable function that
returns the rows of a table. `draw(figure, rows)` plots them. A list in a row is for the plot alone.
"""

from importlib import import_module
from types import ModuleType

from sgec.options import one_of

# name: its module in this package
ANALYSES: dict[str, str] = {
    "locality": "locality",
    "landscape": "landscape",
    "schema": "schema",
}


def analysis_named(name: str) -> ModuleType:
    return import_module(f"sgec.experiments.{ANALYSES[one_of('analysis', name, ANALYSES)]}")
