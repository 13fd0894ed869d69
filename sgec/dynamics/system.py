"""A system of equations as it is printed and exported."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sgec import export
from sgec.dynamics.observations import Array
from sgec.dynamics.shooting import EXACT, Fit, Linearisation
from sgec.errors import DataError
from sgec.export.source import c_source, program_source, python_source
from sgec.expressions.binding import identifiers
from sgec.expressions.constants import constants, filled
from sgec.expressions.formula import Formula
from sgec.expressions.simplifying import simplify
from sgec.expressions.tree import Node, number, rewrite

_ROUNDING, _ROUNDING_TO_ONE = 0.3, 2.0  # standard errors by which a constant may move: to fewer digits, and to 1
_MOST_DIGITS = 14
_LARGEST_WHOLE = 1000  # that is written without a decimal point


@dataclass(frozen=True)
class System:
    """`names` are the states and then the known inputs. `sample` has some of their values."""

    equations: Sequence[str]
    names: Sequence[str]
    time: str
    sample: Array | None = None

    @classmethod
    def from_text(cls, text: str, names: Sequence[str], time: str, sample: Array | None = None) -> Self:
        equations = [line.partition(" = ")[2] for line in text.splitlines()]
        if not 0 < len(equations) <= len(names) or not all(equations):
            raise DataError("A system has a line such as 'dx/dt = -x' for each state.")
        return cls(equations, names, time, sample)

    @property
    def text(self) -> str:
        *states, time = identifiers([*self.names[: len(self.equations)], self.time])
        return "\n".join(f"d{state}/d{time} = {each}" for state, each in zip(states, self.equations, strict=True))

    @property
    def formulas(self) -> list[Formula]:
        columns = {name: column for column, name in enumerate(identifiers(self.names))}
        formulas = [Formula(equation, columns) for equation in self.equations]
        return formulas if self.sample is None else [formula.with_sample(self.sample) for formula in formulas]

    @property
    def program(self) -> str:
        return program_source(self.formulas, self.names, as_tuple=True)

    def to_sympy(self, original_names: bool = False) -> list[Any]:
        return [export.to_sympy(each, self.names, original_names=original_names) for each in self.formulas]

    def to_latex(self, digits: int | None = None) -> str:
        def symbol(name: str) -> str:
            return export.to_latex(identifiers([name])[0], [name])

        lines = [
            rf"\frac{{d{symbol(state)}}}{{d{symbol(self.time)}}} &= {export.to_latex(each, self.names, digits=digits)}"
            for state, each in zip(self.names, self.formulas, strict=False)
        ]
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def to_python(self, name: str = "model") -> str:
        return python_source(self.formulas, self.names, name)

    def to_c(self, name: str = "model") -> str:
        return c_source(self.formulas, self.names, name)


def printable(fit: Fit, line: Linearisation | None, trust: float, names: Sequence[str]) -> list[Node]:
    """Return a fit's equations with plain numbers, which have the digits that the data support."""
    if line and fit.errors.max() < 2 * EXACT:  # what is left is a solver's error, which more rows do not average out
        trust = 1 / line.shooting.evidence
    values = _rounded(fit.values, line.covariance() / trust) if line else fit.values
    tidied = [simplify(rewrite(equation, _untied), names) for equation in fit.rates.with_values(values)]
    return [filled(each, [leaf.value for leaf in constants(each)], _MOST_DIGITS) for each in tidied]


def _untied(node: Node) -> Node:
    if node.op != "tuned":
        return node
    return (
        number(int(node.value))
        if node.value.is_integer() and abs(node.value) < _LARGEST_WHOLE
        else Node("tuned", value=node.value)
    )


def _rounded(values: Array, covariance: Array) -> Array:
    """Round the least certain constant, move the others to make up for it, and so on."""
    values, left = values.copy(), list(range(len(values)))
    while left:
        errors = np.sqrt(np.maximum(np.diag(covariance), 0))
        at = max(left, key=lambda each: errors[each] / (abs(values[each]) or 1))
        left.remove(at)
        rounded = _shortest(float(values[at]), float(errors[at]))
        if covariance[at, at] > 0:
            shares = covariance[at] / covariance[at, at]
            values[left] += shares[left] * (rounded - values[at])
            covariance = covariance - np.outer(shares, covariance[at])
        values[at] = rounded
    return values


def _shortest(value: float, error: float) -> float:
    if abs(abs(value) - 1) <= _ROUNDING_TO_ONE * error < 0.5:
        return float(np.sign(value))
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, _MOST_DIGITS))
    return next((each for each in (0.0, *shortened) if abs(each - value) <= _ROUNDING * error), value)
