"""The native machine against CPython. SGEC_RANDOM_PROGRAMS sets how many programs each random test tries."""

import copy
import math
import os
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from program_oracle import EVERYTHING, OPENING, compare, in_cpython, machine_for, one_at_a_time, random_sentences

from sgec.codegen.engine import OUTCOMES, score_texts
from sgec.domains.programs.evaluator import Refused, Suite
from sgec.domains.programs.helpers import parse_helpers, run_helpers
from sgec.domains.programs.language import Language
from sgec.domains.programs.values import Failure
from sgec.domains.programs.vocabulary import BUILTINS
from sgec.grammar.reader import read_grammar
from sgec.synthesis.default_grammar import default_grammar
from sgec.synthesis.reading import read_examples

COUNT = int(os.environ.get("SGEC_RANDOM_PROGRAMS", "600"))

NUMBERS = [0, 1, -1, 2, -3, 7, 64, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), True, False]
NUMBERS += [0.0, -0.0, 0.5, -2.5, 2.675, 3.0, 1e-7, 1e16, 2.0**53, 2.0**63, 1e308, math.inf, -math.inf, math.nan]
STRINGS = ["", "a", "ab", " a b\n", "aXa", "-12", " 1_0 ", "1.5e3", "nan", "0x1", "Straße ǆ", "ΟΔΟΣ Σ", "٣", "😀İ\x1c"]
OTHERS = [None, [], [1], [3, 1, 2, 1], [0.5, 1, True], ["b", "a", "ab"], [[2], [1, 0]], [1, "a"], (), (1, 2), ("a",)]
VALUES = NUMBERS + STRINGS + OTHERS
FEW = [0, 1, -1, -2, 3, 99, None, 1.0, "", "a", "aXa", [3, 1, 2, 1]]
OPERATORS = "+,-,*,/,//,%,**,<<,>>,&,|,^,<,<=,==,!=,>,>=,in,not in,and,or,is,is not"

HELPERS = '''
TABLE = [3, 1, 4]
def divInt(a, b):
    """These six are what PonyGE2's grammars call."""
    return a // b if b > 0 else a
def mod(a: int, b: int = 3) -> int:
    if b <= 0.5:
        return a
    else:
        return a % b
def div(a, b): return a / b if b > 1e-5 else a
def saveOrd(text): return ord(text[0]) if text else 32
def saveChr(code): return chr(code % 128)
def saveRange(start, end): return range(start, min(end, start + 50))
def getCharFromString(text, at): return text[at % len(text)] if text else ""
def getIndexIntList(items, at):
    if not items:
        return int()
    return items[at % len(items)]
def setListIndexTo(items, at, item):
    if items:
        items[at % len(items)] = item
def deleteListItem(items, at):
    if not items:
        return
    del items[at % len(items)]
def first(items, least):
    least += 1
    for item in items:
        if item >= least:
            found = item
            break
    return found
'''

# Little of this is typed, so that variables change type, lists are shared, and lanes part and fail in all ways.
WILD = r"""
<program> ::= <block>{::}return <e>, a, xs | r = <e>{::}t = <l>{::}<block>{::}return r, t, xs, <e>
<block> ::= <line> | <line>{::}<block> | <line>{::}<line>
<line> ::= <v> = <e> | <v> = <n> | <v> <op>= <n> | t = <l> | t = xs | <v>, <v> = <e>, <e> | a, (b, r) = <n>, <l>
  | xs.append(<n>) | t.insert(<n>, <n>) | xs[<n>] = <n> | xs[<n>] += <n> | xs += <l> | t *= <n> | del xs[<n>]
  | xs[<n>:<n>] = <l> | xs.sort(reverse=<c>) | setListIndexTo(<l>, <n>, <n>) | r = xs[0] = <n>
  | if <c>:{:<block>:} | if <c>:{:<block>:}elif <c>:{:return <e>:}else:{:<block>:}
  | for <v> in <l>:{:<body>:} | for <v>, <v> in <pairs>:{:<body>:}else:{:<line>:} | while <c>:{:<body>{::}a += 1:}
<body> ::= <block> | <block>{::}if <c>:{:<leave>:} | if <c>:{:<leave>:}else:{:<line>:}<line>
<leave> ::= break | continue | return <e>
<v> ::= a | b | r | a | b
<e> ::= <n> | <n> | <l> | <c> | s | (<e> <op> <e>) | (<e> and <e>) | (<e> or <e>) | (<e> if <c> else <e>) | str(<n>)
<n> ::= a | b | a | b | r | 0 | 1 | 2 | -1 | 0.5 | True | (<n> <op> <n>) | (<n> <op> <n>) | -<n> | +<n> | abs(<n>)
  | min(<n>, <n>) | max(<n>, <n>, <n>) | len(<l>) | <l>[<n>] | xs.pop() | mod(<n>) | mod(<n>, <n>) | first(<l>, <n>)
  | sum(<n> for <v> in <l> if <c>) | max(<l>, key=abs) | len(set(<l>)) | TABLE[<n>] | int(<n>)
<l> ::= xs | xs | t | [] | [<n>, <n>] | [a, 1, <n>, 2, b, <n>] | <l>[<n>:] | <l>[::-1] | list(range(<n>))
  | sorted(<l>, key=mod)
  | [<n> for <v> in <l>] | [<n> for <v> in <l> if <c> for <v> in <l>] | list(map(abs, <l>)) | list(dict.fromkeys(<l>))
<pairs> ::= enumerate(<l>) | zip(<l>, reversed(<l>))
<c> ::= <n> <cmp> <n> | <n> <cmp> <n> | <n> <cmp> <n> <cmp> <n> | (not <c>) | (<c> and <c>) | (<c> or <c>) | <n> | <l>
  | (<n> in <l>) | any(<c> for <v> in <l>) | all(<c> for <v> in <l>)
<cmp> ::= "<" | "<=" | == | != | ">" | ">="
<op> ::= + | - | * | // | % | /
"""

