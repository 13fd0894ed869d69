"""`sgec experiment` and `sgec reproduce`."""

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
    with output_to_stderr():
        report = experiments.experiment(file, **given(options))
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
        with output_to_stderr():
            reports.append(conduct())
        if not as_json:
            _show(reports[-1])
    if as_json:
        print_json([report.as_json() for report in reports])


def _show(report: Report) -> None:
    click.echo(f"{report}\n")
    click.echo(f"The results are in {report.folder}.", err=True)
