"""What a simulation declares, in Python or in C: its programs' variables, and how its cases make a fitness."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sgec.domains.programs.helpers import NO_HELPERS, Helpers
from sgec.domains.programs.language import DEFAULT_STEPS, Language
from sgec.errors import SettingsError
from sgec.options import Option

TRIAL_CASES = 3  # after which a hopeless program is dropped
MOST_CASES = 10_000_000
MOST_INPUTS = 100  # C promises a function no more than 127 parameters
MOST_OUTPUTS = 32
_CHECKS = (
    Option("cases", int, 1, "", 1, MOST_CASES),
    Option("test_cases", int, 0, "", 0, MOST_CASES),
    Option("maximise", bool, False, ""),
    Option("goal", float, None, "", -math.inf),
    Option("hopeless", float, None, "", -math.inf),
)


@dataclass(frozen=True)
class Rules:
    cases: int = 1
    test_cases: int = 0
    maximise: bool = False
    goal: float | None = None
    hopeless: float | None = None

    def __post_init__(self) -> None:
        for option in _CHECKS:
            if (value := getattr(self, option.name)) is not None or option.default is not None:
                object.__setattr__(self, option.name, option.check(value))

    @property
    def sign(self) -> int:
        """Turns a simulator's value into an error, which is minimised."""
        return -1 if self.maximise else 1

    @property
    def training(self) -> range:
        return range(self.cases)

    @property
    def held_out(self) -> range:
        return range(self.cases, self.cases + self.test_cases)


def language_for(
    inputs: Sequence[str] | str,
    outputs: Sequence[str] | str | int = 1,
    memory: Sequence[str] | str = (),
    helpers: Helpers = NO_HELPERS,
    steps: int | None = None,
) -> Language:
    """Names come as a sequence, or as one text with commas or spaces between them."""
    if isinstance(outputs, int):
        count = Option("outputs", int, 1, "", 1, MOST_OUTPUTS).check(outputs)
        outputs = ["output"] if count == 1 else [f"output{number}" for number in range(count)]
    input_names, output_names = _names("inputs", inputs, 1, MOST_INPUTS), _names("outputs", outputs, 1, MOST_OUTPUTS)
    memory_names = _names("memory", memory, 0, MOST_INPUTS)
    return Language(input_names, output_names, memory_names, helpers, DEFAULT_STEPS if steps is None else steps)


def _names(what: str, names: Sequence[str] | str, least: int, most: int) -> tuple[str, ...]:
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    if not isinstance(listed, list | tuple) or not all(isinstance(name, str) for name in listed):
        raise SettingsError(f'{what} is a list of names, such as ["position", "speed"], not {names!r}.')
    if not least <= len(listed) <= most:
        raise SettingsError(f"{what} takes from {least} to {most} names, not {len(listed):,}.")
    return tuple(listed)