# Loops that soon fall into cycles, with counters of every kind, which the machine skips through.
CYCLES = r"""
<program> ::= t = xs{::}<loop>{::}<change>{::}return a, b0, i0, i1, i2, s, xs, t, t is xs
<loop> ::= while <c>:{:<body>{::}if <counter> <cmp> <bound>:{:break:}<counter> += <step>:} | while <c>:{:<body>:}
<body> ::= <change> | <change> | <change>{::}<body> | if <c>:{:<body>:} | i2 = 0{::}<loop> | for i2 in xs:{:<body>:}
<change> ::= <v> = <n> | <v> += <n> | <v> -= <n> | b0 = <c> | s = s[1:] + s[:1] | s += s[:<n>] | a, i1 = i1, a
  | t = xs[:] | t, xs = xs, t | t.reverse() | t.append(<n>) | t[:1] = [<n>] | xs += t[:<n>]
<v> ::= a | i1 | i2
<counter> ::= i0 | i0 | i2
<n> ::= a | i0 | i1 | 0 | 1 | 3 | -a | -i1 | len(t) | 0.5 | i1 % 3
<c> ::= True | True | not b0 | <n> <cmp> <n> | <bound> <cmp> <counter> | s
<cmp> ::= ">" | ">" | ">=" | "<" | !=
<bound> ::= 7 | 40 | 101 | -30
<step> ::= 1 | 1 | 3 | -1 | a
"""


def check(texts, language, cases, *, also_singly=False):
    """Return a count of how the cases ended."""
    namespace = {"stop": SimpleNamespace(value=False), "loopBreakConst": 1500}
    namespace |= run_helpers(language.helpers.source, "<helpers>")
    endings = Counter()
    singly = one_at_a_time(language, cases) if also_singly else None
    with machine_for(language, cases) as machine:
        for text in texts:
            function = in_cpython(machine.complete(text), language, namespace)
            if function is None:
                with pytest.raises(Refused):
                    machine.run(text)
                continue
            results = machine.run(text)
            endings += compare(text, results, function, cases)
            if singly:
                assert repr(singly(text)) == repr(results), text
    return endings


def assert_mostly_compared(endings):
    assert endings["RETURNED"] > 0.1 * endings.total(), endings
    assert endings["OVER_LIMIT"] + endings["UNSUPPORTED"] < 0.1 * endings.total(), endings


@pytest.mark.native
def test_each_operator_on_each_pair_of_values():
    cases = list(product(VALUES, repeat=2))
    texts = [f"a {operator} b" for operator in OPERATORS.split(",")] + ["a[b]", "min(a, b)", "max(a, b)"]
    texts += [f"1 if a {operator} b else 0" for operator in ("<", "<=", "==", "!=", ">")]
    texts += [f"c = a\na {operator}= b\nreturn a, c" for operator in "+*"]
    assert_mostly_compared(check(texts, Language(("a", "b")), cases, also_singly=False))
    numbers = list(product(NUMBERS, repeat=2))
    assert_mostly_compared(check(texts, Language(("a", "b")), numbers, also_singly=True))


