import itertools
import math
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sge_oracle import run_ant

import sgec
from sgec.representations import REPRESENTATIONS

DIGITS = "<n> ::= <d><d><d><d>\n<d> ::= GE_RANGE:10"
VARIANTS = [
    {},
    {"preset": "paper"},
    {"search": "steady"},
    {"search": "hill"},
    {"search": "nsga2"},
    {"search": "spea2"},
    {"selection": "lexicase"},
    {"selection": "epsilon-lexicase", "search": "steady"},
    {"selection": "proportionate"},
    {"local_steps": 2},
    {"restart": 1, "parsimony": 0.01},
]


def outcome(result, counts=("individuals", "evaluations")):
    history = [result.history[name].tobytes() for name in ("best", "mean_fitness", "mean_size", *counts)]
    return result.phenotype, result.fitness, result.genotype, result.front, history


def short_run(problem="ant", **settings):
    return sgec.run(problem, **{"seed": 5, "population": 300, "generations": 6, "stop_when_solved": False} | settings)


@pytest.mark.native
@pytest.mark.parametrize("problem", ["ant", "pagie-diagonal"])
@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_a_seed_fixes_the_result_whatever_the_threads_and_the_cache(problem, settings):
    alone = short_run(problem, threads=1, **settings)
    assert outcome(short_run(problem, threads=3, **settings)) == outcome(alone)
    assert outcome(short_run(problem, seed=6, **settings)) != outcome(alone)
    for cache in (0, 50):
        other = short_run(problem, cache=cache, **settings)
        assert outcome(other, ["individuals"]) == outcome(alone, ["individuals"])
        assert other.evaluations >= alone.evaluations


@pytest.mark.native
@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_every_representation_reports_its_printed_program_truly(representation):
    result = short_run(representation=representation, threads=2)
    assert outcome(short_run(representation=representation, threads=1)) == outcome(result)
    assert result.fitness == len(run_ant(result.phenotype, result.problem.food.tolist()))
    assert result.module.phenotype(result.genotype) == result.phenotype
    assert result.history.best[-1] == result.fitness < result.history.mean_fitness[0]


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_a_seed_program_is_in_the_first_population(representation):
    program = "if food_ahead():\n    move()\nelse:\n    left()\nright()\nmove()"
    first = []
    short_run(
        representation=representation, seeds=[program], generations=0, callback=lambda p: first.extend(p.phenotypes)
    )
    assert program in first


def test_seeds_that_do_not_fit_say_why(tmp_path):
    with pytest.raises(sgec.DataError, match="seed 2"):
        short_run(seeds=["move()", "jump()"])
    (tmp_path / "seeds.txt").write_bytes(b"left()\r\n\r\n" + b"move()\r\n" * 12)
    with pytest.raises(sgec.DataError, match="Seed 2 .* too deep.* Raise recursion"):
        short_run(seeds=tmp_path / "seeds.txt")
    assert short_run(seeds=tmp_path / "seeds.txt", recursion=None, representation="dsge", generations=0).fitness <= 86


def test_the_paper_preset_breeds_23000_and_keeps_the_best_50():
    populations = []
    result = sgec.run("ant", preset="paper", seed=2, callback=lambda progress: populations.append(progress.fitnesses))
    assert (result.individuals, result.generations, result.stopped) == (23_000, 50, "generations")
    for before, after in zip(populations, populations[1:], strict=False):
        assert len(after) == 500 and (np.sort(after)[:50] <= np.sort(before)[:50]).all()
    assert (np.diff(np.sort(populations), axis=0) > 0).any()  # the others are replaced, even by worse ones


@pytest.mark.parametrize("settings", [{}, {"preset": "paper"}, {"search": "steady"}, {"local_steps": 1}], ids=str)
def test_evaluations_counts_the_calls_and_no_phenotype_is_scored_twice(settings):
    calls = []
    result = sgec.evolve(
        sgec.compile("pagie"), lambda text: calls.append(text) or len(text), population=100, seed=1, **settings
    )
    assert result.evaluations == len(calls) == len(set(calls))
    assert result.individuals == (100 + 50 * 90) * (1 + settings.get("local_steps", 0))


def test_the_default_search_does_not_repeat_itself():
    result = short_run()
    assert result.evaluations >= 0.999 * result.individuals


def test_a_language_smaller_than_the_population():
    module = sgec.compile("<s> ::= <d> | <d>*<d>\n<d> ::= 1|2|3|4")
    result = sgec.evolve(module, eval, maximise=True, seed=1)
    assert (result.phenotype, result.fitness, result.evaluations, result.stopped) == ("4*4", 16, 20, "generations")
    assert sgec.evolve(module, eval, max_evaluations=1000, population=30).stopped == "exhausted"
    assert sgec.evolve(sgec.compile("<s> ::= 7"), eval, population=1).fitness == 7


