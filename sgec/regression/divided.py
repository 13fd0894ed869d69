"""What problems with parts share: one for each target, or one for each class."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sgec.codegen.build import Source
from sgec.domains.base import Evaluator, Problem
from sgec.grammar.model import Grammar
from sgec.options import Option


class Parts(Sequence[Problem]):
    """Makes each part when it is asked for, so that only one at a time holds a copy of the table."""

    def __init__(self, makers: Sequence[Callable[[], Problem]]) -> None:
        self._makers = makers

    def __len__(self) -> int:
        return len(self._makers)

    def __getitem__(self, index: Any) -> Any:
        return self._makers[index]()


class Divided(Problem):
    """The parts share a grammar and settings, which are those of the `leader`."""

    leader: Problem

    def default_grammar(self) -> str | None:
        return self.leader.default_grammar()

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        return self.leader.default_settings(grammar)

    def compile_defaults(self, grammar: Grammar) -> Mapping[str, Any]:
        return self.leader.compile_defaults(grammar)

    def default_searches(self, grammar: Grammar) -> Sequence[Mapping[str, Any]]:
        return self.leader.default_searches(grammar)

    def takes_any_seed(self, grammar: Grammar, text: str) -> bool:
        return self.leader.takes_any_seed(grammar, text)

    @property
    def search_options(self) -> tuple[Option, ...]:  # type: ignore[override]
        return self.leader.search_options

    @property
    def real_errors(self) -> bool:  # type: ignore[override]
        return self.leader.real_errors

    def source(self, grammar: Grammar) -> Source:
        return self.leader.source(grammar)

    def open(self, grammar: Grammar, threads: int, cases: bool) -> Evaluator:
        raise NotImplementedError("A problem with parts is searched through them.")
