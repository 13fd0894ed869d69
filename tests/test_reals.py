"""Real constants from a range."""

import json
import math

import numpy as np
import pytest
from derivation_oracle import random_sentences, text_of

import sgec
from sgec.grammar.derive import derive
from sgec.grammar.reader import read_grammar
from sgec.grammar.writer import write_grammar

PAIR = "<s> ::= <linear> <log>\n<linear> ::= GE_REAL:-5..5\n<log> ::= GE_REAL:0.001..100:log"


@pytest.mark.parametrize(
    "spelling",
    ["-5..5", "0..1", "0..1000", "-3.14159..3.14159", "-1e9..-2e7", "0..1e-8", "1000..1000.001", "0.25..7.33"]
    + ["0.001..100:log", "1e-12..1e12:log", "0.15..2.5:log", "1..1.01:log", "0.00123..98765:log"],
)
def test_numbers_fill_their_range_evenly(spelling):
    grammar = read_grammar(f"<k> ::= GE_REAL:{spelling}")
    scale = math.log if spelling.endswith("log") else float
    low, high = (scale(float(end)) for end in spelling.removesuffix(":log").split(".."))
    texts = random_sentences(grammar, 400)
    shares = np.sort([(scale(json.loads(text)) - low) / (high - low) for text in texts])
    assert shares[0] >= 0 and shares[-1] <= 1 and len(set(texts)) > 390
    assert np.abs(shares - np.linspace(0, 1, len(shares))).max() < 0.09
    assert read_grammar(write_grammar(grammar)) == grammar


def test_a_constant_may_be_one_choice_of_several_in_either_notation():
    expected = "<digit> ::= x | <digit.2>\n<digit.2> ::= GE_REAL:0.5..2:log\n"
    assert write_grammar(read_grammar("<digit> ::= x | GE_REAL:0.5..2:log")) == expected
    assert write_grammar(read_grammar("<digit> ::= x | 0.5..2:log", dialect="ebnf")) == expected


@pytest.mark.parametrize(
    "body, message",
    [
        ("GE_REAL:5..1", "lower end first"),
        ("GE_REAL:0..1:log", "above 0"),
        ("GE_REAL:1", "production of its own"),
        ("x*GE_REAL:0..1", "production of its own"),
        ("GE_REAL:0..1e999", "of a size"),
        ("GE_REAL:1..1.0000000000001", "too close"),
    ],
)
def test_a_bad_range_is_refused(body, message):
    with pytest.raises(sgec.GrammarError, match=f":1:9: .*{message}"):
        read_grammar(f"<k> ::= {body}")


def test_a_seed_may_write_its_numbers_in_any_way():
    grammar = read_grammar(PAIR)
    assert text_of(grammar, derive(grammar, "-3.14159265 2e-3")) == "-3.1416 0.0020000"
    assert text_of(grammar, derive(grammar, "0 100")) == "0.0000 99.999"
    with pytest.raises(sgec.DataError, match="does not fit"):
        derive(grammar, "6 1")


def shares(module, population):
    """Each constant's place in its range, from 0 to 1."""
    linear, log = np.array([text.split() for text in module.map(population)], float).T
    return np.column_stack([(linear + 5) / 10, (np.log10(log) + 3) / 5])


@pytest.mark.parametrize(
    "representation", [pytest.param("dsge", marks=pytest.mark.native), "sge", "copsge", "tag3p", "ge"]
)
def test_a_mutation_moves_one_constant_by_a_small_step(representation):
    module = sgec.compile(PAIR, representation=representation, domain="none")
    quiet = {"grammar_mutation": 0} if representation == "copsge" else {}
    parents = module.random(2000, seed=1)
    before = shares(module, parents)
    for settings in ({}, {"mutation": 0, "real_mutation": 1, **quiet}):
        after = shares(module, module.mutate(parents, seed=2, **settings))
        assert ((after >= 0) & (after <= 1)).all()
        steps = (after - before)[after != before]
        assert len(steps) == pytest.approx(2000, rel=0.03) and (steps > 0).mean() == pytest.approx(0.5, abs=0.05)
        assert np.quantile(abs(steps), 0.1) < 0.001 < np.median(abs(steps)) < 0.03 < np.quantile(abs(steps), 0.9) < 0.26


def test_a_search_finds_constants_to_four_digits():
    def distance(text):
        linear, log = map(float, text.split())
        return abs(linear + 2.9997) + abs(math.log(log / 0.04321))

    module = sgec.compile(PAIR, domain="none")
    assert sum(sgec.evolve(module, distance, seed=seed).fitness < 1e-3 for seed in range(5)) >= 4
