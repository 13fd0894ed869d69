"""What the commands share: flags made from options, and JSON output."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any, TypeVar

import click

from sgec.cli.help import Flag, shown
from sgec.evolution.functions import is_function
from sgec.evolution.settings import representation_options
from sgec.options import Option
from sgec.representations import representation_named

Command = TypeVar("Command", bound=Callable[..., Any])

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on standard output.")

_METAVARS = {int: "N", float: "X"}
_OTHER_SPELLINGS = {"maximise": ["--maximize"]}


def flags(*groups: Iterable[Option], heading: str = "") -> Callable[[Command], Command]:
    """Give a command a flag for each option. One that is not given arrives as None."""
    options = [option for group in groups for option in group if option.help]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = _flag(option, heading)(command)
        return command

    return decorate


def _flag(option: Option, heading: str) -> Callable[[Command], Command]:
    name = option.name.replace("_", "-")
    description, has_default, _ = option.help.partition(" Default:")
    stated = has_default or option.default is None or option.kind is bool
    shared: dict[str, Any] = {
        "cls": Flag,
        "heading": heading,
        "description": description,
        "help": option.help if stated else f"{option.help} Default: {option.default}.",
    }
    if option.kind is bool:
        spelling = f"--{name}/--no-{name}" if option.default is not None else f"--{name}"
        return click.option(
            spelling, *_OTHER_SPELLINGS.get(name, []), option.name, is_flag=True, default=None, **shared
        )
    metavar = "|".join(option.choices) or _METAVARS.get(option.kind, option.name.upper())
    if option.repeats:
        return click.option(f"--{name}", multiple=True, callback=_one_or_list, metavar=metavar, **shared)
    return click.option(f"--{name}", type=_number if option.kind in _METAVARS else str, metavar=metavar, **shared)


def _one_or_list(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> Any:
    return list(values) if len(values) > 1 else next(iter(values), None)


def _number(text: str) -> float | str:
    """Take 1e5 too; the option checks whether it must be whole, and whether it takes a function."""
    if is_function(text):
        return text
    try:
        return int(text)
    except ValueError:
        return float(text)


def representation_flags() -> Iterator[Option]:
    """One flag serves every representation that has a setting of its name, so it shows all their choices."""
    for users in representation_options().values():
        first = next(iter(users.values()))
        choices = tuple(dict.fromkeys(choice for option in users.values() for choice in option.choices))
        default = first.default if first.kind is bool else None
        description = first.help.partition(" Default:")[0]
        yield replace(first, default=default, choices=choices, help=f"{description} Default: {_defaults(users)}.")


def _defaults(users: Mapping[str, Option]) -> str:
    """Return text such as "17 for dsge, cfggp; 90 for ge"."""
    by_value: dict[str, list[str]] = {}
    for name, option in users.items():
        value = representation_named(name).defaults.get(option.name, option.default)
        by_value.setdefault(shown(value), []).append(name)
    return "; ".join(f"{value} for {', '.join(names)}" for value, names in by_value.items())


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep whatever a user's Python, C or subprocess prints out of standard output, which is for the result."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        import ctypes

        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)
