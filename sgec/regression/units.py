"""The physical dimensions of a table's columns, and whether a formula respects them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sgec.errors import SettingsError, listing, suggestion
from sgec.expressions.binding import identifiers
from sgec.expressions.evaluation import NOTHING, column_of, evaluate
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.tree import Node, fold, walk

Dimension = NDArray[np.float64]  # the exponent of each base dimension

_TOLERANCE = 1e-9  # of an exponent


class Unit(NamedTuple):
    dimension: Mapping[str, float]
    factor: float  # its size in base units


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _parsed(name: str, text: Any) -> Unit:
    written = str(text).strip()
    try:
        quantity = _registry().Quantity(1.0, _registry().parse_units("" if written in ("1", "-") else written))
        factor, zero = (float(each.to_base_units().magnitude) for each in (quantity, type(quantity)(0.0, quantity.u)))
    except Exception as error:  # pint's parser raises all kinds
        reason = f": {error}" if type(error).__module__.startswith("pint") else ""
        raise SettingsError(f"units: cannot read {written!r}, the unit of {name!r}{reason}.") from None
    if zero:
        raise SettingsError(
            f"units: {name!r} is in {written}, which does not start from zero, so it cannot be multiplied. "
            "Convert the column, as to K; or if it holds differences, say so, as with delta_degC."
        )
    return Unit(dict(quantity.dimensionality), factor)


def _pairs(units: Any) -> dict[str, Any]:
    if isinstance(units, Mapping):
        return {str(name): unit for name, unit in units.items()}
    pairs = [pair.rpartition("=") for pair in units.split(",") if pair.strip()] if isinstance(units, str) else []
    if not pairs or not all(equals for _, equals, _ in pairs):
        raise SettingsError(f'units takes pairs such as "m=kg,v=m/s,E=J", or a dict of them, not {units!r}.')
    return {name.strip(): unit for name, _, unit in pairs}


@dataclass(frozen=True, eq=False)
class Units:
    matrix: NDArray[np.float64]  # a dimension for each input
    target: Dimension
    factors: Sequence[float]  # of each input's unit, in base units
    labels: Sequence[str]  # each input's unit as it was given

    @classmethod
    def read(cls, units: Any, names: Sequence[str], target_name: str | None, text: Collection[int] = ()) -> Self:
        """`units` names each input and the target, which is `y` if it has no name. Columns of `text` need none."""
        given = _pairs(units)
        spare = [name for name in given if name not in {*names, *identifiers(names)}]
        # An estimator's target has no name, so the one name that is no input's will do.
        target = target_name if target_name in given or len(spare) != 1 else spare[0]
        own = [name if name in given else word for name, word in zip(names, identifiers(names), strict=True)]
        keys = [*own, target or "y"]
        if missing := [name for place, name in enumerate(keys) if name not in given and place not in text]:
            raise SettingsError(
                f"units: there is none for {listing([repr(name) for name in missing])}."
                f"{suggestion(missing[0], spare, '{!r}')} Give each input and the target one; a pure number's is 1."
            )
        labels = ["1" if place in text else given[name] for place, name in enumerate(keys)]
        parsed = [_parsed(name, label) for name, label in zip(keys, labels, strict=True)]
        bases = sorted({base for unit in parsed for base in unit.dimension})
        matrix = np.array([[float(unit.dimension.get(base, 0)) for base in bases] for unit in parsed])
        factors = [unit.factor for unit in parsed]
        return cls(matrix[:-1], matrix[-1], factors[:-1], [str(label).strip() for label in labels[:-1]])

    def is_sound(self, tree: Node, columns: Mapping[str, int]) -> bool:
        """Whether a formula adds only like quantities, takes functions only of pure numbers, and gives the target's.

        Its numbers have no units; but if no product of the inputs has the target's, the one in front makes them up.
        """

        def visit(node: Node, args: list[Dimension | None]) -> Dimension | None:
            if node.op == "variable":
                return self.matrix[column_of(node.value, columns)]
            known = [each for each in args if each is not None]
            return _dimension(node, known, np.zeros(len(self.target))) if len(known) == len(args) else None

        found = fold(tree, visit)
        return found is not None and (_same(found, self.target) or not self.reaches_target)

    @property
    def reaches_target(self) -> bool:
        return exponents_for(self.matrix, self.target) is not None


def exponents_for(dimensions: NDArray[np.float64], wanted: Dimension) -> NDArray[np.float64] | None:
    """Return powers of quantities with these dimensions whose product has the wanted one, if there are any."""
    if not dimensions.size:
        return None if wanted.any() else np.zeros(len(dimensions))
    exponents = np.linalg.lstsq(dimensions.T, wanted)[0].astype(np.float64)
    return exponents if _same(exponents @ dimensions, wanted) else None


def _same(one: Dimension, other: Dimension) -> bool:
    return bool((np.abs(one - other) < _TOLERANCE).all())


def _dimension(node: Node, args: list[Dimension], pure: Dimension) -> Dimension | None:
    primitive = BY_NAME.get(node.op)
    if node.op in ("if", "ifelse"):
        chosen = args[1 if node.op == "if" else 0]
        return chosen if _same(chosen, args[2]) else None
    if node.op == "mul":
        return args[0] + args[1]
    if primitive and "div" in (node.op, primitive.if_positive):
        return args[0] - args[1]
    if node.op == "fit":
        return args[0]
    if all(_same(each, pure) for each in args):
        return pure
    if node.op in ("pow", "ppow", "ppow2") and not any(
        part.op in ("variable", "constant") for part in walk(node.args[1])
    ):
        power = float(evaluate(node.args[1], [[]], NOTHING)[0])
        return power * args[0] if math.isfinite(power) else None
    # 0 is 0 in any unit.
    sized = [each for each, arg in zip(args, node.args, strict=True) if arg.op != "number" or arg.value]
    if not all(_same(each, sized[0]) for each in sized):
        return None
    if primitive and primitive.degree is not None:
        return primitive.degree * sized[0]
    return pure if node.op == "chain" else None
