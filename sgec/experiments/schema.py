"""A TAG3P schema's count in each generation, beside the schema theorem's lower bound on its expectation.

A schema is the top of a derivation tree. An individual matches if it has those elementary trees at those addresses.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sgec import runs
from sgec.compiler import COMPILE_OPTIONS
from sgec.errors import SettingsError
from sgec.evolution.progress import Progress
from sgec.evolution.settings import SEARCH_OPTIONS
from sgec.experiments.standalone import measure_and_draw
from sgec.experiments.tables import Row
from sgec.files import FilePath
from sgec.grammar.derive import derive
from sgec.grammar.lexicalise import lexicalise
from sgec.grammar.model import Grammar
from sgec.options import Option, check_all
from sgec.problems import PROBLEM_OPTIONS
from sgec.representations.tag3p import MOST_NODES, Tag3p, derivation_tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[np.float64]

# The settings under which the theorem holds: the thesis's search, with subtree crossover and mutation alone.
_FREE = ("population", "generations", "tournament", "crossover", "seed", "threads", "dialect", "variables")
_FREE_IN_TAG3P = ("mutation", "min_size", "initial_size", "max_size", "foot_adjunction", "equal_odds")
_ORDER = Option(
    "order", int, 3, "Nodes of the schema, from the root down. Default: 3, or all of --schema.", 1, MOST_NODES
)
OPTIONS = (
    Option("schema", object, None, "A program to take the schema from. Default: the best of the first population."),
    _ORDER,
    *PROBLEM_OPTIONS,
    runs.GRAMMAR,
    runs.SEEDS,
    Option("selection", str, "tournament", "How parents are chosen.", choices=("tournament", "proportionate")),
    *(replace(option, default=None) for option in (*COMPILE_OPTIONS, *SEARCH_OPTIONS) if option.name in _FREE),
    *(replace(option, default=None) for option in Tag3p.options if option.name in _FREE_IN_TAG3P),
)


class Schema:
    def __init__(self, grammar: Grammar, genotype: list[int], order: int) -> None:
        """Take a genotype's first nodes, level by level."""
        self.grammar, nodes, depths = grammar, derivation_tree(grammar, genotype), [0]
        for node in nodes[1:]:
            depths.append(depths[node.parent] + 1)
        kept = sorted(range(len(nodes)), key=depths.__getitem__)[:order]
        self.order = len(kept)
        self.genotype = [genotype[at] for at in sorted(at for number in kept for at in nodes[number].positions)]
        self._nodes = {(nodes[at].parent, nodes[at].address, *nodes[at].tree): at for at in kept}

    def size_if_matched(self, genotype: list[int]) -> int:
        """Return the size of an individual that matches, or 0."""
        nodes, twins = derivation_tree(self.grammar, genotype), {-1: -1}
        for at, node in enumerate(nodes):
            if node.parent in twins and (key := (twins[node.parent], node.address, *node.tree)) in self._nodes:
                twins[at] = self._nodes[key]
        return len(nodes) if len(twins) - 1 == self.order else 0


def schema(problem: FilePath | None = None, *, plot: FilePath | None = None, **options: Any) -> list[Row]:
    """`sgec analyze schema` from Python. Return a row for each generation."""
    return measure_and_draw(prepare(problem, **options), draw, plot)


def prepare(problem: FilePath | None = None, **options: Any) -> Callable[[], list[Row]]:
    given = check_all(OPTIONS, options)
    program = given.pop("schema", None)
    order = given.pop("order", _ORDER.default if program is None else MOST_NODES)
    job = runs.prepare(problem, **given, representation="tag3p", preset="paper")
    if not lexicalise(job.module.grammar).auxiliary:
        raise SettingsError("The grammar has no recursion, so its derivation trees have one node and no schemata.")
    if not isinstance(program, str | None):
        raise SettingsError(f"schema is a program as text, not {program!r}.")
    if program is not None:
        derive(job.module.grammar, program, "schema")  # which says where the program does not fit
    return partial(_follow, job, program, order)


def selection_chances(errors: Array, settings: Mapping[str, Any]) -> Array:
    """Return the chance that one selection picks each individual, as templates/engine/selection.h does."""
    if settings["selection"] == "tournament":
        _, level, counts = np.unique(errors, return_inverse=True, return_counts=True)
        no_better = np.append(counts[::-1].cumsum()[::-1], 0) / len(errors)
        return (-np.diff(no_better ** settings["tournament"]) / counts)[level]
    finite, weights = np.isfinite(errors), np.zeros(len(errors))
    known = errors[finite]
    weights[finite] = known.max(initial=0) - known if (known < 0).any() else 1 / (1 + known)
    return weights / weights.sum() if weights.any() else np.full(len(errors), 1 / len(errors))


def survival_chances(sizes: NDArray[Any], order: int, crossover: float, mutation: float) -> Array:
    """Return a lower bound on the chance that the child of a matching mother of each size matches too."""
    cut = (order - 1) / np.maximum(sizes - 1, 1)
    cut_after_crossover = (order - 1) / order  # a child that is still whole has at least one other node
    return (1 - crossover) * (1 - mutation * cut) + crossover * (1 - cut) * (1 - mutation * cut_after_crossover)


def _follow(job: runs.Job, program: str | None, order: int) -> list[Row]:
    settings, module, sign = job.settings, job.module, -1 if job.problem.maximise else 1
    own = module.own_settings(settings)
    rows: list[Row] = []
    followed, bound = None, None
    if program is not None:
        alone = replace(job, seeds=[program], settings={**settings, "population": 1, "generations": 0})
        followed = Schema(module.grammar, alone.start().genotype, order)

    def count(progress: Progress) -> None:
        nonlocal followed, bound
        genotypes, errors = [row[row >= 0].tolist() for row in progress.population], sign * progress.fitnesses
        followed = followed or Schema(module.grammar, genotypes[errors.argmin()], order)
        sizes = np.array([followed.size_if_matched(genotype) for genotype in genotypes])
        chances = selection_chances(errors, settings)[sizes > 0]
        rows.append(
            {
                "schema": rows[0]["schema"] if rows else module.phenotype(followed.genotype, **own),
                "order": followed.order,
                "generation": progress.generation,
                "count": len(chances),
                "bound": bound,
                "seed": settings["seed"],
            }
        )
        survival = survival_chances(sizes[sizes > 0], followed.order, settings["crossover"], settings["mutation"])
        bound = float(len(genotypes) * chances @ survival)

    job.start(count)
    return rows


def draw(figure: "Figure", rows: list[Row]) -> None:
    from matplotlib.ticker import MaxNLocator

    cases = list(dict.fromkeys(row.get("case") for row in rows))
    figure.set_size_inches(1.5 + 4.5 * len(cases), 4.2)
    for case, axes in zip(cases, figure.subplots(1, len(cases), squeeze=False)[0], strict=True):
        own = [row for row in rows if row.get("case") == case]
        generations, program = [row["generation"] for row in own], " ".join(own[0]["schema"].split())
        axes.plot(generations, [row["count"] for row in own], marker="o", markersize=3, label="count")
        axes.plot(generations[1:], [row["bound"] for row in own[1:]], "--", label="lower bound on its expectation")
        title = f"{case or 'Schema'}: {program[:40]}{'...' * (len(program) > 40)}, order {own[0]['order']}"
        axes.set_title(title, parse_math=False)
        axes.set(xlabel="generation", ylabel="individuals that match", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
