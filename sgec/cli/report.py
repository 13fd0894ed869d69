"""A run's result, as the command prints it."""

import click

from sgec.cli.common import print_json
from sgec.evolution.result import Result

_ENDINGS = {
    "solved": "solved",
    "generations": "the last generation",
    "time": "the time limit",
    "evaluations": "the limit on evaluations",
    "exhausted": "no new phenotypes were left to find",
    "interrupted": "interrupted",
}
_FAULTS = {
    "invalid": "individuals had no phenotype",
    "malformed": "programs were not valid text for the domain, and scored worst",
    "timed_out": "programs passed the time limit, and scored worst",
    "crashed": "programs crashed a worker, and scored worst",
}


def show_result(result: Result, as_json: bool) -> None:
    for name, meaning in _FAULTS.items():
        if count := getattr(result, name):
            click.echo(f"{count:,} {meaning}.", err=True)
    if as_json:
        print_json(result.as_json())
        return
    details = {name.replace("_", " "): value for name, value in result.details.items()}
    generations = f"{result.generations:,} generation" + "s" * (result.generations != 1)
    facts = {
        "fitness": f"{result.fitness:.6g}" + " (solved)" * result.solved,
        **details,
        "stopped": _ENDINGS[result.stopped],
        "search": f"{generations}, {result.individuals:,} individuals, "
        f"{result.evaluations:,} evaluations, {result.seconds:.3g} s",
        "seed": result.seed,
    }
    click.echo(result.phenotype + "\n")
    for name, value in facts.items():
        click.echo(f"{name:13} {value:.6g}" if isinstance(value, float) else f"{name:13} {value}")
    if result.settings["search"] in ("nsga2", "spea2"):
        click.echo("\nThe front:")
        for solution in result.front:
            values = "  ".join(f"{value:10.6g}" for value in solution.objectives or (solution.fitness, solution.size))
            click.echo(
                f"{values}  {solution.phenotype!r}" if "\n" in solution.phenotype else f"{values}  {solution.phenotype}"
            )
