"""What a representation provides: a Python class here, and a template that extends representations/base.c.j2."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sgec.grammar.model import Grammar
from sgec.options import Option


@dataclass(frozen=True)
class Gene:
    name: str
    length: int | None  # None where it varies
    choices: int


@dataclass(frozen=True)
class Layout:
    """A representation's decisions about one grammar."""

    template: str
    largest_word: int  # decides the width of a genome's words
    context: Mapping[str, Any] = field(default_factory=dict)  # the template's values
    genes: tuple[Gene, ...] = ()
    fixed_length: bool = False
    declarations: str = ""  # more of the template's functions, for Python to call


class Representation(ABC):
    name: str
    # Its settings. The template gets them as the fields of `Parameters`, all doubles; a word is its index in `choices`.
    options: tuple[Option, ...] = ()
    # What `--preset paper` changes, among its own settings and the search's.
    paper: Mapping[str, Any] = {}
    # What differs from the search's defaults without a preset.
    defaults: Mapping[str, Any] = {}
    # Ends the message about a program that has no genotype.
    misfit = "too deep or too long for the genotype. Raise max_depth or max_steps."

    @abstractmethod
    def layout(self, grammar: Grammar, recursion: int) -> Layout:
        """Plan the mapper, or raise GrammarError."""

    def fit(self, grammar: Grammar, values: dict[str, Any], given: set[str]) -> dict[str, Any]:
        """Fit the settings to the grammar: raise a default limit that leaves no sentence, or refuse a given one."""
        return values

    def flatten(self, layout: Layout, genotype: Sequence[Any]) -> Sequence[int]:
        """Turn a genotype as a user writes it into the genome's words, or raise DataError."""
        return genotype

    def unflatten(self, layout: Layout, words: list[int]) -> list[Any]:
        """The reverse of `flatten`."""
        return words

    def describe(self, grammar: Grammar, layout: Layout) -> dict[str, Any]:
        """Return more sections for `sgec inspect`: a number, a text, a list of lines, or a dict of those."""
        return {}
