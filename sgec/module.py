"""A compiled grammar, as users and other optimisers see it."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.build import Extension, Source, build_together, load
from sgec.codegen.engine import Engine, engine_source
from sgec.codegen.exchange import Genomes
from sgec.codegen.mapper import encode_derivations
from sgec.codegen.toolchain import usable_cpus
from sgec.compiler import COMPILE_OPTIONS, Recipe, choose_recipe, find_grammar, generate, lay_out, parse
from sgec.domains import as_problem, detect_domain, evaluator_source
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError
from sgec.files import FilePath
from sgec.options import Option, check_all
from sgec.representations import representation_named
from sgec.representations.population import Population, concatenated, join, pack, unpack

MOST_INDIVIDUALS = 10_000_000
SEED = Option("seed", int, None, "Fixes the result. Default: a random one, which is reported.", high=2**64 - 1)
THREADS = Option("threads", int, None, "Most threads to use. Default: every CPU.", 1, 1024)
_SAMPLE_BLOCK = 8192  # genotypes held at a time
_ROWS_PER_THREAD = 64
_MUTATION_TRIES = 100  # at changing a program
_RATE_SETTINGS = ("mutation", "flips", "adaptive_mutation", "preset")
_SIZE_LIMITS = {"max_depth", "initial_depth", "max_steps", "max_codons", "bits", "initial_size", "max_size"}
_FITNESS, _FIRST_CASE = 1, 3  # columns of Engine.scores
_COUNT = Option("count", int, None, "", high=MOST_INDIVIDUALS)


def compile(
    grammar: FilePath,
    *,
    representation: str | None = None,
    recursion: int | None = None,
    domain: str | None = None,
    dialect: str | None = None,
    variables: int | None = None,
) -> "Module":
    """Compile a grammar: a file, its text or a bundled name. Builds are cached.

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
        self._defaults = self.own_settings({})
        self._fixed: set[str] = set()  # defaults that are not fitted to the grammar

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
        with self._holding(concatenated([first, second], self.dtype), settings) as engine:
            engine.operate("cross", len(first.lengths))
            return self.unpack(engine.genomes("members"))

    def mutate(self, population: ArrayLike, *, once: bool | None = None, **settings: Any) -> Population:
        """Return a copy of each row with one mutation that changes its program.

        With `once=True`, the mutation is kept even if the program stays the same or becomes invalid.
        With `once=False`, or a `mutation` rate or `preset`, rows mutate at that rate, so some may not change.
        """
        if once is None and any(settings.get(name) is not None for name in _RATE_SETTINGS):
            once = False
        genomes = self.pack(population)
        with self._holding(genomes, settings) as engine:
            if once is None:
                return self._changed(engine, self.unpack(genomes))
            engine.operate("mutate", engine.count("members"), "mutate_step" if once else "mutate_at_rate")
            return self.unpack(engine.genomes("members"))

    def join(self, *populations: ArrayLike) -> Population:
        """Return the rows of all the populations, whatever their widths."""
        parts = [self.pack(population) for population in populations or [np.empty((0, 0))]]
        return self.unpack(concatenated(parts, self.dtype))

    def encode(self, programs: Iterable[str | Sequence[int]], **settings: Any) -> Population:
        """Return a row for each program, given as text or as a derivation: the reverse of `map` and `derivations`."""
        from sgec.grammar.derive import checked_derivation, derive

        if isinstance(programs, str) or not isinstance(programs, Iterable):
            raise DataError(f"encode takes a list of programs or of derivations, not {programs!r}.")
        values, given = self._resolve(settings)
        derivations = [
            derive(self.grammar, program, f"program {at}")
            if isinstance(program, str)
            else checked_derivation(self.grammar, program, f"Derivation {at}")
            for at, program in enumerate(programs)
        ]
        seed = given.get("seed", secrets.randbits(64))
        rows = []
        for at, row in enumerate(encode_derivations(self._mapper(), self.parameters(values), derivations, seed)):
            if row is None:
                raise DataError(f"Program {at} is a sentence of the grammar, but {self.representation.misfit}")
            rows.append(Genomes(np.array([len(row)], np.uint32), row))
        return self.unpack(concatenated(rows, self.dtype)) if rows else self.join()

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
            return engine.scores("members")[:, _FITNESS] * (-1 if problem.maximise else 1)

    def errors(
        self, population: ArrayLike, problem: Problem | Callable[[str], Any], **settings: Any
    ) -> NDArray[np.float64]:
        """Return each row's error on each case, as lexicase selection sees them: lower is better."""
        problem = as_problem(problem).with_vectors(
            lambda: [text for text in self.map(population, **settings) if text is not None]
        )
        with self._holding(self.pack(population), settings, problem, cases=True) as engine:
            engine.score_members()
            errors = engine.scores("members")[:, _FIRST_CASE:]
        if not errors.shape[1]:
            raise SettingsError("This problem has one score for a program, and no errors by case: use evaluate.")
        return errors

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
        return {option.name: settings.get(option.name, option.default) for option in self.representation.options}

    def with_defaults(self, settings: Mapping[str, Any]) -> "Module":
        """Return a copy whose operations default to a run's settings, and so keep to its limits."""
        copy = object.__new__(Module)  # copy.copy would go through __reduce__, and return this one
        vars(copy).update(vars(self), _defaults=self.own_settings(settings), _fixed=_SIZE_LIMITS)
        return copy

    def parameters(self, settings: Mapping[str, Any]) -> list[float]:
        """Return the representation's settings as its C code takes them."""
        return [option.number(settings.get(option.name, option.default)) for option in self.representation.options]

    def pack(self, population: ArrayLike) -> Genomes:
        return pack(population, self.layout.largest_word)

    def unpack(self, genomes: Genomes) -> Population:
        return unpack(genomes, self.dtype)

    def _changed(self, engine: Engine, parents: Population) -> Population:
        """Mutate the engine's members, and then again the parent of each child that is invalid or the same program."""
        programs = np.array(engine.phenotypes("members"), object)
        waiting = np.arange(len(parents))
        places, children = [], []
        for _ in range(_MUTATION_TRIES):
            engine.operate("mutate", len(waiting), "mutate_step")
            mutants = self.unpack(engine.genomes("members"))
            texts = np.array(engine.phenotypes("members"), object)
            changed = (texts != programs[waiting]) & np.array([text is not None for text in texts], bool)
            places.append(waiting[changed])
            children.append(mutants[changed])
            waiting = waiting[~changed]
            if not len(waiting):
                break
            engine.replace("members", self.pack(parents[waiting]))
            engine.tally.rounds += 1  # which names the next try's random streams
        order = np.concatenate([*places, waiting]).argsort()
        return join([*children, parents[waiting]])[order].view(Population)

    def _mapper(self) -> Any:
        build_together([engine_source(), self.source])
        return self.extension.lib.mapper()

    def _resolve(self, settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the value of each of the representation's settings, and the keywords that were given, checked."""
        options, preset = self.representation.options, settings.get("preset")
        if preset not in (None, "paper"):
            raise SettingsError(f"Unknown preset {preset!r}. The module's operations take only 'paper'.")
        given = check_all((*options, SEED, THREADS), {k: v for k, v in settings.items() if k != "preset"})
        values = dict(self._defaults)
        values.update(self.representation.paper if preset else {}, **given, preset=preset)
        return self.representation.fit(self.grammar, values, set(given) | self._fixed), given

    def _open(
        self, count: int, settings: Mapping[str, Any], problem: Problem | None = None, cases: bool = False
    ) -> Engine:
        values, given = self._resolve(settings)
        threads = given.get("threads") or min(usable_cpus(), 1 + count // _ROWS_PER_THREAD)
        plan = {"population": _COUNT.check(count), "threads": threads, "seed": given.get("seed", secrets.randbits(64))}
        mapper = self._mapper()
        if problem is None:
            return Engine(plan, mapper, self.parameters(values))
        plan["cache"] = int(not problem.noisy)  # enough to have repeats within the batch scored once
        return Engine(plan, mapper, self.parameters(values), problem.open(self.grammar, threads, cases))

    def _holding(
        self, genomes: Genomes, settings: Mapping[str, Any], problem: Problem | None = None, cases: bool = False
    ) -> Engine:
        engine = self._open(len(genomes.lengths), settings, problem, cases)
        try:
            engine.replace("members", genomes)
        except BaseException:
            engine.close()
            raise
        return engine
