"""Running programs in CPython, for grammars that the machine cannot run. Their errors still come from the machine."""

import ast
import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sgec.codegen.engine import Evaluator
from sgec.domains.function import Function
from sgec.domains.programs.evaluator import Machine, Suite
from sgec.domains.programs.helpers import run_helpers
from sgec.domains.programs.printing import function_tree
from sgec.grammar.model import Grammar

_STEP = "__step__"
# Steps stop an endless loop. The clock is for what they do not count, such as 9 ** 9 ** 9.
_LEAST_SECONDS, _SECONDS_PER_STEP = 1.0, 1e-6


@dataclass(frozen=True)
class Interpreted:
    """Opens an evaluator as its suite would, but one whose programs run in worker processes."""

    suite: Suite

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        count = len(self.suite.inputs)
        values = count * len(self.suite.judge.tolerances) if cases else 1
        interpreter = _Interpreter(self.suite, grammar, cases)
        seconds = _LEAST_SECONDS + count * self.suite.language.steps * _SECONDS_PER_STEP
        return Function(interpreter, workers=threads, time_limit=seconds, values=values).open(grammar, threads, cases)


@dataclass
class _Interpreter:
    """A fitness function for a worker process, which gives a program's errors on the cases, or their sum."""

    suite: Suite
    grammar: Grammar
    by_case: bool

    def __call__(self, text: str) -> Any:
        try:
            tree = function_tree(self._machine.complete(text), self.suite.language)
            with warnings.catch_warnings(action="ignore"):
                code = compile(ast.fix_missing_locations(_CountingSteps().visit(tree)), "<program>", "exec")
        except (SyntaxError, RecursionError):
            return float("inf")
        errors = self._machine.judge([self._result(code, inputs) for inputs in self.suite.inputs]).ravel()
        return errors if self.by_case else sum(errors.tolist())

    def _result(self, code: Any, inputs: tuple[Any, ...]) -> Any:
        namespace = {**self._helpers, _STEP: _step_counter(self.suite.language.steps)}
        try:
            exec(code, namespace)
            return namespace["program"](*copy.deepcopy(inputs))
        except (Exception, SystemExit):
            return None

    @cached_property
    def _machine(self) -> Machine:
        return Machine(self.suite, self.grammar)

    @cached_property
    def _helpers(self) -> dict[str, Any]:
        helpers = self.suite.language.helpers
        return run_helpers(helpers.source, helpers.file)


def _step_counter(steps: int) -> Callable[[], int]:
    """Return a function that is true `steps` times, and then raises."""
    left = iter(range(steps, 0, -1))

    def step() -> int:
        if not (count := next(left, 0)):
            raise TimeoutError
        return count

    return step


class _CountingSteps(ast.NodeTransformer):
    """Makes each pass of a loop take a step."""

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(self._call()))
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        return self.visit_While(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, self._call())
        return node

    def _call(self) -> ast.Call:
        return ast.Call(ast.Name(_STEP, ast.Load()), [], [])
