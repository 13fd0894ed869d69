"""`sgec predict` and `sgec export`, which use the model that a run on a table saved."""

import csv
import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgec.errors import DataError, SettingsError

if TYPE_CHECKING:
    from sgec.models.model import Model

_BLOCK = 50_000  # rows printed at a time

pick_option = click.option(
    "--pick", metavar="ROW", help="Use this row of the front, from 0; for several targets, one for each, as 2,0."
)


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("table")
@pick_option
@click.option("--probabilities", is_flag=True, help="For classes, add a column with the probability of each.")
@click.option("--first-row", type=click.Choice(["header", "data"]), help="What a first row of numbers is.")
def predict(folder: str, table: str, pick: str | None, probabilities: bool, first_row: str | None) -> None:
    """Print, as CSV, a prediction for each row of TABLE by the model of a run with --out DIR."""
    model = _model(folder, pick)
    if probabilities and not any(output.classes for output in model.outputs):
        raise SettingsError("--probabilities is for classes, and this model predicts numbers.")
    x, fault = model.read(table, first_row)
    writer, empty = csv.writer(sys.stdout, lineterminator="\n"), 0
    for start in range(0, len(x), _BLOCK):
        columns = _columns(model, x[start : start + _BLOCK], probabilities)
        if start == 0:
            writer.writerow(columns)
        rows = list(zip(*(map(_cell, column.tolist()) for column in columns.values()), strict=True))
        empty += sum("" in row for row in rows)
        writer.writerows(rows)
    if empty:
        cause = f"The first missing cell: {fault}" if fault else "The formula is not finite there."
        click.echo(f"No prediction for {empty:,} of {len(x):,} rows. {cause}", err=True)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--to", "language", required=True, type=click.Choice(["python", "c", "latex", "sympy"]), help="The language."
)
@pick_option
@click.option("--digits", type=click.IntRange(1, 17), metavar="N", help="For latex: the significant figures.")
def export(folder: str, language: str, pick: str | None, digits: int | None) -> None:
    """Print the model of a run with --out DIR in another language."""
    if digits and language != "latex":
        raise SettingsError("--digits is for --to latex: code keeps every digit, so that it predicts as sgec does.")
    stored = {} if pick else _result_without_a_model(folder)
    if language == "python" and "program" in stored:
        click.echo(stored["program"].rstrip("\n"))
        return
    model: Any = _equations(stored) if "time" in stored else _model(folder, pick)
    if language == "python":
        text = model.program() + "\n\n" + model.to_python().partition("import numpy as np\n")[2].lstrip()
    elif language == "c":
        text = model.to_c()
    elif language == "latex":
        text = model.to_latex(digits=digits)
    else:
        expressions = model.to_sympy()
        text = "\n".join(map(str, expressions if isinstance(expressions, list) else [expressions]))
    click.echo(text.rstrip("\n"))


def _result_without_a_model(folder: str) -> dict[str, Any]:
    """A run on examples, in a simulation or for differential equations keeps its answer in its result."""
    result = Path(folder, "result.json")
    if Path(folder, "model.json").exists() or not result.is_file():
        return {}
    try:
        return dict(json.loads(result.read_bytes()))
    except (ValueError, TypeError):
        raise DataError(f"{result} is damaged.") from None


def _equations(stored: dict[str, Any]) -> Any:
    from sgec.dynamics.system import System

    return System.from_text(stored["phenotype"], stored["variables"], stored["time"])


def _model(folder: str, pick: str | None) -> "Model":
    from sgec.models.model import load_model

    if "program" in _result_without_a_model(folder):
        raise DataError(
            f"The run in {folder} did not fit a table's column. `sgec export --to python` prints its program."
        )
    model = load_model(folder)
    if pick is None:
        return model
    try:
        rows = [int(row) for row in pick.split(",")]
    except ValueError:
        raise SettingsError(f"--pick takes a row's number in the front, not {pick!r}.") from None
    return model.pick(rows if len(rows) > 1 else rows[0])


def _columns(model: "Model", x: Any, probabilities: bool) -> dict[str, Any]:
    columns = {}
    for output in model.outputs:
        target = f"_{output.name}" if len(model.outputs) > 1 else ""
        columns[f"prediction{target}"] = output.predict(x)
        if probabilities and output.classes:
            titles = [f"probability{target}_{label}" for label in output.classes]
            columns.update(zip(titles, output.probabilities(x).T, strict=True))
    return columns


def _cell(value: Any) -> Any:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    return as_spreadsheet_text(value) if isinstance(value, str) else value


def as_spreadsheet_text(text: str) -> str:
    """Put ' before a text that a spreadsheet would run as a formula. A sign alone, or a plain number, is harmless."""
    is_harmless = text in ("+", "-") or text[1:].replace(".", "", 1).isdecimal() and text[0] in "+-"
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) and not is_harmless else text
