"""The grammar for a user who brings only examples: typed expressions, with comprehensions in place of loops.

There is a rule for each type. A comprehension has rules of its own, such as <int with x>, which add its variable.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

from sgec.domains.programs.helpers import NO_HELPERS, Helpers
from sgec.grammar.model import Production, Ref, references
from sgec.grammar.writer import spell
from sgec.synthesis.constants import Hints, find_hints
from sgec.synthesis.examples import Examples, item_type
from sgec.synthesis.operations import CHOICES, RANGES, Operation, comprehensions, operations
from sgec.synthesis.signatures import helper_operations

_VARIABLES = {"int": "x", "float": "v", "char": "c", "str": "word", "bool": "flag"}  # and "row" for a list
RESERVED_NAMES = {*_VARIABLES.values(), "row", "i", "d"}
_LONGEST_LINE = 80  # characters of productions
_MOST_INDEXED = 3  # sequences among the inputs that are read by a common index

# The weight of a rule's leaves, as a share of that of its operations.
_INPUTS_SHARE = 0.6
_VARIABLE_SHARE = 0.8
_CONSTANTS_SHARE = 0.4

Choices = list[tuple[Production, int]]


@dataclass(frozen=True)
class _Scope:
    """Where an expression stands: at the top, or in a comprehension."""

    variable: str = ""
    item: str = ""  # its type
    sources: tuple[Production, ...] = ()  # what it runs through
    leaves: tuple[tuple[str, str], ...] = ()  # the types and texts of what it offers

    def rule(self, kind: str) -> str:
        name = re.sub(r"\[(.*)\]", r" of \1", kind) if kind.count("[") < 2 else kind.replace("[", " of ").rstrip("]")
        return f"{name} with {self.variable}" if self.variable else name


_TOP = _Scope()


def default_grammar(examples: Examples, names: Sequence[str], helpers: Helpers = NO_HELPERS) -> str:
    """`names` are those of the inputs."""
    types, hints = _types_in(examples), find_hints(examples)
    inputs = list(zip(_input_types(examples), names, strict=True))
    scopes = list(_scopes(types, inputs))
    likeliest_first = list(dict.fromkeys([*(kind for kind, _ in inputs), "int", *reversed(types)]))
    known = [*operations(types), *_letter_operations(hints), *helper_operations(helpers, likeliest_first)]
    outputs = ", ".join(f"<{kind}>" for kind in examples.output_types)
    rules: dict[str, Choices] = {"program": [(_production(outputs, _TOP), 1)]}
    for scope in (_TOP, *scopes):
        rules |= _typed_rules(scope, _operations_in(scope, scopes, types, known), types, inputs, hints)
    for scope in scopes:
        rules |= _loop_rules(scope)
    for name, texts in (CHOICES | _constant_rules(hints)).items():
        rules[name.lower()] = [((text,), 1) for text in texts]
    return f"# Programs of type {examples.signature}.\n" + "".join(
        _written(*rule) for rule in _usable_part(rules).items()
    )


def _types_in(examples: Examples) -> list[str]:
    found = {"int", "bool", "list[int]"}
    for kind in examples.types.values():
        inner: str | None = kind
        while inner:
            found.add(inner)
            inner = item_type(inner)
    if "str" in found:
        found |= {"char", "list[str]"}
    if "float" in found:
        found.add("list[float]")
    return sorted(found)


def _input_types(examples: Examples) -> list[str]:
    columns = zip(examples.input_types, zip(*examples.inputs, strict=True), strict=True)
    return ["char" if kind == "str" and set(map(len, values)) == {1} else kind for kind, values in columns]


def _scopes(types: list[str], inputs: list[tuple[str, str]]) -> Iterator[_Scope]:
    lists = {item: kind for kind in types if (item := "char" if kind == "str" else item_type(kind))}
    has_text = any("str" in kind for kind, _ in inputs)
    for item, kind in lists.items():
        variable = _VARIABLES.get(item) or "row" + "s" * (item.count("[") - 1)
        if item in ("int", *(["char", "str"] if has_text else [])) or any(kind in each for each, _ in inputs):
            sources: list[Production] = [(name,) for each, name in inputs if each == kind]
            sources += [(f"{name}.split()",) for each, name in inputs if each == item == "str"]
            sources += [(Ref(_TOP.rule(kind)),)] * max(1, len(sources))
            yield _Scope(variable, item, tuple(sources), _with_parts([(item, variable)]))
    sequences = [(item, name) for kind, name in inputs for item in lists if lists[item] == kind][:_MOST_INDEXED]
    if sequences:
        lengths = [f"len({name})" for _, name in sequences]
        bounds = [*lengths, *lengths, *(f"1, {length}" for length in lengths)]
        bounds += [f"min({first}, {second})" for first, second in combinations(lengths, 2)] * 3
        leaves = [(item, f"{name}[{index}]") for item, name in sequences for index in ("i", "i", "i", "i - 1")]
        yield _Scope("i", "int", tuple((f"range({each})",) for each in bounds), (*[("int", "i")] * 3, *leaves))


def _operations_in(
    scope: _Scope, scopes: list[_Scope], types: list[str], common: list[Operation]
) -> list[tuple[Operation, _Scope]]:
    """Return each operation with the scope that it opens. Only the top has ranges and comprehensions."""
    known = [(each, scope) for each in common]
    if scope == _TOP:
        known += [(each, scope) for each in RANGES]
        known += [(each, inner) for inner in scopes for each in comprehensions(types, inner.variable, inner.item)]
    return known


def _typed_rules(
    scope: _Scope, known: list[tuple[Operation, _Scope]], types: list[str], inputs: list[tuple[str, str]], hints: Hints
) -> dict[str, Choices]:
    rules: dict[str, Choices] = {kind: [] for kind in types}
    for (kind, text, weight), inner in known:
        if {kind, *re.findall(r"<([a-z\[\]]+)'?>", text)} <= {*types, "loop"}:
            rules[kind].append((_production(text, scope, inner), weight))
    for kind, choices in rules.items():
        total = sum(weight for _, weight in choices)
        for share, texts in [
            (_INPUTS_SHARE, _leaves(kind, _with_parts(inputs))),
            (_VARIABLE_SHARE, _leaves(kind, scope.leaves)),
            (_CONSTANTS_SHARE, _constants(kind, hints)),
        ]:
            weight = max(1, round(share * total / max(1, len(texts))))
            choices[:0] = [(_production(text, scope) if text[0] == "<" else (text,), weight) for text in texts]
    return {scope.rule(kind): choices for kind, choices in rules.items()}


def _with_parts(variables: list[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """Add each sequence's length and each string's first letter, with half the weight of a variable."""
    lengths = [("int", f"len({name})") for kind, name in variables if kind == "str" or item_type(kind)]
    initials = [("char", f"{name}[0]") for kind, name in variables if kind == "str"]
    return (*variables, *variables, *lengths, *initials)


def _leaves(kind: str, offered: Sequence[tuple[str, str]]) -> list[str]:
    """An int will do for a float, and a letter for a string."""
    return [text for each, text in offered if each == kind or (each, kind) in (("int", "float"), ("char", "str"))]


def _letter_operations(hints: Hints) -> list[Operation]:
    """`chr` wraps round the outputs' alphabet, so that any number gives a possible letter."""
    alphabet = hints.alphabet
    return [("char", f"chr(<int> % {len(alphabet)} + {alphabet.start})", 2)] if alphabet else []


