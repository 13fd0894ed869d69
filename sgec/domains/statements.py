"""The words of a language of actions, sensors, sequences and conditions: see templates/domains/statements/flow.h."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sgec.errors import GrammarError, suggestion
from sgec.grammar.model import Grammar, Rule

_KEYWORDS = frozenset(
    ["if", "elif", "else", "not", "and", "or", "pass", "True", "False", "true", "false", "progn", "prog2", "prog3"]
)


@dataclass(frozen=True)
class Vocabulary:
    domain: str
    actions: tuple[str, ...]
    sensors: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)

    def number(self, word: str) -> int | None:
        """Return a primitive's number in flow.h. It may be called on an object, as in `ant.move()`."""
        names = [*self.actions, *self.sensors, *(f"if_{sensor}" for sensor in self.sensors)]
        name = word.rpartition(".")[2]
        name = self.aliases.get(name, name)
        return names.index(name) if name in names else None

    def spellings(self, grammar: Grammar) -> list[tuple[str, int]]:
        """Return the primitives as the grammar spells them, or raise GrammarError at a word that is none."""
        found = []
        for word, rule in words(grammar).items():
            if (number := self.number(word)) is not None:
                found.append((word, number))
            elif word not in _KEYWORDS:
                known = [*self.actions, *self.sensors]
                message = (
                    f"<{rule.name}> can print {word!r}, which the {self.domain} domain does not know."
                    f"{suggestion(word, known, '{!r}')} It has {', '.join(known)}. "
                    "For another language, score the text with --fitness FILE.py:FUNCTION."
                )
                raise GrammarError(rule.position.point(message))
        if not any(number < len(self.actions) for _, number in found):
            message = f"the grammar prints none of the {self.domain} domain's actions: {', '.join(self.actions)}."
            raise GrammarError(grammar.rules[0].position.point(message))
        return found


def words(grammar: Grammar) -> dict[str, Rule]:
    return {
        word: rule
        for rule in grammar.rules
        for production in rule.productions
        for symbol in production
        if isinstance(symbol, str)
        for word in re.findall(r"[^\W\d][\w.]*", symbol)
    }
