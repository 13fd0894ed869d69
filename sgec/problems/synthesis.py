"""Problems of program synthesis, from a user's examples or bundled."""

import logging
import os
from collections.abc import Callable
from itertools import accumulate
from random import Random
from string import ascii_lowercase
from typing import Any

from sgec.domains.base import Problem
from sgec.errors import SettingsError, counted
from sgec.files import FilePath, read_text
from sgec.options import Option
from sgec.problems.bundled import Bundled
from sgec.problems.table import ReadGrammar

_TRAINING_CASES, _TEST_CASES = 200, 1000  # of a bundled problem

SYNTHESIS_OPTIONS = (
    Option("examples", object, None, "Inputs and outputs to find a Python program for: JSON lines, CSV or PonyGE2's."),
    Option("helpers", object, None, "FILE.py, with functions and constants that programs may use."),
    Option("frame", object, None, "PonyGE2's frame. Default: NAME-Embed.txt, if it is beside the grammar NAME.bnf."),
)


def from_examples(
    examples: Any,
    test: Any = None,
    helpers: FilePath | None = None,
    frame: FilePath | None = None,
    steps: int | None = None,
    read_grammar: ReadGrammar | None = None,
) -> Problem:
    """`examples` and `test` are files or lists. A file of helpers that has a frame's mark is taken as the frame."""
    from sgec.domains.programs.helpers import NO_HELPERS, parse_helpers
    from sgec.synthesis.frame import MARK, parse_frame
    from sgec.synthesis.problem import Synthesis
    from sgec.synthesis.reading import read_examples

    training = read_examples(examples)
    held_out = None if test is None else read_examples(test, like=training)
    logging.getLogger("sgec").info(
        "Seeking a program %s for %s.", training.signature, counted(len(training), "example")
    )
    if helpers and frame:
        raise SettingsError("Give helpers or a frame, not both: a frame has helpers of its own.")
    file = frame or helpers or (read_grammar and _frame_beside(read_grammar(None).rules[0].position.file))
    if not file:
        return Synthesis(training, held_out, NO_HELPERS, steps=steps)
    if not isinstance(file, str | os.PathLike):
        raise SettingsError(f"helpers and frame are files, not {file!r}.")
    text, name = read_text(file), os.fspath(file)
    if helpers and MARK not in text:
        return Synthesis(training, held_out, parse_helpers(text, name), steps=steps)
    return Synthesis(training, held_out, frame=parse_frame(text, name, training), steps=steps)


def _frame_beside(grammar_file: str) -> str | None:
    file = os.path.splitext(grammar_file)[0] + "-Embed.txt"
    if not os.path.isfile(file):
        return None
    logging.getLogger("sgec").info("Using the frame %s.", file)
    return file


def _bundled(solution: Callable[..., Any], draw: Callable[[Random], tuple[Any, ...]]) -> Callable[..., Problem]:
    """Return the maker of a problem whose examples are drawn at random, the same ones each time."""

    def make(steps: int | None = None) -> Problem:
        random = Random(0)
        inputs = [draw(random) for _ in range(_TRAINING_CASES + _TEST_CASES)]
        examples = [(given, solution(*given)) for given in inputs]
        return from_examples(examples[:_TRAINING_CASES], examples[_TRAINING_CASES:], steps=steps)

    return make


def _numbers(random: Random) -> tuple[list[int]]:
    return ([random.randint(-20, 20) for _ in range(random.randint(0, 12))],)


def _sentence(random: Random) -> tuple[str]:
    words = ("".join(random.choices(ascii_lowercase, k=random.randint(1, 7))) for _ in range(random.randint(1, 6)))
    return (" ".join(words),)


def _initials(text: str) -> str:
    return "".join(word[0].upper() for word in text.split())


def _positive_squares(numbers: list[int]) -> int:
    return sum(x * x for x in numbers if x > 0)


PROBLEMS = {
    "initials": Bundled("The capital initials of a sentence's words.", None, _bundled(_initials, _sentence)),
    "positive-squares": Bundled(
        "The sum of the squares of a list's positive items.", None, _bundled(_positive_squares, _numbers)
    ),
    "running-total": Bundled("A list's running totals.", None, _bundled(lambda xs: list(accumulate(xs)), _numbers)),
}
