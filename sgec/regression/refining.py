"""From the searches' sentences to candidates: each is fitted, and then pruned and rounded while that shortens it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from sgec.domains.base import Front, Solution
from sgec.domains.table.fitter import Effort
from sgec.domains.table.problem import ExpressionProblem
from sgec.errors import DataError
from sgec.expressions.constants import constants, tunable, without_fit
from sgec.expressions.tree import Node, apply, factors, number, rewrite, sum_of, terms
from sgec.regression.judge import Candidate, Judge, is_numbered
from sgec.regression.length import unsigned
from sgec.regression.rounding import Change, changed, worthwhile_changes
from sgec.regression.sentences import centred, starts

_MOST_REFUSALS = 3  # of changes that looked worthwhile, before a formula is left as it is
_MOST_FACTORED = 4  # terms
_ROWS_FOR_RESTARTS = 16_384


def candidates_of(judge: Judge, front: Front, solution: Solution, effort: Effort) -> list[Candidate]:
    """Fit one of a search's sentences under each model of the noise.

    With the effort "search", its tune() values stay as they are. Restarts serve only constants that have no start.
    """
    table, text = judge.table, solution.phenotype
    try:
        sentence = table.language.read(text)
    except DataError:  # too deep for Python to read
        return []
    if solution.fitness == math.inf:  # a seed that the grammar cannot derive: perhaps a formula that sgec printed
        sentence = tunable(sentence)
    values = _searched_values(judge, front, sentence, effort)
    if values is None:
        return []
    is_only_sentence = all(len(rule.productions) == 1 for rule in table.grammar.rules)
    if is_only_sentence or any(map(is_numbered, constants(sentence))):
        # A model of the user's own is fitted by the user's own loss.
        noise = replace(table.noises[0], allows_outliers=False)
        fitted = judge.fit(table.language.expanded(without_fit(sentence)), values, text, noise, noise.first_weights)
        return [fitted] if fitted else []
    trees = starts(table, sentence, values, bool(front.options.get("magnitude")), is_quick=effort == "search")
    return [candidate for tree in trees for candidate in judge.assess(tree, text)]


def _searched_values(judge: Judge, front: Front, sentence: Node, effort: Effort) -> list[float] | None:
    assert isinstance(front.problem, ExpressionProblem)
    grammar = judge.table.grammar
    with front.problem.fitter(grammar) as fitter:
        fit = fitter.fit(sentence)
    written = constants(sentence)
    is_settled = fit and all(linear or node.op == "tuned" for node, linear in zip(written, fit.linear, strict=True))
    if not is_settled and effort != "search":
        with front.problem.sample(_ROWS_FOR_RESTARTS).fitter(grammar) as fitter:
            fit = fitter.fit(sentence, effort, seconds=judge.seconds_left) or fit
    return fit.values if fit else None


def shortened(judge: Judge, candidate: Candidate) -> Iterator[Candidate]:
    """Drop parts and round constants for as long as the description gets shorter. Yield each step."""
    step: Candidate | None = candidate
    if candidate.is_editable and (tree := centred(judge.table, candidate.tree)) is not candidate.tree:
        step = min(filter(None, [candidate, judge.edited(candidate, tree)]), key=lambda each: each.length)
    while step:
        step = judge.reweighted(step)
        yield step
        step = (_shorter(judge, step) or _with_round_ratios(judge, step)) if step.is_editable else None


def _with_round_ratios(judge: Judge, candidate: Candidate) -> Candidate | None:
    """Try 0.37*a - 0.74*b as 0.37*(a - 2*b): the ratio of two weights may be round when neither is."""
    parts = terms(candidate.tree)
    weights = [
        [factor for factor, side in factors(unsigned(term)) if factor.op == "tuned" and side > 0] for term in parts
    ]
    if not 2 <= len(parts) <= _MOST_FACTORED or not all(weights) or not weights[0][0].value:
        return None
    common = weights[0][0]
    ratios = {own[0]: Node("tuned", value=own[0].value / common.value) for own in weights[1:]} | {common: number(1)}
    inside = rewrite(sum_of(parts), lambda node: ratios.get(node, node))
    factored = judge.edited(candidate, apply("mul", common, inside))
    shorter = _shorter(judge, factored) if factored else None
    has_one_weight = shorter and shorter.constants <= candidate.constants - len(parts) + 1
    return shorter if shorter and has_one_weight and shorter.length < candidate.length else None


def _shorter(judge: Judge, candidate: Candidate) -> Candidate | None:
    """Make all the changes that look worthwhile; if that is no shorter, the better half of them, and so on."""
    table = judge.table
    refused: list[Change] = []
    for _ in range(_MOST_REFUSALS):
        changes = worthwhile_changes(candidate, table.problem.x.shape[1], refused)
        if not changes:
            break
        refused.append(changes[0])
        while changes:
            trial = judge.edited(candidate, table.simplify(changed(candidate.tree, changes)))
            if trial and trial.length < candidate.length:
                return trial
            changes = changes[: len(changes) // 2]
    return None
