"""Real grammars sample, and run natively with Python's meaning. SGEC_CORPUS_ALL=1 takes every one, not a spread."""

import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import expression_oracle
import numpy as np
import pytest
from sge_oracle import run_ant

import sgec
from sgec.codegen.engine import score_texts
from sgec.domains import detect_domain
from sgec.grammar.model import Mark
from sgec.grammar.reader import read_grammar, read_text
from sgec.grammar.words import words
from sgec.module import generate_module
from sgec.problems.bundled import bundled_problems

pytestmark = pytest.mark.skipif("SGEC_CORPUS" not in os.environ, reason="SGEC_CORPUS is not set")
CORPUS = Path(os.environ.get("SGEC_CORPUS", "corpus"))
PATHS = {
    path.relative_to(CORPUS / "grammars").as_posix().partition("__")[2]: path for path in CORPUS.glob("grammars/*/*")
}
GRAMMARS = {name: read_grammar(read_text(PATHS[name]), name, variables=3) for name in sorted(PATHS)}
# Expressions that no built-in domain takes: docs/problems.md says why.
FOREIGN = r".*_torch\.pybnf|geva/(simple_sr|sr_grammar_sch)\.bnf|psge/simple\.bnf|grape/lawnmower64\.bnf"
TEXTS = r".*/(PCRE|letter|letter_grammar|moo_zdt123|paint|LSys.*|HelloWorld_grammar)\.bnf"
PYTHON = [name for name in GRAMMARS if GRAMMARS[name].start == "predefined" or re.search("pymax|Increment", name)]
PYTHON = [name for name in PYTHON if not re.fullmatch(FOREIGN, name)]
NATIVE = [name for name in GRAMMARS if name not in PYTHON and not re.fullmatch(f"{FOREIGN}|{TEXTS}", name)]
DOMAINS = {name: detect_domain(GRAMMARS[name]) for name in NATIVE}


def spread(names, *chosen):
    return [name for name in names if "SGEC_CORPUS_ALL" in os.environ or name in chosen]


def in_domain(domain):
    return [name for name in NATIVE if DOMAINS[name] == domain]


def run(*arguments):
    command = [sys.executable, "-m", "sgec", "run", *map(str, arguments), "--generations", "5", "--seed", "1", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def sample(name, count, variables=3):
    module = generate_module(PATHS[name], variables=variables)
    texts = module.sample(count, seed=1)
    assert len(texts) == count
    return module.grammar, texts


def test_every_other_grammar_has_a_native_domain():
    assert [name for name in NATIVE if not DOMAINS[name]] == [] and len(NATIVE) >= 40


@pytest.mark.parametrize("name", spread(sorted(GRAMMARS.keys() - {*PYTHON, *NATIVE}), "PonyGE2/PCRE.bnf"))
def test_other_grammars_sample(name):
    assert len(set(sample(name, 100)[1])) > 3


@pytest.mark.parametrize("name", spread(PYTHON, "PonyGE2/pymax.pybnf", "PonyGE2/Checksum.bnf"))
def test_python_statements_are_indented(name):
    grammar, texts = sample(name, 200)
    for text in texts:
        with warnings.catch_warnings(action="ignore"):
            # The tools number each `loopBreak%` and `forCounter%` afterwards.
            # PSGE's Mirror Image has stray blanks of its own, in `+ =` and `7 .0`.
            mended = re.sub(r"(?<=loopBreak)%|(?<=forCounter)%|(?<=[-+*]) (?== )| (?=\.0)", "", text)
            compile(mended, name, "exec")
    has_blocks = any(Mark.INDENT in production for production in grammar.productions)
    assert any("\n    " in text for text in texts) == has_blocks


@pytest.mark.parametrize("name", spread(in_domain("ant"), "geva/sf_grammar_gr.bnf"))
def test_ants(name):
    def in_python(text):
        if "geva" in name:  # its braces never nest
            text = re.sub(r"\{ *(.*?) *\}", r": \1\n", text).replace("\n else", "\nelse")
            text = "\n".join(line.strip() for line in text.split("\n"))
        return len(run_ant(text, sgec.Ant().food))

    result, _ = run(PATHS[name])
    grammar, texts = sample(name, 100)
    assert result["fitness"] == in_python(result["phenotype"])
    assert score_texts(sgec.Ant(), grammar, texts)[0][:, 0].tolist() == list(map(in_python, texts))


@pytest.mark.parametrize("name", spread(in_domain("boolean"), "sge3/mux11_grammar.txt"))
def test_boolean_grammars(name, tmp_path):
    x = np.random.default_rng(0).random((40, 11)) < 0.5
    y = x[:, 0] ^ x[:, 1] & x[:, 2]
    names = {f"{letter}{i}": i for letter in "bds" for i in range(5)} | {f"i{i}": 3 + i for i in range(8)}

    def wrong(text, x=x, y=y):
        values = expression_oracle.values(text, x, {word: at for word, at in names.items() if word in text})
        return np.inf if values is None else ((values != 0) != y).sum()

    np.savetxt(tmp_path / "table.txt", np.column_stack([x, y]), "%d")
    result, said = run(PATHS[name], "--data", tmp_path / "table.txt")
    assert "boolean domain" in said and result["fitness"] == wrong(result["phenotype"])
    grammar, texts = sample(name, 100, 11)
    assert score_texts(sgec.Boolean(x, y), grammar, texts)[0][:, 0].tolist() == list(map(wrong, texts))

    bundled = "parity5" if re.search("parity[345]|5_bit|efp", name) else "mux11"
    result, problem = run(bundled, "--grammar", PATHS[name])[0], bundled_problems()[bundled].make()
    assert result["fitness"] == wrong(result["phenotype"], problem.x, problem.y)


@pytest.mark.parametrize("name", spread(in_domain("regression"), "PonyGE2/Banknote.bnf", "grape/heartDisease.bnf"))
def test_expression_grammars(name, tmp_path):
    classifies, path = bool(re.search("Banknote|heart|spam", name)), tmp_path / "table.csv"
    if "Banknote" in name or "Keijzer" in name:
        path = CORPUS / "data" / ("banknote_train.csv" if classifies else "keijzer6_train.txt")
    else:
        indices = [int(found[1]) for word in words(GRAMMARS[name]) if (found := re.search(r"(\d+)\]", word.text))]
        x = np.random.default_rng(0).uniform(0.1, 2, (30, max([2, *indices]) + 1))
        x[:, 8:] = x[:, 8:].round() if classifies else x[:, 8:]
        np.savetxt(
            path, np.column_stack([x, x[:, 0] > x[:, 2] if classifies else x[:, 0] * x[:, 0] + x[:, 1]]), "%.17g", ","
        )
    table = sgec.read_table(path)
    result, said = run(PATHS[name], "--data", path)
    assert ("classification domain" if classifies else "regression domain") in said

    bare = {"X": 0} | ({} if "[" in result["phenotype"] else {"x": 0})
    values = expression_oracle.values(result["phenotype"], table.x, bare)
    if classifies:
        expected = np.mean((values > 0) != (table.y == table.y.max()))
    else:
        expected = expression_oracle.rmse(values, table.y)
    assert result["fitness"] == pytest.approx(expected, rel=1e-9, abs=1e-12)
