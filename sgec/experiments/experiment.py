"""Running experiments: `sgec.experiment` and `sgec.reproduce`."""

import logging
import os
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from importlib.resources import files
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from sgec.codegen.build import build_together
from sgec.codegen.engine import engine_source
from sgec.codegen.toolchain import usable_cpus
from sgec.errors import FitnessError, SettingsError
from sgec.evolution.checkpoint import locked
from sgec.experiments.definition import RUNS, Definition, located, read_definition
from sgec.experiments.parts import Part, Record, Runs, prepare_parts
from sgec.experiments.report import Report
from sgec.experiments.store import Records, Store
from sgec.files import FilePath
from sgec.options import Option, check_all, one_of
from sgec.workers.calls import with_frames
from sgec.workers.placement import SCHEDULER, Placement
from sgec.workers.pool import Pool, result_of
from sgec.workers.process import Crashed, Worker

EXPERIMENT_OPTIONS = (
    Option("out", object, None, "The folder for the results. Default: results/NAME."),
    RUNS,
    Option("workers", int, None, "Runs at a time. Default: one for each CPU.", 1, 1024),
    SCHEDULER,
    Option("overwrite", bool, None, "Discard the results that are in the folder."),
    Option("plots", bool, True, "Draw the plots."),
)
MOST_PENDING = 2048  # tasks that an executor holds at a time

OnProgress = Callable[[int, int], object]  # takes the runs that are done, and their total

log = logging.getLogger("sgec")


