"""Down-sampling, islands and MAP-Elites."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from processes import lasting

import sgec
from sgec.codegen.engine import OUTCOMES
from sgec.domains.callback import open_callback
from sgec.evolution import remote_islands

DIGITS = "<n> ::= <d><d><d><d>\n<d> ::= GE_RANGE:10"
SMALL = {"seed": 1, "population": 40, "generations": 12, "stop_when_solved": False}
CASES = np.random.default_rng(0).integers(0, 4, 40)  # each looks at one digit


def errors(text):
    return np.array([float(text[place] != "3141"[place]) for place in CASES])


class Sampling(sgec.Function):
    """An evaluator that runs only the cases it is given, and notes them."""

    def open(self, grammar, threads, cases):
        evaluator = open_callback(self, None, len(CASES), 0)
        evaluator.samples, evaluator.score = True, self.score
        return evaluator

    def score(self, extension, batch, team, joined):
        sample = [batch.cases[at] for at in range(batch.case_count)] if batch.cases else list(range(len(CASES)))
        texts = joined.decode(errors="surrogateescape").split("\udcff")[: batch.count]
        self.calls.append((texts, sample))
        rows = np.frombuffer(extension.ffi.buffer(batch.scores, 8 * batch.count * 42)).reshape(-1, 42)
        for at, text in enumerate(texts):
            rows[at, 2:][sample] = errors(text)[sample]
            rows[at, :2] = errors(text)[sample].sum(), 4
            batch.outcomes[at] = OUTCOMES.index("scored")

    def close(self):
        pass

    def with_vectors(self, first_phenotypes):
        return self


def sampling(goal=0):
    problem = Sampling(errors, goal=goal)
    problem.calls = []
    return problem


@pytest.mark.native
def test_only_a_sample_is_run_and_the_best_is_checked_on_all_cases():
    problem, bests = sampling(goal=None), []
    note = lambda now: bests.append((now.phenotype, now.fitness))  # noqa: E731
    result = sgec.evolve(sgec.compile(DIGITS), problem, downsample=0.1, callback=note, **SMALL | {"generations": 60})
    (_, first), sampled, checked = problem.calls[0], problem.calls[1::2], problem.calls[2::2]
    assert len(first) == 40 and len(sampled) == len(checked) == 60
    assert all(len(set(sample)) == 4 and sample == sorted(sample) for _, sample in sampled)
    assert len({case for _, sample in sampled for case in sample}) > 35
    for (texts, sample), ([best], cases) in zip(sampled, checked, strict=True):
        assert len(cases) == 40 and errors(best)[sample].sum() <= min(errors(text)[sample].sum() for text in texts[:30])
    assert all(fitness == errors(text).sum() for text, fitness in bests)
    assert result.evaluations == sum(len(texts) for texts, _ in problem.calls)
    assert result.individuals == 40 + 60 * 36


@pytest.mark.native
@pytest.mark.parametrize("seed", range(6))
def test_passing_a_sample_is_not_a_solution_and_no_solution_is_missed(seed):
    problem = sampling()
    result = sgec.evolve(sgec.compile(DIGITS), problem, downsample=0.05, population=100, seed=seed)
    was_bred = any("3141" in texts for texts, _ in problem.calls)
    assert result.solved == was_bred == (result.phenotype == "3141") == (result.stopped == "solved")
    assert result.evaluations == sum(len(texts) for texts, _ in problem.calls)


@pytest.mark.parametrize("limit", [30, 100, 117, 118, 119])
def test_the_limit_on_evaluations_counts_the_checks(limit):
    problem = sampling()
    result = sgec.evolve(sgec.compile(DIGITS), problem, downsample=0.1, max_evaluations=limit, seed=1, population=40)
    assert result.evaluations == sum(len(texts) for texts, _ in problem.calls) == limit
    assert result.fitness == errors(result.phenotype).sum()


@pytest.mark.parametrize("make", [sampling, lambda: errors], ids=["evaluator samples", "engine samples"])
def test_selection_sees_every_member_on_the_same_sample(make):
    samples = set()

    def select(population, count, rng):
        full = np.array([errors(text) for text in population.phenotypes])
        assert population.errors.shape == (40, 10) and (population.fitnesses == population.errors.sum(axis=1)).all()
        assert all((full == column[:, None]).all(axis=0).any() for column in population.errors.T)
        samples.add(tuple(CASES[(full == column[:, None]).all(axis=0).argmax()] for column in population.errors.T))
        return rng.integers(0, 40, count)

    sgec.evolve(sgec.compile(DIGITS), make(), downsample=0.25, selection=select, **SMALL)
    assert len(samples) > 6


METHODS = [
    {"downsample": 0.2},
    {"downsample": 0.2, "selection": "tournament", "local_steps": 1},
    {"islands": 3, "migration": 4},
    {"islands": 2, "migration": 3, "downsample": 0.5},
    {"islands": 2, "migration": 3, "search": "nsga2"},
    {"islands": 2, "migration": 3, "search": "map-elites"},
    {"search": "map-elites", "cells": 10},
]


@pytest.mark.native
@pytest.mark.parametrize("problem", ["ant", "pagie-diagonal", "mux6"])
@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_seed_fixes_each_method_across_threads_and_a_resume(problem, method, tmp_path):
    whole = sgec.run(problem, threads=1, **SMALL | method)
    assert whole.fitness < whole.history.median_fitness[0] and whole.history.best[-1] == whole.fitness
    sgec.run(problem, threads=3, out=tmp_path, **SMALL | method | {"generations": 5})
    assert lasting(sgec.resume(tmp_path, generations=12)) == lasting(whole)


def test_islands_send_their_best_round_the_ring():
    seen = []
    clones = {"crossover": 0, "mutation": 0, "retries": 0, "elites": 39, "generations": 3}
    note = lambda now: seen.append(np.sort(now.fitnesses.reshape(3, 40)))  # noqa: E731
    sgec.evolve(sgec.compile(DIGITS), int, islands=3, migration=3, migrants=2, callback=note, **SMALL | clones)
    assert not set(seen[2][0]) & set(seen[2][1])
    for island in range(3):
        arrived = set(seen[3][island]) - set(seen[2][island])
        assert arrived == set(seen[2][island - 1][:2]) and seen[3][island][0] <= seen[2][island][0]


@pytest.mark.parametrize(
    "settings",
    [{}, {"max_evaluations": 700}, {"goal": 50, "stop_when_solved": True}, {"search": "map-elites"}],
    ids=str,
)
def test_islands_on_workers_are_those_of_one_process(settings, tmp_path, monkeypatch):
    tasks, breed = [], remote_islands._breed
    monkeypatch.setattr(remote_islands, "_breed", lambda *arguments: tasks.append(arguments[3]) or breed(*arguments))
    settings = SMALL | {"islands": 3, "migration": 5} | settings
    with ThreadPoolExecutor(2) as executor:
        assert lasting(sgec.run("ant", executor=executor, **settings)) == lasting(sgec.run("ant", **settings))
        assert tasks[:3] == [4, 4, 4]
        sgec.run("ant", executor=executor, out=tmp_path, callback=lambda now: now.generation == 2, **settings)
    settings.pop("max_evaluations", None)
    assert lasting(sgec.resume(tmp_path, generations=12)) == lasting(sgec.run("ant", **settings))


def test_islands_of_a_tables_default_searches_on_workers():
    settings = {"data": Path(__file__).parent / "stored/table.csv", "seed": 1, "generations": 22}
    settings |= {"islands": 2, "migration": 7, "population": 20}
    with ThreadPoolExecutor(2) as executor:
        assert lasting(sgec.run(executor=executor, **settings)) == lasting(sgec.run(**settings))


def test_islands_on_dask():
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    settings = SMALL | {"islands": 2, "migration": 5}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        remote = sgec.run("ant", scheduler=cluster.scheduler_address, **settings)
    assert lasting(remote) == lasting(sgec.run("ant", **settings))


def first_digits(population):
    return [[int(text[0]), int(text[1])] for text in population.phenotypes]


@pytest.mark.native
@pytest.mark.parametrize("settings", [{}, {"islands": 2, "migration": 2}], ids=str)
def test_the_archive_holds_the_best_program_of_each_cell(settings):
    scored = {}

    def fitness(text):
        scored[text] = np.nan if text[0] == "0" else int(text[::-1])
        return scored[text]

    own = {"search": "map-elites", "descriptors": first_digits, "maximise": True}
    result = sgec.evolve(sgec.compile(DIGITS), fitness, **own, **SMALL | settings)
    ranked = sorted((value, text) for text, value in scored.items() if text[0] != "0")
    expected = {(int(text[0]), int(text[1])): sgec.Solution(text, value, 4) for value, text in ranked}
    assert {cell: replace(elite, objectives=()) for cell, elite in result.archive.items()} == expected
    assert len(result.as_json()["archive"]) == len(expected) > 60


def test_the_default_cells_are_sizes_and_depths():
    archive = sgec.run("ant", search="map-elites", **SMALL).archive
    assert all(size <= elite.size < 1.25 * size and depth >= 3 for (size, depth), elite in archive.items())
    assert {size for size, _ in archive} <= {
        *range(8),
        *(unit * 2**power for unit in (4, 5, 6, 7) for power in range(9)),
    }


def test_a_full_archive_keeps_its_best_cells(caplog):
    scored = []
    own = {"search": "map-elites", "descriptors": first_digits, "cells": 5}
    result = sgec.evolve(sgec.compile(DIGITS), lambda text: scored.append(text) or int(text), **own, **SMALL)
    assert list(result.archive) == sorted({(int(text[0]), int(text[1])) for text in scored})[:5]
    assert caplog.text.count("cells are filled") == 1


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ({"downsample": 0}, "above 0"),
        ({"downsample": 0.5, "search": "plus"}, "needs the generational search"),
        ({"migrants": 2}, "applies only with --islands"),
        ({"islands": 2, "migrants": 40}, "fewer than the population"),
        ({"descriptors": "size"}, "applies only with --search map-elites"),
        ({"search": "map-elites", "descriptors": "size,dept"}, "Did you mean 'depth'"),
        ({"search": "map-elites", "descriptors": lambda population: population.sizes / 3}, "whole numbers"),
        ({"search": "map-elites", "descriptors": lambda population: [1]}, "a row for each of 40"),
    ],
)
def test_a_bad_setting_is_named(settings, complaint):
    with pytest.raises(sgec.SgecError, match=complaint):
        sgec.evolve(sgec.compile(DIGITS), int, **SMALL | settings)
