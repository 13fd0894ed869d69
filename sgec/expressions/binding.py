"""Which column of a table each variable of a grammar stands for."""

import keyword
import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sgec.errors import SettingsError, counted, listing, suggestion
from sgec.expressions import primitives
from sgec.expressions.evaluation import NOTHING, column_of
from sgec.expressions.tree import Node, variables
from sgec.grammar.model import Rule
from sgec.grammar.words import Word

OFFER = " To score these sentences with Python code of your own, use --fitness FILE.py:FUNCTION."
_NUMBERED = re.compile(r"([xX])_?([0-9]{1,9})")
_STEM_AND_NUMBER = re.compile(r"(.*?)([0-9]{1,9})?")
_LETTERS = {"x": 0, "X": 0, "y": 1, "Y": 1, "z": 2, "Z": 2}
_RESERVED = {*primitives.BY_SPELLING, *primitives.NUMBERS, *primitives.MODULES, "const", primitives.TUNED}
_LONGEST_NAME = 60
_MOST_PAIRS = 16  # in a message

Row = Sequence[int | None]  # what numbers count: each input's column, and None for a target


@dataclass(frozen=True)
class Binding:
    columns: dict[str, int]  # of each name
    indices: dict[int, int]  # of each x[i]
    row: Row

    def for_formula(self, tree: Node) -> dict[str, int]:
        """Return `Formula.columns` for a sentence."""
        found = {}
        for name in variables(tree):
            if name in self.columns:
                found[name] = self.columns[name]
            elif name.endswith("]") and (index := column_of(name, NOTHING)) in self.indices:
                found[name] = self.indices[index]
        return found


def is_positional(name: str) -> bool:
    """Whether a name can stand for a column of any table: x, y, z, x1, X2 and so on."""
    return name in _LETTERS or bool(_NUMBERED.fullmatch(name))


def identifiers(names: Sequence[str]) -> list[str]:
    """Return a distinct Python name for each column: its own where it can be, as `age` or `fly_ash`."""
    result: dict[str, None] = {}
    own = {name for name in names if name.isidentifier()}
    for index, name in enumerate(names):
        word = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name)))[:_LONGEST_NAME]
        if not word.isidentifier():
            word = f"x_{word}" if word and f"x_{word}".isidentifier() else f"x{index}"
        while keyword.iskeyword(word) or word in _RESERVED or word in result or (word in own and word != name):
            word += "_"
        result[word] = None
    return list(result)


def bind(written: Iterable[str], names: Sequence[str], row: Row | None = None) -> dict[str, int]:
    """Return the column that each written name stands for, leaving out those that stand for none.

    A column's own name comes first, and x, y and z are the first three. x0, x1, ... count from 0, and from 1 where
    that alone keeps them within the table; X1, X2, ... count from 1 unless there is an X0.
    """
    written = list(written)
    row = range(len(names)) if row is None else row
    by_name = {name: index for each in (identifiers(names), names) for index, name in reversed(list(enumerate(each)))}
    if "c" in by_name:
        by_name.pop("const", None)  # one placeholder must be left; the column is const_
    columns = {name: by_name[name] for name in written if name in by_name}
    columns |= {name: _LETTERS[name] for name in written if name not in by_name and name in _LETTERS}
    is_by_number = None in row and not _has_header(names)
    for letter in "xX":
        numbers = {m[0]: int(m[2]) for m in map(_NUMBERED.fullmatch, written) if m and m[1] == letter}
        if numbers and (is_by_number or not numbers.keys() <= by_name.keys()):
            from_one = min(numbers.values()) > 0 and (letter == "X" or max(numbers.values()) >= len(row))
            for name, number in numbers.items():
                column = row[number - from_one] if number - from_one < len(row) else None
                columns[name] = len(names) if column is None else column
    return {name: column for name, column in columns.items() if column < len(names)}


