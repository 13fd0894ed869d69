"""The problem of finding a program that gives the right outputs on examples."""

import ast
import keyword
import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sgec.codegen.build import Source
from sgec.codegen.engine import Evaluator, score_texts
from sgec.domains.base import Conclusion, Problem, Solution, digest
from sgec.domains.programs.evaluator import Judge, Machine, Refused, Suite, evaluator_source
from sgec.domains.programs.helpers import NO_HELPERS, Helpers
from sgec.domains.programs.interpreter import Interpreted
from sgec.domains.programs.language import DEFAULT_STEPS, MOST_STEPS, Language
from sgec.domains.programs.printing import as_function, function_body, write
from sgec.domains.programs.subset import first_unsupported_on
from sgec.domains.programs.values import Failure
from sgec.domains.programs.vocabulary import BUILTINS, spellings
from sgec.grammar.model import Grammar
from sgec.synthesis.default_grammar import RESERVED_NAMES, default_grammar
from sgec.synthesis.examples import Examples
from sgec.synthesis.frame import Frame
from sgec.synthesis.judging import default_judge
from sgec.synthesis.search import SEARCH_LINES, default_settings
from sgec.synthesis.shrinking import shrink

_STEPS_PER_ITEM = 20  # of the largest example, beyond the steps that any program gets
_TEST_ALLOWANCE = 10  # times the steps, so that a program is not failed for a larger case than it was trained on
_SURVEYED_CASES = 20
_DEFAULT_GRAMMAR = "<default grammar>"  # in place of its file

log = logging.getLogger("sgec")


@dataclass(frozen=True)
class _Setup:
    """What follows from the grammar."""

    suite: Suite
    is_native: bool


@dataclass(eq=False)
class Synthesis(Problem):
    """The fitness is the sum of the errors on the examples. `steps` is the limit for each."""

    domain = "programs"
    cuts_off = True
    generations_after_goal = 20

    examples: Examples
    test: Examples | None = None
    helpers: Helpers = NO_HELPERS
    frame: Frame | None = None  # which has helpers of its own
    steps: int | None = None
    _setups: dict[Grammar, _Setup] = field(default_factory=dict, init=False, repr=False)

    @property
    def conclusion_share(self) -> float:
        return 0.02

    @property
    def runs_users_code(self) -> bool:  # type: ignore[override]
        return not all(setup.is_native for setup in self._setups.values())

    def suite(self, grammar: Grammar) -> Suite:
        """Return the training cases, as they are run for this grammar."""
        return self._setup(grammar).suite

    def source(self, grammar: Grammar) -> Source:
        return evaluator_source(grammar, self._language(grammar).helpers)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        return self._scorer(grammar, self.suite(grammar)).open(grammar, threads, cases)

    def fingerprint(self) -> str:
        frame = self.frame and (self.frame.helpers.source, self.frame.before, self.frame.after)
        examples = self.examples
        return digest(examples.input_names, examples.inputs, examples.outputs, self.helpers.source, frame, self.steps)

    def default_grammar(self) -> str:
        names, helpers = (self.frame.inputs, self.frame.helpers) if self.frame else (self._own_names(), self.helpers)
        return SEARCH_LINES + default_grammar(self.examples, names, helpers)

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return {"representation": "cfggp"}

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        return default_settings(self.examples, self._setup(grammar).is_native)

    def conclude(self, grammar: Grammar, front: list[Solution], seconds: float = math.inf) -> Conclusion:
        setup = self._setup(grammar)
        plain = replace(setup.suite, before="", after="")
        best = front[0]
        if not math.isfinite(best.fitness):
            return Conclusion(best, front)
        with Machine(setup.suite, grammar) as machine:
            text = machine.complete(best.phenotype)
        if setup.is_native:
            text = shrink(_as_body(text, plain.language), plain, grammar, seconds)
            fitness, size = score_texts(plain, grammar, [text])[0][0]
            best = replace(best, phenotype=text, fitness=float(fitness), size=int(size), source=best.phenotype)
        details: dict[str, Any] = {"passed": self._judge_on(grammar, plain, text)[1]}
        if self.test:
            details["test_fitness"], details["test_passed"] = self._judge_on(grammar, self._held_out(plain), text)
        details["program"] = as_function(text, plain.language)
        rest = [solution for solution in front[1:] if solution.size < best.size]
        return Conclusion(best, [best, *rest], details)

    def test_fitness(self, grammar: Grammar, phenotypes: list[str]) -> list[float] | None:
        if not self.test:
            return None
        held_out = self._scorer(grammar, self._held_out(self.suite(grammar)))
        return list(score_texts(held_out, grammar, phenotypes)[0][:, 0].tolist())

    def explain(self, grammar: Grammar, phenotype: str) -> str | None:
        if not self._setup(grammar).is_native:
            return "it is not Python, or it passed the time limit"
        with Machine(self.suite(grammar), grammar) as machine:
            try:
                results = machine.run(phenotype)
            except Refused as refused:
                word = refused.word
                return f"its use of {word!r} does not run natively" if word else "it is not Python, or is too large"
        return "it does something that does not run natively" if Failure.UNSUPPORTED in results else None

    def _own_names(self) -> tuple[str, ...]:
        """The columns' names, if programs can use them."""
        names = self.examples.input_names
        taken = {*RESERVED_NAMES, *(row.name.partition(".")[0] for row in BUILTINS), *self.helpers.names, "program"}
        if all(name.isidentifier() and not keyword.iskeyword(name) and name not in taken for name in names):
            return names
        return _numbered("input", 1, len(names))

    def _language(self, grammar: Grammar) -> Language:
        examples = self.examples
        steps = self.steps or min(MOST_STEPS, DEFAULT_STEPS + _STEPS_PER_ITEM * examples.largest)
        if self.frame:
            return Language(self.frame.inputs, self.frame.outputs, helpers=self.frame.helpers, steps=steps)
        inputs, outputs = len(examples.input_names), len(examples.output_names)
        input_names = [
            self._own_names(),
            examples.input_names,
            _numbered("input", 1, inputs),
            _numbered("in", 0, inputs),
        ]
        output_names = [_numbered("output", 1, outputs), examples.output_names, _numbered("res", 0, outputs)]
        return Language(_most_used(input_names, grammar), _most_used(output_names, grammar), (), self.helpers, steps)

    def _setup(self, grammar: Grammar) -> _Setup:
        if grammar not in self._setups:
            suite = Suite(
                self._language(grammar), self.examples.inputs, self.examples.outputs, default_judge(self.examples)
            )
            if self.frame:
                judge = self.frame.judge if _suits(self.frame.judge, suite, grammar) else None
                suite = replace(suite, judge=judge or suite.judge, before=self.frame.before, after=self.frame.after)
            reason = _why_not_native(grammar, suite)
            if reason:
                log.warning("%s\nSo the programs run in CPython workers, which is much slower.", reason)
            self._setups[grammar] = _Setup(suite, reason is None)
        return self._setups[grammar]

    def _scorer(self, grammar: Grammar, suite: Suite) -> Suite | Interpreted:
        return suite if self._setup(grammar).is_native else Interpreted(suite)

    def _held_out(self, suite: Suite) -> Suite:
        assert self.test
        needed = DEFAULT_STEPS + _STEPS_PER_ITEM * self.test.largest
        language = replace(suite.language, steps=min(MOST_STEPS, _TEST_ALLOWANCE * max(needed, suite.language.steps)))
        return replace(suite, language=language, inputs=self.test.inputs, outputs=self.test.outputs)

    def _judge_on(self, grammar: Grammar, suite: Suite, text: str) -> tuple[float, float]:
        """Return a program's fitness, and the share of the cases that it passes."""
        row = score_texts(self._scorer(grammar, suite), grammar, [text], cases=True)[0][0]
        errors = row[2:].reshape(len(suite.inputs), -1)
        return float(row[0]), float(np.mean(~errors.any(axis=1)))


