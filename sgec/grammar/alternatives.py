"""Which of the stretches between a rule's bars are productions."""

from dataclasses import dataclass

from lark import Token, Tree

from sgec.grammar.dialects import Dialect
from sgec.grammar.source import Report, Source


@dataclass(frozen=True)
class Alternative:
    opener: Token  # the head or bar before it
    tokens: list[Token]  # without comments, and without blanks at the ends of lines
    ends_line: bool  # the next bar is the first thing on its line


def alternatives(rule: Tree[Token], dialect: Dialect, source: Source, report: Report) -> list[Alternative]:
    found = []
    for opener, tree in zip(rule.children[::2], rule.children[1::2], strict=True):
        assert isinstance(opener, Token) and isinstance(tree, Tree)
        stretches: list[list[Token]] = [[]]
        for token in tokens_of(tree):
            if token.type == "COMMENT" and dialect.comment_splits:
                stretches.append([])
            stretches[-1].append(token)
        found += [Alternative(opener, trim(part), bool(part) and part[-1].type == "NEWLINE") for part in stretches]
    if not dialect.keeps_empty:
        return [alternative for alternative in found if alternative.tokens]
    for alternative, after in zip(found[1:], found[2:], strict=False) if dialect.infers else ():
        bar = alternative.opener
        if after.opener.start_pos == bar.end_pos and source.text[(bar.start_pos or 1) - 1].isspace():
            report.warn(source.position(bar), 'these are two bars around an empty choice. For the operator write "||".')
    stray = _stray(found) if dialect.infers else set()
    for index in sorted(stray):
        bar = found[index or 1].opener
        report.warn(
            source.position(bar), 'this bar has nothing beside it and is ignored. For an empty choice write "".'
        )
    return [alternative for index, alternative in enumerate(found) if index not in stray]


def tokens_of(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]


def trim(tokens: list[Token]) -> list[Token]:
    """Drop comments, the blanks around line breaks, and the blanks and line breaks at both ends."""
    kept: list[Token] = []
    for token in tokens:
        at_line_start = not kept or kept[-1].type == "NEWLINE"
        if token.type == "NEWLINE":
            if not at_line_start:
                _trim_end(kept)
                kept.append(token)
        elif token.type == "TEXT" and at_line_start:
            if text := token.lstrip():
                kept.append(Token("TEXT", text, line=token.line, column=(token.column or 1) + len(token) - len(text)))
        elif token.type != "COMMENT":
            kept.append(token)
    if kept and kept[-1].type == "NEWLINE":
        kept.pop()
    _trim_end(kept)
    return kept


def _trim_end(tokens: list[Token]) -> None:
    while tokens and tokens[-1].type == "TEXT" and tokens[-1][-1].isspace():
        last = tokens.pop()
        if text := last.rstrip():
            tokens.append(last.update(value=text))


def _stray(found: list[Alternative]) -> set[int]:
    """Return the empty alternatives that only come from laying a rule out with a bar on every line."""
    filled = [alternative for alternative in found if alternative.tokens]
    if len(filled) in (0, len(found)):
        return set()
    itself = found[0].opener[: found[0].opener.rindex(">") + 1]
    if all(itself in alternative.tokens for alternative in filled):
        return set()  # the rule needs its empty alternative to finish
    last = len(found) - 1
    stray = {index for index in range(1, last) if found[index].ends_line and not found[index].tokens}
    if len(filled) > 1 and filled[0].tokens[0].line != filled[-1].tokens[0].line:
        if not found[0].tokens:
            stray.add(0)
        # A last bar on a line of its own was put there on purpose.
        if not found[last].tokens and not found[last - 1].ends_line:
            stray.add(last)
    return stray
