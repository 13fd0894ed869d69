"""`sgec analyze locality`."""

from typing import Any

import click

from sgec.cli.common import flags, given, json_flag, print_json, representation_flags
from sgec.experiments import locality as analysis
from sgec.experiments.tables import markdown

_KEY = """
Invalid and redundancy (the same phenotype) are shares of all children. Mean, sd and median are of the tree edit
distance to the parent, or to the nearer parent, among children that changed: the smaller, the more local."""


@click.command()
@click.argument("grammar")
@flags(analysis.OPTIONS)
@click.option("--plot", metavar="FILE", help="Draw the distances in this file.")
@json_flag
@flags(representation_flags())
def locality(grammar: str, as_json: bool, **options: Any) -> None:
    """Measure how often mutation and crossover change nothing, and how far they move a phenotype."""
    rows = analysis.locality(grammar, **given(options))
    if as_json:
        print_json(rows)
        return
    click.echo(markdown([{**row, "seed": None, "samples": None} for row in rows]))
    click.echo(f"{_KEY}\n{rows[0]['samples']:,} samples, seed {rows[0]['seed']}.")
