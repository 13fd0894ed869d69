"""Real grammars are read as their own tools read them."""

import json
import os
import re
from pathlib import Path

import pytest

from sgec.grammar.model import Mark, Ref
from sgec.grammar.reader import read_grammar, read_text
from sgec.grammar.writer import write_grammar

FOLDER = Path(os.environ.get("SGEC_CORPUS", "")) / "grammars"
pytestmark = pytest.mark.skipif("SGEC_CORPUS" not in os.environ, reason="SGEC_CORPUS is not set")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8")) if "SGEC_CORPUS" in os.environ else {}
FILES = sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.glob("*/*")) if EXPECTED else []

SGE_ESCAPES = {r"\le": "<=", r"\ge": ">=", r"\l": "<", r"\g": ">", r"\eb": "|", r"\n": "\n"}


def read(name, dialect=None):
    return read_grammar(read_text(FOLDER / name), name, dialect=dialect, variables=3)


def ours(production):
    return "".join(
        f"«{s.name}»" if isinstance(s, Ref) else "\n" if s is Mark.NEWLINE else s.value if isinstance(s, Mark) else s
        for s in production
    )


def theirs(production, tool):
    """The tools resolve these when they print a program; sgec does when it reads the grammar."""
    text = "".join(f"«{s['rule']}»" if isinstance(s, dict) else s for s in production).replace("{::}", "\n")
    if tool.startswith("sge"):
        text = re.sub("|".join(map(re.escape, SGE_ESCAPES)), lambda found: SGE_ESCAPES[found[0]], text)
    return text


@pytest.mark.parametrize("exact", [False, True], ids=["default", "dialect"])
@pytest.mark.parametrize("name", EXPECTED)
def test_choices_are_those_of_the_files_own_tool(name, exact):
    expected = EXPECTED[name]
    tool = expected["tool"]
    grammar = read(name, tool if exact else None)
    assert grammar.start == expected["start"]
    assert {rule.name: [ours(p) for p in rule.productions] for rule in grammar.rules} == {
        rule: [theirs(p, tool) for p in productions] for rule, productions in expected["rules"].items()
    }


@pytest.mark.parametrize("name", FILES)
def test_written_grammar_reads_back_equal(name):
    grammar = read(name)
    assert read_grammar(write_grammar(grammar)) == grammar


@pytest.mark.parametrize("name", [name for name in FILES if "geva" in name])
def test_default_reading_of_geva_files_differs_only_in_single_quotes(name):
    exact = [ours(p).replace("'", "") for p in read(name, "geva").productions]
    assert [ours(p) for p in read(name).productions] == exact
