"""sgec: a compiler for grammar-guided genetic programming."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# In a clone, the templates and grammars stand beside the package. Installing moves them into it.
if not os.path.isdir(os.path.join(__path__[0], "templates")):
    __path__.append(os.path.dirname(__path__[0]))

# Each name is imported when it is first used, so that a command loads only what it needs.
_EXPORTS = {
    "compile": "module",
    "Module": "module",
    "run": "runs",
    "evolve": "runs",
    "resume": "runs",
    "AskTell": "runs.asking",
    "experiment": "experiments.experiment",
    "reproduce": "experiments.experiment",
    "locality": "experiments.locality",
    "landscape": "experiments.landscape",
    "schema": "experiments.schema",
    "Result": "evolution.result",
    "Interrupted": "evolution.result",
    "Progress": "evolution.progress",
    "Problem": "domains.base",
    "Solution": "domains.base",
    "Ant": "domains.ant",
    "Boolean": "domains.boolean",
    "CDomain": "domains.c.problem",
    "c_functions": "domains.c.problem",
    "simulation": "domains.simulation.definition",
    "as_callable": "domains.simulation.definition",
    "Function": "domains.function",
    "Regression": "regression.problem",
    "Classification": "regression.classification",
    "Model": "models.model",
    "load_model": "models.model",
    "Trail": "data.trails",
    "read_table": "data.tables",
    "SgecError": "errors",
    "BuildError": "errors",
    "DataError": "errors",
    "FitnessError": "errors",
    "GrammarError": "errors",
    "SettingsError": "errors",
}

__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'sgec' has no attribute {name!r}")
    return getattr(import_module(f"sgec.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*_EXPORTS, "__version__"]
