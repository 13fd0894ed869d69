"""A group of commands that imports each only when it is needed."""

from importlib import import_module
from typing import Any

import click

from sgec.options import one_of


class LazyGroup(click.Group):
    """`modules` maps each command's name to the module of this package that defines it."""

    def __init__(self, *arguments: Any, modules: dict[str, str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        module = self.modules[one_of("command", cmd_name, self.modules)]
        return getattr(import_module(f"sgec.cli.{module}"), cmd_name)
