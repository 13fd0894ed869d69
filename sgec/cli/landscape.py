"""`sgec analyze landscape`."""

from typing import Any

import click

from sgec.cli.common import flags, given, json_flag, output_to_stderr, print_json, representation_flags
from sgec.experiments import landscape as analysis
from sgec.experiments.tables import columns_of, shown


@click.command()
@click.argument("problem", required=False, metavar="[PROBLEM | GRAMMAR]")
@flags(analysis.OPTIONS)
@click.option("--plot", metavar="FILE", help="Draw autocorrelation and information content in this file.")
@json_flag
@flags(representation_flags())
def landscape(problem: str | None, as_json: bool, **options: Any) -> None:
    """Measure how rugged a problem is, on random walks by the move of local search."""
    with output_to_stderr():
        row = analysis.landscape(problem, **given(options))
    if as_json:
        print_json(row)
        return
    for name in columns_of([row]):
        click.echo(f"{name.replace('_', ' '):21}{row[name] if name == 'seed' else shown(row[name]) or 'undefined'}")
