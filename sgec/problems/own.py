"""Problems made from a user's own trails, tables and C files."""

import logging
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from sgec.domains import is_c_file
from sgec.domains.ant import STEPS, Ant
from sgec.domains.base import Problem
from sgec.errors import DataError, SettingsError
from sgec.grammar.model import Grammar
from sgec.options import one_of

# Reads the run's grammar, given the value of GE_RANGE:dataset_n_vars.
ReadGrammar = Callable[[int | None], Grammar]

_TABLE_DOMAINS = ("regression", "classification", "boolean")

log = logging.getLogger("sgec")


def from_trail(trail: Any, steps: int = STEPS.default, domain: str = "ant") -> Problem:
    one_of("domain for a trail", domain, ["ant"])
    return Ant(trail, steps)


def from_domain(domain: Any, steps: int | None = None, maximise: bool = False, noisy: bool = False) -> Problem:
    if is_c_file(domain):
        from sgec.domains.c.problem import CDomain

        return CDomain(domain, steps=steps, maximise=maximise, noisy=noisy)
    if one_of("domain", domain, ["ant", *_TABLE_DOMAINS, "FILE.c"]) != "ant":
        raise SettingsError(f"The {domain} domain needs a table: --data TABLE.")
    if maximise or noisy:
        raise SettingsError("The options maximise and noisy do not apply to the ant.")
    return Ant(steps=steps or STEPS.default)


def from_table(
    data: Any,
    target: str | int | None = None,
    test: Any = None,
    drop_missing: bool = False,
    metric: str | None = None,
    dtype: str = "float64",
    domain: Any = None,
    read_grammar: ReadGrammar | None = None,
) -> Problem:
    """`data` and `test` are files, DataFrames or pairs (x, y). `domain` is one's name, or a C file of functions."""
    from sgec.problems.kind import choose_domain
    from sgec.regression.classification import Classification
    from sgec.regression.problem import Regression

    options: dict[str, Any] = {"dtype": dtype, **({"metric": metric} if metric else {})}
    if is_c_file(domain):
        from sgec.domains.c.problem import c_functions

        options["functions"], domain = c_functions(domain), None
        if not read_grammar:
            raise SettingsError("Name a grammar that calls the C file's functions: the default grammar does not.")

    labels, names, fitting = None, None, "Fitting the arrays"
    if isinstance(data, str | os.PathLike):
        from sgec.data.tables import read_table

        table = read_table(data, target=target, drop_missing=drop_missing)
        left_out = f", leaving out {table.dropped:,} with missing cells" if table.dropped else ""
        columns = f"{len(table.names):,} column{'s' * (len(table.names) != 1)}"
        fitting = f"Fitting {table.target_name!r} from {columns} in {len(table.y):,} rows{left_out}"
        if isinstance(test, str | os.PathLike):
            held_out = read_table(test, drop_missing=drop_missing, like=table)
            test = held_out.x, held_out.y
        data, labels, names = (table.x, table.y), table.labels, table.names
    elif hasattr(data, "dropna") and hasattr(data, "columns"):
        name = _target_column(list(data.columns), target)
        data, test = (_split(frame, list(data.columns), name, drop_missing) for frame in (data, test))
        fitting = f"Fitting {name!r} from {data[0].shape[1]} columns in {len(data[1]):,} rows"
    elif not _is_pair(data) or target is not None or drop_missing:
        raise SettingsError("data is a file or a DataFrame; or a pair (x, y), without target and drop_missing.")
    if not (test is None or _is_pair(test)):
        raise SettingsError("test must be of the same kind as data, or a pair (x, y).")

    try:
        x, y = np.asarray(data[0]), np.ravel(data[1])
    except ValueError:
        raise DataError("The rows of x and of y must each have one length.") from None
    is_text = bool(labels) or (y.dtype.kind in "OUS" and all(isinstance(each, str) for each in y))
    reason = ""
    if domain is None:
        grammar = read_grammar(x.shape[1] if x.ndim > 1 else 1) if read_grammar else None
        domain, reason = choose_domain(x, y, is_text, metric, grammar, "functions" not in options)
    domain = one_of("domain for a table", domain, _TABLE_DOMAINS)
    log.info("%s, in the %s domain%s.", fitting, domain, reason and f": {reason}")

    if domain == "boolean":
        if metric:
            raise SettingsError("The boolean domain counts wrong cases, and takes no metric.")
        return _truth_table(data[0], y, is_text, labels, names, test)
    if domain == "classification":
        return Classification(*data, test=test, labels=labels, names=names, **options)
    if labels:
        raise SettingsError(f"The target holds text ({', '.join(labels[:3])}, ...), so this is not regression.")
    return Regression(*data, test=test, names=names, **options)


def _target_column(columns: list[Any], target: Any) -> Any:
    if target in columns:
        return target
    if target is None or (isinstance(target, int) and -len(columns) <= target < len(columns)):
        return columns[-1 if target is None else target]
    return one_of("target", target, list(map(str, columns)))


def _split(frame: Any, columns: list[Any], target: Any, drop_missing: bool) -> Any:
    """Return a DataFrame's inputs, in the order of `columns`, and its target. Anything else is left as it is."""
    if not hasattr(frame, "columns"):
        return frame
    for name in set(columns) - set(frame.columns):
        raise DataError(f"The test data have no column {name!r}.")
    frame = frame[columns].dropna() if drop_missing else frame[columns]
    return frame.drop(columns=target), frame[target]


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple | list) and len(data) == 2


def _truth_table(x: Any, y: Any, is_text: bool, labels: Any, names: Any, test: Any) -> Problem:
    """A target of two other values than 0 and 1, such as -1 and 1, is true at the second."""
    from sgec.domains.boolean import Boolean, holds_truths

    classes = np.unique(y) if is_text or y.dtype.kind in "iuf" else np.empty(0)
    if len(classes) == 2 and (is_text or not holds_truths(classes)) and (is_text or np.isfinite(classes).all()):
        log.info("True stands for %r.", (labels or classes.tolist())[1])
        if test and not np.isin(test[1], classes).all():
            raise DataError(f"The test data's target has other values than {classes.tolist()}.")
        y, test = y == classes[1], test and (test[0], np.asarray(test[1]) == classes[1])
    return Boolean(x, y, names=names, test=test)
