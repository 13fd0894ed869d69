"""A Grammar as BNF text that reads back equal."""

import re
from itertools import groupby

from sgec.grammar.limits import MAX_WEIGHT
from sgec.grammar.model import Grammar, Mark, Production, Ref, Rule
from sgec.grammar.reals import spell_range

_NEEDS_QUOTES = re.compile(r"""[<>|"'#\\“„‘]|::=|\{:|:\}|GE_(?:RANGE|GENERATE|REAL|WEIGHT)""")
_BREAKS_A_MARK = re.compile(r"[.,:^\d]|[=+\- ]?[\d,._]*[a-zA-Z%]?\}")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_LONGEST_RUN = 4  # more repeats of a production are written as a weight


def spell(production: Production) -> str:
    """Return a production as BNF text, with quotes only where they are needed."""
    parts = []
    for index, symbol in enumerate(production):
        if isinstance(symbol, Ref):
            parts.append(f"<{symbol.name}>")
        elif isinstance(symbol, Mark):
            empty_block = symbol is Mark.DEDENT and production[index - 1 : index] == (Mark.INDENT,)
            parts.append('""' + symbol.value if empty_block else symbol.value)  # or it would read as {::}
        else:
            first, last = index == 0, index == len(production) - 1
            plain = symbol.isprintable() and not (
                _NEEDS_QUOTES.search(symbol)
                or (first and symbol[0] == " ")
                or (last and symbol[-1] == " ")
                or (not first and production[index - 1] is Mark.INDENT and _BREAKS_A_MARK.match(symbol))
                or (not last and production[index + 1] is Mark.DEDENT and symbol[-1] in "{:")
            )
            parts.append(symbol if plain else _quote(symbol))
    return "".join(parts) or '""'


def write_grammar(grammar: Grammar) -> str:
    """Return the grammar with one rule a line."""
    rules = (rule for rule in grammar.rules if rule.name != grammar.digit_rule)
    return "".join(f"<{rule.name}> ::= {' | '.join(_choices(rule))}\n" for rule in rules)


def _choices(rule: Rule) -> list[str]:
    if rule.real:
        return [spell_range(rule.real)]
    if len(rule.productions) > MAX_WEIGHT:
        return list(map(spell, rule.productions))
    choices = []
    for production, run in groupby(rule.productions):
        count, text = len(list(run)), spell(production)
        choices += [f"{text} GE_WEIGHT:{count}"] if count > _LONGEST_RUN else [text] * count
    return choices


def _quote(text: str) -> str:
    escaped = "".join(_ESCAPES.get(char) or (char if char.isprintable() else _code_point(char)) for char in text)
    return '"' + escaped.replace("{:", "\\x7b:").replace(":}", ":\\x7d") + '"'


def _code_point(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
