"""C source to a loaded cffi extension, through a cache that processes can share."""

import hashlib
import importlib.util
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from sgec.codegen.render import read_template
from sgec.codegen.toolchain import Toolchain, cache_folder, python_headers, toolchain
from sgec.errors import BuildError

MOST_CACHE_BYTES = 256 * 2**20
_IN_USE_SECONDS = 600  # a build this recent may be about to be loaded

_INCLUDE = re.compile(r'^#\s*include "(\w+/[\w/]+\.h)"', re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """The C of one extension."""

    kind: str  # such as "engine", "mapper" or "evaluator": names the files
    code: str  # C, which includes fixed headers by their path in the templates folder
    declarations: str  # what Python may call, for cffi
    flags: tuple[str, ...] = ()  # more compiler flags and libraries
    files: tuple[tuple[str, str], ...] = ()  # (name, text) of more files that the code includes

    def all_files(self) -> dict[str, str]:
        """Return the code and everything that it includes, by relative path."""
        found = {f"{self.kind}.c": self.code, **dict(self.files)}
        pending = _INCLUDE.findall(self.code)
        while pending:
            if (name := pending.pop()) not in found:
                found[name] = read_template(name)
                pending += _INCLUDE.findall(found[name])
        return found


@dataclass(frozen=True, eq=False)
class Extension:
    ffi: Any
    lib: Any
    path: Path


_loaded: dict[tuple[Source, Toolchain], Extension] = {}


def declarations_in(*headers: str) -> str:
    """Return headers that hold only declarations, without the preprocessor lines that cffi cannot read."""
    return re.sub(r"^#.*", "", "\n".join(map(read_template, headers)), flags=re.MULTILINE)


def load(source: Source) -> Extension:
    """Return the source's extension, building it unless the cache has it."""
    tools = toolchain()
    if (source, tools) not in _loaded:
        name, path = _locate(source, tools)
        if not _is_built(path):
            _build(source, tools)
        with suppress(OSError):  # a cache may be read-only
            os.utime(_checksum_file(path))  # which tells when it was last used
        _loaded.setdefault((source, tools), _import(name, path))
    return _loaded[source, tools]


def build_together(sources: Iterable[Source]) -> None:
    """Build the sources that the cache lacks, side by side."""
    tools = toolchain()
    missing = [s for s in sources if (s, tools) not in _loaded and not _is_built(_locate(s, tools)[1])]
    if missing:
        with ThreadPoolExecutor(len(missing)) as pool:
            list(pool.map(_build, missing, [tools] * len(missing)))


def write_files(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _locate(source: Source, tools: Toolchain) -> tuple[str, Path]:
    import _cffi_backend

    facts = (sorted(source.all_files().items()), source.declarations, source.flags, tools, _cffi_backend.__version__)
    name = f"{source.kind}_{hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]}"
    return name, cache_folder() / (name + EXTENSION_SUFFIXES[0])


def _is_built(path: Path) -> bool:
    """Whether the cache has the whole file. Loading one that is cut short would crash the interpreter."""
    try:
        return _checksum_file(path).read_bytes() == _checksum(path)
    except OSError:
        return False


def _checksum(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()


def _checksum_file(path: Path) -> Path:
    return path.with_name(path.name + ".sha256")


def _build(source: Source, tools: Toolchain) -> None:
    import tempfile

    from filelock import FileLock

    name, path = _locate(source, tools)
    try:
        with FileLock(path.parent / f"{name}.lock"):
            if _is_built(path):
                return
            for leftover in path.parent.glob(f"{name}-*"):  # from a build that failed or was killed
                shutil.rmtree(leftover, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=path.parent))
            built = _compile(source, tools, name, folder)
            _checksum_file(path).write_bytes(_checksum(built))
            built.replace(path)
            shutil.rmtree(folder)
        _trim_cache(path.parent)
    except OSError as error:
        raise BuildError(f"Cannot build in {path.parent}: {error.strerror}. SGEC_CACHE names another folder.") from None


def _trim_cache(folder: Path) -> None:
    """Remove the builds that were used longest ago, until the rest fit. A process that has loaded one keeps it."""
    builds = []
    for checksum in folder.glob("*.sha256"):
        with suppress(OSError):  # another process may be trimming too
            builds.append((checksum.stat().st_mtime, checksum.with_suffix("").stat().st_size, checksum))
    total = 0
    for last_used, size, checksum in sorted(builds, reverse=True):
        total += size
        if total > MOST_CACHE_BYTES and last_used < time.time() - _IN_USE_SECONDS:
            for path in (checksum, checksum.with_suffix(""), folder / f"{checksum.name.partition('.')[0]}.lock"):
                with suppress(OSError):
                    path.unlink()


def _compile(source: Source, tools: Toolchain, name: str, folder: Path) -> Path:
    """Have cffi write the binding, then run the compiler here: `ffi.compile` would change the working directory."""
    import cffi

    write_files(source.all_files(), folder)
    builder = cffi.FFI()
    builder.cdef(source.declarations)
    builder.set_source(name, f'#include "{source.kind}.c"', compiler_verbose=False)
    builder.emit_c_code(str(folder / "binding.c"))
    includes = ["-I.", "-isystem", python_headers()]
    command = [*tools.command, *includes, "binding.c", "-o", "built", *source.flags, *tools.linking, "-lm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        report = "\n".join(done.stderr.splitlines()[:40])
        raise BuildError(f"The C compiler failed; the source is kept in {folder}.\n{report}")
    return folder / "built"


def _import(name: str, path: Path) -> Extension:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    try:
        module = importlib.util.module_from_spec(spec)
    except ImportError as error:
        raise BuildError(f"Cannot load {path}: {error}.") from None
    return Extension(module.ffi, module.lib, path)
