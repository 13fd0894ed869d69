"""Sentences with constants to be fitted, as text: where the constants are, their numbers, and the terms of a sum."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, overload

from sgec.expressions.primitives import FIT, PLACEHOLDERS, TUNED
from sgec.expressions.reading import parse_python
from sgec.expressions.tidying import tidy_factors
from sgec.expressions.tree import Node, apply, factors, is_negative, number, rewrite, walk

_FORM = re.compile(r"(?<![\w.])[^\W\d]\w*\.[a-z]+")
_COLUMN = re.compile(r"\b(?:[xX](?:\.iloc)?\[[^\]]*\]|\w+)")
_PLAIN = re.compile(r"[\s+-]*\w+(?:\*[\w.]+)?\s*")
_FIT = re.compile(rf"(?<![\w.]){FIT}\s*(?=\()")
_SEPARATOR = re.compile(r"[(\[]|[)\]]|[<>=&|^,]|\b(?:if|and|or|not)\b|(?<![0-9.][eE])[+-]")


class Census(NamedTuple):
    constants: int
    plain_terms: int  # those that are a weight times a name
    columns: frozenset[str]


class Constants:
    """Finds the constants that parser.h finds, in the same order. A column's name is not a placeholder."""

    def __init__(self, columns: Collection[str], expansions: Mapping[str, str]) -> None:
        self._columns, self._expansions = frozenset(columns), expansions
        self._positive = frozenset(
            name for name in columns if expansions.get(f"{name}.positive", "") == expansions.get(f"{name}.scaled")
        )
        self._surveyed = cache(self._survey)
        plain = "|".join(name for name in PLACEHOLDERS if name not in columns) or "(?!)"
        self._pattern = re.compile(rf"(?<![\w.])(c\s*\[[^\]]*\]|{TUNED}\s*\([^)]*\)|(?:{plain})(?![\w.]))")
        self._term = re.compile(rf"\s*[+-]?\s*(?:{plain})\s*(?:\*(?!\*)|/(?!/)|$)")
        self._plain_term = re.compile(rf"(?<![\w.])(?:{plain})\*\w+(?= [+-]|\s*$)")

    def census(self, sentence: str) -> Census:
        """The end of a run asks this of thousands of sentences, which are sums of the same few pieces."""
        constants, plain, columns = zip(*map(self._surveyed, sentence.split(" + ")), strict=True)
        return Census(sum(constants), sum(plain), frozenset().union(*columns))

    def _survey(self, piece: str) -> Census:
        columns = frozenset(word for word in _COLUMN.findall(piece) if word in self._columns or word[-1] == "]")
        return Census(len(self._pattern.findall(piece)), len(self._plain_term.findall(piece)), columns)

    def count(self, sentence: str) -> int:
        return sum(self._surveyed(piece).constants for piece in sentence.split(" + "))

    def is_weighted(self, term: str) -> bool:
        """Whether a term has a weight of its own in front, so that leaving it out is giving it the weight 0."""
        return bool(self._term.match(term))

    def plain_part(self, sentence: str) -> str:
        """Return a sum without its weighted terms that are more than a weight, or a weight times a name."""
        terms = terms_of(sentence)
        return joined([term for term in terms if not self.is_weighted(term) or _PLAIN.fullmatch(term)])

    def frozen(self, sentence: str, values: Sequence[float], linear: Sequence[bool]) -> str:
        """Return the sentence with its nonlinear constants in tune(); or as plain numbers, if they must stay equal."""
        pieces = self._pattern.split(without_fit(sentence))
        written = pieces[1::2]
        for at, value, is_linear in zip(range(1, len(pieces), 2), values, linear, strict=True):
            if not is_linear and pieces[at].endswith("]") and written.count(pieces[at]) > 1:
                pieces[at] = f"({value:.14})" if value < 0 else f"{value:.14}"
            elif not is_linear:
                pieces[at] = f"{TUNED}({value!r})"
        return "".join(pieces)

    def without_idle(self, sentence: str, values: Sequence[float]) -> tuple[str, list[float]]:
        """Return the sentence without the terms whose weight is 0, and the values that are left."""
        terms, at = [], 0
        kept: list[float] = []
        for term in terms_of(sentence):
            own, at = values[at : at + self.count(term)], at + self.count(term)
            if not self.is_weighted(term) or own[0]:
                terms.append(term)
                kept += own
        return (joined(terms), kept) if terms else (sentence, list(values))

    def tidied(self, sentence: str, has_powers: bool) -> str:
        """Tidy the weighted terms that hold tune() values, or all of them if the grammar has forms."""
        terms = []
        for term in terms_of(sentence):
            parts = re.fullmatch(r"(\s*[+-]?\s*\w+)(\*.*?)(\s*)", term)
            tuned = term.count(f"{TUNED}(")
            if parts and self.is_weighted(term) and self.count(term) == 1 + tuned and (tuned or self._expansions):
                factors = _FORM.sub(self._expanded, parts[2])
                term = parts[1] + tidy_factors(factors, has_powers, self._positive) + parts[3]
            terms.append(term)
        return "".join(terms)

    def _expanded(self, word: re.Match[str]) -> str:
        text = self._expansions.get(word[0], word[0])
        bracketed = word.string[word.start() - 1 : word.end() + 1] == f"({word[0]})"
        return text[1:-1] if bracketed and text.startswith("(") else text

    def filled(self, sentence: str, values: Sequence[float], digits: int = 17) -> str:
        """Return the formula: the sentence with its numbers."""
        sentence = _FORM.sub(self._expanded, without_fit(sentence))
        pieces, whole_division = self._pattern.split(sentence), "//" in sentence or "%" in sentence
        for at, value in zip(range(1, len(pieces), 2), values, strict=True):
            number, before = repr(float(f"{value:.{digits}g}") + 0.0), pieces[at - 1]
            after = pieces[at + 1].lstrip()
            if number[0] == "-" and after.startswith("**"):
                number = f"({number})"
            elif number[0] == "-" and before.endswith((" + ", " - ")) and not whole_division:
                number, pieces[at - 1] = number[1:], before[:-2] + ("- " if before[-2] == "+" else "+ ")
            pieces[at] = number
        return re.sub(r"(?<!\*)\*1/(?!/)", "/", "".join(pieces))


