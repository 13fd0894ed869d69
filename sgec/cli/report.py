"""A run's result, as the command prints it."""

from typing import Any

import click

from sgec.cli.common import print_json
from sgec.errors import counted
from sgec.evolution.result import Result

_ENDINGS = {
    "solved": "solved",
    "settled": "more search was unlikely to help",
    "generations": "the last generation",
    "time": "the time limit",
    "evaluations": "the limit on evaluations",
    "exhausted": "no new phenotypes were left to find",
    "callback": "the callback asked to",
    "interrupted": "interrupted",
}
_FAULTS = {
    "invalid": ("individual", "had no phenotype"),
    "malformed": ("program", "scored worst, for text that is not valid in the domain"),
    "timed_out": ("program", "passed the time limit, and scored worst"),
    "crashed": ("program", "crashed a worker, and scored worst"),
}
_SHOWN_ELSEWHERE = ("program", "targets", "positive_class")
_CONSTANTS_A_LINE = 4
_LONGEST_EXAMPLE = 200  # characters


def show_result(result: Result, as_json: bool) -> None:
    _show_faults(result)
    if as_json:
        print_json(result.as_json())
        return
    # A program from examples reads best as the function that it is the body of.
    shown = result.details.get("program") if "passed" in result.details else None
    click.echo((shown or result.phenotype).rstrip("\n") + "\n")
    facts = {
        "fitness": f"{result.fitness:.6g}" + (" (solved)" if result.solved else ""),
        **{name: value for name, value in result.details.items() if name not in _SHOWN_ELSEWHERE},
        **({"archive": counted(len(result.archive), "cell")} if result.archive else {}),
        "stopped": _ENDINGS[result.stopped],
        "search": f"{counted(result.generations, 'generation')}, {counted(result.individuals, 'individual')}, "
        f"{counted(result.evaluations, 'evaluation')}, {result.seconds:.3g} s",
        "seed": result.seed,
    }
    if result.model:
        from sgec.cli.table_report import show_model

        facts = show_model(result, facts)
    width = max(13, *map(len, facts))
    for name, value in facts.items():
        label = f"{name.replace('_', ' '):{width}} "
        if name == "constants":
            click.echo(label + f"\n{'':{width}} ".join(_constants(value)))
        else:
            click.echo(label + _as_text(value))
    if result.settings["search"] in ("nsga2", "spea2") and (not result.model or result.front[0].objectives):
        _show_front(result)


def _constants(constants: list[dict[str, Any]]) -> list[str]:
    """Return lines of the fitted constants, each with its standard error."""
    texts = []
    for constant in constants:
        name = f"{constant['name']} = " if "[" in constant["name"] else ""
        error = constant.get("standard_error")
        texts.append(f"{name}{constant['value']:.6g}" + ("" if error is None else f" ± {error:.2g}"))
    starts = range(0, len(texts), _CONSTANTS_A_LINE)
    return [", ".join(texts[start : start + _CONSTANTS_A_LINE]) for start in starts] or ["none"]


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_as_text(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _show_faults(result: Result) -> None:
    for name, (noun, meaning) in _FAULTS.items():
        if count := getattr(result, name):
            click.echo(f"{counted(count, noun)} {meaning}.", err=True)
        if count and name == "malformed" and (example := result.malformed_example) is not None:
            problem = result.parts[0].problem if result.parts else result.problem
            reason = problem.explain(result.module.grammar, example)
            click.echo(f"For example, {example[:_LONGEST_EXAMPLE]!r}{f': {reason}' if reason else ''}", err=True)


def _show_front(result: Result) -> None:
    click.echo("\nThe front:")
    for solution in result.front:
        values = "  ".join(f"{value:10.6g}" for value in solution.objectives or (solution.fitness, solution.size))
        text = repr(solution.phenotype) if "\n" in solution.phenotype else solution.phenotype
        click.echo(f"{values}  {text}")
