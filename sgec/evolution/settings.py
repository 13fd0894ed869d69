"""The settings of a search: their defaults, the paper's preset, and how the layers combine."""

import secrets
from collections.abc import Mapping
from functools import cache
from typing import Any

from sgec.codegen.toolchain import usable_cpus
from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.module import MOST_INDIVIDUALS, SEED, THREADS, Module
from sgec.options import Option, check_all
from sgec.representations import REPRESENTATIONS, representation_named

DEFAULT_GENERATIONS = 50
MOST_FOR_SPEA2 = 5_000  # its work grows with the square of the population
MULTI_OBJECTIVE = ("nsga2", "spea2")
LEXICASE = ("lexicase", "epsilon-lexicase")

SEARCH_OPTIONS = (
    Option("preset", str, None, "Use the search of the representation's paper.", choices=("paper",)),
    Option("population", int, 500, "Individuals in a population.", 1, MOST_INDIVIDUALS),
    Option("generations", int, None, "Generations to breed. Default: 50, or no limit if another is given."),
    Option("max_time", float, None, "Stop after this many seconds of search."),
    Option("max_evaluations", int, None, "Stop after running this many programs.", 1, 2**63),
    Option("stop_when_solved", bool, True, "Stop at the first solution. Default: yes, without a preset."),
    SEED,
    THREADS,
    Option(
        "search",
        str,
        "plus",
        "How children enter the population.",
        choices=("generational", "plus", "steady", "hill", *MULTI_OBJECTIVE),
    ),
    Option(
        "selection", str, "tournament", "How parents are chosen.", choices=("tournament", "proportionate", *LEXICASE)
    ),
    Option("tournament", int, 10, "Individuals in a tournament.", 1, MOST_INDIVIDUALS),
    Option("elites", int, None, "Best individuals kept; a generation breeds the rest. Default: a tenth."),
    Option("crossover", float, 0.9, "Probability that a child has two parents.", high=1),
    Option("parsimony", float, 0.0, "Share by which each unit of size must lower the error to be kept.", high=1),
    Option("retries", int, 20, "Most mutations of a child whose phenotype has been seen before.", high=10_000),
    Option("local_steps", int, 0, "Moves of local search for each child.", high=1_000_000),
    Option("restart", int, 5, "Start a new population after this many generations without progress; 0 for never."),
    Option("detour", int, 0, "Search the start rule's last choice apart, every so many generations.", high=2**31),
    Option("cache", int, 1_000_000, "Most phenotypes whose scores are remembered.", high=2**31),
)

PLAIN = {"tournament": 3, "restart": 0}  # for any search but the default one
PAPER = {**PLAIN, "search": "generational", "retries": 0, "generations": 50, "stop_when_solved": False}


@cache
def representation_options() -> dict[str, dict[str, Option]]:
    """Return every representation's settings: by name, and then by representation."""
    found: dict[str, dict[str, Option]] = {}
    for representation in REPRESENTATIONS:
        for option in representation_named(representation).options:
            found.setdefault(option.name, {})[representation] = option
    return found


def unchecked_representation_options() -> list[Option]:
    """Return options that let those settings through, to be checked once the representation is known."""
    return [Option(name, object, None, "") for name in representation_options()]


def resolve(
    module: Module, problem: Problem, given: Mapping[str, Any], paper: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return every setting's value. `paper` is what the preset changes for this problem."""
    representation = module.representation
    options = (*SEARCH_OPTIONS, *representation.options)
    values = {option.name: option.default for option in options}
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - values.keys():
        if name in representation_options():
            users = ", ".join(representation_options()[name])
            raise SettingsError(f"{name} is a setting of {users}, not of {representation.name}.")
    given = check_all(options, given)

    if given.get("preset"):
        layers = [PAPER, representation.paper, paper or {}]
    else:
        limited = given.keys() & {"max_time", "max_evaluations"}
        layers = [
            representation.defaults,
            problem.default_settings(module.grammar),
            {"generations": None} if limited else {},
        ]
    for layer in [*layers, _implied(given, problem), given]:
        values.update((name, value) for name, value in layer.items() if name in values)

    if values["generations"] is None and values["max_time"] is None and values["max_evaluations"] is None:
        values["generations"] = DEFAULT_GENERATIONS
    if values["elites"] is None or ("elites" not in given and values["elites"] >= values["population"]):
        values["elites"] = min(max(1, values["population"] // 10), values["population"] - 1)
    if values["seed"] is None:
        values["seed"] = secrets.randbits(32)
    values["threads"] = values["threads"] or usable_cpus()
    _refuse_conflicts(values)
    if values["detour"] and len(module.grammar.rules[0].productions) < 2:
        raise SettingsError(f"A detour searches the last choice of <{module.grammar.start}>, which has only one.")
    return representation.fit(module.grammar, values, set(given))


def _implied(given: Mapping[str, Any], problem: Problem) -> dict[str, Any]:
    """Return the defaults that follow from what the user chose."""
    implied: dict[str, Any] = {}
    # Keeping only the best would undo another selection, and would keep a lucky noisy score for ever.
    if given.get("selection", "tournament") != "tournament" or "elites" in given or problem.noisy:
        implied["search"] = "generational"
    if given.get("search", implied.get("search", "plus")) != "plus" and "preset" not in given:
        implied.update(PLAIN)
    if given.get("search") in MULTI_OBJECTIVE:
        implied.update(selection="tournament", tournament=2, stop_when_solved=False)
    if problem.noisy:
        implied.update(cache=0, retries=0)
    return implied


def _refuse_conflicts(values: Mapping[str, Any]) -> None:
    if values["elites"] >= values["population"]:
        raise SettingsError(f"elites ({values['elites']}) must be fewer than the population ({values['population']}).")
    if values["search"] in MULTI_OBJECTIVE and values["selection"] != "tournament":
        raise SettingsError(f"{values['search']} selects by tournament, not by {values['selection']} selection.")
    if values["search"] == "spea2" and values["population"] > MOST_FOR_SPEA2:
        raise SettingsError(f"spea2 takes a population of up to {MOST_FOR_SPEA2:,}. For more, use nsga2.")
