"""A Grammar as BNF text that reads back equal."""

import re

from sgec.grammar.model import Grammar, Mark, Production, Ref

_NEEDS_QUOTES = re.compile(r"""[<>|"'#\\“„‘]|::=|\{:|:\}|GE_RANGE|GE_GENERATE""")
_BREAKS_A_MARK = re.compile(r"[.,:^\d]|[=+\- ]?[\d,._]*[a-zA-Z%]?\}")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def spell(production: Production) -> str:
    """Return a production as BNF text, with quotes only where they are needed."""
    parts = []
    for index, symbol in enumerate(production):
        if isinstance(symbol, Ref):
            parts.append(f"<{symbol.name}>")
        elif isinstance(symbol, Mark):
            empty_block = symbol is Mark.DEDENT and production[index - 1 : index] == (Mark.INDENT,)
            parts.append('""' * empty_block + symbol.value)  # or it would read as {::}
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
    return "".join(f"<{rule.name}> ::= {' | '.join(map(spell, rule.productions))}\n" for rule in grammar.rules)


def _quote(text: str) -> str:
    escaped = "".join(_ESCAPES.get(char) or (char if char.isprintable() else _code_point(char)) for char in text)
    return '"' + escaped.replace("{:", "\\x7b:").replace(":}", ":\\x7d") + '"'


def _code_point(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
