"""The words that a grammar's sentences can contain, also where several productions build one.

A word is a name (`x1`), a name that is called (`np.sin(`), a name with a whole index (`x[:, 3]`), a number, a
quoted text, or an operator. All numbers are reported as "0".
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from sgec.grammar.model import Grammar, Production, Ref, Rule

_MOST_STEPS, _STEPS_PER_CHOICE = 100_000, 2000
_WORDS_PER_NAME = 20  # such as age and age.scaled
_MANY_NAMES = 8  # among a rule's choices: they are followed as one stand-in, since every name is scanned alike
_STAND_INS = range(0xD800, 0xE000)  # characters that count as letters here, and that no text holds
_LONGEST_WORD = 120  # that is still unfinished
_LONG_RUN = 8  # so many of one rule in a row are followed as if there could be any number
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]|\.[0-9])[0-9.]*(?:[eE](?:[+-]?[0-9]+|[+-]?\Z))?)"
    r"|(?P<name>[A-Za-z_\x80-\U0010ffff][\w.\x80-\U0010ffff]*\s*(?:\(|\[[\s0-9:,-]*\]?)?)"
    r"""|(?P<text>(?P<quote>["'])(?:\\.|(?!(?P=quote))[^\\\n])*(?:(?P<closed>(?P=quote))|\\?\Z))"""
    r"|\*\*|//|[<>=!]=|<<|>>|\S"
)

_Unfinished = str  # the start of a word
_Place = tuple[str, int, int]  # a rule, one of its productions, and a position in that
_END = "\n;"  # finishes any word


@dataclass(frozen=True)
class Word:
    text: str  # without blanks, unless they are quoted
    rule: Rule  # one in which it starts


def words_in(text: str) -> list[str]:
    """Return the words of one sentence."""
    return list(_scan(text + _END)[0][:-1])


def words(grammar: Grammar) -> Iterator[Word]:
    """Yield each word once. They come as they are found, so a caller can stop at the first that it does not know."""
    return _Chart(grammar).words()


class _Frame:
    """A rule entered with an unfinished word, or the rest of a production once that word no longer matters."""

    def __init__(self) -> None:
        self.exits: dict[_Unfinished, None] = {}
        self.callers: dict[tuple[_Frame, _Place], None] = {}  # where to go on from each exit
        self.tails: list[_Frame] = []  # frames whose exits are this one's too


class _Chart:
    """Follows each rule from each unfinished word that can precede it, as a chart parser follows a text."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.choices = {rule.name: list(dict.fromkeys(rule.productions)) for rule in grammar.rules}
        self.names: dict[str, list[str]] = {}  # that each stand-in is for
        for rule, choices in self.choices.items():
            self.choices[rule] = self._with_stand_in(choices)
        self.choices[""] = [(Ref(grammar.start), _END)]
        self.frames: dict[tuple[str | _Place, _Unfinished], _Frame] = {}
        self.pending = [(_Frame(), ("", 0, 0), "")]
        self.origins: dict[_Unfinished, str] = {}  # the first rule in which each was found to start

    def _with_stand_in(self, choices: list[Production]) -> list[Production]:
        names = {each: each[0] for each in choices if len(each) == 1 and isinstance(each[0], str)}
        names = {each: name for each, name in names.items() if name.isidentifier()}
        if len(names) < _MANY_NAMES or len(self.names) == len(_STAND_INS):
            return choices
        stand_in = chr(_STAND_INS[len(self.names)])
        self.names[stand_in] = list(names.values())
        return list(dict.fromkeys((stand_in,) if each in names else each for each in choices))

    def _spellings(self, text: str) -> Iterator[str]:
        """Yield the texts that one with stand-ins is for."""
        return map("".join, product(*(self.names.get(character, [character]) for character in text)))

    def words(self) -> Iterator[Word]:
        found = set[str]()
        most = _MOST_STEPS + _WORDS_PER_NAME * sum(map(len, self.names.values()))
        for word in self._words_with_stand_ins():
            for text in self._spellings(word.text):
                if len(found) > most:
                    raise word.rule.error(f"builds too many words, such as {text[:40]!r}.")
                if text not in found:
                    found.add(text)
                    yield Word(text, word.rule)

    def _words_with_stand_ins(self) -> Iterator[Word]:
        visited, found = set(), set()
        most = _MOST_STEPS + _STEPS_PER_CHOICE * sum(map(len, self.choices.values()))
        while self.pending:
            item = frame, (name, choice, at), state = self.pending.pop()
            if item in visited:
                continue
            visited.add(item)
            if len(visited) > most or len(state) > _LONGEST_WORD:
                rule = self.grammar.by_name[self.origins.get(state) or name or self.grammar.start]
                raise rule.error(f"builds too many words, such as {next(self._spellings(state))[:40]!r}.")
            production, after = self.choices[name][choice], (name, choice, at + 1)
            if at == len(production):
                frame.exits[state] = None
                self.pending += [(*caller, state) for caller in frame.callers]
            elif isinstance(symbol := production[at], Ref):
                starts = ((symbol.name, i, 0) for i in reversed(range(len(self.choices[symbol.name]))))
                returns = [after]
                if production[at : at + _LONG_RUN] == (symbol,) * _LONG_RUN:
                    end = next((i for i in range(at, len(production)) if production[i] != symbol), len(production))
                    returns = [(name, choice, at), (name, choice, end)]
                self.call(self.frame(symbol.name, state, starts), [(frame, place) for place in returns])
            else:
                finished, rest = _scan(state + (symbol if isinstance(symbol, str) else "\n"))
                origin = self.origins.get(state) or name or self.grammar.start
                for index, text in enumerate(finished if name else finished[:-1]):
                    if text not in found:
                        found.add(text)
                        yield Word(text, self.grammar.by_name[name if index and name else origin])
                if state := rest:
                    self.origins.setdefault(state, name if finished else origin)
                if finished and at == 0:
                    frame.tails.append(self.frame(after, state, [after]))
                    self.call(frame.tails[-1], list(frame.callers))
                else:
                    self.pending.append((frame, after, state))

    def frame(self, key: str | _Place, state: _Unfinished, starts: Iterable[_Place]) -> _Frame:
        if (key, state) not in self.frames:
            frame = self.frames[key, state] = _Frame()
            self.pending += [(frame, start, state) for start in starts]
        return self.frames[key, state]

    def call(self, frame: _Frame, callers: list[tuple[_Frame, _Place]]) -> None:
        for each in (frame, *frame.tails):  # a tail has no tails
            for caller in callers:
                if caller not in each.callers:
                    each.callers[caller] = None
                    self.pending += [(*caller, state) for state in each.exits]


@lru_cache(maxsize=1 << 14)
def _scan(text: str) -> tuple[tuple[str, ...], str]:
    """Split text into finished words and the start of one that more text could continue."""
    finished, rest = [], ""
    for token in _TOKEN.finditer(text):
        word, at_end = token[0], token.end() == len(text)
        if token["text"]:
            if token["closed"]:
                finished.append(word)
                continue
            rest = word
        elif token["number"]:
            rest = "0" + word[len(word.rstrip("eE+-")) :] if at_end else ""
            word = "0"
        elif at_end and (word[-1] not in "(]" if token["name"] else word in "*/<>=!."):
            rest = re.sub(r"\s+", " ", word)
        if not rest:
            finished.append("".join(word.split()))
    return tuple(finished), rest
