import json
import os
import subprocess
import sys
import time

import pytest
from processes import command, finish, start

import sgec
from sgec.codegen import build, toolchain
from sgec.grammar.model import Grammar, Ref, Rule
from sgec.grammar.writer import write_grammar
from sgec.module import generate_module
from sgec.package import package_name, write_package

HOSTILE = [
    '"',
    "'",
    "\\",
    "*/",
    "/*",
    "??/",
    "{{ 7*7 }}",
    "{% raw %}",
    "%s%n",
    "é漢😀",
    "\x01",
    "\n#error",
    '"""',
    "\\\n",
    "\x7f7",
]
QUICK = {"SGEC_CFLAGS": "-O0"}


def imported(folder, name, expression):
    code = f"import {name} as module; print(ascii({expression}))"
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


def test_grammar_text_stays_text(tmp_path):
    names = ["a*/b", "a??/", "é", "è", "{{x}}", "%s", "int", "a-b", "a_b"]
    start_rule = Rule("main", (*((text,) for text in HOSTILE), *((Ref(name),) for name in names)))
    path = tmp_path / "*\\??\"'''{{ %s é.bnf"
    path.write_text(write_grammar(Grammar((start_rule, *(Rule(n, ((f"{n}!",),)) for n in names)))), encoding="utf-8")
    expected = sorted([*HOSTILE, *(f"{name}!" for name in names)])
    assert sorted(set(sgec.compile(path).sample(1000, seed=1))) == expected

    name = package_name(str(path))
    write_package(sgec.compile(path), tmp_path, name)
    assert imported(tmp_path, name, "sorted(set(module.sample(1000, seed=1)))") == ascii(expected)

    seen = set()
    sgec.evolve(sgec.compile(path), lambda text: seen.add(text) or 0, generations=2)
    assert sorted(seen) == expected


@pytest.mark.parametrize(
    "file, name",
    [
        ("ant.bnf", "ant"),
        ("dir/Pig Latin.pybnf", "Pig_Latin"),
        ("5_bit.v2.txt", "grammar_5_bit_v2"),
        ("class.bnf", "class_grammar"),
        ("random.bnf", "random_grammar"),
        ("numpy.bnf", "numpy_grammar"),
        ("ﬁné.bnf", "finé"),
        ("!!!.bnf", "grammar"),
    ],
)
def test_any_file_name_gives_an_importable_name(file, name):
    assert package_name(file) == name


def test_compile_writes_a_package_that_is_the_same_module(tmp_path):
    out, _ = command("compile", "ant", cwd=tmp_path)
    assert "ant domain" in out
    assert "map_line_lvl_5(" in (tmp_path / "build/ant/mapper.c").read_text()
    assert imported(tmp_path / "build", "ant", "module is __import__('sgec').compile('ant')") == "True"
    (tmp_path / "words.bnf").write_text("<s> ::= hello <s> | world!")
    assert "no built-in domain" in command("compile", "words.bnf", "--name", "ant", cwd=tmp_path)[0]
    assert imported(tmp_path / "build", "ant", "module.phenotype([[1]] + [[0]] * 96)") == "'world!'"


def test_compile_does_not_overwrite_a_users_folder(tmp_path):
    (tmp_path / "ant").mkdir()
    (tmp_path / "ant/__init__.py").write_text("mine")
    with pytest.raises(sgec.SettingsError, match="did not write it"):
        write_package(sgec.compile("ant"), tmp_path, "ant")
    assert (tmp_path / "ant/__init__.py").read_text() == "mine"


def test_a_killed_build_and_then_several_at_once(tmp_path):
    arguments = ("sample", "<s> ::= a<s> | b", "--seed", 1)
    victim = start(*arguments, SGEC_CACHE=tmp_path, **QUICK)
    while not list(tmp_path.glob("*/binding.c")):
        assert victim.poll() is None
        time.sleep(0.005)
    victim.kill()
    victim.communicate()
    outputs = {finish(process)[0] for process in [start(*arguments, SGEC_CACHE=tmp_path, **QUICK) for _ in range(3)]}
    assert len(outputs) == 1 and "ab\n" in outputs.pop()
    assert len(list(tmp_path.glob("*.so"))) == 2


def test_a_missing_compiler_says_what_to_install(tmp_path):
    _, err = command("run", "ant", status=2, PATH=tmp_path, CC="cc")
    assert "needs a C compiler" in err and "apt install gcc" in err and "pip install ziglang" in err


def test_without_a_compiler_zig_builds_the_same_run(tmp_path):
    pytest.importorskip("ziglang")
    arguments = ("run", "lawnmower", "--seed", 1, "--generations", 3, "--json")
    out, err = command(*arguments, PATH=tmp_path, CC="")
    assert err == ""
    assert json.loads(out) | {"seconds": 0} == json.loads(command(*arguments)[0]) | {"seconds": 0}


def test_the_cache_loses_the_builds_that_were_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("SGEC_CACHE", str(tmp_path))

    def built(number):
        return build.load(build.Source("part", f"static int f(void) {{ return {number}; }}", "int f(void);")).path

    old, used = built(1), built(2)
    for age, path in [(2000, old), (1000, used)]:
        os.utime(f"{path}.sha256", (time.time() - age,) * 2)
    monkeypatch.setattr(build, "MOST_CACHE_BYTES", 2.5 * old.stat().st_size)
    new = built(3)
    assert set(tmp_path.glob("*.so")) == {used, new}


def test_a_failed_build_keeps_its_source_and_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SGEC_CACHE", str(tmp_path))
    before = os.getcwd()
    with pytest.raises(sgec.BuildError, match=r"(?s)source is kept.*mapper\.c:1"):
        build.load(build.Source("mapper", "not C", ""))
    assert next(tmp_path.glob("*/mapper.c")).read_text() == "not C" and os.getcwd() == before


def test_another_cpu_or_other_flags_get_another_build(monkeypatch):
    def key():
        toolchain._toolchain.cache_clear()
        return build._locate(generate_module("ant").source, toolchain.toolchain())

    keys = {key()}
    with monkeypatch.context() as patch:
        patch.setattr(toolchain, "_cpu", lambda: "flags: fpu")
        keys.add(key())
        patch.setenv("SGEC_CFLAGS", "-O1")
        keys.add(key())
    assert len(keys) == 3 and key() in keys


def test_files_of_the_cache_that_are_cut_short_are_made_again(tmp_path):
    arguments = ("sample", "<s> ::= a<s> | b", "--seed", 1)
    before = command(*arguments, SGEC_CACHE=tmp_path, **QUICK)
    for kept in (20, 5000):
        for path in [*tmp_path.glob("mapper*.so"), *tmp_path.glob("*.cache")]:
            os.truncate(path, min(kept, path.stat().st_size))
        assert command(*arguments, SGEC_CACHE=tmp_path, **QUICK) == before


def test_the_default_threads_keep_to_a_quota(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cpus: 1)
    assert sgec.run("ant", generations=0).settings["threads"] == 1


def test_a_file_system_without_flock(tmp_path):
    code = (
        "import errno, fcntl, sgec\n"
        "def refuse(*arguments): raise OSError(errno.ENOSYS, 'not implemented')\n"
        "fcntl.flock = refuse\n"
        "print(sgec.run('<s> ::= a<s> | b', fitness=len, out='run', seed=1, generations=1).phenotype)"
    )
    environment = os.environ | QUICK | {"SGEC_CACHE": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True) == "b\n"
