"""`sgec run` and `sgec resume`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import click

from sgec import runs
from sgec.cli.common import flags, given, json_flag, output_to_stderr, representation_flags
from sgec.cli.report import show_result
from sgec.compiler import COMPILE_OPTIONS
from sgec.evolution.loop import Callback
from sgec.evolution.progress import Progress
from sgec.evolution.result import Interrupted, Result
from sgec.evolution.settings import SEARCH_OPTIONS
from sgec.module import THREADS
from sgec.problems import PROBLEM_OPTIONS
from sgec.problems.bundled import bundled_problems
from sgec.workers.placement import PLACEMENT_OPTIONS


@click.command(
    epilog="\b\nBundled problems:\n" + "\n".join(f"  {name:16}{p.summary}" for name, p in bundled_problems().items())
)
@click.argument("problem", required=False, metavar="[PROBLEM | GRAMMAR]")
@flags(
    PROBLEM_OPTIONS,
    [runs.GRAMMAR],
    COMPILE_OPTIONS,
    SEARCH_OPTIONS,
    [runs.SEEDS],
    runs.OUTPUT_OPTIONS,
    representation_flags(),
)
@json_flag
def run(problem: str | None, as_json: bool, **options: Any) -> None:
    """Evolve programs for a bundled problem, or for your grammar with a table, trail or fitness function."""
    _report(lambda callback: runs.run(problem, callback=callback, **given(options)), as_json)


@click.command()
@click.argument("folder")
@flags(
    [
        replace(option, help="A new limit, in place of the run's.")
        for option in SEARCH_OPTIONS
        if option.name in runs.RESUME_LIMITS
    ],
    [THREADS, *PLACEMENT_OPTIONS],
    [
        replace(option, help="Where the file is now, if it has moved.")
        for option in PROBLEM_OPTIONS
        if option.name in runs.FILE_OPTIONS
    ],
)
@json_flag
def resume(folder: str, as_json: bool, **options: Any) -> None:
    """Carry on a run that was started with --out FOLDER."""
    _report(lambda callback: runs.resume(folder, callback=callback, **given(options)), as_json)


def _report(start: Callable[[Callback | None], Result], as_json: bool) -> None:
    try:
        with output_to_stderr(), _progress_bar() as callback:
            result = start(callback)
    except Interrupted as interruption:
        if interruption.result:
            show_result(interruption.result, as_json)
        else:
            click.echo("Interrupted before any program was scored.", err=True)
        raise
    show_result(result, as_json)


@contextmanager
def _progress_bar() -> Iterator[Callback | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    form = "{percentage:3.0f}%|{bar}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=form, leave=False, delay=0.2, miniters=0) as bar:

        def show(progress: Progress) -> None:
            spent = {
                "generations": progress.generation,
                "max_time": progress.seconds,
                "max_evaluations": progress.evaluations,
            }
            share = max(
                (used / progress.settings[name] for name, used in spent.items() if progress.settings[name]), default=1
            )
            bar.desc = f"generation {progress.generation:,}, best {progress.fitness:.6g}"
            bar.update(min(1, share) - bar.n)

        yield show
