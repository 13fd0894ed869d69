"""From a user's options to a Job."""

import logging
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sgec.compiler import COMPILE_OPTIONS, GrammarText, bundled_text, choose_recipe, find_grammar, parse
from sgec.domains import as_problem
from sgec.domains.base import Problem
from sgec.errors import SettingsError, suggestion
from sgec.evolution.loop import Callback
from sgec.evolution.result import Result
from sgec.evolution.settings import SEARCH_OPTIONS, resolve, unchecked_representation_options
from sgec.files import FilePath, read_text
from sgec.module import Module, module_for
from sgec.options import Option, check_all, take
from sgec.problems import PROBLEM_OPTIONS, make_problem
from sgec.problems.bundled import Bundled, bundled_problems
from sgec.runs.job import Job, storable, take_output

GRAMMAR = Option("grammar", object, None, "Another grammar for a bundled problem.")
SEEDS = Option("seeds", object, None, "A file of programs to start from: one a line, or between blank lines.")

log = logging.getLogger("sgec")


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
    output, seeds = take_output(settings), _programs(settings.pop("seeds", None))
    settings = check_all(all_options(), settings)
    for name in take((GRAMMAR, *COMPILE_OPTIONS), settings):
        raise SettingsError(f"Give {name} to sgec.compile, not to sgec.evolve.")
    for name in () if callable(problem) else take(PROBLEM_OPTIONS, settings):
        raise SettingsError(f"Give {name} to the problem, or use sgec.run: sgec.evolve takes it only with a function.")
    inputs = {"fitness": problem, **take(PROBLEM_OPTIONS, settings)} if callable(problem) else {}
    problem = make_problem(inputs, None, 0) or as_problem(problem)
    origin = storable(inputs) if inputs else {}
    return Job(module, problem, resolve(module, problem, _settings(settings, seeds)), seeds, origin).start(
        callback, **output
    )


def all_options() -> list[Option]:
    """Return the options of `prepare`."""
    return [GRAMMAR, *COMPILE_OPTIONS, *PROBLEM_OPTIONS, *SEARCH_OPTIONS, SEEDS, *unchecked_representation_options()]


def prepare(name: FilePath | None = None, **options: Any) -> Job:
    """Check a run's options, read its files and generate its mapper."""
    options = check_all(all_options(), options)
    seed = options.setdefault("seed", secrets.randbits(32))
    compiling, inputs = take(COMPILE_OPTIONS, options), take(PROBLEM_OPTIONS, options)
    seeds = _programs(options.pop("seeds", None))
    grammar, bundled = _identify(name, options.pop("grammar", None))
    origin = storable(inputs)

    def chosen_text(variables: int | None) -> GrammarText:
        reading = (
            compiling.get("dialect"),
            compiling.get("variables") or variables or (bundled and bundled.variables) or None,
        )
        if bundled and grammar is None:
            return GrammarText(bundled_text(bundled.grammar), bundled.grammar, *reading)
        return find_grammar(grammar or "", *reading)

    if grammar or bundled:
        problem = make_problem(inputs, bundled, seed, lambda variables: parse(chosen_text(variables)))
        source = chosen_text(problem.variables if problem else None)
    elif (problem := make_problem(inputs, None, seed)) and (text := problem.default_grammar()):
        source = GrammarText(text, "<default grammar>", None, problem.variables)
    else:
        raise SettingsError(f"Name a grammar file, or a bundled problem: {', '.join(bundled_problems())}.")

    module = _module(source, compiling, problem, "preset" in options)
    if problem is None and module.domain == "ant":
        log.info("The grammar is an ant's, and there is no --trail: using the Santa Fe trail.")
        name, bundled = "ant", bundled_problems()["ant"]
        problem = make_problem(inputs, bundled, seed)
    if problem is None:
        raise SettingsError(
            "Say how programs are scored: --data TABLE, --trail FILE, --fitness FILE.py:FUNCTION or --domain FILE.c."
        )
    settings = resolve(module, problem, _settings(options, seeds), bundled.paper if bundled else None)
    return Job(module, problem, settings, seeds, {"bundled": name if bundled else None, **origin})


def _settings(given: Mapping[str, Any], seeds: Sequence[str]) -> dict[str, Any]:
    return {"restart": 0, **given} if seeds else dict(given)  # a restart would throw the seeds away


def _module(source: GrammarText, compiling: Mapping[str, Any], problem: Problem | None, preset: bool) -> Module:
    """Generate the mapper that the user asked for, or else the one that suits the problem."""
    if problem and not preset and not compiling.keys() & {"representation", "recursion"}:
        compiling = problem.default_settings(parse(source))
    return module_for(choose_recipe(source, compiling.get("representation"), compiling.get("recursion"), not preset))


def _identify(name: FilePath | None, grammar: FilePath | None) -> tuple[FilePath | None, Bundled | None]:
    """Tell a bundled problem's name from a grammar."""
    known = bundled_problems()
    if isinstance(name or grammar, Module):
        raise SettingsError("sgec.run takes a grammar. With a compiled module, use sgec.evolve(module, problem).")
    if isinstance(name, str) and name in known:
        return grammar, known[name]
    if name is not None and grammar is not None:
        raise SettingsError(f"There are two grammars: {name} and {grammar}.")
    if isinstance(name, str) and not os.path.exists(name) and not set(name) & set("./\n:"):
        hint = suggestion(name, known, "{!r}")
        raise SettingsError(f"{name!r} is neither a file nor a bundled problem.{hint} Those are: {', '.join(known)}.")
    return name or grammar, None


def _programs(seeds: FilePath | Sequence[str] | None) -> list[str]:
    """Take a list of programs, or a file of them: one a line, or between blank lines if there are any."""
    if not isinstance(seeds, str | os.PathLike):
        if not all(isinstance(seed, str) for seed in seeds or ()):
            raise SettingsError("seeds is a file or a list of programs as text. The random seed is `seed`.")
        return list(seeds or ())
    lines = [line.rstrip() for line in read_text(seeds).strip("\n").split("\n")]
    if all(lines) and not any(line[0].isspace() for line in lines):
        return lines
    return [program.strip("\n") for program in "\n".join(lines).split("\n\n") if program.strip()]
