"""The tree of an expression: reading, printing, evaluating and constants, against Python's own reading."""

import ast
import pickle
import random

import numpy as np
import pytest

from sgec.errors import DataError
from sgec.expressions.constants import constants, filled, tunable, without_fit
from sgec.expressions.evaluation import evaluate
from sgec.expressions.poles import has_pole
from sgec.expressions.primitives import BY_NAME, FUNCTIONS, in_numpy
from sgec.expressions.printing import quoted, write
from sgec.expressions.reading import read
from sgec.expressions.tree import Node, apply, factors, number, size, substitute, sum_of, terms, variable, variables

COLUMNS = {"a": 0, "b": 1}
X = np.random.default_rng(0).uniform(-2, 2, (50, 2))


def bracketed(rng, depth):
    if not depth or rng.random() < 0.1:
        return rng.choice(["a", "b", "2", "-3", "0.5", "-1.5", "True", "x[:, 1]", "c", "c[2]", "tune(-2.0)", "np.pi"])
    a, b, c = (f"({bracketed(rng, depth - 1)})" for _ in range(3))
    infix = rng.choice(["+", "-", "*", "/", "**", "//", "%", "<", "==", "&", "|", "^", "or"])
    prefix = rng.choice(["-", "+", "~", "not ", "np.sin", "fit"])
    return rng.choice([*[f"{a} {infix} {b}"] * 4, prefix + a, f"{a} if {b} else {c}", f"{a} < {b} <= {c}"])


def test_printing_keeps_the_tree_with_no_spare_brackets():
    rng = random.Random(0)
    for _ in range(500):
        text = bracketed(rng, 3)
        tree = read(text)
        assert read(write(tree)) is tree
        assert write(tree).count("(") <= ast.unparse(ast.parse(text)).count("(")
        if " or " not in text:  # Python's tree tells (a or b) or c from a or b or c
            assert ast.dump(ast.parse(write(tree))) == ast.dump(ast.parse(text))


def test_spacing_changes_nothing_and_types_are_kept():
    assert read("c+c*x0") is read(" (c) + c * x0 ")
    assert len({number(1), number(1.0), number(True), number(0.0), number(-0.0)}) == 5
    assert write(apply("pow", number(-2), apply("sin", variable("a")))) == "(-2)**sin(a)"
    assert write(read("a |_div_| (b |_div_| a)")) == "a |_div_| (b |_div_| a)"
    with pytest.raises(AttributeError):
        read("a").op = "number"


def test_a_column_may_have_any_name():
    assert variables(read("c*pi*const", ["c", "pi"])) == ["c", "pi"]
    assert variables(read("\N{MICRO SIGN}.scaled", ["\N{MICRO SIGN}"])) == ["\N{MICRO SIGN}.scaled"]


@pytest.mark.parametrize("text", ["a +", "a, b", "sin(a, b)", "f(a)", "a << 1", "x[a]", "tune(a)", "a.b.c", "None"])
def test_what_is_not_a_formula(text):
    with pytest.raises(DataError):
        read(text)


def test_parts():
    tree = read("a - 2*b/(a*c) + (a + b)")
    assert [write(term) for term in terms(tree)] == ["a", "-(2*b/(a*c))", "a + b"]
    assert sum_of(terms(tree)) is tree
    assert [(write(each), n) for each, n in factors(read("2*b/(a/c)"))] == [("2", 1), ("b", 1), ("a", -1), ("c", 1)]
    assert write(substitute(read("a.centred**2"), {"a.centred": read("a - 3")})) == "(a - 3)**2"
    assert [size(read(text)) for text in ("-2*a", "fit(tune(-2))", "a < b < 1")] == [4, 1, 6]


def test_constants():
    tree = read("fit(c + c*1/a - c*b**tune(2)) if c[0] > a else c[0]**a")
    assert [write(node) for node in constants(tree)] == ["c", "c", "c", "tune(2.0)", "c[0]", "c[0]"]
    values = [1.23456, -2, -3, 0.5, -4, -4]
    assert write(filled(tree, values, 3)) == "1.23 - 2.0/a + 3.0*b**0.5 if -4.0 > a else (-4.0)**a"
    assert write(filled(read("a + c//b"), [-2])) == "a + -2.0 // b"
    assert write(without_fit(read("2*fit(a + b)"))) == "2*(a + b)"
    assert write(tunable(read("2.5*a**2 - pi"))) == "tune(2.5)*a**2 - pi"


def test_depth_is_no_limit():
    tree = variable("a")
    for _ in range(5000):
        tree = apply("add", tree, variable("a"))
    assert size(tree) == 10_001 and len(terms(tree)) == 5001 and repr(tree)
    assert pickle.loads(pickle.dumps(tree)) is tree
    np.testing.assert_allclose(evaluate(tree, X, COLUMNS), 5001 * X[:, 0])
    with pytest.raises(DataError, match="too deep for Python"):
        read(write(tree) + " + a" * 50_000)


@pytest.mark.parametrize("text", ["red", 'say "no" \\', "<a> | b # it's", "é\n\0\u2028"])
def test_text_stays_text(text):
    assert ast.literal_eval(quoted(text)) == text and not set(quoted(text)[1:-1]) & set('"\n')
    tree = read(write(apply("eq", variable("a"), Node("text", value=text))))
    rows = [[0], [1], [-1]]
    assert evaluate(tree, rows, COLUMNS, categories={"other": 0, text: 1}).tolist() == [False, True, False]
    assert not evaluate(tree, rows, COLUMNS, categories={"other": 0}).any()


def test_poles():
    for text in ("1/a", "log(abs(a))", "a**-2", "b/(3*a**2)", "tan(a)", "pdiv(1, sqrt(abs(b)))"):
        assert has_pole(read(text), X, COLUMNS), text
    for text in ("a/(3 + b)", "a**2", "abs(a)**abs(b)", "1/(1 + a**2)", "tan(a/2)"):
        assert not has_pole(read(text), X, COLUMNS), text


@pytest.mark.parametrize("row", [row for row in FUNCTIONS if row.arity == 1], ids=lambda row: row.name)
def test_the_facts_in_a_row(row):
    function, points = in_numpy(row), np.linspace(0.05, 0.95, 10)
    with np.errstate(all="ignore"):
        values, mirrored = function(points), function(-points)
        if row.symmetry:
            np.testing.assert_allclose(mirrored, values if row.symmetry == "even" else -values)
        if row.inverse:
            np.testing.assert_allclose(in_numpy(BY_NAME[row.inverse])(values), points)
        if row.if_positive:
            np.testing.assert_allclose(in_numpy(BY_NAME[row.if_positive])(points), values)
        if row.period:
            np.testing.assert_allclose(function(points + row.period), values)
        assert not row.keeps_zero or function(0.0) == 0
        assert row.image == "real" or not (np.concatenate([values, mirrored]) < 0).any()
        assert (row.domain == "real") == np.isfinite(function(np.array([-2.0, 2.0]))).all()


def test_degrees():
    for row in (row for row in BY_NAME.values() if row.degree is not None):
        args = X.T[: row.arity]
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(in_numpy(row)(*4 * args) * 1.0, 4.0**row.degree * in_numpy(row)(*args))
