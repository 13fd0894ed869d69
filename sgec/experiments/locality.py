"""Redundancy and locality: how often an operator leaves the phenotype as it was, and how far it moves it otherwise.

The measures are taken on random individuals, without selection.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sgec.compiler import COMPILE_OPTIONS
from sgec.errors import DataError, SettingsError
from sgec.evolution.settings import SEARCH_OPTIONS, representation_options, unchecked_representation_options
from sgec.experiments.standalone import measure_and_draw
from sgec.experiments.tables import Row
from sgec.experiments.tree_distance import Derivation, TreeDistance
from sgec.files import FilePath
from sgec.module import SEED, Module, Population, generate_module
from sgec.options import Option, check_all

if TYPE_CHECKING:
    from matplotlib.figure import Figure


OPTIONS = (
    Option(
        "representation", object, None, "Those to compare, with commas between. Default: the SGE that fits, and ge."
    ),
    *(option for option in COMPILE_OPTIONS if option.name != "representation"),
    *(option for option in SEARCH_OPTIONS if option.name == "preset"),
    Option("samples", int, 500, "Random individuals to vary.", 2, 1_000_000),
    Option("walk", int, 4, "Measure after 1, 2, 4, ... mutations in a row, up to this many.", 1, 10_000),
    Option(SEED.name, int, None, SEED.help, high=SEED.high),
)
_MOST_DRAWS = 100  # populations in which to find valid individuals


def locality(grammar: FilePath, *, plot: FilePath | None = None, **options: Any) -> list[Row]:
    """`sgec analyze locality` from Python. Return a row for each representation and operator.

    A representation's setting applies to those that have it.
    """
    return measure_and_draw(prepare(grammar, **options), draw, plot)


def prepare(grammar: FilePath | None = None, **options: Any) -> Callable[[], list[Row]]:
    """Check the options, and return the work."""
    if grammar is None:
        raise SettingsError("The locality analysis needs a grammar.")
    given = check_all([*OPTIONS, *unchecked_representation_options()], options)
    samples, walk, seed = (given.pop(option.name, option.default) for option in OPTIONS[-3:])
    reading = {name: given.pop(name, None) for name in ("dialect", "variables")}
    names, recursion = given.pop("representation", [None, "ge"]), given.pop("recursion", None)
    names = [name.strip() for name in names.split(",")] if isinstance(names, str) else names
    if not isinstance(names, list | tuple) or not names:
        raise SettingsError(f"representation is a name or a list of names, not {names!r}.")
    unrolled = [name for name in names if name in (None, "sge")] or names  # if none is, compiling says so
    modules = [
        generate_module(grammar, representation=name, recursion=recursion if name in unrolled else None, **reading)
        for name in names
    ]
    known = [{"preset", *(option.name for option in module.representation.options)} for module in modules]
    if unused := given.keys() - set().union(*known):
        name = min(unused)
        raise SettingsError(f"{name} is a setting of {', '.join(representation_options()[name])} only.")
    studies = [
        (module, {name: given[name] for name in given.keys() & takes})
        for module, takes in zip(modules, known, strict=True)
    ]
    return partial(_measure_all, studies, samples, walk, secrets.randbits(32) if seed is None else seed)


def _measure_all(studies: list[tuple[Module, dict[str, Any]]], samples: int, walk: int, seed: int) -> list[Row]:
    return [
        {"representation": module.representation.name, **row, "seed": seed}
        for module, settings in studies
        for row in _Study(module, settings, seed).rows(samples, walk)
    ]


class _Phenotype(NamedTuple):
    text: str
    steps: Derivation


class _Study:
    """One representation, with its settings."""

    def __init__(self, module: Module, settings: dict[str, Any], seed: int) -> None:
        self.module, self.settings = module, settings
        self.between, self.rng = TreeDistance(module.grammar), np.random.default_rng(seed)

    def rows(self, samples: int, walk: int) -> Iterator[Row]:
        walkers = start = self._valid_population(samples)
        parents = [each for each in self._phenotypes(start) if each]
        for moves in range(1, walk + 1):
            walkers = self.module.mutate(walkers, once=True, **self._seeded())
            if moves.bit_count() == 1 or moves == walk:
                children = self._phenotypes(walkers)
                distances = [child and self._distance(a, child) for a, child in zip(parents, children, strict=True)]
                yield {"operator": "mutation", "moves": moves, **_summary(distances, parents)}
        # The individuals are in random order, so each is crossed with its neighbour.
        children = self._phenotypes(self.module.crossover(start, np.roll(start, -1, axis=0), **self._seeded()))
        families = list(zip(parents, parents[1:] + parents[:1], children, strict=True))
        distances = [child and self._to_nearer(child, mother, father) for mother, father, child in families]
        apart = [self._distance(*family[:2]) for family, moved in zip(families, distances, strict=True) if moved]
        yield {"operator": "crossover", "moves": 1, **_summary(distances, parents), "parent_distances": apart}

    def _seeded(self) -> dict[str, Any]:
        return {**self.settings, "seed": int(self.rng.integers(2**63))}

    def _valid_population(self, count: int) -> Population:
        found: list[Population] = []
        for _ in range(_MOST_DRAWS):
            population = self.module.random(count, **self._seeded())
            valid = [text is not None for text in self.module.map(population, **self.settings)]
            found += list(self.rng.permutation(population[valid]))
            if len(found) >= count:
                rows = np.full((count, max(map(len, found[:count]))), -1, self.module.dtype)
                for row, genotype in zip(rows, found, strict=False):
                    row[: len(genotype)] = genotype
                return rows.view(Population)
        raise DataError(f"Fewer than 1 in {_MOST_DRAWS} random individuals of {self.module.representation.name} map.")

    def _phenotypes(self, population: Population) -> list[_Phenotype | None]:
        texts = self.module.map(population, **self.settings)
        derivations = self.module.derivations(population, **self.settings)
        return [
            None if text is None or steps is None else _Phenotype(text, steps)
            for text, steps in zip(texts, derivations, strict=True)
        ]

    def _distance(self, first: _Phenotype, second: _Phenotype) -> int:
        """Two derivations of one text are one phenotype."""
        return 0 if first.text == second.text else self.between(first.steps, second.steps)

    def _to_nearer(self, child: _Phenotype, mother: _Phenotype, father: _Phenotype) -> int:
        return min(self._distance(child, mother), self._distance(child, father))


def _summary(distances: Sequence[int | None], parents: list[_Phenotype]) -> Row:
    """`distances` has None for an invalid child. Shares are of all children; the rest is of those that moved."""
    valid = [distance for distance in distances if distance is not None]
    moved = np.array([distance for distance in valid if distance])
    return {
        "samples": len(distances),
        "parent_size": float(np.mean([len(parent.steps) for parent in parents])),
        "invalid": 1 - len(valid) / len(distances),
        "redundancy": valid.count(0) / len(distances),
        "mean": float(moved.mean()) if len(moved) else None,
        "sd": float(moved.std(ddof=1)) if len(moved) > 1 else None,
        "median": float(np.median(moved)) if len(moved) else None,
        "distances": moved.tolist(),
    }


def draw(figure: "Figure", rows: list[Row]) -> None:
    from sgec.experiments.locality_plot import draw_locality

    draw_locality(figure, rows)
