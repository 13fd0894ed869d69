"""BNF text to a Grammar."""

import logging
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from lark import Token, Tree

from sgec.errors import suggestion
from sgec.grammar.alternatives import alternatives, tokens_of, trim
from sgec.grammar.check import is_sound
from sgec.grammar.dialects import Dialect
from sgec.grammar.limits import MAX_PRODUCTIONS
from sgec.grammar.literals import Literals
from sgec.grammar.lowering import Choice, lower, read_weight
from sgec.grammar.model import Grammar, Position, RealRange, Ref, Symbol
from sgec.grammar.notations import note_ebnf
from sgec.grammar.quotes import QuoteRule, best_for_data, is_string_in_code
from sgec.grammar.reals import read_range
from sgec.grammar.source import Report, Source

_LIKE_A_NAME = re.compile(r"\w[\w.\-']*")
_UNCLOSED = re.compile(r"(?<![\w)\]<\\])<([^\W\d][\w\-]*+)(?![>/]| \w)")
_UNOPENED = re.compile(r"(?<![\w</\\\-])([^\W\d][\w\-]*+)>(?= ?[)\],+*/])")
_WEIGHT = re.compile(r"\s*GE_WEIGHT:\s*(.*)")
_OTHER_ARROW = r"[ \t]*(?:[:=→]|-+>)"

log = logging.getLogger("sgec")


def read_bnf(source: Source, dialect: Dialect, report: Report, variables: int | None) -> Grammar:
    tree = source.parse(dialect)
    grammar = _Reader(source, tree, dialect, variables, report, is_string_in_code).read()
    if not (dialect.infers and re.search(r"""["']""", source.text) and re.search(r"[\[{]", source.text)):
        return grammar
    if report.errors or not is_sound(grammar):
        return grammar

    def read_with(keeps_quotes: QuoteRule) -> Grammar | None:
        trial = Report()
        other = _Reader(source, tree, dialect, variables, trial, keeps_quotes).read()
        return other if not trial.errors and is_sound(other) else None

    best = best_for_data(grammar, read_with)
    if best is not grammar:
        log.info("%s writes JSON or the like, so its strings keep their quotes.", source.file)
    return best


class _Text(NamedTuple):
    """Text whose escapes and marks are still to be resolved."""

    text: str
    token: Token


_Part = _Text | Symbol | RealRange


class _Draft(NamedTuple):
    """A production whose text is still to be resolved."""

    parts: list[_Part]
    weight: Fraction = Fraction(1)


