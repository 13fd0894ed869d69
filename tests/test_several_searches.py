"""Runs of several searches: a grammar's search lines, the detour, and problems in parts."""

import gc
import math
import weakref
from dataclasses import dataclass, replace

import pytest
from processes import lasting

import sgec
from sgec.domains.base import Conclusion, Solution
from sgec.options import Option

GRAMMAR = """
<text> ::= a<n> | b<n> | z<n>
<n> ::= <d><d><d><d><d><d>
<d> ::= GE_RANGE:10
"""
SETTINGS = {"seed": 2, "population": 40, "generations": 9, "detour": 4, "restart": 0}


def distance(text):
    """Any z is better than the best of the rest."""
    return abs(int(text[1:]) - 314159) + 10**6 * (text[0] != "z")


@pytest.mark.parametrize("representation", ["sge", "ge"])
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


FORMS = """
<text> ::= <low> | <high>
<low>  ::= a<n> | b<n>
<high> ::= z<n>
<n> ::= <d><d><d><d><d><d>
<d> ::= GE_RANGE:10
"""
BOTH = "# sgec: population=20 elites=0 restart=0\n# sgec search <low>\n# sgec search <high>: "


def scored_by_generation(grammar, **settings):
    """Return the result, and how many programs of each form were scored in each generation."""
    scored, counts = [], []

    def note(progress):
        high = sum(text[0] == "z" for text in scored)
        counts.append((len(scored) - high, high))
        scored.clear()

    result = sgec.run(grammar, fitness=lambda text: scored.append(text) or distance(text), callback=note, **settings)
    return result, counts


def interrupt_at(generation, part=0):
    def callback(progress):
        if (progress.part, progress.generation) == (part, generation):
            raise KeyboardInterrupt

    return callback


@pytest.mark.parametrize(
    "line, expected",
    [
        ("", [20] * 5),
        ("population=30 pace=2", [60] * 5),
        ("pace=0.5", [20, 0, 20, 0, 20]),
        ("after=3", [0, 0, 0, 20, 20]),
        ("generations=1", [20, 20, 0, 0, 0]),
        ("max-evaluations=50", [20, 20, 20, 0, 0]),
    ],
)
def test_a_search_line_has_its_own_settings_and_turns(line, expected):
    result, counts = scored_by_generation(f"{BOTH}{line}\n# sgec: generations=4{FORMS}", seed=1)
    assert counts == [(20, high) for high in expected]
    assert result.individuals == result.evaluations == 100 + sum(expected)
    assert result.phenotype[0] == "z" and {solution.phenotype[0] for solution in result.front} > {"z"}
    assert result.module.phenotype(result.genotype) == result.phenotype


def test_the_user_overrides_a_grammars_lines_and_a_preset_ignores_them():
    grammar = f"{BOTH}population=30 generations=1\n# sgec: generations=9{FORMS}"
    assert scored_by_generation(grammar, population=10, generations=2)[1] == [(10, 10)] * 3
    assert scored_by_generation(grammar, max_evaluations=1000)[0].evaluations == 1000
    assert sgec.run(grammar, fitness=distance, preset="paper", generations=0).individuals == 500
    assert sgec.compile("# sgec: representation=dsge" + GRAMMAR).representation.name == "dsge"
    assert sgec.compile("# sgec: a grammar of mine\n# sgec search is quick" + GRAMMAR).representation.name == "sge"


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("# sgec: populaton=5", "1:1: Unknown option 'populaton'. Did you mean 'population'"),
        ("# sgec: population=5 quickly", "1:22: expected a setting such as population=60, not 'quickly'"),
        ("# sgec: representation=tree", "Unknown representation"),
        ("# sgec: seed=1", "seed is for the user to give"),
        ("# sgec: selection=f.py:choose", "Unknown selection"),
        ("# sgec: descriptors=f.py:describe search=map-elites", "Unknown descriptor"),
        ("# sgec search <hihg>", "no rule <hihg>. Did you mean <high>"),
        ("# sgec search <n>", "<n> makes only part of a sentence"),
        ("# sgec search <low>: pace=-1", "pace must be"),
        ("# sgec search <low>: max_time=1", "max_time is the whole run's"),
        ("# sgec search <low>: every=5", "some search must run from the start"),
    ],
)
def test_a_bad_line_is_pointed_at(line, complaint):
    with pytest.raises(sgec.SgecError, match=complaint):
        sgec.run(line + FORMS, fitness=distance)


def test_one_goal_ends_all_searches_and_seeds_go_to_the_search_that_can_hold_them():
    result, counts = scored_by_generation(BOTH + FORMS, seeds=["a000001", "z314159"], goal=0, seed=1)
    assert (result.phenotype, result.stopped, counts) == ("z314159", "solved", [(20, 20)])
    with pytest.raises(sgec.DataError, match="Seed 1 is in no part"):
        sgec.run("# sgec search <low>" + FORMS, fitness=distance, seeds=["z314159"])
    with pytest.raises(sgec.DataError, match="seed 2"):
        sgec.run(BOTH + FORMS, fitness=distance, seeds=["z314159", "q"])


