"""The native evaluator of expressions: its source, the table as it reads it, and calls into it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.arrays import aligned_array
from sgec.codegen.build import Source, declarations_in
from sgec.codegen.render import render
from sgec.expressions.primitives import OPERATORS, Primitive
from sgec.expressions.vocabulary import Functions

_PADDING = 64  # rows
_MOST_LEVELS = 64
_BLOCK = 4096  # rows copied at a time


@lru_cache(maxsize=64)
def evaluator_source(
    primitives: tuple[Primitive, ...],
    single: bool,
    classes: bool,
    fitting: bool,
    code: tuple[tuple[str, str], ...],
    functions: Functions,
) -> Source:
    """Return the evaluator's source. `code` is the user's C files, which define `functions`."""
    text = render(
        "domains/table/evaluator.c.j2",
        primitives=primitives,
        functions=[primitive for primitive in primitives if primitive not in OPERATORS],
        single=single,
        classes=classes,
        fitting=fitting,
        user_functions=functions,
    )
    declarations = declarations_in("engine/abi.h", "reader/syntax.h", "domains/table/api.h")
    for name, arity in functions:
        declarations += f"double user_{name}({', '.join(['double'] * arity) or 'void'});\n"
    return Source("evaluator", text, declarations, tuple(name for name, _ in code[:1]), code)


@dataclass(frozen=True)
class Packed:
    """A table in the layout of `Setup` in api.h."""

    columns: NDArray[Any]
    rows: int
    shuffle: int
    spread: float
    levels: dict[int, tuple[NDArray[Any], NDArray[np.uint8]]]  # for the inputs that have few values


def pack(x: NDArray[Any], targets: Sequence[NDArray[Any]], dtype: str) -> Packed:
    """Copy a table column by column, with its rows dealt out by the golden ratio and the last one repeated."""
    rows, inputs = x.shape
    shuffle = next(step for step in range(round(rows * 0.618), 2 * rows + 1) if math.gcd(step, rows) == 1) % rows
    stride = (-(-rows // _PADDING) | 1) * _PADDING  # an odd multiple, or columns would crowd the same cache lines
    columns = aligned_array((inputs + len(targets), stride), dtype)
    with np.errstate(over="ignore"):
        for start in range(0, stride, _BLOCK):
            chosen = np.minimum(np.arange(start, min(start + _BLOCK, stride)), rows - 1) * shuffle % rows
            columns[:inputs, start : start + _BLOCK] = x[chosen].T
            columns[inputs:, start : start + _BLOCK] = [target[chosen] for target in targets]
        spread = float(np.var(targets[0], dtype=np.float64)) * rows
    return Packed(columns, rows, shuffle, spread, _levels(columns[:inputs], min(_MOST_LEVELS, rows // 8)))


def _levels(columns: NDArray[Any], most: int) -> dict[int, tuple[NDArray[Any], NDArray[np.uint8]]]:
    """Find the columns with at most `most` values, told apart by their bits as 0 and -0 must be."""
    bits, found = columns.view(f"u{columns.itemsize}"), {}
    first = np.sort(bits[:, : 4 * _MOST_LEVELS])
    for column in np.flatnonzero((first[:, 1:] != first[:, :-1]).sum(1) < most).tolist():
        if len(values := np.unique(bits[column])) <= most:
            found[column] = values.view(columns.dtype), values.searchsorted(bits[column]).astype(np.uint8)
    return found
