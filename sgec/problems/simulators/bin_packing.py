"""Online bin packing: each item goes, as it arrives, to the bin with the highest priority among those that it fits.

Ties go to the first bin. The error is the number of bins used beyond the total size over the capacity.
"""

import math
from collections.abc import Callable

import numpy as np

import sgec

generator = np.random.default_rng(0)
UNIFORM = generator.integers(20, 101, (80, 500))
WEIBULL = (45 * generator.weibull(3, (4, 5000))).round().clip(1, 100).astype(np.int64)


def excess(program: Callable, items: np.ndarray, capacity: int) -> int:
    """Bins with the same room have the same priority, so only the first of them is a candidate."""
    rooms = np.full(len(items) + 1, capacity)
    counts, firsts = np.zeros(capacity + 1, np.int64), np.zeros(capacity + 1, np.int64)  # of the bins with each room
    counts[capacity] = len(rooms)
    gaps = np.empty(capacity + 1, np.int64)
    for item in items:
        candidates = 0
        for gap in range(capacity - item + 1):
            gaps[candidates] = gap
            candidates += 1 if counts[item + gap] else 0
        priorities = program(item, gaps[:candidates], capacity - item - gaps[:candidates])
        room, highest = item + gaps[0], priorities[0]
        for at in range(1, candidates):
            if priorities[at] > highest or (priorities[at] == highest and firsts[item + gaps[at]] < firsts[room]):
                room, highest = item + gaps[at], priorities[at]
        chosen, left = firsts[room], room - item
        rooms[chosen], firsts[left] = left, min(firsts[left], chosen) if counts[left] else chosen
        counts[left] += 1
        counts[room] -= 1
        while counts[room] and rooms[firsts[room]] != room:
            firsts[room] += 1
    return len(rooms) - counts[capacity] - math.ceil(items.sum() / capacity)


@sgec.simulation(inputs=["item", "gap", "load"], cases=40, test_cases=40, hopeless=9)
def pack(program: Callable, case: int) -> int:
    """`gap` is the room that the item would leave in a bin, and `load` is what the bin holds so far."""
    return excess(program, UNIFORM[case], 150)


@sgec.simulation(inputs=["item", "gap", "load"], cases=2, test_cases=2)
def pack_weibull(program: Callable, case: int) -> int:
    return excess(program, WEIBULL[case], 100)
