"""The grammar for a user who brings none, fitted to a table's shape and to the operators allowed."""

import logging
from collections.abc import Collection

import numpy as np

from sgec.codegen.render import render
from sgec.domains.table.problem import ExpressionProblem
from sgec.expressions.binding import identifiers
from sgec.expressions.primitives import BY_NAME
from sgec.expressions.printing import write
from sgec.expressions.tree import Node, apply, variable
from sgec.grammar.writer import spell
from sgec.regression.operators import restricted_grammar
from sgec.regression.units import Units
from sgec.regression.units_grammar import units_grammar

_LEAST_SHAPES, _MOST_SHAPES = 10, 79
_ROWS_PER_TERM = 3
_MOST_COLUMNS, _SCREENING_ROWS = 500, 2000
_NODES_PER_TERM = 4  # at least: + c * x
_MOST_POWERS = 12  # columns; with more, the search chooses which of them a product has
_FACTORS, _ADDENDS = 3, 4  # that the search chooses, in a product and in a short sum
_FULL_PACE, _SLOWEST_PACE, _ROWS_AT_FULL_PACE = 1.5, 0.2, 3000  # of the sum of shapes, which is scored on all the rows
_POWER_RULES = ("product", "power-of")  # their abs() and ** are gone once the exponents are rounded
_IN_TEMPLATE = {"add", "sub", "mul", "div", "pow", "sqrt", "exp", "log", "sin", "cos", "tanh", "abs"}

log = logging.getLogger("sgec")


def default_grammar(
    problem: ExpressionProblem,
    laws: bool,
    operators: Collection[str] | None,
    max_nodes: int | None,
    units: Units | None,
) -> str:
    """Without `laws` it has only the sum of shapes. Columns that never change are left out."""
    x, y, written = problem.x, problem.y, identifiers(problem.names)
    varying = [int(column) for column in np.flatnonzero(x.min(0) < x.max(0))]
    numeric = _most_telling(problem, [column for column in varying if column not in problem.text_columns])
    most_terms = max(1, min(len(y) // _ROWS_PER_TERM, (max_nodes or 10**9) // _NODES_PER_TERM))
    placeholder = "const" if "c" in written else "c"
    conditions = [
        spell((f"({write(apply('eq', variable(written[column]), Node('text', value=text)))})",))
        for column in varying
        for text in problem.text_columns.get(column, ())
    ]
    if units:
        text = units_grammar(problem, units, conditions, placeholder)
        return text if operators is None else restricted_grammar(text, operators, _POWER_RULES)
    inputs = len(numeric) + len(conditions)
    has_all_powers = len(numeric) <= min(_MOST_POWERS, len(y) // 2)
    # A power of 0 is 0 or infinite, so it suits only the rows whose target is 0.
    powers = [f"*abs({written[column]})**{placeholder}" for column in numeric if not y[x[:, column] == 0].any()]
    text = render(
        "regression/default.bnf.j2",
        c=placeholder,
        columns=[written[column] for column in numeric],
        conditions=conditions,
        laws=laws and bool(numeric),
        has_product=bool(y.any()),
        has_all_powers=has_all_powers,
        powers=powers if has_all_powers else [],
        power_count=min(_FACTORS if has_all_powers else _FACTORS + 2, max(1, most_terms - 1)),
        addend_count=min(_ADDENDS, most_terms),
        shape_count=min(max(_LEAST_SHAPES + inputs // 2, inputs + 2), _MOST_SHAPES, most_terms),
        pace=max(_SLOWEST_PACE, min(_FULL_PACE, round(_FULL_PACE * _ROWS_AT_FULL_PACE / len(y), 1))),
        positive="positive" if operators is None or "abs" in operators else "scaled",
        other_functions=[_call(name) for name in sorted(set(operators or ()) - _IN_TEMPLATE)],
    )
    return text if operators is None else restricted_grammar(text, operators, _POWER_RULES)


def _most_telling(problem: ExpressionProblem, columns: list[int]) -> list[int]:
    """Keep the columns that are most correlated with the target, if there are more than a search can try."""
    if len(columns) <= _MOST_COLUMNS:
        return columns
    sample = problem.sample(_SCREENING_ROWS)
    x, y = sample.x[:, columns].astype(np.float64), sample.targets(sample.y)[-1]
    x = (x - x.mean(0)) / np.maximum(np.ptp(x, axis=0), np.finfo(float).tiny)
    correlations = np.abs((y - y.mean()) @ x) / np.maximum(np.linalg.norm(x, axis=0), 1e-9)
    log.info(
        "Searching the %d of %s columns that are most correlated with the target.", _MOST_COLUMNS, f"{len(columns):,}"
    )
    return sorted(columns[at] for at in np.argsort(-correlations, kind="stable")[:_MOST_COLUMNS])


def _call(name: str) -> str:
    primitive = BY_NAME[name]
    return f"{primitive.spellings[0]}({', '.join(['<inner>'] * primitive.arity)})"
