"""Whether a grammar's sentences are boolean expressions, and which variables they have."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from sgec.errors import DataError, GrammarError, suggestion
from sgec.expressions import primitives
from sgec.expressions.primitives import LOGIC_FUNCTIONS
from sgec.expressions.reading import read
from sgec.expressions.tree import walk
from sgec.expressions.vocabulary import vocabulary_of
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar, Rule
from sgec.grammar.words import Word, words

_SYNTAX = {"(", ")", ",", "&", "|", "^", "~", "==", "!=", "0", "True", "False", *primitives.KEYWORDS}
_OFFER = "For another language, score the text with --fitness FILE.py:FUNCTION."


@dataclass(frozen=True)
class Variables:
    names: Mapping[str, Rule]  # in the grammar's order
    indices: Mapping[int, Word]  # the i of each x[i]


@lru_cache(maxsize=32)
def variables_of(grammar: Grammar) -> Variables:
    """Return the variables, or raise GrammarError if the grammar's sentences are not boolean expressions."""
    called, has_numbers = {}, False
    for word in words(grammar):
        text = word.text.removesuffix("(")
        has_numbers |= text == "0"
        if word.text.endswith("(") and text in LOGIC_FUNCTIONS:
            called[text] = LOGIC_FUNCTIONS[text][1]
        elif not (word.text in _SYNTAX or text in _SYNTAX or word.text.isidentifier() or _is_column(text)):
            hint = suggestion(text, LOGIC_FUNCTIONS, "{!r}")
            raise word.rule.error(f"can print {text!r}, which the boolean domain does not know.{hint} {_OFFER}")
    vocabulary = vocabulary_of(grammar, tuple(called.items()))
    if has_numbers:
        _check_numbers(grammar)
    names = {name: rule for name, rule in vocabulary.names.items() if name not in _SYNTAX}
    if not names and not vocabulary.indices:
        raise grammar.rules[0].error(f"leads to no variable, such as x[0]. {_OFFER}")
    if not called and set(vocabulary.primitives) <= set(primitives.ARITHMETIC):
        raise grammar.rules[0].error(f"leads to no boolean operator, such as `and`. {_OFFER}")
    return Variables(names, vocabulary.indices)


def is_boolean(grammar: Grammar) -> bool:
    try:
        variables_of(grammar)
    except GrammarError:
        return False
    return True


def _is_column(text: str) -> bool:
    return text.endswith("]") and text.partition("[")[0] in primitives.TABLES


def _check_numbers(grammar: Grammar) -> None:
    """`words` does not tell one number from another, so look at a sentence with each production."""
    for rule, text in Examples(grammar).sentences():
        with suppress(DataError):  # such a sentence is malformed, and scores worst
            numbers = {node.value for node in walk(read(text)) if node.op == "number"}
            if others := numbers - {0, 1}:
                raise rule.error(
                    f"can print {min(others)}, and the boolean domain's only numbers are 0 and 1. {_OFFER}"
                )
