"""An expression as a sum of products of powers, and the tree that writes one down.

The base of a power is a tree that is already simplified, so nothing here looks more than one level down.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce

from sgec.expressions.algebra.numbers import MINUS_ONE, ONE, ZERO, Number, square_if_simpler, written
from sgec.expressions.tree import Node, apply, distinct, number

Product = frozenset[tuple[Node, Number]]  # each base with its exponent
Sum = dict[Product, Number]  # each product with its coefficient, which is not 0
Rank = tuple[tuple[int, ...], int, int]  # a tree's columns, its size, and when it was first seen

UNITY: Product = frozenset()  # the product of the constant term
_MOST_REPEATS = 8  # of a factor, where there is no **


def constant(value: Number) -> Sum:
    return {UNITY: value} if value.value else {}


def atom(node: Node, exponent: Number = ONE) -> Sum:
    return {frozenset([(node, exponent)]): ONE}


def constant_of(total: Sum) -> Number | None:
    """Return the number that a sum is, if it is only that."""
    return total.get(UNITY, ZERO) if total.keys() <= {UNITY} else None


def lone_base(product: Product) -> Node | None:
    """Return the base of a product that is one base to the power 1."""
    base, exponent = next(iter(product), (None, ZERO))
    return base if len(product) == 1 and exponent == ONE else None


def scaled(total: Sum, scale: Number) -> Sum:
    return {product: coefficient.times(scale) for product, coefficient in total.items()} if scale.value else {}


def add_to(total: Sum, more: Sum) -> Sum:
    """Add in place, so that a long sum takes time in proportion to its length."""
    for product, coefficient in more.items():
        total[product] = total[product].plus(coefficient) if product in total else coefficient
        if not total[product].value:
            del total[product]
    return total


class Writer:
    """Writes sums as trees, in the order of the columns, and remembers which sum each tree stands for."""

    def __init__(self, order: Sequence[str], spellings: Mapping[str, str], allowed: Collection[str] | None) -> None:
        self.sums: dict[Node, Sum] = {}
        self.conditions: set[Node] = set()  # trees whose values are truth values
        self._columns = {name: place for place, name in enumerate(order)}
        self._ranks: dict[Node, Rank] = {}
        self._spellings, self._allowed = spellings, allowed

    def allows(self, op: str) -> bool:
        return self._allowed is None or op in self._allowed

    def call(self, op: str, *args: Node) -> Node:
        return Node(op, args, spelling=self._spellings.get(op, op))

    def sum_for(self, node: Node) -> Sum:
        return dict(self.sums[node]) if node in self.sums else atom(node)

    def rank(self, tree: Node) -> Rank:
        if tree not in self._ranks:
            for node in distinct(tree, known=self._ranks):
                ranks = [self._ranks[arg] for arg in node.args]
                columns = {column for rank in ranks for column in rank[0]}
                if node.op == "variable":
                    columns.add(self._columns.setdefault(node.value, len(self._columns)))
                self._ranks[node] = tuple(sorted(columns)), 1 + sum(rank[1] for rank in ranks), len(self._ranks)
        return self._ranks[tree]

    def cost(self, total: Sum) -> int:
        """Return about as many nodes as the sum takes."""
        cost = 0
        for product, coefficient in total.items():
            has_numerator = any(exponent.value > 0 for _, exponent in product)
            cost += 0 if coefficient.is_unit and has_numerator else 2
            cost += sum(self.rank(base)[1] + (1 if exponent.is_unit else 3) for base, exponent in product)
        return cost

    def factors(self, product: Product) -> list[tuple[Node, Number]]:
        """Return the factors in order: columns, and then the rest."""
        return sorted(product, key=lambda factor: (bool(factor[0].args), self.rank(factor[0])))

    def terms(self, total: Sum) -> list[tuple[Product, Number]]:
        """Return the terms in order: by their columns, with the constant last."""

        def key(term: tuple[Product, Number]) -> tuple[object, ...]:
            ranks = [(self.rank(base), exponent) for base, exponent in self.factors(term[0])]
            return not ranks, sorted({column for rank, _ in ranks for column in rank[0]}), ranks

        return sorted(total.items(), key=key) if len(total) > 1 else list(total.items())

    def tree(self, total: Sum) -> Node:
        terms = self.terms(total) or [(UNITY, ZERO)]
        if total.get(UNITY) == ONE or (len(terms) == 2 and terms[0][1].value < 0 < terms[1][1].value):
            terms.insert(0, terms.pop())  # 1 + x**2, and b - a
        tree = self._term(*self._without_minus(*terms[0]))
        for product, coefficient in terms[1:]:
            op, sign = ("sub", -1) if coefficient.value < 0 else ("add", 1)
            tree = apply(op, tree, self._term(product, coefficient.scaled(sign)))
        if len(total) != 1 or lone_base(terms[0][0]) is not tree:
            self.sums.setdefault(tree, dict(total))
        return tree

    def _without_minus(self, product: Product, coefficient: Number) -> tuple[Product, Number]:
        """Write -a*(x - y) as a*(y - x), but leave x - 2000 as it is."""
        for base, exponent in self.factors(product) if coefficient.value < 0 else ():
            inner = self.sums.get(base, {})
            is_difference = len({each.value < 0 for each in inner.values()}) == 2 and inner.get(UNITY, ONE).is_unit
            if is_difference and exponent.is_whole and exponent.value % 2:
                mirrored = self.tree(scaled(inner, MINUS_ONE))
                if all(other is not mirrored for other, _ in product):
                    return product - {(base, exponent)} | {(mirrored, exponent)}, coefficient.scaled(-1)
        return product, coefficient

    def _term(self, product: Product, coefficient: Number, as_factor: bool = False) -> Node:
        size, factors = Number(abs(coefficient.value), coefficient.is_free), self.factors(product)
        roots = [factor for factor in factors if self._is_root(factor[1])]
        square = square_if_simpler(size) if self.allows("sqrt") else None
        above, below = ([], []) if square else map(list, written(size, as_factor or bool(product)))
        for base, exponent in factors:
            if not self._is_root(exponent):
                (above if exponent.value > 0 else below).extend(self._power(base, exponent))
        if roots or square:
            is_below = all(exponent.value < 0 for _, exponent in roots) and (bool(roots) or size.value < 1)
            sign = -1.0 if is_below else 1.0
            inside = frozenset((base, exponent.scaled(2 * sign)) for base, exponent in roots)
            root = self.call("sqrt", self._term(inside, (square or ONE).power(Number(sign)), as_factor=True))
            (below if is_below else above).append(root)
        if not below and above and self.conditions.issuperset(above):
            above.insert(0, number(1.0))  # numpy would add truth values by `or`, and refuse to negate one
        above = above or [number(1)]
        if coefficient.value < 0:
            above[0] = self._negated(above[0])
        numerator = _product(above)
        return apply("div", numerator, _product(below)) if below else numerator

    def _negated(self, node: Node) -> Node:
        if node.op in ("number", "tuned") and not node.spelling:
            return Node(node.op, value=-node.value)
        return apply("mul", number(-1.0), node) if node in self.conditions else apply("neg", node)

    def _is_root(self, exponent: Number) -> bool:
        return not exponent.is_free and abs(exponent.value) == 0.5 and self.allows("sqrt")

    def _power(self, base: Node, exponent: Number) -> list[Node]:
        """Return factors that make the base to the size of the exponent."""
        size = Number(abs(exponent.value), exponent.is_free)
        if size.is_unit:
            return [base]
        if not self.allows("pow") and size.value <= _MOST_REPEATS and size.is_whole:
            return [base] * int(size.value)
        return [apply("pow", base, self._term(UNITY, size, as_factor=True))]


def _product(factors: list[Node]) -> Node:
    return reduce(lambda left, right: apply("mul", left, right), factors)
