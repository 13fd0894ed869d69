"""Lark grammars, grammars that write JSON, and messages about other notations."""

import ast
import json

import lark
import pytest
from derivation_oracle import random_sentences

from sgec.errors import GrammarError
from sgec.grammar.reader import read_grammar
from sgec.grammar.writer import write_grammar

LARK_JSON = r"""
?start: value
?value: object | array | ESCAPED_STRING | SIGNED_NUMBER -> number | "true" | "null"
array: "[" [value ("," value)*] "]"
object: "{" [pair ("," pair)*] "}"
pair: ESCAPED_STRING ":" value
%import common (ESCAPED_STRING, SIGNED_NUMBER, WS)
%ignore WS
"""
LARK_GRAMMARS = [
    LARK_JSON,
    r"""
    start: statement+
    statement: "let" NAME "=" sum ";" | "if" sum "{" statement* "}" | C_COMMENT
    ?sum: atom | sum ("+" | "-" | "and") atom
    ?atom: NUMBER | NAME | "-" atom | "(" sum ")" | NAME "(" _list{sum, ","} ")"
    _list{item, separator}: item (separator item)*
    %import common.CNAME -> NAME
    %import common (NUMBER, C_COMMENT)
    %ignore " "
    """,
    r"""
    start: DATE "T"i HEX~2..4 (":" LETTER~3)? _NEWLINE GREEK
    DATE: /\d{4}-(0[1-9]|1[0-2])/
    HEX: "0".."9" | "a".."f"
    LETTER: /[^\W\d]/
    GREEK: /[\u0370-\uffff]+/
    _NEWLINE: /\r?\n/
    """,
    r"""
    start: (STRING | DEC_NUMBER | HEX_NUMBER | FLOAT_NUMBER | "(" WORD ")")+
    WORD: /[a-z)]+/
    %import python (STRING, DEC_NUMBER, HEX_NUMBER, FLOAT_NUMBER)
    %ignore /[ \t]+/
    """,
]


@pytest.mark.parametrize("text", LARK_GRAMMARS, ids=range(len(LARK_GRAMMARS)))
def test_lark_parses_every_sentence_of_its_grammar(text):
    grammar, parser = read_grammar(text, "g.lark"), lark.Lark(text)
    sentences = set(random_sentences(grammar, 60, headroom=7))
    assert len(sentences) > 30
    for sentence in sentences:
        parser.parse(sentence)
    assert read_grammar(write_grammar(grammar)) == grammar


def test_tokens_are_kept_apart_only_if_lark_ignores_blanks():
    text = 'sum: "f" "(" "x" "," "y" ")" "+" "not" "x"\n'
    assert random_sentences(read_grammar(text, dialect="lark"), 1) == ["f(x,y)+notx"]
    assert random_sentences(read_grammar(text + '%ignore " "', dialect="lark"), 1) == ["f(x, y) + not x"]


def test_a_lark_grammar_imports_from_its_own_folder(tmp_path):
    (tmp_path / "parts.lark").write_text('BIT: "1"')
    assert random_sentences(read_grammar("start: BIT\n%import .parts.BIT", str(tmp_path / "g.lark")), 1) == ["1"]


@pytest.mark.parametrize(
    "text, place, message",
    [
        ('start: "a" other', "1:12", "'other' used but not defined"),
        ('start: "a"\nb: (', "2:5", "lark cannot load"),
        ("start: A\n%import .nowhere.A", "1:1", "lark cannot load"),
        ("start: A\nA: /(a|b)\\1/", "2:1", "refers back"),
        ("start: A\nA: /(?!ab)[ab]+/", "2:1", "whole pattern does not read"),
        ("start: _INDENT\n%declare _INDENT", "1:1", "only declared"),
        ('start: "a" start', "1:1", "cannot finish"),
    ],
)
def test_lark_errors_have_a_position(text, place, message):
    with pytest.raises(GrammarError) as caught:
        read_grammar(text, "g.lark")
    assert str(caught.value).startswith(f"g.lark:{place}: ") and message in str(caught.value)


@pytest.mark.parametrize(
    "text, name",
    [
        ("grammar Sum;\nsum : sum '+' INT | INT ;\nINT : [0-9]+ ;", "ANTLR"),
        ("sum\n  : sum '+' INT\n  | INT\n  ;\n", "ANTLR"),
        ("%token INT\n%%\nsum : INT ;", "Yacc"),
        ("S -> S '+' S | 'x'", r"arrow \(->\)"),
        ("<s> → <s>+<s> | x", "arrow"),
        ("Sum <- Int ('+' Int)*", "PEG"),
        (LARK_JSON, "--dialect lark"),
        ('sum ::= int ("+" int)*\nint ::= [0-9]+', "--dialect ebnf"),
        ('sum = "1", {"+", "1"};', "--dialect ebnf"),
    ],
)
@pytest.mark.parametrize("ending", ["bnf", "ebnf", "lark"])
def test_another_notation_is_named(text, name, ending):
    if name.endswith(f" {ending}"):
        assert read_grammar(text, f"g.{ending}").rules
        return
    with pytest.raises(GrammarError, match=rf"g\.{ending}:\d+:\d+: .*{name}"):
        read_grammar(text, f"g.{ending}")


