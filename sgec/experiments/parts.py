"""The parts of an experiment, made ready: what a worker needs to run each, and what identifies its results."""

import hashlib
import inspect
import logging
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import Any

import numpy as np

from sgec import __version__
from sgec.domains.base import Problem, digest
from sgec.evolution.functions import is_function
from sgec.evolution.rescoring import check_scores
from sgec.evolution.result import Result, as_plain
from sgec.experiments.analyses import analysis_named
from sgec.experiments.definition import Case, Cell, Definition, located
from sgec.files import open_bytes
from sgec.problems import PROBLEM_OPTIONS
from sgec.runs import FILE_OPTIONS, Job, prepare
from sgec.workers.script import Script

Record = dict[str, Any]  # a line of the journal

# These change where and how fast a run goes, and not its result.
_IMMATERIAL = ("seed", "threads", "workers")


@dataclass(frozen=True)
class Runs:
    """The runs of one cell."""

    job: Job
    problems: dict[int, Problem]  # by seed, where the data are drawn afresh for each run
    seeds: Sequence[int]
    identity: dict[str, Any]
    given: Sequence[str]  # the keys of `identity` that the user decides, and not sgec's defaults
    threads: int | None  # as the file asks

    def make(self, seed: int, threads: int) -> Record:
        problem = self.problems.get(seed, self.job.problem)
        settings = {**self.job.settings, "seed": seed, "threads": self.threads or threads}
        return _record(replace(self.job, problem=problem, settings=settings).start())

    def check(self, runs: Sequence[Mapping[str, Any]], whose: str) -> None:
        """Raise DataError if the programs that stored runs found no longer score what they did."""
        stored = {run["phenotype"]: run["fitness"] for run in runs if run["seed"] not in self.problems}
        check_scores(self.job.module, self.job.problem, self.job.settings, stored, whose)


@dataclass(frozen=True)
class Measurement:
    """One case of an analysis."""

    measure: Callable[[], list[dict[str, Any]]]
    identity: dict[str, Any]
    seeds: Sequence[int] = (0,)

    @property
    def given(self) -> Sequence[str]:
        return [name for name in self.identity if name != "sgec"]

    def make(self, seed: int, threads: int) -> Record:
        return {"rows": [{name: np.asarray(v).tolist() for name, v in row.items()} for row in self.measure()]}


Part = Runs | Measurement


def prepare_parts(definition: Definition) -> dict[str, Part]:
    """Check every part, and read its files."""
    parts: dict[str, Part] = {}
    shared: dict[str, Problem] = {}
    read_script = cache(Script.read)  # loading one can be slow
    with _each_message_once():
        for cell in definition.cells:
            with located(f"{definition.file}: {cell.name}"):
                parts[cell.name] = _runs(cell, definition.seeds, shared, read_script)
        for case in definition.cases:
            with located(f"{definition.file}: {case.name}"):
                parts[case.name] = _measurement(case)
    return parts


def _runs(cell: Cell, seeds: range, shared: dict[str, Problem], read_script: Callable[[str], Script]) -> Runs:
    options = dict(cell.options)
    if isinstance(options.get("fitness"), str) and is_function(options["fitness"]):
        options["fitness"] = read_script(options["fitness"])

    def job_for(seed: int) -> Job:
        return prepare(cell.bundled, **options, seed=seed)

    job = job_for(seeds[0])
    job.problem.source(job.module.grammar)  # which refuses a grammar that does not fit the domain
    fingerprint, recipe = job.problem.fingerprint(), job.module.recipe
    inputs = _identify({o.name: cell.options[o.name] for o in PROBLEM_OPTIONS if o.name in cell.options})
    drawn = len(seeds) > 1 and job_for(seeds[1]).problem.fingerprint() != fingerprint
    identity = {
        "sgec": __version__,
        "problem": cell.bundled,
        **inputs,
        "the problem's hash": fingerprint,
        "first_seed": seeds[0],
        "grammar": recipe.source.text,
        **{name: getattr(recipe.source, name) for name in ("dialect", "variables")},
        **{name: getattr(recipe, name) for name in ("representation", "recursion")},
        "seeds": list(job.seeds),
        **_identify(job.settings),
    }
    # Set-ups share one copy of a table.
    job = replace(job, problem=shared.setdefault(digest(cell.bundled, inputs, fingerprint), job.problem))
    problems = {seed: job_for(seed).problem for seed in seeds[1:]} if drawn else {}
    given = ["problem", *inputs, "the problem's hash", "first_seed", "seeds"]
    given += [name for name in identity if name.removesuffix("_function") in cell.options]
    given += ["grammar"] if "parameters" in cell.options else []
    return Runs(job, problems, seeds, identity, given, cell.options.get("threads"))


