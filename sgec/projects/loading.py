"""A project's own fitness class, loaded where it is needed."""

import hashlib
import secrets
from abc import abstractmethod
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from sgec.errors import FitnessError, SgecError
from sgec.grammar.model import Grammar
from sgec.projects.fitness import evaluate
from sgec.workers.calls import Loaded
from sgec.workers.script import Script


@dataclass(frozen=True)
class ProjectFitness(Loaded):
    """Workers need the project at the same path."""

    file: Path  # that names the class
    folder: Path  # in which the tool is started
    grammar: Grammar | None = None
    held_out: bool = False  # score on PonyGE2's test data
    reading: str = field(default_factory=partial(secrets.token_hex, 6))  # each run loads the class anew

    @abstractmethod
    def create(self) -> Any:
        """Return the object that has `evaluate`."""

    @property
    def instance(self) -> Any:
        return _instance(self)

    @property
    def identity(self) -> str:
        return hashlib.sha256(self.file.read_bytes()).hexdigest()

    def load(self) -> Callable[[str], Any]:
        return partial(self.score, self.instance)

    def score(self, instance: Any, phenotype: str) -> Any:
        with chdir(self.folder):
            return evaluate(instance, phenotype, self.grammar, **({"dist": "test"} if self.held_out else {}))

    def __call__(self, phenotype: str) -> Any:
        return self.score(self.instance, phenotype)


@lru_cache(maxsize=32)
def _instance(fitness: ProjectFitness) -> Any:
    try:
        return fitness.create()
    except SgecError:
        raise
    except (Exception, SystemExit) as error:
        message = f"Loading the fitness function of {fitness.file} raised {type(error).__name__}: {error}"
        raise FitnessError(message) from error


@dataclass(frozen=True, kw_only=True)
class ScriptClass(ProjectFitness):
    """A class that is named as FILE.py:CLASS."""

    script: Script

    def create(self) -> Any:
        return self.script.load()()  # type: ignore[call-arg]
