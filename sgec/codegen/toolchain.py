"""The C compiler, its flags, and the machine that it builds for."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from sgec.errors import BuildError

# Fused multiply-adds would make a result differ from numpy's, so code asks for them where it wants them.
FLAGS = ("-std=gnu11", "-O2", "-ffp-contract=off", "-fno-math-errno", "-fPIC", "-pthread", "-Wall", "-Wextra")

_INSTALL_COMPILER = (
    "Install one with `pip install ziglang`, `sudo apt install gcc` (Debian, Ubuntu), `sudo dnf install gcc` (Fedora) "
    "or `xcode-select --install` (macOS), or name one in the CC environment variable."
)


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]  # the compiler and its flags
    linking: tuple[str, ...]  # more flags, that make an extension of what it compiles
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
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise BuildError(
            f"Python's C headers are not in {folder}. Install them with `sudo apt install python{version}-dev` "
            f"(Debian, Ubuntu) or `sudo dnf install python{version}-devel` (Fedora)."
        )
    return folder


@cache
def _toolchain(named: str, arch: str, extra: str, path: str | None) -> Toolchain:
    name, *arguments = _find_compiler(named, path)
    program = Path(name).absolute()
    status = program.stat()
    facts = (program.resolve(), status.st_size, status.st_mtime_ns, _cpu(), sysconfig.get_config_var("SOABI"))
    is_zig = program.stem == "zig" or "ziglang" in arguments
    flags = [*FLAGS, *_machine_flags(arch, is_zig), *shlex.split(extra)]
    if is_zig:
        flags.append("-Wno-unused-command-line-argument")  # it warns of a -c that it adds itself
    return Toolchain((str(program), *arguments, *flags), _linking_flags(), repr(facts))


def _linking_flags() -> tuple[str, ...]:
    if sys.platform == "darwin":
        return "-shared", "-undefined", "dynamic_lookup"
    if sys.platform == "win32":
        libraries = ("python3", f"python{sys.version_info.major}{sys.version_info.minor}")
        return "-shared", f"-L{Path(sys.base_prefix, 'libs')}", *(f"-l{name}" for name in libraries)
    return ("-shared",)


def _find_compiler(named: str, path: str | None) -> list[str]:
    """Return the compiler that CC names, or else the system's, or else that of the ziglang package."""
    candidates = [["cc"], ["gcc"], ["clang"]]
    if named.strip():
        candidates = [shlex.split(named.replace(os.sep, "/"))]
    elif sys.platform == "win32":  # where a compiler on the path may be for another C library
        candidates = [["zig", "cc"]]
    for name, *arguments in candidates:
        if found := shutil.which(name, path=path):
            return [found, *arguments]
    if not named.strip() and (ziglang := find_spec("ziglang")) and ziglang.origin:
        return [str(Path(ziglang.origin).with_name("zig.exe" if sys.platform == "win32" else "zig")), "cc"]
    names = " or ".join(candidate[0] for candidate in candidates)
    raise BuildError(f"sgec needs a C compiler, and {names} was not found. {_INSTALL_COMPILER}")


def _machine_flags(arch: str, is_zig: bool) -> list[str]:
    if arch == "portable":
        return ["-DSGEC_PORTABLE", "-mcpu=baseline"] if is_zig else ["-DSGEC_PORTABLE"]
    if is_zig:  # which writes x86_64_v3
        return [f"-mcpu={arch.replace('-', '_')}"]
    # On Arm, -march takes an architecture such as armv8.2-a, and -mcpu a processor.
    takes_march = platform.machine() == "x86_64" or arch.startswith("armv")
    return [f"-march={arch}" if takes_march else f"-mcpu={arch}"]


def _cpu() -> str:
    """Describe the instruction set, so that a build is never run on a CPU that lacks part of it."""
    if sys.platform == "darwin":
        return subprocess.check_output(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    try:
        with open("/proc/cpuinfo") as file:
            first = file.read(8192).split("\n\n")[0]
    except OSError:
        return platform.machine() + platform.processor()
    return "\n".join(re.findall(r"^(?:flags|Features|isa|model name|CPU part)\b.*", first, re.MULTILINE))


def usable_cpus() -> int:
    """Return the CPUs that this process may use, within its affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()
