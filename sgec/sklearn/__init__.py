"""scikit-learn estimators whose models are formulas."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "sgec.sklearn needs scikit-learn: pip install '.[sklearn]' in sgec's folder.", name="sklearn"
    )

from sgec.sklearn.classifier import SGEClassifier
from sgec.sklearn.regressor import SGERegressor

__all__ = ["SGEClassifier", "SGERegressor"]
