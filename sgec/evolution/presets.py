"""Other tools' default searches, as settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preset:
    compile: Mapping[str, Any]
    settings: Mapping[str, Any]


# Depths count rules, so each is one less than PonyGE2's or GRAPE's. `codon_size` is one more than the largest codon.
PRESETS = {
    # algorithm/parameters.py
    "ponyge2": Preset(
        {"representation": "ge"},
        {
            "population": 500,
            "generations": 50,
            "elites": 5,
            "tournament": 2,
            "crossover": 0.75,
            "flips": 1,
            "cut": "separate",
            "within": "used",
            "wraps": 0,
            "consumption": "eager",
            "codon_size": 100_001,
            "codons": 0,
            "tail": 0.5,
            "initialisation": "pi-grow",
            "initial_depth": 9,
            "max_depth": 89,
            "too_deep": "redraw",
        },
    ),
    # sge/parameters.py. Its default population of 10 is all elites, so this one is larger.
    # Its depths are where it starts to choose the shortest productions, and ours are limits.
    "sge3": Preset(
        {"representation": "dsge"},
        {
            "population": 100,
            "generations": 10,
            "elites": 10,
            "tournament": 3,
            "crossover": 0.9,
            "mutation": 0.1,
            "initial_depth": 8,
            "max_depth": 19,
        },
    ),
    # example_regression.py
    "grape": Preset(
        {"representation": "ge"},
        {
            "population": 200,
            "generations": 200,
            "elites": 0,
            "tournament": 7,
            "crossover": 0.8,
            "mutation": 0.01,
            "cut": "separate",
            "within": "used",
            "wraps": 0,
            "consumption": "lazy",
            "codon_size": 256,
            "codons": 0,
            "tail": 0.5,
            "initialisation": "deep",
            "min_ramp_depth": 2,
            "initial_depth": 12,
            "max_depth": 34,
            "too_deep": "redraw",
        },
    ),
    # param/Parameters/SymbolicRegression.properties. It asks for crossover 0.9, but GEVA takes the point from a signed
    # random integer, and a negative point swaps nothing.
    "geva": Preset(
        {"representation": "ge"},
        {
            "population": 100,
            "generations": 100,
            "elites": 10,
            "tournament": 3,
            "crossover": 0.45,
            "mutation": 0.02,
            "cut": "same",
            "within": "all",
            "wraps": 3,
            "consumption": "lazy",
            "initialisation": "random",
            "codons": 200,
        },
    ),
}