class _Reader:
    def __init__(
        self,
        source: Source,
        tree: Tree[Token],
        dialect: Dialect,
        variables: int | None,
        report: Report,
        keeps_quotes: QuoteRule,
    ) -> None:
        self.source, self.dialect, self.variables, self.report = source, dialect, variables, report
        self.keeps_quotes = keeps_quotes
        preamble, *rules = (child for child in tree.children if isinstance(child, Tree))
        self.preamble = trim(tokens_of(preamble))
        self.rules = [(tokens_of(rule)[0], rule) for rule in rules]
        self.names = dict.fromkeys(_name(head) for head, _ in self.rules)
        self.names_have_blanks = any(" " in name for name in self.names)
        self.squeezed_names = {_squeeze(name) for name in self.names}
        self.tags = set(re.findall(r"</(\w+)>", source.text))
        self.undefined: set[str] = set()
        self.count = 0
        self.looks_like_ebnf = False

    def read(self) -> Grammar:
        self._check_preamble()
        drafts = [self._drafts(head, rule) for head, rule in self.rules]
        pieces = [part.text for rule in drafts for draft in rule for part in draft.parts if isinstance(part, _Text)]
        literals = Literals(pieces, self.dialect)
        definitions = [
            (_name(head), self._choice(rule, literals), self.source.position(head))
            for (head, _), rule in zip(self.rules, drafts, strict=True)
        ]
        return lower(definitions)

    def _error(self, token: Token, message: str, offset: int = 0) -> None:
        self.report.error(self.source.position(token, offset), message)

    def _check_preamble(self) -> None:
        if self.preamble and not (self.rules and self.dialect.preamble):
            first = self.preamble[0]
            if first.type == "NAME":
                self._error(first, f"expected ::= after {first}.", len(first))
            else:
                self._error(first, "expected a rule, as in <name> ::= a | b. A comment starts with #.")
        elif not self.rules:
            start = Position(self.source.file, 1, 1, self.source.lines[0])
            self.report.error(start, "the grammar has no rules. A rule looks like <name> ::= a | b.")

    def _drafts(self, head: Token, rule: Tree[Token]) -> list[_Draft]:
        found = alternatives(rule, self.dialect, self.source, self.report)
        if not _name(head):
            self._error(head, "a rule needs a name.")
        if not found:
            self._error(head, f'<{_name(head)}> has no productions. For an empty one write "".')
        drafts: list[_Draft] = []
        for alternative in found:
            tokens = alternative.tokens
            if self.dialect.line_break is None:
                for token in (alternative.opener, *tokens):
                    if token.line != head.line and token.type != "NEWLINE":
                        self._error(token, f"a rule takes one line in the {self.dialect.name} dialect.")
                        break
            tokens, weight = self._split_weight(tokens)
            if tokens and self.dialect.ranges and tokens[0].startswith(("GE_RANGE:", "GE_GENERATE:")):
                drafts += (_Draft([str(number)], weight) for number in range(self._range(tokens)))
            else:
                drafts.append(_Draft(self._parts(tokens), weight))
                self._add_productions(1, alternative.opener)
        return drafts

    def _split_weight(self, tokens: list[Token]) -> tuple[list[Token], Fraction]:
        """Take GE_WEIGHT:n off the end of a production."""
        last = tokens[-1] if tokens and self.dialect.infers and tokens[-1].type == "TEXT" else None
        found = last and _WEIGHT.search(last)
        if not (last and found):
            return tokens, Fraction(1)
        try:
            weight = read_weight(found[1])
        except ValueError as cause:
            self._error(last, str(cause), found.start(1))
            weight = Fraction(1)
        return trim([*tokens[:-1], last.update(value=last[: found.start()] + " ")]), weight

    def _add_productions(self, count: int, token: Token) -> None:
        self.count += count
        if self.count > MAX_PRODUCTIONS:
            self._error(token, f"the grammar has more than the limit of {MAX_PRODUCTIONS:,} productions.")
            self.report.raise_errors()

    def _range(self, tokens: list[Token]) -> int:
        kind, _, size = (part.strip() for part in "".join(tokens).partition(":"))
        if kind == "GE_GENERATE":
            problem = "GE_GENERATE runs Python code, which a grammar cannot do here. Write the productions out."
        elif size == "dataset_n_vars" and self.variables is None:
            problem = "GE_RANGE:dataset_n_vars needs the number of variables: give --variables N, or --data TABLE."
        elif size == "dataset_n_vars" or re.fullmatch(r"0*[1-9][0-9]*", size):
            count = (self.variables or 0) if size == "dataset_n_vars" else int(size.lstrip("0")[:18])
            if count <= MAX_PRODUCTIONS:
                self._add_productions(count, tokens[0])
                return count
            problem = f"GE_RANGE is larger than the limit of {MAX_PRODUCTIONS:,}."
        else:
            problem = "GE_RANGE takes a whole number from 1 up, or dataset_n_vars, and is a production of its own."
        self._error(tokens[0], problem)
        return 1

    def _parts(self, tokens: list[Token]) -> list[_Part]:
        if not tokens or "".join(tokens) == self.dialect.empty_word:
            return []
        if self.dialect.ranges and any(token.type == "TEXT" and "GE_REAL:" in token for token in tokens):
            try:
                return [read_range("".join(tokens).removeprefix("GE_REAL:"))]
            except ValueError as cause:
                self._error(tokens[0], str(cause))
                return []
        if self.dialect.infers and not self.looks_like_ebnf:
            self.looks_like_ebnf = note_ebnf(tokens, self.source, self.report)
        draft: list[_Part] = []
        for bare, group in groupby(enumerate(tokens), lambda item: self._is_bare_text(item[1])):
            if bare:
                draft.append(self._bare_text([token for _, token in group]))
                continue
            for index, token in group:
                if token.type == "NAME":
                    draft.append(self._reference(token))
                elif token.type == "NEWLINE":
                    line_break = self.dialect.line_break or ""
                    draft.append(_Text(line_break * token.count("\n") if line_break == "\n" else line_break, token))
                else:
                    draft += self._quoted(tokens, index)
        return draft

    def _is_bare_text(self, token: Token) -> bool:
        if token.type != "NAME":
            return token.type in ("TEXT", "SIGN")
        name = _name(token)
        if name in self.names:
            return False
        # What looks like a name is a misspelt one. The rest is a comparison, as in x<1 and y>2, or markup.
        if " " in name and token[1] != " " and _LIKE_A_NAME.fullmatch(name.replace(" ", "")):
            return not self.names_have_blanks and _squeeze(name) not in self.squeezed_names
        return name in self.tags or not _LIKE_A_NAME.fullmatch(token[1:-1])

    def _bare_text(self, tokens: list[Token]) -> _Text:
        text = "".join(tokens)
        if "::=" in text:
            message = "::= must follow a rule's name in angle brackets. If it is text, put it in quotes."
            self._error(tokens[0], message, text.index("::="))
        elif self.dialect.infers:
            for found in _UNCLOSED.finditer(text):
                if found[1] in self.names:
                    message = f'{found[0]} has no closing >. If the < is text, write "<".'
                    self._error(tokens[0], message, found.start())
            for found in _UNOPENED.finditer(text):
                if found[1] in self.names:
                    message = f'{found[0]} has no opening <. If the > is text, write ">".'
                    self._error(tokens[0], message, found.start())
        return _Text(re.sub(r"\s+", " ", text) if self.dialect.collapses_blanks else text, tokens[0])

    def _reference(self, token: Token) -> Ref:
        name, position = _name(token), self.source.position(token)
        if name not in self.names and name not in self.undefined:
            self.undefined.add(name)
            if head := re.search(rf"^[ \t]*({re.escape(token)}){_OTHER_ARROW}", self.source.text, re.MULTILINE):
                self.report.error(self.source.position_at(head.end(1)), f"expected ::= after {token}.")
            else:
                same = [known for known in self.names if _squeeze(known) == _squeeze(name)]
                hint = f" Did you mean <{same[0]}>?" if same else suggestion(name, self.names, "<{}>")
                self._error(token, f"<{name}> is not defined." + (hint or " If it is text, put it in quotes."))
        return Ref(name, position)

    def _quoted(self, tokens: list[Token], index: int) -> Iterator[_Text | Symbol]:
        token = tokens[index]
        content = token[1:-1]
        before = "".join(t[-40:] if t.type != "QUOTED" else '"' for t in tokens[max(0, index - 2) : index])
        after = "".join(t[:40] for t in tokens[index + 1 : index + 2])
        if not (self.dialect.infers and self.keeps_quotes(before, content, after)):
            yield _Text(content, token)
            return
        # The program's own string: its escapes are the program's too, but it may be built from rules.
        quote = "'" if token[0] in "'‘" else '"'
        yield quote
        for part in re.finditer(r"<([^<>]+)>|<|[^<]+", content):
            yield Ref(part[1], self.source.position(token, part.start() + 1)) if part[1] in self.names else part[0]
        yield quote

    def _choice(self, drafts: list[_Draft], literals: Literals) -> Choice:
        options = tuple(tuple(self._resolved(draft.parts, literals)) for draft in drafts)
        weights = tuple(draft.weight for draft in drafts)
        return Choice(options, weights if any(weight != 1 for weight in weights) else ())

    def _resolved(self, parts: list[_Part], literals: Literals) -> Iterator[Symbol | RealRange]:
        for part in parts:
            if not isinstance(part, _Text):
                yield part
                continue
            try:
                yield from literals.resolve(part.text)
            except ValueError as cause:
                self._error(part.token, str(cause))


def _name(token: str) -> str:
    return " ".join(token[1 : token.index(">")].split())


def _squeeze(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
