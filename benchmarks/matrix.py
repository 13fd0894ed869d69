"""Every representation on every domain, through every interface, on small and large inputs. One thread, cached builds.

python -m benchmarks.matrix [PART ...]     (parts: interfaces, scaling, searches, rows, tools; about four minutes)
"""

import cProfile
import json
import os
import pstats
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sgec
from benchmarks.report import command, seconds
from benchmarks.workloads import trivial_fitness
from sgec.representations import REPRESENTATIONS
from sgec.runs import prepare

FULL = {"seed": 1, "threads": 1, "stop_when_solved": False}
FITNESS = f"{Path(__file__).with_name('workloads.py')}:trivial_fitness"
DOMAINS = {
    "ant": ("ant", {}),
    "regression": ("pagie", {}),
    "boolean": ("mux11", {}),
    "C file": ("lawnmower", {}),
    "structure": ("majority", {}),
    "Python": ("pagie.bnf", {"fitness": FITNESS}),
    "examples": ("positive-squares", {}),
    "simulation": ("cartpole", {}),
}
GENERATIONS = 20  # which keeps the problems with long default runs short


def table(title: str, columns, rows) -> None:
    print(f"\n{title}\n\n| | {' | '.join(map(str, columns))} |\n|{'---|' * (1 + len(columns))}")
    for name, cells in rows:
        print(
            f"| {name} | {' | '.join(cell if isinstance(cell, str) else f'{cell:.3g}' for cell in cells)} |", flush=True
        )


def cost(problem="ant", **options) -> float:
    """Microseconds for each individual, for the whole call from Python."""
    prepare(problem, **FULL | options | {"population": 4, "generations": 0, "max_time": None}).start()
    start = time.perf_counter()
    individuals = sgec.run(problem, **FULL | options).individuals
    return 1e6 * (time.perf_counter() - start) / individuals


def module_cost(problem: str, **options) -> float:
    job, count, same = prepare(problem, **options), 5000, {"seed": 1, "threads": 1}
    module = job.module

    def breed_and_score():
        parents = module.random(count, **same)
        module.evaluate(
            module.mutate(module.crossover(parents, parents[::-1], **same), once=False, **same), job.problem, **same
        )

    return 1e6 * seconds(breed_and_score) / count


def command_cost(problem: str, **options) -> float:
    flags = [f"--{name}={value}" for name, value in options.items()]
    return seconds(
        lambda: json.loads(
            command("run", problem, *flags, "--seed=1", "--threads=1", "--no-stop-when-solved", "--json")
        )
    )


def _unless_refused(measure, problem: str, **options) -> float | str:
    limit = {} if measure is module_cost else {"generations": GENERATIONS}
    try:
        return measure(problem, **options | limit)
    except (sgec.GrammarError, subprocess.CalledProcessError):  # a static genotype may be too large
        return "refused"


def interfaces() -> None:
    for title, measure in [
        ("sgec.run, 20 generations: µs an individual", cost),
        ("The module's random, crossover, mutate and evaluate, on 5,000: µs each", module_cost),
        ("sgec run as a process, 20 generations: seconds", command_cost),
    ]:
        rows = (
            (r, [_unless_refused(measure, name, representation=r, **options) for name, options in DOMAINS.values()])
            for r in REPRESENTATIONS
        )
        table(title, DOMAINS, rows)


def scaling() -> None:
    food = np.random.default_rng(1).random((200, 300)) < 0.1
    cases = {
        "population 50": {"population": 50},
        "500": {},
        "5,000": {"population": 5000, "generations": 20},
        "50,000": {"population": 50_000, "generations": 10},
        "500 generations": {"generations": 500},
        "200 x 300 trail, 6,500 steps": {"trail": sgec.Trail(food), "steps": 6500, "generations": 10},
    }
    table(
        "The ant: µs an individual",
        cases,
        ((r, [cost(representation=r, **c) for c in cases.values()]) for r in REPRESENTATIONS),
    )


