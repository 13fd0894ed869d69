"""The words of a boolean grammar: its functions, and the columns that its variables stand for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sgec.errors import GrammarError, suggestion
from sgec.expressions import primitives
from sgec.expressions.vocabulary import bind, check_columns, identifiers, vocabulary_of
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar, Rule
from sgec.grammar.words import Word, words

# Each function's constant in templates/domains/boolean/api.h, its arity and its spellings.
_FUNCTIONS = (
    ("LOGIC_AND", 2, "and_ AND logical_and"),
    ("LOGIC_OR", 2, "or_ OR logical_or"),
    ("LOGIC_XOR", 2, "xor_ xor XOR logical_xor"),
    ("LOGIC_NAND", 2, "nand_ nand NAND"),
    ("LOGIC_NOR", 2, "nor_ nor NOR"),
    ("LOGIC_NOT", 1, "not_ NOT logical_not"),
    ("OP_IF", 3, "if_ IF where if_then_else"),
)
FUNCTIONS = {
    module + spelling: (op, arity)
    for op, arity, spellings in _FUNCTIONS
    for spelling in spellings.split()
    for module in (("", "np.", "numpy.") if spelling.startswith(("logical_", "where")) else ("",))
}
_SYNTAX = {"(", ")", ",", "&", "|", "^", "~", "==", "!=", "0", "True", "False", *primitives.KEYWORDS}
_NUMBER = re.compile(r"\[[^\]]*\]|[^\W\d][\w.]*|([\d.][\w.]*)")
_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})?")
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
        if word.text.endswith("(") and text in FUNCTIONS:
            called[text] = FUNCTIONS[text][1]
        elif not (word.text in _SYNTAX or text in _SYNTAX or word.text.isidentifier() or _is_column(text)):
            hint = suggestion(text, FUNCTIONS, "{!r}")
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
        for number in set(_NUMBER.findall(text)) - {"", "0", "1"}:
            raise rule.error(f"can print {number}, and the boolean domain's only numbers are 0 and 1. {_OFFER}")


def columns_of(variables: Variables, names: Sequence[str], aliases: Mapping[str, int]) -> tuple[dict[str, int], bool]:
    """Return the column of each variable's name, and whether that was decided by their order alone."""
    written = list(variables.names)
    columns, by_position = {name: aliases[name] for name in written if name in aliases} | bind(written, names), False
    if len(columns) < len(written) and {*names, *identifiers(names), *aliases}.isdisjoint(written):
        columns, by_position = _by_position(written, names) or columns, True
    check_columns(variables.indices, {name: variables.names[name] for name in written if name not in columns}, names)
    return columns, by_position


def _by_position(written: list[str], names: Sequence[str]) -> dict[str, int] | None:
    """Place names that the table does not have: A for a column a; b0, b1, ... by number; as many others in order."""
    folded = {name.casefold(): column for column, name in enumerate(names)}
    if len(folded) == len(names) and all(name.casefold() in folded for name in written):
        return {name: folded[name.casefold()] for name in written}
    parts = {name: found.groups() for name in written if (found := _NUMBERED.fullmatch(name))}
    stems = list(dict.fromkeys(stem for stem, _ in parts.values()))
    numbers = {name: int(number) for name, (_, number) in parts.items() if number}
    if len(stems) == 1 and len(numbers) == len(written):
        from_one = min(numbers.values()) > 0 and max(numbers.values()) == len(names)
        fits = max(numbers.values()) - from_one < len(names)
        return {name: number - from_one for name, number in numbers.items()} if fits else None
    if len(written) != len(names):
        return None
    rank = {stem: place for place, stem in enumerate(stems)}
    ordered = sorted(written, key=lambda name: (rank[parts[name][0]], numbers.get(name, -1)))
    return {name: column for column, name in enumerate(ordered)}
