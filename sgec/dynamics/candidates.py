"""From the fronts of the searches on each state's slopes to equations that can be integrated."""

import math
from collections.abc import Sequence
from functools import partial

from sgec.domains.base import Front
from sgec.domains.table.language import Language
from sgec.domains.table.problem import ExpressionProblem
from sgec.dynamics.selection import Candidates
from sgec.dynamics.terms import Library
from sgec.errors import GrammarError, suggestion
from sgec.expressions.constants import constants, with_constants, without_fit
from sgec.expressions.simplifying import simplify
from sgec.expressions.tree import Node, size, substitute, variable
from sgec.grammar.model import Grammar

_MOST_EQUATIONS = 16  # from one front
_NODES_PER_NAT = 25.0  # that a first guess may spend to lower its error e times: smoothed slopes are not independent


def candidates_for(
    problem: ExpressionProblem, grammar: Grammar, fronts: list[Front], names: Sequence[str], states: int
) -> list[Candidates]:
    """`names` are the problem's columns as they are to be printed, beginning with the states."""
    language = problem.language(grammar)
    positive = {name for name, column in zip(names, problem.x.T, strict=True) if column.min() > 0}
    tidy = partial(simplify, order=names, positive=positive)
    libraries = {None: Library((), {})}
    found = []
    for state in names[:states]:
        own = [front for front in fronts if str(front.options.get("state")) == state]
        if not own:
            raise GrammarError(f"No search line is for {state}. Add: # sgec search <{grammar.start}>: state={state}")
        rule = next((front.options["terms"] for front in own if "terms" in front.options), None)
        if rule not in libraries:
            if (name := str(rule).strip("<>")) not in grammar.by_name:
                raise GrammarError(f"terms={rule} names no rule.{suggestion(name, grammar.by_name)}")
            libraries[rule] = Library.of(grammar, name, partial(_term, language, names), tidy)
        ranked = []
        for front in own:
            # A c[i] is one constant in every equation, unless several states have the same rule.
            is_common = any(other.rule == front.rule and other not in own for other in fronts)
            for fitness, tree in _fitted(front, grammar, names, state if is_common else "", rule is None):
                is_tied = any(leaf.spelling for leaf in constants(tree))
                tree = tree if is_tied else tidy(tree)
                ranked.append((math.log(max(fitness, 1e-300)) + size(tree) / _NODES_PER_NAT, tree))
        equations = [tree for _, tree in sorted(ranked, key=lambda pair: pair[0])]
        found.append(Candidates([*equations, *sorted(equations, key=size)[:1]], libraries[rule]))
    return found


def _fitted(
    front: Front, grammar: Grammar, names: Sequence[str], owner: str, thoroughly: bool
) -> list[tuple[float, Node]]:
    assert isinstance(front.problem, ExpressionProblem)
    language, found = front.problem.language(grammar), []
    solutions = [each for each in front.solutions if math.isfinite(each.fitness)]
    with front.problem.fitter(grammar) as fitter:
        for solution in solutions[::-1][:_MOST_EQUATIONS]:
            tree = _plain(language, names, language.read(solution.phenotype))
            if not constants(tree):
                found.append((solution.fitness, tree))
            elif fit := fitter.fit(solution.phenotype, "restart" if thoroughly else "search"):
                ties = [None if leaf.op == "tuned" else leaf.value for leaf in constants(tree)]
                leaves = [
                    Node("tuned", (), float(value), None if tie is None else f"c[{tie}]{owner}")
                    for value, tie in zip(fit.values, ties, strict=True)
                ]
                found.append((fit.fitness, with_constants(tree, leaves)))
    return found


def _plain(language: Language, names: Sequence[str], tree: Node) -> Node:
    """Return a sentence without forms and fit(), and with each column under its own name."""
    tree = without_fit(language.expanded(tree))
    columns = language.binding.for_formula(tree)
    return substitute(tree, {written: variable(names[column]) for written, column in columns.items()})


def _term(language: Language, names: Sequence[str], text: str) -> Node:
    tree = _plain(language, names, language.read(text))
    return with_constants(tree, [leaf if leaf.op == "tuned" else Node("tuned", value=1.0) for leaf in constants(tree)])