def _measurement(case: Case) -> Measurement:
    measure = analysis_named(case.analysis).prepare(**case.options)
    identity = {"sgec": __version__, "analysis": case.analysis, "seed": case.options.get("seed")}
    return Measurement(measure, identity | _identify(case.options))


def _identify(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return options as JSON values. A file stands for its contents, so that a project can be moved."""
    identity = {name: describe(value) for name, value in options.items() if name not in _IMMATERIAL}
    for name in options.keys() & {*FILE_OPTIONS, "grammar"}:
        if isinstance(path := options[name], str | os.PathLike) and os.path.isfile(path):
            with open_bytes(path) as file:
                identity[name] = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        elif name == "fitness" and isinstance(path, str):
            identity[name] = os.path.basename(path)  # the problem's hash covers its text
    return identity


def describe(value: Any) -> Any:
    """Return a value for JSON, with hashes in the place of arrays and functions."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(name): describe(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [describe(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "__array__"):
        array = np.atleast_1d(value)
        return "sha256:" + digest(array.astype(str) if array.dtype == object else array)
    if isinstance(value, Script):
        return f"{value.name}, sha256:{value.identity}"
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if callable(value):
        name = getattr(value, "__qualname__", type(value).__qualname__)
        return f"{name}, sha256:{digest(*_substance(value, set()))}"
    return describe(vars(value)) if hasattr(value, "__dict__") else repr(value)


def _substance(function: Any, seen: set[int]) -> Iterator[Any]:
    """Yield a function's code and the constants that it reads, and those of the functions beside it that it calls."""
    owner = getattr(function, "__self__", function)
    values = list(getattr(owner, "__dict__", {}).values())
    function = function if inspect.isroutine(function) else type(function).__call__
    if (code := getattr(function, "__code__", None)) and id(code) not in seen:
        seen.add(id(code))
        values += function.__defaults__ or ()
        values += [cell.cell_contents for cell in function.__closure__ or ()]
        codes = [code]
        for code in codes:  # which grows by those of inner functions and comprehensions
            yield code.co_code, code.co_names
            codes += filter(inspect.iscode, code.co_consts)
            values += [*code.co_consts, *map(function.__globals__.get, code.co_names)]
        for value in values:
            if inspect.isfunction(value) and value.__module__ == function.__module__:
                yield from _substance(value, seen)
            elif _is_constant(value):
                yield describe(value)


def _is_constant(value: Any) -> bool:
    """Lists and dicts are left out: a function may keep its notes in them."""
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, str | int | float | np.ndarray | np.generic)


def _record(result: Result) -> Record:
    history = {name: result.history[name].tolist() for name in result.history.dtype.names or ()}
    if result.individuals > max(history["individuals"], default=0):  # a limit broke the last generation off
        last = {name: getattr(result, name) for name in ("individuals", "evaluations", "seconds")}
        last |= {"generation": len(result.history), "best": result.fitness}
        for name, column in history.items():
            column.append(last.get(name, math.nan))
    facts = {field.name: getattr(result, field.name) for field in fields(result) if field.repr} | result.details
    run = {name: value for name, value in as_plain(facts).items() if not isinstance(value, list | dict)}
    run["fitness"] = result.fitness
    if history.get("test_fitness"):
        history["test"] = history.pop("test_fitness")
        history["test"][-1] = run["test_fitness"] = float(result.details.get("test_fitness", history["test"][-1]))
    sign, goal = -1 if result.problem.maximise else 1, result.problem.goal or 0
    solved = (at for at, best in enumerate(history["best"]) if sign * best <= sign * goal)
    at = next(solved, -1)
    for name in ("generation", "individuals", "evaluations"):
        run[f"solved_{name}"] = history[name][at] if result.solved else None
    run["phenotype"] = run.pop("phenotype")
    return {"run": run, "history": history}


@contextmanager
def _each_message_once() -> Iterator[None]:
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        before = len(said)
        said.add(record.getMessage())
        return len(said) > before

    logger = logging.getLogger("sgec")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
