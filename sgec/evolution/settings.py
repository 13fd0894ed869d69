"""The settings of a search: their defaults, the presets, and how the layers combine."""

import logging
import secrets
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from sgec.codegen.toolchain import usable_cpus
from sgec.compiler import MAPPER_OPTIONS
from sgec.domains.base import Problem
from sgec.errors import SettingsError
from sgec.evolution.functions import FUNCTION_SETTINGS, split_functions
from sgec.evolution.presets import PRESETS
from sgec.grammar.directives import Directive
from sgec.module import MOST_INDIVIDUALS, SEED, THREADS, Module
from sgec.options import Option, check_all
from sgec.representations import REPRESENTATIONS, representation_named

DEFAULT_GENERATIONS = 50
MOST_FOR_SPEA2 = 5_000  # its work grows with the square of the population
MOST_ISLANDS = 256
MULTI_OBJECTIVE = ("nsga2", "spea2")
LEXICASE = ("lexicase", "epsilon-lexicase")
LIMITS = ("generations", "max_time", "max_evaluations")
USERS_ONLY = ("preset", "seed", "threads")  # no line of a grammar sets these

SEARCH_OPTIONS = (
    Option("preset", str, None, "Use the search of a paper or of another tool.", choices=("paper", *PRESETS)),
    Option("population", int, 500, "Individuals in a population.", 1, MOST_INDIVIDUALS),
    Option("generations", int, None, "Generations to breed. Default: 50, or no limit if another is given."),
    Option("max_time", float, None, "Seconds for the search and the choice of its answer."),
    Option("max_evaluations", int, None, "Stop after running this many programs.", 1, 2**63),
    Option("stop_when_solved", bool, True, "Stop at the first solution. Default: yes, without a preset."),
    SEED,
    THREADS,
    Option(
        "search",
        str,
        "plus",
        "How children enter the population.",
        choices=("generational", "plus", "steady", "hill", *MULTI_OBJECTIVE, "map-elites"),
    ),
    Option(
        "selection",
        str,
        "tournament",
        "How parents are chosen; or FILE.py:FUNCTION.",
        choices=("tournament", "proportionate", *LEXICASE),
    ),
    Option("tournament", int, 10, "Individuals in a tournament.", 1, MOST_INDIVIDUALS),
    Option("downsample", float, None, "Judge each generation on this share of the cases, drawn afresh.", high=1),
    Option("elites", int, None, "Best individuals kept; a generation breeds the rest. Default: a tenth."),
    Option("crossover", float, 0.9, "Probability that a child has two parents; or FILE.py:FUNCTION.", high=1),
    Option("parsimony", float, 0.0, "Share by which each unit of size must lower the error to be kept.", high=1),
    Option("retries", int, 20, "Most mutations of a child whose phenotype has been seen before.", high=10_000),
    Option("local_steps", int, 0, "Moves of local search for each child.", high=1_000_000),
    Option("restart", int, 5, "Start a new population after this many generations without progress; 0 for never."),
    Option("restart_every", int, None, "Start a new population after this many generations, whatever its progress.", 1),
    Option("islands", int, None, "Evolve this many populations, which exchange their best.", 1, MOST_ISLANDS),
    Option("migration", int, None, "Generations between the islands' migrations. Default: 10.", low=1),
    Option("migrants", int, None, "Individuals that each island sends to the next. Default: 1 in 50."),
    Option("descriptors", object, None, "The axes of map-elites. Default: size,depth. Or FILE.py:FUNCTION."),
    Option("cells", int, None, "Most cells that map-elites fills. Default: 10,000.", 1, MOST_INDIVIDUALS),
    Option("detour", int, 0, "Search the start rule's last choice apart, every so many generations.", high=2**31),
    Option("cache", int, 1_000_000, "Most phenotypes whose scores are remembered.", high=2**31),
)

PLAIN = {"tournament": 3, "restart": 0}  # for any search but the default one
PAPER = {**PLAIN, "search": "generational", "retries": 0, "generations": 50, "stop_when_solved": False}

