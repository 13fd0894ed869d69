"""The factors of a weighted term in fewer nodes: numbers multiplied out, and like terms and factors gathered."""

import ast
import math
from dataclasses import dataclass
from functools import lru_cache

from sgec.expressions.primitives import TUNED
from sgec.expressions.reading import parse_python

Product = tuple[tuple[str, float], ...]  # factors as text that binds tightly, each with its power; () is 1
Sum = dict[Product, float]  # each product's coefficient

_MIRRORED = {"sin": -1, "cos": 1, "tanh": -1}  # f(-x) / f(x)
_ROUNDING = 1e-11  # what a fit leaves of the difference between numbers that should be equal


@lru_cache(maxsize=1024)
def tidy_factors(factors: str, has_powers: bool, positive: frozenset[str] = frozenset()) -> str:
    """Return text such as `*a/(b/2)` as `*a/b`: a weight in front takes up the scale. The caller checks the result."""
    if not (tree := parse_python(f"1{factors}")):
        return factors
    tidier = _Tidier(f"1{factors}".encode(), has_powers, positive)
    try:
        product, _ = tidier.as_product(tidier.sum_of(tree.body))
    except (ArithmeticError, RecursionError, ValueError):
        return factors
    return tidier.factors(product)


@dataclass(frozen=True)
class _Tidier:
    source: bytes
    has_powers: bool  # whether the evaluator knows **
    positive: frozenset[str]  # the columns that stay well above 0

    def sum_of(self, node: ast.expr) -> Sum:
        match node:
            case ast.Constant(int() | float() as value):
                return {(): float(value)}
            case ast.Call(ast.Name(name), [number]) if name == TUNED:
                return self.sum_of(number)
            case ast.UnaryOp(ast.UAdd() | ast.USub() as op, operand):
                return _scaled(self.sum_of(operand), -1 if isinstance(op, ast.USub) else 1)
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
                return _added(self.sum_of(left), _scaled(self.sum_of(right), -1 if isinstance(op, ast.Sub) else 1))
            case ast.BinOp(left, ast.Mult() | ast.Div() as op, right):
                return self.multiplied(self.sum_of(left), self.sum_of(right), -1 if isinstance(op, ast.Div) else 1)
            case ast.BinOp(left, ast.Pow(), right) if (exponent := self.sum_of(right)).keys() == {()}:
                return self.raised(self.sum_of(left), exponent[()])
            case ast.Call(function, arguments, []):
                return self.called(self.written(function), [self.sum_of(each) for each in arguments])
        is_tight = isinstance(node, ast.Name | ast.Subscript)
        return {((self.written(node) if is_tight else f"({self.written(node)})", 1),): 1}

    def raised(self, base: Sum, power: float) -> Sum:
        if len(base) == 1:
            ((product, scale),) = base.items()
            splits = self.is_positive(product) or [n for _, n in product] == [1]
            if power.is_integer() or (scale > 0 and splits):
                return {tuple((factor, n * power) for factor, n in product if power): scale**power}
            if scale > 0:  # the factors may be negative where their product is not
                return {((f"({self.text({product: 1})})", power),): scale**power}
        if power % 2 == 0 and next(iter(base.values())) < 0:
            base = _scaled(base, -1)
        return {((f"({self.text(base)})", power),): 1}

    def called(self, name: str, arguments: list[Sum]) -> Sum:
        scale, inner = 1.0, arguments[0] if len(arguments) == 1 else {}
        if name == "abs" and len(inner) == 1:
            product, scale = self.as_product(inner)
            return {product if self.is_positive(product) else ((f"abs({self.text({product: 1})})", 1),): abs(scale)}
        if name == "sqrt" and len(inner) == 1 and self.has_powers and self.is_positive(*inner):
            return self.raised(inner, 0.5)
        if () in inner and len(inner) > 1:
            if name == "exp" and abs(inner[()]) < 10:  # a larger one may be what keeps it from overflowing
                scale = math.exp(inner.pop(()))
            elif name in ("sin", "cos"):
                inner = _added(inner, {(): -math.tau * round(inner[()] / math.tau)})
        if name in _MIRRORED and inner and next(iter(inner.values())) < 0:
            scale, inner = _MIRRORED[name], _scaled(inner, -1)
        return {((f"{name}({', '.join(map(self.text, [inner] if inner else arguments))})", 1),): scale}

    def is_positive(self, product: Product) -> bool:
        return all(factor in self.positive for factor, _ in product)

    def written(self, node: ast.expr) -> str:
        return self.source[node.col_offset : node.end_col_offset].decode()

    def as_product(self, total: Sum) -> tuple[Product, float]:
        if len(total) == 1:
            return next(iter(total.items()))
        # A line such as 0.5*x - 1 is 0.5*(x - 2), whose scale can join the others.
        scale = next(value for product, value in total.items() if product) if _is_line(total) else 1
        return ((f"({self.text(_scaled(total, 1 / scale))})", 1),), scale

    def multiplied(self, left: Sum, right: Sum, power: int) -> Sum:
        if right.keys() == {()} and _is_line(left):
            return _scaled(left, right[()] ** power)
        if left.keys() == {()} and _is_line(right) and power == 1:
            return _scaled(right, left[()])
        (first, first_scale), (second, second_scale) = self.as_product(left), self.as_product(right)
        powers = dict(first)
        for factor, n in second:
            powers[factor] = powers.get(factor, 0) + n * power
        product = sorted(
            (pair for pair in powers.items() if abs(pair[1]) > _ROUNDING), key=lambda pair: (len(pair[0]), pair)
        )
        return {tuple(product): first_scale * second_scale**power}

    def factors(self, product: Product) -> str:
        """Return each factor after its * or /, with the divisors last."""
        text = ""
        for factor, power in sorted(product, key=lambda pair: pair[1] < 0):
            sign, count = "*/"[power < 0], _number(abs(power))
            is_repeated = count == "1" or not self.has_powers
            text += (sign + factor) * int(count) if is_repeated else f"{sign}{factor}**{count}"
        return text

    def text(self, total: Sum) -> str:
        terms = ""
        for product, value in total.items():
            term = (_number(abs(value)) + self.factors(product)).removeprefix("1*")
            terms += f" {'+-'[value < 0]} {term}"
        return terms.removeprefix(" + ") if terms[1] == "+" else "-" + terms[3:]


def _is_line(total: Sum) -> bool:
    return total.keys() >= {()} and len(total) == 2


def _scaled(total: Sum, scale: float) -> Sum:
    return {product: value * scale for product, value in total.items()}


def _added(left: Sum, right: Sum) -> Sum:
    total = dict(left)
    for product, value in right.items():
        total[product] = total.get(product, 0) + value
        if abs(total[product]) <= _ROUNDING * abs(value):
            del total[product]
    return total or {(): 0}


def _number(value: float) -> str:
    """A round number is written as it is. Any other goes in tune(), to be printed with the digits that it needs."""
    rounded = float(f"{value:.3g}")
    return repr(rounded).removesuffix(".0") if abs(value - rounded) <= _ROUNDING * value else f"{TUNED}({value!r})"
