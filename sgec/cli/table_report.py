"""What the command prints about a model of a table: how to read it, how good it is, and what else was found."""

import math
from typing import Any

import click
import numpy as np

from sgec.evolution.result import Result
from sgec.models.assessment import Scores, assess
from sgec.models.fitted import fitted_targets
from sgec.models.output import Output

_MEASURES = {"r2": "R²", "rmse": "RMSE", "accuracy": "accuracy", "f1": "F1"}
_MOST_ROWS = 8  # of a front
_LONGEST_FORMULA = 80  # characters, in the front's table


def show_model(result: Result, facts: dict[str, Any]) -> dict[str, Any]:
    """Print each target's tables. Return the run's facts, with the meaning of its fitness."""
    outputs = result.model.outputs
    for fitted, output in zip(fitted_targets(result), outputs, strict=True):
        if len(outputs) > 1:
            click.echo(f"For {output.name!r}:")
        if reading := _how_to_read(output):
            click.echo(reading + "\n")
        click.echo(_scores_table(assess(fitted, output), output) + "\n")
        if len(output.front) > 1:
            click.echo(_front_table(output) + "\n")
    metric = " and ".join(dict.fromkeys(output.metric_name for output in outputs))
    summed = ", summed over the targets" if len(outputs) > 1 else ""
    facts = facts | {"fitness": f"{facts['fitness']}: {metric} on the training rows{summed}"}
    if "test_fitness" in facts:
        facts["test_fitness"] = f"{facts['test_fitness']:.6g}: {metric} on the test rows{summed}"
    return facts


def _how_to_read(output: Output) -> str | None:
    classes, formulas = output.classes, output.chosen.formulas
    if not classes or (formulas[0].is_logic and classes == (0, 1)):
        return None
    if len(formulas) > 1:
        return f"Each class has a score, and {output.name} is the class whose score is highest."
    if len(classes) > 2:
        values = ", ".join(
            f"{value:g} for {label!r}" for value, label in zip(output.class_values, classes, strict=True)
        )
        is_plain = list(classes) == list(output.class_values)
        return f"{output.name} is the class nearest to the formula's value{'' if is_plain else ': ' + values}."
    reading = f"{output.name} is {classes[1]!r} where the formula is {'true' if output.is_condition else 'above 0'}"
    if output.score_formulas != formulas:
        return f"{reading}, and otherwise {classes[0]!r}; but a value that equals a class gives that class."
    reading += f", and otherwise {classes[0]!r}."
    if output.chosen.offsets and abs(output.chosen.offsets[1]) > 0.01:
        chance = 1 / (1 + math.exp(-output.chosen.offsets[1]))
        reading += f" That is where its probability passes {chance:.2g}, which suits F1 better than 0.5."
    return reading


def _scores_table(scores: Scores, output: Output) -> str:
    if output.classes:
        titles = {"formula": "formula", "linear": "logistic regression", "trivial": "commonest class"}
    else:
        titles = {"formula": "formula", "linear": "linear regression", "trivial": "the mean"}
    scored = next(iter(scores["training"].values()))
    titles = {name: title for name, title in titles.items() if name in scored}
    rows = []
    for part, measures in scores.items():
        for measure, values in measures.items():
            is_share = measure != "rmse"
            cells = [f"{value:z.4f}" if is_share and abs(value) < 100 else f"{value:.4g}" for value in values.values()]
            rows.append([f"{part} {_MEASURES[measure]}", *cells])
    return _aligned([["", *titles.values()], *rows], left={0})


def _front_table(output: Output) -> str:
    spread = np.linspace(0, len(output.front) - 1, _MOST_ROWS - 1).round().astype(int).tolist()
    shown = range(len(output.front)) if len(output.front) <= _MOST_ROWS else sorted({*spread, output.index})
    rows = [["", "row", "size", f"training {output.metric_name}", "formula"]]
    for at in shown:
        choice = output.front[at]
        text = " ".join("; ".join(formula.text for formula in choice.formulas).split())
        text = text if len(text) <= _LONGEST_FORMULA else text[: _LONGEST_FORMULA - 3].rsplit(" ", 1)[0] + " ..."
        rows.append(["*" if at == output.index else "", str(at), str(choice.size), f"{choice.fitness:.4g}", text])
    title = "The front, with * at the chosen row. `sgec predict` and `sgec export` take another with --pick ROW."
    return f"{title}\n{_aligned(rows, left={0, 4})}"


def _aligned(rows: list[list[str]], left: set[int]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(widths[at]) if at in left else cell.rjust(widths[at]) for at, cell in enumerate(row)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
