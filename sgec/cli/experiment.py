"""`sgec experiment` and `sgec reproduce`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from sgec.cli.common import flags, given, json_flag, output_to_stderr, print_json
from sgec.experiments import experiment as experiments
from sgec.experiments.report import Report


@click.command()
@click.argument("file", metavar="FILE.toml")
@flags(experiments.EXPERIMENT_OPTIONS)
@json_flag
def experiment(file: str, as_json: bool, **options: Any) -> None:
    """Run problems x set-ups x seeds, with statistics and plots."""
    with _running() as progress:
        report = experiments.experiment(file, progress=progress, **given(options))
    if as_json:
        print_json(report.as_json())
    else:
        _show(report)


@click.command(epilog=f"Papers: {', '.join(experiments.bundled_experiments())}.")
@click.argument("paper", metavar="PAPER[/EXPERIMENT]")
@flags(experiments.EXPERIMENT_OPTIONS)
@json_flag
def reproduce(paper: str, as_json: bool, **options: Any) -> None:
    """Repeat a paper's experiments."""
    reports = []
    for conduct in experiments.reproductions(paper, **given(options)):
        with _running() as progress:
            reports.append(conduct(progress))
        if not as_json:
            _show(reports[-1])
    if as_json:
        print_json([report.as_json() for report in reports])


def _show(report: Report) -> None:
    click.echo(f"{report}\n")
    click.echo(f"The results are in {report.folder}.", err=True)


@contextmanager
def _running() -> Iterator[experiments.OnProgress]:
    """Show progress on a terminal, and say what an interruption leaves."""
    from tqdm import tqdm

    bars: list[Any] = []
    counts = [0, 0]

    def show(done: int, total: int) -> None:
        counts[:] = done, total
        if not bars:
            bars.append(tqdm(total=total, initial=done, unit=" runs", leave=False, disable=not sys.stderr.isatty()))
        bars[0].update(done - bars[0].n)

    try:
        with output_to_stderr():
            yield show
    except KeyboardInterrupt:
        if bars:
            bars[0].close()
            click.echo(f"{counts[0]:,} of {counts[1]:,} runs are saved. The same command makes the rest.", err=True)
        raise
    finally:
        for bar in bars:
            bar.close()
