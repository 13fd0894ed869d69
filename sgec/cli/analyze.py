"""`sgec analyze`: studies of a representation."""

import click

from sgec.cli.group import LazyGroup


@click.group(cls=LazyGroup, modules={name: name for name in ("locality", "landscape", "schema")})
def analyze() -> None:
    """Study a representation and its operators."""