log = logging.getLogger("sgec")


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
    module: Module,
    problem: Problem,
    given: Mapping[str, Any],
    paper: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
    line: Directive | None = None,
) -> dict[str, Any]:
    """Return every setting's value. `paper` is what that preset changes for this problem.

    For a sub-grammar, `defaults` are the problem's for the whole grammar, and `line` is the search's own.
    """
    representation = module.representation
    options = (*SEARCH_OPTIONS, *representation.options)
    given = _checked(module, given)
    preset = given.get("preset")
    if preset:
        layers = [PAPER, representation.paper, PRESETS[preset].settings if preset in PRESETS else paper or {}]
        choices = [given]
    else:
        layers = [representation.defaults, problem.default_settings(module.grammar) if defaults is None else defaults]
        lines = [each for each in module.recipe.source.directives if each.rule is None] + ([line] if line else [])
        choices = [*(_asked_in(each, options) for each in lines), given]

    values = {option.name: option.default for option in options}
    for layer in layers:
        values.update((name, value) for name, value in layer.items() if name in values)
    for chosen in choices:
        if chosen.keys() & LIMITS and not preset:
            values.update(dict.fromkeys(LIMITS))
        values.update(_implied(chosen, values, problem), **chosen)

    chosen_names = {name for chosen in choices for name in chosen}
    if preset in PRESETS:  # another tool's limit is not to be raised to fit the grammar
        chosen_names |= PRESETS[preset].settings.keys() & {"max_depth"}
    if all(values[name] is None for name in LIMITS):
        values["generations"] = DEFAULT_GENERATIONS
    if values["elites"] is None or ("elites" not in given and values["elites"] >= values["population"]):
        values["elites"] = min(max(1, values["population"] // 10), values["population"] - 1)
    elif line and "population" not in given and values["elites"] >= values["population"]:
        values["elites"] = values["population"] - 1  # the user gave them for the run, not for this small search
    if values["seed"] is None:
        values["seed"] = secrets.randbits(32)
    values["threads"] = values["threads"] or usable_cpus()
    _refuse_conflicts(values)
    if line is None:
        _refuse_idle(values, given)
        _warn_of_unused(values, given)
    return representation.fit(module.grammar, values, chosen_names)


def restore_settings(module: Module, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Check the settings of a stored run. Those that have been added since it began take their defaults."""
    options = (*SEARCH_OPTIONS, *module.representation.options)
    values = {option.name: option.default for option in options}
    known = check_all(options, {name: value for name, value in stored.items() if name in values})
    values |= known | {name: stored[name] for name in stored.keys() & {*FUNCTION_SETTINGS, *LIMITS}}
    values["threads"] = values["threads"] or usable_cpus()
    _refuse_conflicts(values)
    return module.representation.fit(module.grammar, values, set(known))


def _checked(module: Module, given: Mapping[str, Any]) -> dict[str, Any]:
    representation = module.representation
    plain, functions = split_functions({name: value for name, value in given.items() if value is not None})
    own = {option.name for option in (*SEARCH_OPTIONS, *representation.options)}
    foreign = [name for name in plain if name not in own and name in representation_options()]
    if foreign:
        users = ", ".join(representation_options()[foreign[0]])
        raise SettingsError(f"{foreign[0]} is a setting of {users}, not of {representation.name}.")
    return check_all((*SEARCH_OPTIONS, *representation.options), plain) | functions


def _asked_in(line: Directive, options: Sequence[Option]) -> dict[str, Any]:
    """Return a line's settings. Those of other representations are left out, since a user may have chosen this one."""
    own = {option.name for option in options}
    others = {option.name for option in MAPPER_OPTIONS} | (representation_options().keys() - own)
    refuse_in_line(line, USERS_ONLY, "is for the user to give, not for a grammar")
    try:
        return check_all(options, {name: value for name, value in line.values.items() if name not in others})
    except SettingsError as error:
        raise line.error(str(error)) from None


def refuse_in_line(line: Directive, names: Iterable[str], reason: str) -> None:
    found = [name for name in names if name in line.values]
    if found:
        raise line.error(f"{found[0]} {reason}.")


def _implied(chosen: Mapping[str, Any], so_far: Mapping[str, Any], problem: Problem) -> dict[str, Any]:
    """Return the defaults that follow from what the user or a line of the grammar chose."""
    implied: dict[str, Any] = {}
    samples = chosen.get("downsample", 1) < 1
    if chosen.keys() & {"tournament", "selection_function"}:  # in the place of a problem's own selection
        implied["selection"] = "tournament"
    elif samples and so_far["selection"] not in LEXICASE:
        implied["selection"] = "epsilon-lexicase" if problem.real_errors else "lexicase"
    # Keeping only the best would undo another selection, and would keep a lucky noisy score for ever.
    selects = chosen.get("selection", "tournament") != "tournament" or "selection_function" in chosen
    if selects or samples or "elites" in chosen or problem.noisy:
        implied["search"] = "generational"
    search = chosen.get("search", implied.get("search"))
    if search not in (None, "plus") and "preset" not in chosen:
        implied.update(PLAIN)
    if search not in (None, "generational"):
        implied["downsample"] = None
    if search in (*MULTI_OBJECTIVE, "map-elites"):
        implied.update(selection="tournament", tournament=1 if search == "map-elites" else 2, stop_when_solved=False)
    if problem.noisy:
        implied.update(cache=0, retries=0)
    if "mutation_function" in chosen:  # a retry is a built-in mutation
        implied["retries"] = 0
    return implied


def _refuse_conflicts(values: Mapping[str, Any]) -> None:
    search = values["search"]
    if values["elites"] >= values["population"]:
        raise SettingsError(f"elites ({values['elites']}) must be fewer than the population ({values['population']}).")
    if search in MULTI_OBJECTIVE and values["selection"] != "tournament":
        raise SettingsError(f"{search} selects by tournament, not by {values['selection']} selection.")
    if search == "spea2" and values["population"] > MOST_FOR_SPEA2:
        raise SettingsError(f"spea2 takes a population of up to {MOST_FOR_SPEA2:,}. For more, use nsga2.")
    if values["downsample"] == 0:
        raise SettingsError("downsample must be above 0. It is the share of the cases that is used, and 1 uses all.")
    if (values["downsample"] or 1) < 1 and search != "generational":
        raise SettingsError(f"downsample needs the generational search: {search} compares scores across generations.")
    if (values["migrants"] or 0) >= values["population"]:
        raise SettingsError(f"migrants must be fewer than the population ({values['population']}).")
    stages = [name for name in ("selection", "crossover", "mutation") if values.get(f"{name}_function")]
    if stages and search in ("steady", "hill"):
        raise SettingsError(f"A {stages[0]} function works on a whole generation, and {search} breeds one at a time.")


def _refuse_idle(values: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """Refuse a setting that would do nothing."""
    has_islands, has_cells = (values["islands"] or 1) > 1, values["search"] == "map-elites"
    needs = {
        "migration": (has_islands, "--islands"),
        "migrants": (has_islands, "--islands"),
        "cells": (has_cells, "--search map-elites"),
        "descriptors": (has_cells, "--search map-elites"),
        "descriptors_function": (has_cells, "--search map-elites"),
    }
    idle = [name for name, (applies, _) in needs.items() if name in given and not applies]
    if idle:
        raise SettingsError(f"{idle[0].removesuffix('_function')} applies only with {needs[idle[0]][1]}.")


def _warn_of_unused(values: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """These are not refused, since an experiment may give one to all its set-ups."""
    search = values["search"]
    unused = {}
    if values["selection"] != "tournament" or "selection_function" in values:
        unused["tournament"] = "it is for tournament selection"
    if search in ("hill", "map-elites", *MULTI_OBJECTIVE):
        unused["elites"] = f"{search} keeps none"
    if search == "hill":
        unused |= dict.fromkeys(("selection", "tournament", "crossover"), "hill has one parent, and only mutates it")
    for name, reason in unused.items():
        if name in given:
            log.warning("%s has no effect here: %s.", name, reason)
