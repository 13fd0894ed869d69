"""The identities of functions, from the facts in each one's row."""

import math

import numpy as np

from sgec.expressions.algebra.numbers import MINUS_ONE, ONE, ROUNDING, ZERO, Number, simple_fraction
from sgec.expressions.algebra.products import POSITIVE, Algebra
from sgec.expressions.algebra.sums import UNITY, Sum, atom, constant, constant_of, lone_base, scaled
from sgec.expressions.primitives import BY_NAME, Primitive, in_numpy
from sgec.expressions.tree import apply, number

_BASES = (2, 3, 5, 7, 10)  # that exp() is written in, where its factor is their logarithm
_QUARTER_TURNS = (("sin", ONE), ("cos", ONE), ("sin", MINUS_ONE), ("cos", MINUS_ONE))


def applied(algebra: Algebra, primitive: Primitive, args: list[Sum]) -> Sum | None:
    """Return the value of a primitive, or None where there is nothing to simplify but its arguments."""
    with np.errstate(all="ignore"):
        if (known := algebra.on_two_values(in_numpy(primitive), args)) is not None:
            return known
    if primitive.if_positive and algebra.sign(args[-1]) == POSITIVE:
        plainer = BY_NAME[primitive.if_positive]
        if not plainer.symbol and not algebra.writer.allows(plainer.name):
            return None
        primitive = plainer
    match primitive.name, args:
        case "pos", [inner]:
            return inner
        case "div", [left, right]:
            return algebra.multiplied(left, algebra.raised(right, MINUS_ONE))
        case "inverse", [inner]:
            return algebra.raised(inner, MINUS_ONE)
        case "square", [inner]:
            return algebra.raised(inner, Number(2.0))
        case "sqrt", [inner]:
            return algebra.raised(inner, Number(0.5))
        case "pow", [base, power] if (exponent := constant_of(algebra.expanded(power))) is not None:
            return algebra.raised(base, exponent)
        case "pow", [base, _] if base == constant(ONE):
            return base
        case "exp", [inner]:
            return _exponential(algebra, inner)
        case "abs", [inner]:
            return _absolute(algebra, inner)
        case "sign", [inner] if algebra.sign(inner) == POSITIVE:
            return constant(ONE)
        case "minimum" | "maximum" | "min" | "max", [left, right] if left == right:
            return left
        case "pdiv", [left, right] if left == right:
            return constant(ONE)
        case _, [inner] if not primitive.symbol:
            return _of_one_argument(algebra, primitive, algebra.shortened(inner))
    return None


def _exponential(algebra: Algebra, inner: Sum) -> Sum:
    """exp(log(2)*a + b) is 2**a*exp(b)."""
    rest = algebra.expanded(inner)
    exponents: dict[int, Sum] = {}
    for product, coefficient in list(rest.items()):
        has_log = any(base.op == "log" for base, _ in product)
        is_wanted = product and not coefficient.is_free and not has_log and algebra.writer.allows("pow")
        for radix in _BASES if is_wanted else ():
            if multiple := simple_fraction(coefficient.value / math.log(radix)):
                exponents.setdefault(radix, {})[product] = Number(float(multiple))
                del rest[product]
                break
    result = algebra.exp(rest)
    for radix, exponent in exponents.items():
        result = algebra.multiplied(result, atom(apply("pow", number(radix), algebra.tree(exponent))))
    return result


def _absolute(algebra: Algebra, inner: Sum) -> Sum:
    if not inner or algebra.sign(inner):
        return inner
    product, scale = algebra.as_term(inner)
    signed = frozenset(factor for factor in product if not algebra.sign_of(*factor))
    outside = {product - signed: Number(abs(scale.value), scale.is_free)} if scale.value else {}
    if not signed:
        return outside
    return algebra.multiplied(outside, atom(algebra.writer.call("abs", algebra.tree({signed: ONE}))))


def _of_one_argument(algebra: Algebra, primitive: Primitive, inner: Sum) -> Sum:
    name, sign = primitive.name, ONE
    if len(inner) == 1:
        ((product, coefficient),) = inner.items()
        base = lone_base(product)
        if base and coefficient == ONE and base.op in BY_NAME and BY_NAME[base.op].inverse == name:
            return algebra.writer.sum_for(base.args[0])
        if base and base.op == "abs" and primitive.symmetry == "even":
            inner = algebra.multiplied(constant(coefficient), algebra.writer.sum_for(base.args[0]))
        if name == "log" and coefficient == ONE and len(product) == 1 and not base:
            ((base, exponent),) = product
            if algebra.sign_of(base) or exponent.value % 2:  # the logarithm of a power
                return scaled(atom(algebra.writer.call("log", base)), exponent)
    if primitive.symmetry and inner and algebra.writer.terms(inner)[0][1].value < 0:
        inner, sign = scaled(inner, MINUS_ONE), MINUS_ONE if primitive.symmetry == "odd" else ONE
    if primitive.period and (shift := inner.get(UNITY, ZERO)).value:
        inner = {product: coefficient for product, coefficient in inner.items() if product}
        quarters = shift.value / (math.pi / 2)
        is_exact = not shift.is_free and math.isclose(quarters, round(quarters), rel_tol=ROUNDING)
        if is_exact and (name, ONE) in _QUARTER_TURNS and algebra.writer.allows("cos" if name == "sin" else "sin"):
            name, turned = _QUARTER_TURNS[(_QUARTER_TURNS.index((name, ONE)) + round(quarters)) % 4]
            sign = sign.times(turned)
        else:
            inner |= constant(Number(math.remainder(shift.value, primitive.period), True) if shift.is_free else shift)
    return scaled(atom(algebra.writer.call(name, algebra.tree(inner))), sign)
