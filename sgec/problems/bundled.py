"""The problems that `sgec run NAME` knows."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from sgec.domains import detect_domain
from sgec.domains.base import Problem
from sgec.grammar.model import Grammar

# Each of these modules has PROBLEMS, a dict of Bundled by name.
_MODULES = ("sge_paper", "classic", "dynamics", "synthesis", "simulators", "tag3p_thesis")


@dataclass(frozen=True)
class Bundled:
    summary: str
    grammar: str | None  # a file of the grammars folder; None for the problem's default grammar
    make: Callable[..., Problem]  # its keywords are the options that it takes; `seed` is the run's
    paper: Mapping[str, Any] = field(default_factory=dict)  # what `--preset paper` changes for this problem
    variables: int | None = None  # the value of GE_RANGE:dataset_n_vars, where the problem does not give it


@cache
def bundled_problems() -> dict[str, Bundled]:
    return {
        name: problem
        for module in _MODULES
        for name, problem in import_module(f"sgec.problems.{module}").PROBLEMS.items()
    }


def bundled_for(grammar: Grammar) -> str | None:
    """Return the bundled problem that scores a grammar which came with no data."""
    if detect_domain(grammar) != "ant":
        return None
    logging.getLogger("sgec").info("The grammar is an ant's, and there is no --trail: using the Santa Fe trail.")
    return "ant"