def _why_not_native(grammar: Grammar, suite: Suite) -> str | None:
    """The default grammar needs no survey, so it can be printed without a build."""
    if grammar.rules[0].position.file == _DEFAULT_GRAMMAR and not suite.language.helpers.source:
        return None
    every = -(-len(suite.inputs) // _SURVEYED_CASES)
    return first_unsupported_on(grammar, replace(suite, inputs=suite.inputs[::every], outputs=suite.outputs[::every]))


def _as_body(text: str, language: Language) -> str:
    """Return an expression as it is, and statements with their `return`."""
    body = function_body(text, language)
    if len(body) == 1 and isinstance(body[0], ast.Return) and body[0].value:
        return ast.unparse(body[0].value)
    return write(ast.Module(body, []))


def _numbered(prefix: str, first: int, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, first + count))


def _most_used(choices: list[tuple[str, ...]], grammar: Grammar) -> tuple[str, ...]:
    """Return the set of names that the grammar uses most, or else the first."""
    known = spellings(grammar)
    usable = [names for names in choices if all(name.isidentifier() and not keyword.iskeyword(name) for name in names)]
    return max(usable, key=lambda names: (len(known.whole.intersection(names)), sum(name in known for name in names)))


def _suits(judge: Judge | None, suite: Suite, grammar: Grammar) -> bool:
    """Whether a frame's judge runs natively, and finds no error in the right answers. If not, it is said."""
    if judge:
        count = judge.argument_count
        cases = zip(suite.outputs, suite.inputs, strict=True)
        arguments = [(right if len(right) > 1 else right[0], *right, *given)[:count] for right, given in cases]
        language = replace(suite.language, inputs=_numbered("argument", 0, count))
        with Machine(replace(suite, language=language, inputs=arguments), grammar) as machine:
            try:
                if all(error == 0 for error in machine.run(judge.text)):
                    return True
            except Refused:
                pass
    log.warning(
        "%s: fitnessTrainingCase does not run natively, or gives the right answers an error. Using sgec's own errors.",
        suite.language.helpers.file,
    )
    return False