@pytest.mark.parametrize("search", ["plus", "steady", "hill"])
@pytest.mark.parametrize("limit", [1, 777])
def test_the_limit_on_evaluations_is_exact(search, limit):
    calls = []
    result = sgec.evolve(
        sgec.compile("pagie"),
        lambda text: calls.append(len(text)) or -len(text),
        max_evaluations=limit,
        search=search,
        seed=1,
    )
    assert (result.stopped, result.evaluations, len(calls), result.fitness) == (
        "evaluations",
        limit,
        limit,
        -max(calls),
    )


def test_the_other_stops():
    solved = sgec.run("ant", seed=1)
    assert solved.solved and solved.stopped == "solved" and solved.history.best[-2] > 0
    assert short_run(callback=lambda progress: progress.generation == 2).generations == 2
    for seconds in (0, 0.02):
        timed = short_run(max_time=seconds, generations=None)
        assert timed.stopped == "time" and timed.seconds >= seconds and timed.fitness <= 89
    assert short_run(goal=60, stop_when_solved=True, generations=50).solved


def test_the_front_holds_the_best_program_of_each_size():
    seen = {}

    def fitness(text):
        seen[text] = sum(map(ord, text)) % 1000 / len(text)
        return seen[text]

    result = sgec.evolve(sgec.compile("pagie"), fitness, population=50, generations=10, seed=1)
    points = {(value, len(text)) for text, value in seen.items()}
    best = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)]
    assert [(one.fitness, one.size) for one in result.front] == sorted(best)


def chosen_parents(fitness, **settings):
    """Return the first population, and the parents that selection picks from it."""
    seen = []
    clones = {"crossover": 0, "mutation": 0, "retries": 0, "elites": 0, "generations": 1, "population": 20_000}
    sgec.evolve(
        sgec.compile(DIGITS), fitness, callback=lambda p: seen.append(p.phenotypes), seed=1, **clones | settings
    )
    return [np.array([int(text[0]) for text in texts]) for texts in seen]


def shares(digits, weights=None):
    return np.bincount(digits, weights, 10) / (len(digits) if weights is None else weights.sum())


def test_tournament_selection_follows_its_distribution():
    before, after = chosen_parents(lambda text: int(text[0]), tournament=3)
    at_least = np.append(shares(before)[::-1].cumsum()[::-1], 0)
    assert np.allclose(shares(after), -np.diff(at_least**3), atol=0.015)


@pytest.mark.parametrize("maximise", [False, True])
def test_proportionate_selection_follows_its_distribution(maximise):
    before, after = chosen_parents(lambda text: int(text[0]), selection="proportionate", maximise=maximise)
    assert np.allclose(shares(after), shares(before, before * 1.0 if maximise else 1 / (1 + before)), atol=0.015)


@pytest.mark.parametrize("maximise", [False, True])
def test_proportionate_selection_in_a_steady_state_follows_its_distribution(maximise):
    calls = []

    def fitness(text):
        calls.append(int(text[0]))
        return calls[-1] if len(calls) <= 20_000 else math.nan  # so that no child enters

    chosen_parents(fitness, selection="proportionate", search="steady", maximise=maximise, noisy=True)
    before, after = np.split(np.array(calls), 2)
    assert np.allclose(shares(after), shares(before, before * 1.0 if maximise else 1 / (1 + before)), atol=0.015)


@pytest.mark.parametrize("ties", [0, 100], ids=["few cases", "most cases decide nothing"])
@pytest.mark.parametrize("selection", ["lexicase", "epsilon-lexicase"])
def test_lexicase_selection_follows_its_distribution(selection, ties):
    errors = np.random.default_rng(3).integers(0, 6, (10, 4)).astype(float)
    padded = np.column_stack([errors, np.ones((10, ties))])
    before, after = chosen_parents(lambda text: padded[int(text[0])], selection=selection, population=12_000)
    table, expected = errors[before], np.zeros(10)
    epsilons = np.median(np.abs(table - np.median(table, axis=0)), axis=0) * (selection != "lexicase")
    for order in itertools.permutations(range(4)):
        pool = before
        for case in order:
            pool = pool[errors[pool, case] <= errors[pool, case].min() + epsilons[case]]
        expected += shares(pool) / 24
    assert np.allclose(shares(after), expected, atol=0.015) and (shares(after)[expected == 0] == 0).all()


def test_parsimony_breaks_the_ties_of_lexicase_selection():
    seen, module = [], sgec.compile("<s> ::= a | bb")
    clones = {"crossover": 0, "mutation": 0, "retries": 0, "elites": 0, "generations": 1, "population": 10_000}
    note = lambda progress: seen.append((progress.sizes == 2).mean())  # noqa: E731
    sgec.evolve(module, lambda text: [1, 1], selection="lexicase", parsimony=0.01, callback=note, seed=1, **clones)
    assert seen[1] == pytest.approx(seen[0] ** 2, abs=0.015)