@pytest.mark.parametrize(
    "body", ["<d>+", "<d>* x", "-<d>?", "(<d>|x)+", "<d>{1,3}", "[0-9]", "[a-zA-Z_]", "0..9", '"a".."z"', '"a"+']
)
def test_ebnf_in_a_bnf_file_is_text_with_a_message(caplog, body):
    read_grammar(f"<s> ::= {body}\n<d> ::= 1 | <s>", "ebnf")
    assert "read as plain text" in caplog.text and "--dialect ebnf" in caplog.text


@pytest.mark.parametrize(
    "body", ["<d>+<d>", "<d> * <d>", "<d>**2", "x[0-1]", "<d>?<d>:<d>", "<d> ? <d> : <d>", '"[0-9]+"', "+ | * | ?"]
)
def test_plain_bnf_gets_no_such_message(caplog, body):
    read_grammar(f"<s> ::= {body} | <d>\n<d> ::= 1")
    assert not caplog.text


@pytest.mark.parametrize(
    "text, values",
    [
        ('<cfg> ::= {<pair>}\n<pair> ::= "rate": 1 | "tags": ["a"]', [{"rate": 1}, {"tags": ["a"]}]),
        ('<cfg> ::= {"sep": ",", "name": "", "mode": "a"}', [{"sep": ",", "name": "", "mode": "a"}]),
        ('<cfg> ::= {"f": <f>}\n<f> ::= "relu" | "tanh"', [{"f": "relu"}, {"f": "tanh"}]),
        ('<cfg> ::= {"f": <f>}\n<f> ::= "relu" | "" | "-"', [{"f": "relu"}, {"f": ""}, {"f": "-"}]),
        ('<cfg> ::= {"f": <f><more>}\n<f> ::= "a b"\n<more> ::= "" | , "n": 1', [{"f": "a b"}, {"f": "a b", "n": 1}]),
        ('<cfg> ::= {<k>: "<v>"}\n<k> ::= "a"\n<v> ::= x | y', [{"a": "x"}, {"a": "y"}]),
        ('<cfg> ::= {"p": "a|b", "q": "it\'s \\"x\\""}', [{"p": "a|b", "q": 'it\'s "x"'}]),
        ('<cfg> ::= [<v>, "b"]\n<v> ::= "a" | null', [["a", "b"], [None, "b"]]),
        ('<cfg> ::= {\n  "a": 1,\n  "b": "x"\n  }', [{"a": 1, "b": "x"}]),
        # Quotes that only mark text go, as before.
        ('<cfg> ::= {"n": <n>}\n<n> ::= "1" | "true"', [{"n": 1}, {"n": True}]),
        ('<cfg> ::= "{" \'"a"\' ":" <n> "}"\n<n> ::= "1"', [{"a": 1}]),
    ],
)
def test_a_grammar_that_writes_json_keeps_its_quotes(text, values):
    written = [json.loads(sentence) for sentence in set(random_sentences(read_grammar(text), 40))]
    assert sorted(written, key=str) == sorted(values, key=str)


def test_a_python_dict_keeps_its_quotes_but_code_does_not():
    (sentence,) = random_sentences(read_grammar("<c> ::= {<pair>}\n<pair> ::= 'f': <f>\n<f> ::= 'relu'"), 1)
    assert ast.literal_eval(sentence) == {"f": "relu"}
    assert random_sentences(read_grammar('<c> ::= [<v>, <v>]\n<v> ::= "x"'), 1) == ["[x, x]"]
    code = read_grammar('<c> ::= {"y": <e>}\n<e> ::= "x" | "sin("<e>")"')
    assert set(random_sentences(code, 20, headroom=1)) == {'{"y": x}', '{"y": sin(x)}'}


@pytest.mark.parametrize("body", ["(<d> | x) y", "0 | 1 | ... | 9", "'a'-'z'", "<d> {<d>}", "<d> [<d>]"])
def test_groups_dots_and_brackets_of_ebnf_get_the_message_too(caplog, body):
    read_grammar(f"<s> ::= {body} | <d>\n<d> ::= 1 | <s>")
    assert "read as plain text" in caplog.text
