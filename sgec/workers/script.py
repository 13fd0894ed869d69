"""A fitness function that is named as FILE.py:FUNCTION."""

import ast
import hashlib
import linecache
import secrets
import site
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from sgec.errors import FitnessError, SettingsError, suggestion
from sgec.files import read_text
from sgec.workers.calls import Loaded

_loading = threading.RLock()


@dataclass(frozen=True)
class Script(Loaded):
    """Carries the text of the file, and of the modules beside it that it imports, to machines that lack them."""

    path: str
    name: str
    text: str
    neighbours: tuple[tuple[str, bytes], ...]  # by path from the script's folder
    # Each reading runs the file anew, since the data that it loads may have changed.
    reading: str = field(default_factory=partial(secrets.token_hex, 6))

    @classmethod
    def read(cls, reference: str) -> "Script":
        path, colon, name = str(reference).rpartition(":")
        if not colon or not name.isidentifier():
            raise SettingsError(f"Name the function as FILE.py:FUNCTION, not as {reference!r}.")
        file, text = Path(path).absolute(), read_text(path, SettingsError)
        script = cls(str(file), name, text, _neighbours(file.parent, text))
        script.load()
        return script

    @property
    def identity(self) -> str:
        return hashlib.sha256(ascii((self.name, self.text, self.neighbours)).encode()).hexdigest()

    def load(self) -> Callable[[Any], Any]:
        with _loading:
            return _load(self)

    def __call__(self, phenotype: Any) -> Any:
        return self.load()(phenotype)


def _neighbours(folder: Path, text: str) -> tuple[tuple[str, bytes], ...]:
    found: dict[str, bytes] = {}
    pending, seen = set(_imports(text)), {"sgec"}
    while pending := pending - seen:
        seen.add(name := pending.pop())
        package = (folder / name / "__init__.py").is_file()
        for file in (folder / name).rglob("*.py") if package else [folder / f"{name}.py"]:
            with suppress(OSError):
                found[file.relative_to(folder).as_posix()] = source = file.read_bytes()
                pending.update(_imports(source))
    return tuple(sorted(found.items()))


def _imports(source: str | bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # running the file reports it
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


@dataclass(frozen=True)
class _NeighbourImporter:
    """Imports a script's neighbours from its own copies of them."""

    folder: Path
    sources: dict[str, bytes]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self.sources:
                spec = ModuleSpec(name, self, origin=file)  # type: ignore[arg-type]
                if file != f"{stem}.py":
                    spec.submodule_search_locations = [str(self.folder / stem)]
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        file = module.__spec__.origin
        _run(module, str(self.folder / file), decode_source(self.sources[file]))


def _install_neighbours(script: Script) -> None:
    """Have the script import the neighbours as they were read, whatever this process has imported before."""
    folder = Path(script.path).parent
    top_names = {file: Path(file).parts[0].removesuffix(".py") for file, _ in script.neighbours}
    own = {name for name in top_names.values() if not _is_installed(name)}
    for name in [name for name in sys.modules if name.partition(".")[0] in own]:
        del sys.modules[name]
    sources = {file: source for file, source in script.neighbours if top_names[file] in own}
    others = [finder for finder in sys.meta_path if not isinstance(finder, _NeighbourImporter)]
    sys.meta_path[:] = [_NeighbourImporter(folder, sources), *others]
    if str(folder) not in sys.path:  # for imports that the text does not show
        sys.path.append(str(folder))


def _is_installed(name: str) -> bool:
    """A file beside a script does not replace a module that sgec itself may be using."""
    spec = PathFinder.find_spec(name, [*site.getsitepackages(), site.getusersitepackages()])
    return name in sys.stdlib_module_names or (spec is not None and spec.origin is not None)


def _run(module: ModuleType, path: str, text: str) -> None:
    module.__file__ = path
    linecache.cache[path] = len(text), None, text.splitlines(True), path
    exec(compile(text, path, "exec"), vars(module))


@lru_cache(maxsize=256)
def _load(script: Script) -> Callable[[Any], Any]:
    """Run the file as a module."""
    module = ModuleType(f"sgec_fitness_{script.identity[:12]}")
    sys.modules[module.__name__] = module
    _install_neighbours(script)
    arguments, sys.argv = sys.argv, [script.path]  # a script that parses its command line must not see sgec's
    try:
        _run(module, script.path, script.text)
    except (Exception, SystemExit) as error:
        raise FitnessError(f"Loading {script.path} raised {type(error).__name__}: {error}") from error
    finally:
        sys.argv = arguments
    if not callable(function := getattr(module, script.name, None)):
        known = [name for name, value in vars(module).items() if callable(value)]
        raise SettingsError(f"{script.path} has no function {script.name!r}.{suggestion(script.name, known, '{!r}')}")
    return function
