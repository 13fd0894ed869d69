"""The terms that may be added to an equation, and what each costs."""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count

from sgec.dynamics.integrator import Rates
from sgec.errors import DataError
from sgec.expressions.constants import constants, with_constants
from sgec.expressions.tree import Node, apply, size, terms
from sgec.grammar.model import Grammar, Ref

_MOST_SENTENCES, _MOST_EXPANSIONS, _MOST_TERMS = 1200, 30_000, 400
_NATS_PER_NODE = 1.0  # of a term that is not among the rule's likeliest
_ONE = Node("tuned", value=1.0)

Tidy = Callable[[Node], Node]


def likeliest_sentences(grammar: Grammar, rule: str) -> Iterator[tuple[str, float]]:
    """Yield a rule's sentences with the chance of deriving each by even choices, from the likeliest."""
    choices = {each.name: Counter(each.productions) for each in grammar.rules}
    order = count()
    pending: list[tuple[float, int, str, tuple]] = [(-1.0, 0, "", (Ref(rule),))]
    for _ in range(_MOST_EXPANSIONS):
        if not pending:
            return
        chance, _, text, rest = heapq.heappop(pending)
        while rest and not isinstance(rest[0], Ref):
            text, rest = text + str(rest[0]), rest[1:]
        if not rest:
            yield text, -chance
            continue
        own = choices[rest[0].name]
        for production, repeats in own.items():
            heapq.heappush(pending, (chance * repeats / own.total(), next(order), text, production + rest[1:]))


def split_sign(term: Node) -> tuple[float, Node]:
    return (-1.0, term.args[0]) if term.op == "neg" else (1.0, term)


def with_weight(term: Node, weight: float) -> Node:
    """Replace the weight of a tidied term, which is its first constant."""
    return with_constants(term, [Node("tuned", value=float(weight)), *constants(term)[1:]])


@lru_cache(maxsize=4096)
def shape_of(term: Node) -> Node:
    """Return a term without the values of its constants."""
    term = split_sign(term)[1]
    return with_constants(term, [_ONE] * len(constants(term)))


@dataclass(frozen=True)
class Library:
    terms: tuple[Node, ...]  # each with the weight 1; a shape may stand several times, with other starting values
    prices: Mapping[Node, float]  # of each shape, in nats
    rates: dict[tuple[Node, tuple[str, ...]], Rates] = field(default_factory=dict)  # of a term, by the columns' order

    @classmethod
    def of(cls, grammar: Grammar, rule: str, read: Callable[[str], Node], tidy: Tidy) -> "Library":
        chances, shapes = Counter[Node](), Counter[Node]()
        for _, (text, chance) in zip(range(_MOST_SENTENCES), likeliest_sentences(grammar, rule), strict=False):
            try:
                tree = tidy(apply("mul", _ONE, read(text)))
            except DataError:
                continue
            if len(terms(tree)) == 1 and constants(tree):
                chances[with_weight(tree, 1)] += chance  # type: ignore[assignment]
                shapes[shape_of(tree)] += chance  # type: ignore[assignment]
        likeliest = tuple(term for term, _ in chances.most_common(_MOST_TERMS))
        return cls(likeliest, {shape: -math.log(chance) for shape, chance in shapes.items()})

    def price(self, term: Node) -> float:
        shape = shape_of(term)
        if shape in self.prices:
            return self.prices[shape]
        return max(_NATS_PER_NODE * size(shape), self._highest_price)

    @cached_property
    def _highest_price(self) -> float:
        return max(self.prices.values(), default=0.0)
