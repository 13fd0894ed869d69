"""The state of a pickled estimator: its parameters, its model as plain data, and a version."""

from typing import Any

from sgec.data.schema import Schema
from sgec.errors import DataError
from sgec.expressions.tree import size
from sgec.models.model import Model
from sgec.models.output import Choice, Output

VERSION = 1


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """Return a state in today's form. Those of commit 3be22cf have no version."""
    state = dict(state)
    version = state.pop("_sgec_version", 0)
    if version > VERSION:
        raise DataError(
            f"This estimator was pickled in version {version}, but this sgec reads up to {VERSION}. Upgrade sgec."
        )
    if version == 0 and ("_found" in state or "_formulas" in state):
        output = _regressor(state) if "_found" in state else _classifier(state)
        names = state.get("feature_names_in_", [f"x{column}" for column in range(state["n_features_in_"])])
        state["model_"] = Model(Schema.of_numbers(tuple(names), "feature_names_in_" in state), (output,))
        state["_seeds"] = []
    return state


def _regressor(state: dict[str, Any]) -> Output:
    found = state.pop("_found")
    del state["formula_"], state["front_"]
    state["_sources"] = {solution.phenotype: solution.source for solution in found.front}
    front = [
        Choice((formula,), each.fitness, each.size) for formula, each in zip(found.formulas, found.front, strict=True)
    ]
    texts = [formula.text for formula in found.formulas]
    return Output("y", tuple(front), texts.index(found.formula.text), state["metric"] or "rmse")


def _classifier(state: dict[str, Any]) -> Output:
    formulas = tuple(state.pop("_formulas"))
    del state["formulas_"]
    state["_fronts"] = [[vars(solution) for solution in front] for front in state.pop("fronts_")]
    # The error of the whole classifier was not kept.
    choice = Choice(formulas, float("nan"), sum(size(each.tree) for each in formulas), float(state.pop("_sharpness")))
    return Output("y", (choice,), 0, state["metric"] or "error", tuple(state["classes_"].tolist()))
