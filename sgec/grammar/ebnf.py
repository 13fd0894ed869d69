"""EBNF text to a Grammar, by recursive descent."""

import re
import sys
from fractions import Fraction

from sgec.errors import GrammarError, suggestion
from sgec.grammar.dialects import EBNF
from sgec.grammar.ebnf_tokens import Token, tokenise
from sgec.grammar.limits import MAX_PRODUCTIONS
from sgec.grammar.literals import Literals
from sgec.grammar.lowering import Choice, Expansion, Repeat, lower, read_weight
from sgec.grammar.model import Grammar, Ref
from sgec.grammar.patterns import character_range, read_pattern
from sgec.grammar.reals import read_range
from sgec.grammar.source import Report, Source

_DEEPEST_GROUP = 30
_MOST_OPERATORS = 2  # as in a+?
_MOST_LISTED = 10 * MAX_PRODUCTIONS  # in all ranges; one that is written many times is lowered once
_POSTFIX: dict[str | None, tuple[int, int | None]] = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def read_ebnf(source: Source, report: Report, variables: int | None) -> Grammar:
    return _Parser(source, report, variables).grammar()


class _Parser:
    def __init__(self, source: Source, report: Report, variables: int | None) -> None:
        self.source, self.report, self.variables = source, report, variables
        self.tokens, self.style = tokenise(source.text)
        self.at = self.depth = self.choice_count = 0
        self.names = dict.fromkeys(token.text for token in self.tokens if token.kind == "head")
        self.literals = Literals([token.text[1:-1] for token in self.tokens if token.kind == "string"], EBNF)
        self.undefined: set[str] = set()

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def grammar(self) -> Grammar:
        if self.next.kind != "head":
            raise self._error(self.next, 'expected a rule, as in <name> ::= "a" | <other>+.')
        definitions = []
        while self.next.kind == "head":
            head = self.take()
            definitions.append((head.text, self._choice(), self.source.position_at(head.offset)))
        if self.next.kind != "end":
            raise self._error(self.next, f"this {self.next.text} closes nothing. If it is text, put it in quotes.")
        self.report.raise_errors()
        return lower(definitions)

    def _choice(self) -> Choice:
        if self.next.sign == "|" and "\n" in self.source.text[self.tokens[self.at - 1].offset : self.next.offset]:
            self.take()  # the rule is laid out with a bar on every line
        options, weights = [], []
        while True:
            options.append(self._sequence())
            weights.append(self._weight())
            if self.next.sign != "|":
                return Choice(tuple(options), tuple(weights) if set(weights) != {1} else ())
            self.take()

    def _weight(self) -> Fraction:
        if self.next.kind != "weight":
            return Fraction(1)
        token = self.take()
        if not self._ends_choice(self.next):
            raise self._error(token, "a weight comes at the end of its choice.")
        try:
            return read_weight(token.text.removeprefix("@").removeprefix("GE_WEIGHT:").strip())
        except ValueError as cause:
            raise self._error(token, str(cause)) from None

    def _ends_choice(self, token: Token) -> bool:
        return token.kind in ("head", "end", "weight") or token.sign in ("|", *_CLOSERS.values())

    def _sequence(self) -> Expansion:
        items: list[Expansion] = []
        while not self._ends_choice(self.next):
            if self.next.sign == "," and items and (self.style.iso or not self.style.angled):
                self.take()
                continue
            if items and self.next.after_blank and "word" in (self.next.kind, self.tokens[self.at - 1].kind):
                self._warn(self.next, 'a blank outside quotes is not part of the program. For one that is, write " ".')
            items.append(self._repeated())
        return tuple(items)

    def _repeated(self) -> Expansion:
        if self.style.iso and self.next.text.isdigit() and self.tokens[self.at + 1].sign == "*":
            count = int(self.take().text[:9])
            self.take()
            return Repeat(self._item(), count, count)
        first = self.next
        item = self._item()
        is_plain_group = first.sign == "(" and isinstance(item, Choice) and len(item.options) == 1
        operators = 0
        while self.next.sign in _POSTFIX or self.next.kind == "counts":
            operators += 1
            if operators > _MOST_OPERATORS:
                raise self._error(self.next, f"an item takes up to {_MOST_OPERATORS} operators in a row.")
            item = Repeat(item, *self._counts(first))
        if is_plain_group and not operators and self.style.angled:
            self._warn(first, 'these brackets only group. For brackets in the program write "(" and ")".')
        return item

    def _counts(self, item: Token) -> tuple[int, int | None]:
        token = self.take()
        if token.kind == "counts":
            first, comma, last = (part.strip()[:9] for part in token.text[1:-1].partition(","))
            least = int(first or 0)
            most = int(last) if last else None if comma else least
            if most is not None and most < least:
                raise self._error(token, f"{token.text} must have its lower count first.")
            return least, most
        advice = f'If it is text, write "{token.text}".'
        if token.after_blank and self.style.angled:
            raise self._error(token, f"a {token.text} that repeats stands straight after its item. {advice}")
        if (self.next.kind, self.next.text, self.next.after_blank) == ("name", item.text, False):
            self._warn(token, f"this {token.text} repeats <{item.text}>. {advice}")
        return _POSTFIX[token.sign]

    def _item(self) -> Expansion:
        token = self.take()
        if token.sign in _CLOSERS:
            return self._group(token)
        if token.kind == "name":
            return self._reference(token)
        try:
            item = self._terminal(token)
        except ValueError as cause:
            raise self._error(token, str(cause)) from None
        self.choice_count += len(item.options) if isinstance(item, Choice) else 0
        if self.choice_count > _MOST_LISTED:
            raise self._error(token, f"the ranges pass the limit of {MAX_PRODUCTIONS:,} productions.")
        return item

    def _group(self, opener: Token) -> Expansion:
        self.depth += 1
        if self.depth > _DEEPEST_GROUP:
            raise self._error(opener, f"brackets nest deeper than the limit of {_DEEPEST_GROUP}.")
        inside = self._choice()
        if self.take().sign != _CLOSERS[opener.text]:
            raise self._error(opener, f"this {opener.text} is not closed. If it is text, put it in quotes.")
        self.depth -= 1
        if opener.text == "(":
            return inside
        return Repeat(inside, 0, 1 if opener.text == "[" else None)

    def _reference(self, token: Token) -> Ref:
        position = self.source.position_at(token.offset)
        if token.text not in self.names and token.text not in self.undefined:
            self.undefined.add(token.text)
            hint = suggestion(token.text, self.names, "<{}>") or " If it is text, put it in quotes."
            self.report.error(position, f"<{token.text}> is not defined.{hint}")
        return Ref(token.text, position)

    def _terminal(self, token: Token) -> Expansion:
        """Return the text or the range that a token stands for, or raise ValueError."""
        if token.kind == "string":
            return tuple(self.literals.resolve(token.text[1:-1]))
        if token.kind == "set":
            return _character_class(token.text)
        if token.kind == "code_point":
            return _character_class(f"[{token.text}]")
        if token.kind == "letter_range":
            first, last = (self._character(end) for end in token.ends)
            return _listed(range(ord(first), ord(last) + 1), as_characters=True)
        if token.kind == "range":
            if re.fullmatch(r"[-+]?\d+ ?\.\. ?[-+]?\d+", token.text):
                low, high = map(int, token.text.split(".."))
                return _listed(range(low, high + 1))
            return read_range(token.text.removeprefix("GE_REAL:"))
        if token.kind == "count_range":
            return _listed(range(self._count(token.text.partition(":")[2].strip())))
        return self._bare_text(token)

    def _character(self, spelling: str) -> str:
        text = spelling if len(spelling) == 1 else "".join(map(str, self.literals.resolve(spelling[1:-1])))
        if len(text) != 1:
            raise ValueError(f"the ends of a range are single characters, not {spelling}.")
        return text

    def _count(self, size: str) -> int:
        if size == "dataset_n_vars" and self.variables:
            return self.variables
        if not size.isdecimal():
            raise ValueError("GE_RANGE takes a whole number, or dataset_n_vars with --variables N or --data TABLE.")
        return int(size[:18])

    def _bare_text(self, token: Token) -> str:
        if token.kind in ("word", "number"):
            return token.text
        if token.kind == "open_comment":
            raise ValueError("this comment is not closed.")
        if token.text in ('"', "'"):
            raise ValueError("this quote is not closed on its line.")
        if token.text == "-" and not self.style.angled:
            raise ValueError('exceptions, as in a - b, are not supported: list what is left. For a minus write "-".')
        stands_alone = self._ends_choice(self.next)
        is_operator = token.sign in _POSTFIX or token.kind == "counts" or token.text in ("::=", ":=")
        if not self.style.angled or (is_operator and not (stands_alone and token.sign in _POSTFIX)):
            raise ValueError(f"{token.text} means nothing here. If it is text, put it in quotes.")
        return token.text

    def _warn(self, token: Token, message: str) -> None:
        self.report.warn(self.source.position_at(token.offset), message)

    def _error(self, token: Token, message: str) -> GrammarError:
        return GrammarError(self.source.position_at(token.offset).point(message))


def _listed(values: range, as_characters: bool = False) -> Choice:
    if values.stop - values.start > MAX_PRODUCTIONS:
        raise ValueError(f"the range is larger than the limit of {MAX_PRODUCTIONS:,} productions.")
    texts = character_range(values.start, values.stop - 1) if as_characters else list(map(str, values))
    if not texts:
        raise ValueError("the range is empty: its lower end comes first.")
    return Choice(tuple(texts))


def _character_class(spelling: str) -> Expansion:
    """Read it as Python's `re` does. The W3C writes a code point as #x41."""

    def escape(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0] if found[0].startswith("\\") else "\\" + found[0]
        return f"\\U{min(int(found[1], 16), sys.maxunicode + 1):08x}"

    # Python warns of [, and of a doubled &, | or ~, which may come to mean more in a class.
    return read_pattern("[" + re.sub(r"\\.|#x([0-9a-fA-F]+)|[\[&|~]", escape, spelling[1:]))