@pytest.mark.parametrize("line", ["pace=1.5 restart_every=3", "every=2"])
def test_an_interruption_among_the_searches_loses_nothing(tmp_path, line):
    grammar, settings = BOTH + line + FORMS, {"seed": 4, "generations": 6}
    unbroken = sgec.run(grammar, fitness=distance, **settings)
    for last_call in range(10, unbroken.evaluations, unbroken.evaluations // 7):
        calls = []

        def fitness(text, calls=calls, last_call=last_call):
            calls.append(text)
            if len(calls) == last_call:
                raise KeyboardInterrupt
            return distance(text)

        with pytest.raises(sgec.Interrupted):
            sgec.run(grammar, fitness=fitness, out=tmp_path, overwrite=True, **settings)
        assert lasting(sgec.resume(tmp_path, fitness)) == lasting(unbroken)


class Steered(sgec.Function):
    """A search with `offset` has scores of its own."""

    search_options = (Option("offset", float, 0, ""),)

    def for_search(self, options):
        return sgec.Function(lambda text: distance(text) + options["offset"])

    def review(self, grammar, fronts, spent):
        self.reviews.append(spent)
        return {1: [1, 0], 2: "settled"}.get(len(self.reviews))

    def conclude_searches(self, grammar, fronts, seconds):
        self.fronts = fronts
        return super().conclude_searches(grammar, fronts[:1], seconds)


def test_a_problem_may_vary_and_steer_its_searches():
    problem, counts = Steered(distance), []
    problem.reviews = []
    module = sgec.compile(BOTH + "offset=0.5" + FORMS)
    result = sgec.evolve(module, problem, generations=63, seed=1, callback=lambda now: counts.append(now.individuals))
    assert (result.stopped, result.solved, problem.reviews) == ("settled", False, [0.25, 0.5])
    assert counts == [*range(40, 641, 40), *range(660, 961, 20)]
    assert [(front.rule, front.options) for front in problem.fronts] == [("low", {}), ("high", {"offset": 0.5})]
    assert problem.fronts[1].solutions[0].fitness % 1 == 0.5 and result.history.best.min() >= 10**6


@dataclass
class Targets(sgec.Problem):
    """A number to find for each part."""

    domain = "function"

    numbers: list[int]

    def parts(self):
        return [sgec.Function(lambda text, aim=aim: abs(int(text[1:]) - aim), goal=0) for aim in self.numbers]

    def combine(self, grammar, conclusions, seconds):
        bests = [conclusion.best for conclusion in conclusions]
        best = Solution(",".join(each.phenotype for each in bests), sum(each.fitness for each in bests), 1)
        return Conclusion(best, [best], {"seconds_left": seconds if seconds < math.inf else None})

    def source(self, grammar):
        return self.parts()[0].source(grammar)

    def open(self, grammar, threads, cases):
        raise AssertionError("Only the parts are searched.")

    def fingerprint(self):
        return str(self.numbers)


def test_each_part_is_searched_as_if_alone_to_its_own_goal():
    module, problem = sgec.compile(GRAMMAR), Targets([111111, -5, 222222])
    result = sgec.evolve(module, problem, seed=1, generations=40)
    assert [lasting(part) for part in result.parts] == [
        lasting(sgec.evolve(module, part, seed=1, generations=40)) for part in problem.parts()
    ]
    assert [part.stopped for part in result.parts] == ["solved", "generations", "solved"]
    assert (result.fitness, result.solved, result.stopped, result.generations) == (5, False, "generations", 40)
    assert result.evaluations == result.history.evaluations[-1] == sum(part.evaluations for part in result.parts)
    assert sgec.evolve(module, replace(problem, numbers=[111111, 222222]), seed=1).stopped == "solved"


def test_parts_share_the_limits_and_only_one_is_open():
    module, engines, most = sgec.compile(GRAMMAR), weakref.WeakSet(), []

    def count_open(progress):
        engines.add(progress._run.searches[0].engine)
        most.append(sum(engine.search is not None for engine in engines))

    result = sgec.evolve(module, Targets([-1] * 256), population=10, max_evaluations=5000, callback=count_open)
    assert result.evaluations == 5000 and {part.evaluations for part in result.parts} == {19, 20}
    gc.collect()
    assert max(most) == 1 and not engines
    timed = sgec.evolve(module, Targets([-1] * 4), max_time=0.04)
    assert [part.stopped for part in timed.parts] == ["time"] * 4 and timed.seconds_left == 0


def test_a_run_in_parts_resumes_and_goes_further(tmp_path):
    module, problem, settings = sgec.compile(GRAMMAR), Targets([-1, -2, -3]), {"seed": 1, "population": 10}
    with pytest.raises(sgec.Interrupted) as caught:
        sgec.evolve(module, problem, out=tmp_path, generations=5, callback=interrupt_at(2, part=1), **settings)
    assert [part.stopped for part in caught.value.result.parts] == ["generations", "interrupted"]
    unbroken, steps = sgec.evolve(module, problem, generations=5, **settings), []
    assert lasting(sgec.resume(tmp_path, problem, callback=steps.append)) == lasting(unbroken)
    assert (steps[0].part, steps[0].generation, steps[-1].evaluations) == (1, 3, unbroken.evaluations)
    further = sgec.resume(tmp_path, problem, generations=8)
    assert [part.generations for part in further.parts] == [8] * 3 and further.fitness <= unbroken.fitness


def test_elites_that_outnumber_one_searchs_population_are_cut_to_fit():
    grammar = (
        "# sgec search <a>: population=10\n# sgec search <b>\n<s> ::= <a> | <b>\n<a> ::= a | a<a>\n<b> ::= b | b<b>"
    )
    assert sgec.run(grammar, fitness=len, elites=40, generations=2, seed=1).fitness == 1
