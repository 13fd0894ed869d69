"""Programs are parsed back into derivations."""

import os
import random
from pathlib import Path

import pytest

from sgec.errors import DataError, GrammarError
from sgec.grammar import derive as derive_module
from sgec.grammar.analysis import heights
from sgec.grammar.derive import derive
from sgec.grammar.model import Mark, Ref, references
from sgec.grammar.reader import read_grammar, read_text

EXPRESSION = "<e> ::= <e> <op> <e> | sin(<e>) | not <e> | x | <d><d>\n<op> ::= + | *\n<d> ::= GE_RANGE:10"
ANT = r"""
<code> ::= <line> | <code>\n<line>
<line> ::= if food():{:<code>:}else:{:<code>:} | left() | move()
"""


def printed(grammar, derivation):
    """Return the text and the height of a derivation, checking that it is one."""
    numbers, parts = iter(derivation), []

    def expand(name):
        choice = next(numbers) - grammar.first_production[name]
        assert 0 <= choice < len(grammar.by_name[name].productions)
        height = 0
        for symbol in grammar.by_name[name].productions[choice]:
            if isinstance(symbol, Ref):
                height = max(height, expand(symbol.name))
            else:
                parts.append(symbol)
        return height + 1

    height = expand(grammar.start)
    assert next(numbers, None) is None
    if not any(isinstance(symbol, Mark) for production in grammar.productions for symbol in production):
        return "".join(parts), height
    lines, line, level = [], "", 0
    for part in [*parts, Mark.NEWLINE]:
        if isinstance(part, Mark):
            lines += ["  " * level + line.strip()] if line.strip() else []
            line, level = "", level + (part is Mark.INDENT) - (part is Mark.DEDENT)
        else:
            line += part
    return "\n".join(lines), height


def random_derivation(grammar, rng, depth):
    least = heights(grammar)

    def expand(name, left):
        productions = grammar.by_name[name].productions
        needs = [1 + max((least[child] for child in references(p)), default=0) for p in productions]
        choice = rng.choice([index for index, need in enumerate(needs) if need <= max(left, least[name])])
        yield grammar.first_production[name] + choice
        for child in references(productions[choice]):
            yield from expand(child, left - 1)

    return list(expand(grammar.start, depth))


def assert_round_trip(grammar, derivation):
    text, height = printed(grammar, derivation)
    again, least = printed(grammar, derive(grammar, text))
    assert again == text
    assert least <= height


def seeded(text, program):
    grammar = read_grammar(text)
    return printed(grammar, derive(grammar, program))[0]


def test_derivation_is_in_leftmost_order():
    assert derive(read_grammar(EXPRESSION), "sin(x) * 42") == [0, 1, 3, 6, 4, 11, 9]


def test_ambiguous_program_gets_a_balanced_tree():
    grammar = read_grammar("<e> ::= <e>+<e> | x")
    assert printed(grammar, derive(grammar, "+".join("x" * 32)))[1] == 6


@pytest.mark.parametrize("program", ["not x+sin(07)", "  not   x +\n sin( 07 )\r\n", "not\tx + sin (07)"])
def test_blanks_between_tokens_are_forgiven(program):
    assert seeded(EXPRESSION, program) == "not x + sin(07)"


def test_blanks_in_strings_and_text_are_kept():
    strings = "<s> ::= f(\"'\"<t>\"'\", 1)\n<t> ::= <c> | <c><t>\n<c> ::= a | ' '"
    assert seeded(strings, "f( 'a  a ' ,1)") == "f('a  a ', 1)"
    assert seeded("<t> ::= <c> | <c><t>\n<c> ::= a | ' '", " a  a \n") == " a  a "


@pytest.mark.parametrize(
    "program",
    [
        "if food():\n  move()\n  if food():\n    left()\n  else:\n    move()\nelse:\n  left()\nmove()",
        "\tif food() :\r\n\t\tmove()\r\n\r\n\t\tif food():\n\t\t\tleft()\n"
        "\t\telse:\n\t\t\tmove()\n\telse:\n\t\tleft()\n\tmove()\n",
        "if food():{:move(){::}if food():{:left():}else:{:move():}:}else:{:left():}{::}move()",
    ],
)
def test_indented_python(program):
    expected = "if food():\n  move()\n  if food():\n    left()\n  else:\n    move()\nelse:\n  left()\nmove()"
    assert seeded(ANT, program) == expected


def test_indentation_decides_which_block_a_line_is_in():
    for program in ("if food():\n  left()\nelse:\n  left()\n  move()", "if food():\n  left()\nelse:\n  left()\nmove()"):
        assert seeded(ANT, program) == program


def test_empty_productions_and_cycles():
    grammar = read_grammar('<a> ::= <a> | <b><a><b> | <b>\n<b> ::= <a> | "" | x')
    assert derive(grammar, "") == [2, 4]
    assert printed(grammar, derive(grammar, "xxx")) == ("xxx", 3)


@pytest.mark.parametrize(
    "text, program, message",
    [
        (EXPRESSION, "x + tan(x)", r":1:5: .*found 'tan' where the grammar allows .*'sin\('"),
        (EXPRESSION, "sin(x", r":1:6: .*found the end of the program .*'\)'"),
        (EXPRESSION, "x + 4 2", r":1:6: .*found a blank"),
        (EXPRESSION, "notx", r":1:4: .*found 'x' where the grammar allows a blank"),
        (EXPRESSION, "", r":1:1: .*found the end"),
        (ANT, "left()move()", r":1:7: .*allows a new line"),
        (ANT, "left()\n  move()", r":2:3: .*found an indented block"),
        (ANT, "if food():\n    left()\n  move()", r":3:3: .*indentation"),
        (EXPRESSION, "x" * 10_001, "limit of 10,000"),
    ],
    ids=range(9),
)
def test_misfit_says_where_and_why(text, program, message):
    with pytest.raises(DataError, match=message):
        derive(read_grammar(text), program)


def test_search_is_bounded(monkeypatch):
    monkeypatch.setattr(derive_module, "MAX_SECONDS", -1.0)
    with pytest.raises(DataError, match="too many ways"):
        derive(read_grammar(EXPRESSION), "x")


def test_random_grammars_round_trip():
    rng = random.Random(1)
    symbols = ["<a>", "<b>", "<c>", "x", "y", "xy", '" "', '""', "(", "{::}"]
    tried = 0
    while tried < 100:
        rules = (" | ".join("".join(rng.choices(symbols, k=rng.randint(1, 3))) for _ in range(3)) for _ in "abc")
        try:
            grammar = read_grammar("\n".join(f"<{name}> ::= {body}" for name, body in zip("abc", rules, strict=True)))
        except GrammarError:
            continue
        assert_round_trip(grammar, random_derivation(grammar, rng, 4))
        tried += 1


@pytest.mark.skipif("SGEC_CORPUS" not in os.environ, reason="SGEC_CORPUS is not set")
def test_real_grammars_round_trip():
    rng = random.Random(2)
    for path in sorted(Path(os.environ["SGEC_CORPUS"]).glob("grammars/*/*"))[::4]:
        grammar = read_grammar(read_text(path), variables=3)
        assert_round_trip(grammar, random_derivation(grammar, rng, 6))