@pytest.mark.native
def test_each_built_in_on_each_kind_of_argument():
    cases = {0: [(0,)], 1: [(each,) for each in VALUES], 3: list(product(FEW, repeat=3))}
    cases[2] = list(product(VALUES[::2] + STRINGS[1:5:2], VALUES[1::2] + [0, "", "a", None]))
    texts = {0: [], 1: ["-a", "+a", "~a", "not a"], 2: ["b, c = a\nreturn c"], 3: ["a[b:c]", "a[b::c]", "a[:b:c]"]}
    for row in BUILTINS:
        if "MAKES" in row.traits or row.name.startswith(("sgec", "Levenshtein")):
            continue
        for count in range(row.least, min(row.most, 3) + 1):
            names = ", ".join("abc"[:count])
            call = f"a{row.name}({names[3:]})" if row.name[0] == "." else f"{row.name}({names})"
            texts[count].append(
                f"list({call})" if row.name in ("range", "zip", "reversed", "enumerate") else f"{call}, a"
            )
    endings = Counter()
    for count in cases:
        endings += check(texts[count], Language(tuple("abc"[: max(count, 1)])), cases[count])
    assert_mostly_compared(endings)


def test_the_case_and_class_of_each_letter():
    letters = [
        chr(code) for code in range(sys.maxunicode + 1) if chr(code).upper() != chr(code).lower() or code < 0x700
    ]
    methods = "lower upper title swapcase isalpha isdigit isalnum isspace islower isupper split"
    text = ", ".join(f"a.{method}()" for method in methods.split())
    assert check([text], Language(("a",)), [(letter,) for letter in letters]) == {"RETURNED": len(letters)}


def test_floats_print_and_round_as_in_cpython():
    random = Random(1)
    reals = [round(random.uniform(-1, 1), random.randint(1, 18)) * 10 ** random.randint(-8, 20) for _ in range(2000)]
    texts = ["str(a), float(str(a)), round(a), round(a, 2), a % 0.1, a // 0.1"]
    assert_mostly_compared(check(texts, Language(("a",)), [(real,) for real in reals]))


