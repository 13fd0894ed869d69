"""To be deleted once the classifier passes its formulas to the renderers itself."""

from typing import Any

Program = Any


def lower(formula: Any, names: Any) -> Any:
    return formula
