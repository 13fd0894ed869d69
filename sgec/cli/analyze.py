"""`sgec analyze`: studies of a representation."""

from importlib import import_module

import click

from sgec.options import one_of

# name: its module in this package, which has a click command of that name. Each is imported only when it is needed.
_ANALYSES = {
    "locality": "locality",
    "landscape": "landscape",
    "schema": "schema",
}


class _Analyses(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_ANALYSES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        module = _ANALYSES[one_of("analysis", cmd_name, _ANALYSES)]
        return getattr(import_module(f"sgec.cli.{module}"), cmd_name)


@click.group(cls=_Analyses)
def analyze() -> None:
    """Study a representation and its operators."""
