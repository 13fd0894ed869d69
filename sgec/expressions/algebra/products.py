"""Multiplying sums and raising them to powers, and choosing between a product and its expansion."""

import math
from collections.abc import Callable, Collection, Iterator

from sgec.expressions.algebra.numbers import MINUS_ONE, ONE, ROUNDING, ZERO, Number
from sgec.expressions.algebra.sums import (
    UNITY,
    Product,
    Sum,
    Writer,
    add_to,
    atom,
    constant,
    constant_of,
    lone_base,
    scaled,
)
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.tree import Node

ANY_SIGN, NOT_NEGATIVE, POSITIVE = range(3)  # what is known of a value
_MOST_TERMS = 8  # of a sum that is tried with each of its terms taken out
_MOST_TERMS_OVER_A_LINE = 3
_LARGEST_LOG = 230.0  # of a scale that is taken out of a power; beyond it, the rest may overflow


class Algebra:
    """Every result equals what it was made from wherever that is finite."""

    def __init__(
        self,
        writer: Writer,
        positive: Collection[str],
        binary: Collection[str],
        centred: Collection[str],
        has_units: bool,
    ) -> None:
        self.writer = writer
        self._positive, self._binary, self._centred = positive, binary, centred
        self._has_units = has_units
        self._signs: dict[Node, int] = {}

    def tree(self, total: Sum) -> Node:
        """Write a sum in its shortest form."""
        return self._base(self.shortened(total))

    def sign(self, total: Sum) -> int:
        """Return what is known of a sum's sign."""
        if any(coefficient.value < 0 for coefficient in total.values()):
            return ANY_SIGN
        signs = [min([POSITIVE, *(self.sign_of(base, power) for base, power in product)]) for product in total]
        return ANY_SIGN if ANY_SIGN in signs else max(signs, default=ANY_SIGN)

    def sign_of(self, base: Node, exponent: Number = ONE) -> int:
        image = BY_NAME[base.op].image if base.op in BY_NAME else "real"
        if image == "positive" or (base.op == "variable" and base.value in self._positive):
            return POSITIVE
        is_never_odd = exponent.value % 2 != 1  # a negative base has no fractional power
        is_not_negative = image == "nonnegative" or self.is_binary(base) or is_never_odd
        return max(self._signs.get(base, ANY_SIGN), NOT_NEGATIVE if is_not_negative else ANY_SIGN)

    def is_binary(self, node: Node) -> bool:
        return node in self.writer.conditions or (node.op == "variable" and node.value in self._binary)

    def on_two_values(self, function: Callable[..., float], args: list[Sum]) -> Sum | None:
        """Work out a function of numbers. One of a single 0/1 column has only two values, so it is a line."""
        products = {product for total in args for product in total} - {UNITY}
        switch = next(iter(products), UNITY)
        base = lone_base(switch)
        if len(products) > 1 or (products and not (base and self.is_binary(base))):
            return None
        is_free = any(coefficient.is_free for total in args for coefficient in total.values())
        try:
            off = float(function(*(total.get(UNITY, ZERO).value for total in args)))
            on = float(function(*(sum(each.value for each in total.values()) for total in args)))
        except (ArithmeticError, ValueError):
            return None
        if not math.isfinite(off + on):
            return None
        step = {switch: Number(on - off, is_free)} if on != off else {}
        return constant(Number(off, is_free)) | step

    def multiplied(self, left: Sum, right: Sum) -> Sum:
        if not left or not right:
            return {}
        if min(len(left), len(right)) > 1 and (line := self.on_two_values(lambda a, b: a * b, [left, right])):
            return line
        (first, first_scale), (second, second_scale) = self.as_term(left), self.as_term(right)
        exponents = dict(first)
        for base, exponent in second:
            exponents[base] = exponents[base].plus(exponent) if base in exponents else exponent
        return self.term(exponents, first_scale.times(second_scale))

    def as_term(self, total: Sum, may_negate: bool = True) -> tuple[Product, Number]:
        """Return a sum as one factor with a coefficient, in the same way for all its multiples where that is short."""
        if len(total) > 1:
            total = self._gathered(total)
        if len(total) <= 1:
            return next(iter(total.items()), (UNITY, ZERO))
        (first, scale), *others = self.writer.terms(total)
        is_shared = all(math.isclose(abs(each.value), abs(scale.value), rel_tol=ROUNDING) for each in total.values())
        if is_shared and not scale.is_unit:
            inner = {product: ONE if each.value * scale.value > 0 else MINUS_ONE for product, each in total.items()}
        elif all(each.is_free for _, each in others):  # the first coefficient is spare, as the term has one
            inner = scaled(total, scale.power(MINUS_ONE)) | {first: ONE}
        else:
            scale = MINUS_ONE if scale.value < 0 else ONE
            inner = scaled(total, scale)
        if scale.value < 0 and not may_negate:
            scale, inner = scale.scaled(-1), scaled(inner, MINUS_ONE)
        return frozenset([(self._base(inner), ONE)]), scale

    def _base(self, total: Sum) -> Node:
        tree = self.writer.tree(total)
        if tree in self.writer.sums:
            self._signs[tree] = self.sign(total)
        return tree

    def term(self, exponents: dict[Node, Number], scale: Number) -> Sum:
        """Return a product of powers, without the factors that are 1 and with those that belong together merged."""
        kept: dict[Node, Number] = {}
        again: list[Sum] = []
        in_exp = [base for base in exponents if base.op == "exp" and base not in self.writer.sums]
        merges_exp = len(in_exp) > 1 or any(exponents[base] != ONE for base in in_exp)
        for base, exponent in exponents.items():
            if not exponent.value or (merges_exp and base in in_exp):
                continue
            if self.is_binary(base) and exponent.value > 0:
                kept[base] = ONE
            elif exponent.is_whole and len(self.writer.sums.get(base, ())) == 1:
                again.append(self.raised(self.writer.sum_for(base), exponent))
            elif exponent.is_whole and exponent.value % 2 == 0 and base.op == "abs":
                again.append(self.raised(self.writer.sum_for(base.args[0]), exponent))
            else:
                kept[base] = exponent
        if merges_exp:
            total: Sum = {}
            for base in in_exp:
                add_to(total, scaled(self.writer.sum_for(base.args[0]), exponents[base]))
            again.append(self.exp(total))
        result = {frozenset(kept.items()): scale} if scale.value else {}
        for factor in again:
            result = self.multiplied(result, factor)
        return result

    def raised(self, base: Sum, exponent: Number) -> Sum:
        if not exponent.value:
            return constant(ONE)
        if (known := self.on_two_values(math.pow, [base, constant(exponent)])) is not None:
            return known
        product, scale = self.as_term(base, may_negate=exponent.is_whole)
        if not scale.value or abs(math.log(abs(scale.value)) * exponent.value) > _LARGEST_LOG:
            return atom(self._base(base), exponent)
        if exponent.is_whole:
            return self.term({each: power.times(exponent) for each, power in product}, scale.power(exponent))
        if self._has_units and exponent.is_free and len(product) > 1:
            return atom(self.tree(base), exponent)
        # (a*b)**p is a**p * b**p only if a is positive, or neither is negative.
        splits = scale.value > 0 and all(self.sign_of(each) or not power.value.is_integer() for each, power in product)
        apart = {each: power for each, power in product if splits or self.sign_of(each) == POSITIVE}
        rest = {product - set(apart.items()): MINUS_ONE if scale.value < 0 else ONE}
        size = Number(abs(scale.value), scale.is_free)
        result = self.term({each: power.times(exponent) for each, power in apart.items()}, size.power(exponent))
        if rest == constant(ONE):
            return result
        match [*rest.items()]:
            case [(factors, sign)] if sign == ONE and len(factors) == 1 and self.sign(rest):  # an even power
                ((each, power),) = factors
                root = self.term({self.writer.call("abs", each): power.times(exponent)}, ONE)
            case _:
                root = atom(self._base(self.expanded(rest)), exponent)
        return self.multiplied(result, root)

    def exp(self, total: Sum) -> Sum:
        """exp(2*log(x) + y) is x**2*exp(y)."""
        result: Sum = constant(ONE)
        rest: Sum = {}
        for product, coefficient in self.expanded(total, wholly=True).items():
            base = lone_base(product)
            if base and base.op == "log":
                result = self.multiplied(result, self.raised(self.writer.sum_for(base.args[0]), coefficient))
            else:
                rest[product] = coefficient
        if rest and len(rest) == len(total) and constant_of(result) == ONE:
            rest = dict(total)
        shift = rest.get(UNITY, ZERO)
        if abs(shift.value) < _LARGEST_LOG and not (shift.is_whole and len(rest) > 1):
            result = scaled(result, Number(math.exp(rest.pop(UNITY, ZERO).value), shift.is_free))
        if not rest:
            return result
        line = self.on_two_values(math.exp, [rest])
        return self.multiplied(result, line or atom(self.writer.call("exp", self.tree(rest))))

    def shortened(self, total: Sum) -> Sum:
        """Return the sum in fewer nodes, if multiplying out or taking out a factor gives that."""
        balanced: Sum = {}
        for product, coefficient in total.items():
            add_to(balanced, self._balanced({product: coefficient}))
        total = self._gathered(balanced)
        sizes = {abs(coefficient.value) for coefficient in total.values()}
        if 1 < len(total) <= _MOST_TERMS and math.isclose(min(sizes), max(sizes), rel_tol=ROUNDING):
            factored = self._balanced(dict([self.as_term(total)]))
            return min(total, factored, key=self.writer.cost)
        return total

    def _gathered(self, total: Sum) -> Sum:
        total = self.expanded(total)
        return min([total, *self._over_one_line(total)], key=self.writer.cost)

    def _over_one_line(self, total: Sum) -> Iterator[Sum]:
        """Yield the sum over each denominator that a term has: 1 - x/(1 + x) is 1/(1 + x)."""
        terms = self.writer.terms(total) if 1 < len(total) <= _MOST_TERMS_OVER_A_LINE else []
        for divisor in dict.fromkeys(factor for product, _ in terms for factor in self.writer.factors(product)):
            if divisor[1] == MINUS_ONE and 1 < len(inner := self.writer.sums.get(divisor[0], {})) <= _MOST_TERMS:
                above: Sum = {}
                for product, coefficient in terms:
                    if divisor in product:
                        add_to(above, self.expanded({product - {divisor}: coefficient}))
                    for part in () if divisor in product else inner.items():
                        add_to(above, self.multiplied({product: coefficient}, dict([part])))
                yield self.multiplied(above, atom(*divisor))

    def expanded(self, total: Sum, wholly: bool = False) -> Sum:
        """Multiply out the terms for which that is shorter. With `wholly`, also all that are a number times a sum."""
        total = dict(total)
        pending = [product for product, _ in reversed(self.writer.terms(total))]
        while pending:
            product = pending.pop()
            for parts in self._expansions(product, total[product]) if product in total else ():
                before = {each: total[each] for each in (product, *parts) if each in total}
                after = add_to({each: value for each, value in before.items() if each != product}, parts)
                has_log = wholly and any(base.op == "log" for part in parts for base, _ in part)
                is_bracket = len(product) == 1 and (has_log or total[product].is_unit) and not self._is_log(product)
                if product not in parts and (is_bracket or self.writer.cost(after) < self.writer.cost(before)):
                    del total[product]
                    add_to(total, parts)
                    pending += parts
                    break
        return total

    def _is_log(self, product: Product) -> bool:
        return any(base.op == "log" for base, _ in product)

    def _expansions(self, product: Product, coefficient: Number) -> Iterator[Sum]:
        for base, exponent in self.writer.factors(product):
            if exponent == ONE and len(inner := self._opened(base)) > 1:
                others, parts = {product - {(base, exponent)}: coefficient}, Sum()
                for term in inner.items():
                    add_to(parts, self.multiplied(others, dict([term])))
                yield parts

    def _opened(self, base: Node) -> Sum:
        """Return the sum that a factor is, as log(3*x) is log(3) + log(x), unless it must stay as it is."""
        if base.op == "log" and len(inner := self.writer.sum_for(base.args[0])) == 1:
            ((product, scale),) = inner.items()
            if product and scale.value > 0 and not scale.is_unit:
                rest = atom(self.writer.call("log", self._base({product: ONE})))
                return rest | constant(Number(math.log(scale.value), scale.is_free))
        inner = self.writer.sums.get(base, {})
        if len(inner) == 2 and UNITY in inner:
            column = next(lone_base(product) for product in inner if product)
            if column and column.op == "variable" and column.value in self._centred:
                return {}
        return inner

    def _balanced(self, term: Sum) -> Sum:
        """Move factors into or out of the sums in a product while that shortens it: x/(1 + y/x) is x**2/(x + y)."""
        while len(term) == 1:
            shortest = min(self._moves(term), key=self.writer.cost, default=term)
            if self.writer.cost(shortest) >= self.writer.cost(term):
                break
            term = shortest
        return term

    def _moves(self, term: Sum) -> Iterator[Sum]:
        ((product, coefficient),) = term.items()
        outside = {base for base, _ in product}
        for base, exponent in self.writer.factors(product):
            inner = self.writer.sums.get(base, {})
            if not 1 < len(inner) <= _MOST_TERMS:
                continue
            others = {product - {(base, exponent)}: coefficient}
            factors = [factor for each, _ in self.writer.terms(inner) for factor in self.writer.factors(each)]
            bases = [each for each, _ in factors]
            for each, power in dict.fromkeys(factors):
                can_move = (exponent.is_whole or self.sign_of(each) == POSITIVE) and not self.is_binary(each)
                # Dividing by it must not add a pole: it has to divide already, or be in every term, or be positive.
                is_safe = power.value < 0 or bases.count(each) == len(inner) or self.sign_of(each) == POSITIVE
                if can_move and is_safe and (each in outside or bases.count(each) > 1) and not power.is_free:
                    divided: Sum = {}
                    for part in inner.items():
                        add_to(divided, self.multiplied(dict([part]), atom(each, power.scaled(-1))))
                    taken_out = self.multiplied(others, self.term({each: power.times(exponent)}, ONE))
                    yield self.multiplied(taken_out, self.raised(divided, exponent))