@pytest.mark.parametrize("search", ["plus", "steady"])
def test_these_searches_never_lose_ground(search):
    populations = []
    short_run(search=search, restart=0, callback=lambda progress: populations.append(np.sort(progress.fitnesses)))
    assert (np.diff(populations, axis=0) <= 0).all() and populations[-1].mean() < populations[0].mean()


def test_hill_climbing_takes_only_strict_improvements():
    calls, climbers = [], []
    sgec.evolve(
        sgec.compile(DIGITS),
        lambda text: calls.append(text) or int(text[:2]),
        search="hill",
        population=1,
        generations=300,
        seed=1,
        callback=lambda progress: climbers.extend(progress.phenotypes),
    )
    assert climbers[-1][:2] == "00"
    assert all(old == new or int(new[:2]) < int(old[:2]) for old, new in zip(climbers, climbers[1:], strict=False))


@pytest.mark.native
def test_runs_share_a_module_in_threads():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda seed: outcome(short_run(seed=seed, threads=2)), range(8)))
    assert together == [outcome(short_run(seed=seed, threads=1)) for seed in range(8)]


def _in_child(seed):
    return outcome(short_run(seed=seed, threads=2))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_during_a_threaded_run():
    forked = []

    def fork(progress):
        if progress.generation == 3:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                forked.append(pool.apply(_in_child, [5]))

    assert [outcome(short_run(threads=2, callback=fork))] == forked


def test_progress_cannot_be_read_after_its_generation():
    kept = []
    short_run(callback=kept.append)
    assert [progress.generation for progress in kept] == list(range(7))
    with pytest.raises(sgec.SettingsError, match="inside the callback"):
        len(kept[-1].phenotypes)


def test_a_callback_cannot_write_to_the_population():
    def write_rows(progress):
        progress.population.copy()[0] = 0
        progress.population[0] = 0

    for callback in (write_rows, lambda progress: setattr(progress, "population", None)):
        with pytest.raises(sgec.SettingsError, match="can only read"):
            short_run(callback=callback)


def test_a_setting_with_no_effect_is_pointed_out(caplog):
    short_run(selection="lexicase", tournament=4, generations=0)
    assert "tournament has no effect" in caplog.text


@pytest.mark.native
@pytest.mark.parametrize("settings", [{}, {"islands": 2, "preset": "paper"}], ids=str)
def test_the_history_describes_each_population(settings):
    def depth(steps):
        return 1 + max([depth(steps) for _ in range(arities[next(steps)])], default=0)

    def note(progress):
        depths = [depth(iter(steps)) for steps in progress.module.derivations(progress.population)]
        distinct = len(set(progress.phenotypes)) / len(progress.phenotypes)
        expected.append((np.median(progress.fitnesses), progress.sizes.mean(), np.mean(depths), distinct))

    expected, arities = [], sgec.compile("ant").grammar.arities
    history = short_run(population=50, callback=note, **settings).history
    assert np.allclose(history[["median_fitness", "mean_size", "mean_depth", "diversity"]].tolist(), expected)


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ({"populaton": 5}, "Did you mean 'population'"),
        ({"population": 0}, "population must be from 1"),
        ({"population": 2.5}, "whole number"),
        ({"crossover": float("nan")}, "crossover must be"),
        ({"seed": -1}, "seed must be"),
        ({"search": "stedy"}, "Did you mean 'steady'"),
        ({"elites": 300}, "fewer than the population"),
        ({"max_depth": 5}, "a setting of dsge"),
        ({"representation": "dsge", "recursion": 3}, "static SGE"),
        ({"target": "y"}, "target does not apply"),
        ({"search": "nsga2", "selection": "lexicase"}, "selects by tournament"),
        ({"plot": "curve.txt"}, "must end in"),
        ({"plot": 5}, "plot must be a path"),
        ({"out": 5}, "out must be a path"),
        ({"callback": 3}, "callback must be a function"),
        ({"overwrite": True}, "overwrite applies only with --out"),
        ({"checkpoint_every": 0}, "checkpoint_every applies only with --out"),
        ({"seeds": np.arange(3)}, "The random seed is `seed`"),
        ({"seeds": np.ones((2, 2))}, "a 2-D array of integers"),
        ({"seeds": 7}, "The random seed is `seed`"),
        ({"seeds": ["move()", None]}, "a list of programs as text"),
        ({"seeds": [[0, 1], [0]]}, "Pad its shorter rows"),
        ({"problem": np.ones((2, 2))}, "A table is given as data"),
    ],
)
def test_a_bad_setting_is_named(settings, complaint):
    with pytest.raises(sgec.SettingsError, match=complaint):
        short_run(**settings)


@pytest.mark.parametrize("representation", ["sge", "dsge", "cfggp", "ge"])
def test_default_limits_leave_room_for_a_long_string(representation):
    grammar, options = "<s> ::= <c> | <c><s>\n<c> ::= a | b", {"generations": 400, "population": 50, "seed": 1}
    result = sgec.run(
        grammar, fitness=lambda text: abs(len(text) - 77), goal=0, representation=representation, **options
    )
    assert len(result.phenotype) == 77