@overload
def without_fit(sentence: str) -> str: ...
@overload
def without_fit(sentence: Node) -> Node: ...
def without_fit(sentence: str | Node) -> str | Node:
    """Return the sentence with plain brackets for each fit(), and none for one around the whole."""
    if isinstance(sentence, Node):
        return rewrite(sentence, lambda node: node.args[0] if node.op == "fit" else node)
    if not _FIT.search(sentence):
        return sentence
    bare, tree = _FIT.sub("", sentence).strip(), parse_python(sentence)
    is_whole = tree and isinstance(tree.body, ast.Call) and _FIT.match(sentence.lstrip())
    return bare[1:-1].strip() if is_whole and "\n" not in bare else bare


@lru_cache(maxsize=64)
def terms_of(sentence: str) -> tuple[str, ...]:
    """Split a sum into terms that keep their signs and blanks. Anything else is one term."""
    depth, starts = 0, [0]
    for mark in _SEPARATOR.finditer(sentence):
        text = mark[0]
        if text in "([)]":
            depth += 1 if text in "([" else -1
        elif not depth and text not in "+-":
            return (sentence,)
        elif not depth and re.search(r"[\w.)\]]\s*\Z", sentence[max(starts[-1], mark.start() - 20) : mark.start()]):
            starts.append(mark.start())
    return tuple(sentence[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))


def joined(terms: Sequence[str]) -> str:
    return "".join(terms).strip().removeprefix("+").lstrip()


def constants(tree: Node) -> list[Node]:
    """Return each c, c[i] and tune(), as often as it is written. The evaluator numbers them in this order."""
    return [node for node in walk(tree) if node.op in ("constant", "tuned")]


def with_constants(tree: Node, replacements: Sequence[Node]) -> Node:
    """Replace each of `constants(tree)`."""
    if len(replacements) != len(constants(tree)):
        raise ValueError(f"There are {len(constants(tree))} constants, not {len(replacements)}.")
    remaining = iter(replacements)
    return rewrite(tree, lambda node: next(remaining) if node.op in ("constant", "tuned") else node)


def filled(tree: Node, values: Sequence[float], digits: int = 17) -> Node:
    """Return the formula: the sentence with its numbers, rounded to so many significant figures."""
    numbers = [number(float(f"{value:.{digits}g}") + 0.0) for value in values]  # adding 0 makes -0.0 into 0.0
    return rewrite(with_constants(without_fit(tree), numbers), _neater)


def _neater(node: Node) -> Node:
    """Write 2.5*1/x as 2.5/x, and a + -2.5*x as a - 2.5*x. Neither changes a value by as much as a rounding."""
    match node:
        case Node("div", (Node("mul", (left, Node("number", value=1)), spelling=None), right), spelling=None):
            return apply("div", left, right)
        case Node("add" | "sub", (left, right), spelling=None):
            products = []
            while right.op in ("mul", "div"):
                products.append(right)
                right = right.args[0]
            if is_negative(right) and isinstance(right.value, float):
                right = number(-right.value)
                for product in reversed(products):
                    right = product.with_args([right, product.args[1]])
                return apply("sub" if node.op == "add" else "add", left, right)
    return node


def frozen(tree: Node, values: Sequence[float], linear: Sequence[bool]) -> Node:
    """Return the sentence with its nonlinear constants in tune(); or as plain numbers, if they must stay equal."""
    written = constants(tree)
    uses = Counter(written)
    replacements = []
    for node, value, is_linear in zip(written, values, linear, strict=True):
        if is_linear:
            replacements.append(node)
        elif node.op == "constant" and node.value is not None and uses[node] > 1:
            replacements.append(number(float(value)))
        else:
            replacements.append(Node("tuned", value=float(value)))
    return with_constants(without_fit(tree), replacements)


def is_weighted(term: Node) -> bool:
    """Whether a term has a weight of its own, so that leaving it out is giving it the weight 0."""
    while term.op in ("neg", "pos"):
        term = term.args[0]
    for factor, power in factors(term):
        while factor.op in ("neg", "pos"):
            factor = factor.args[0]
        if power > 0 and factor.op == "constant" and factor.value is None:
            return True
    return False


def tunable(tree: Node) -> Node:
    """Put each number with a decimal point in tune(), so that a printed formula can be fitted again."""

    def tuned(node: Node) -> Node:
        is_fitted = node.op == "number" and isinstance(node.value, float) and not node.spelling
        return Node("tuned", value=node.value) if is_fitted else node

    return rewrite(tree, tuned)
