"""What regression and classification share: the evaluator that scores a grammar's expressions on a table."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from sgec.codegen.build import Source, load
from sgec.domains.base import Evaluator, Solution
from sgec.domains.table import native
from sgec.domains.table.checks import Array
from sgec.domains.table.dataset import TableProblem
from sgec.domains.table.dataset import UserFunctions as UserFunctions
from sgec.domains.table.diagnosis import explain
from sgec.domains.table.fitter import Fitter
from sgec.domains.table.language import Language
from sgec.domains.table.loss import Loss
from sgec.domains.table.own_loss import OwnLossFitter, open_with_own_loss
from sgec.errors import SettingsError
from sgec.expressions.binding import bind
from sgec.expressions.formula import Formula
from sgec.expressions.reading import read
from sgec.expressions.tree import variables
from sgec.expressions.vocabulary import binding_for, check_without_table, vocabulary_of
from sgec.grammar.model import Grammar
from sgec.grammar.words import words

_KEPT_LANGUAGES, _KEPT_FORMULAS = 8, 64


class ExpressionProblem(TableProblem):
    """Expressions over the columns of a table, scored against its target."""

    cuts_off = True

    def language(self, grammar: Grammar) -> Language:
        """Return what a grammar's words mean on this table."""
        languages = self._by_grammar.setdefault("languages", {})
        if id(grammar) not in languages:
            vocabulary = vocabulary_of(grammar, self.functions)
            binding = binding_for(vocabulary, self.names, target_at=self.target_at, count_target=self.count_target)
            self._check_starts(grammar)
            language = Language(vocabulary, binding, self._forms_from, self.functions, self.categories)
            _keep(languages, id(grammar), (grammar, language), _KEPT_LANGUAGES)
        return languages[id(grammar)][1]

    def _check_starts(self, grammar: Grammar) -> None:
        given = [f"c[{index}]" for index, value in enumerate(self.starts) if not math.isnan(value)]
        written = {word.text for word in words(grammar)} if given else set()
        if missing := [name for name in given if name not in written]:
            raise SettingsError(f"starts has a value for {missing[0]}, which the grammar lacks. A plain c takes none.")

    def source(self, grammar: Grammar) -> Source:
        language = self.language(grammar)
        flags = self.precision == "float32", bool(len(self.class_values)), language.fits
        return native.evaluator_source(language.vocabulary.primitives, *flags, self.code, self.functions)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        if self.loss.function:
            evaluator = self.open_native(grammar)
            return open_with_own_loss(OwnLossFitter(*self._fitter_fields(grammar, evaluator)), evaluator, cases)
        if self.functions:
            from sgec.codegen.watchdog import open_watched

            return open_watched(lambda: self.open_native(grammar, 1, cases), threads)
        return self.open_native(grammar, threads, cases)

    def open_native(self, grammar: Grammar, threads: int = 1, cases: bool = False, *, share: bool = True) -> Evaluator:
        """Without `share`, equal subexpressions are computed each time: for tests and benchmarks."""
        extension = load(self.source(grammar))
        hit = 0 if len(self.class_values) else self.hit
        settings = {
            "hit": -1 if hit is None else hit,
            "classes": len(self.class_values),
            "labels": extension.ffi.from_buffer("double[]", self.class_values),
            "starts": extension.ffi.from_buffer("double[]", self.starts),
            "start_count": len(self.starts),
            "threads": threads,
            "cases": cases,
            "share": share,
        }
        return native.open_evaluator(extension, self.packed(), self.language(grammar).lexicon(extension), settings)

    @contextmanager
    def fitter(self, grammar: Grammar, evaluator: Evaluator | None = None) -> Iterator[Fitter]:
        """Use an evaluator from `open_native` on this thread, outside a run, and close it."""
        with closing(evaluator or self.open_native(grammar)) as opened:
            yield (OwnLossFitter if self.loss.function else Fitter)(*self._fitter_fields(grammar, opened))

    def _fitter_fields(self, grammar: Grammar, evaluator: Evaluator) -> tuple[Any, Any, Language, Array, Loss]:
        if not evaluator.pointer:
            raise MemoryError
        return load(self.source(grammar)), evaluator.pointer, self.language(grammar), self.y, self.loss

    def score(self, grammar: Grammar, texts: Sequence[str]) -> list[float]:
        """Return the fitness of the grammar's sentences."""
        with self.fitter(grammar) as fitter:
            return [fitness for fitness, _ in fitter.score(texts)]

    def fitted(self, grammar: Grammar, sentences: Sequence[str]) -> list[str | None]:
        """Return sentences with the numbers that the search gives them, or None where no fit is finite."""
        if not self.language(grammar).fits:
            return list(sentences)
        with self.fitter(grammar) as fitter:
            return [fitter.formula(sentence) for sentence in sentences]

    def confirm(self, grammar: Grammar, solution: Solution) -> Solution:
        (text,) = self.fitted(grammar, [solution.phenotype])
        if text is None:
            return replace(solution, fitness=math.inf)
        if self.precision == "float32" and self.hit is None and not len(self.class_values):
            fitness = self.loss.of(self.y, self.formula(text, grammar)(self.x))  # numpy works in float64
        else:
            (fitness,) = self.score(grammar, [text])
        source = solution.source if text == solution.phenotype else solution.phenotype
        return replace(solution, phenotype=text, fitness=fitness, source=source)

    def explain(self, grammar: Grammar, phenotype: str) -> str | None:
        with self.fitter(grammar) as fitter:
            return explain(fitter, self.x, phenotype, self.own_functions(grammar))

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        if not (held_out := self.held_out()):
            return None
        return held_out.score(grammar, [formula or "" for formula in self.fitted(grammar, phenotypes)])

    def own_functions(self, grammar: Grammar) -> dict[str, Any]:
        """Return the user's C functions, as functions of arrays."""
        return self.language(grammar).own_functions(load(self.source(grammar))) if self.functions else {}

    def formula(self, text: str, grammar: Grammar | None = None) -> Formula:
        """Return a phenotype as a function of rows. The grammar settles whether its x1, x2, ... count from 0 or 1."""
        key = text, id(grammar)
        formulas = self._by_grammar.setdefault("formulas", {})
        if key not in formulas:
            if grammar:
                language = self.language(grammar)
                columns, functions = language.binding.for_formula(language.read(text)), self.own_functions(grammar)
            else:
                columns, functions = bind(variables(read(text, self.names)), self.names), {}
            formula = Formula(text, columns, functions, self.categories).with_sample(self._forms_from)
            _keep(formulas, key, (grammar, formula), _KEPT_FORMULAS)
        return formulas[key][1]


def _keep(cache: dict[Any, Any], key: Any, value: Any, most: int) -> None:
    """Add to a cache, dropping its oldest. A value holds the grammar whose id is in its key, lest that be reused."""
    if len(cache) >= most:
        del cache[next(iter(cache))]
    cache[key] = value


def source_for(grammar: Grammar, classes: bool = False) -> Source:
    """Return the evaluator as far as the grammar alone decides it."""
    vocabulary = vocabulary_of(grammar)
    check_without_table(grammar, vocabulary)
    return native.evaluator_source(vocabulary.primitives, False, classes, vocabulary.fits(), (), ())
