"""From a user's options to a Job."""

import os
import secrets
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from sgec.compiler import COMPILE_OPTIONS, MAPPER_OPTIONS, GrammarText, bundled_text, choose_recipe, find_grammar, parse
from sgec.domains import as_problem
from sgec.domains.base import Problem
from sgec.errors import SettingsError, suggestion
from sgec.evolution.functions import allowing_functions
from sgec.evolution.loop import Callback
from sgec.evolution.plans import plan_searches
from sgec.evolution.presets import PRESETS
from sgec.evolution.result import Result
from sgec.evolution.seeding import Seeds, split_guesses
from sgec.evolution.settings import SEARCH_OPTIONS, resolve, unchecked_representation_options
from sgec.files import FilePath
from sgec.module import Module, module_for
from sgec.options import Option, check_all, take
from sgec.problems import PROBLEM_OPTIONS, make_problem
from sgec.problems.bundled import Bundled, bundled_for, bundled_problems
from sgec.projects import PARAMETERS, read_project
from sgec.runs.job import Job, storable, take_output
from sgec.runs.seeds import read_seeds

GRAMMAR = Option("grammar", object, None, "Another grammar for a bundled problem.")
SEEDS = Option("seeds", object, None, "A file of programs to start from: one a line, or between blank lines.")


def run(problem: FilePath | None = None, *, callback: Callback | None = None, **options: Any) -> Result:
    """`sgec run` from Python. `problem` is a bundled name or a grammar, and the keywords are the command's options."""
    output = take_output(options)
    return prepare(problem, **options).start(callback, **output)


def evolve(
    module: Module, problem: Problem | Callable[[str], Any], *, callback: Callback | None = None, **settings: Any
) -> Result:
    """Search a compiled grammar for a problem, or for a function of the phenotype.

    `callback` gets a Progress after each generation, and stops the run by returning True.
    """
    if not isinstance(module, Module):
        raise SettingsError(f"evolve takes the module that sgec.compile returns, not {module!r}.")
    output, seeds = take_output(settings), read_seeds(settings.pop("seeds", None))
    settings = check_all(all_options(), settings)
    if "parameters" in settings:
        raise SettingsError("Give parameters to sgec.run: such a file names its own grammar and problem.")
    compiling, inputs = take((GRAMMAR, *COMPILE_OPTIONS), settings), take(PROBLEM_OPTIONS, settings)
    if compiling:
        raise SettingsError(f"Give {next(iter(compiling))} to sgec.compile, not to sgec.evolve.")
    if inputs and not callable(problem):
        name = next(iter(inputs))
        raise SettingsError(f"Give {name} to the problem, or use sgec.run: sgec.evolve takes it only with a function.")
    if callable(problem):
        inputs = {"fitness": problem, **inputs}
    problem = make_problem(inputs, None, 0) or as_problem(problem)
    job = _job(module, problem, settings, seeds, storable(inputs) if inputs else {})
    return job.start(callback, **output)


@cache
def all_options() -> tuple[Option, ...]:
    """Return the options of `prepare`."""
    settings = [allowing_functions(option) for option in (*SEARCH_OPTIONS, *unchecked_representation_options())]
    return GRAMMAR, PARAMETERS, *COMPILE_OPTIONS, *PROBLEM_OPTIONS, SEEDS, *settings


