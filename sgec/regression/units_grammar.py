"""A default grammar whose every sentence is dimensionally sound.

By Buckingham's theorem, such a formula is a product of inputs that has the target's dimension, times a function of
products that have none. Columns of one dimension are a *kind*. The products are found kind by kind, and the grammar
chooses a column of each.
"""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.render import render
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.binding import identifiers
from sgec.regression.units import Dimension, Units, exponents_for

Exponents = dict[int, Fraction]  # of each kind, or each column, that a product has

_MOST_SETS = 4000  # of kinds, that are tried for a product
_MOST_PRODUCTS = 24  # the shortest, that a rule lists
_MOST_POWERS = 12  # groups, that a product of powers has an exponent for
_LARGEST_DENOMINATOR = 24
_MOST_REPEATS = 3  # of a kind in a product, each chosen anew; a higher power is of one column


@dataclass(frozen=True)
class Kind:
    rule: str  # with a choice for each column
    label: str
    columns: list[str]  # as text, in base units


def units_grammar(problem: ExpressionProblem, units: Units, conditions: Sequence[str], placeholder: str) -> str:
    """A column that never changes is used too: it may be a constant of nature, which the units need."""
    names = identifiers(problem.names)
    written = {at: name for at, name in enumerate(names) if at not in problem.text_columns and problem.x[:, at].any()}
    has_zeros = {column for column in written if not problem.x[:, column].all()}  # so it cannot take every power
    texts = {column: _in_base_units(name, units.factors[column]) for column, name in written.items()}
    members: dict[tuple[float, ...], list[int]] = {}
    for column in written:
        members.setdefault(tuple(units.matrix[column].tolist()), []).append(column)
    pure = members.pop((0.0,) * len(units.target), [])
    dimensions = np.array(list(members)).reshape(len(members), len(units.target))
    kinds = [
        Kind(f"kind-{number}", units.labels[own[0]], [texts[column] for column in own])
        for number, own in enumerate(members.values(), 1)
    ]
    quantities = [f"<{kind.rule}>" if len(kind.columns) > 1 else kind.columns[0] for kind in kinds]
    firsts = [kind.columns[0] for kind in kinds]

    targets = _shortest(_products(dimensions, units.target))
    basis = _basis(units.matrix, [column for column in written if column not in has_zeros])
    if not targets:
        logging.getLogger("sgec").warning(
            "No product of the inputs has the target's unit, so the constant in front will have a unit of its own."
        )
        basis = [{column: Fraction(1)} for column in written if column not in has_zeros]
    groups = _shortest(_groups(dimensions))
    return render(
        "regression/units.bnf.j2",
        c=placeholder,
        kinds=[kind for kind in kinds if len(kind.columns) > 1],
        quantities=quantities,
        pure=[texts[column] for column in pure],
        conditions=conditions,
        groups=[_product(_times(group, sign), quantities) for group in groups for sign in (1, -1)],
        targets=[_product(target, quantities) for target in targets],
        squares=[_product(_times(target, 2), quantities) for target in targets],
        leading=_product(targets[0], firsts) if targets else "1",
        powers=[_product(group, texts) for group in basis[:_MOST_POWERS]],
        has_all_powers=len(basis) <= _MOST_POWERS,
    )


def _in_base_units(name: str, factor: float) -> str:
    return name if math.isclose(factor, 1) else f"({factor:.15g}*{name})"


def _products(dimensions: NDArray[np.float64], wanted: Dimension) -> Iterator[Exponents]:
    """Yield the products that have the wanted dimension, and would not without any one of their kinds."""
    sizes = range(min(dimensions.shape) + 1)
    for chosen in islice((each for size in sizes for each in combinations(range(len(dimensions)), size)), _MOST_SETS):
        own = dimensions[list(chosen)]
        exponents = exponents_for(own, wanted)
        if exponents is not None and (not chosen or np.linalg.matrix_rank(own) == len(chosen)):
            fractions = [Fraction(each).limit_denominator(_LARGEST_DENOMINATOR) for each in exponents]
            if all(fractions) and np.allclose(np.array(fractions, float), exponents):
                yield dict(zip(chosen, fractions, strict=True))


def _groups(dimensions: NDArray[np.float64]) -> Iterator[Exponents]:
    """Yield the least products of different kinds that have no dimension, each once, with whole exponents."""
    for kind, dimension in enumerate(dimensions):
        for rest in _products(dimensions[:kind], -dimension):
            yield _whole(rest | {kind: Fraction(1)})


def _basis(matrix: NDArray[np.float64], columns: Sequence[int]) -> list[Exponents]:
    """Return groups of columns, of whose powers every other group is a product."""
    independent: list[int] = []
    groups = []
    for column in columns:
        if rest := _shortest(_products(matrix[independent], -matrix[column])):
            groups.append(_whole({independent[at]: power for at, power in rest[0].items()} | {column: Fraction(1)}))
        else:
            independent.append(column)
    return groups


def _shortest(products: Iterator[Exponents]) -> list[Exponents]:
    def length(product: Exponents) -> Fraction:
        return sum((abs(power) + power.denominator - 1 for power in product.values()), Fraction(0))

    return sorted(products, key=length)[:_MOST_PRODUCTS]


def _whole(product: Exponents) -> Exponents:
    return _times(product, math.lcm(*(power.denominator for power in product.values())))


def _times(product: Exponents, factor: int) -> Exponents:
    return {place: power * factor for place, power in product.items()}


def _product(product: Exponents, texts: Sequence[str] | Mapping[int, str]) -> str:
    """Return a product as text that binds as tightly as a name."""
    if (root := math.lcm(*(power.denominator for power in product.values()))) > 1:
        inner = _product(_whole(product), texts)
        return f"sqrt(abs({inner}))" if root == 2 else f"(abs({inner})**(1/{root}))"
    text = "1"
    for place, power in sorted(product.items(), key=lambda pair: pair[1] < 0):
        sign, count = "*" if power > 0 else "/", abs(int(power))
        is_repeated = count == 1 or (texts[place].startswith("<") and count <= _MOST_REPEATS)
        text += (sign + texts[place]) * count if is_repeated else f"{sign}{texts[place]}**{count}"
    return f"({text.removeprefix('1*')})"
