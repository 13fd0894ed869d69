"""The random numbers of a case, which are the same in Python and in numba's code."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

SECOND_STREAM = 2**31  # added to the seed of `random`, so that its numbers are not numpy's


@contextmanager
def seeded(case: int) -> Iterator[None]:
    """Seed `np.random` and `random` with a case's number as numba does, and put them back afterwards."""
    numpys, pythons = np.random.get_state(), random.getstate()
    np.random.seed(case + SECOND_STREAM)
    _, words, position, *_ = np.random.get_state()
    random.setstate((pythons[0], (*np.asarray(words).tolist(), position), None))
    np.random.seed(case)
    try:
        yield
    finally:
        np.random.set_state(numpys)
        random.setstate(pythons)
