"""`sgec run` and `sgec resume`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import click

from sgec import runs
from sgec.cli.common import Command, flags, given, json_flag, output_to_stderr, representation_flags
from sgec.cli.help import HeadedCommand
from sgec.cli.report import show_result
from sgec.compiler import COMPILE_OPTIONS
from sgec.errors import SgecError
from sgec.evolution.loop import Callback
from sgec.evolution.progress import Progress
from sgec.evolution.result import Interrupted, Result
from sgec.evolution.settings import SEARCH_OPTIONS
from sgec.module import THREADS
from sgec.options import take
from sgec.problems import PROBLEM_OPTION_GROUPS, PROBLEM_OPTIONS
from sgec.problems.bundled import bundled_problems
from sgec.projects import PARAMETERS
from sgec.workers.placement import PLACEMENT_OPTIONS

_MAIN_FLAGS = (
    "data",
    "target",
    "test",
    "examples",
    "fitness",
    "max_time",
    "generations",
    "population",
    "seed",
    "out",
    "plot",
    "as_json",
)
_PROBLEM_LINES = "\n".join(f"  {name:18}{problem.summary}" for name, problem in bundled_problems().items())


def _problem_flags(command: Command) -> Command:
    for heading, options in reversed(PROBLEM_OPTION_GROUPS.items()):
        command = flags(options, heading=heading)(command)
    return command


@click.command(
    cls=HeadedCommand, main=_MAIN_FLAGS, add_help_option=False, epilog=f"\b\nBundled problems:\n{_PROBLEM_LINES}"
)
@click.argument("problem", required=False, metavar="[PROBLEM | GRAMMAR]")
@_problem_flags
@flags([runs.GRAMMAR, PARAMETERS], COMPILE_OPTIONS, heading="The grammar")
@flags(SEARCH_OPTIONS, [runs.SEEDS], heading="The search")
@flags(runs.OUTPUT_OPTIONS, heading="Output")
@flags(representation_flags(), heading="Settings of the representations")
@json_flag
@click.option("-h", "--help", "show_help", is_flag=True, help="Show this message and exit.")
@click.pass_context
def run(context: click.Context, /, problem: str | None, as_json: bool, show_help: bool, **options: Any) -> None:
    """Evolve programs for a bundled problem, or for your own table, examples, trail or fitness function.

    Many problems have defaults of their own. Add --help to a whole command, as in `sgec run --data table.csv --help`,
    to see the values that it would use.
    """
    if show_help:
        context.obj = _settings_of(problem, given(options))
        click.echo(context.get_help())
        return
    _report(lambda callback: runs.run(problem, callback=callback, **given(options)), as_json)


def _settings_of(problem: str | None, options: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of the run that a command line describes, or none if it is incomplete."""
    take(runs.OUTPUT_OPTIONS, options)
    try:
        with output_to_stderr():
            job = runs.prepare(problem, **options)
    except SgecError:
        return {}
    return {**job.settings, "representation": job.module.representation.name, "seed": options.get("seed")}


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