def experiment(
    definition: FilePath | Mapping[str, Any],
    *,
    executor: Any = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> Report:
    """Run problems x set-ups x seeds, as a TOML file or a dict describes them. docs/experiments.md has the keys.

    The keywords are the flags of `sgec experiment`. Runs that the folder already holds are not made again.
    """
    options = _checked(options, progress)
    if not isinstance(definition, Mapping) and "out" not in options:
        options["out"] = Path(str(definition)).parent / "results" / Path(str(definition)).stem
    place = Placement(options.get("workers"), None, options.get("scheduler"), executor)
    read = read_definition(definition, options.get("runs"))
    return _conduct(read, prepare_parts(read), place, options, progress)


def reproduce(name: str, **options: Any) -> list[Report]:
    """Run a paper's bundled experiments, or one of them as PAPER/FILE. The keywords are those of `experiment`."""
    return [conduct() for conduct in reproductions(name, **options)]


def reproductions(
    name: str, *, executor: Any = None, progress: OnProgress | None = None, **options: Any
) -> list[Callable[[], Report]]:
    """Check all of a paper's experiments, and return a function that runs each."""
    options = _checked(options, progress)
    place = Placement(options.get("workers"), None, options.get("scheduler"), executor)
    paper, _, chosen = str(name).partition("/")
    known = bundled_experiments()
    found = known[one_of("paper", paper, known)]
    out = Path(options.get("out", Path("results", paper)))
    stems = [one_of("experiment", chosen, found)] if chosen else found
    ready: list[Callable[[], Report]] = []
    for stem in stems:
        definition = read_definition(found[stem], options.get("runs"))
        own = {**options, "out": out / stem if len(found) > 1 else out}
        ready.append(partial(_conduct, definition, prepare_parts(definition), place, own, progress))
    return ready


def bundled_experiments() -> dict[str, dict[str, Path]]:
    """Return the bundled files, by paper and then by name."""
    papers: dict[str, dict[str, Path]] = {}
    for path in sorted(Path(str(files("sgec.grammars"))).glob("experiments/*/*.toml")):
        papers.setdefault(path.parent.name, {})[path.stem] = path
    return papers


def _checked(options: Mapping[str, Any], progress: Any) -> dict[str, Any]:
    options = check_all(EXPERIMENT_OPTIONS, options)
    if not isinstance(options.get("out", ""), str | os.PathLike):
        raise SettingsError(f"out must be a path, not {options['out']!r}.")
    if not (progress is None or callable(progress)):
        raise SettingsError(f"progress must be a function, not {progress!r}.")
    return options


def _conduct(
    definition: Definition,
    parts: dict[str, Part],
    place: Placement,
    options: dict[str, Any],
    progress: OnProgress | None,
) -> Report:
    folder = Path(options["out"]).absolute() if "out" in options else None
    wanted = [(name, seed) for name, part in parts.items() for seed in part.seeds]
    with ExitStack() as stack:
        store = None
        if folder:
            stack.enter_context(locked(folder))
            store = Store(folder, definition, parts, options.get("overwrite", False))
        records: Records = store.records if store else {}
        if records:
            log.info("%s already holds %s of the %s runs.", folder, f"{len(records):,}", f"{len(wanted):,}")
        # Seed by seed, so that a set-up that fails does so early.
        missing = sorted((key for key in wanted if key not in records), key=lambda key: key[1])
        with _showing(progress, len(records), len(wanted), store is not None) as advance:
            for record in stack.enter_context(closing(_make_all(parts, missing, place))):
                if store:
                    store.add(record)
                records[record["part"], record["seed"]] = record
                advance()
        report = Report(definition, parts, records, folder)
        if folder:
            report.write(folder)
            if options.get("plots", True):
                from sgec.experiments.plots import draw_all

                draw_all(report, folder)
    return report


@contextmanager
def _showing(progress: OnProgress | None, done: int, total: int, saved: bool) -> Iterator[Callable[[], None]]:
    """Tell the callback of each run, or else show a bar in a terminal or a notebook."""
    from tqdm import tqdm

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules

    def advance(count: int = 1) -> None:
        nonlocal done
        done += count
        bar.update(count)
        if progress:
            progress(done, total)

    try:
        with tqdm(total=total, initial=done, unit=" runs", leave=False, disable=bool(progress) or not watched) as bar:
            advance(0)
            yield advance
    except KeyboardInterrupt:
        if saved:
            log.info("%s of %s runs are saved. To make the rest, run it again without --overwrite.", done, total)
        raise


def _make_all(
    parts: dict[str, Part], missing: list[tuple[str, int]], place: Placement
) -> Generator[Record, None, None]:
    """Yield the record of each run as it finishes."""
    if not missing:
        return
    threads = 1
    if place.executor is None and place.scheduler is None:
        workers = min(place.workers or usable_cpus(), len(missing))
        jobs = [part.job for part in parts.values() if isinstance(part, Runs)]
        sources = {plan.module.source for job in jobs for plan in job.plans}
        sources |= {job.problem.source(job.module.grammar) for job in jobs}
        build_together([engine_source(), *sources])
        threads, place = 1 if place.workers else usable_cpus() // workers, Placement(workers)
        if workers == 1:
            yield from (_make(parts, name, seed, threads) for name, seed in missing)
            return
    with closing(Pool(parts, place)) as pool:
        finished: SimpleQueue[Future[Record]] = SimpleQueue()
        for at in range(len(missing) + MOST_PENDING):
            if at < len(missing):
                pool.submit(_make_at, *missing[at], threads).add_done_callback(finished.put)
            if at >= MOST_PENDING:
                yield result_of(finished.get())


def _make_at(worker: Worker, name: str, seed: int, threads: int) -> Record:
    try:
        return worker.call(_make_elsewhere, name, seed, threads)
    except Crashed:
        raise FitnessError(
            f"{name}, seed {seed}: the run's process died. If the fitness function can crash, give it a time_limit."
        ) from None


def _make_elsewhere(parts: dict[str, Part], name: str, seed: int, threads: int) -> Record:
    try:
        return _make(parts, name, seed, threads)
    except FitnessError as error:
        raise with_frames(error) from None


def _make(parts: dict[str, Part], name: str, seed: int, threads: int) -> Record:
    with located(f"{name}, seed {seed}" if isinstance(parts[name], Runs) else name):
        return {"part": name, "seed": seed, **parts[name].make(seed, threads)}
