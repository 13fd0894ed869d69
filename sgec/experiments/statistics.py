"""Comparing samples: the Mann-Whitney test, the effect size r, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05


@dataclass(frozen=True)
class Comparison:
    u: float  # the pairs in which the first sample's value is the larger; a tie counts a half
    z: float  # negative where the first sample's values tend to be the smaller
    p: float  # two-sided
    r: float


def compare(first: ArrayLike, second: ArrayLike) -> Comparison:
    from scipy import stats

    m, n = np.size(first), np.size(second)
    ranks = stats.rankdata(np.concatenate([first, second]))  # which also puts infinities in their place
    variance = stats.tiecorrect(ranks) * m * n * (m + n + 1) / 12
    if not variance:  # every value is the same
        return Comparison(m * n / 2, 0.0, 1.0, 0.0)
    test = stats.mannwhitneyu(ranks[:m], ranks[m:])
    z = float(test.statistic - m * n / 2) / math.sqrt(variance)
    return Comparison(float(test.statistic), z, float(test.pvalue), abs(z) / math.sqrt(m + n))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct for several comparisons: the k-th smallest of n is multiplied by n - k + 1, and the order is kept."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def effect_sign(r: float) -> str:
    """Return the SGE paper's sign for a small, medium or large effect."""
    return "+" * sum(r >= least for least in (0.1, 0.3, 0.5))


def mean_and_sd(values: ArrayLike) -> tuple[float, float]:
    array = np.asarray(values, float)
    with np.errstate(invalid="ignore", over="ignore"):
        return float(array.mean()), float(array.std(ddof=1)) if len(array) > 1 else math.nan
