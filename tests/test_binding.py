"""Which column each variable stands for, and what the user is told about it."""

import logging

import numpy as np
import pandas as pd
import pytest

import sgec
from sgec.errors import GrammarError, SettingsError
from sgec.export import to_function
from sgec.expressions.vocabulary import binding_for, vocabulary_of
from sgec.grammar.reader import read_grammar
from sgec.grammar.words import words


def bound(variables, names, **numbering):
    binding = binding_for(vocabulary_of(read_grammar(f"<e> ::= <e>+<e> | {variables}")), names, **numbering)
    return binding.columns | binding.indices


@pytest.fixture(autouse=True)
def notes(caplog):
    caplog.set_level(logging.INFO, "sgec")


def test_the_pairs_are_printed_for_a_table_without_a_header(caplog):
    assert bound("x1 | x2", ["x0", "x1", "x2"], target_at=3) == {"x1": 1, "x2": 2}
    assert "x1 is the 2nd column, x2 is the 3rd column." in caplog.text
    assert bound("x1 | x2 | x3", ["x0", "x1", "x2"], target_at=3) == {"x1": 0, "x2": 1, "x3": 2}
    assert "x1 is the 1st column" in caplog.text and "--count-target" not in caplog.text


def test_nothing_is_printed_where_names_decide(caplog):
    assert bound("b | fly_ash", ["fly ash", "b"], target_at=0) == {"b": 1, "fly_ash": 0}
    assert bound("x[0] | x[1]", ["x0", "x1"]) == {0: 0, 1: 1}
    assert not caplog.text


def test_the_numbering_that_counts_the_target(caplog):
    names = ["a", "b", "d"]
    assert bound("x[1] | x[2]", names, target_at=0) == {1: 1, 2: 2}
    assert "x[1] is 'b', x[2] is 'd'." in caplog.text and "--count-target" in caplog.text
    assert bound("x[1] | x[-1]", names, target_at=0, count_target=True) == {1: 0, -1: 2}
    assert bound("x1 | x4", names, target_at=[0, 2], count_target=True) == {"x1": 0, "x4": 2}
    assert bound("x1 | x2", ["x0", "x1"], target_at=0, count_target=True) == {"x1": 0, "x2": 1}
    with pytest.raises(GrammarError, match=r"uses x\[3\].*--count-target"):
        bound("x[3]", names, target_at=0)
    with pytest.raises(GrammarError, match="which is the target"):
        bound("x[0]", names, target_at=0, count_target=True)
    with pytest.raises(SettingsError, match="count_target needs"):
        bound("x[0]", names, count_target=True)


def test_a_run_that_counts_the_target():
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 30))
    grammar = "<e> ::= <v> | <v>-<v> | <v>/<v>\n<v> ::= x[1] | x[2]"
    result = sgec.run(grammar, data=pd.DataFrame({"y": a / b, "a": a, "b": b}), target=0, count_target=True, seed=1)
    assert result.phenotype == "x[1]/x[2]" and to_function(result)(6, 3) == 2


def test_a_thousand_rules_in_one_cycle():
    rules = [f"<r{n}> ::= x[0]*{n} | x[1]+<r{(n + 1) % 1000}>" for n in range(1000)]
    start = "<s> ::= " + " | ".join(f"<r{n}>" for n in range(1000))
    assert set(vocabulary_of(read_grammar("\n".join([start, *rules]))).indices) == {0, 1}


def test_the_words_of_a_rule_with_thousands_of_names():
    names = [f"gene{n}" for n in range(3000)]
    rules = "<e> ::= <v> | <e>+<e> | log(<v>.scaled) | <v>_b | <e>*<e>\n<v> ::= 2 | " + " | ".join(names)
    found = {word.text: word.rule.name for word in words(read_grammar(rules))}
    assert {text for text in found if "gene" in text} == {name + end for name in names for end in ("", ".scaled", "_b")}
    assert found["gene2999"] == "v"
    with pytest.raises(GrammarError, match="too many words, such as 'gene"):
        list(words(read_grammar("<e> ::= <v><v>\n<v> ::= " + " | ".join(names))))


@pytest.mark.parametrize(
    ("variables", "target_at", "level"),
    [
        ("x1 | x2", 3, "WARNING"),
        ("x | y", 3, "WARNING"),
        ("x[0]", 0, "WARNING"),
        ("x[1]", 3, "INFO"),
        ("x0", 3, "INFO"),
    ],
)
def test_a_guess_is_a_warning_so_that_python_shows_it(caplog, variables, target_at, level):
    bound(variables, ["a", "b", "d"], target_at=target_at)
    assert [record.levelname for record in caplog.records] == [level]