@pytest.mark.native
def test_random_statements():
    random = Random(2)
    cases = [(a, b, xs, "ab") for a, b in [(0, 1), (2, -1), (1.5, 3), (True, 2)] for xs in ([], [2, 0, 1], [1, -1.5])]
    language = Language(("a", "b", "xs", "s"), helpers=parse_helpers(HELPERS, "<helpers>"), steps=2000)
    texts = random_sentences(read_grammar(WILD, "wild.bnf"), random, 2 * COUNT, 8)
    assert_mostly_compared(check(texts, language, cases))
    # A simulator's lists are its own, so each call gets one that the last has not changed.
    texts = [f"xs = xs[:]\n{text}" for text in texts[: COUNT // 2]]
    assert_mostly_compared(check(texts, language, cases, also_singly=True))


@pytest.mark.native
def test_skipping_a_loops_cycles_changes_no_result_and_no_limit():
    cases = [(a, xs, s) for a in (0, 1, -2) for xs, s in [([], ""), ([1, 2], "ab"), ([4, 4, 5], "aab")]]
    texts = [f"{OPENING}{text}" for text in random_sentences(read_grammar(CYCLES, "cycles.bnf"), Random(7), COUNT, 7)]
    texts = [text.replace("t = xs\n", "t = xs = xs[:]\n", 1) for text in texts]
    endings = check(texts, Language(("a", "xs", "s"), steps=700), cases, also_singly=True)
    assert min(endings["RETURNED"], endings["OVER_LIMIT"]) > 0.1 * endings.total()


@pytest.mark.native
@pytest.mark.parametrize(
    "examples",
    [
        [(([3, -1, 0, 7], 2), [1]), (([], 0), [2]), (([5, 5], -3), []), (([-2], 40), [1])],
        [(("the quick fox", ["a", "bc"]), "x y"), (("", []), "é"), (("Größe 12", [""]), "AB"), ((" 7", ["7"]), "")],
        [((1.5, [0.25, -4.0], [[1], [2, 3]]), (0.5, True)), ((-2, [], []), (3.0, False))],
    ],
    ids=["lists", "strings", "floats"],
)
def test_random_programs_of_default_grammars(examples):
    examples = read_examples(examples)
    grammar = read_grammar(default_grammar(examples, examples.input_names), "default.bnf")
    endings = check(random_sentences(grammar, Random(3), COUNT, 9), Language(examples.input_names), examples.inputs)
    assert_mostly_compared(endings)
    assert not endings["UNSUPPORTED"]


@pytest.mark.skipif("SGEC_SUITES" not in os.environ, reason="needs SGEC_SUITES")
@pytest.mark.native
@pytest.mark.parametrize("name", ["median", "number-io", "count-odds", "replace-space-with-newline"])
def test_random_programs_of_ponyge2s_grammars(name):
    folder = Path(os.environ["SGEC_SUITES"], "programs", name)
    examples = read_examples(folder / "train.jsonl")
    grammar = read_grammar((folder / "ponyge2.bnf").read_text(), "ponyge2.bnf")
    inputs = tuple(f"in{at}" for at in range(len(examples.input_names)))
    outputs = tuple(f"res{at}" for at in range(len(examples.output_names)))
    language = Language(inputs, outputs, helpers=parse_helpers(HELPERS, "<helpers>"))
    texts = random_sentences(grammar, Random(4), COUNT // 4, 12)
    assert_mostly_compared(check(texts, language, examples.inputs[:3]))


@pytest.mark.native
def test_any_text_is_scored_or_malformed():
    random = Random(5)
    language = Language(("a", "b", "xs", "s"), helpers=parse_helpers(HELPERS, "<helpers>"), steps=2000)
    cases = [(1, 2, [1, 2], "ab"), (0, 0.5, [], "")]
    pieces = [
        *"()[]:,.'\"\\\n\t #%=*_0é\0",
        "    ",
        "def f(a):",
        "for ",
        " in ",
        "return ",
        "loopBreak%",
        "1e999",
        "9" * 19,
    ]
    texts = random_sentences(read_grammar(WILD, "wild.bnf"), random, 2 * COUNT, 6)
    for at, text in enumerate(texts):
        start = random.randrange(len(text))
        new = random.choice([random.choice(pieces), random.choice(texts)[start : start + random.randrange(20)], ""])
        texts[at] = text[:start] + new + text[start + random.randrange(4) :]
    huge = ["a" + " + a" * 10**5, "(" * 10**5, "-" * 10**5 + "a", "a = 1\n" * 10**5, "[" + "1, " * 10**5 + "]", ""]
    huge += ["mod(" * 150 + "a" + ")" * 150, "[" * 150 + "]" * 150, "xs.append(xs)\nreturn xs == [xs], xs"]
    huge += ["".join(f"def f{n + 1}(a): return f{n}(f{n}(1))\n" for n in range(60)).replace("f0", "abs")]
    suite = Suite.without_outputs(language, cases)
    outcomes = score_texts(suite, EVERYTHING, texts + huge)[1]
    assert {OUTCOMES[outcome] for outcome in outcomes} == {"scored", "malformed"}
    scored = [text for text, outcome in zip(texts, outcomes, strict=False) if OUTCOMES[outcome] == "scored"]
    assert_mostly_compared(check([text for text in scored if not text.startswith("def")], language, cases))


@pytest.mark.parametrize(
    "text",
    [
        "while True: pass",
        "while True: xs += xs",
        "'a' * 10 ** 12",
        "list(range(10 ** 15))",
        "9 ** 9 ** 9",
        "2 ** 62 * 2",
        "99999999999999999999",
        "for x in xs: xs.append(x)",
    ],
)
def test_a_limit_ends_the_case(text):
    with machine_for(Language(("xs",)), [([1],)]) as machine:
        assert machine.run(text) == [Failure.OVER_LIMIT]


def test_a_loop_takes_a_step_for_each_pass():
    with machine_for(Language(("n",), steps=100), [(99,), (100,), (101,)]) as machine:
        assert machine.run("while n: n -= 1\nreturn n") == [0, 0, Failure.OVER_LIMIT]


def test_a_program_cannot_change_the_examples():
    cases = [([[1], [2]],), ([[3]],)]
    with machine_for(Language(("rows",)), copy.deepcopy(cases)) as machine:
        assert machine.run("rows[0].append(5)\nrows.append(rows[0])\nreturn rows") == [
            [[1, 5], [2], [1, 5]],
            [[3, 5]] * 2,
        ]
        assert machine.run("rows") == [rows for (rows,) in cases]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("print(a)", "print"),
        ("a.zfill(3)", "zfill"),
        ("'%d' % a", "%"),
        ("set(a)", "set"),
        ("list(set(a))", "set"),
        ("(x for x in a)", "for"),
        ("def f(a): return f(a)", "f"),
        ("sorted(a, cmp=len)", "cmp"),
        ("len", "len"),
    ],
)
def test_what_the_machine_lacks_is_refused_by_name(text, word):
    with machine_for(Language(("a",)), [(1,)]) as machine, pytest.raises(Refused) as refused:
        machine.run(text)
    assert refused.value.word == word


def test_edit_distance():
    def by_table(first, second):
        row = list(range(len(second) + 1))
        for letter in first:
            above, row = row, [row[0] + 1]
            for at, other in enumerate(second):
                row.append(min(row[-1] + 1, above[at + 1] + 1, above[at] + (letter != other)))
        return row[-1]

    random = Random(6)
    words = ["".join(random.choices("abé", k=length)) for length in (0, 1, 5, 9, 63, 64, 65, 130, 200)]
    cases = list(product(words, repeat=2))
    with machine_for(Language(("a", "b")), cases) as machine:
        assert machine.run("Levenshtein.distance(a, b)") == [by_table(*case) for case in cases]
