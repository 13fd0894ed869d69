"""Whether a BNF grammar's quotes only mark its text, or belong to the programs that it writes."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from itertools import islice
from typing import Any

from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar

_MOST_EXAMPLES = 200
_LONGEST_EXAMPLE = 10_000
_NEARLY_ALL = 0.9  # a reading with fewer valid sentences is more likely code that has a dict in it
_STRING = re.compile(r"""(["'])(?>(?!\1)[^\\]|\\.)*+\1\s*""")

# The unquoted text on either side of a string in code: f("x"), d['key'], {'a': 1}, ['a', 'b'], k="v", == 'yes'.
_BEFORE_ARGUMENT = re.compile(r"(?:[\w>)\]][(\[]|[,={]|(?<!\{):) *\Z")
_AFTER_ARGUMENT = re.compile(r" *(?:[\]),}]|:(?!\}))")
_BEFORE_VALUE = re.compile(r"(?:\w=|[=!]= *)\Z")

# Tells whether a quoted token keeps its quotes, from the text before it, inside it and after it.
QuoteRule = Callable[[str, str, str], bool]


def is_string_in_code(before: str, content: str, after: str) -> bool:
    """The usual rule: quotes stay if they stand as a string does, and protect nothing."""
    if not re.search(r"\w", content) or re.search(r"""["'|]""", content):
        return False
    return _stands_as_string(before, after)


def _stands_as_string(before: str, after: str) -> bool:
    return bool(
        _BEFORE_VALUE.search(before)
        or (_BEFORE_ARGUMENT.search(before) and _AFTER_ARGUMENT.match(after))
        or (before.endswith(("(", "[")) and after.startswith(","))
    )


def _is_key_or_value(before: str, content: str, after: str) -> bool:
    """Quotes around a word go, as in <n> ::= "1" | "true", unless it is a key or stands as a string."""
    return _stands_as_string(before, after) or after.lstrip().startswith(":")


def _is_no_literal(before: str, content: str, after: str) -> bool:
    """Quotes also stay around a word that data could not hold without them."""
    is_word = bool(re.search(r"\w", content)) and not re.search(r"""["'<]""", content)
    return _is_key_or_value(before, content, after) or (is_word and _as_data(content) is None)


def _is_not_empty(before: str, content: str, after: str) -> bool:
    return bool(before or content or after)


def _always(before: str, content: str, after: str) -> bool:
    return True


# For a grammar that writes JSON or a Python literal: each keeps more quotes than the one before.
DATA_RULES: tuple[QuoteRule, ...] = (_is_key_or_value, _is_no_literal, _is_not_empty, _always)


def best_for_data(usual: Grammar, read_with: Callable[[QuoteRule], Grammar | None]) -> Grammar:
    """Return the reading in which most sentences are valid data, if the grammar writes data. Ties go to the usual."""
    sentences = _sentences(usual)
    # Brackets around names, as in [a, b], may be a program's list. A key or a string shows that it is data.
    if not any(re.match(r"""\s*(?:\{.*:|[\[{].*["'])""", sentence, re.DOTALL) for sentence in sentences):
        return usual
    best, best_share = usual, _valid_share(sentences)
    for rule in DATA_RULES:
        if best_share < 1 and (grammar := read_with(rule)):
            share = _valid_share(_sentences(grammar))
            if share > best_share and share >= _NEARLY_ALL:
                best, best_share = grammar, share
    return best


def _sentences(grammar: Grammar) -> list[str]:
    """Return some, or none if the first cannot be an object or an array."""
    examples = (sentence for _, sentence in Examples(grammar).sentences())
    first = next(examples)
    return [first, *islice(examples, _MOST_EXAMPLES)] if first.lstrip().startswith(("{", "[")) else []


def _valid_share(sentences: list[str]) -> float:
    without_zeros = (sentence.replace("0", "1") for sentence in sentences)  # a number such as 07 is beside the point
    valid = sum(isinstance(_as_data(sentence), dict | list) for sentence in without_zeros)
    return valid / max(1, len(sentences))


def _as_data(text: str) -> Any:
    """Return the value of JSON or of a Python literal, with null as False; or None if it is neither."""
    if "\0\0" in _STRING.sub("\0", text):  # Python would join the strings of "f(""x"")"
        return None
    readers: tuple[Callable[[str], Any], ...] = (json.loads, ast.literal_eval)
    for read in readers if len(text) <= _LONGEST_EXAMPLE else ():
        try:
            with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
                value = read(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return False if value is None else value
    return None