def _constants(kind: str, hints: Hints) -> list[str]:
    if kind == "int":
        return ["0", "1", "1", "2", "<NUMBER>", *["<HINTED_INTEGER>"] * 2 * bool(hints.integers)]
    if kind == "float":
        return ["1.0", "2.0", "0.5", "<NUMBER>", *["<HINTED_FLOAT>"] * 2 * bool(hints.floats or hints.integers)]
    if kind == "char":
        return list(map(repr, dict.fromkeys([" ", *(text for text in hints.strings if len(text) == 1)])))
    if kind == "str":
        return list(map(repr, dict.fromkeys(["", *hints.strings])))
    return []


def _constant_rules(hints: Hints) -> dict[str, list[str]]:
    texts = list(map(repr, dict.fromkeys([" ", *hints.strings])))
    return {
        "NUMBER": [*map(str, range(3, 11)), "(-1)", "(-1)", "10", "100"],
        "HINTED_INTEGER": [f"({number})" if number < 0 else str(number) for number in hints.integers],
        "HINTED_FLOAT": [f"({each})" if each < 0 else str(each) for each in map(float, hints.floats + hints.integers)],
        "TEXT": [*texts, *texts, "''"],
        "LETTERS": [*texts, *["'aeiou'"] * len(texts)],
        "JOINER": ["''", "''", "' '", *(repr(text) for text in hints.strings if not any(map(str.isalnum, text)))],
    }


def _loop_rules(scope: _Scope) -> dict[str, Choices]:
    name, condition = scope.variable, Ref(scope.rule("bool"))
    source = Ref(f"source of {name}") if len(scope.sources) > 1 else scope.sources[0][0]
    return {
        f"source of {name}": [(each, 1) for each in scope.sources],
        f"loop of {name}": [((f"for {name} in ", source), 1), ((f"for {name} in ", source, " if ", condition), 1)],
        f"filtered loop of {name}": [((f"for {name} in ", source, " if ", condition), 1)],
    }


def _production(text: str, scope: _Scope, inner: _Scope = _TOP) -> Production:
    """Turn an operation's text into symbols. `inner` is the scope of the comprehension that it is."""
    symbols: list[str | Ref] = []
    for at, part in enumerate(re.split(r"<([\w\[\]' ]+)>", text)):
        if at % 2 == 0:
            symbols += [part] if part else []
        elif part.isupper():
            symbols.append(Ref(part.lower()))
        elif part.endswith("loop"):
            symbols.append(Ref(f"{part} of {inner.variable}"))
        else:
            symbols.append(Ref(inner.rule(part[:-1]) if part.endswith("'") else scope.rule(part)))
    return tuple(symbols)


def _usable_part(rules: dict[str, Choices]) -> dict[str, Choices]:
    """Leave out the productions that can never finish, and the rules that the start does not lead to."""
    finite: set[str] = set()
    while more := {
        name for name in rules.keys() - finite if any(finite.issuperset(references(each)) for each, _ in rules[name])
    }:
        finite |= more
    kept, names = {}, ["program"]
    for name in names:
        choices = [(each, weight) for each, weight in rules[name] if finite.issuperset(references(each))]
        names += dict.fromkeys(used for each, _ in choices for used in references(each) if used not in names)
        kept[name] = choices
    return kept


def _written(name: str, choices: Choices) -> str:
    """Return a rule as BNF, with a line for each production if they are many."""
    texts = []
    for production, run in groupby(choices, key=lambda choice: choice[0]):
        weight = sum(weight for _, weight in run)
        texts.append(f"{spell(production)} GE_WEIGHT:{weight}" if weight > 1 else spell(production))
    separator = " | " if sum(map(len, texts)) < _LONGEST_LINE else "\n    | "
    return f"<{name}> ::= {separator.join(texts)}\n"
