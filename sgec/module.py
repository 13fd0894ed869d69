"""A compiled grammar, as users and other optimisers see it."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.build import Extension, Source, build_together, load
from sgec.codegen.engine import Engine, Genomes, engine_source
from sgec.codegen.toolchain import usable_cpus
from sgec.compiler import COMPILE_OPTIONS, Recipe, choose_recipe, find_grammar, generate, lay_out, parse
from sgec.domains import as_problem, detect_domain, evaluator_source
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError
from sgec.files import FilePath
from sgec.options import Option, check_all
from sgec.representations import representation_named

MOST_INDIVIDUALS = 10_000_000
SEED = Option("seed", int, None, "Fixes the result. Default: a random one, which is reported.", high=2**64 - 1)
THREADS = Option("threads", int, None, "Most threads to use. Default: every CPU.", 1, 1024)
_SAMPLE_BLOCK = 8192  # genotypes held at a time
_COUNT = Option("count", int, None, "", high=MOST_INDIVIDUALS)

Population = NDArray[np.signedinteger[Any]]


def compile(
    grammar: FilePath,
    *,
    representation: str | None = None,
    recursion: int | None = None,
    domain: str | None = None,
    dialect: str | None = None,
    variables: int | None = None,
) -> "Module":
    """Compile a grammar: a file, BNF text or a bundled name. Builds are cached.

    The evaluator of `domain`, or of the domain that the grammar's sentences fit, is built too.
    """
    module = generate_module(
        grammar, representation=representation, recursion=recursion, dialect=dialect, variables=variables
    )
    build_together(module.sources(domain))
    return module


def generate_module(grammar: FilePath, **options: Any) -> "Module":
    """Return the module without building it: that happens at its first use."""
    options = check_all(COMPILE_OPTIONS, options)
    source = find_grammar(grammar, options.get("dialect"), options.get("variables"))
    return module_for(choose_recipe(source, options.get("representation"), options.get("recursion")))


@lru_cache(maxsize=64)
def module_for(recipe: Recipe) -> "Module":
    return Module(recipe)


class Module:
    """A grammar's mapper and operators.

    A population is an integer array with a genotype in each row; rows shorter than the longest end in -1s.
    The operators take `seed`, `threads` and the representation's settings as keywords.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.grammar = parse(recipe.source)
        self.representation = representation_named(recipe.representation)
        self.layout = lay_out(recipe)
        self.genes = self.layout.genes
        self.source = generate(self.grammar, self.representation, self.layout)
        self.dtype = np.min_scalar_type(-1 - self.layout.largest_word)

    def __reduce__(self) -> tuple[Callable[[Recipe], "Module"], tuple[Recipe]]:
        return module_for, (self.recipe,)

    def __repr__(self) -> str:
        return f"<sgec module for {self.recipe.source.file} ({self.representation.name})>"

    @cached_property
    def domain(self) -> str | None:
        """The built-in domain that the grammar's sentences fit, if any."""
        return detect_domain(self.grammar)

    def sources(self, domain: str | None = None) -> list[Source]:
        """Return the C of the engine, the mapper and the domain's evaluator, unless the domain is "none"."""
        domain = domain or self.domain or "none"
        return [engine_source(), self.source, *([] if domain == "none" else [evaluator_source(domain, self.grammar)])]

    @property
    def extension(self) -> Extension:
        return load(self.source)

    def phenotype(self, genotype: Sequence[Any], **settings: Any) -> str | None:
        """Map one genotype, as the representation writes it: for SGE, a list for each gene. None if it is invalid."""
        is_row = isinstance(genotype, np.ndarray) and genotype.ndim == 1
        return self.map([genotype if is_row else self.representation.flatten(self.layout, genotype)], **settings)[0]

    def genotype(self, row: ArrayLike) -> list[Any]:
        """Return a population's row in the form that `phenotype` takes."""
        return self.representation.unflatten(self.layout, self.pack(np.atleast_2d(row)).words.tolist())

    def random(self, count: int, **settings: Any) -> Population:
        """Return a random population."""
        count = _COUNT.check(count)
        with self._open(count, settings) as engine:
            engine.operate("create", count)
            return self.unpack(engine.genomes("members"))

    def crossover(self, mothers: ArrayLike, fathers: ArrayLike, **settings: Any) -> Population:
        """Return one child of each pair of rows."""
        first, second = self.pack(mothers), self.pack(fathers)
        if len(first.lengths) != len(second.lengths):
            raise DataError(f"There are {len(first.lengths)} mothers but {len(second.lengths)} fathers.")
        both = Genomes(np.concatenate([first.lengths, second.lengths]), np.concatenate([first.words, second.words]))
        with self._holding(both, settings) as engine:
            engine.operate("cross", len(first.lengths))
            return self.unpack(engine.genomes("members"))

    def mutate(self, population: ArrayLike, *, once: bool = False, **settings: Any) -> Population:
        """Return mutated copies: at the `mutation` rate, or with `once` by exactly one move of local search."""
        with self._holding(self.pack(population), settings) as engine:
            engine.operate("mutate", engine.count("members"), "mutate_step" if once else "mutate_at_rate")
            return self.unpack(engine.genomes("members"))

    def map(self, population: ArrayLike, **settings: Any) -> NDArray[np.object_]:
        """Return each row's phenotype, or None for an invalid one."""
        with self._holding(self.pack(population), settings) as engine:
            return np.array(engine.phenotypes("members"), object)

    def derivations(self, population: ArrayLike, **settings: Any) -> list[NDArray[np.uint32] | None]:
        """Return each row's leftmost derivation, as indices of `grammar.productions`, or None for an invalid one."""
        with self._holding(self.pack(population), settings) as engine:
            return engine.derivations("members")

    def evaluate(
        self, population: ArrayLike, problem: Problem | Callable[[str], Any], **settings: Any
    ) -> NDArray[np.float64]:
        """Return each row's fitness."""
        problem = as_problem(problem)
        with self._holding(self.pack(population), settings, problem) as engine:
            engine.score_members()
            return engine.scores("members")[:, 1] * (-1 if problem.maximise else 1)

    def sample(self, count: int, **settings: Any) -> list[str]:
        """Return the phenotypes of a random population, leaving out invalid ones."""
        count, texts = _COUNT.check(count), list[str]()
        with self._open(min(count, _SAMPLE_BLOCK), settings) as engine:
            for done in range(0, count, _SAMPLE_BLOCK):
                engine.operate("create", min(count - done, _SAMPLE_BLOCK))
                texts += [text for text in engine.phenotypes("members") if text is not None]
                engine.tally.rounds += 1  # which names the next block's random streams
        return texts

    def own_settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of a run's settings that are the representation's."""
        return {option.name: settings[option.name] for option in self.representation.options}

    def parameters(self, settings: Mapping[str, Any]) -> list[float]:
        """Return the representation's settings as its C code takes them."""
        return [option.number(settings[option.name]) for option in self.representation.options]

    def pack(self, population: ArrayLike) -> Genomes:
        """Check a population's type, shape and range, and drop its padding."""
        try:
            array = np.asarray(population)
        except ValueError:
            raise DataError("A population's rows must have one length: pad the shorter ones with -1.") from None
        if array.ndim != 2 or (array.dtype.kind not in "iu" and array.size):
            raise DataError(f"A population is a 2-D array of integers, not a {array.ndim}-D one of {array.dtype}.")
        lowest, highest = (array.min(), array.max()) if array.size else (0, 0)
        if lowest < -1 or highest > self.layout.largest_word:
            raise DataError(
                f"A population's values are from 0 to {self.layout.largest_word}, not {lowest} to {highest}."
            )
        if lowest >= 0:
            return Genomes(np.full(len(array), array.shape[1], np.uint32), array.reshape(-1))
        used = array >= 0
        if (used[:, 1:] > used[:, :-1]).any():
            raise DataError("In a population, -1 may only pad the end of a row.")
        return Genomes(used.sum(axis=1, dtype=np.uint32), array[used])

    def unpack(self, genomes: Genomes) -> Population:
        shape = len(genomes.lengths), int(genomes.lengths.max(initial=0))
        if genomes.words.size == shape[0] * shape[1]:
            same_width = genomes.words.itemsize == self.dtype.itemsize
            return (genomes.words.view if same_width else genomes.words.astype)(self.dtype).reshape(shape)
        population = np.full(shape, -1, self.dtype)
        population[np.arange(shape[1]) < genomes.lengths[:, None]] = genomes.words
        return population

    def _open(self, count: int, settings: Mapping[str, Any], problem: Problem | None = None) -> Engine:
        options = self.representation.options
        if settings.get("preset") not in (None, "paper"):
            raise SettingsError(f"Unknown preset {settings['preset']!r}. The only one is 'paper'.")
        given = check_all((*options, SEED, THREADS), {k: v for k, v in settings.items() if k != "preset"})
        values = {option.name: option.default for option in options}
        values.update(self.representation.paper if settings.get("preset") else {}, **given)
        values = self.representation.fit(self.grammar, values, set(given))
        threads = given.get("threads") or min(usable_cpus(), 1 + count // 64)
        plan = {"population": _COUNT.check(count), "threads": threads, "seed": given.get("seed", secrets.randbits(64))}
        build_together([engine_source(), self.source])
        if problem is None:
            return Engine(plan, self.extension.lib.mapper(), self.parameters(values))
        plan["cache"] = int(not problem.noisy)  # enough to have repeats within the batch scored once
        return Engine(
            plan, self.extension.lib.mapper(), self.parameters(values), problem.open(self.grammar, threads, False)
        )

    def _holding(self, genomes: Genomes, settings: Mapping[str, Any], problem: Problem | None = None) -> Engine:
        engine = self._open(len(genomes.lengths), settings, problem)
        try:
            engine.replace("members", genomes)
        except BaseException:
            engine.close()
            raise
        return engine
