"""Every template compiles without a warning for processors and systems that this machine may not be."""

import platform
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import sgec
from sgec.codegen.build import write_files
from sgec.codegen.engine import engine_source
from sgec.codegen.toolchain import FLAGS
from sgec.codegen.watchdog import watchdog_source
from sgec.dynamics.integrator import integrator_source
from sgec.experiments.tree_distance import distance_source
from sgec.module import generate_module
from sgec.representations import REPRESENTATIONS
from sgec.runs import prepare

TEMPLATES = Path(sgec.__file__).parent.parent / "templates"
TABLE = Path(__file__).parent / "stored" / "table.csv"
PROBLEMS = [
    ("ant", {}),
    ("mux6", {}),
    ("lawnmower", {}),
    ("majority", {}),
    ("initials", {}),
    ("cartpole", {}),
    ("bin-packing", {}),
    ("predator-prey", {}),
    ("pagie", {}),
    ("pagie.bnf", {"fitness": len}),
    (None, {"data": TABLE}),
    ("<e> ::= c*x[0] > <e> | tanh(x[0])", {"data": ([[1], [2], [3], [4]], [0, 0, 1, 1]), "dtype": "float32"}),
]


@cache
def sources():
    jobs = [prepare(name, **options) for name, options in PROBLEMS]
    evaluators = [job.problem.source(job.module.grammar) for job in jobs]
    mappers = [generate_module("ant", representation=name).source for name in REPRESENTATIONS]
    reals = "<e> ::= <e>+<e> | <real>\n<real> ::= GE_REAL:0..1"
    mappers += [generate_module(reals, representation=name).source for name in ("dsge", "ge")]
    return list(
        dict.fromkeys(
            [engine_source(), watchdog_source(), distance_source(), integrator_source(), *mappers, *evaluators]
        )
    )


def compile_all(command, folder):
    for source in sources():
        write_files(source.all_files(), folder)
        # What Python calls is used, as it is by cffi's binding. Otherwise the compiler would drop it unread.
        declared = re.sub(r'/\*.*?\*/|extern "Python"[^;]*;', "", source.declarations, flags=re.DOTALL)
        text = "".join(source.all_files().values())
        called = [name for name in re.findall(r"(?m)^ *(?!typedef)\w[\w *]*?(\w+)\(", declared) if f"{name}(" in text]
        defined = [name for name in called if re.search(rf"\b{name}\([^;{{]*\) {{", text)]
        (folder / "all.c").write_text(f'#include "{source.kind}.c"\nvoid *used[] = {{{", ".join(defined)}}};\n')
        units = ["all.c", *(flag for flag in source.flags if flag.endswith(".c"))]
        flags = [flag for flag in source.flags if not flag.endswith(".c") and not flag.startswith("-l")]
        for unit in units:
            line = [*command, *flags, "-Werror", "-I.", "-c", unit, "-o", "unit.o"]
            done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr[:3000]


def test_the_sources_include_every_header():
    included = {name for source in sources() for name in source.all_files()}
    headers = {path.relative_to(TEMPLATES).as_posix() for path in TEMPLATES.rglob("*.h")}
    assert headers - included == set()


@pytest.mark.parametrize("target", ["x86-64-v2", "x86-64-v3", "x86-64-v4", "icelake-server"])
def test_gcc_for_each_level_of_x86_64(target, tmp_path):
    if platform.machine() != "x86_64" or sys.platform != "linux" or not shutil.which("gcc"):
        pytest.skip("it needs gcc for x86-64")
    compile_all(["gcc", *FLAGS, f"-march={target}"], tmp_path)


@pytest.mark.parametrize("target", ["aarch64-macos", "x86_64-windows-gnu"])
def test_zig_for_other_systems(target, tmp_path):
    ziglang = pytest.importorskip("ziglang")
    zig = Path(ziglang.__file__).with_name("zig")
    compile_all([zig, "cc", "-target", target, *FLAGS, "-O0", "-g0", "-fno-sanitize=undefined", "-Wcomma"], tmp_path)
