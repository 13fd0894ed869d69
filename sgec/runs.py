"""Starting and resuming runs: `sgec.run`, `sgec.evolve` and `sgec.resume`."""

import logging
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sgec.compiler import COMPILE_OPTIONS, GrammarText, Recipe, bundled_text, choose_recipe, find_grammar, parse
from sgec.domains import as_problem
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError, suggestion
from sgec.evolution.loop import Callback, run_search
from sgec.evolution.plot import check_plot_path
from sgec.evolution.result import Result
from sgec.evolution.settings import SEARCH_OPTIONS, representation_options, resolve
from sgec.files import FilePath, read_text
from sgec.grammar.model import Grammar
from sgec.module import SEED, Module, module_for
from sgec.options import Option, check_all
from sgec.problems import PROBLEM_OPTIONS, make_problem
from sgec.problems.bundled import Bundled, bundled_problems

GRAMMAR = Option("grammar", object, None, "Another grammar for a bundled problem.")
SEEDS = Option("seeds", object, None, "A file of programs to start from: one a line, or between blank lines.")
OUTPUT_OPTIONS = (
    Option("out", object, None, "A folder for checkpoints and the result."),
    Option("overwrite", bool, None, "Replace a run that is in the folder."),
    Option("checkpoint_every", float, None, "Seconds between checkpoints. Default: 10, or more if they are slow."),
    Option("plot", object, None, "Draw the fitness curve and the best program's behaviour in this file."),
)
FILE_OPTIONS = ("data", "test", "trail", "fitness", "domain")
# What a resumed run may change.
RESUME_LIMITS = ("generations", "max_time", "max_evaluations")

log = logging.getLogger("sgec")


@dataclass(frozen=True)
class Job:
    """A run that has been checked and is ready to start, here or in another process."""

    module: Module
    problem: Problem
    settings: dict[str, Any]
    seeds: Sequence[str] = ()
    origin: dict[str, Any] = field(default_factory=dict)  # how to make the problem again

    def start(self, callback: Callback | None = None, **output: Any) -> Result:
        output = check_all(OUTPUT_OPTIONS, output)
        if "plot" in output and Path(output["plot"]).parent != Path(output.get("out", os.devnull)):
            check_plot_path(output["plot"])
        if "out" in output:
            result = self._start_in(
                Path(output["out"]), callback, output.get("overwrite", False), output.get("checkpoint_every")
            )
        else:
            result = run_search(self.module, self.problem, self.settings, self.seeds, callback)
        if "plot" in output:
            result.plot(output["plot"])
        return result

    def _start_in(self, folder: Path, callback: Callback | None, overwrite: bool, interval: float | None) -> Result:
        from sgec.evolution.checkpoint import CHECKPOINT, HISTORY, RESULT, Checkpoints, locked

        source = self.module.recipe.source
        record = {
            "recipe": asdict(self.module.recipe),
            "grammar_path": os.path.abspath(source.file)
            if os.path.isfile(source.file) and read_text(source.file) == source.text
            else None,
            "problem": self.origin,
            "fingerprint": self.problem.fingerprint(),
            "settings": self.settings,
            "seeds": list(self.seeds),
            "checkpoint_every": interval,
        }
        with locked(folder):
            if not overwrite and any((folder / name).exists() for name in (CHECKPOINT, RESULT, HISTORY)):
                raise DataError(
                    f"{folder} already holds a run. Use `sgec resume {folder}`, another folder, or --overwrite."
                )
            return run_search(
                self.module, self.problem, self.settings, self.seeds, callback, Checkpoints(folder, record, interval)
            )


def run(problem: FilePath | None = None, *, callback: Callback | None = None, **options: Any) -> Result:
    """`sgec run` from Python. `problem` is a bundled name or a grammar, and the keywords are the command's options."""
    output = _take(OUTPUT_OPTIONS, options)
    return prepare(problem, **options).start(callback, **output)


def evolve(
    module: Module, problem: Problem | Callable[[str], Any], *, callback: Callback | None = None, **settings: Any
) -> Result:
    """Search a compiled grammar for a problem, or for a function of the phenotype.

    `callback` gets a Progress after each generation, and stops the run by returning True.
    """
    if not isinstance(module, Module):
        raise SettingsError(f"evolve takes the module that sgec.compile returns, not {module!r}.")
    output, seeds = _take(OUTPUT_OPTIONS, settings), _programs(settings.pop("seeds", None))
    if not isinstance(problem, Problem):
        problem = make_problem({"fitness": problem, **_take(PROBLEM_OPTIONS, settings)}, None, 0) or problem
    problem = as_problem(problem)
    return Job(module, problem, resolve(module, problem, settings), seeds).start(callback, **output)


def all_options() -> list[Option]:
    """Return the options of `prepare`. A representation's own are checked once it is known."""
    own = [Option(name, object, None, "") for name in representation_options()]
    return [GRAMMAR, *COMPILE_OPTIONS, *PROBLEM_OPTIONS, *SEARCH_OPTIONS, SEEDS, *own]


