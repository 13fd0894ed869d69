"""A fitness function that is named as FILE.py:FUNCTION."""

import linecache
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from sgec.domains.base import digest
from sgec.errors import FitnessError, SettingsError, suggestion
from sgec.files import read_text


@dataclass(frozen=True)
class ScriptFunction:
    """Carries the file's text, so that a process without the file can run it."""

    path: str
    name: str
    text: str

    @classmethod
    def read(cls, reference: str) -> "ScriptFunction":
        path, colon, name = str(reference).rpartition(":")
        if not colon or not name.isidentifier():
            raise SettingsError(f"Name the fitness function as FILE.py:FUNCTION, not as {reference!r}.")
        function = cls(str(Path(path).absolute()), name, read_text(path, SettingsError))
        _load(function)
        return function

    @property
    def identity(self) -> str:
        return digest(self.name, self.text)

    def __call__(self, phenotype: Any) -> Any:
        return _load(self)(phenotype)


@cache
def _load(script: ScriptFunction) -> Callable[[Any], Any]:
    """Run the file as a module. As for a script, it can import its neighbours."""
    module = ModuleType(f"sgec_fitness_{script.identity[:12]}")
    module.__file__ = script.path
    sys.modules[module.__name__] = module
    if (folder := str(Path(script.path).parent)) not in sys.path:
        sys.path.append(folder)
    linecache.cache[script.path] = len(script.text), None, script.text.splitlines(True), script.path
    try:
        exec(compile(script.text, script.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise FitnessError(f"Loading {script.path} raised {type(error).__name__}: {error}") from error
    if not callable(function := getattr(module, script.name, None)):
        known = [name for name, value in vars(module).items() if callable(value)]
        raise SettingsError(f"{script.path} has no function {script.name!r}.{suggestion(script.name, known, '{!r}')}")
    return function
