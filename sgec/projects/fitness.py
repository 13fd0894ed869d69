"""Other tools' fitness classes, as functions of the phenotype."""

import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sgec.grammar.model import Grammar, Ref


class Individual(str):
    """A phenotype, as sge3 passes it, with the attributes that PonyGE2's classes read."""

    grammar: Grammar | None = None
    invalid = False
    runtime_error = False

    @property
    def phenotype(self) -> str:
        return str(self)

    @property
    def nodes(self) -> int:
        """PonyGE2 counts each rule, and one leaf under each production that has no rule in it."""
        return sum(1 if children else 2 for children in self._children)

    @property
    def used_codons(self) -> int:
        return len(self._children)

    @property
    def depth(self) -> int:
        deepest, waiting = 0, [1]
        for children in self._children:
            level = waiting.pop()
            deepest = max(deepest, level + 1)
            waiting += [level + 1] * children
        return deepest

    @cached_property
    def _children(self) -> list[int]:
        """The number of rules in each production of the derivation."""
        from sgec.grammar.derive import derive

        if self.grammar is None:
            raise AttributeError("an individual's tree is known only in a run with --parameters")
        productions = self.grammar.productions
        steps = derive(self.grammar, str(self), "the individual")
        return [sum(isinstance(symbol, Ref) for symbol in productions[step]) for step in steps]


def evaluate(instance: Any, phenotype: str, grammar: Grammar | None = None, **keywords: Any) -> Any:
    """Score a phenotype with an object that has `evaluate`. PonyGE2's are callable too, and then catch overflows."""
    individual = Individual(phenotype)
    individual.grammar = grammar
    result = instance(individual, **keywords) if callable(instance) else instance.evaluate(individual)
    has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict | None)
    return result[0] if has_info else result


@contextmanager
def inside(folder: Path, packages: tuple[str, ...]) -> Iterator[None]:
    """Import from a project as its tool would: from its folder, and afresh."""
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
    # Both tools are older than numpy 2, which dropped these names.
    for old, value in (("NaN", np.nan), ("Inf", np.inf)):
        vars(np).setdefault(old, value)
    arguments, sys.argv = sys.argv, sys.argv[:1]
    sys.path.insert(0, str(folder))
    try:
        with chdir(folder), np.errstate():  # PonyGE2 makes numpy raise errors as it is imported
            yield
    finally:
        sys.argv = arguments
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
