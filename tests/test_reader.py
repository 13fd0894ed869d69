"""Reading and writing grammars."""

import random
import re

import pytest

from sgec import files
from sgec.errors import GrammarError, SettingsError
from sgec.grammar.model import Grammar, Mark, Ref, Rule
from sgec.grammar.reader import DIALECTS, read_grammar, read_text
from sgec.grammar.writer import spell, write_grammar

B = Ref("b")
INDENT, DEDENT, NEWLINE = Mark.INDENT, Mark.DEDENT, Mark.NEWLINE


def choices(body, **options):
    """Read `<a> ::= body`; a production of one symbol is given as that symbol."""
    productions = read_grammar(f"<a> ::= {body}\n<b> ::= y", **options).rules[0].productions
    return [production[0] if len(production) == 1 else production for production in productions]


FORMS = [
    # layout
    ("x |\n  y |\n  z", ["x", "y", "z"]),
    ("x\n  | y\n\n  | z", ["x", "y", "z"]),
    ("x  <b>  z ", [("x  ", B, "  z")]),
    ("x  \n   z", ["x\nz"]),
    ("x \\\n   z | \\\n w", ["x z", "w"]),
    ("/ | \\\n | x | \\", ["/", "\\", "x", "\\"]),
    ("x | x | <a>", ["x", "x", Ref("a")]),
    ("x\xa0|\xa0<b>\xa0z\u200b", ["x", (B, " z")]),
    ("é | 日本", ["é", "日本"]),
    # empty alternatives and stray bars
    ("x | | z |", ["x", (), "z", ()]),
    ("| x", [(), "x"]),
    ("", [()]),
    ('"" | None', [(), "None"]),
    ("\n | x\n | z", ["x", "z"]),
    ("x |\n z |", ["x", "z"]),
    ("x |\n | z", ["x", "z"]),
    ("x\n | z\n |", ["x", "z", ()]),
    ("\n | x", [(), "x"]),
    ("x<a> |\n z<a> |", [("x", Ref("a")), ("z", Ref("a")), ()]),
    # quotes
    ('"a|b" | \'<b>\' | "#" | \' \' | "::="', ["a|b", "<b>", "#", " ", "::="]),
    ("(<b> \"|\" <b>) | x'|'z", [("(", B, " | ", B, ")"), "x|z"]),
    ("'f('<b>','<b>')'", [("f(", B, ",", B, ")")]),
    ("8'h<b> | 8'b<b>", [("8'h", B), ("8'b", B)]),
    ("<b>'h<b> + <b>'h0", [(B, "'h", B, " + ", B, "'h0")]),
    ("don't | won't", ["don't", "won't"]),
    ("x' | <b>'", ["x'", (B, "'")]),
    ('5" | x', ['5"', "x"]),
    (r"'it\'s' | '\' | 'x'", ["it's", "\\", "x"]),
    ("“a|b” | ‘c’ | it’s", ["a|b", "c", "it’s"]),
    ("d['key'] | print(\"x\") | f(a, k='v')", ["d['key']", 'print("x")', "f(a, k='v')"]),
    ("{'lr': <b>} | ['p', 'q'] | x == 'yes'", [("{'lr': ", B, "}"), "['p', 'q']", "x == 'yes'"]),
    (r'x["<b>"] | print("a\n")', [('x["', B, '"]'), r'print("a\n")']),
    ("x[\"'k'\"] | f(\"|\") | f(' ')", ["x['k']", "f(|)", "f( )"]),
    # angle brackets
    ("< | > | <= | <> | <=> | <<", ["<", ">", "<=", "<>", "<=>", "<<"]),
    ("<b> < <b> | <b><=<b> | <b><<b> | <b>><b>", [(B, " < ", B), (B, "<=", B), (B, "<", B), (B, ">", B)]),
    ("x<1 and z>2 | f(x<1,z>2) | x < z > 1", ["x<1 and z>2", "f(x<1,z>2)", "x < z > 1"]),
    ('<p><b></p> | <br/> | <img src="x">', [("<p>", B, "</p>"), "<br/>", '<img src="x">']),
    ("< b >", [B]),
    # escapes
    (r"\l | \g | \le | \ge | \eb_div_\eb", ["<", ">", "<=", ">=", "|_div_|"]),
    (r"\<b\> | x\|z | \#", ["<b>", "x|z", "#"]),
    (r"x\nz\t\\n | \x41\u00e9", ["x\nz\t\\n", "Aé"]),
    (r"\w | \d+\b | \( | \<b>", [r"\w", r"\d+\b", r"\(", ("\\", B)]),
    (r"\left(<b>\right) | \nu \times \le \\", [(r"\left(", B, r"\right)"), r"\nu \times \le \\"]),
    (r"i\ln | x\lx[0]", ["i<n", "x<x[0]"]),
    # comments
    ("x # one | two\n # three\n | z // 2", ["x", "z // 2"]),
    ("x | #<b> |\n z #| w", ["x", "z"]),
    ("<b># note", [B]),
    ("x\n// a note", ["x"]),
    ("C | C# | F#4 | <b>#<b> | # | #ff0000", ["C", "C#", "F#4", (B, "#", B), "#", "#ff0000"]),
    ("#<b><b>", [("#", B, B)]),
    # marks
    (r"if x:{:<b>:}\nz{::}w", [("if x:", INDENT, B, DEDENT, NEWLINE, "z", NEWLINE, "w")]),
    ("'if x:{:\\n'<b>':}'\n z", [("if x:", INDENT, NEWLINE, B, DEDENT, NEWLINE, "z")]),
    ("{:.2f} | {:d} | {:} | {:a 1} | x[1:]", ["{:.2f}", "{:d}", "{:}", "{:a 1}", "x[1:]"]),
    ("if x:{:f({:>8}):}", [("if x:", INDENT, "f({:>8})", DEDENT)]),
    # ranges
    ("GE_RANGE:3 | x | 'GE_RANGE:2'", ["0", "1", "2", "x", "GE_RANGE:2"]),
    ("GE_RANGE: 2  # two", ["0", "1"]),
]


