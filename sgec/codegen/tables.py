"""The user's grammar as the tables of templates/grammar/tables.h."""

from dataclasses import dataclass
from functools import lru_cache

from sgec.grammar.analysis import endless, heights
from sgec.grammar.model import Grammar, Mark, Production, Ref, references
from sgec.grammar.reals import cells
from sgec.grammar.writer import spell

_SIZE_CAP = 2**30  # sizes can be exponential in the number of rules


@dataclass(frozen=True)
class RuleRow:
    name: str
    first: int
    choices: int
    height: int
    size: int
    recursive: bool


@dataclass(frozen=True)
class ProductionRow:
    spelling: str
    rule: int
    arity: int
    children: int
    height: int
    size: int
    piece: int
    recursive: bool


@dataclass(frozen=True)
class PieceRow:
    offset: int
    length: int
    mark: Mark | None
    then: str

    @property
    def indent(self) -> int:
        return (self.mark is Mark.INDENT) - (self.mark is Mark.DEDENT)


@dataclass(frozen=True)
class CellRow:
    first: int
    repeats: int
    negative: bool


@dataclass(frozen=True)
class Tables:
    rules: list[RuleRow]
    productions: list[ProductionRow]
    children: list[int]
    pieces: list[PieceRow]
    texts: list[bytes]
    indented: bool
    blanks_at_starts: bool
    cells: dict[int, CellRow]  # by production
    digit_rule: int


@lru_cache(maxsize=32)
def tabulate(grammar: Grammar) -> Tables:
    height, unbounded = heights(grammar), endless(grammar)
    size = _closing_sizes(grammar, height)
    index = {rule.name: number for number, rule in enumerate(grammar.rules)}
    rules: list[RuleRow] = []
    productions: list[ProductionRow] = []
    pieces: list[PieceRow] = []
    children: list[int] = []
    offsets: dict[bytes, int] = {}
    text_length = 0
    for rule in grammar.rules:
        facts = (height.get(rule.name, _SIZE_CAP), size.get(rule.name, _SIZE_CAP), rule.name in unbounded)
        rules.append(RuleRow(rule.name, len(productions), len(rule.productions), *facts))
        for production in rule.productions:
            below = references(production)
            productions.append(
                ProductionRow(
                    spelling=spell(production),
                    rule=index[rule.name],
                    arity=len(below),
                    children=len(children),
                    height=1 + max((height.get(name, _SIZE_CAP) for name in below), default=0),
                    size=min(_SIZE_CAP, 1 + sum(size.get(name, _SIZE_CAP) for name in below)),
                    piece=len(pieces),
                    recursive=not unbounded.isdisjoint(below),
                )
            )
            children += [index[name] for name in below]
            for mark, text, then in _cut(production):
                if text not in offsets:
                    offsets[text], text_length = text_length, text_length + len(text)
                pieces.append(PieceRow(offsets[text], len(text), mark, then))
    indented = any(piece.mark for piece in pieces)
    blanks = any(text.startswith((b" ", b"\t")) for text in offsets)
    texts = [text for text in offsets if text]
    digit_rule = index[grammar.digit_rule] if grammar.digit_rule else 0
    return Tables(rules, productions, children, pieces, texts, indented, blanks, _cell_rows(grammar), digit_rule)


def _cell_rows(grammar: Grammar) -> dict[int, CellRow]:
    rows: dict[int, CellRow] = {}
    for rule in grammar.rules:
        first = grammar.first_production[rule.name]
        for cell in cells(rule.real) if rule.real else ():
            rows |= dict.fromkeys(range(first, first + cell.repeats), CellRow(first, cell.repeats, cell.negative))
            first += cell.repeats
    return rows


def _closing_sizes(grammar: Grammar, height: dict[str, int]) -> dict[str, int]:
    """Return the fewest steps in which each rule finishes by productions of least height."""
    size: dict[str, int] = {}
    for name in sorted(height, key=height.__getitem__):
        options = map(references, grammar.by_name[name].productions)
        lowest = [below for below in options if all(height.get(child, _SIZE_CAP) < height[name] for child in below)]
        size[name] = min(_SIZE_CAP, 1 + min(sum(size[child] for child in below) for below in lowest))
    return size


def _cut(production: Production) -> list[tuple[Mark | None, bytes, str]]:
    """Cut a production at its marks and references into (mark, text, what follows)."""
    pieces = []
    mark: Mark | None = None
    text = b""
    for symbol in production:
        if isinstance(symbol, Ref):
            pieces.append((mark, text, "CHILD"))
            mark, text = None, b""
        elif isinstance(symbol, Mark):
            if text or mark:
                pieces.append((mark, text, "NEXT"))
            mark, text = symbol, b""
        else:
            text += symbol.encode()
    if production and isinstance(production[-1], Ref):
        return [*pieces[:-1], (*pieces[-1][:2], "LAST_CHILD")]
    return [*pieces, (mark, text, "END")]
