"""A user's C file, read and checked, as files that a build can include."""

import logging
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sgec.codegen.build import write_files
from sgec.codegen.render import c_string, render
from sgec.codegen.toolchain import toolchain
from sgec.domains.base import digest
from sgec.domains.c.outline import Outline, outline_of
from sgec.errors import BuildError, SettingsError, listing
from sgec.files import FilePath, read_text

Files = tuple[tuple[str, str], ...]  # names and texts

UNIT = "own/unit.c"
SETTINGS = (
    *("STEP_LIMIT", "PASS_LIMIT", "CASE_COUNT", "OBJECTIVE_COUNT", "FITNESS_GOAL"),
    *("TEST_CASE_COUNT", "HOPELESS_MEAN", "PROGRAM_MEMORY"),
)
_PREFIX = "sgec_own_"
_MOST_FILES = 200
# Comments and strings are matched so that what is inside them is not.
_INCLUDE = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
    r"""|\#[ \t]*include[ \t]*(?P<header><[^>\n]+>|"[^"\n]+")"""
)

log = logging.getLogger("sgec")


@dataclass(frozen=True, eq=False)
class CFile:
    """Carries the text of the file and of the headers beside it, so that a machine without them can build it."""

    name: str
    identity: str  # changes with the text, and not with the place
    files: Files
    outline: Outline
    settings: dict[str, str]  # those that it defines, each with its value if it is a macro

    def unit(self, template: str, **context: object) -> Files:
        """Return a translation unit of the file and a template's code, and then what it includes."""
        return ((UNIT, render(template, identity=self.identity, **context)), *self.files)

    def refuse(self, message: str) -> SettingsError:
        return SettingsError(f"{self.name}: {message}")

    def sharing(self) -> str:
        """Say why calls cannot overlap, or return ""."""
        if not (shared := list(dict.fromkeys(self.outline.shared))):
            return ""
        return (
            f"{self.name} keeps state between calls ({listing(shared, 4)}), so one thread at a time will run it. "
            "To use every core, keep what changes in the state and make the rest const."
        )


def read_c_file(path: FilePath) -> CFile:
    """Read a file, find what it defines, and have the compiler check it."""
    if not isinstance(path, str | os.PathLike):
        raise SettingsError(f"A domain in C is the path of a file, not {type(path).__name__}.")
    return _checked(os.fspath(path), *_gather(path))


def _gather(path: FilePath) -> tuple[Files, str]:
    """Return the file and its neighbours under names of sgec's, and their identity. No line moves."""
    numbers, texts = {os.path.realpath(path): 0}, []
    files: dict[str, str] = {}
    for place in (pending := [os.fspath(path)]):
        texts.append(text := read_text(place, SettingsError))
        where = c_string(os.fsencode(os.path.abspath(place)))
        pieces, done, line = [f"#line 1 {where}\n"], 0, 1
        for found in (found for found in _INCLUDE.finditer(text) if found["header"]):
            header, line = found["header"], line + text.count("\n", done, found.start())
            beside = os.path.join(os.path.dirname(place), header[1:-1])
            if header[0] == '"' and os.path.isfile(beside):
                if os.path.realpath(beside) not in numbers:
                    numbers[os.path.realpath(beside)] = len(pending)
                    pending.append(beside)
                name = f"own/file{numbers[os.path.realpath(beside)]}.h"
            else:
                name = f"own/library{len(files)}.h"
                files[name] = (
                    f'#include "own/leave.h"\n#line {line} {where}\n#include {header}\n#include "own/enter.h"\n'
                )
            pieces += [text[done : found.start()], f'#include "{name}"']
            done = found.end()
        files[f"own/file{len(texts) - 1}.h"] = "".join([*pieces, text[done:], "\n\n"])
        if len(pending) > _MOST_FILES:
            raise SettingsError(f"{os.fspath(path)} includes more than {_MOST_FILES} files of its own.")
    return tuple(files.items()), digest(texts)


@lru_cache(maxsize=32)
def _checked(name: str, files: Files, identity: str) -> CFile:
    probes = "".join(f"sgec_probe {word}\n" for word in ("__clang__", *SETTINGS))
    marked = {UNIT: f'#include "own/file0.h"\n{probes}', "own/leave.h": "sgec_leave\n", "own/enter.h": "sgec_enter\n"}
    expanded = _compile(name, dict(files) | marked, "-E", "-P", "-w")
    parts = re.split(r"(?s)\bsgec_leave\b(.*?)\bsgec_enter\b", re.sub(r"(?m)^#.*", "", expanded))
    own, libraries = "".join(parts[::2]), "".join(parts[1::2])
    text, clang, *values = map(str.strip, own.rsplit("sgec_probe", 1 + len(SETTINGS)))
    outline = outline_of(text, libraries)
    settings = {
        word: value for word, value in zip(SETTINGS, values, strict=True) if value != word or word in outline.words
    }

    names = [word for word in dict.fromkeys([*outline.functions, *outline.variables]) if word != "main"]
    files += tuple(
        (f"own/{side}.h", render(f"domains/c/{side}.h.j2", names=names, prefix=_PREFIX)) for side in ("enter", "leave")
    )
    file = CFile(name, identity, files, outline, settings)
    plainly = "-ftrack-macro-expansion=0" if clang == "__clang__" else "-fmacro-backtrace-limit=1"
    _compile(name, dict(file.unit("domains/c/unit.c.j2")), "-S", "-O0", plainly)
    return file


def _compile(name: str, files: dict[str, str], *flags: str) -> str:
    """Run the compiler on the unit and return its output. Its messages name only the user's own files."""
    command = [word for word in toolchain().command if word != "-shared"]
    with tempfile.TemporaryDirectory(prefix="sgec-") as folder:
        write_files(files, Path(folder))
        done = subprocess.run(
            [*command, *flags, "-I.", UNIT], cwd=folder, capture_output=True, text=True, errors="replace"
        )
    ours = r"^(?:In file included| +) from .*\n|^(?:\./)?own/\S+ note: .*\n(?:[ #].*\n)*"
    report = "\n".join(re.sub(ours, "", done.stderr, flags=re.MULTILINE).replace(_PREFIX, "").splitlines()[:40])
    report = re.sub(rf"(?m)^{UNIT}:[\d:]*", lambda _: f"{name}, at its end:", report)  # an open bracket
    if done.returncode:
        raise BuildError(f"{name} does not compile.\n{report}")
    if report:
        log.warning("%s", report)
    return done.stdout
