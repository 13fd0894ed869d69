"""A Lark grammar, loaded by lark itself, as a Grammar whose sentences lark parses."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

import lark
from lark.lexer import TerminalDef

from sgec.errors import GrammarError
from sgec.grammar.lowering import Choice, Expansion, Repeat, lower
from sgec.grammar.model import Grammar, Position, Ref
from sgec.grammar.patterns import read_pattern
from sgec.grammar.source import Source

_WIDEST_RANGE = 256  # characters
_TRIALS = 100  # random tokens of each terminal that are checked against its pattern
_TRIAL_REPEATS = 3
_RULE_HEAD = re.compile(r"^[ \t]*[?!]{0,2}(_?[a-z][_a-z0-9]*)(?:\.-?\d+)?[ \t]*:", re.MULTILINE)
_ANY_HEAD = re.compile(r"^[ \t]*[?!]{0,2}(\w+)", re.MULTILINE)
_OPENERS, _CLOSERS = set("([{"), set(")]},;")


def read_lark(source: Source) -> Grammar:
    """The start is the rule `start`, or else the first."""
    heads = _RULE_HEAD.findall(source.text)
    start = heads[0] if heads and "start" not in heads else "start"
    try:
        loaded = lark.Lark(source.text, start=start, source_path=source.file)
    except (lark.LarkError, OSError, re.error, AssertionError) as cause:  # lark also asserts things of a grammar
        reason = str(cause).strip().partition("\n")[0]
        raise GrammarError(_place_of(reason, source).point(f"lark cannot load the grammar: {reason}")) from None
    return lower(list(_Translation(loaded, source).definitions(start)))


def _place_of(reason: str, source: Source) -> Position:
    """Return the place that lark's message gives, or that of the name which it quotes."""
    if place := re.search(r"line (\d+),? col(?:umn)? (\d+)", reason):
        line = min(int(place[1]), len(source.lines))
        return Position(source.file, line, int(place[2]), source.lines[line - 1])
    name = re.search(r"'(\w+)'", reason)
    use = name and re.search(rf"\b{name[1]}\b", source.text)
    return source.position_at(use.start() if use else 0)


class _Translation:
    def __init__(self, loaded: lark.Lark, source: Source) -> None:
        self.source = source
        self.offsets = {head[1]: head.start(1) for head in reversed(list(_ANY_HEAD.finditer(source.text)))}
        self.rules: defaultdict[str, list[list[str]]] = defaultdict(list)
        for rule in loaded.rules:
            self.rules[rule.origin.name].append([symbol.name for symbol in rule.expansion])
        self.terminals = {terminal.name: terminal for terminal in loaded.terminals}
        self.literals = {t.name: t.pattern.value for t in loaded.terminals if t.pattern.type == "str"}
        ignored = [self.terminals[name].pattern.to_regexp() for name in loaded.ignore_tokens]
        self.blank = next((blank for blank in " \t\n" if any(re.fullmatch(p, blank) for p in ignored)), "")
        used = (name for options in self.rules.values() for option in options for name in option)
        self.tokens = {name: self._token(name) for name in dict.fromkeys(used) if name not in self.rules}
        # The characters that a longer token could take from its neighbour.
        self.absorbed = {char for name, token in self.tokens.items() for char in self._inner_characters(name, token)}

    def definitions(self, start: str) -> Iterator[tuple[str, Expansion, Position]]:
        for name in dict.fromkeys([start, *self.rules]):
            yield _plain(name), Choice(tuple(map(self._production, self.rules[name]))), self._position(name)
        for name, token in self.tokens.items():
            if name not in self.literals:
                yield _plain(name), token, self._position(name)

    def _production(self, names: list[str]) -> Expansion:
        parts: list[Expansion] = []
        for at, name in enumerate(names):
            if at and not self._may_touch(names[at - 1], name):
                parts.append(self.blank)
            parts.append(self.literals[name] if name in self.literals else Ref(_plain(name), self._position(name)))
        return tuple(parts)

    def _may_touch(self, left: str, right: str) -> bool:
        """Tell whether two symbols stay apart with no blank, as a bracket does that is in no other token."""
        before, after = self.literals.get(left), self.literals.get(right)
        if before in _OPENERS and before not in self.absorbed:
            return True
        return (after in _CLOSERS or (after in _OPENERS and (before or "a").isalnum())) and after not in self.absorbed

    def _token(self, name: str) -> Expansion:
        if name in self.literals:
            return self.literals[name]
        try:
            if name not in self.terminals:
                raise ValueError("it is only declared, so it has no text.")
            return _checked_token(self.terminals[name])
        except ValueError as cause:
            raise GrammarError(self._position(name).point(f"{name} cannot be generated: {cause}")) from None

    def _inner_characters(self, name: str, token: Expansion) -> str:
        return "" if len(self.literals.get(name, "")) == 1 else _characters(token)

    def _position(self, name: str) -> Position:
        return self.source.position_at(self.offsets.get(name, 0))


def _plain(name: str) -> str:
    """Return a name that BNF can hold: a use of a template is called `list{item,COMMA}`."""
    return re.sub(r"[{},]", "-", name)


def _checked_token(terminal: TerminalDef) -> Expansion:
    """Assertions and the order of alternatives have no place in a grammar, so try whether they matter."""
    pattern = terminal.pattern.to_regexp()
    token, rng = read_pattern(pattern, _WIDEST_RANGE), random.Random(0)
    for _ in range(_TRIALS):
        text = _random_text(token, rng)
        found = re.match(pattern, text)
        if not found or found[0] != text:
            raise ValueError(f"its parts allow {text!r}, but the whole pattern does not read that as one token.")
    return token


def _random_text(token: Expansion, rng: random.Random) -> str:
    if isinstance(token, tuple):
        return "".join(_random_text(part, rng) for part in token)
    if isinstance(token, Choice):
        return _random_text(rng.choice(token.options), rng)
    if isinstance(token, Repeat):
        most = token.least + _TRIAL_REPEATS
        count = rng.randint(token.least, most if token.most is None else min(most, token.most))
        return "".join(_random_text(token.item, rng) for _ in range(count))
    return str(token)


def _characters(token: Expansion) -> str:
    if isinstance(token, Repeat):
        return _characters(token.item)
    if isinstance(token, tuple | Choice):
        return "".join(map(_characters, token.options if isinstance(token, Choice) else token))
    return str(token)
