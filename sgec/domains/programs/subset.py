"""Whether the machine can run a grammar's programs, judged before a run on sentences with each production."""

import ast
import builtins
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

from sgec.domains.programs.evaluator import Machine, Refused, Suite
from sgec.domains.programs.helpers import foreign_syntax
from sgec.domains.programs.language import Language
from sgec.domains.programs.printing import function_tree, names_in
from sgec.domains.programs.values import Failure
from sgec.errors import listing, suggestion
from sgec.grammar.examples import Examples
from sgec.grammar.model import Grammar, Mark, Rule
from sgec.grammar.program import indent_marks

_ROUNDS = 3  # of sentences with each production, in different company
_SHOWN = 200  # characters of a sentence in a message

# Takes a sentence. Returns None if the machine runs it, and otherwise the word that it lacks, or "" if that is unknown.
Refusal = Callable[[str], str | None]


def first_unsupported(grammar: Grammar, language: Language, refusal: Refusal | None = None) -> str | None:
    """Return a message that names a rule and a word outside the machine's subset, or None.

    Raises GrammarError if CPython could not run the programs either. Without `refusal`, the inputs are floats.
    """
    if refusal:
        return _survey(grammar, language, refusal, str)
    floats = (1.0,) * (len(language.inputs) + len(language.memory))
    flat = replace(language, inputs=language.inputs + language.memory, memory=())
    return first_unsupported_on(grammar, Suite.without_outputs(flat, [floats]))


def first_unsupported_on(grammar: Grammar, suite: Suite) -> str | None:
    """Likewise, trying the sentences on some cases, since `%` and `str` are native for some types only."""
    with Machine(suite, grammar) as machine:

        def refusal(text: str) -> str | None:
            try:
                return "" if Failure.UNSUPPORTED in machine.run(text) else None
            except Refused as refused:
                return refused.word

        return _survey(grammar, suite.language, refusal, machine.complete)


def sample_sentences(grammar: Grammar) -> Iterator[tuple[Rule, str]]:
    """Yield small sentences, laid out as the mapper prints them, each with the rule whose production it shows."""
    has_marks = any(isinstance(symbol, Mark) for production in grammar.productions for symbol in production)
    written = {Mark.INDENT: "{:", Mark.DEDENT: ":}", Mark.NEWLINE: "\n"}
    rules = []
    for rule in grammar.rules:
        productions = [tuple(written[s] if isinstance(s, Mark) else s for s in each) for each in rule.productions]
        rules.append(replace(rule, productions=tuple(productions)))
    examples = Examples(Grammar(tuple(rules)))
    for _ in range(_ROUNDS):
        for rule, text in examples.sentences():
            yield rule, indent_marks(text) if has_marks else text


def _survey(grammar: Grammar, language: Language, refusal: Refusal, complete: Callable[[str], str]) -> str | None:
    message, invalid = None, None
    read: dict[str, Rule] = {}
    defined = {*language.inputs, *language.memory, *language.constants, *language.helpers.names, *dir(builtins), "math"}
    valid = False
    for text, rule in {text: rule for rule, text in reversed(list(sample_sentences(grammar)))}.items():
        tree = _python_tree(complete(text), language)
        if tree is None:
            invalid = rule, text
            continue
        valid = True
        read.update(dict.fromkeys(names_in(tree, ast.Load), rule))
        defined |= _names_bound(tree)
        if (word := refusal(text)) is not None:
            message = _message(grammar, rule, word or foreign_syntax(tree), text)
    if invalid and not valid:
        raise invalid[0].error(f"makes text that is not Python, such as:\n{invalid[1][:_SHOWN]}")
    if unknown := sorted(read.keys() - defined):
        name = unknown[0]
        raise _rule_with(grammar, name, read[name]).error(
            f"uses the name {name!r}, which is neither an input, a variable nor a helper."
            f"{suggestion(name, defined, '{!r}')} The inputs are {listing(language.inputs)}; "
            "--helpers FILE.py adds functions and constants."
        )
    return message


def _python_tree(text: str, language: Language) -> ast.Module | None:
    try:
        tree = function_tree(text, replace(language, inputs=language.inputs + language.memory, memory=()))
        with warnings.catch_warnings(action="ignore"):
            compile(tree, "<program>", "exec")
    except (SyntaxError, RecursionError):
        return None
    return tree


def _names_bound(tree: ast.Module) -> set[str]:
    names = names_in(tree, ast.Store)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def _rule_with(grammar: Grammar, word: str, likely: Rule) -> Rule:
    """Return a rule whose own text has the word: the likely one if it does, or if none does."""
    pattern = re.compile(rf"\b{re.escape(word)}\b" if word.isidentifier() else re.escape(word))
    for rule in (likely, *grammar.rules):
        if any(isinstance(symbol, str) and pattern.search(symbol) for each in rule.productions for symbol in each):
            return rule
    return likely


def _message(grammar: Grammar, rule: Rule, word: str | None, text: str) -> str:
    rule = _rule_with(grammar, word, rule) if word else rule
    what = f"uses {word!r} in a way that is" if word else "makes programs that are"
    where = f"{rule.position.file}:{rule.position.line}"
    return f"{where}: <{rule.name}> {what} outside the subset of Python that runs natively, as in {text[:_SHOWN]!r}."
