"""States that were measured over time, in one or more trajectories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FEWEST_ROWS = 5  # of a trajectory


@dataclass(frozen=True, eq=False)
class Observations:
    times: Array  # rising within each trajectory
    states: Array  # rows by states
    inputs: Array  # rows by known inputs
    starts: Sequence[int]  # the first row of each trajectory

    @property
    def trajectories(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise([*self.starts, len(self.times)])]

    def thinned(self, most: int) -> "Observations":
        """Keep about so many rows: every k-th of each trajectory, and fewer trajectories if they are short."""
        stride = -(-len(self.times) // most)
        if stride == 1:
            return self
        kept = []
        for rows in self.trajectories:
            count = rows.stop - rows.start
            kept.append(np.arange(rows.start, rows.stop, max(1, min(stride, count // (4 * FEWEST_ROWS)))))
        kept = kept[:: max(1, sum(map(len, kept)) // most)]
        chosen, starts = np.concatenate(kept), np.cumsum([0, *map(len, kept[:-1])]).tolist()
        return replace(
            self, times=self.times[chosen], states=self.states[chosen], inputs=self.inputs[chosen], starts=starts
        )
