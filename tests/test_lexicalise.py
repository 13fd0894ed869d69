import os
from pathlib import Path

import pytest
from derivation_oracle import random_grammar
from tag_oracle import derived_trees, parse_trees, spelled_out

import sgec
from sgec.compiler import find_grammar, parse
from sgec.grammar.lexicalise import lexicalise
from sgec.module import generate_module

MULTIPLEXER = "<B> ::= if <B><B><B> | <B> and <B> | <B> or <B> | not <B> | <T>\n"
REGRESSION = "<E> ::= <E><OP><E> | <PRE><E> | <V>\n<OP> ::= +|-|*|/\n<PRE> ::= sin|cos|exp|log\n<V> ::= x"


def grammar_of(text):
    return parse(find_grammar(text))


def compare_languages(grammar, bound):
    trees = lexicalise(grammar)
    auxiliary = {rule: spelled_out(trees, state, bound) for rule, state in trees.auxiliary.items()}
    derived = derived_trees(grammar, spelled_out(trees, trees.initial, bound), auxiliary, bound)
    assert derived == parse_trees(grammar, bound)
    return len(derived)


@pytest.mark.parametrize(
    "text, initial, auxiliary, bound, count",
    [
        ("<S> ::= <S> J <S> | X", 1, {"S": 2}, 13, 197),
        (REGRESSION, 1, {"E": 12}, 11, 809),
        (MULTIPLEXER + "<T> ::= a0|a1|d0|d1|d2|d3", 6, {"B": 133}, 7, 972),
        (MULTIPLEXER + "<T> ::= t", 1, {"B": 8}, 11, 806),
        ("<E> ::= <E>+<T> | <T>\n<T> ::= <T>*<F> | <F>\n<F> ::= (<E>) | x", 1, {"E": 3, "T": 3, "F": 1}, 15, 399),
        ("<S> ::= a<A><B> | c\n<A> ::= b<S> | <B>d\n<B> ::= <A>e | <S><S> | f", 2, {"S": 18, "A": 3, "B": 9}, 10, 94),
    ],
)
def test_derived_trees_are_the_parse_trees(text, initial, auxiliary, bound, count):
    trees = lexicalise(grammar_of(text))
    assert trees.states[trees.initial].filled == initial
    assert {rule: trees.states[state].filled for rule, state in trees.auxiliary.items()} == auxiliary
    assert {rule: len(set(spelled_out(trees, state))) for rule, state in trees.auxiliary.items()} == auxiliary
    assert compare_languages(grammar_of(text), bound) == count


def test_derived_trees_are_the_parse_trees_of_random_grammars():
    counts = []
    for seed in range(60):
        try:
            counts.append(compare_languages(grammar_of(random_grammar(seed)), 6))
        except sgec.GrammarError as error:
            assert "can derive itself" in str(error)
    assert len(counts) > 20 and sum(counts) > 1000


@pytest.mark.parametrize(
    "text, rule",
    [
        ("<s> ::= x<a>\n<a> ::= <b> | y\n<b> ::= <a> | z", "<a>"),
        ('<s> ::= <s><s> | x | ""', "<s>"),
    ],
)
def test_a_cycle_without_text_is_refused(text, rule):
    with pytest.raises(sgec.GrammarError, match=f"{rule} can derive itself"):
        lexicalise(grammar_of(text))


def test_a_lexicon_with_an_empty_word_still_anchors_a_tree():
    assert compare_languages(grammar_of('<s> ::= <s><c> | <c>\n<c> ::= "" | a'), 6) == 14


def test_too_much_mutual_recursion_is_refused():
    choices = " | ".join(f"a<r{other}>" for other in range(30))
    with pytest.raises(sgec.GrammarError, match=r"<r\d+> is mutually recursive with 29 other rules"):
        lexicalise(grammar_of("\n".join(f"<r{rule}> ::= {choices} | x" for rule in range(30))))


def test_a_long_chain_of_rules_needs_no_recursion():
    text = "".join(f"<r{rule}> ::= (<r{rule + 1}>) | x\n" for rule in range(2000)) + "<r2000> ::= <r2000>+ | x"
    trees = lexicalise(grammar_of(text))
    assert trees.states[trees.initial].trees == 2001
    assert trees.spell(trees.initial, 0).endswith(" ...")


def test_inspect_lists_the_elementary_trees():
    module = generate_module(REGRESSION, representation="tag3p")
    assert module.representation.describe(module.grammar, module.layout) == {
        "initial_trees": {"count": 1, "with_lexemes": 1, "trees": ["E(V↓)"]},
        "auxiliary_trees": {
            "E": {"count": 3, "with_lexemes": 12, "trees": ["E(E* OP↓ E(V↓))", "E(E(V↓) OP↓ E*)", "E(PRE↓ E*)"]}
        },
        "lexemes": {"OP": 4, "PRE": 4, "V": 1},
    }


@pytest.mark.skipif("SGEC_CORPUS" not in os.environ, reason="needs the corpus")
@pytest.mark.filterwarnings("ignore")
def test_every_grammar_of_the_corpus_is_lexicalised():
    paths = list(Path(os.environ["SGEC_CORPUS"], "grammars").glob("*/*"))
    assert paths
    for path in paths:
        module = generate_module(path, representation="tag3p", variables=5)
        assert module.representation.describe(module.grammar, module.layout)["initial_trees"]["count"]
