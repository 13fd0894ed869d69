import random
import re

import pytest
from python_reader import Unread, read_in_c, read_in_python

NAMES = ["a", "b", "größe", "a_rather_long_name", "iffy", "note", "another_long_name", "_"]
LITERALS = [
    *("0", "7", "00", "1.5", ".5e-3", "2.", "1e400", "9223372036854775807", "9223372036854775808"),
    *("True", "False", "None", "''", "'a # b'", '"é€😀"', r"'\n\t\\\'\q\0\101\x41\u20ac\U0001f600'"),
    *("'a' \"b\"", '"""two\nlines " "" """', "'one\\\nline'", "[]", "()"),
]
ARITHMETIC = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"]
OPERATORS = [*ARITHMETIC, "<", "<=", ">", ">=", "==", "!=", " in ", " not  in ", " is ", " is not ", " and ", " or "]
FORMS = {
    "E": [
        *["E O E"] * 6,
        *("-E", "+E", "~E", "(not E)", "(E if E else E)", "(E)", "( E # note\n)", "[E]", "[E,\n E,]", "(E,)", "(E, E)"),
        *("N[E]", "N[E:E]", "N[::E]", "N[:]", "N[E: :]", "N(E)", "N()", "N(E, key=E,)", "N.b(E).c", "(E)[E]"),
        *("[E for T in E]", "[E for T, T in E if E for T in E]", "N(E for T in E if not E)", "E \\\n + E"),
    ],
    "T": ["N", "N", "N[E]", "N[E:]", "N.b", "(N, N)", "[N, (N,)]"],
    "S": [
        *("T = E", "T = T = E, E", "T, T = E,", "N A= E", "N[E] A= E", "E", "not E", "E if E else E if E else E"),
        *("return", "return E, E", "del N[E]", "pass", "break", "continue", "S; S", "pass;"),
    ],
}
HEADERS = ["if E:", "while E:", "for T in E:", "for N, in E, E:", "def N(x, y=E):", "def N():"]


def expand(form, rng, depth):
    def replacement(found):
        kind = found[0]
        if kind in "NOA":
            return rng.choice({"N": NAMES, "O": OPERATORS, "A": ARITHMETIC}[kind])
        if depth <= 0:
            return rng.choice({"E": NAMES + LITERALS, "T": NAMES, "S": ["pass"]}[kind])
        return expand(rng.choice(FORMS[kind]), rng, depth - rng.choice([1, 1, 2]))

    return re.sub(r"\b[ETSNOA]\b", replacement, form)


def random_block(rng, margin="", depth=2):
    lines = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        if not depth or rng.random() < 0.5:
            lines.append(margin + expand("S", rng, 3) + rng.choice(["", "", "  # note", "\n", "\n  # note"]))
            continue
        headers = [rng.choice(HEADERS)]
        headers += ["elif E:"] * rng.randrange(3) * headers[0].startswith("if")
        headers += ["else :"] * rng.randrange(2) * (not headers[0].startswith("def"))
        for header in headers:
            inner = margin + rng.choice(["    ", " ", "\t"])
            body = " " + expand("S", rng, 2) if rng.random() < 0.3 else "\n" + random_block(rng, inner, depth - 1)
            lines.append(margin + expand(header, rng, 2) + body)
    return "\n".join(lines)


def damaged(text, rng):
    at = rng.randrange(len(text))
    insertions = ["", "", *" \t\n\\#'\"()[]:;,.=*-<!0eoxé\0\r\f", "if ", " not ", " for ", "else", "    "]
    return text[:at] + rng.choice(insertions) + text[at + rng.choice([0, 0, 1, 1, 2, 6]) :]


@pytest.mark.native
def test_the_tree_is_pythons(count=500, seed=1):
    rng = random.Random(seed)
    texts = [random_block(rng) for _ in range(count)]
    expected = list(map(read_in_python, texts))
    for text, tree in zip(texts, expected, strict=True):
        assert read_in_c(text) == tree, text
    assert sum(tree is not None for tree in expected) > count / 2


@pytest.mark.native
def test_a_damaged_program_is_malformed_or_has_pythons_tree(count=1500, seed=2):
    rng, read = random.Random(seed), 0
    for _ in range(count):
        text = damaged(random_block(rng, depth=1), rng)
        if tree := read_in_c(text):
            read += 1
            try:
                assert tree == read_in_python(text), text
            except Unread:
                assert "del" in text, text  # `del a, b` is read as `del (a, b)`
    assert count / 10 < read < count / 2


@pytest.mark.native
@pytest.mark.parametrize(
    "piece", ["(", "[", "-", "not ", "a(", "a[", "a**", "1 if 1 else ", "[a for a in ", "f(k=", "'", "\\\n", "if 1:"]
)
def test_no_text_overflows_the_stack(piece):
    assert read_in_c(piece * 50_000 + "1)") is None


@pytest.mark.native
def test_long_programs_are_read_and_endless_nesting_is_not():
    for text in ["a+" * 50_000 + "a", "a<" * 50_000 + "a", "a," * 50_000, "a\n" * 50_000, "a" + "[:]" * 50_000]:
        assert read_in_c(text, convert=False)
    assert read_in_c("if a: pass\n" + "elif a: pass\n" * 50_000) is None
    assert read_in_c("+".join(f"n{number}" for number in range(50_000))) is None


@pytest.mark.native
@pytest.mark.parametrize("header, most", [("if a:", 99), ("while a:", 20)])
def test_blocks_nest_as_deeply_as_in_python(header, most):
    def nested(depth):
        return "".join(f"{' ' * level}{header}\n" for level in range(depth)) + " " * depth + "pass"

    assert read_in_c(nested(most)) == read_in_python(nested(most)) is not None
    assert read_in_c(nested(most + 1)) is None


@pytest.mark.native
def test_any_bytes_are_safe():
    rng = random.Random(3)
    for _ in range(1000):
        noise = bytes(rng.choices(b"\\\\'xuU0(\n\x80\xc3\xe2\xf0\xff", k=rng.randrange(8)))
        assert read_in_c(b"a = '" + noise + b"\xf0") is None
