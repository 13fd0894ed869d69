"""The default search for a formula, and the choice of one at its end."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sgec.codegen.render import render
from sgec.domains.base import Conclusion, Solution
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.primitives import FIT
from sgec.expressions.vocabulary import identifiers
from sgec.grammar.model import Grammar
from sgec.regression import conclusion, pricing

# A sum improves a term at a time, so many generations of a small population serve it best.
_FOR_SUMS = {"representation": "dsge", "search": "plus", "subtree": 1, "population": 60, "crossover": 0.5}
_FOR_SUMS |= {"tournament": 10, "restart": 40}


class FormulaProblem(ExpressionProblem):
    def default_grammar(self) -> str:
        """Return a weighted sum of terms that cannot have a pole. Constant columns are left out."""
        written = identifiers(self.names)
        columns = [written[i] for i in np.flatnonzero(self.x.min(0) < self.x.max(0))] or written[:1]
        terms = max(1, min(max(10 + len(columns) // 2, len(columns) + 2), 79, len(self.y) // 3))
        placeholder = "const" if "c" in written else "c"
        return render("regression/default.bnf.j2", c=placeholder, terms=terms, columns=columns)

    def default_settings(self, grammar: Grammar) -> Mapping[str, Any]:
        if not self._fits(grammar):
            return {}
        settings: dict[str, Any] = {"parsimony": pricing.parsimony(len(self.y))}
        if grammar.start == "formula":  # the default grammar, or an edited copy
            settings |= _FOR_SUMS | {"generations": min(max(5_000_000 // len(self.y), 100), 1000)}
        *others, last = grammar.rules[0].productions
        if others and last and str(last[0]).startswith(f"{FIT}("):
            settings["detour"] = 150  # such a choice is slow to score, and would crowd the others out
        return settings

    def conclude(self, grammar: Grammar, front: list[Solution]) -> Conclusion:
        result = conclusion.conclude(self, grammar, front) if self._fits(grammar) else Conclusion(front[0], front)
        held_out = self.test_fitness(grammar, [result.best.phenotype])
        return replace(result, details={"test_fitness": held_out[0]} if held_out else {})
