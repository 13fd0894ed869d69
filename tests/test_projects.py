"""Small projects in PonyGE2's and sge3's layouts, run from their parameters files."""

import logging

import pytest
from processes import command_json

import sgec
from sgec.evolution.presets import PRESETS

WORDS = "<word> ::= <letter> | <letter><word>\n<letter> ::= a | b | c\n"
PONYGE2 = {
    "grammars/words.bnf": WORDS,
    "grammars/blocks.bnf": "<s> ::= if x:{:<t>:}\n<t> ::= a | b\n",
    "grammars/supervised_learning/sums.bnf": "<e> ::= (<e> + <e>) | (<e> * <e>) | x[:, 0] | x[:, 1]\n",
    "grammars/logic.bnf": "<e> ::= (<e> ^ <e>) | (<e> & <e>) | x[0] | x[1] | x[2]\n",
    "datasets/Sums/Train.txt": "a\tb\ty\n" + "".join(f"{a}\t{b}\t{a * b + a}\n" for a in (1, 2, 5) for b in (2, 3, 7)),
    "datasets/Sums/Test.txt": "a\tb\ty\n4\t4\t20\n9\t1\t18\n",
    "datasets/wanted.txt": "b",
    "seeds/start/first.txt": "Genotype:\n[1, 2, 0, 2]\n",
    "src/algorithm/parameters.py": "params = {}\n",
    "src/fitness/base_ff_classes/base_ff.py": """
import numpy
class base_ff:
    maximise, default_fitness = False, numpy.NaN
    def __call__(self, ind):
        return self.evaluate(ind)
""",
    "src/fitness/count.py": """
from algorithm.parameters import params
from fitness.base_ff_classes.base_ff import base_ff
class count(base_ff):
    maximise = True
    def __init__(self):
        self.letter = open("../datasets/wanted.txt").read()
    def evaluate(self, ind, **kwargs):
        return min(ind.phenotype.count(self.letter), params["TARGET"])
""",
    "src/fitness/shape.py": """
from fitness.base_ff_classes.base_ff import base_ff
class shape(base_ff):
    def evaluate(self, ind, **kwargs):
        return 100 * ind.nodes + 10 * ind.depth + ind.used_codons
""",
}
SGE3 = {
    "grammars/words.bnf": WORDS,
    "parameters/mine.yml": "POPSIZE: 30\nELITISM: 3\nTSIZE: 4\nGRAMMAR: 'grammars/words.bnf'\nRUN: 7\nSEED: 2\n",
    "examples/spell.py": """
class Spelling:
    def __init__(self, word):
        self.word = word
    def evaluate(self, individual):
        return sum(a != b for a, b in zip(individual.ljust(9), self.word.ljust(9))), {"evals": 1}

if __name__ == "__main__":
    import sge
    sge.evolutionary_algorithm(evaluation_function=Spelling("ca"), parameters_file="parameters/mine.yml")
""",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def ponyge2(tmp_path):
    def parameters(**settings):
        lines = [f"{name}:   {value}\n" for name, value in {"RANDOM_SEED": 1, **settings}.items()]
        write(tmp_path, PONYGE2 | {"parameters/run.txt": "# mine\n" + "".join(lines)})
        return tmp_path / "parameters/run.txt"

    return parameters


def test_ponyge2s_regression_runs_natively_and_lists_what_it_cannot_use(ponyge2, caplog):
    file = ponyge2(
        GRAMMAR_FILE="supervised_learning/sums.bnf",
        DATASET_TRAIN="Sums/Train.txt",
        DATASET_TEST="Sums/Test.txt",
        ERROR_METRIC="mse",
        POPULATION_SIZE=200,
        CODON_SIZE=255,
        MAX_TREE_DEPTH=17,
        CROSSOVER="fixed_twopoint",
        DEBUG=False,
        SAVE_PLOTS=True,
    )
    with caplog.at_level(logging.WARNING, "sgec"):
        result = sgec.run(parameters=file, generations=20)
    assert (result.fitness, result.test_fitness, result.problem.metric) == (0, 0, "mse")
    wanted = {"population": 200, "elites": 2, "codon_size": 256, "max_depth": 16, "generations": 20, "seed": 1}
    assert {name: result.settings[name] for name in wanted} == wanted
    assert "not used: CROSSOVER (fixed_twopoint), SAVE_PLOTS (True)." in caplog.text


def test_ponyge2s_parity_is_a_truth_table(ponyge2):
    function = "supervised_learning.boolean_problem"
    file = ponyge2(GRAMMAR_FILE="logic.bnf", FITNESS_FUNCTION=function, EXTRA_PARAMETERS="nparity 3", GENERATIONS=10)
    result = sgec.run(parameters=file, out=file.parent / "out")
    assert result.solved and eval(result.phenotype, {"x": [1, 1, 1]}) == 1
    assert sgec.resume(file.parent / "out", generations=11).generations == 11
    assert sgec.experiment({"runs": 1, "problems": {"mine": {"parameters": file}}}, workers=1).runs[0]["solved"]


def test_a_users_class_runs_from_any_folder_in_workers_and_resumes(ponyge2, tmp_path):
    file = ponyge2(GRAMMAR_FILE="words.bnf", FITNESS_FUNCTION="count", TARGET=4, GENERATIONS=5, POPULATION_SIZE=100)
    result = command_json("run", "--parameters", file, "--out", "run", "--workers", 1, cwd=tmp_path / "seeds")
    assert result["fitness"] == 4 and result["phenotype"].count("b") >= 4
    assert sgec.resume(tmp_path / "seeds/run", generations=6, workers=None).fitness == 4


def test_a_class_sees_the_marks_and_the_shape_of_the_tree(ponyge2):
    result = sgec.run(parameters=ponyge2(GRAMMAR_FILE="blocks.bnf", FITNESS_FUNCTION="shape", GENERATIONS=1))
    assert result.phenotype in ("if x:{:a:}", "if x:{:b:}") and result.fitness == 332


def test_a_saved_genotype_seeds_the_population(ponyge2):
    seeding = {"TARGET_SEED_FOLDER": "start", "INITIALISATION": "seed_individuals", "POPULATION_SIZE": 10}
    result = sgec.run(parameters=ponyge2(GRAMMAR_FILE="words.bnf", FITNESS_FUNCTION="shape", GENERATIONS=0, **seeding))
    assert (result.phenotype, result.evaluations) == ("cc", 1)


def test_a_bad_line_is_named(ponyge2):
    file = ponyge2()
    file.write_text("GENERATIONS: 5\nPOPULATION_SIZE = 7\n")
    with pytest.raises(sgec.SettingsError, match="run.txt:2: expected NAME: VALUE"):
        sgec.run(parameters=file)


def test_sge3s_script_gives_the_evaluation_function(tmp_path, caplog):
    write(tmp_path, SGE3)
    with caplog.at_level(logging.WARNING, "sgec"):
        result = sgec.run(parameters=tmp_path / "parameters/mine.yml")
    assert (result.phenotype, result.representation, result.seed, result.settings["tournament"]) == ("ca", "dsge", 2, 4)
    assert "not used: RUN (7)." in caplog.text


def test_an_object_with_evaluate_is_a_fitness_function():
    class Longest:
        maximise = True

        def evaluate(self, ind):
            return min(len(ind.phenotype), 3), {}

    assert sgec.run(WORDS, fitness=Longest, seed=1, generations=1).fitness == 3


@pytest.mark.parametrize("preset", PRESETS)
def test_every_setting_of_a_preset_takes_effect(preset):
    result = sgec.run(WORDS, fitness=len, preset=preset, seed=1)
    assert {name: result.settings[name] for name in PRESETS[preset].settings} == PRESETS[preset].settings
