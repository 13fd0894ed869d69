"""From a user's options to a problem: their own files and functions, or a bundled one."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, cast

from sgec.data.options import TABLE_OPTIONS
from sgec.domains.base import Problem
from sgec.domains.structure import STRUCTURE_OPTIONS
from sgec.errors import SettingsError
from sgec.options import Option, take
from sgec.problems import dynamics, function, own, synthesis, table
from sgec.problems.bundled import Bundled
from sgec.regression.options import OPTIONS as FORMULA_OPTIONS
from sgec.workers.placement import PLACEMENT_OPTIONS, Placement

# By the heading under which `sgec run --help` lists them.
PROBLEM_OPTION_GROUPS: dict[str, tuple[Option, ...]] = {
    "Tables": TABLE_OPTIONS,
    "The formula for a table": FORMULA_OPTIONS,
    "Differential equations": dynamics.DYNAMICS_OPTIONS,
    "Programs from examples": synthesis.SYNTHESIS_OPTIONS,
    "Your own function or domain": (
        Option("fitness", object, None, "FILE.py:FUNCTION, a function of the phenotype."),
        Option("domain", object, None, "FILE.c, your own domain; for a table, regression, classification or boolean."),
        Option("goal", float, None, "A fitness at least this good is a solution.", low=-float("inf")),
        Option("maximise", bool, None, "A higher value of the function is better."),
        Option("batch", bool, None, "The function takes a list of phenotypes, and returns a list."),
        Option("noisy", bool, None, "The function's value varies: score a phenotype each time it appears."),
        Option("fit_constants", bool, None, "Fit c and c[i] for a fitness function. By default, if c is not defined."),
    ),
    "Other processes and machines": PLACEMENT_OPTIONS,
    "The ant and other bundled problems": (
        Option("trail", object, None, "A trail for the ant."),
        Option("steps", int, None, "Actions or steps that a program may take. Default: the problem's own.", low=1),
        *STRUCTURE_OPTIONS,
    ),
}
PROBLEM_OPTIONS = tuple(option for group in PROBLEM_OPTION_GROUPS.values() for option in group)

# The option that says where a problem comes from, and its maker. A maker's keywords are the options that it takes.
_MAKERS: dict[str, Callable[..., Problem]] = {
    "fitness": function.from_function,
    "examples": synthesis.from_examples,
    "trail": own.from_trail,
    "time": dynamics.from_time_series,
    "data": table.from_table,
    "domain": own.from_domain,
}


def make_problem(
    options: Mapping[str, Any], bundled: Bundled | None, seed: int, read_grammar: table.ReadGrammar | None = None
) -> Problem | None:
    """Return the problem that the options describe, or None if they describe none."""
    options = dict(options)
    goal = options.pop("goal", None)
    source = next((name for name in _MAKERS if name in options), None)
    place = {} if source == "fitness" else take(PLACEMENT_OPTIONS, options)  # a function has its own
    if source:
        maker, what = _MAKERS[source], f"a run with {source}"
    elif bundled:
        maker, what = bundled.make, "this bundled problem"
    else:
        return None
    accepted = inspect.signature(maker).parameters
    if refused := [name for name in options if name not in accepted]:
        raise SettingsError(f"The option {refused[0]} does not apply to {what}.")
    offered = {"seed": seed, "read_grammar": read_grammar}
    problem = maker(**options, **{name: value for name, value in offered.items() if name in accepted})
    if goal is not None:
        problem.goal = goal
    if place:
        from sgec.domains.remote import RemoteProblem

        return cast(Problem, RemoteProblem(problem, Placement(**place)))
    return problem
