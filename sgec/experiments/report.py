"""What an experiment found: its tables, and the summary that is printed."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from sgec.errors import counted
from sgec.evolution.checkpoint import replacing
from sgec.evolution.result import as_plain
from sgec.experiments.definition import Cell, Definition
from sgec.experiments.parts import Part, Runs
from sgec.experiments.statistics import ALPHA, compare, effect_sign, holm, mean_and_sd
from sgec.experiments.store import SUMMARY, Records
from sgec.experiments.tables import Row, columns_of, markdown, shown, write_csv


@dataclass(frozen=True)
class Sample:
    """A cell's finished runs."""

    cell: Cell
    runs: list[Row]
    histories: list[dict[str, list[float]]]
    maximise: bool
    goal: float | None

    def column(self, name: str) -> list[Any]:
        return [run[name] for run in self.runs]

    @property
    def tested(self) -> bool:
        return "test" in self.histories[0]

    def losses(self, measure: str) -> list[float]:
        """Return the values to rank, of which less is better."""
        sign = -1 if self.maximise else 1
        values = [math.inf if value != value else sign * value for value in self.column(measure)]
        if measure == "fitness" and self.goal is not None and "goal" not in self.cell.options:
            return [-math.inf if run["solved"] else value for run, value in zip(self.runs, values, strict=True)]
        return values


class Report:
    """Each table is a list of dicts. `str` gives the summary."""

    def __init__(self, definition: Definition, parts: Mapping[str, Part], records: Records, folder: Path | None):
        self.definition, self.folder = definition, folder
        self.samples: list[Sample] = []
        self.groups: dict[str, list[Sample]] = {}
        self.analyses: dict[str, list[Row]] = {}
        for cell in definition.cells:
            part, found = parts[cell.name], [records[cell.name, seed] for seed in definition.seeds]
            assert isinstance(part, Runs)
            runs, histories = ([record[key] for record in found] for key in ("run", "history"))
            self.samples.append(Sample(cell, runs, histories, part.job.problem.maximise, part.job.problem.goal))
            self.groups.setdefault(cell.group, []).append(self.samples[-1])
        for case in definition.cases:
            label = {"case": case.label} if case.label else {}
            self.analyses.setdefault(case.table, []).extend(label | row for row in records[case.name, 0]["rows"])
        self._swept = any(cell.sweep for cell in definition.cells)

    @cached_property
    def runs(self) -> list[Row]:
        return [{**self._keys(s.cell), "seed": run["seed"], **run} for s in self.samples for run in s.runs]

    @cached_property
    def generations(self) -> list[Row]:
        return list(self._generations())

    @cached_property
    def summary(self) -> list[Row]:
        return [self._keys(sample.cell) | _summarise(sample) for sample in self.samples]

    @cached_property
    def comparisons(self) -> list[Row]:
        return [*self._compare("fitness"), *self._compare("test_fitness")]

    def as_json(self) -> dict[str, Any]:
        """Return the summary tables as JSON values. A number that is not finite is None."""
        tables = {"summary": self.summary, "comparisons": self.comparisons, "analyses": self.analyses}
        return as_plain({"folder": self.folder and str(self.folder), **tables})

    def write(self, folder: Path) -> None:
        """Write the tables and the summary."""
        tables = {"runs": self.runs, "summary": self.summary, "comparisons": self.comparisons, **self.analyses}
        for name, rows in tables.items():
            if rows:
                write_csv(folder / f"{name}.csv", rows)
        if self.samples:
            columns = columns_of(
                {**self._keys(s.cell), "seed": 0, **dict.fromkeys(history)}
                for s in self.samples
                for history in s.histories
            )
            write_csv(folder / "generations.csv", self._generations(), columns)
        with replacing(folder / SUMMARY) as file:
            file.write(f"{self}\n".encode(errors="backslashreplace"))

    def __str__(self) -> str:
        title, seeds = self.definition.title, self.definition.seeds
        blocks = [title and f"# {title}", self.definition.notes]
        summary = [(sample.cell, row) for sample, row in zip(self.samples, self.summary, strict=True)]
        sections = {
            f"Best fitness in {counted(len(seeds), 'run')}": [_fitness_line(*each) for each in summary],
            "Mann-Whitney tests of best fitness": self._test_lines("fitness"),
            "Error on the test data": [_held_out_line(cell, row) for cell, row in summary if "test_mean" in row],
            "Mann-Whitney tests of error on the test data": self._test_lines("test_fitness"),
            **self.analyses,
        }
        blocks += [f"## {heading}\n\n{markdown(rows)}" for heading, rows in sections.items() if rows]
        return "\n\n".join(filter(None, blocks))

    __repr__ = __str__

    def _keys(self, cell: Cell) -> Row:
        swept = {"sweep": cell.sweep, "value": cell.value} if self._swept else {}
        return {"problem": cell.problem, **swept, "setup": cell.setup}

    def _generations(self) -> Iterator[Row]:
        for sample in self.samples:
            for run, history in zip(sample.runs, sample.histories, strict=True):
                keys = self._keys(sample.cell) | {"seed": run["seed"]}
                for values in zip(*history.values(), strict=True):
                    yield keys | dict(zip(history, values, strict=True))

    def _pairs(self, measure: str) -> list[tuple[Sample, Sample]]:
        """Return each sample with the one that it is compared against."""
        pairs, baseline = [], self.definition.baseline
        for group in self.groups.values():
            measured = [sample for sample in group if measure == "fitness" or sample.tested]
            if base := next((sample for sample in measured if sample.cell.setup == baseline), None):
                pairs += [(sample, base) for sample in measured if sample is not base]
            else:
                pairs += [(later, earlier) for earlier, later in combinations(measured, 2)]
        return pairs

    def _compare(self, measure: str) -> Iterator[Row]:
        pairs = self._pairs(measure)
        tests = [compare(sample.losses(measure), other.losses(measure)) for sample, other in pairs]
        for (sample, other), test, p_holm in zip(
            pairs, tests, holm([t.p for t in tests]) if tests else (), strict=True
        ):
            as_published = measure == "fitness" and other.cell.setup == self.definition.baseline
            yield {
                **self._keys(sample.cell),
                "against": other.cell.setup,
                "measure": measure,
                "u": test.u,
                "p": test.p,
                "p_holm": p_holm,
                "r": test.r,
                "effect": effect_sign(test.r) if p_holm < ALPHA else "",
                "better": (sample if test.z < 0 else other).cell.setup if p_holm < ALPHA else "",
                **(_published_test(sample, other) if as_published else {}),
            }

    def _test_lines(self, measure: str) -> list[Row]:
        rows = [row for row in self.comparisons if row["measure"] == measure]
        return [
            {
                "problem": sample.cell.group,
                "comparison": f"{row['setup']} against {row['against']}",
                "p": f"{row['p']:.2g}",
                "corrected": f"{row['p_holm']:.2g}" if len(rows) > 1 else None,
                "r": f"{row['r']:.2f} {row['effect']}",
                "better": row["better"] or "neither",
                "published": " ".join(shown(row.get(f"published_{name}")) for name in ("p", "effect", "better")),
            }
            for (sample, _), row in zip(self._pairs(measure), rows, strict=True)
        ]


