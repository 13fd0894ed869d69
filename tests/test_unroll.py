import pytest
from derivation_oracle import random_grammar
from sge_oracle import most_uses

from sgec.compiler import bundled_text
from sgec.errors import GrammarError
from sgec.grammar.analysis import count_derivations, cycles, heights
from sgec.grammar.genes import MOST_INTEGERS, size_genes
from sgec.grammar.model import references
from sgec.grammar.reader import read_grammar
from sgec.module import generate_module
from sgec.runs import prepare

SECTION_3_2 = """
<start> ::= <expr>
<expr> ::= <expr><op><expr> | <var>
<op> ::= + | - | * | /
<var> ::= x
"""


def unrolled(text, level):
    return size_genes(read_grammar(text), level).unrolled.as_written()


@pytest.mark.parametrize(
    "text, level, lengths",
    [
        ("<start> ::= <int> | <int>*<int>\n<int> ::= 1|2|3|4", 6, {"start": 1, "int": 2}),
        (
            "<start> ::= <line> | <line>/<line>\n<line> ::= <var>*<var>\n<var> ::= x1|x2|1",
            6,
            {"start": 1, "line": 2, "var": 4},
        ),
        (SECTION_3_2, 2, {"start": 1, "expr": 1, "expr_lvl_0": 2, "expr_lvl_1": 4, "op": 7, "var": 8}),
    ],
)
def test_the_papers_gene_sizes(text, level, lengths):
    assert list(size_genes(read_grammar(text), level).lengths.items()) == list(lengths.items())


@pytest.mark.parametrize("name, integers", [("harmonic", 447), ("pagie", 447), ("ant", 2048)])
def test_bundled_genotypes_have_their_exact_size(name, integers):
    assert sum(size_genes(read_grammar(bundled_text(f"{name}.bnf")), 6).lengths.values()) == integers


def test_the_papers_unrolled_grammar():
    assert unrolled(SECTION_3_2, 2) == read_grammar("""
<start> ::= <expr>
<expr> ::= <expr_lvl_0><op><expr_lvl_0> | <var>
<expr_lvl_0> ::= <expr_lvl_1><op><expr_lvl_1> | <var>
<expr_lvl_1> ::= <var><op><var> | <var>
<op> ::= + | - | * | /
<var> ::= x
""")


def test_several_closing_productions_share_a_rule_so_that_the_odds_stay():
    assert unrolled("<e> ::= (<e>) | x | y", 1) == read_grammar(
        "<e> ::= (<e_lvl_0>) | x | y\n<e_lvl_0> ::= (<e_base>) | x | y\n<e_base> ::= x | y"
    )


def test_mutual_recursion_takes_one_level_for_each_trip():
    assert unrolled("<e> ::= <op> | x\n<op> ::= f(<e>)", 1) == read_grammar(
        "<e> ::= <op> | x\n<e_lvl_0> ::= <op_lvl_0> | x\n<op> ::= f(<e_lvl_0>)\n<op_lvl_0> ::= f(x)"
    )


def test_a_copy_does_not_take_the_name_of_a_users_rule():
    grammar = unrolled("<e> ::= a<e> | <e_lvl_0>\n<e_lvl_0> ::= b", 1)
    assert [rule.name for rule in grammar.rules] == ["e", "e_lvl_0_", "e_lvl_0"]


@pytest.mark.parametrize("seed", range(60))
def test_each_gene_is_long_enough_and_no_longer(seed):
    sized = size_genes(read_grammar(random_grammar(seed, rules=3)), seed % 2)
    grammar = sized.unrolled.as_written()
    assert not cycles(grammar) and len(heights(grammar)) == len(grammar.rules)
    assert sized.lengths == {rule.name: most_uses(grammar, rule.name) for rule in grammar.rules}


def test_derivations_are_counted():
    grammar = unrolled(SECTION_3_2, 1)

    def every(name):
        for production in grammar.by_name[name].productions:
            partial = [()]
            for child in references(production):
                partial = [(*done, tree) for done in partial for tree in every(child)]
            yield from ((production, trees) for trees in partial)

    assert count_derivations(grammar) == len(list(every("start"))) == 101


@pytest.mark.parametrize("level", [18, 60, 10**9])
def test_a_huge_genotype_is_refused_with_the_highest_level_that_fits(level):
    grammar = read_grammar(SECTION_3_2)
    with pytest.raises(GrammarError, match="highest level that fits is 17"):
        size_genes(grammar, level)
    assert sum(size_genes(grammar, 17).lengths.values()) <= MOST_INTEGERS


def test_dynamic_sge_is_chosen_only_when_nothing_was_asked_for(caplog):
    wide = "<e> ::= <e><e><e><e><e><e><e><e><e> | x"
    with caplog.at_level("INFO", "sgec"):
        assert generate_module(wide).representation.name == "dsge"
    assert "dsge" in caplog.text
    assert generate_module(wide, recursion=2).representation.name == "sge"
    with pytest.raises(GrammarError, match="highest level"):
        generate_module(wide, representation="sge")


def test_a_deep_grammar_needs_no_recursion_in_python():
    text = "".join(f"<r{at}> ::= a<r{at + 1}> | b<r{at + 1}>\n" for at in range(990)) + "<r990> ::= c | <r0>"
    assert len(generate_module(text, recursion=0).genes) == 1981


def test_a_list_is_unrolled_further_by_default_and_a_tree_is_not():
    assert generate_module("<s> ::= <c> | <c><s>\n<c> ::= a | b").recipe.recursion == 96
    assert {generate_module(name).recipe.recursion for name in ("ant", "harmonic", "pagie")} == {6}
    assert prepare("<s> ::= <c> | <c><s>\n<c> ::= a | b", fitness=len, preset="paper").module.recipe.recursion == 6
