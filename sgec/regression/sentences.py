"""From a search's front to formulas in the table's own columns, with starting values for their constants."""

import math

import numpy as np

from sgec.domains.base import Solution
from sgec.expressions.constants import constants, with_constants, without_fit
from sgec.expressions.forms import forms_of
from sgec.expressions.tree import Node, apply, number, rewrite, substitute, sum_of, variable, variables
from sgec.regression.length import OPERATION
from sgec.regression.signs import with_signs
from sgec.regression.table import Table

_MOST_SHORTLISTED = 6
_MOST_LINEAR_TERMS = 249  # the evaluator fits 250 constants
_NEARLY_ZERO = 1e-3  # a start for a constant that was 0 in the search; simplifying would remove a true 0

_Point = tuple[int, float, Solution]  # its size, and the logarithm of its error


def shortlist(front: list[Solution], rows: int) -> list[Solution]:
    """Return the sentences that are best at some price for a node, the likeliest to be chosen first.

    They are the corners of the front when it is drawn as log(error) against size.
    """
    hull: list[_Point] = []
    for solution in sorted(front, key=lambda each: (each.size, each.fitness)):
        point = solution.size, math.log(max(solution.fitness, np.finfo(float).tiny)), solution
        if hull and point[1] >= hull[-1][1]:
            continue
        while len(hull) > 1 and _sharpness(hull[-2], hull[-1], point) <= 0:
            hull.pop()
        hull.append(point)
    while len(hull) > _MOST_SHORTLISTED:
        del hull[min(range(1, len(hull) - 1), key=lambda at: _sharpness(*hull[at - 1 : at + 2]))]
    return [solution for *_, solution in sorted(hull, key=lambda point: OPERATION * point[0] + rows * point[1])]


def _sharpness(left: _Point, middle: _Point, right: _Point) -> float:
    """Return how far the middle point lies below the line between the others."""
    return left[1] + (right[1] - left[1]) * (middle[0] - left[0]) / (right[0] - left[0]) - middle[1]


def starts(table: Table, sentence: Node, values: list[float], is_magnitude: bool, is_quick: bool) -> list[Node]:
    """Return a fitted sentence with as few free constants as it can have, and with as many.

    If `is_quick`, return it only as the search has it.
    """
    sparing, generous = [], []
    for written, value in zip(constants(sentence), values, strict=True):
        is_unmoved = written.op == "tuned" and written.value == value
        is_offer = is_unmoved and value in (0, 1)  # as in tune(1)*x
        sparing.append(number(value) if is_offer or not value or (is_quick and is_unmoved) else _free(value))
        generous.append(_free(value or _NEARLY_ZERO) if is_offer else sparing[-1])
    bare, language = without_fit(sentence), table.language
    forms = {name: language.expanded(variable(name)) for name in variables(bare)}
    trees = [substitute(with_constants(bare, sparing), forms)]
    if not is_quick:
        freed_forms = {name: rewrite(form, _freed) for name, form in forms.items()}
        trees.append(substitute(with_constants(bare, generous), freed_forms))
    if is_magnitude:
        trees = [with_signs(tree, table.problem.y, table.values) for tree in dict.fromkeys(trees)]
    return list(dict.fromkeys(map(table.simplify, dict.fromkeys(trees))))


def _free(value: float) -> Node:
    return Node("tuned", value=float(value))


def _freed(node: Node) -> Node:
    """The 1 in 1 + abs(x)/50 stays, since it only sets the scale of what stands beside it."""
    return _free(node.value) if node.op == "number" and node.value != 1 else node


def weighted(parts: list[Node]) -> Node:
    """Return a sum in which each part has a free weight. No two are equal, or simplifying would make them one."""
    return sum_of([apply("mul", _free(1 + at * _NEARLY_ZERO), part) for at, part in enumerate(parts)])


def centred(table: Table, tree: Node) -> Node:
    """Return a formula whose sums and products measure each far column from its middle, as in (year - 2000)**2."""
    pending, inside = [tree], set()
    while pending:
        node = pending.pop()
        is_whole_power = node.op == "pow" and node.args[1].op == "number" and node.args[1].value in range(2, 10)
        if (
            node.op in ("add", "sub", "mul", "neg")
            or is_whole_power
            or node.op == "div"
            and not variables(node.args[1])
        ):
            pending += node.args
        elif node.op != "variable":
            inside.update(variables(node))
    columns, shifted = table.language.binding.columns, {}
    for name in table.far_columns.intersection(variables(tree)) - inside:
        shifted[name] = table.language.read(forms_of(name, table.all_x[:, columns[name]])["centred"])
    return table.simplify(substitute(tree, shifted)) if shifted else tree


def plain_models(table: Table) -> list[Node]:
    """Return a constant, and the weighted sum of the columns: of the most telling, if the rows are too few for all."""
    x, y = table.problem.x, table.noises[0].y
    columns = {
        name: column
        for name, column in table.language.binding.columns.items()
        if column not in table.problem.text_columns and np.ptp(x[:, column])
    }
    names, most = list(columns), min(_MOST_LINEAR_TERMS, len(y) - 3)
    if most < 1:
        return [_free(1)]
    if len(names) > most:
        chosen = x[:, list(columns.values())]
        weights = np.linalg.lstsq((chosen - chosen.mean(0)) / chosen.std(0), y - y.mean())[0]
        names = [names[at] for at in np.sort(np.argsort(-np.abs(weights), kind="stable")[:most])]
    conditions = [
        apply("eq", variable(name), Node("text", value=text))
        for name, column in table.language.binding.columns.items()
        for text in table.problem.text_columns.get(column, ())[1:]
    ]
    inputs = [*map(variable, names), *conditions][:most]
    return [_free(1), table.simplify(weighted([*inputs, number(1)]))]
