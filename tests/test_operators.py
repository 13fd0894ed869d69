"""Users' own operators, populations to start from, and ask and tell."""

import numpy as np
import pytest
from processes import command_json, lasting

import sgec
from sgec.evolution.individuals import may_read_errors
from sgec.representations import REPRESENTATIONS
from sgec.runs.asking import AskTell

DIGITS = "<n> ::= <d><d><d><d>\n<d> ::= GE_RANGE:10"
SMALL = {"seed": 1, "population": 40, "generations": 6, "stop_when_solved": False}


def distance(text):
    return abs(int(text) - 3141)


def best_half(population, count, rng):
    return rng.choice(population.fitnesses.argsort(kind="stable")[: len(population) // 2], count)


def mutate(genotypes, rng, module):
    return module.mutate(genotypes, once=True, seed=rng.integers(2**32))


def cross(mothers, fathers, rng, module):
    return module.crossover(mothers, fathers, seed=rng.integers(2**32))


def initialise(count, rng, module):
    return module.random(count, seed=rng.integers(2**32))


OWN = {"selection": best_half, "mutation": mutate, "crossover": cross, "initialisation": initialise}


def populations(fitness=distance, **settings):
    seen = []
    sgec.evolve(sgec.compile(DIGITS), fitness, callback=lambda now: seen.append(now.phenotypes), **SMALL | settings)
    return seen


def test_the_selection_function_sees_the_members_and_decides_the_parents():
    shown = []

    def select(population, count, rng):
        shown.append(population)
        assert population.errors.tolist() == [[-int(digit) for digit in text] for text in population.phenotypes]
        assert population.fitnesses.tolist() == population.errors.sum(axis=1).tolist()
        assert population.module.map(population.genotypes).tolist() == population.phenotypes
        assert population.sizes.tolist() == [4] * 40 and count == 80
        return np.repeat(np.arange(40)[::-1], 2)

    clones = {"crossover": 0, "mutation": 0, "retries": 0, "elites": 0, "generations": 1}
    before, after = populations(lambda text: list(map(int, text)), maximise=True, selection=select, **clones)
    assert after == before[::-1] == shown[0].phenotypes[::-1]
    with pytest.raises(sgec.SettingsError, match="inside your function"):
        len(shown[0].depths)


def spread(population):
    return population.errors.sum(axis=1)


@pytest.mark.parametrize(
    "costs, keeps_errors",
    [
        (lambda population, *_: population.fitnesses + 0 * len(population), False),
        (lambda population, *_: population.errors.sum(axis=1), True),
        (lambda population, *_: spread(population), True),
        (lambda population, *_: [population.errors[at].sum() for at in range(40)], True),
        (lambda population, *_: getattr(population, "ERRORS".lower()).sum(axis=1), True),
        (lambda *arguments: arguments[0].errors.sum(axis=1), True),
    ],
)
def test_errors_are_kept_unless_a_function_plainly_ignores_them(costs, keeps_errors):
    assert may_read_errors(costs) == keeps_errors
    own, plain = (
        sgec.run("ant", search="map-elites", descriptors=function, **SMALL).archive
        for function in (costs, lambda population: population.fitnesses)
    )
    assert own == plain


def test_children_are_what_the_functions_return():
    module = sgec.compile(DIGITS)
    own = {
        "initialisation": lambda count, rng: module.encode([f"{at:04}" for at in range(count)]),
        "selection": lambda population, count, rng: np.tile([2, 21], count // 2),
        "crossover": lambda mothers, fathers, rng: mothers + fathers,
        "mutation": lambda genotypes, rng: genotypes * 2,
    }
    first, second = populations(elites=0, generations=1, seeds=["9999"], **own)
    assert first == ["9999", *(f"{at:04}" for at in range(39))]
    assert second == ["0042"] * 40  # twice the sum of 0001 and 0020


@pytest.mark.native
@pytest.mark.parametrize("names", [[name] for name in OWN] + [list(OWN)], ids="+".join)
def test_a_seed_fixes_a_run_with_functions_across_threads_and_a_resume(names, tmp_path):
    own = {name: OWN[name] for name in names}
    whole = sgec.run("ant", threads=1, **SMALL, **own)
    assert whole.history.mean_fitness[-1] < whole.history.mean_fitness[0]
    assert lasting(whole) != lasting(sgec.run("ant", **SMALL))
    sgec.run("ant", threads=3, out=tmp_path, **SMALL | {"generations": 3}, **own)
    with pytest.raises(sgec.SettingsError, match=rf"{names[0]}=\.\.\."):
        sgec.resume(tmp_path)
    with pytest.raises(sgec.DataError, match=f"The {names[0]} function has changed"):
        sgec.resume(tmp_path, **own | {names[0]: distance})
    assert lasting(sgec.resume(tmp_path, generations=6, **own)) == lasting(whole)


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_functions_work_in_every_representation(representation):
    history = sgec.run("ant", representation=representation, **SMALL, **OWN).history
    assert history.mean_fitness[-1] < history.mean_fitness[0]


def test_the_command_takes_functions_from_a_file_and_resumes_with_them(tmp_path):
    text = "def pick(population, count, rng):\n    return rng.choice(population.fitnesses.argsort()[:5], count)\n"
    (tmp_path / "own.py").write_text(text)
    arguments = "ant", "--selection", "own.py:pick", "--seed", 1, "--population", 40, "--out", "run"
    command_json("run", *arguments, "--generations", 2, cwd=tmp_path)
    whole = sgec.run("ant", selection=f"{tmp_path}/own.py:pick", seed=1, population=40, generations=4)
    assert lasting(sgec.resume(tmp_path / "run", generations=4)) == lasting(whole)
    (tmp_path / "own.py").write_text(text.replace("5", "6"))
    with pytest.raises(sgec.DataError, match="selection function has changed"):
        sgec.resume(tmp_path / "run")


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ({"selection": lambda population, count, rng: [0]}, "must return 72 whole numbers"),
        ({"selection": lambda population, count, rng: np.zeros(count)}, "not an array of float64"),
        ({"selection": lambda population, count, rng: np.full(count, 40)}, "must be from 0 to 39"),
        ({"selection": lambda population, count, rng: np.full(count, -1)}, "must be from 0 to 39"),
        ({"selection": lambda population: 0}, "selection function raised TypeError"),
        ({"selection": best_half, "search": "steady"}, "one at a time"),
        ({"mutation": lambda genotypes, rng: None}, "mutation function returned no population"),
        ({"mutation": lambda genotypes, rng: genotypes[1:]}, "must return 36 genotypes, not 35"),
        ({"crossover": lambda mothers, fathers, rng: mothers[:, 1:]}, "crossover function returned a bad genotype"),
        ({"initialisation": lambda count, rng: np.full((count, 5), 9)}, "initialisation function returned a bad"),
    ],
)
def test_a_function_that_misbehaves_is_named(settings, complaint):
    with pytest.raises(sgec.SgecError, match=complaint):
        populations(**settings)


@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_a_run_starts_from_a_population(representation):
    module, seen = sgec.compile("ant", representation=representation), []
    sgec.evolve(module, sgec.Ant(), callback=lambda now: seen.append((now.population, now.phenotypes)), **SMALL)
    population, phenotypes = seen[-1]
    sgec.evolve(module, sgec.Ant(), seeds=population, callback=lambda now: seen.append(now.phenotypes) or True, **SMALL)
    assert sorted(seen[-1], key=str) == sorted(phenotypes, key=str)


def test_seeds_may_be_an_array_of_programs():
    assert "3141" in populations(seeds=np.array(["0000", "3141"]), generations=0)[0]


@pytest.mark.parametrize("settings", [{}, {"search": "steady"}, {"islands": 2}, {"maximise": True}], ids=str)
def test_ask_and_tell_is_the_run_that_a_function_would_give(settings):
    module = sgec.compile(DIGITS)
    search = AskTell(module, **SMALL | settings)
    while programs := search.ask():
        search.tell(list(map(distance, programs)))
    assert lasting(search.result()) == lasting(sgec.evolve(module, distance, **SMALL | settings))
    with pytest.raises(sgec.SettingsError, match="has ended"):
        search.tell([])


def test_ask_and_tell_takes_cases_stops_when_asked_and_resumes(tmp_path):
    def errors(text):
        return [abs(int(digit) - int(aim)) for digit, aim in zip(text, "3141", strict=True)]

    module, settings = sgec.compile(DIGITS), {"seed": 1, "population": 20, "selection": "lexicase"}
    with AskTell(module, values=4, out=tmp_path, **settings) as search:
        for wrong in ([1] * 20, [[1] * 4], "abc"):
            with pytest.raises(sgec.DataError, match="tell takes"):
                search.tell(wrong)
        search.tell(list(map(errors, search.ask())))
        waiting = search.ask()
    assert (search.result().evaluations, search.result().stopped) == (20, "interrupted")
    search = AskTell.resume(tmp_path, values=4, generations=5)
    assert search.ask() == waiting
    while programs := search.ask():
        search.tell(list(map(errors, programs)))
    assert lasting(search.result()) == lasting(sgec.evolve(module, errors, generations=5, **settings))
    with pytest.raises(sgec.SettingsError, match="Did you mean 'population'"):
        AskTell(module, populaton=5)


def test_the_module_that_operators_get_has_the_runs_settings():
    agreed = []

    def first_ones(population, count, rng):
        agreed.append(list(population.module.map(population.genotypes)) == list(population.phenotypes))
        return np.arange(count) % len(population.fitnesses)

    sgec.run("ant", preset="ponyge2", selection=first_ones, population=30, elites=1, generations=2, seed=1)
    assert agreed and all(agreed)