@pytest.mark.parametrize("body, expected", FORMS)
def test_forms(body, expected):
    assert choices(body) == expected


@pytest.mark.parametrize(
    "dialect, body, expected",
    [
        ("ponyge2", r"d['k'] | | \l\b # c" + "\n z", ["d[k]", "\\l\b", "z"]),
        ("sge3", r"'x' # y | None | \l | GE_RANGE:2", ["'x' # y", (), "<", "GE_RANGE:2"]),
        ("grape", "'x'  +\n  z | \\n{::} |", ["'x' + z", "\\n{::}", ()]),
        ("geva", "x   \\( \\\n | z", ["x (", "z"]),
        ("geva", r"""'a' | "|" | \<\l\n""", ["'a'", "|", "<\\l\n"]),
    ],
)
def test_dialects(dialect, body, expected):
    assert choices(body, dialect=dialect) == expected


def test_unknown_dialect():
    with pytest.raises(SettingsError, match="Did you mean ponyge2"):
        read_grammar("<a> ::= x", dialect="ponyge")


def test_names():
    grammar = read_grammar("# <z> ::= x\n<my  rule> ::= <a-b.c><E'>\n<a-b.c>\n ::= <my rule> | x <E'>::=y")
    assert [rule.name for rule in grammar.rules] == ["my rule", "a-b.c", "E'"]
    assert grammar.rules[1].productions == ((Ref("my rule"),), ("x",))


