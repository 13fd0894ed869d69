"""The comment lines by which a grammar asks for settings or searches of its own, and the parts that those search."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from sgec.errors import GrammarError, suggestion
from sgec.grammar.analysis import reachable
from sgec.grammar.model import Grammar, Position, Ref

# Prose that merely starts with the word, with no rule and no setting in it, is an ordinary comment.
_LINE = re.compile(
    r"^[ \t]*(?:#|//)[ \t]*sgec"
    r"(?:[ \t]*:(?=.*=)|[ \t]+search[ \t]+(?:<(?P<rule>[^<>\n]+)>[ \t]*:?|(?P<bare>\w+)[ \t]*:))"
    r"(?P<values>.*)",
    re.MULTILINE,
)
_VALUE = re.compile(r"([\w-]+)[ \t]*=[ \t]*([^\s=]+?),?(?=\s|$)|\S+")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Directive:
    """`# sgec: key=value ...`, or with a rule `# sgec search <rule>: key=value ...`."""

    rule: str | None
    values: Mapping[str, Any]
    position: Position

    def error(self, message: str) -> GrammarError:
        return GrammarError(self.position.point(message))


@lru_cache(maxsize=32)
def read_directives(text: str, file: str) -> tuple[Directive, ...]:
    directives = []
    for line in _LINE.finditer(text):
        values = {}
        for pair in _VALUE.finditer(line["values"].partition("#")[0]):
            if pair[1] is None:
                place = Position.in_text(file, text, line.start("values") + pair.start())
                raise GrammarError(place.point(f"expected a setting such as population=60, not {pair[0]!r}."))
            values[pair[1].replace("-", "_")] = _value(pair[2])
        directives.append(Directive(line["rule"] or line["bare"], values, Position.in_text(file, text, line.start())))
    return tuple(directives)


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return _TRUTHS.get(text.lower(), text)


def check_searchable(grammar: Grammar, directive: Directive) -> None:
    """Refuse a search whose sentences would not be sentences of the grammar."""
    name = directive.rule or grammar.start
    if name not in grammar.by_name:
        raise directive.error(f"there is no rule <{name}>.{suggestion(name, grammar.by_name, '<{}>')}")
    if name not in _whole_sentences(grammar):
        raise directive.error(
            f"<{name}> makes only part of a sentence. To search it, make <{name}> alone a choice of <{grammar.start}>."
        )


def _whole_sentences(grammar: Grammar) -> set[str]:
    """Return the rules that the start rule can turn into, with nothing beside them."""
    found, pending = {grammar.start}, [grammar.start]
    while pending:
        for production in grammar.by_name[pending.pop()].productions:
            if len(production) == 1 and isinstance(production[0], Ref) and production[0].name not in found:
                found.add(production[0].name)
                pending.append(production[0].name)
    return found


def starting_at(grammar: Grammar, name: str) -> Grammar:
    """Return the sub-grammar of one rule."""
    others = [rule for rule in grammar.rules if rule.name != name]
    return _without_unreachable(replace(grammar, rules=(grammar.by_name[name], *others)))


def with_first_choices(grammar: Grammar, choices: Sequence[int]) -> Grammar:
    """Return the sub-grammar whose derivations begin with one of these choices of the start rule."""
    start = grammar.rules[0]
    productions = tuple(start.productions[choice] for choice in choices)
    root = replace(start, name=_unused_name(start.name, grammar.by_name), productions=productions, real=None)
    return _without_unreachable(replace(grammar, rules=(root, *grammar.rules)))


def _unused_name(name: str, taken: Iterable[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _without_unreachable(grammar: Grammar) -> Grammar:
    used = reachable(grammar)
    return replace(grammar, rules=tuple(rule for rule in grammar.rules if rule.name in used))
