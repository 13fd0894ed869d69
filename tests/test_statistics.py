"""The statistics, against worked cases and brute force."""

import math
from itertools import combinations

import numpy as np
import pytest

from sgec.experiments.statistics import compare, effect_sign, holm, mean_and_sd


def test_worked_case_with_ties():
    # Depression scores after ecstasy or alcohol, from Field's Discovering Statistics. The two groups' ranks sum to 151
    # and 59 on Wednesday, and to 119.5 and 90.5 on Sunday.
    wednesday = compare([5, 6, 30, 8, 9, 7, 6, 17, 3, 10], [28, 35, 35, 24, 39, 32, 27, 29, 36, 35])
    assert (wednesday.u, round(wednesday.z, 3), round(wednesday.r, 2)) == (4, -3.484, 0.78)
    assert wednesday.p < 0.001
    sunday = compare([16, 15, 20, 15, 16, 13, 14, 19, 18, 18], [15, 35, 16, 18, 19, 17, 27, 16, 13, 20])
    assert (sunday.u, round(sunday.z, 3), round(sunday.r, 2)) == (35.5, -1.105, 0.25)
    assert sunday.p > 0.05


@pytest.mark.parametrize("seed", range(5))
def test_small_samples_agree_with_counting_every_split(seed):
    values = np.random.default_rng(seed).normal(size=11) + np.repeat([0, 1], [5, 6])

    def u(chosen):
        return sum(values[i] > values[j] for i in chosen for j in range(11) if j not in chosen)

    splits = [abs(u(chosen) - 15) for chosen in combinations(range(11), 5)]
    test = compare(values[:5], values[5:])
    assert test.u == u(range(5))
    assert test.p == pytest.approx(np.mean(np.array(splits) >= abs(test.u - 15)))


def test_runs_that_all_tie():
    test = compare([0.0] * 30, [0.0] * 30)
    assert (test.p, test.r) == (1, 0)


def test_thirty_zeros_against_a_spread():
    test = compare([0] * 30, range(1, 31))
    variance = 30 * 30 / 12 * (61 - (30**3 - 30) / (60 * 59))
    assert test.z == pytest.approx(-450 / math.sqrt(variance))
    assert test.p == pytest.approx(math.erfc(449.5 / math.sqrt(2 * variance)))
    assert effect_sign(test.r) == "+++"


def test_infinities_rank_last():
    assert compare([1, 2, math.inf, math.inf], [3, 0.5, math.inf]) == compare([1, 2, 9, 9], [3, 0.5, 9])


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.6]) == [1, 1]
    assert holm([0.02]) == [0.02]


def test_effect_signs_start_at_their_thresholds():
    assert [effect_sign(r) for r in (0.09, 0.1, 0.29, 0.3, 0.49, 0.5)] == ["", "+", "+", "++", "++", "+++"]


def test_deviation_is_the_samples():
    assert mean_and_sd([2, 4, 4, 4, 5, 5, 7, 9]) == pytest.approx((5, math.sqrt(32 / 7)))
    assert math.isnan(mean_and_sd([1])[1])