def bind_columns(
    names: Mapping[str, Rule],
    indices: Mapping[int, Word],
    columns: Sequence[str],
    *,
    target_at: int | Sequence[int] | None = None,
    count_target: bool = False,
    aliases: Mapping[str, int] = NOTHING,
    any_names: bool = False,
) -> Binding:
    """Match a grammar's names and x[i] to the inputs `columns`, and say how wherever position decided.

    `target_at` is where the targets stand in the file's rows; with `count_target`, numbers count them too.
    With `any_names`, as for a truth table, names that the table lacks are placed in order.
    Raises GrammarError if the grammar asks for a column that the table lacks.
    """
    targets = [target_at] if isinstance(target_at, int) else sorted(target_at or ())
    if count_target and not targets:
        raise SettingsError("count_target needs a table that holds the target among its columns.")
    whole_row: list[int | None] = list(range(len(columns)))
    for position in targets:
        whole_row.insert(position, None)
    row = whole_row if count_target else range(len(columns))

    written = [name for name in names if name not in primitives.NUMBERS or name in columns]
    found = {name: aliases[name] for name in written if name in aliases} | bind(written, columns, row)
    if any_names and len(found) < len(written) and {*columns, *identifiers(columns), *aliases}.isdisjoint(written):
        found = _in_order(written, columns, row) or found
    for name in written:
        if name not in found and (any_names or name not in primitives.PLACEHOLDERS):
            known = identifiers(columns)
            raise names[name].error(
                f"uses the unknown word {name!r}.{suggestion(name, known, '{!r}')} "
                f"The table has {counted(len(columns), 'input')}: {listing(known)}."
                f"{_offer_to_count(whole_row, count_target) if is_positional(name) else ''}{'' if any_names else OFFER}"
            )
    binding = Binding(found, {i: _indexed(i, word, row, whole_row) for i, word in indices.items()}, row)
    pairs = {name: column for name, column in found.items() if name not in aliases}
    pairs |= {word.text: binding.indices[index] for index, word in indices.items()}
    _announce(pairs, columns, whole_row, count_target)
    return binding


def _indexed(index: int, word: Word, row: Row, whole_row: Row) -> int:
    counts_target = None in row
    if not -len(row) <= index < len(row):
        has = counted(len(row), "column" if counts_target else "input")
        offer = _offer_to_count(whole_row, counts_target)
        raise word.rule.error(f"uses {word.text}. The table has {has}, numbered from 0.{offer}")
    if (column := row[index]) is None:
        raise word.rule.error(f"uses {word.text}, which is the target. Without --count-target, only inputs count.")
    return column


def _in_order(written: list[str], names: Sequence[str], row: Row) -> dict[str, int] | None:
    """Place names that the table does not have: A for a column a; b0, b1, ... by number; as many others in order."""
    folded = {name.casefold(): column for column, name in enumerate(names)}
    if len(folded) == len(names) and all(name.casefold() in folded for name in written):
        return {name: folded[name.casefold()] for name in written}
    parts = {name: found.groups() for name in written if (found := _STEM_AND_NUMBER.fullmatch(name))}
    stems = list(dict.fromkeys(stem for stem, _ in parts.values()))
    numbers = {name: int(number) for name, (_, number) in parts.items() if number}
    if len(stems) == 1 and len(numbers) == len(written):
        from_one = min(numbers.values()) > 0 and max(numbers.values()) == len(row)
        if max(numbers.values()) - from_one >= len(row):
            return None
        return {name: column for name, at in numbers.items() if (column := row[at - from_one]) is not None}
    if len(written) != len(names):
        return None
    rank = {stem: place for place, stem in enumerate(stems)}
    ordered = sorted(written, key=lambda name: (rank[parts[name][0]], numbers.get(name, -1)))
    return {name: column for column, name in enumerate(ordered)}


def _has_header(names: Sequence[str]) -> bool:
    return any(name != f"x{index}" for index, name in enumerate(names))


def _offer_to_count(whole_row: Row, count_target: bool) -> str:
    """Offer the other numbering where it differs, which is where a target stands before an input."""
    inputs = sum(column is not None for column in whole_row)
    if count_target or None not in whole_row[:inputs]:
        return ""
    return " Only inputs are counted. To count the target's column too, use --count-target."


def _announce(pairs: Mapping[str, int], names: Sequence[str], whole_row: Row, count_target: bool) -> None:
    has_header = _has_header(names)
    if has_header:
        own = identifiers(names)
        pairs = {name: column for name, column in pairs.items() if name not in (names[column], own[column])}
    elif None not in whole_row and len(set(pairs.values())) == len(names):
        return  # arrays, with a variable for each column: there is no other way to match them
    if not pairs:
        return
    places = {column: place for place, column in enumerate(whole_row, 1)}
    said = [
        f"{name} is {names[column]!r}" if has_header else f"{name} is the {_ordinal(places[column])} column"
        for name, column in sorted(pairs.items(), key=lambda pair: pair[1])
    ]
    offer = _offer_to_count(whole_row, count_target) if pairs.keys() - _LETTERS.keys() else ""
    numbers = [int(found[2]) for found in map(_NUMBERED.fullmatch, pairs) if found]
    is_index = [name.endswith("]") or bool(_NUMBERED.fullmatch(name)) for name in pairs]
    # Counting from 0, with the target last, is the only plain case. Python shows a note only if it is a warning.
    is_guess = offer or min(numbers, default=0) or (has_header and (not all(is_index) or pairs.keys() & set(names)))
    logging.getLogger("sgec").log(
        logging.WARNING if is_guess else logging.INFO,
        "The grammar's names stand for columns by position: %s.%s",
        listing(said, _MOST_PAIRS),
        offer,
    )


def _ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
