"""Online bin packing: each item goes, as it arrives, to the bin with the highest priority among those that it fits.

The error is the percentage of bins used beyond the lower bound, as a mean over the cases.
"""

import math

import numpy as np

import sgec


def excess(program, items, capacity):
    rooms = np.full(len(items) + 1, capacity)  # of the bins that can still take an item, and then of empty ones
    places = np.empty(len(items) + 1, np.int64)
    gaps = np.empty(len(items) + 1)
    smallest, open_bins, used = items.min(), 0, 0
    for item in items:
        count = 0
        for place in range(open_bins + 1):
            places[count], gaps[count] = place, rooms[place] - item
            count += gaps[count] >= 0
        chosen = places[np.argmax(program(item, gaps[:count]))]  # a priority for each candidate
        if chosen == open_bins:
            open_bins, used = open_bins + 1, used + 1
        rooms[chosen] -= item
        if rooms[chosen] < smallest:
            for place in range(chosen, open_bins):
                rooms[place] = rooms[place + 1]
            open_bins -= 1
    return 100 * (used / math.ceil(items.sum() / capacity) - 1)


generator = np.random.default_rng(0)
UNIFORM = generator.integers(20, 101, (60, 500))
WEIBULL = (45 * generator.weibull(3, (8, 5000))).round().clip(1, 100).astype(np.int64)


@sgec.simulation(inputs=["item", "gap"], cases=40, test_cases=20, hopeless=6 / 40)
def pack(program, case):
    """`gap` is the room that the item would leave in a bin."""
    return excess(program, UNIFORM[case], 150) / 40


@sgec.simulation(inputs=["item", "gap"], cases=4, test_cases=4)
def pack_weibull(program, case):
    return excess(program, WEIBULL[case], 100) / 4
