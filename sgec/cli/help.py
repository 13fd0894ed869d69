"""Help that lists a command's flags under headings."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

MAIN_HEADING = "Most runs need only these"


class Flag(click.Option):
    """`description` is the help without its default, so that a run's own value can be shown in that place."""

    def __init__(self, *arguments: Any, heading: str = "", description: str = "", **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.heading, self.description = heading, description


class HeadedCommand(click.Command):
    def __init__(self, *arguments: Any, main: Sequence[str], **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.main_flags = list(main)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """`context.obj` holds the settings of the run that the command line describes, if it describes one."""
        settings: Mapping[str, Any] = context.obj or {}
        options = [each for each in self.get_params(context) if isinstance(each, click.Option) and not each.hidden]
        sections: dict[str, list[click.Option]] = {
            MAIN_HEADING: [option for name in self.main_flags for option in options if option.name == name]
        }
        for option in options:
            if option.name not in self.main_flags:
                sections.setdefault(getattr(option, "heading", "") or "Other", []).append(option)
        for heading, members in sections.items():
            with formatter.section(heading):
                formatter.write_dl([_row(option, context, settings) for option in members], col_max=26)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _row(option: click.Option, context: click.Context, settings: Mapping[str, Any]) -> tuple[str, str]:
    spelling, text = option.get_help_record(context) or ("", "")
    value = settings.get(option.name or "")
    if isinstance(option, Flag) and value is not None:
        text = f"{option.description} In this run: {shown(value)}."
    return spelling, text