def searches() -> None:
    variants = [{"search": name} for name in ("plus", "generational", "steady", "hill", "nsga2", "spea2")]
    variants += [{"selection": name} for name in ("proportionate", "lexicase", "epsilon-lexicase")]
    variants += [{"search": "steady", "selection": "proportionate"}, {"search": "map-elites"}, {"islands": 4}]
    cases = [(problem, population) for problem in ("ant", "pagie") for population in (500, 5000)]
    rows = (
        (
            ", ".join(f"{name} {value}" for name, value in v.items()),
            [cost(problem, population=size, generations=10, **v) for problem, size in cases],
        )
        for v in variants
    )
    table("Searches and selections: µs an individual", [f"{problem}, {size:,}" for problem, size in cases], rows)

    def pythons_share(problem: str) -> str:
        profile = cProfile.Profile()
        result = profile.runcall(sgec.run, problem, **FULL, preset="paper", generations=500)
        native = sum(stat[2] for key, stat in pstats.Stats(profile).stats.items() if "run_generation" in key[2])
        return f"{1 - native / result.seconds:.1%}"

    table(
        "Python's share of a generation, profiler included",
        ["ant", "pagie"],
        [("paper preset", map(pythons_share, ["ant", "pagie"]))],
    )


def rows() -> None:
    counts = {20: 50, 1000: 50, 100_000: 5, 1_000_000: 1}  # rows: generations

    def row_cost(count: int, grammar: str | None, **options) -> float:
        x = np.random.default_rng(count).uniform(0.5, 2, (count, 2))
        data = x, x[:, 0] ** 2.5 / (1 + x[:, 1])
        text = grammar and sgec.compile(grammar).recipe.source.text.replace("x | y", "x[0] | x[1]")
        return 1e3 * cost(text, data=data, population=500, generations=counts[count], **options) / count

    cases = [(r, "pagie", {"representation": r}) for r in REPRESENTATIONS] + [("default grammar", None, {})]
    lines = ((name, [row_cost(count, grammar, **options) for count in counts]) for name, grammar, options in cases)
    table("Regression: ns an individual and row", [f"{count:,} rows" for count in counts], lines)


def tools() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table("Other jobs: seconds", ["small", "ten times or more"], _tool_rows(folder))
        corpus = Path(os.environ.get("SGEC_CORPUS", scratch), "grammars")
        largest = sorted(corpus.glob("*/*bnf"), key=lambda path: -path.stat().st_size)[:3]
        columns = ["compile", "sample 10,000", "run with Python fitness"]
        table(
            "The corpus's largest grammars, as processes: seconds",
            columns,
            (_grammar_row(path, folder) for path in largest),
        )


def _tool_rows(folder: Path):
    def reading(count: int) -> float:
        np.savetxt(folder / "table.csv", np.random.default_rng(0).random((count, 20)), "%.9g", ",")
        return seconds(lambda: sgec.read_table(folder / "table.csv"))

    module = sgec.compile("pagie")
    reading(10), sgec.locality("pagie", samples=5)
    yield "read a table of 20 columns: 1,000 and 1,000,000 rows", [reading(1000), reading(1_000_000)]
    yield "sample 10,000 and 1,000,000", [seconds(lambda n=n: module.sample(n, threads=1)) for n in (10_000, 1_000_000)]
    yield (
        "locality: 100 and 1,000 samples",
        [seconds(lambda n=n: sgec.locality("pagie", samples=n)) for n in (100, 1000)],
    )
    for analysis, flag, sizes in [
        ("landscape", "--walk-length", (1000, 10_000)),
        ("schema", "--generations", (50, 500)),
    ]:
        command("analyze", analysis, "quartic", flag, 10)
        times = [seconds(lambda n=n, line=(analysis, "quartic", flag): command("analyze", *line, n)) for n in sizes]
        yield f"sgec analyze {analysis} {flag} {sizes[0]:,} and {sizes[1]:,}", times
    values = [seconds(lambda n=n: sgec.evolve(module, trivial_fitness, generations=n, **FULL)) for n in (50, 500)]
    yield "Python fitness: 50 and 500 generations", values


def _grammar_row(path: Path, folder: Path):
    cache = {"env": os.environ | {"SGEC_CACHE": str(folder / "cache")}}
    lines = [
        ("compile", path, "-o", folder),
        ("sample", path, "-n", 10_000),
        ("run", path, "--fitness", FITNESS, "--threads", 1),
    ]
    return path.name, [seconds(lambda line=line: command(*line, **cache)) for line in lines]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (interfaces, scaling, searches, rows, tools)}
    for name in sys.argv[1:] or parts:
        parts[name]()
