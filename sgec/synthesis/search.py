"""The search settings for programs. They are the same for every problem."""

from typing import Any

_SAMPLE_SHARE, _SMALLEST_SAMPLE = 0.1, 16
_GENERATIONS, _GENERATIONS_IN_CPYTHON = 300, 20

# These head the default grammar, where a user can see and change them.
SEARCH_LINES = """\
# Two searches take turns. One tries small programs and often starts afresh; the other builds larger ones step by step.
# sgec search <program>: initial_depth=4 max_steps=24 restart_every=12
# sgec search <program>: initial_depth=5 max_steps=100
"""


def default_settings(examples: int, is_native: bool) -> dict[str, Any]:
    return {
        "search": "generational",
        "selection": "lexicase",
        "downsample": min(1.0, max(_SAMPLE_SHARE, _SMALLEST_SAMPLE / examples)) if is_native else None,
        "parsimony": 0.001,
        "population": 1000,
        "generations": _GENERATIONS if is_native else _GENERATIONS_IN_CPYTHON,
        "elites": 1,
        "restart": 100,
        "crossover": 0.5,
        "mutation": 0.6,
        "ramped": False,
    }
