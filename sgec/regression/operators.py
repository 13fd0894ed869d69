"""Holds the default grammar, and the formulas that come of it, to the operators that a user allows."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from sgec.errors import SettingsError, suggestion
from sgec.expressions.primitives import BY_NAME, FUNCTIONS, called
from sgec.expressions.tree import Node, apply, number, rewrite, variables, walk
from sgec.grammar.model import Grammar, Production, references
from sgec.grammar.reader import read_grammar
from sgec.grammar.words import words_in
from sgec.grammar.writer import write_grammar

_SYMBOLS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow", "^": "pow"}
_LONGEST_PRODUCT = 8  # factors that a whole power may be written out as


def operator_names(operators: str | Iterable[str]) -> frozenset[str]:
    """Return the primitives' names for a list of symbols and functions, apart by blanks or commas."""
    written = operators.replace(",", " ").split() if isinstance(operators, str) else operators
    if not isinstance(written, Iterable) or not (written := list(map(str, written))):
        raise SettingsError(f'operators lists symbols and functions, such as "+ - * / exp", not {operators!r}.')
    for word in written:
        if _name_of(word) not in {*_SYMBOLS.values(), *(primitive.name for primitive in FUNCTIONS)}:
            hint = suggestion(word, [primitive.spellings[0] for primitive in FUNCTIONS], "{!r}")
            raise SettingsError(f"operators has {word!r}, which is neither one of + - * / ** nor a function.{hint}")
    return frozenset(str(_name_of(word)) for word in written)


def _name_of(word: str) -> str | None:
    primitive = called(word)
    return _SYMBOLS.get(word) or (primitive.name if primitive else None)


def restricted_grammar(text: str, operators: Collection[str], power_rules: Collection[str]) -> str:
    """Return a grammar without the choices that need other operators. `power_rules` may keep abs() and **."""
    grammar = read_grammar(text)
    rules = {}
    for rule in grammar.rules:
        allowed = {*operators, "add", "sub", "mul", *(("abs", "pow") if rule.name in power_rules else ())}
        rules[rule.name] = [choice for choice in rule.productions if _operators_in(choice) <= allowed]
    finite: set[str] = set()
    while more := {name for name in rules.keys() - finite if any(_is_within(each, finite) for each in rules[name])}:
        finite |= more
    if grammar.start not in finite:
        raise SettingsError("No formula with the target's unit can be written with these operators. Add / or **.")
    reached = [grammar.start]
    for name in reached:
        rules[name] = [choice for choice in rules[name] if _is_within(choice, finite)]
        reached += {other for choice in rules[name] for other in references(choice)} - set(reached)
    kept = [replace(rule, productions=tuple(rules[rule.name])) for rule in grammar.rules if rule.name in reached]
    wanted = ("# sgec:", *(f"# sgec search <{name}>" for name in reached))
    settings = [line for line in text.splitlines(keepends=True) if line.startswith(wanted)]
    return "".join(settings) + write_grammar(Grammar(tuple(kept)))


def _is_within(choice: Production, rules: set[str]) -> bool:
    return rules.issuperset(references(choice))


def _operators_in(choice: Production) -> set[str]:
    """A square counts as a product."""
    found = set()
    words = words_in("".join(symbol if isinstance(symbol, str) else " _ " for symbol in choice))
    for word, following in pairwise([*words, ""]):
        is_square = word == "**" and following.isdigit()
        if (word in _SYMBOLS or word.endswith("(")) and not is_square and (name := _name_of(word.removesuffix("("))):
            found.add(name)
    return found


def within(tree: Node, operators: Collection[str]) -> Node | None:
    """Return the formula as it is written with these operators, or None. Numbers may always scale and shift."""

    def respelled(node: Node) -> Node:
        if node.op in operators:
            return node
        match node:
            case Node("pow", (base, Node("number", value=power))) if power in range(1, _LONGEST_PRODUCT + 1):
                return reduce(lambda left, right: apply("mul", left, right), [base] * int(power))
            case Node("sqrt", (base,)) if "pow" in operators:
                return apply("pow", base, number(0.5))
            case Node("div", (left, Node("number", value=divisor))):
                return number(left.value / divisor) if left.op == "number" else apply("mul", number(1 / divisor), left)
        return node

    tree = rewrite(tree, respelled)
    allowed = {*operators, "neg", "eq", *(("add", "sub") if {"add", "sub"} & set(operators) else ())}
    for node in walk(tree):
        is_scaling = node.op in ("add", "sub", "mul") and not all(map(variables, node.args))
        if node.op in BY_NAME and node.op not in allowed and not is_scaling:
            return None
    return tree
