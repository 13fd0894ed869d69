"""Tree edit distance between derivations: the fewest nodes to insert, delete or relabel."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.build import Source, load
from sgec.codegen.render import read_template
from sgec.errors import SettingsError
from sgec.grammar.model import Grammar

Derivation = NDArray[np.uint32]
_DECLARATIONS = """
    enum { TOO_LARGE = ..., NO_MEMORY = ... };
    int64_t tree_distance(const uint32_t *, uint32_t, const uint32_t *, uint32_t, const uint32_t *arities);
"""


class TreeDistance:
    """Measures between one grammar's derivation trees, which have a node for each production."""

    def __init__(self, grammar: Grammar) -> None:
        written = [(rule.name, production) for rule in grammar.rules for production in rule.productions]
        numbers = {each: number for number, each in enumerate(written)}
        self._names = np.array([numbers[each] for each in written], np.uint32)  # alike where productions read alike
        self._native = load(distance_source())
        self._arities = self._native.ffi.new("uint32_t[]", grammar.arities)

    def __call__(self, first: Derivation, second: Derivation) -> int:
        ffi, lib = self._native.ffi, self._native.lib
        a, b = (ffi.from_buffer("uint32_t[]", self._names[steps]) for steps in (first, second))
        distance: int = lib.tree_distance(a, len(a), b, len(b), self._arities)
        if distance == lib.NO_MEMORY:
            raise MemoryError
        if distance == lib.TOO_LARGE:
            raise SettingsError(
                f"Trees of {len(a):,} and {len(b):,} nodes are too large to compare. "
                "Lower recursion, max_depth or max_steps."
            )
        return distance


@cache
def distance_source() -> Source:
    return Source("distance", read_template("experiments/tree_distance.c"), _DECLARATIONS)
