"""The factors of a weighted term in fewer nodes: numbers multiplied out, and like terms and factors gathered."""

import ast
import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from sgec.domains.expression.formula import parse_python
from sgec.domains.expression.primitives import TUNED

Product = tuple[tuple[str, int], ...]  # factors as text that binds tightly, each with its power; () is 1
Sum = dict[Product, float]  # each product's coefficient

_ROUNDING = 1e-11  # what a fit leaves of the difference between numbers that should be equal


@lru_cache(maxsize=1024)
def tidy_factors(factors: str, has_powers: bool) -> str:
    """Return text such as `*a/(b/2)` as `*a/b`: a weight in front takes up the scale. The caller checks the result."""
    if not (tree := parse_python(f"1{factors}")):
        return factors
    tidier = _Tidier(f"1{factors}".encode(), has_powers)
    try:
        product, _ = tidier.as_product(tidier.sum_of(tree.body))
    except (ArithmeticError, RecursionError, ValueError):
        return factors
    return tidier.factors(product)


@dataclass(frozen=True)
class _Tidier:
    source: bytes
    has_powers: bool  # whether the evaluator knows **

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
            case ast.BinOp(left, ast.Pow(), ast.Constant(int() as power)):
                base = self.sum_of(left)
                if len(base) == 1 and power <= 8:
                    ((product, scale),) = base.items()
                    return {tuple((factor, n * power) for factor, n in product if power): scale**power}
                return {((f"({self.text(base)})", power),): 1}
            case ast.Call(function, arguments, []):
                return self.called(self.written(function), [self.sum_of(each) for each in arguments])
        is_tight = isinstance(node, ast.Name | ast.Subscript)
        return {((self.written(node) if is_tight else f"({self.written(node)})", 1),): 1}

    def called(self, name: str, arguments: list[Sum]) -> Sum:
        scale, first = 1.0, arguments[0] if arguments else {}
        if () in first and len(first) > 1:
            if name == "exp" and abs(first[()]) < 10:  # a larger one may be what keeps it from overflowing
                scale = math.exp(first.pop(()))
            elif name in ("sin", "cos"):
                first[()] = math.remainder(first[()], math.tau)
        return {((f"{name}({', '.join(map(self.text, arguments))})", 1),): scale}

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
        powers = Counter(dict(first))
        powers.update({factor: n * power for factor, n in second})
        product = sorted((pair for pair in powers.items() if pair[1]), key=lambda pair: (len(pair[0]), pair))
        return {tuple(product): first_scale * second_scale**power}

    def factors(self, product: Product) -> str:
        """Return each factor after its * or /, with the divisors last."""
        text = ""
        for factor, power in sorted(product, key=lambda pair: pair[1] < 0):
            sign, count = "*/"[power < 0], abs(power)
            text += f"{sign}{factor}**{count}" if self.has_powers and count > 1 else (sign + factor) * count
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
