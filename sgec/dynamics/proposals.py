"""Other equations for one state that promise a cheaper system, judged on the linearised solution."""

from collections.abc import Iterator, Sequence

import numpy as np

from sgec.dynamics.observations import Array
from sgec.dynamics.shooting import EXACT, Linearisation
from sgec.dynamics.subsets import best_subsets
from sgec.dynamics.terms import Library, shape_of, split_sign, with_weight
from sgec.expressions.constants import constants, with_constants
from sgec.expressions.tree import Node, sum_of, terms

MOST_TERMS = 6  # in an equation, unless it needs more to name every variable
_MOST_CONSTANTS = 3  # of a term that is offered
# The linearisation holds only nearby. So an inner constant changes by at most this share in one proposal, and no
# proposal is believed to leave less than this share of the squared residuals.
_MOST_CHANGE, _MOST_GAIN = 0.7, 1e-3


class Proposer:
    """Offers sums of a library's terms, and of further terms that a search found."""

    def __init__(self, library: Library, found: Sequence[Node]) -> None:
        self.library = library
        offered = dict.fromkeys([*library.terms, *(_unweighted(term) for term in found if constants(term))])
        self._terms = [term for term in offered if len(constants(term)) <= _MOST_CONSTANTS]

    def proposals(self, line: Linearisation, equation: int, trust: float) -> Iterator[Node]:
        """Yield equations, the most promising first. The nats for residuals count by the share `trust`."""
        fit = line.fit
        present = [term for term in terms(fit.equations[equation]) if constants(term)]
        own = list(dict.fromkeys(map(_unweighted, present)))
        pushes = {term: self._pushes(line, term) for term in dict.fromkeys([*own, *self._terms])}
        offered = [term for term, push in pushes.items() if np.isfinite(push).all()]
        if offered[: len(own)] != own:
            return
        columns = line.effects(equation, np.hstack([pushes[term] for term in offered]))
        ends = np.cumsum([pushes[term].shape[1] for term in offered]).tolist()
        groups = [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]

        # The target is what the equation's terms explain, with what they leave. The other equations may adjust.
        target = line.residuals.copy()
        for sign, term in map(split_sign, present):
            target += sign * constants(term)[0].value * columns[:, groups[own.index(_unweighted(term))][0]]
        others = np.delete(line.jacobian, fit.rates.places[equation], axis=1)
        basis = np.linalg.qr(others)[0]
        columns, target = (each - basis @ (basis.T @ each) for each in (np.nan_to_num(columns), target))

        digits = line.digits_length() / len(fit.values) if len(fit.values) else 0
        prices = np.array(
            [self.library.price(term) + digits * len(group) for term, group in zip(offered, groups, strict=True)]
        )
        prices /= trust
        floor = line.shooting.evidence * float(((EXACT / fit.errors) ** 2).sum())
        floor += _MOST_GAIN * float(line.residuals @ line.residuals)
        most = max(MOST_TERMS, line.shooting.integrator.width + 2)
        seen = {frozenset(map(shape_of, own))}
        ranked = [chosen for _, chosen in best_subsets(columns, target, groups, prices, most, range(len(own)), floor)]
        # The best of each smaller size come early, as the linearisation may flatter a long equation.
        by_size = {len(chosen): chosen for chosen in reversed(ranked)}
        for chosen in [ranked[0], *(by_size[size] for size in reversed(range(len(ranked[0])))), *ranked]:
            if (shapes := frozenset(shape_of(offered[at]) for at in chosen)) not in seen:
                seen.add(shapes)
                used = columns[:, [column for at in chosen for column in groups[at]]]
                yield _equation([offered[at] for at in chosen], used, target)

    def _pushes(self, line: Linearisation, term: Node) -> Array:
        """Return a term's derivatives by its constants, on the grid. The first is its value."""
        key = term, tuple(line.shooting.columns)
        if key not in self.library.rates:
            self.library.rates[key] = line.shooting.rates([term])
        rates = self.library.rates[key]
        return line.shooting.integrator.by_constants(rates, rates.values, line.fit.grid)[:, 0]


def _unweighted(term: Node) -> Node:
    return with_weight(split_sign(term)[1], 1)


def _equation(chosen: list[Node], columns: Array, target: Array) -> Node:
    """Put the least-squares solution into the terms' weights and inner constants."""
    lengths = np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    solution = iter(np.linalg.lstsq(columns / lengths, target, rcond=1e-10)[0] / lengths if chosen else ())
    fitted = []
    for term in chosen:
        values = [weight := float(next(solution))]
        for leaf in constants(term)[1:]:
            limit = _MOST_CHANGE * abs(leaf.value)
            values.append(leaf.value + float(np.clip(next(solution) / (weight or np.inf), -limit, limit)))
        fitted.append(with_constants(term, [Node("tuned", value=value) for value in values]))
    return sum_of(fitted)
