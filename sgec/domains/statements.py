"""The words of a language of actions, sensors, sequences and conditions: see templates/reader/actions.h."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from sgec.errors import GrammarError, suggestion
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar, Mark, Production, Rule
from sgec.grammar.words import words

_KEYWORDS = frozenset(
    ["if", "elif", "else", "not", "and", "or", "pass", "True", "False", "true", "false", "progn", "prog2", "prog3"]
)
_SIGNS = frozenset([*"(){},;:!&|0", "==", "!=", ""])  # 0 stands for any number
_OPERATORS = frozenset(["+", "-", "*", "/", "//", "%", "**", "<", "<=", ">", ">="])
_MARKED = re.compile("([\1\2\3])")
_AS_TEXT = {Mark.INDENT: "\1", Mark.DEDENT: "\2", Mark.NEWLINE: "\3"}


@dataclass(frozen=True)
class ActionLanguage:
    """Each mapping gives the arity of each name."""

    domain: str
    actions: Mapping[str, int]
    sensors: Mapping[str, int]
    functions: Mapping[str, int] = field(default_factory=dict)  # of numbers, such as abs
    aliases: Mapping[str, str] = field(default_factory=dict)
    computes: bool = False  # whether programs may compare and compute with numbers

    def names(self) -> list[str]:
        """Return the primitives, in the order of their numbers in actions.h."""
        return [*self.actions, *self.sensors, *(f"if_{sensor}" for sensor in self.sensors), *self.functions]

    def arities(self) -> list[int]:
        return [*self.actions.values(), *self.sensors.values(), *self.sensors.values(), *self.functions.values()]

    def number(self, word: str) -> int | None:
        """Return a primitive's number. It may be called on an object, as in `ant.move()`."""
        names = self.names()
        name = word.rpartition(".")[2]
        name = self.aliases.get(name, name)
        return names.index(name) if name in names else None

    def spellings(self, grammar: Grammar) -> list[tuple[str, int]]:
        """Return the primitives as the grammar spells them, or raise GrammarError at a word that is none."""
        found = {}
        for word in words(grammar):
            text = word.text.removesuffix("(")
            if (number := self.number(text)) is not None:
                found[text] = number
            elif text not in _KEYWORDS and text not in _SIGNS and not (self.computes and text in _OPERATORS):
                known = [*self.actions, *self.sensors, *self.functions]
                raise word.rule.error(
                    f"can print {text!r}, which the {self.domain} domain does not know."
                    f"{suggestion(text, known, '{!r}')} It has {', '.join(known)}. "
                    "For another language, score the text with --fitness FILE.py:FUNCTION."
                )
        if not any(number < len(self.actions) for number in found.values()):
            message = f"the grammar prints none of the {self.domain} domain's actions: {', '.join(self.actions)}."
            raise GrammarError(grammar.rules[0].position.point(message))
        return list(found.items())


def never_valid(grammar: Grammar, is_program: Callable[[str], bool]) -> tuple[Rule, str] | None:
    """Return a rule with a production that makes no small sentence a program, and one such sentence."""
    if any(all(isinstance(symbol, Mark) for symbol in production) for production in grammar.productions):
        return None  # small sentences would have empty blocks, which says nothing about the rest

    def as_text(production: Production) -> Production:
        return tuple(_AS_TEXT[symbol] if isinstance(symbol, Mark) else symbol for symbol in production)

    rules = (replace(rule, productions=tuple(map(as_text, rule.productions))) for rule in grammar.rules)
    examples = Examples(Grammar(tuple(rules)))
    innermost_first = examples.productions()[::-1]  # since an inner fault spoils those around it
    found = examples.never_valid(innermost_first, lambda text: is_program(_indented(text)))
    return found and (found[0], _indented(found[1]))


def _indented(text: str) -> str:
    lines, level = [], 0
    for piece in _MARKED.split(text):
        if _MARKED.fullmatch(piece):
            level = max(0, level + (piece == _AS_TEXT[Mark.INDENT]) - (piece == _AS_TEXT[Mark.DEDENT]))
        elif piece.strip(" \t"):
            lines.append("    " * level + piece.lstrip(" \t"))
    return "\n".join(lines)
