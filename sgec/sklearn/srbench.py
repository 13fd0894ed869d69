"""What SRBench asks of a method. Its algorithms/sgec/regressor.py needs only `from sgec.sklearn.srbench import *`."""

from typing import Any

from sgec.sklearn.regressor import SGERegressor

__all__ = ["complexity", "est", "eval_kwargs", "get_best_solution", "get_population", "hyper_params", "model"]

est = SGERegressor()
hyper_params: list[dict[str, Any]] = [{}]  # one set of defaults, with nothing to tune
eval_kwargs = {"test_params": {"generations": 5}}  # for SRBench's quick check of a method


def model(est: SGERegressor, X: Any = None) -> str:
    """Return the formula as text that SymPy reads, in the names of the columns of X."""
    expression = est.to_sympy(original_names=True)
    if hasattr(X, "columns") and not hasattr(est, "feature_names_in_"):  # it was fitted to the bare values
        symbols = {symbol: type(symbol)(str(X.columns[int(symbol.name[1:])])) for symbol in expression.free_symbols}
        expression = expression.xreplace(symbols)
    return str(expression)


def complexity(est: SGERegressor) -> int:
    return est.model_.outputs[0].chosen.size


def get_population(est: SGERegressor) -> list[SGERegressor]:
    """Return the front, which has fewer than the 100 formulas that SRBench allows."""
    return [est.pick(index) for index in range(len(est.front_))]


def get_best_solution(est: SGERegressor) -> SGERegressor:
    return est
