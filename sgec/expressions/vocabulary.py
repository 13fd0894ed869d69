"""What a grammar's words mean: the primitives to compile, and the names that stand for columns."""

import ast
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sgec.errors import GrammarError, counted, suggestion
from sgec.expressions import primitives as table
from sgec.expressions.binding import OFFER, Binding, bind_columns, is_positional
from sgec.expressions.forms import FORMS
from sgec.expressions.primitives import Primitive
from sgec.expressions.reading import parse_python
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar, Rule
from sgec.grammar.words import Word, words

_ALWAYS = {"0", "(", ")", ",", "+", "-", "*", "/", "else"}
_INDEXED = re.compile(r"([^\[]+)\[(?::,)?(-?[0-9]+)\]")

Functions = tuple[tuple[str, int], ...]  # the names and arities of a user's C functions


@dataclass(frozen=True)
class Vocabulary:
    """The words of a grammar of expressions, sorted by their use."""

    primitives: tuple[Primitive, ...]  # in the table's order
    calls: Mapping[str, Primitive]  # by the name as written
    names: Mapping[str, Rule]  # bare names other than keywords: columns, numbers and placeholders
    indices: Mapping[int, Word]  # the i of each x[i]
    forms: frozenset[str]  # such as age.scaled
    xor: Rule | None  # one that has ^
    has_arithmetic: bool
    texts: Mapping[str, str]  # each quoted literal as written, with its value
    has_constants: bool  # c[i], tune() or a form; a bare placeholder may still be a column's name

    @property
    def functions(self) -> list[Primitive]:
        return [primitive for primitive in self.primitives if primitive not in table.OPERATORS]

    def fits(self, columns: Collection[str] = ()) -> bool:
        """Whether sentences can have constants to be fitted."""
        return self.has_constants or any(name in self.names and name not in columns for name in table.PLACEHOLDERS)


@lru_cache(maxsize=32)
def vocabulary_of(grammar: Grammar, functions: Functions = ()) -> Vocabulary:
    """Sort the grammar's words, or raise GrammarError if its sentences are not expressions."""
    own = {name: table.user_function(name, arity) for name, arity in functions}
    used, names, indices, has_arithmetic, has_constants = set(table.ARITHMETIC), {}, {}, False, False
    calls: dict[str, Primitive] = {}
    texts: dict[str, str] = {}
    forms, xor = set(), None
    try:
        for word in words(grammar):
            text = word.text.removesuffix("(") if word.text[:-1] in table.KEYWORDS else word.text
            indexed = _INDEXED.fullmatch(text)
            has_arithmetic |= text in ("+", "*", "/")
            xor = word.rule if text == "^" else xor
            if text in _ALWAYS:
                continue
            if text[0] in "\"'" and (literal := parse_python(text)):
                texts[text] = ast.literal_eval(literal)
            elif text in (f"{table.TUNED}(", f"{table.FIT}(") or (indexed and indexed[1] == "c"):
                has_constants = True
            elif indexed and indexed[1] in table.TABLES:
                indices[int(indexed[2])] = word
            elif text.endswith("(") and (primitive := own.get(text[:-1]) or table.called(text[:-1])):
                used.add(calls.setdefault(text[:-1], primitive))
            elif text in table.BY_SPELLING and (text in (*table.KEYWORDS, "_div_") or not text.isidentifier()):
                used.add(table.BY_SPELLING[text])
            elif text.partition(".")[2] in FORMS and "[" not in text:
                forms.add(text)
                names[text.partition(".")[0]], has_constants = word.rule, True
                used.add(calls.setdefault("abs", table.BY_SPELLING["abs"]))
            elif (text.isidentifier() and not keyword.iskeyword(text)) or text in table.NUMBERS:
                names[text] = word.rule
            else:
                what, known = ("function", [*table.BY_SPELLING, *own]) if text.endswith("(") else ("word", [])
                text = text.removesuffix("(")
                raise word.rule.error(f"uses the unknown {what} {text!r}.{suggestion(text, known, '{!r}')}")
        if any(primitive.precedence == table.Precedence.COMPARISON for primitive in used):
            used.add(table.BY_SPELLING["and"])  # for a < b < c
        _check_syntax(grammar, calls)
    except GrammarError as error:
        raise GrammarError(str(error).replace("\n", OFFER + "\n", 1)) from None
    rows = (*table.OPERATORS, *table.FUNCTIONS, *own.values())
    has_arithmetic |= any(row.typing == "TO_REAL" or row in table.ARITHMETIC for row in calls.values())
    primitives = tuple(row for row in rows if row in used)
    return Vocabulary(primitives, calls, names, indices, frozenset(forms), xor, has_arithmetic, texts, has_constants)


def _check_syntax(grammar: Grammar, calls: Mapping[str, Primitive]) -> None:
    """Refuse a production that is never part of an expression. One that is only sometimes wrong scores worst."""
    examples = Examples(grammar)
    tried = [(rule, each) for rule, each in examples.productions() if len(each) != 1 or rule.name == grammar.start]
    if found := examples.never_valid(tried, lambda text: not _fault(text, calls)):
        raise found[0].error(f"gives text such as {found[1][:60]!r}, {_fault(found[1], calls)}.")


def _fault(text: str, calls: Mapping[str, Primitive]) -> str | None:
    if not (tree := parse_python(text)):
        return "which is not a Python expression"
    if isinstance(tree.body, ast.Tuple):
        return "which is several values"
    arities = {table.TUNED: 1, table.FIT: 1} | {name: row.arity for name, row in calls.items()}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func)
        if name in arities and len(call.args) != arities[name]:
            return f"but {name} takes {counted(arities[name], 'argument')}"
    return None


def check_without_table(grammar: Grammar, vocabulary: Vocabulary) -> None:
    """Refuse names that no table is likely to explain. Beside arithmetic, any name may be a column's."""
    if not vocabulary.indices and vocabulary.names.keys() <= {*table.NUMBERS, *table.PLACEHOLDERS}:
        raise grammar.rules[0].error(f"leads to no variable, such as x[0].{OFFER}")
    for name, rule in () if vocabulary.has_arithmetic else vocabulary.names.items():
        if not (name in table.NUMBERS or name in table.PLACEHOLDERS or is_positional(name)):
            raise rule.error(f"uses the unknown word {name!r}.{OFFER}")


def binding_for(vocabulary: Vocabulary, names: Sequence[str], **numbering: Any) -> Binding:
    """Return `bind_columns` for a grammar of formulas. `numbering` is its `target_at` and `count_target`."""
    if vocabulary.xor and not any(row.typing == "TO_TRUTH" for row in vocabulary.primitives):
        raise vocabulary.xor.error("uses ^ on numbers. In Python that is exclusive or; for a power, write **.")
    return bind_columns(vocabulary.names, vocabulary.indices, names, **numbering)
