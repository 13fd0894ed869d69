"""A PonyGE2 project: the folders parameters, grammars, datasets, seeds and src."""

import ast
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sgec.errors import SettingsError
from sgec.files import read_text
from sgec.module import generate_module
from sgec.projects.fitness import Individual, inside
from sgec.projects.loading import ProjectFitness
from sgec.projects.translation import Translation
from sgec.representations import representation_named

# Those of its defaults that the preset does not hold.
_DEFAULTS = {
    "POPULATION_SIZE": 500,
    "GENERATIONS": 50,
    "FITNESS_FUNCTION": "supervised_learning.regression",
    "DATASET_TRAIN": "Vladislavleva4/Train.txt",
    "GRAMMAR_FILE": "supervised_learning/Vladislavleva4.bnf",
    "INIT_GENOME_LENGTH": 200,
    "WITHIN_USED": True,
    "CORES": None,
}
_PACKAGES = ("algorithm", "fitness", "operators", "representation", "scripts", "stats", "utilities")
_METRICS = {"mse": "mse", "rmse": "rmse", "mae": "mae", "f1_score": "f1"}
_TABLE_FUNCTIONS = {"regression": "rmse", "supervised_learning": "rmse", "classification": "f1_score"}
_MOST_BOOLEAN_INPUTS = 24


def translate(file: Path, scored: bool) -> Translation:
    """With `scored`, the user says how programs are scored."""
    project, root = Translation(file, read_parameters(file), _DEFAULTS), project_folder(file)
    grammar = root / "grammars" / str(project.value("GRAMMAR_FILE"))
    project.options |= {"preset": "ponyge2", "representation": "ge", "grammar": str(grammar), "dialect": "ponyge2"}
    _translate_search(project)
    _translate_operators(project)
    if seeds := _seeds(root, grammar, project.value("TARGET_SEED_FOLDER")):
        project.options["seeds"] = seeds
        project.fills_with_seeds = project.written.get("INITIALISATION") == "seed_individuals"
    if not scored:
        _translate_fitness(project, root, grammar)
    return project


