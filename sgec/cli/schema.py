"""`sgec analyze schema`."""

from typing import Any

import click

from sgec.cli.common import flags, given, json_flag, output_to_stderr, print_json
from sgec.experiments import schema as analysis
from sgec.experiments.tables import markdown

_KEY = "The bound is on the expected count, given the generation before. A count may fall below it by chance."


@click.command()
@click.argument("problem", required=False, metavar="[PROBLEM | GRAMMAR]")
@flags(analysis.OPTIONS)
@click.option("--plot", metavar="FILE", help="Draw the count and the bound in this file.")
@json_flag
def schema(problem: str | None, as_json: bool, **options: Any) -> None:
    """Count a schema in each generation of a TAG3P run (--preset paper), beside the schema theorem's bound."""
    with output_to_stderr():
        rows = analysis.schema(problem, **given(options))
    if as_json:
        print_json(rows)
        return
    click.echo(f"A schema of order {rows[0]['order']}, which without its wildcards is:\n\n{rows[0]['schema']}\n")
    click.echo(markdown([{name: row[name] for name in ("generation", "count", "bound")} for row in rows]))
    click.echo(f"\n{_KEY}\nSeed {rows[0]['seed']}.")
