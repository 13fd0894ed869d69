"""Simplified formulas: the forms that people expect, and always the same values."""

import random

import numpy as np
import pytest

from sgec.expressions.evaluation import evaluate
from sgec.expressions.printing import write
from sgec.expressions.reading import read
from sgec.expressions.simplifying import simplify
from sgec.expressions.tree import apply, size, variable

NAMES = ["x", "y", "p", "q", "b"]  # p and q are positive, and b is 0 or 1
COLUMNS = {name: place for place, name in enumerate(NAMES)}
_rng = np.random.default_rng(0)
ROWS = np.column_stack([*_rng.uniform(-2, 2, (2, 40)), *_rng.uniform(0.3, 3, (2, 40)), _rng.integers(0, 2, 40)])
ROWS[:3, 0] = 0


def simplified(text, **more):
    return write(simplify(read(text), NAMES, {"p", "q"}, {"b"}, **more))


FORMS = {
    "3 + y*2 + x - 0.5*y + x": "2*x + 3*y/2 + 3",
    "y*x*x/y**3*2.75": "2.75*x**2/y**2",
    "x*(1 + y/x)": "x + y",
    "q/(x*(1 + y/x))": "q/(x + y)",
    "p*sqrt(1 + y**2/p**2)": "sqrt(y**2 + p**2)",
    "x**2*(1 - y/x)**2": "(x - y)**2",
    "exp(0.5 + 2*log(p) - log(abs(q)) + 0*log(abs(x)))": "1.6487212707001282*p**2/q",
    "exp(log(abs(x)) - 0.5*log(abs(1 - y**2)))": "abs(x)/sqrt(abs(y**2 - 1))",
    "exp(1.5*(log(p) - log(q)) - x)": "p**(3/2)*exp(-x)/q**(3/2)",
    "exp(x)*exp(y)/exp(x)**2": "exp(y - x)",
    "p**0.5*q**-0.5*6.283185307179586": "2*pi*sqrt(p/q)",
    "0.07957747154594767*x/y**2": "x/(4*pi*y**2)",
    "0.3989422804014327*exp(-0.5*x**2)": "exp(-x**2/2)/sqrt(2*pi)",
    "0.3333333333333333*x + 0.3*y + 2.5": "x/3 + 0.3*y + 2.5",
    "exp(-0.6931471805599453*x/p)": "2**(-x/p)",
    "0.5*p*x**2 + 0.5*p*y**2": "p*(x**2 + y**2)/2",
    "p/sqrt(1 - x**2/q**2)": "p/sqrt(1 - x**2/q**2)",
    "p/(exp(x) - 1) + (1 - y)*0": "p/(exp(x) - 1)",
    "(p - p*x/(1 + x))/2": "p/(2*(1 + x))",
    "0.9*x + 0.1*x**2/(x + 0.8) - x": "-0.08*x/(x + 0.8)",
    "exp(log(2)*x + log(3)*y + log(5)*p - q)": "2**x*3**y*5**p*exp(-q)",
    "19.739208802178716*x/y": "2*pi**2*x/y",
    "q*(1 - y)": "q*(1 - y)",
    "sqrt(abs(p)) + abs(x)**2 + abs(-3*p*y) + abs(1 + x**2)": "1 + 2*x**2 + 3*p*abs(y) + sqrt(p)",
    "sqrt(x**2)": "abs(x)",
    "sqrt(x*y)": "sqrt(x*y)",
    "sin(-x) + cos(-y) + sin(p + pi/2) + log(exp(q))": "-sin(x) + cos(y) + cos(p) + q",
    "b**2 + sqrt(abs(b)) + 1/(1 + b) + exp(0*b)": "3*b/2 + 2",
    "x*tanh(100*b)": "x*b",
    "x - x + y**0 + (p if 2 > 1 else sin(q)) + min(q, q) + pdiv(y, p)": "1 + y/p + p + q",
    "(x - 2000)**2/100": "(x - 2000)**2/100",
    "2*(x - 40)/10 + 3*x + 1": "3.2*x - 7",
    "tune(2)*(x/50)**2": "tune(0.0008)*x**2",
    "tune(2)*(tune(3)*x) + tune(1)*x + tune(0)*y": "tune(7.0)*x",
    "tune(3)*p/(tune(2) + tune(4)*p)": "tune(0.75)*p/(p + tune(0.5))",
    "tune(1) + tune(1)*log(p/50)": "tune(1.0)*log(p) - tune(2.912023005428146)",
    "1.0*(x > 0) + (y > 0) - 0*p": "1.0*(x > 0) + 1.0*(y > 0)",
    "(x > 0) + (y + y > 0)": "(x > 0) + (2*y > 0)",
    '2*sqrt(1.0*(x == "red")) + 0.2*(x == "red")': '2.2*(x == "red")',
    "np.sin(x)*np.sin(x)": "np.sin(x)**2",
}


