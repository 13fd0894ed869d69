"""The start rule's last choice, searched apart from the others."""

import pytest

import sgec
from sgec.representations import REPRESENTATIONS

GRAMMAR = """
<text> ::= a<n> | b<n> | z<n>
<n> ::= <d><d><d><d><d><d>
<d> ::= GE_RANGE:10
"""
SETTINGS = {"seed": 2, "population": 40, "generations": 9, "detour": 4, "restart": 0}


def distance(text):
    """Any z is better than the best of the rest."""
    return abs(int(text[1:]) - 314159) + 10**6 * (text[0] != "z")


@pytest.mark.native
@pytest.mark.parametrize("representation", REPRESENTATIONS)
def test_only_detours_search_the_last_choice_and_the_population_goes_on_as_it_was(representation):
    scored, by_generation = [], []

    def note(progress):
        by_generation.append("".join(sorted({text[0] for text in scored})))
        scored.clear()

    module = sgec.compile(GRAMMAR, representation=representation)
    result = sgec.evolve(module, lambda text: scored.append(text) or distance(text), callback=note, **SETTINGS)
    assert by_generation[0] == "ab"
    assert [at for at, letters in enumerate(by_generation) if "z" in letters] == [4, 8]
    assert result.phenotype[0] == "z" and result.fitness == distance(result.phenotype) < 2000
    means = result.history.mean_fitness
    assert means.min() >= 10**6 and (means[1:] <= means[:-1]).all()


@pytest.mark.native
@pytest.mark.parametrize(
    "settings", [{"search": name} for name in ("plus", "generational", "steady", "hill", "nsga2", "spea2")], ids=str
)
def test_any_search_takes_detours_whatever_the_threads(settings):
    module = sgec.compile(GRAMMAR)
    one, three = (sgec.evolve(module, distance, threads=threads, **SETTINGS | settings) for threads in (1, 3))
    assert (one.phenotype, one.evaluations) == (three.phenotype, three.evaluations)
    assert one.phenotype[0] == "z" and one.history.mean_fitness.min() >= 10**6


def test_a_limit_breaks_a_detour_off_and_the_run_can_go_further(tmp_path):
    module = sgec.compile(GRAMMAR)
    before = sgec.evolve(module, distance, **SETTINGS | {"generations": 3}).evaluations
    result = sgec.evolve(module, distance, out=tmp_path, max_evaluations=before + 100, **SETTINGS)
    assert (result.stopped, result.evaluations, result.phenotype[0]) == ("evaluations", before + 100, "z")
    further = sgec.resume(tmp_path, distance, generations=6)
    assert further.fitness <= result.fitness and further.history.mean_fitness.min() >= 10**6


def test_a_detour_needs_a_second_choice():
    with pytest.raises(sgec.SettingsError, match="last choice of <text>, which has only one"):
        sgec.evolve(sgec.compile(GRAMMAR.replace("a<n> | b<n> | ", "")), distance, detour=1)
