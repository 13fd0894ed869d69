"""Users' code that never returns, or that crashes, ends the run and names the program."""

import json
import signal

import pytest
from processes import finish, start
from watching import wait_until

GRAMMAR = "<s> ::= " + "fine<d> | " * 30 + "culprit\n<d> ::= 0|1|2|3|4|5|6|7|8|9\n"
C_FILE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static int deeper(volatile int depth) {
    volatile char room[256] = {1};
    return depth < 0 ? 0 : deeper(depth + 1) + room[0];
}

double score(const char *text) {
    if (strcmp(text, "culprit")) return text[4] - '0' + 1;
    fclose(fopen("reached", "w"));
    const char *fault = getenv("FAULT");
    if (!strcmp(fault, "null")) return *(volatile int *)getenv("NO_SUCH_VARIABLE");
    if (!strcmp(fault, "recursion")) return deeper(0);
    if (!strcmp(fault, "abort")) abort();
    if (!strcmp(fault, "exit")) exit(0);
    for (volatile int again = 1; again;)
        if (!strcmp(fault, "printing")) printf("%s", getenv("NOTHING"));
    return 0;
}
"""
PYTHON_FILE = """
import ctypes, os

def score(text):
    if text != "culprit":
        return int(text[4]) + 1
    open("reached", "w").close()
    if os.environ["FAULT"] == "null":
        ctypes.string_at(0)
    if os.environ["FAULT"] == "native":
        mutex = ctypes.create_string_buffer(64)
        for _ in "ab":
            ctypes.PyDLL(None).pthread_mutex_lock(mutex)
    while True:
        try:
            pass
        except Exception:
            pass
"""
SCORERS = {"c": ["--domain", "score.c"], "python": ["--fitness", "score.py:score"]}


def run(folder, language, fault, *arguments):
    for name, text in {"g.bnf": GRAMMAR, "score.c": C_FILE, "score.py": PYTHON_FILE}.items():
        (folder / name).write_text(text)
    arguments = ["run", "g.bnf", *SCORERS[language], "--seed", 2, "--json", *arguments]
    return start(*arguments, cwd=folder, FAULT=fault, NOTHING="")


@pytest.mark.parametrize(("language", "fault"), [("c", "loop"), ("c", "printing"), ("python", "loop")])
def test_max_time_ends_an_endless_loop_and_keeps_the_best(tmp_path, language, fault):
    out, err = finish(run(tmp_path, language, fault, "--max-time", 1))
    assert "on this program:\nculprit\n" in err
    assert json.loads(out)["stopped"] == "time" and json.loads(out)["phenotype"].startswith("fine")


@pytest.mark.parametrize(
    ("language", "fault", "number", "status"),
    [("c", "loop", signal.SIGINT, 130), ("c", "loop", signal.SIGTERM, 143), ("python", "native", signal.SIGINT, 130)],
)
def test_a_signal_ends_an_endless_loop(tmp_path, language, fault, number, status):
    process = run(tmp_path, language, fault, "--threads", 2)
    wait_until((tmp_path / "reached").exists)
    process.send_signal(number)
    assert "on this program:\nculprit\n" in finish(process, status)[1]


@pytest.mark.parametrize(
    ("language", "fault", "status"),
    [
        ("c", "null", -signal.SIGSEGV),
        ("c", "recursion", -signal.SIGSEGV),
        ("c", "abort", -signal.SIGABRT),
        ("c", "exit", 2),
        ("python", "null", -signal.SIGSEGV),
    ],
)
def test_a_crash_names_the_program(tmp_path, language, fault, status):
    assert finish(run(tmp_path, language, fault), status)[1].endswith("on this program:\nculprit\n")


def test_max_time_ends_a_run_whose_first_program_never_returns(tmp_path):
    (tmp_path / "seeds.txt").write_text("culprit\n")
    _, err = finish(run(tmp_path, "c", "loop", "--max-time", 1, "--seeds", "seeds.txt"), 2)
    assert "on this program:\nculprit\n" in err and "before any program" in err