def prepare(name: FilePath | None = None, **options: Any) -> Job:
    """Check a run's options, read its files and generate its mapper."""
    options = check_all(all_options(), options)
    options.setdefault(SEED.name, secrets.randbits(32))
    compiling, inputs, seeds = (
        _take(COMPILE_OPTIONS, options),
        _take(PROBLEM_OPTIONS, options),
        _programs(options.pop("seeds", None)),
    )
    grammar, bundled = _identify(name, options.pop("grammar", None))

    def read_grammar(variables: int | None) -> Grammar:
        text = bundled_text(bundled.grammar) if bundled and grammar is None else grammar or ""
        return parse(find_grammar(text, compiling.get("dialect"), compiling.get("variables") or variables))

    problem = make_problem(inputs, bundled, options["seed"], read_grammar if grammar or bundled else None)

    reading = (
        compiling.get("dialect"),
        compiling.get("variables") or (problem and problem.variables) or (bundled and bundled.variables) or None,
    )
    if grammar is not None:
        source = find_grammar(grammar, *reading)
    elif bundled:
        source = GrammarText(bundled_text(bundled.grammar), bundled.grammar, *reading)
    elif problem and (text := problem.default_grammar()):
        source = GrammarText(text, "<default grammar>", None, reading[1])
    else:
        raise SettingsError(f"Name a grammar file, or a bundled problem: {', '.join(bundled_problems())}.")

    if problem and "preset" not in options and not compiling.keys() & {"representation", "recursion"}:
        compiling = {**problem.default_settings(parse(source)), **compiling}
    module = module_for(choose_recipe(source, compiling.get("representation"), compiling.get("recursion")))
    if problem is None and module.domain == "ant":
        log.info("The grammar is an ant's, and there is no --trail: using the Santa Fe trail.")
        name, bundled = "ant", bundled_problems()["ant"]
        problem = make_problem(inputs, bundled, options["seed"])
    if problem is None:
        raise SettingsError(
            "Say how programs are scored: --data TABLE, --trail FILE, --fitness FILE.py:FUNCTION or --domain FILE.c."
        )
    settings = resolve(module, problem, options, bundled.paper if bundled else None)
    return Job(module, problem, settings, seeds, {"bundled": name if bundled else None, **_storable(inputs)})


def resume(
    folder: FilePath,
    problem: Problem | Callable[[str], Any] | None = None,
    *,
    callback: Callback | None = None,
    **options: Any,
) -> Result:
    """Carry on the run in a folder.

    Give again what could not be stored: the `problem` of `evolve`, or arrays and functions that `run` took as keywords.
    Keywords may also name files that have moved, set `threads`, or set new limits to take a finished run further.
    """
    from sgec.evolution.checkpoint import CHECKPOINT, Checkpoints, Stored, locked, read_checkpoint, reading

    changeable = [option for option in SEARCH_OPTIONS if option.name in (*RESUME_LIMITS, "threads")]
    options = check_all([*changeable, *PROBLEM_OPTIONS], options)
    inputs, folder = _take(PROBLEM_OPTIONS, options), Path(folder)
    if not (folder / CHECKPOINT).is_file():
        read_checkpoint(folder)  # which says so, before a lock could create the folder
    with locked(folder):
        stored = read_checkpoint(folder)
        with reading(folder / CHECKPOINT):
            record, recipe = stored.run, stored.run["recipe"]
            settings: dict[str, Any]
            source, settings, origin = (
                GrammarText(**recipe["source"]),
                {**record["settings"], "threads": None},
                record["problem"],
            )
        if (path := record["grammar_path"]) and os.path.isfile(path) and read_text(path) != source.text:
            raise DataError(
                f"{path} has changed since the run began. Restore it, or move it away to use the run's own copy."
            )
        module = module_for(Recipe(source, recipe["representation"], recipe["recursion"]))
        if not isinstance(problem, Problem):
            again = {**inputs, **({"fitness": problem} if problem else {})}
            problem = _problem_again(origin, again, settings["seed"], module.grammar)
        if problem.fingerprint() != record["fingerprint"]:
            named = {**origin.get("options", {}), **_storable(inputs)["options"]}
            what = " or ".join(str(named[name]) for name in FILE_OPTIONS if name in named) or "The problem"
            raise DataError(f"{what} has changed since the run in {folder} began. Restore it, or start a new run.")
        if options.keys() & RESUME_LIMITS:
            settings |= dict.fromkeys(RESUME_LIMITS)
            stored = Stored({**record, "stopped": None}, stored.arrays)
        settings = resolve(module, problem, settings | options) | {
            name: (settings | options)[name] for name in RESUME_LIMITS
        }
        checkpoints = Checkpoints(folder, {**record, "settings": settings}, record["checkpoint_every"], stored)
        del stored
        return run_search(module, problem, settings, record["seeds"], callback, checkpoints)


def _problem_again(origin: Mapping[str, Any], inputs: Mapping[str, Any], seed: int, grammar: Grammar) -> Problem:
    missing = [name for name in origin.get("unstored", ()) if name not in inputs]
    bundled = bundled_problems().get(origin.get("bundled", ""))
    options = {**origin.get("options", {}), **inputs}
    problem = None if missing else make_problem(options, bundled, seed, lambda variables: grammar)
    if problem is None:
        needed = ", ".join(f"{name}=..." for name in missing) or "problem"
        raise SettingsError(
            f"This run's problem was made in Python and is not stored: call sgec.resume(folder, {needed})."
        )
    return problem


def _storable(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Split a problem's options into plain values, with paths made absolute, and the names of the rest."""
    plain: dict[str, Any] = {
        name: value for name, value in inputs.items() if isinstance(value, str | os.PathLike | int | float)
    }
    for name in plain.keys() & FILE_OPTIONS:
        if name != "domain" or os.path.isfile(plain[name]):
            plain[name] = os.path.abspath(plain[name])
    return {"options": plain, "unstored": sorted(inputs.keys() - plain.keys())}


def _take(options: Sequence[Option], keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove the keywords that are among the options, and return them checked."""
    return check_all(options, {option.name: keywords.pop(option.name) for option in options if option.name in keywords})


def _identify(name: FilePath | None, grammar: FilePath | None) -> tuple[FilePath | None, Bundled | None]:
    """Tell a bundled problem's name from a grammar."""
    known = bundled_problems()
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
