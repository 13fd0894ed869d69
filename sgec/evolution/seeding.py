"""Putting known programs or genotypes in the first populations."""

from collections.abc import Sequence

import numpy as np

from sgec.codegen.exchange import Genomes
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError
from sgec.evolution.search import Search
from sgec.grammar.model import Grammar
from sgec.module import Module

Seeds = Sequence[str] | Sequence[Sequence[int]]  # programs, or the rows of a population


def split_guesses(module: Module, problem: Problem, seeds: Seeds) -> tuple[Seeds, list[str]]:
    """Take out the seeds that are not sentences of the grammar, but that the problem has a use for."""
    if problem.parts() and all(isinstance(seed, str) for seed in seeds):
        seeds = [formula for seed in seeds for formula in _formulas(module, problem, str(seed))]
    taken = [seed for seed in seeds if isinstance(seed, str) and problem.takes_any_seed(module.grammar, seed)]
    if not taken:
        return seeds, []
    sentences = _derivations(module.grammar, taken, strict=False)
    guesses = [seed for number, seed in enumerate(taken, 1) if number not in sentences]
    return [str(seed) for seed in seeds if seed not in guesses], guesses


def _formulas(module: Module, problem: Problem, seed: str) -> list[str]:
    """Several targets or classes are printed as lines of `name = formula`. Return those formulas, or else the seed."""
    formulas = [line.partition(" = ")[2] for line in seed.split("\n")]
    return formulas if all(each and problem.takes_any_seed(module.grammar, each) for each in formulas) else [seed]


def plant(module: Module, searches: Sequence[Search], seeds: Seeds) -> None:
    """Give each search that has yet to begin the seeds that are in its part of the module's grammar."""
    if all(search.tally.generations for search in searches):
        return
    if isinstance(seeds[0], str):
        _plant_programs(module, searches, [str(seed) for seed in seeds])
    elif all(search.module.recipe == module.recipe for search in searches):
        _plant_genomes(searches, module.pack(np.array(seeds)))
    else:
        programs = module.map(np.array(seeds), **module.own_settings(searches[0].settings))
        _plant_programs(module, searches, [program for program in programs if program is not None])


def _plant_genomes(searches: Sequence[Search], genomes: Genomes) -> None:
    for search in _not_begun(searches):
        _check_room(search, len(genomes.lengths))
        search.engine.replace("children", genomes)


def _plant_programs(module: Module, searches: Sequence[Search], programs: Sequence[str]) -> None:
    from sgec.grammar.derive import derive

    derivations = {
        part: _derivations(part.grammar, programs, strict=part.recipe.source == module.recipe.source)
        for part in {search.module for search in searches}
    }
    for number, program in enumerate(programs, 1):
        if not any(number in found for found in derivations.values()):
            derive(module.grammar, program, f"seed {number}")  # which says what is wrong with it
            raise DataError(f"Seed {number} is in no part of the grammar that its lines ask to search.\n{program}")
    for search in _not_begun(searches):
        _check_room(search, len(derivations[search.module]))
        for number, derivation in derivations[search.module].items():
            if not search.engine.seed(derivation):
                raise _too_large(search, number, programs[number - 1])


def _derivations(grammar: Grammar, programs: Sequence[str], strict: bool) -> dict[int, list[int]]:
    """Return the derivation of each program that is a sentence, by its number from 1. If `strict`, all must be."""
    from sgec.grammar.derive import derive

    found = {}
    for number, program in enumerate(programs, 1):
        try:
            found[number] = derive(grammar, program, f"seed {number}")
        except DataError:
            if strict:
                raise
    return found


def _not_begun(searches: Sequence[Search]) -> list[Search]:
    return [search for search in searches if not search.tally.generations]


def _check_room(search: Search, count: int) -> None:
    if count > search.settings["population"]:
        raise SettingsError(f"There are {count} seeds for a population of {search.settings['population']}.")


def _too_large(search: Search, number: int, program: str) -> DataError:
    return DataError(
        f"Seed {number} is a sentence of the grammar, but {search.module.representation.misfit}\n{program}"
    )
