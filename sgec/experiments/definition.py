"""An experiment file, read and checked. docs/experiments.md describes it."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgec.errors import SettingsError, SgecError, suggestion
from sgec.evolution.functions import FUNCTION_OPTIONS, is_function
from sgec.experiments.tables import TABLES
from sgec.files import FilePath, read_text
from sgec.options import Option, check_all, one_of
from sgec.runs import FILE_OPTIONS, all_options

MOST_RUNS = 100_000
RUNS = Option("runs", int, None, "Runs for each problem and set-up, in place of the file's.", 1, MOST_RUNS)
PLOTS = (
    "best",
    "best-by-evaluations",
    "success",
    "success-by-evaluations",
    "test",
    "mean",
    "size",
    "final-sizes",
    "sweep",
)

_FIRST_SEED = Option("first_seed", int, 1, "", high=2**63)
_KEYS = ("title", "notes", "runs", "first_seed", "baseline", "plots", "plot_format")
SECTIONS = ("options", "problems", "setups", "analyses")
_PROBLEM_KEYS = ("problem", "only", "sweep", "published", "setups")
_PUBLISHED = (
    *(Option(name, float, None, "", low=-float("inf")) for name in ("mean", "sd", "test_sd")),
    *(Option(name, float, None, "", high=1) for name in ("success", "p")),
    Option("effect", str, None, "", choices=("", "+", "++", "+++")),
)
_SOURCES = ("data", "examples", "trail", "fitness", "domain", "parameters")  # of a problem that is not bundled
_MAY_BE_BUILT_IN = ("grammar", "domain", "problem")
_NOT_FOR_A_RUN = {
    "seed": "Set runs and first_seed at the top of the file.",
    "scheduler": "Give it to the experiment as a whole, with --scheduler.",
    "executor": "Give it to sgec.experiment.",
}


@dataclass(frozen=True, eq=False)
class Cell:
    """One problem, at one value of its sweep, under one set-up."""

    problem: str
    setup: str
    bundled: str | None
    options: dict[str, Any]
    sweep: str | None = None
    value: Any = None
    published: dict[str, Any] = field(default_factory=dict)

    @property
    def group(self) -> str:
        """The cells of a group are compared with each other."""
        return f"{self.problem}, {self.sweep} = {self.value}" if self.sweep else self.problem

    @property
    def name(self) -> str:
        return f"{self.group} / {self.setup}"


@dataclass(frozen=True, eq=False)
class Case:
    """One run of an analysis."""

    table: str
    analysis: str
    label: str
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return f"analysis {self.table}" + (f" / {self.label}" if self.label else "")


@dataclass(frozen=True)
class Definition:
    file: str
    content: Mapping[str, Any]
    title: str
    notes: str
    seeds: range
    baseline: str | None
    plots: list[str] | None
    plot_format: str
    cells: list[Cell]
    cases: list[Case]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place before the message of any error inside."""
    try:
        yield
    except SgecError as error:
        error.args = (f"{place}: {error}",)
        raise


def read_definition(source: FilePath | Mapping[str, Any], runs: int | None = None) -> Definition:
    if isinstance(source, Mapping):
        file, folder, content = "the experiment", Path(), source
    elif isinstance(source, str | os.PathLike):
        file, folder = os.fspath(source), Path(source).parent
        try:
            content = tomllib.loads(read_text(source, SettingsError))
        except tomllib.TOMLDecodeError as error:
            raise SettingsError(f"{file} is not valid TOML: {error}.") from None
    else:
        raise SettingsError(f"An experiment is a TOML file or a dict, not {type(source).__name__}.")
    with located(file):
        return _define(file, folder, content, runs)


def _define(file: str, folder: Path, content: Mapping[str, Any], runs: int | None) -> Definition:
    if misplaced := content.keys() & ({option.name for option in all_options()} - {"seed", "seeds"}):
        raise SettingsError(f"{min(misplaced)} is an option of a run: put it under [options].")
    if content.keys() & {"seed", "seeds"}:
        raise SettingsError("Give the seeds as runs = N, and first_seed = N if that is not 1.")
    _known(content, (*_KEYS, *SECTIONS))
    first, count = _FIRST_SEED.check(content.get("first_seed", 1)), RUNS.check(runs or content.get("runs", 30))
    with located("[options]"):
        common = _run_options(content.get("options", {}))
    setups = {}
    for name, table in (_tables(content, "setups") or {"default": {}}).items():
        with located(f"[setups.{name}]"):
            setups[name] = _run_options(table)
    cells: list[Cell] = []
    for name, table in _tables(content, "problems").items():
        with located(f"[problems.{name}]"):
            cells += _cells(name, table, common, setups, folder)
    cases: list[Case] = []
    for name, table in _tables(content, "analyses").items():
        with located(f"[analyses.{name}]"):
            cases += _cases(name, table, folder)
    if not cells and not cases:
        raise SettingsError("There is nothing to run. Add a table such as [problems.ant].")
    if len(cells) * count > MOST_RUNS:
        raise SettingsError(f"That is {len(cells) * count:,} runs, and the limit is {MOST_RUNS:,}.")
    if len({part.name for part in [*cells, *cases]}) < len(cells) + len(cases):  # type: ignore[attr-defined]
        raise SettingsError("Two problems or set-ups have the same name, or a sweep repeats a value.")
    return Definition(
        file=file,
        content=content,
        title=str(content.get("title", "")),
        notes=str(content.get("notes", "")).strip(),
        seeds=range(first, first + count),
        baseline=one_of("baseline", content["baseline"], setups) if "baseline" in content else None,
        plots=_names(content, "plots", "plot", PLOTS) if "plots" in content else None,
        plot_format=one_of("plot_format", content.get("plot_format", "png"), ("png", "svg", "pdf")),
        cells=cells,
        cases=cases,
    )


