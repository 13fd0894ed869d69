"""EBNF, lowered to plain productions."""

import random
import re
from collections import Counter
from itertools import product

import pytest
from click.testing import CliRunner
from derivation_oracle import random_sentences

from sgec.cli.grammar import inspect
from sgec.errors import GrammarError
from sgec.grammar.model import Ref
from sgec.grammar.reader import read_grammar
from sgec.grammar.writer import write_grammar


def read(text):
    return read_grammar(text, "g.ebnf", variables=2)


def language(grammar, longest):
    """Every sentence up to a length, as the least fixed point of the rules."""
    found = {rule.name: set() for rule in grammar.rules}
    while True:
        before = sum(map(len, found.values()))
        for rule in grammar.rules:
            for production in rule.productions:
                texts = {""}
                for symbol in production:
                    endings = found[symbol.name] if isinstance(symbol, Ref) else {symbol}
                    texts = {a + b for a in texts for b in endings if len(a + b) <= longest}
                found[rule.name] |= texts
        if sum(map(len, found.values())) == before:
            return found[grammar.start]


def random_expression(rng, depth, iso):
    """The same language as EBNF and as a regular expression."""
    kind = rng.randrange(6 if depth else 2)
    if kind == 0:
        text = "".join(rng.choices("ab1", k=rng.randint(0, 2)))
        return rng.choice(['"{}"', "'{}'"]).format(text), f"(?:{text})"
    if kind == 1:
        return rng.choice([("[a-b]", "[ab]"), ('"a".."b"', "[ab]"), ("[^ -0a2-`c-~]", "[b1]"), ("#x61", "a")])
    parts = [random_expression(rng, depth - 1, iso) for _ in range(rng.randint(2, 3))]
    texts, patterns = zip(*parts, strict=True)
    if kind == 2:
        return f"({(', ' if iso else ' ').join(texts)})", f"(?:{''.join(patterns)})"
    if kind == 3:
        return f"({' | '.join(texts)})", f"(?:{'|'.join(patterns)})"
    operator = rng.choice(["?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}", "{,1}"])
    if iso and operator == "*":
        return f"{{ {texts[0]} }}", f"(?:{patterns[0]}*)"
    return f"({texts[0]}){operator}", f"(?:{patterns[0]}{operator})"


@pytest.mark.parametrize("head", ["<s> ::= {}", "s ::= {}", "s = {};"])
def test_the_language_is_that_of_the_same_regular_expression(head):
    rng = random.Random(head)
    strings = ["".join(letters) for length in range(5) for letters in product("ab1", repeat=length)]
    for _ in range(150):
        text, pattern = random_expression(rng, 3, iso=head.endswith(";"))
        grammar = read(head.format(text))
        assert language(grammar, 4) == set(filter(re.compile(pattern).fullmatch, strings)), text
        assert read_grammar(write_grammar(grammar)) == grammar


@pytest.mark.parametrize(
    "text, sentences",
    [
        ("<s> ::= <d>{2}\n<d> ::= [0-1]", "00 01 10 11"),
        ("<s> ::= -2..1 | 9..10", "-2 -1 0 1 9 10"),
        ("<s> ::= x a..c", "xa xb xc"),
        ("<s> ::= -?<op>\n<op> ::= + | * | /", "+ * / -+ -* -/"),
        ('<s> ::= "x[" GE_RANGE:dataset_n_vars "]"', "x[0] x[1]"),
        ('<s> ::= [<t>] "a" ;\n<t> ::= "b" ;', "a ba"),
        ('<s> ::=\n  | "a"  # one\n  | "b"  // two', "a b"),
        ('(* a\nnumber *) s = [sign], 2 * d;\nsign = "-"; d = "1" | "2".', "11 12 21 22 -11 -12 -21 -22"),
        ('s = ["-" | "]"], [ [d], "x" ], "y"; d = "1";', "y -y ]y xy -xy ]xy 1xy -1xy ]1xy"),
        ("[1] s ::= [+-]? my-digit /* W3C */\n[2] my-digit ::= [#x30-#x31]", "0 1 +0 +1 -0 -1"),
        (r"""s ::= ["'] | '\' | "\"" | [\]\[]""", "\" ' \\ ] ["),
    ],
)
def test_forms(text, sentences):
    assert language(read(text), 5) == set(sentences.split())


