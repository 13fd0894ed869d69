"""An sge3 project: a YAML file of parameters, and a script that passes its evaluation function to sge3."""

import runpy
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from sgec.errors import SettingsError, listing
from sgec.files import FilePath, read_text
from sgec.projects.fitness import inside
from sgec.projects.loading import ProjectFitness
from sgec.projects.translation import Translation

_DEFAULTS = {
    "GENERATIONS": 10,
    "GRAMMAR": "grammars/regression.pybnf",
    "MIN_TREE_DEPTH": 6,
    "MAX_TREE_DEPTH": 17,
}
# sge3 counts depth from 0, and only below its limit turns to the shortest productions.
_DEPTH_OFFSET = 2
_BUNDLED = {"Parity5": "parity5", "Multiplexer_11": "mux11"}


def is_its_file(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".yml", ".yaml")


def translate(file: Path, script: FilePath | None, scored: bool) -> Translation:
    """With `scored`, the user says how programs are scored."""
    project = Translation(file, _read_parameters(file), _DEFAULTS)
    grammar = str(project.value("GRAMMAR"))
    root = next((folder for folder in file.resolve().parents if (folder / grammar).is_file()), None)
    if root is None:
        raise SettingsError(f"{file}: no folder above it has the grammar {grammar}.")
    project.options |= {"preset": "sge3", "representation": "dsge", "grammar": str(root / grammar), "dialect": "sge3"}
    project.copy("POPSIZE", "population")
    project.copy("GENERATIONS", "generations")
    project.copy("ELITISM", "elites")
    project.copy("SEED", "seed")
    project.copy("PROB_CROSSOVER", "crossover")
    project.copy("PROB_MUTATION", "mutation")
    project.copy("TSIZE", "tournament")
    project.copy("MIN_TREE_DEPTH", "initial_depth", _DEPTH_OFFSET)
    project.copy("MAX_TREE_DEPTH", "max_depth", _DEPTH_OFFSET)
    if "population" not in project.options:
        project.notes.append(
            "it gives no POPSIZE, and sge3's default of 10 would all be elites: the population is 100."
        )
    if not scored:
        _translate_fitness(project, Sge3Fitness(Path(script).resolve() if script else _script_for(file, root), root))
    return project


def project_folder(script: Path) -> Path:
    """sge3 is started in the folder that has `grammars`."""
    return next((folder for folder in script.parents if (folder / "grammars").is_dir()), script.parent)


def _read_parameters(file: Path) -> dict[str, Any]:
    import yaml

    try:
        settings = yaml.safe_load(read_text(file, SettingsError))
    except yaml.YAMLError as error:
        raise SettingsError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise SettingsError(f"{file}: expected lines of NAME: VALUE, as in sge3's parameters.")
    return settings


def _script_for(file: Path, root: Path) -> Path:
    scripts = sorted([*root.glob("*.py"), *root.glob("*/*.py")])
    found = [path for path in scripts if file.name.encode() in path.read_bytes()]
    if len(found) != 1:
        which = f"Several use it: {listing([str(path) for path in found])}" if found else "None names it"
        raise SettingsError(f"{file}: say which script has the evaluation function, with --fitness FILE.py. {which}.")
    return found[0]


def _translate_fitness(project: Translation, fitness: "Sge3Fitness") -> None:
    instance = fitness.instance
    name, attributes = type(instance).__name__, getattr(instance, "__dict__", {})
    if name in _BUNDLED:
        project.bundled = _BUNDLED[name]
    elif name == "AntSimulator" and {"max_moves", "total_pieces"} <= attributes.keys():
        trail = "santafe_trail.txt" if instance.total_pieces == 89 else "losaltos.txt"
        project.options |= {"trail": str(fitness.folder / "resources" / trail), "steps": instance.max_moves}
    elif name == "SymbolicRegression" and (rows := attributes.get("_SymbolicRegression__train_set")):
        table = np.array(rows, float)
        project.options |= {"data": (table[:, :-1], table[:, -1]), "metric": "rrse", "domain": "regression"}
    else:
        project.options["fitness"] = str(fitness.file)
        return
    project.notes.append(f"{name} is scored natively, so edits to its methods are not used.")


class _Started(BaseException):
    """The script has asked sge3 to start."""


class Sge3Fitness(ProjectFitness):
    """The object that a script passes to `sge.evolutionary_algorithm`."""

    def create(self) -> Any:
        def start(evaluation_function: Any = None, parameters_file: Any = None) -> NoReturn:
            raise _Started(evaluation_function)

        with inside(self.folder, ("sge",)):
            for name in ("sge", "sge.engine"):
                sys.modules[name] = ModuleType(name)
                vars(sys.modules[name]).update(evolutionary_algorithm=start, __path__=[str(self.folder / "sge")])
            vars(sys.modules["sge"])["engine"] = sys.modules["sge.engine"]
            try:
                runpy.run_path(str(self.file), run_name="__main__")
            except _Started as started:
                return started.args[0]
        raise SettingsError(
            f"{self.file} does not call sge.evolutionary_algorithm. Name a function as FILE.py:FUNCTION."
        )