def _cells(
    name: str, table: Mapping[str, Any], common: dict[str, Any], setups: dict[str, dict[str, Any]], folder: Path
) -> Iterator[Cell]:
    own = _run_options(table, _PROBLEM_KEYS)
    pairs, published = _tables(table, "setups"), _tables(table, "published")
    for setup in [*pairs, *published]:
        one_of("set-up", setup, setups)
    swept, values = _sweep(table)
    if swept and published:
        raise SettingsError("A problem with a sweep cannot have published figures.")
    for value in values:
        for setup in _names(table, "only", "set-up", setups) if "only" in table else setups:
            with located(f"set-up {setup}"):
                options = {**common, **own, **setups[setup], **_run_options(pairs.get(setup, {}))}
                if scoring := {"metric", "maximise"} & {*setups[setup], *pairs.get(setup, {})}:
                    raise SettingsError(f"Give {min(scoring)} to the problem: set-ups must share it to be compared.")
                figures = check_all(_PUBLISHED, published.get(setup, {}))
            options |= _run_options({swept: value}) if swept else {}
            has_source = options.keys() & set(_SOURCES)
            bundled = table.get("problem", None if has_source else name)
            if bundled is not None:
                bundled = _bundled(bundled, "problem" in table)
            yield Cell(name, setup, bundled, _anchored(options, folder), swept, value, figures)


def _bundled(name: Any, named: bool) -> str:
    from sgec.problems.bundled import bundled_problems

    try:
        return one_of("bundled problem", name, bundled_problems())
    except SettingsError as error:
        if named:
            raise
        raise SettingsError(f"{error} For your own, give {', '.join(_SOURCES[:-1])} or {_SOURCES[-1]}.") from None


def _sweep(table: Mapping[str, Any]) -> tuple[str | None, list[Any]]:
    match table.get("sweep"):
        case None:
            return None, [None]
        case dict(sweep) if len(sweep) == 1:
            [(name, values)] = sweep.items()
            values = list(values) if isinstance(values, list | tuple | range) else []
            if values and all(isinstance(value, str | int | float) for value in values):
                return name, values
    raise SettingsError("sweep is one option with a list of numbers or words, such as { steps = [400, 600] }.")


def _cases(name: str, table: Mapping[str, Any], folder: Path) -> Iterator[Case]:
    if not re.fullmatch(r"\w[\w -]{0,99}", name) or name.lower() in (*TABLES, *PLOTS):
        raise SettingsError("The name is for files: use letters, digits and -, and not that of another table or plot.")
    common = {key: value for key, value in table.items() if key not in ("analysis", "cases")}
    for label, options in (_tables(table, "cases") or {"": {}}).items():
        yield Case(name, table.get("analysis", name), label, _anchored({**common, **options}, folder))


def _run_options(table: Any, others: Iterable[str] = ()) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise SettingsError(f"Expected a table of options, not {table!r}.")
    if refused := table.keys() & _NOT_FOR_A_RUN.keys():
        name = min(refused)
        raise SettingsError(f"{name} cannot be set here. {_NOT_FOR_A_RUN[name]}")
    if misplaced := table.keys() & _KEYS:
        raise SettingsError(f"{min(misplaced)} belongs at the top of the file, before any [table].")
    known = all_options()
    _known(table, [*(option.name for option in known), *others])
    return check_all(known, {name: value for name, value in table.items() if name not in others})


def _anchored(options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Make paths relative to the experiment's file."""
    anchored = dict(options)
    for name in options.keys() & {*FILE_OPTIONS, "seeds", "parameters", *_MAY_BE_BUILT_IN}:
        if isinstance(value := options[name], str) and "::=" not in value and folder != Path():
            path = os.path.join(folder, value)
            if name not in _MAY_BE_BUILT_IN or os.sep in value or os.path.isfile(path) or os.path.isfile(value):
                anchored[name] = path
    for name in options.keys() & FUNCTION_OPTIONS:
        if isinstance(options[name], str) and is_function(options[name]):
            anchored[name] = os.path.join(folder, options[name])
    return anchored


def _known(table: Mapping[str, Any], keys: Iterable[str]) -> None:
    keys = list(keys)
    for name in table:
        if name not in keys:
            raise SettingsError(f"Unknown key {name!r}.{suggestion(str(name), keys, '{!r}')}")


def _tables(table: Mapping[str, Any], key: str) -> dict[str, Mapping[str, Any]]:
    found = table.get(key, {})
    if key == "problems" and isinstance(found, list) and all(isinstance(name, str) for name in found):
        return {name: {} for name in found}
    if not isinstance(found, Mapping) or not all(isinstance(each, Mapping) for each in found.values()):
        raise SettingsError(f"{key} holds a table for each name: write [{key}.NAME], and its keys below.")
    return {str(name): each for name, each in found.items()}


def _names(table: Mapping[str, Any], key: str, what: str, known: Iterable[str]) -> list[str]:
    if not isinstance(table[key], list | tuple):
        raise SettingsError(f"{key} must be a list, not {table[key]!r}.")
    return list(dict.fromkeys(one_of(what, name, known) for name in table[key]))
