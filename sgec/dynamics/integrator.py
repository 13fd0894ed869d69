"""Equations as instructions for the integrator in C, and the calls into it."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source, declarations_in, load
from sgec.codegen.render import render
from sgec.dynamics.observations import Array, Observations
from sgec.dynamics.smoothing import input_cubics, size_of
from sgec.export.lowering import lower_tree
from sgec.export.source import c_expression
from sgec.expressions.constants import constants, with_constants
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.tree import Node, distinct, variable, variables

# Every operation that a lowered tree can have, with its arity.
_OPERATIONS = {
    row.numpy_name: row.arity for row in BY_NAME.values() if row.numpy_name and row.name not in ("pos", "invert")
}
_CODES = {name: code for code, name in enumerate(_OPERATIONS)}
_GRID_POINTS, _MOST_PARTS = 600, 8  # the grid has about so many points, but no more than so many for each row
_STEPS, _STEPS_PER_ROW = 5000, 20  # that one solution may take


@cache
def integrator_source() -> Source:
    operations = [(name, c_expression(name, "abc"[:arity])) for name, arity in _OPERATIONS.items()]
    code = render("dynamics/integrator.c.j2", operations=operations)
    return Source("integrator", code, declarations_in("dynamics/api.h"))


class Rates:
    """Equations whose constants are in tune(). Those with the same `spelling`, which came from a c[i], are one."""

    def __init__(self, equations: Sequence[Node], columns: Mapping[str, int], width: int) -> None:
        self.equations = tuple(equations)
        places: dict[Any, int] = {}
        self._leaves = [constants(equation) for equation in equations]
        self.places = [
            [places.setdefault(leaf.spelling or len(places), len(places)) for leaf in leaves] for leaves in self._leaves
        ]
        self.values = np.zeros(len(places))
        names = [""] * (width + len(places))
        trees = []
        for equation, leaves, own in zip(equations, self._leaves, self.places, strict=True):
            self.values[own] = [leaf.value for leaf in leaves]
            known = {name: columns[name] for name in variables(equation)} | {f"#{at}": width + at for at in own}
            tree = with_constants(equation, [variable(f"#{at}") for at in own])
            trees.append(lower_tree(tree, known, names).tree)
        self._width = width
        self._assemble(trees, len(names))

    def _assemble(self, trees: list[Node], columns: int) -> None:
        registers, code, places = [0.0] * columns, [], {}
        for node in distinct(*trees):
            if node.op == "column":
                places[node] = node.value
                continue
            places[node] = len(registers)
            registers.append(float(node.value) if node.op == "number" else 0.0)
            if node.args:
                code.append([_CODES[node.op], places[node], *(places[arg] for arg in node.args)])
        ffi = load(integrator_source()).ffi
        self._registers = np.array(registers)
        self._arrays = {
            "code": ffi.new("Instruction[]", code),
            "results": ffi.new("int32_t[]", [places[tree] for tree in trees]),
            "registers": ffi.from_buffer("double[]", self._registers),
        }
        counts = {"length": len(code), "equations": len(trees), "constants": len(self.values)}
        self._pointer = ffi.new("Rates *", self._arrays | counts)

    def at(self, values: Array) -> Any:
        """Return the struct for C, with these constants."""
        self._registers[self._width : self._width + len(values)] = values
        return self._pointer

    def with_values(self, values: Array) -> tuple[Node, ...]:
        """Return the equations with these constants."""
        equations = []
        for equation, leaves, own in zip(self.equations, self._leaves, self.places, strict=True):
            fitted = [
                Node("tuned", (), value, leaf.spelling)
                for leaf, value in zip(leaves, values[own].tolist(), strict=True)
            ]
            equations.append(with_constants(equation, fitted))
        return tuple(equations)


class Integrator:
    """Solves equations at the times of some observations, starting afresh at the rows `starts`."""

    def __init__(self, data: Observations, starts: Sequence[int] | NDArray[np.intp], tolerance: float) -> None:
        extension = load(integrator_source())
        self._ffi, self._lib = extension.ffi, extension.lib
        self.rows, self.states = data.states.shape
        self.width = self.states + data.inputs.shape[1]
        self.parts = min(max(_GRID_POINTS // self.rows, 1), _MOST_PARTS)
        self._arrays = {
            "times": self._doubles(data.times),
            "is_start": self._ffi.from_buffer("bool[]", np.isin(np.arange(self.rows), starts)),
            "cubics": self._doubles(input_cubics(data)),
            "sizes": self._doubles(size_of(data.states)),
        }
        counts = {"rows": self.rows, "parts": self.parts, "states": self.states, "inputs": data.inputs.shape[1]}
        limits = {"tolerance": tolerance, "most_steps": _STEPS + _STEPS_PER_ROW * self.rows}
        self._timeline = self._ffi.new("Timeline *", self._arrays | counts | limits)

    def _doubles(self, array: Array) -> Any:
        return self._ffi.from_buffer("double[]", np.ascontiguousarray(array, np.float64))

    def solve(self, rates: Rates, values: Array, starts: Array) -> Array | None:
        """Return the grid, or None if the solution runs away or takes too many steps."""
        grid = np.empty((self.rows * self.parts, self.width))
        steps = self._lib.integrate(rates.at(values), self._timeline, self._doubles(starts), self._doubles(grid))
        return grid if steps >= 0 else None

    def at_rows(self, grid: Array) -> Array:
        """Return the states at the times of the data."""
        return grid[:: self.parts, : self.states]

    def by_states(self, rates: Rates, values: Array, grid: Array) -> Array:
        """Return the derivatives of the rates: points by equations by states."""
        return self._differentiated(rates, values, grid, 0, self.states)

    def by_constants(self, rates: Rates, values: Array, grid: Array) -> Array:
        """Return the derivatives of the rates: points by equations by constants."""
        return self._differentiated(rates, values, grid, self.width, len(values))

    def _differentiated(self, rates: Rates, values: Array, grid: Array, first: int, count: int) -> Array:
        slopes = np.empty((len(grid), len(rates.equations), count))
        pointer = rates.at(values)
        self._lib.differentiate(pointer, self._timeline, self._doubles(grid), first, count, self._doubles(slopes))
        return slopes

    def effects(self, by_states: Array, pushes: Array | None, equation: int = -1) -> Array:
        """Return how the solution moves, rows by states by causes.

        The causes are `pushes` on the rates, of all equations or of one; or without those, moves of the start.
        """
        count = self.states if pushes is None else pushes.shape[-1]
        effects = np.empty((self.rows, self.states, count))
        given = self._ffi.NULL if pushes is None else self._doubles(pushes)
        pointers = self._timeline, self._doubles(by_states), given
        if count and not self._lib.propagate(*pointers, equation, count, self._doubles(effects)):
            raise MemoryError
        return effects
