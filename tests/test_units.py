"""Grammars derived from units, against the rule that a sound formula does not depend on the size of the units."""

import random

import numpy as np
import pandas as pd
import pytest

import sgec
from sgec.errors import SettingsError
from sgec.expressions.constants import constants, filled
from sgec.expressions.evaluation import evaluate
from sgec.expressions.reading import read
from sgec.grammar.model import Ref
from sgec.grammar.reader import read_grammar
from sgec.regression.problem import Regression
from sgec.regression.units import Units

SYSTEMS = [
    {"m": "kg", "v": "m/s", "h": "m", "g": "m/s**2", "y": "J"},
    {"a": "m", "b": "km", "d": "m", "angle": "degree", "n": "1", "y": "m**2"},
    {"length": "m", "g": "m/s^2", "y": "s"},
    {"p": "Pa", "rho": "kg/L", "mu": "Pa*s", "r": "cm", "q": "cm", "y": "1"},
    {"a": "1", "b": "", "y": "1"},
]


def sentence(grammar, rng, rule, depth=0):
    productions = grammar.by_name[rule].productions
    production = rng.choice(productions) if depth < 6 else productions[0]
    return "".join(
        sentence(grammar, rng, each.name, depth + 1) if isinstance(each, Ref) else each for each in production
    )


@pytest.mark.parametrize("units", SYSTEMS, ids=lambda units: ",".join(units))
def test_every_sentence_scales_as_the_target_does(units):
    names, rng = list(units)[:-1], random.Random(0)
    columns = {name: at for at, name in enumerate(names)}
    x = np.random.default_rng(0).uniform(1, 2, (20, len(names)))
    problem = Regression(x, x[:, 0], names=names, units=units)
    grammar, matrix, target = read_grammar(problem.default_grammar()), problem.units.matrix, problem.units.target
    sizes = np.array([4.0, 16.0, 0.25])[: len(target)]  # of new base units; these change no rounding
    compared = 0
    for _ in range(150):
        tree = read(sentence(grammar, rng, grammar.start), names)
        tree = filled(tree, [rng.choice([0.5, 1, 2]) for _ in constants(tree)])
        before, after = evaluate(tree, x, columns), evaluate(tree, x * np.prod(sizes**matrix, axis=1), columns)
        np.testing.assert_allclose(after, before * np.prod(sizes**target), 1e-9)
        assert problem.units.is_sound(tree, columns)
        compared += np.isfinite(before).any()
    assert compared > 75


def test_unsound_formulas():
    units = Units.read("m=kg, v=m/s, w=m/s, E=J", ["m", "v", "w"], "E")
    columns = {"m": 0, "v": 1, "w": 2}
    for text in (
        "m*v*w",
        "m*(v - w)**2*sin(v/w)",
        "(m**2*v**4)**(1/2)",
        "m*v*(v if v > 0 else w)",
        "m*v*w*(v/w)**tune(0.3)",
    ):
        assert units.is_sound(read(text), columns), text
    for text in ("m*v", "m*v*w + 1", "m*v*w*sin(v)", "m*v**2.01", "m*v*(v + m)", "m*v*w*(v > 1)", "m*v**(2*v/w)"):
        assert not units.is_sound(read(text), columns), text


def test_a_law_in_mixed_units_with_noise():
    successes = 0
    for seed in range(3):
        rng = np.random.default_rng(seed)
        near, far, time = rng.uniform(1, 5, (3, 200))
        speed = (far - near / 10) * 60 / time * (1 + rng.normal(0, 0.01, 200))
        table = {"near": near * 100, "far": far, "time": time, "speed": speed}
        result = sgec.run(data=pd.DataFrame(table), units="near=m,far=km,time=min,speed=km/hour", seed=seed, threads=1)
        successes += result.problem.predict(result.phenotype, [[9000, 10, 60]])[0] == pytest.approx(1, 0.2)
    assert successes >= 2


def test_the_constant_in_front_has_a_unit_if_it_must(caplog):
    radius = np.array([0.387, 0.723, 1.0, 1.524, 5.203, 9.537])
    result = sgec.run(
        data=pd.DataFrame({"a": radius, "T": 365.25 * radius**1.5}), units={"a": "au", "T": "day"}, seed=1
    )
    assert "a unit of its own" in caplog.text
    assert result.problem.predict(result.phenotype, [[100]])[0] == pytest.approx(365_250)


@pytest.mark.parametrize(
    ("units", "message"),
    [
        ("m=kg,E=J", "none for 'v'"),
        ("m=kg,v=m/s", "none for 'E'"),
        ("m=kilo gramme of,v=m/s,E=J", "the unit of 'm'"),
        ("m=kg,v=m/(s,E=J", "the unit of 'v'"),
        ("m=kg,v=degC,E=J", "does not start from zero"),
        ("kg,m/s,J", "takes pairs"),
        (3, "takes pairs"),
    ],
)
def test_mistakes(units, message):
    with pytest.raises(SettingsError, match=message):
        Units.read(units, ["m", "v"], "E")
