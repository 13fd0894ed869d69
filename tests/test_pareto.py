import math

import numpy as np
import pytest

import sgec
from sgec.codegen.engine import engine, pareto_ranks

pytestmark = pytest.mark.native


def dominates(a, b):
    return (a <= b).all() and (a < b).any()


def slow_ranks(points):
    ranks, left = np.zeros(len(points), int), list(range(len(points)))
    while left:
        left = [i for i in left if any(dominates(points[j], points[i]) for j in left)]
        ranks[left] += 1
    return ranks


def native_order(search, points, keep):
    ffi, lib = engine().ffi, engine().lib
    order, merits = ffi.new("uint32_t[]", len(points)), ffi.new("double[]", len(points))
    assert lib.pareto_order(getattr(lib, search), points.ravel().tolist(), *points.shape, keep, order, merits)
    return list(order)[:keep], np.array(list(merits))


def random_points(seed, coarse):
    """Near a trade-off, so that many are non-dominated. Coarse ones have ties and repeats."""
    rng = np.random.default_rng(seed)
    points = rng.dirichlet(np.ones(2 + seed % 3), 50) + rng.random((50, 1)) * rng.choice([0.01, 0.5])
    return np.round(points * 8) if coarse else points


@pytest.mark.parametrize("seed", range(12))
def test_non_dominated_sorting(seed):
    points = random_points(seed, seed % 2)
    points[0, 0] = np.inf
    assert pareto_ranks(points).tolist() == slow_ranks(points).tolist()


@pytest.mark.parametrize("seed", range(6))
def test_nsga2_keeps_the_best_fronts_and_then_the_least_crowded(seed):
    points = random_points(seed, coarse=False)
    ranks, crowding = slow_ranks(points), np.zeros(len(points))
    for rank in set(ranks):
        front = np.flatnonzero(ranks == rank)
        for values in points.T:
            line = front[np.argsort(values[front])]
            crowding[line[1:-1]] += (values[line[2:]] - values[line[:-2]]) / np.ptp(values[line])
            crowding[line[[0, -1]]] = np.inf
    assert native_order("NSGA2", points, 20)[0] == sorted(range(50), key=lambda i: (ranks[i], -crowding[i]))[:20]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("keep", [8, 35])
def test_spea2_agrees_with_its_definition(seed, keep):
    points = random_points(seed, seed % 2)
    beats = np.array([[dominates(a, b) for b in points] for a in points])
    raw = beats.sum(axis=1) @ beats
    scaled = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    squared = sum((axis[:, None] - axis) ** 2 for axis in scaled.T)
    fitness = raw + 1 / (np.sqrt(np.sort(squared, axis=1)[:, math.isqrt(len(points))]) + 2)
    archive = sorted(np.flatnonzero(raw == 0), key=lambda i: tuple(points[i]))
    while len(archive) > keep:
        archive.remove(min(archive, key=lambda i: sorted(squared[i, archive])))
    archive += [i for i in np.argsort(fitness, kind="stable") if raw[i]][: keep - len(archive)]

    kept, merits = native_order("SPEA2", points, keep)
    assert np.allclose(merits, fitness)
    assert sorted(kept) == sorted(archive)


@pytest.mark.parametrize("search", ["nsga2", "spea2"])
def test_the_result_is_the_front_of_a_users_objectives(search):
    module = sgec.compile("<n> ::= <d><d><d><d>\n<d> ::= GE_RANGE:10")

    def objectives(text):
        return int(text[0]) + int(text[1:]), 9 - int(text[0]) + int(text[1:])

    result = sgec.evolve(module, objectives, search=search, population=60, seed=1)
    assert [(one.phenotype, one.objectives) for one in result.front] == [(f"{d}000", (d, 9 - d)) for d in range(10)]