def test_number_of_variables():
    assert choices("GE_RANGE:dataset_n_vars", variables=2) == ["0", "1"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_saved(tmp_path, newline):
    text = "<a> ::= é |\n <b>\n<b> ::= y\n"
    (tmp_path / "g").write_bytes(text.replace("\n", newline).encode("utf-8-sig"))
    assert read_grammar(read_text(tmp_path / "g")) == read_grammar(text)


def test_unreadable_files(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 100)
    (tmp_path / "binary").write_bytes(b"\x81\x8d\x00")
    (tmp_path / "huge").write_text("x" * 101)
    for name, message in [("no", "No such file"), ("", "directory"), ("binary", "not text"), ("huge", "limit")]:
        with pytest.raises(GrammarError, match=message):
            read_text(tmp_path / name)


ERRORS = [
    ("", "1:1", "no rules"),
    ("# only this", "1:1", "no rules"),
    ("My grammar\n<a> ::= x", "1:1", "expected a rule"),
    ("<a> := x", "1:4", "expected ::= after <a>"),
    ("<a> ::= x\n<b> = y", "2:4", "expected ::= after <b>"),
    ("<a> ::= <b>\n<b> := y", "2:4", "expected ::= after <b>"),
    ("<a> ::= x\nb ::= y", "2:3", "must follow a rule's name"),
    ("<expr> ::= x |\n  1+<exp>", "2:5", "<exp> is not defined. Did you mean <expr>?"),
    ("<e> ::= x | <E>", "1:13", "Did you mean <e>?"),
    ("<a_b> ::= x | <a b>", "1:15", "Did you mean <a_b>?"),
    ("<e> ::= x | (<e + <e>)", "1:14", "no closing >"),
    ("<e> ::= x | sin(e>)", "1:17", "no opening <"),
    ("<a> ::= x\n <a> ::= y", "2:2", "defined twice, first on line 1"),
    ("<a> ::= <b>\n<b> ::= x<b>", "2:1", "<b> cannot finish"),
    ("<a> ::= GE_RANGE:dataset_n_vars", "1:9", "--variables N, or --data"),
    ("<a> ::= GE_RANGE:0", "1:9", "whole number"),
    ("<a> ::= GE_GENERATE:[1]", "1:9", "Write the productions out"),
    (r"<a> ::= \x00", "1:9", "not a character"),
    ("<a> ::= x\0", "1:10", "not plain text"),
    ("<a> ::= GE_RANGE:" + "9" * 5000, "1:9", "limit of 100,000"),
    ("<a> ::= GE_RANGE:100000 | x", "1:25", "limit of 100,000 productions"),
    ("<a> ::= " + "x|" * 100_000, "1:200008", "limit of 100,000 productions"),
    ("<a> ::= " + "x" * 2_000_000, "1:1", "limit of 2,000,000"),
    ("<a> ::= x\n" * 10_001, "10001:5", "limit of 10,000 rules"),
    ("".join(f"<r{n}> ::= <r{n + 1}>\n" for n in range(1000)) + "<r1000> ::= x", "1:1", "limit is 1,000"),
]


@pytest.mark.parametrize("text, place, message", ERRORS, ids=range(len(ERRORS)))
def test_errors_have_a_position(text, place, message):
    with pytest.raises(GrammarError) as caught:
        read_grammar(text, "g.bnf")
    first, _, caret = str(caught.value).split("\n")
    assert first.startswith(f"g.bnf:{place}: ") and message in first
    assert caret.strip() == "^"


def test_several_errors_at_once_in_the_order_of_the_file():
    with pytest.raises(GrammarError) as caught:
        read_grammar("<a> ::= x\n<a> ::= <c>\n<b> ::= <d>", "g")
    assert re.findall(r"g:(\d+:\d+)", str(caught.value)) == ["2:1", "2:9", "3:9"]
    assert "    <b> ::= <d>\n            ^" in str(caught.value)


def test_unreachable_rule_is_kept_with_a_warning(caplog):
    assert len(read_grammar("<a> ::= x\n<b> ::= y", "g").rules) == 2
    assert caplog.messages == ["g:2:1: <b> is unreachable from <a>, so it is never used."]


def test_spelling_is_plain_where_it_can_be():
    assert spell(("sin(", B, ") + 1")) == "sin(<b>) + 1"
    assert spell((B, " < ", B)) == '<b>" < "<b>'
    assert spell(()) == '""'


PIECES = [
    *"<>|\"'#\\ \n\t\r(),[]{}:=x1é“”‘’\xa0\u2028",
    *["<a>", "<b>", "<a> ::=", "\n<b> ::= ", "::=", "{:", ":}", "{::}", "GE_RANGE:", r"\n", r"\l", r"\x", r"\frac"],
    *["left", "eb", ".2f", "//", "None", "</b>", "\\x00", "<a"],
]


@pytest.mark.parametrize("dialect", [None, *(name for name in DIALECTS if name != "lark")])
def test_any_text_gives_a_grammar_or_a_positioned_error(dialect):
    rng, read = random.Random(3), 0
    for _ in range(1500):
        text = rng.choice(["", "<a> ::= ", "<b> ::= y\n<a> ::= x|"]) + "".join(
            rng.choices(PIECES, k=rng.randint(0, 12))
        )
        try:
            grammar = read_grammar(text, "g", dialect=dialect)
        except GrammarError as error:
            assert re.match(r"g:\d+:\d+: .*\n    .*\n +\^", str(error)), text
        else:
            assert read_grammar(write_grammar(grammar)) == grammar, text
            read += 1
    assert read > 100


def test_any_text_can_be_written():
    rng = random.Random(4)
    for _ in range(1500):
        marks = rng.choice([[], [NEWLINE], [INDENT, DEDENT]])
        pieces = [piece for piece in PIECES if not (marks and "\n" in piece)]
        production = []
        for separator in [*rng.choices([B, *marks], k=2), *marks]:
            production += filter(None, ["".join(rng.choices(pieces, k=rng.randint(0, 3))), separator])
        grammar = Grammar((Rule("a", (tuple(production), ())), Rule("b", (("y",),))))
        assert read_grammar(write_grammar(grammar)) == grammar, production


def test_a_rule_or_choice_behind_two_slashes_is_a_comment():
    assert read_grammar("<d> ::= a\n//| c\n  | b\n// <d> ::= c\n") == read_grammar("<d> ::= a | b")


def test_two_bars_that_look_like_an_operator_are_pointed_out(caplog):
    assert read_grammar("<c> ::= a||b | | c").rules[0].productions == (("a",), (), ("b",), (), ("c",))
    assert not caplog.text
    read_grammar("<c> ::= a || b")
    assert "1:11" in caplog.text and '"||"' in caplog.text
