"""The search settings for programs. They are the same for every problem."""

from typing import Any

from sgec.synthesis.examples import Examples

_SAMPLE_SHARE, _SMALLEST_SAMPLE, _LARGEST_SAMPLE = 0.1, 16, 64
_POPULATION, _SMALLEST_POPULATION = 1000, 50
_MOST_ERRORS = 2**23  # that a population has room for
_GENERATIONS, _GENERATIONS_IN_CPYTHON = 300, 20

# These head the default grammar, where a user can see and change them.
SEARCH_LINES = """\
# Two searches take turns. One tries small programs and often starts afresh; the other builds larger ones step by step.
# sgec search <program>: initial_depth=4 max_steps=24 restart_every=12
# sgec search <program>: initial_depth=5 max_steps=100
"""


def default_settings(examples: Examples, is_native: bool) -> dict[str, Any]:
    sample = min(max(_SMALLEST_SAMPLE, _SAMPLE_SHARE * len(examples)), _LARGEST_SAMPLE, len(examples))
    errors = len(examples) * len(examples.output_names)
    return {
        "search": "generational",
        "selection": "lexicase",
        "downsample": sample / len(examples) if is_native else None,
        "parsimony": 0.001,
        "population": min(_POPULATION, max(_SMALLEST_POPULATION, _MOST_ERRORS // errors)),
        "generations": _GENERATIONS if is_native else _GENERATIONS_IN_CPYTHON,
        "elites": 1,
        "restart": 100,
        "crossover": 0.5,
        "mutation": 0.6,
        "ramped": False,
    }