def read_parameters(file: Path) -> dict[str, Any]:
    settings = {}
    for number, line in enumerate(read_text(file, SettingsError).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, colon, text = (part.strip() for part in line.partition(":"))
        if not colon or not name.isidentifier():
            raise SettingsError(f"{file}:{number}: expected NAME: VALUE, as in PonyGE2's parameters, not {line!r}.")
        try:
            settings[name] = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            settings[name] = text
    return settings


def project_folder(file: Path) -> Path:
    for folder in file.resolve().parents:
        if (folder / "grammars").is_dir():
            return folder
    raise SettingsError(
        f"{file}: a PonyGE2 project has a folder `grammars` beside its `parameters`, and this has none."
    )


def _translate_search(project: Translation) -> None:
    project.copy("POPULATION_SIZE", "population")
    project.copy("GENERATIONS", "generations")
    project.copy("TOURNAMENT_SIZE", "tournament")
    project.copy("RANDOM_SEED", "seed")
    population = project.options["population"]
    project.options["elites"] = min(max(1, round(population / 100)), population - 1)
    project.copy("ELITE_SIZE", "elites")
    project.choose("SELECTION", {"tournament": {}, "nsga2_selection": {}})
    searches = {"generational": "generational", "steady_state": "steady", "nsga2_replacement": "nsga2"}
    project.choose("REPLACEMENT", {theirs: {"search": ours} for theirs, ours in searches.items()})
    project.choose("SEARCH_LOOP", {"search_loop": {}})
    project.choose("STEP", {"step": {}})
    project.value("CACHE")  # sgec always has one
    project.value("LOOKUP_FITNESS")
    if project.value("MUTATE_DUPLICATES"):
        project.options["retries"] = 20


def _translate_operators(project: Translation) -> None:
    project.copy("CROSSOVER_PROBABILITY", "crossover")
    project.copy("MAX_INIT_TREE_DEPTH", "initial_depth", -1)
    project.copy("MAX_TREE_DEPTH", "max_depth", -1)
    project.copy("MAX_TREE_NODES", "max_steps")
    operators = [str(project.written.get(name)).rpartition(".")[2] for name in ("CROSSOVER", "MUTATION")]
    if operators == ["subtree", "subtree"]:
        weights = {name: value for name, value in representation_named("cfggp").paper.items() if type(value) is float}
        project.options |= {"representation": "cfggp", **weights, "mutation": 1.0}
        project.choose("CROSSOVER", {"subtree": {}})
        project.choose("MUTATION", {"subtree": {}})
        project.choose("INITIALISATION", {"PI_grow": {"initialisation": "pi-grow"}, "seed_individuals": {}})
        return
    project.copy("CODON_SIZE", "codon_size", 1)
    project.copy("MAX_WRAPS", "wraps")
    project.copy("MAX_GENOME_LENGTH", "max_codons")
    project.copy("MIN_INIT_TREE_DEPTH", "min_ramp_depth", -1)
    project.options["within"] = "used" if project.value("WITHIN_USED") else "all"
    project.choose("CROSSOVER", {"variable_onepoint": {"cut": "separate"}, "fixed_onepoint": {"cut": "same"}})
    project.choose("MUTATION", {"int_flip_per_codon": {}})
    project.copy("MUTATION_PROBABILITY", "mutation")
    random_codons = {"initialisation": "random", "codons": project.value("INIT_GENOME_LENGTH")}
    initialisations = {
        "PI_grow": {"initialisation": "pi-grow"},
        "rhh": {"initialisation": "sensible"},
        "uniform_genome": random_codons,
        "seed_individuals": {},
    }
    project.choose("INITIALISATION", initialisations)


def _seeds(root: Path, grammar: Path, folder: str | None) -> list[str]:
    """Return the phenotypes of a folder of saved individuals. A file may also hold a genotype or a phenotype alone."""
    seeds = []
    for path in sorted((root / "seeds" / folder).glob("*.txt")) if folder else ():
        lines = read_text(path, SettingsError).split("\n")
        if "Phenotype:" in lines:
            seeds.append(lines[lines.index("Phenotype:") + 1])
        elif "Genotype:" in lines:
            module = generate_module(grammar, representation="ge", dialect="ponyge2")
            codons = [int(codon) for codon in re.findall(r"\d+", lines[lines.index("Genotype:") + 1])]
            seeds.append(module.phenotype(codons, consumption="eager") or "")
        else:
            seeds.append("\n".join(lines).strip("\n"))
    return seeds


def _function_names(written: Any) -> list[str]:
    names = written if isinstance(written, list | tuple) else str(written).strip("[()]").split(",")
    return [name.strip() for name in names]


def _translate_fitness(project: Translation, root: Path, grammar: Path) -> None:
    names = _function_names(project.value("FITNESS_FUNCTION"))
    stock = names[0].removeprefix("supervised_learning.") if names[1:] in ([], ["minimise_nodes"]) else None
    metric = str(project.written.get("ERROR_METRIC") or _TABLE_FUNCTIONS.get(stock or "")).rpartition(".")[2]
    if stock in _TABLE_FUNCTIONS and metric in _METRICS:
        project.value("ERROR_METRIC")
        project.value("DATASET_DELIMITER")  # which sgec finds
        project.value("OPTIMIZE_CONSTANTS")  # c[i] is always fitted
        project.options |= {"metric": _METRICS[metric], **_datasets(project, root / "datasets", "data")}
        if metric == "f1_score":
            project.notes.append("the fitness is 1 - F1 of the positive class; PonyGE2 weights F1 over both classes.")
    elif stock == "boolean_problem" and (table := _truth_table(project.value("EXTRA_PARAMETERS"))):
        project.options |= {"data": table, "domain": "boolean"}
    elif stock == "progsys":
        frame = grammar.with_name(f"{grammar.stem}-Embed.txt")
        project.options |= {"frame": str(frame), **_datasets(project, root / "datasets/progsys", "examples")}
    else:
        _use_own_class(project, grammar)
        return
    project.notes.append(f"{names[0]} is scored natively, so edits to its file in src/fitness are not used.")


def _use_own_class(project: Translation, grammar: Path) -> None:
    """The class sees every setting. PonyGE2 lays out blocks only in a .pybnf file, and otherwise leaves the marks."""
    project.options["fitness"] = str(project.file.resolve())
    if not grammar.name.endswith("pybnf"):
        project.options["dialect"] = "ponyge2-text"
    for name in ("TARGET", "ERROR_METRIC", "DATASET_TRAIN", "DATASET_TEST", "DATASET_DELIMITER", "EXTRA_PARAMETERS"):
        project.value(name)
    if project.value("MULTICORE"):
        from sgec.codegen.toolchain import usable_cpus

        project.options["workers"] = project.value("CORES") or usable_cpus()


def _datasets(project: Translation, folder: Path, option: str) -> dict[str, str]:
    files = {option: project.value("DATASET_TRAIN"), "test": project.value("DATASET_TEST")}
    return {name: str(folder / file) for name, file in files.items() if file}


def _truth_table(extra: Any) -> tuple[Any, Any] | None:
    """Return the cases of EXTRA_PARAMETERS such as ["nparity", 5]. The first input is the most significant bit."""
    words = extra.split() if isinstance(extra, str) else list(extra or ())
    if len(words) != 2 or not str(words[1]).isdigit() or int(words[1]) > _MOST_BOOLEAN_INPUTS:
        return None
    count = int(words[1])
    cases = np.arange(2**count)
    x = (cases[:, None] >> np.arange(count)[::-1] & 1).astype(bool)
    address = count.bit_length() - 1
    if words[0] == "nparity":
        return x, x.sum(axis=1) % 2 == 1
    if words[0] == "multiplexer" and address + 2**address == count:
        return x, x[cases, address + (cases >> (count - address))]
    return None


class PonyGE2Fitness(ProjectFitness):
    """The class that a parameters file names, or the several of a multi-objective run."""

    def create(self) -> Any:
        settings = read_parameters(self.file)
        with inside(self.folder, _PACKAGES):
            if (self.folder / "algorithm/parameters.py").is_file():
                if isinstance(metric := settings.get("ERROR_METRIC"), str):
                    metrics = import_module("utilities.fitness.error_metric")
                    settings["ERROR_METRIC"] = getattr(metrics, metric.rpartition(".")[2])
                grammar = self.folder.parent / "grammars" / settings.get("GRAMMAR_FILE", _DEFAULTS["GRAMMAR_FILE"])
                seeds = _seeds(self.folder.parent, grammar, settings.get("TARGET_SEED_FOLDER"))
                settings["SEED_INDIVIDUALS"] = [Individual(seed) for seed in seeds]
                import_module("algorithm.parameters").params.update(settings)
            names = _function_names(settings.get("FITNESS_FUNCTION", _DEFAULTS["FITNESS_FUNCTION"]))
            classes = [getattr(import_module(f"fitness.{name}"), name.rpartition(".")[2]) for name in names]
            if len(classes) == 1:
                return classes[0]()
            return import_module("fitness.base_ff_classes.moo_ff").moo_ff(classes)

    def score(self, instance: Any, phenotype: str) -> Any:
        with np.errstate(all="raise"):  # its classes give such programs the worst fitness
            result = super().score(instance, phenotype)
        objectives = getattr(instance, "fitness_functions", None)
        if not objectives or not isinstance(result, list):
            return result
        # sgec has one direction for all objectives: the first one's.
        first = objectives[0].maximise
        return [value if each.maximise == first else -value for each, value in zip(objectives, result, strict=True)]
