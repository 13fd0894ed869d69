"""Telling the user when a grammar seems to be in another notation than the one that it was read in."""

import re

from lark import Token

from sgec.grammar.source import Report, Source

_REWRITE = 'Rewrite its rules as name ::= "text" other | ..., in a file that ends in .ebnf.'
_NAME = r"[A-Za-z_][\w'-]*"

# Each has: the dialect that reads it, if one does; what shows it; and the message. The first that fits is named.
_NOTATIONS = [
    (
        None,
        r"^(?:lexer |parser )?grammar \w+ ?;|^fragment\s+[A-Z]|->\s*(?:skip|channel\()",
        f"this looks like an ANTLR grammar, which sgec does not read. {_REWRITE}",
    ),
    (None, r"^%%|^%token\b", f"this looks like a Yacc or Bison grammar, which sgec does not read. {_REWRITE}"),
    (
        None,
        rf"^[ \t]*(?:<[^<>\n]+>|{_NAME})[ \t]*(?:-+>|→)",
        "this grammar writes its rules with an arrow (->), which sgec does not read. "
        "Write ::= for the arrow, and put each rule's name in angle brackets: <S> ::= a<S> | b.",
    ),
    (None, rf"^[ \t]*{_NAME}[ \t]*(?:<-|←)", f"this looks like a PEG (<-), which sgec does not read. {_REWRITE}"),
    (
        None,
        rf"^{_NAME}\s*:(?![:=])[^;]{{0,500}};[ \t]*$",
        f"this looks like an ANTLR grammar (name : ... ;), which sgec does not read. {_REWRITE}",
    ),
    (
        "lark",
        r"^%(?:import|ignore)\b|^[?!]?\w+(?:\.\d+)?[ \t]*:(?![:=])",
        "this looks like a Lark grammar. Give --dialect lark, or end the file's name in .lark.",
    ),
    (
        "ebnf",
        rf"^[ \t]*{_NAME}\s*(?:::=|=)",
        "this looks like EBNF, as its names have no angle brackets. "
        "Give --dialect ebnf, or end the file's name in .ebnf.",
    ),
]

# An operator after a name or a bracket with no operand after it; counts; a class of characters; a range; a choice
# that is only dots; a name in braces or square brackets after another; and a group that a bar has cut in two.
_EBNF_OPERATOR = re.compile(
    r"[>)](?:[+*](?=\s|\Z|\)| ?\|)|\?(?!\s*<[^<>]*>\s*:)|\{\d+(?:,\d*)?\})"
    r"|\0[+*?](?=\s|\Z)"
    r"|(?<![\w>\])])\[\^?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|0-[1-9]|1-9)[^\]\s]*\]"
    r"|(?<![\w.])(?:-?\d+(?:\.\d+)?\.\.-?\d+(?:\.\d+)?|[a-zA-Z]\.\.[a-zA-Z])(?![\w.])"
    r"|\0 ?\.\. ?\0|\A\s*\0{3}-\0{3}\s*\Z"
    r"|\A\s*\.\.\.\s*\Z"
    r"|(?<=> )(?:\{ ?<[^<>]+> ?\}|\[ ?<[^<>]+> ?\])"
    r"|(?:\A|(?<=> ))\( ?(?:<[^<>]+>|\0+)\s*\Z"
)


def other_notation(source: Source, dialect: str) -> str | None:
    """Return a message with its place, if text that could not be read shows another notation."""
    has_own_rules = dialect != "lark" and re.search(r"^[ \t]*<[^<>\n]+>\s*::=", source.text, re.MULTILINE)
    for reader, pattern, message in _NOTATIONS if not has_own_rules else ():
        if found := re.search(pattern, source.text, re.MULTILINE):
            if reader == dialect or (dialect == "ebnf" and "::=" in source.text):
                return None
            return source.position_at(found.start()).point(message)
    return None


def note_ebnf(tokens: list[Token], source: Source, report: Report) -> bool:
    """Warn if a production of BNF has what EBNF would read as an operator, and return whether it has."""
    texts = ["\0" * len(token) if token.type == "QUOTED" else token for token in tokens]
    found = _EBNF_OPERATOR.search("".join(texts))
    if not found:
        return False
    offset = found.start()
    for token in tokens:
        if offset < len(token):
            break
        offset -= len(token)
    shown = "".join(tokens)[:60]
    report.warn(
        source.position(token, offset),
        f"{shown} looks like EBNF, but was read as plain text, as a grammar of regular expressions needs. "
        "For EBNF, give --dialect ebnf or end the file's name in .ebnf. To silence this, put the text in quotes.",
    )
    return True
