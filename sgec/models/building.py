"""From the result of a run on a table to its model."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sgec.data.schema import Schema
from sgec.errors import DataError
from sgec.expressions.formula import Formula
from sgec.grammar.model import Grammar
from sgec.models.assessment import assess
from sgec.models.calibration import best_slope, matching_offsets
from sgec.models.fitted import Fitted, fitted_targets
from sgec.models.model import Model
from sgec.models.output import Choice, Output
from sgec.regression.classes import rare_classes

_MOST_CHOICES = 40  # of a front, besides the chosen one
_CALIBRATION_CELLS = 200_000  # rows times classes


def model_of(result: Any) -> Model | None:
    """Return None if there is no formula that can predict."""
    targets = fitted_targets(result)
    if not targets:
        return None
    schemas = [_schema(target.problem) for target in targets]
    try:
        outputs = [_output(each, schema, result.module.grammar) for each, schema in zip(targets, schemas, strict=True)]
    except DataError:  # too deep for Python to read
        return None
    return Model(replace(schemas[0], targets=tuple(schema.targets[0] for schema in schemas)), tuple(outputs))


def described(result: Any) -> dict[str, Any]:
    """Return what a table adds to a result's JSON."""
    if not (model := result.model):
        return {}
    scores = [assess(*pair) for pair in zip(fitted_targets(result), model.outputs, strict=True)]
    names = [output.name for output in model.outputs]
    return {
        "program": model.program(),
        "metric": model.outputs[0].metric,
        "scores": scores[0] if len(scores) == 1 else dict(zip(names, scores, strict=True)),
    }


def _schema(problem: Any) -> Schema:
    return problem.schema or Schema.of_numbers(problem.names, getattr(problem, "named", True))


def _output(fitted: Fitted, schema: Schema, grammar: Grammar) -> Output:
    problem, best = fitted.problem, fitted.best
    others = [each for each in fitted.front if math.isfinite(each.fitness) and each.phenotype != best.phenotype]
    front = sorted([best, *others[:: 1 + len(others) // _MOST_CHOICES]], key=lambda each: (each.fitness, each.size))
    choices = tuple(Choice(_formulas(problem, each.phenotype, grammar), each.fitness, each.size) for each in front)
    target = schema.targets[0]
    if problem.domain == "boolean":
        return Output(target.name, choices, front.index(best), "wrong cases", target.values or (0, 1))
    output = Output(target.name, choices, front.index(best), problem.metric)
    if problem.domain == "regression":
        return output
    values = () if problem.parts() else tuple(problem.class_values.tolist())
    output = replace(output, classes=tuple(problem.class_names), class_values=values)
    return replace(output, front=tuple(_calibrated(output.pick(at), problem) for at in range(len(choices))))


def _formulas(problem: Any, phenotype: str, grammar: Grammar) -> tuple[Formula, ...]:
    if problem.domain == "boolean":
        binding = problem.binding(grammar)
        tree = Formula(phenotype, binding.columns, is_logic=True).tree
        return (Formula(phenotype, binding.for_formula(tree), is_logic=True),)
    # A classification with parts has a score for each class.
    texts = problem.score_texts(phenotype) if problem.parts() else [phenotype]
    formulas = tuple(problem.formula(text, grammar).with_sample(problem.x) for text in texts)
    for formula in formulas:
        formula.tree  # noqa: B018 - reading it now finds a text that Python cannot read
    return formulas


def _calibrated(output: Output, problem: Any) -> Choice:
    """Find how the scores give probabilities. Those of ClassScores are log-odds, apart from a rare class's shift."""
    is_scores = bool(problem.parts())
    if is_scores and not (problem.metric == "f1" or rare_classes(problem.y, problem.loss.weights).any()):
        return output.chosen
    rows = slice(None, None, 1 + len(problem.y) * len(output.classes) // _CALIBRATION_CELLS)
    scores, positions = output.scores(problem.x[rows]), problem.y[rows].astype(np.intp)
    weights = np.ones(len(scores)) if problem.loss.weights is None else problem.loss.weights[rows]
    if is_scores:
        shares = np.bincount(problem.y.astype(np.intp), problem.loss.weights, len(output.classes))
        return replace(output.chosen, offsets=matching_offsets(scores, weights, shares / shares.sum()))
    return replace(output.chosen, slope=best_slope(scores, positions, weights))
