import json
import math
from itertools import groupby, pairwise

import numpy as np
import pytest
from click.testing import CliRunner

import sgec
from sgec.cli import cli
from sgec.experiments.landscape import autocorrelation, correlation_measures, information_measures, landscape, walk
from sgec.runs import prepare


def by_the_book(f, epsilon):
    n, mean = len(f) - 1, sum(f) / len(f)
    sums = [sum((f[i] - mean) * (f[i + lag] - mean) for i in range(len(f) - lag)) for lag in range(len(f))]
    rho = [each / sums[0] for each in sums]
    code = [1 if b - a > epsilon else -1 if a - b > epsilon else 0 for a, b in pairwise(f)]
    shares = {pair: list(pairwise(code)).count(pair) / n for pair in set(pairwise(code))}
    return {
        "autocorrelation": rho[1],
        "correlation_length": -1 / math.log(abs(rho[1])),
        "hordijk_length": next(lag for lag in range(1, len(f)) if abs(rho[lag]) < 2 / math.sqrt(n)) - 1,
        "information_content": -sum(share * math.log(share, 6) for (p, q), share in shares.items() if p != q),
        "density_basin": -sum(share * math.log(share, 3) for (p, q), share in shares.items() if p == q),
        "partial_information": len(list(groupby(filter(None, code)))) / n,
        "stability": max(abs(b - a) for a, b in pairwise(f)),
    }


def measures(heights, epsilon):
    return correlation_measures(autocorrelation(heights)) | information_measures(heights, epsilon)


def test_the_worked_example():
    found = measures(np.array([0.0, 1, 2, 2, 1, 3, 3, 3, 0]), 0)
    names = "information_content", "density_basin", "partial_information", "stability", "autocorrelation"
    assert [found[name] for name in names] == pytest.approx([0.5319, 0.4732, 0.5, 3, 0.1019], abs=5e-5)


@pytest.mark.parametrize("epsilon", [0, 1, 2.5])
def test_the_measures_follow_their_definitions(epsilon):
    heights = np.random.default_rng(1).integers(-3, 4, 300).cumsum().astype(float)
    assert measures(heights, epsilon) == pytest.approx(by_the_book(heights.tolist(), epsilon))


def test_a_landscape_is_the_mean_over_walks_of_single_moves():
    options = {"grammar": "lid.bnf", "fitness": len, "seed": 1, "representation": "tag3p"}
    search = {"population": 3, "search": "generational", "elites": 0, "retries": 0}
    walks = walk(prepare(**options, **search, local_operator="insertion-deletion"), 200)
    assert set(np.diff(walks).flat) == {-2, 2} and len({row.tobytes() for row in walks}) == 3
    found = landscape(**options, walks=3, walk_length=200, epsilon=0.001)
    for name in by_the_book([0, 1, 3], 0):
        assert found[name] == pytest.approx(np.mean([by_the_book(1 / (1 + row), 0.001)[name] for row in walks]))
    assert landscape(**options, walks=3, walk_length=200, maximise=True)["stability"] == 2


def test_a_flat_landscape_has_no_correlation():
    found = landscape("lid.bnf", fitness=lambda text: math.inf, walk_length=20, height="raw")
    assert (found["autocorrelation"], found["information_content"], found["constant_walks"]) == (None, 0, 10)


def test_options_of_a_search_are_refused():
    with pytest.raises(sgec.SettingsError, match="Unknown option 'population'"):
        landscape("lid", population=5)


def test_the_command_prints_json_and_draws(tmp_path):
    words = ["analyze", "landscape", "lid", "--representation", "cfggp", "--walk-length", "50", "--seed", "1"]
    done = CliRunner().invoke(cli, [*words, "--json", "--plot", str(tmp_path / "walks.png")], catch_exceptions=False)
    assert json.loads(done.stdout) == landscape("lid", representation="cfggp", walk_length=50, seed=1)
    assert (tmp_path / "walks.png").stat().st_size
