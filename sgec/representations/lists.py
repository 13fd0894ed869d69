"""Genotypes that users write as a list for each gene. templates/representations/lists/genome.h has their words."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from numbers import Real
from operator import index
from typing import Any

from sgec.errors import DataError, listing
from sgec.representations.base import Gene

ONE = 2**23  # a real number from 0 to 1 is stored as a share of this


def check_count(genes: Sequence[Gene], genotype: Sequence[Any], more: int = 0) -> None:
    """There must be a list for each gene, and there may be `more`."""
    if not len(genes) <= len(genotype) <= len(genes) + more:
        names = listing([gene.name for gene in genes])
        raise DataError(f"The genotype has {len(genotype)} lists, but there are {len(genes)} genes: {names}.")


def integer_list(gene: Gene, values: Any) -> list[int]:
    wrong = DataError(f"Gene <{gene.name}> must be a list of whole numbers from 0, not {values!r}.")
    try:
        integers = list(map(index, values))
    except TypeError:
        raise wrong from None
    if min(integers, default=0) < 0:
        raise wrong
    if gene.length is not None and len(integers) != gene.length:
        raise DataError(f"Gene <{gene.name}> has {len(integers)} integers, but its length is {gene.length}.")
    if max(integers, default=0) >= gene.choices:
        raise DataError(f"Gene <{gene.name}> holds {max(integers)}, but its choices are 0 to {gene.choices - 1}.")
    return integers


def unit_list(what: str, values: Any, length: int | None = None) -> list[float]:
    """Check a list of numbers from 0 to 1."""
    numbers = list(values) if hasattr(values, "__iter__") else [None]
    if not all(isinstance(number, Real) and 0 <= float(number) <= 1 for number in numbers):
        raise DataError(f"{what} must be a list of numbers from 0 to 1, not {values!r}.")
    if length is not None and len(numbers) != length:
        raise DataError(f"{what} must be {length} numbers, not {len(numbers)}.")
    return [float(number or 0) for number in numbers]


def rate_words(genes: Sequence[Gene], rest: Sequence[Any]) -> list[int]:
    """Return the words of the mutation rates, if the rest of a genotype has a list of them."""
    return [round(rate * ONE) for rates in rest for rate in unit_list("The mutation rates", rates, len(genes))]


def rate_lists(words: list[int]) -> list[list[float]]:
    return [[word / ONE for word in words]] if words else []


def join_lists(lists: list[list[int]]) -> list[int]:
    return [*map(len, lists), *(word for words in lists for word in words)]


def split_lists(genes: Sequence[Gene], words: list[int]) -> tuple[list[list[int]], list[int]]:
    """Return the lists, and the words after them."""
    bounds = list(accumulate(words[: len(genes)], initial=len(genes)))
    return [words[start:end] for start, end in pairwise(bounds)], words[bounds[-1] :]
