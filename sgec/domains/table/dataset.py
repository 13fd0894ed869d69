"""A problem's rows, target and loss, whatever the grammar."""

import copy
import logging
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sgec.data.frames import is_mixed
from sgec.domains.base import Problem, digest
from sgec.domains.columns import by_name, column_names
from sgec.domains.table.checks import Array, Starts, numbers, paired, start_values, too_fine_for_float32
from sgec.domains.table.loss import Loss, LossFunction
from sgec.domains.table.packing import PackedInputs, PackedTable, first_rows, pack_inputs, pack_table
from sgec.errors import DataError, SettingsError
from sgec.expressions.primitives import FIT, TUNED
from sgec.options import one_of

# C files as (name, text), of which the first is compiled and defines each `user_NAME`; and each NAME with its arity.
UserFunctions = tuple[Sequence[tuple[str, str]], Sequence[tuple[str, int]]]

_MOST_ARGUMENTS = 4  # as in templates/reader/syntax.h
_ROUNDING = {"float64": 1e-12, "float32": 1e-6}  # errors below this share of the target's deviation are rounding


class TableProblem(Problem):
    """The columns `x`, and a target with the loss that it is judged by.

    `weights` or the error bars `sigma` say how much each row counts; rows of weight 0 are left out. `test` is (x, y)
    or (x, y, weights). `starts` gives starting values for c[0], c[1], ... A column of text holds the codes in
    `categories`, and `text_columns` gives its texts. See `bind_columns` for `target_at` and `count_target`.
    """

    metrics: ClassVar[tuple[str, ...]]
    hit: float | None = None
    class_values: Array = np.empty(0)  # `labels` of api.h; empty for regression

    # Caches, which are not pickled. A variant shares those that still hold for it.
    _by_grammar: dict[str, dict[Any, Any]]
    _packed_inputs: dict[str, PackedInputs]
    _packed_table: PackedTable | None
    _held_out: "TableProblem | None"

    def __init__(
        self,
        x: ArrayLike,
        y: Array,
        names: Sequence[str] | None,
        test: tuple[Any, ...] | None,
        metric: str | LossFunction,
        dtype: Any,
        functions: UserFunctions | None,
        *,
        weights: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
        starts: Starts | None = None,
        categories: Mapping[str, int] | None = None,
        text_columns: Mapping[int, Sequence[str]] | None = None,
        target_at: int | Sequence[int] | None = None,
        count_target: bool = False,
        target_name: str | None = None,
    ) -> None:
        self.x, self.y = paired(x, y), y
        self.variables = self.x.shape[1]
        self.names, self.named = column_names(x, names, self.variables)
        metric = self._checked_metric(metric)
        self.loss = Loss.checked(metric, y, weights, sigma)
        if self.loss.weights is not None and not (counts := self.loss.weights > 0).all() and sigma is None:
            self.x, self.y = self.x[counts], y[counts]
            self.loss = Loss.checked(metric, self.y, self.loss.weights[counts])
        self.test: tuple[NDArray[Any], Array] | None = None
        self.test_loss = self.loss
        if test is not None:
            self.test = paired(self.inputs(test[0], "The test data's x"), test[1], "The test data's "), test[1]
            self.test_loss = Loss.checked(metric, test[1], *test[2:3])
        self.dtype = one_of("dtype", getattr(dtype, "__name__", str(dtype)), ("float64", "float32"))
        self.precision = self._precision()
        self.code, self.functions = _checked_functions(functions)
        self.starts = start_values(starts)
        self.categories = dict(categories or {})
        self.text_columns = dict(text_columns or {})
        self.target_at, self.count_target, self.target_name = target_at, count_target, target_name
        self._forms_from = self.x  # a variant keeps it
        self.__dict__.update(_no_caches())

    def _checked_metric(self, metric: str | LossFunction) -> str | LossFunction:
        if callable(metric) and not len(self.class_values):
            return metric
        return one_of("metric", metric.lower() if isinstance(metric, str) else metric, self.metrics)

    def _precision(self) -> str:
        """Return the type that the evaluator works in."""
        if self.dtype == "float32" and (column := too_fine_for_float32(self.x, self.y, self.names)):
            logging.getLogger("sgec").warning("Using float64, as %s varies too little for its size in float32.", column)
            return "float64"
        return self.dtype

    @property
    def metric(self) -> str:
        return self.loss.metric

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | _no_caches()

    def variant(
        self,
        rows: ArrayLike | None = None,
        y: Array | None = None,
        metric: str | LossFunction | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """Return a quick copy on some of the rows, or with another target or loss, and without the test data.

        `y` and `weights` are for the chosen rows. What is not given stays, as do the numbers in forms such as x.scaled.
        """
        chosen: Any = slice(None) if rows is None else np.asarray(rows)
        other = copy.copy(self)
        other._by_grammar = self._by_grammar
        other._packed_inputs = self._packed_inputs if rows is None else {}
        other.x = self.x[chosen]
        other.y = self.y[chosen] if y is None else numbers(y, "y", 1)
        other.test = None
        if len(other.y) != len(other.x):
            raise DataError(f"x has {len(other.x):,} rows, but y has {len(other.y):,}.")
        metric = metric or self.loss.function or self.metric
        if weights is None and self.loss.sigma is not None and metric == self.metric:
            other.loss = Loss.checked(metric, other.y, sigma=self.loss.sigma[chosen])
        elif weights is None and self.loss.weights is not None:
            other.loss = Loss.checked(metric, other.y, self.loss.weights[chosen])
        else:
            other.loss = Loss.checked(metric, other.y, weights)
        return other

    def share_languages(self, other: "TableProblem") -> Self:
        """Use what another problem with the same inputs has worked out about grammars."""
        self._by_grammar = other._by_grammar
        return self

    def on_rows(self, x: NDArray[Any], y: Array, loss: Loss) -> Self:
        """Return a variant on rows that are not the training data's."""
        other = self.variant()
        other.x, other.y, other.loss, other._packed_inputs = x, y, loss, {}
        return other

    def held_out(self) -> Self | None:
        """Return a variant on the test data, if there are any."""
        if self.test and self._held_out is None:
            self._held_out = self.on_rows(*self.test, self.test_loss)
        return cast("Self | None", self._held_out)

    def sample(self, rows: int) -> Self:
        """Return a variant on at most so many of the rows, evenly spread."""
        return self if rows >= len(self.y) else self.variant(first_rows(rows, len(self.y)))

    def inputs(self, x: Any, what: str = "x") -> NDArray[Any]:
        """Return more rows with the training data's columns: by name if both have names, and otherwise in order."""
        if self.schema and is_mixed(x):
            from sgec.data.tables import read_complete_inputs

            return read_complete_inputs(x, self.schema, what)
        rows = numbers(by_name(x, self.names, what) if self.named else x, what, 2)
        if rows.shape[1] != len(self.names):
            raise DataError(f"{what} has {rows.shape[1]} columns, and the training data {len(self.names)}.")
        return rows

    def targets(self, y: Array) -> list[Array]:
        """Return the target, and then what constants are fitted to if that is something else."""
        return [y]

    def fingerprint(self) -> str:
        settings = self.domain, self.names, self.metric, self.dtype, self.hit, self.code[:1], self.functions
        # These count only where they are used, so that older checkpoints still match.
        more: list[Any] = [self.loss.weights] if self.loss.weights is not None else []
        more += [self.starts] if len(self.starts) else []
        more += [self.categories] if self.categories else []
        more += [self.target_at] if self.count_target else []
        more += [getattr(self.loss.function, "__qualname__", "")] if self.loss.function else []
        return digest(self.x, self.y, self.class_values, *settings, *more)

    def error_of(self, share: float) -> float:
        """Return the fitness of errors that are this share of the target's deviation."""
        return 0.0 if len(self.class_values) else self.loss.of_share(self.y, share)

    def rounding(self) -> float:
        """Return the fitness below which an error is only rounding."""
        share = _ROUNDING[self.precision]
        if self.metric not in ("relative", "log") and (deviation := math.sqrt(self.loss.spread(self.y))):
            share = max(share, float(np.finfo(self.precision).eps) * abs(self.y.mean(dtype=np.float64)) / deviation)
        return self.error_of(share)

    def packed(self) -> PackedTable:
        if self._packed_table is None:
            if self.precision not in self._packed_inputs:
                self._packed_inputs[self.precision] = pack_inputs(self.x, self.precision)
            self._packed_table = pack_table(self._packed_inputs[self.precision], self.targets(self.y), self.loss)
        return self._packed_table


def _no_caches() -> dict[str, Any]:
    return {"_by_grammar": {}, "_packed_inputs": {}, "_packed_table": None, "_held_out": None}


def _checked_functions(functions: UserFunctions | None) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    if not functions:
        return (), ()
    for name, arity in functions[1]:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or arity not in range(_MOST_ARGUMENTS + 1):
            raise SettingsError(f"{name!r} of {arity} arguments: a function needs a C name and at most four.")
        if name in (FIT, TUNED):
            raise SettingsError(f"{name}() has a meaning of its own in a grammar. Give your function another name.")
    return tuple(map(tuple, functions[0])), tuple(map(tuple, functions[1]))