@pytest.mark.parametrize("text", FORMS)
def test_forms(text):
    assert simplified(text) == FORMS[text]
    assert simplified(FORMS[text]) == FORMS[text]


def test_a_centred_column_stays_centred():
    assert simplified("3 + 0.4*(x - 2000)/10 + 0.3*(x - 2000)", centred={"x"}) == "0.34*(x - 2000) + 3"


def test_only_what_is_allowed_is_brought_in():
    assert simplified("x*y*x/p/p", allowed=()) == "x*x*y/(p*p)"
    assert simplified("p**0.5*1", allowed=()) == "p**(1/2)"
    assert simplified("exp(0.3*log(p))", allowed=()) == "exp(0.3*log(p))"


def random_formula(rng, depth):
    if not depth or rng.random() < 0.1:
        return rng.choice([*NAMES * 3, "1", "2", "0", "0.5", "-1.5", "pi", "tune(0.7)", "tune(-2)", "(y > 0)"])
    a, b = (f"({random_formula(rng, depth - 1)})" for _ in range(2))
    function = rng.choice(["exp", "log", "sqrt", "abs", "abs", "sin", "cos", "tanh", "-", "square", "psqrt", "rlog"])
    power = rng.choice(["2", "3", "-1", "-2", "0.5", "-0.5", "1.5", "tune(2)", "tune(0.3)", b])
    infix = f"{a} {rng.choice('++-**//')} {b}"
    return rng.choice([*[infix] * 5, f"{function}(1.0*{a})", f"{function}(1.0*{a})", f"(1.0*{a})**{power}"])


@np.errstate(all="ignore")
def test_values_never_change():
    rng, compared = random.Random(0), 0
    for _ in range(1500):
        tree = read(random_formula(rng, rng.randint(2, 4)))
        text = write(simplify(tree, NAMES, {"p", "q"}, {"b"}))
        expected, found = (evaluate(each, ROWS, COLUMNS) * 1.0 for each in (tree, read(text)))
        # Rows on which a part is infinite, or which rounding decides, prove nothing.
        sound = np.abs(evaluate(tree, ROWS * [1 + 1e-12, 1 - 1e-12, 1 + 2e-12, 1, 1], COLUMNS) - expected) < 1e-8
        pending = [tree]
        while pending:
            values = np.abs(evaluate(pending[-1], ROWS, COLUMNS) * 1.0)
            sound &= (values < 1e6) & ((values > 1e-6) | (values == 0))
            pending += pending.pop().args
        np.testing.assert_allclose(found[sound], expected[sound], 1e-6, 1e-6, err_msg=f"{write(tree)} became {text}")
        compared += sound.any()
    assert compared > 1000


def test_long_and_deep_formulas():
    long = read(" + ".join(f"{n}.5*v{n % 400}" for n in range(800)))
    assert size(simplify(long)) == 400 * 4 - 1
    deep = variable("x")
    for _ in range(1500):
        deep = apply("sin", apply("add", deep, read("0*y")))
    assert size(simplify(deep)) == 1501
