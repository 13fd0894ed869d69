"""The C compiler, its flags, and the machine that it builds for."""

import os
import platform
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from sgec.errors import BuildError

# Fused multiply-adds would make a result differ from numpy's, so code asks for them where it wants them.
_FLAGS = (
    "-std=gnu11",
    "-O2",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fPIC",
    "-shared",
    "-pthread",
    "-Wall",
    "-Wextra",
)

_INSTALL = (
    "Install one with `sudo apt install gcc python3-dev` (Debian, Ubuntu), `sudo dnf install gcc python3-devel` "
    "(Fedora) or `xcode-select --install` (macOS), or name one in the CC environment variable. On Windows, use WSL."
)


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]  # the compiler and its flags
    identity: str  # changes with the compiler, the CPU and the Python ABI


def cache_folder() -> Path:
    """Return the folder of built modules, creating it if need be."""
    folder = Path(os.environ.get("SGEC_CACHE") or platformdirs.user_cache_dir("sgec")).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BuildError(f"Cannot use {folder} for builds: {error.strerror}. Set SGEC_CACHE to a folder.") from None
    return folder


def toolchain() -> Toolchain:
    """Return the toolchain that CC, SGEC_ARCH and SGEC_CFLAGS ask for."""
    setting = os.environ.get
    return _toolchain(setting("CC", ""), setting("SGEC_ARCH", "native"), setting("SGEC_CFLAGS", ""), setting("PATH"))


def python_headers() -> str:
    folder = sysconfig.get_paths()["include"]
    if not Path(folder, "Python.h").exists():
        raise BuildError(f"Python's C headers are not in {folder}. Install the python3-dev or python3-devel package.")
    return folder


@cache
def _toolchain(named: str, arch: str, extra: str, path: str | None) -> Toolchain:
    candidates = [shlex.split(named)] if named.strip() else [["cc"], ["gcc"], ["clang"]]
    for name, *arguments in candidates:
        if found := shutil.which(name, path=path):
            program = Path(found).absolute()
            status = program.stat()
            facts = (program.resolve(), status.st_size, status.st_mtime_ns, _cpu(), sysconfig.get_config_var("SOABI"))
            flags = (*_FLAGS, *_machine_flags(arch), *shlex.split(extra))
            return Toolchain((str(program), *arguments, *flags), repr(facts))
    raise BuildError(f"sgec needs a C compiler, and {' or '.join(c[0] for c in candidates)} was not found. {_INSTALL}")


def _machine_flags(arch: str) -> list[str]:
    flags = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    if arch == "portable":
        return [*flags, "-DSGEC_PORTABLE"]
    return [*flags, f"-march={arch}" if platform.machine() == "x86_64" else f"-mcpu={arch}"]


def _cpu() -> str:
    """Describe the instruction set, so that a build is never run on a CPU that lacks part of it."""
    try:
        with open("/proc/cpuinfo") as file:
            first = file.read(8192).split("\n\n")[0]
    except OSError:
        return platform.machine() + platform.node()
    return "\n".join(re.findall(r"^(?:flags|Features|isa|model name|CPU part)\b.*", first, re.MULTILINE))


def usable_cpus() -> int:
    """Return the CPUs that this process may use, within its affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()