def _summarise(sample: Sample) -> Row:
    fitness, solved = sample.column("fitness"), [run for run in sample.runs if run["solved"]]
    row: Row = {"runs": len(fitness)}
    row["mean"], row["sd"] = mean_and_sd(fitness)
    row |= {"median": float(np.median(fitness)), "best": (max if sample.maximise else min)(fitness)}
    row["success"] = None if sample.goal is None and not solved else len(solved) / len(fitness)
    row["evaluations_to_solve"] = mean_and_sd([run["solved_evaluations"] for run in solved])[0] if solved else None
    row |= {name: mean_and_sd(sample.column(name))[0] for name in ("size", "individuals", "evaluations", "seconds")}
    row |= {name: sum(sample.column(name)) for name in ("timed_out", "crashed")}
    if sample.tested:
        row["test_mean"], row["test_sd"] = mean_and_sd(sample.column("test_fitness"))
        row["test_median"] = float(np.median(sample.column("test_fitness")))
    return row | _published(sample.cell, "mean", "sd", "success", "test_sd")


def _published(cell: Cell, *names: str) -> Row:
    return {f"published_{name}": cell.published[name] for name in names if name in cell.published}


def _published_test(sample: Sample, other: Sample) -> Row:
    row = _published(sample.cell, "p", "effect")
    means = [each.cell.published.get("mean") for each in (sample, other)]
    if row.get("published_p", 1) < ALPHA and means[0] is not None and means[1] is not None:
        row["published_better"] = (sample if (means[0] > means[1]) == sample.maximise else other).cell.setup
    return row


def _fitness_line(cell: Cell, row: Row) -> Row:
    success = f", {cell.published['success']:.0%} solved" if "success" in cell.published else ""
    return {
        "problem": cell.group,
        "set-up": cell.setup,
        "mean ± sd": _spread(row["mean"], row["sd"]),
        "published": (_spread(cell.published.get("mean"), cell.published.get("sd")) + success).lstrip(", "),
        "median": row["median"],
        "solved": None if row["success"] is None else f"{row['success']:.0%}",
        "size": row["size"],
        "evaluations": row["evaluations"],
        "to solve": row["evaluations_to_solve"],
        **{name: row[name] or None for name in ("timed_out", "crashed")},
    }


def _held_out_line(cell: Cell, row: Row) -> Row:
    return {
        "problem": cell.group,
        "set-up": cell.setup,
        "mean ± sd": _spread(row["test_mean"], row["test_sd"]),
        "median": row["test_median"],
        "published sd": cell.published.get("test_sd"),
    }


def _spread(mean: float | None, sd: float | None) -> str:
    return " ± ".join(filter(None, [shown(mean), shown(sd)]))