def test_blocks_have_their_marks():
    grammar = read('s ::= "if x:{:" line{2} ":}y"\nline ::= "z\\n"')
    assert random_sentences(grammar, 1) == ["if x:\n    z\n    z\ny"]


@pytest.mark.parametrize(
    "file, body, counts",
    [
        ("g.ebnf", "a @3 | b", [3, 1]),
        ("g.ebnf", "a @0.7 | b @0.2 | c @0.1", [7, 2, 1]),
        ("g.ebnf", "(a @2 | b)", [2, 1]),
        ("g.ebnf", "a @1e9 | b", [1000, 1]),
        ("g.bnf", "a GE_WEIGHT:2.5 | b", [5, 2]),
        ("g.bnf", '"a" GE_WEIGHT:6 | b GE_WEIGHT:6', [6, 6]),
    ],
)
def test_weights_become_repeats(file, body, counts):
    grammar = read_grammar(f"<s> ::= {body}", file)
    assert Counter(grammar.productions) == {(letter,): count for letter, count in zip("abc", counts, strict=False)}
    assert read_grammar(write_grammar(grammar)) == grammar


@pytest.mark.parametrize(
    "text, place, message",
    [
        ('<s> ::= ("a" | "b"', "1:9", "( is not closed"),
        ('<s> ::= "a")', "1:12", "closes nothing"),
        ("<s> ::= <s> + <s> | x", "1:13", 'write "+"'),
        ('s ::= "a" trm\nterm ::= "b"', "1:11", "Did you mean <term>?"),
        ('s ::= [a-z] - "a"', "1:13", "exceptions"),
        ('s ::= "a', "1:7", "quote is not closed"),
        ("s ::= 1 " + "(* " * 99_999, "1:9", "comment is not closed"),
        ("<s> ::= 9..0", "1:9", "lower end"),
        ("<s> ::= [z-a]", "1:9", "bad character range"),
        ("<s> ::= a{3,2}", "1:10", "lower count"),
        ("<s> ::= a{999}", "1:1", "limit of 256"),
        ("<s> ::= 0..999999999999", "1:9", "limit of 100,000"),
        ("<s> ::= " + " ".join(f"[{n % 10}x{n}]{{0,256}}" for n in range(99)), "1:1", "200,000 references"),
        ("<s> ::= " + "(" * 999, "1:39", "nest deeper"),
        ("<s> ::= a" + "+" * 999, "1:12", "operators in a row"),
        ("<s> ::= a @0 | b", "1:11", "above 0"),
        ("<s> ::= a @2 b", "1:11", "end of its choice"),
        ("<s> ::= <s>+", "1:1", "cannot finish"),
    ],
    ids=range(18),
)
def test_errors_have_a_position(text, place, message):
    with pytest.raises(GrammarError) as caught:
        read(text)
    assert str(caught.value).startswith(f"g.ebnf:{place}: ") and message in str(caught.value)


@pytest.mark.parametrize(
    "body, message", [("sin(<s>)", "only group"), ("<s>+<s>", "repeats <s>"), ("not <s>", "blank outside quotes")]
)
def test_bnf_that_ebnf_reads_otherwise_is_pointed_out(caplog, body, message):
    read(f"<s> ::= x | {body}")
    assert message in caplog.text


def test_inspect_shows_the_plain_rules(tmp_path):
    (tmp_path / "number.ebnf").write_text('number ::= "-"? [0-2]+')
    shown = CliRunner().invoke(inspect, [str(tmp_path / "number.ebnf"), "--representation", "dsge"]).output
    assert '<number> ::= <number.1><number.2>\n  <number.1> ::= "" | -\n' in shown
    assert "<number.2> ::= <number.3> | <number.3><number.2>\n  <number.3> ::= 0 | 1 | 2\n" in shown