def prepare(name: FilePath | None = None, **options: Any) -> Job:
    """Check a run's options, read its files and generate its mapper."""
    options = check_all(all_options(), options)
    project = {}
    if "parameters" in options:
        files = {} if "data" in options else {key: options.get(key) for key in ("parameters", "fitness")}
        project = {key: os.path.abspath(file) for key, file in files.items() if isinstance(file, str | os.PathLike)}
        name, options = read_project(name, options)
    seed = options.setdefault("seed", secrets.randbits(32))
    compiling, inputs = take(COMPILE_OPTIONS, options), take(PROBLEM_OPTIONS, options)
    seeds = read_seeds(options.pop("seeds", None))
    grammar, bundled = _identify(name, options.pop("grammar", None))
    origin = storable(inputs)
    if project and "data" in origin["unstored"]:  # a table that the project computes
        origin["project"] = project

    def chosen_text(variables: int | None) -> GrammarText:
        reading = (
            compiling.get("dialect"),
            compiling.get("variables") or variables or (bundled and bundled.variables) or None,
        )
        if bundled and bundled.grammar and grammar is None:
            return GrammarText(bundled_text(bundled.grammar), bundled.grammar, *reading)
        return find_grammar(grammar or "", *reading)

    if grammar or (bundled and bundled.grammar):
        problem = make_problem(inputs, bundled, seed, lambda variables: parse(chosen_text(variables)))
        source = chosen_text(problem.variables if problem else None)
        origin["grammar"] = "fixed" if "variables" in compiling else "sized by the problem"
    elif (problem := make_problem(inputs, bundled, seed)) and (text := problem.default_grammar()):
        source = GrammarText(text, "<default grammar>", None, problem.variables)
        origin["grammar"] = "default"
    else:
        raise SettingsError(f"Name a grammar file, or a bundled problem: {', '.join(bundled_problems())}.")

    if problem is None and (name := bundled_for(parse(source))):
        bundled = bundled_problems()[name]
        problem = make_problem(inputs, bundled, seed)
    if problem is None:
        raise SettingsError(
            "Say how programs are scored: --data TABLE, --trail FILE, --fitness FILE.py:FUNCTION or --domain FILE.c."
        )
    module = _module(source, compiling, problem, options.get("preset"))
    origin = {"bundled": name if bundled else None, **origin}
    mapper_is_given = any(option.name in compiling for option in MAPPER_OPTIONS)
    return _job(module, problem, options, seeds, origin, bundled.paper if bundled else None, mapper_is_given)


def _job(
    module: Module,
    problem: Problem,
    given: Mapping[str, Any],
    seeds: Seeds,
    origin: dict[str, Any],
    paper: Mapping[str, Any] | None = None,
    mapper_is_given: bool = False,
) -> Job:
    seeds, guesses = split_guesses(module, problem, seeds)
    if seeds:  # a restart would throw them away
        given = {"restart": 0, **given}
    settings = resolve(module, problem, given, paper)
    searches = plan_searches(module, problem, settings, given, mapper_is_given)
    return Job(module, problem, settings, seeds, searches, guesses, origin)


def _module(source: GrammarText, compiling: Mapping[str, Any], problem: Problem, preset: str | None) -> Module:
    """Generate the mapper that the user asked for, or else the one that the preset, grammar or problem does."""
    if preset:
        defaults = PRESETS[preset].compile if preset in PRESETS else {}
    else:
        defaults = problem.compile_defaults(parse(source))
    representation, recursion = compiling.get("representation"), compiling.get("recursion")
    return module_for(choose_recipe(source, representation, recursion, defaults, preset=bool(preset)))


def _identify(name: FilePath | None, grammar: FilePath | None) -> tuple[FilePath | None, Bundled | None]:
    """Tell a bundled problem's name from a grammar."""
    known = bundled_problems()
    if isinstance(name, Module) or isinstance(grammar, Module):
        raise SettingsError("sgec.run takes a grammar. With a compiled module, use sgec.evolve(module, problem).")
    for given in (name, grammar):
        if not isinstance(given, str | os.PathLike | None):
            raise SettingsError(
                f"A grammar is a path or BNF text, not {type(given).__name__}. A table is given as data."
            )
    if isinstance(name, str) and name in known:
        return grammar, known[name]
    if name is not None and grammar is not None:
        raise SettingsError(f"There are two grammars: {name} and {grammar}.")
    if isinstance(name, str) and not os.path.exists(name) and not set(name) & set("./\n:"):
        hint = suggestion(name, known, "{!r}")
        raise SettingsError(f"{name!r} is neither a file nor a bundled problem.{hint} Those are: {', '.join(known)}.")
    return name or grammar, None
