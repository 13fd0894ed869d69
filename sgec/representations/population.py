"""A population as a 2-D array of integers: a genotype in each row, and -1s after those shorter than the longest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.codegen.exchange import Genomes
from sgec.errors import DataError

PADDING = -1


class Population(np.ndarray[Any, Any]):
    """An ordinary array, except that `np.concatenate` and `np.vstack` join ones of different widths."""

    def __array_function__(
        self, function: Callable[..., Any], types: Iterable[type], args: Iterable[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        parts, *more = list(args) or [()]
        axis = more[0] if more else kwargs.get("axis", 0)
        joins_rows = function is np.vstack or (function is np.concatenate and axis == 0)
        if not joins_rows or set(kwargs) - {"axis"} or len(more) > 1:
            return super().__array_function__(function, types, args, kwargs)
        arrays = [np.atleast_2d(part) if function is np.vstack else part for part in map(np.asarray, parts)]
        if all(array.ndim == 2 and array.dtype.kind == "i" for array in arrays):
            return join(arrays)
        return np.concatenate(arrays)

    def __array_wrap__(self, array: NDArray[Any], context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from a population, such as a sum or a mask, is a plain array."""
        return np.asarray(array)[()]


def join(populations: Sequence[NDArray[Any]]) -> Population:
    """Return the rows of all the populations."""
    width = max(part.shape[1] for part in populations)
    joined = np.full((sum(map(len, populations)), width), PADDING, np.result_type(np.int8, *populations))
    start = 0
    for part in populations:
        joined[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return joined.view(Population)


def pack(population: ArrayLike, largest_word: int) -> Genomes:
    """Check a population's type, shape and range, and drop its padding."""
    array = _as_array(population)
    if array.ndim != 2 or (array.dtype.kind not in "iu" and array.size):
        raise DataError(f"A population is a 2-D array of integers, not a {array.ndim}-D one of {array.dtype}.")
    lowest, highest = (array.min(), array.max()) if array.size else (0, 0)
    if lowest < PADDING or highest > largest_word:
        raise DataError(f"A population's values are from 0 to {largest_word}, not {lowest} to {highest}.")
    if lowest >= 0:
        return Genomes(np.full(len(array), array.shape[1], np.uint32), array.reshape(-1))
    used = array >= 0
    if (used[:, 1:] > used[:, :-1]).any():
        raise DataError("In a population, -1 may only pad the end of a row.")
    return Genomes(used.sum(axis=1, dtype=np.uint32), array[used])


def unpack(genomes: Genomes, dtype: np.dtype[Any]) -> Population:
    shape = len(genomes.lengths), int(genomes.lengths.max(initial=0))
    if genomes.words.size == shape[0] * shape[1]:
        same_width = genomes.words.dtype.kind == "u" and genomes.words.itemsize == dtype.itemsize
        words = genomes.words.view(dtype) if same_width else genomes.words.astype(dtype)
        return words.reshape(shape).view(Population)
    population = np.full(shape, PADDING, dtype)
    population[np.arange(shape[1]) < genomes.lengths[:, None]] = genomes.words
    return population.view(Population)


def concatenated(parts: Sequence[Genomes], dtype: np.dtype[Any]) -> Genomes:
    lengths = np.concatenate([part.lengths for part in parts])
    return Genomes(lengths, np.concatenate([part.words for part in parts], dtype=dtype, casting="unsafe"))


def _as_array(population: Any) -> NDArray[Any]:
    """Take an array, or a list of rows of any lengths."""
    try:
        return np.asarray(population)
    except ValueError:
        pass
    try:
        rows = [np.asarray(row) for row in population]
    except ValueError:
        rows = []
    if not rows or not all(row.ndim == 1 and row.dtype.kind in "iu" for row in rows):
        raise DataError("A population is a 2-D array of integers, or a list of rows of them.")
    return np.asarray(join([row[None] for row in rows]))
