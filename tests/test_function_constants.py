"""Fitted constants for a Python fitness function, and grammars whose c is the user's own."""

import math

import numpy as np
import pytest

import sgec
from sgec.domains.function_constants import Template, WithConstants

GRAMMAR = "<e> ::= c*<t> + c\n<t> ::= x | x*x | np.sin(x)\n"
X = np.linspace(-2, 2, 20)
Y = 2.5 * X * X - 1.25
SMALL = {"seed": 1, "population": 6, "generations": 2}


def squared_errors(phenotype):
    return (eval(phenotype, {"x": X, "np": np}) - Y) ** 2


def error(phenotype):
    return squared_errors(phenotype).mean()


def forgiving(phenotype):
    try:
        return error(phenotype)
    except Exception:
        return 1e9


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (error, {}),
        (forgiving, {}),
        (lambda phenotype: -error(phenotype), {"maximise": True}),
        (lambda phenotypes: list(map(forgiving, phenotypes)), {"batch": True}),
        (error, {"workers": 1}),
        (squared_errors, {"selection": "lexicase"}),
    ],
)
def test_the_function_gets_numbers_and_the_result_prints_them(function, options):
    result = sgec.run(GRAMMAR, fitness=function, **SMALL, **options)
    assert error(result.phenotype) < 1e-12 and result.front[0].source == "c*x*x + c"
    replayed = function([result.phenotype]) if options.get("batch") else function(result.phenotype)
    assert result.fitness == pytest.approx(np.sum(replayed), rel=1e-9, abs=0)


def test_a_c_of_the_users_own_is_left_alone():
    letters = sgec.run("<s> ::= a | b | c", fitness=lambda text: "cba".index(text), **SMALL)
    variable = sgec.run(
        "<e> ::= a | c | c[0]", fitness=lambda text: len(eval(text, {"a": "aa", "c": ["", ""]})), **SMALL
    )
    assert (letters.phenotype, variable.phenotype) == ("c", "c[0]")
    with pytest.raises(sgec.FitnessError, match="NameError"):
        sgec.run(GRAMMAR, fitness=error, fit_constants=False, **SMALL)


def test_a_function_that_never_runs_the_text_can_ask_for_numbers():
    result = sgec.run("<s> ::= c", fitness=lambda text: abs(float(text.strip("()")) + 3), fit_constants=True, **SMALL)
    assert eval(result.phenotype) == pytest.approx(-3, abs=1e-6)


def test_const_is_fitted_beside_a_variable_named_c():
    score = WithConstants(lambda text: (eval(text, {"c": 2.0}) - 7) ** 2).load()
    assert score("c") == 25 and score("const*c") < 1e-12


def test_numbers_outside_a_functions_domain_are_passed_over():
    assert WithConstants(lambda text: eval(text, {"sqrt": math.sqrt})).load()("sqrt(c)") < 0.01


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("c**2 + c[3]*é - c[3] + abc.c + 'c'", "(-1.0)**2 + 2.0*é - 2.0 + abc.c + 'c'"),
        (" y = c\nif y > c:\n    z = const", " y = (-1.0)\nif y > 2.0:\n    z = 3.0"),
        ("c = 1\ny = c", "c = 1\ny = c"),
        ("a b c", "a b c"),
    ],
)
def test_constants_are_found_in_the_syntax(text, filled):
    assert Template.of(text, ["c", "const"]).filled([-1, 2, 3]) == filled
