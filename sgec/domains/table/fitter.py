"""An open evaluator, used from Python to score and fit single sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sgec.codegen.arrays import Batch
from sgec.codegen.build import Extension
from sgec.domains.table.checks import Array
from sgec.domains.table.language import Language
from sgec.domains.table.loss import Loss
from sgec.domains.table.uncertainty import standard_errors
from sgec.errors import DataError
from sgec.expressions.printing import write
from sgec.expressions.tree import Node

Effort = Literal["search", "converge", "restart", "global"]  # see `enum Effort` in api.h
Sentence = str | Node


@dataclass(frozen=True)
class Fit:
    """The lists have an item for each c, c[i] and tune(), in the order of the text."""

    values: list[float]
    linear: list[bool]  # whether it is a c that was solved in closed form
    fitness: float  # of the text with these numbers
    size: int


@dataclass(frozen=True)
class Fitter:
    extension: Extension
    evaluator: Any  # cffi's pointer
    language: Language
    y: Array
    loss: Loss

    def score(self, texts: Sequence[str]) -> list[list[float]]:
        """Return the fitness and size of each text, as the search has them."""
        batch = Batch(self.extension, texts)
        if not self.extension.lib.expression_score(self.evaluator, batch.pointer):
            raise MemoryError
        return batch.scores.tolist()

    def fit(
        self,
        sentence: Sentence,
        effort: Effort = "search",
        starts: Sequence[float] | None = None,
        fixed: Sequence[bool] | None = None,
        seconds: float = math.inf,
    ) -> Fit | None:
        """Fit a sentence's constants, or return None if no fit is finite.

        `starts` has a value for each constant, or NaN for none. One that is `fixed` keeps it, or its tune() value.
        After `seconds`, the fit ends with the values that it has reached.
        """
        lib = self.extension.lib
        batch, constants = self._prepared(sentence, starts, fixed)
        if constants is None:
            return None
        scores = self.extension.ffi.new("double[]", lib.EXTRAS)
        how = getattr(lib, f"EFFORT_{effort.upper()}")
        if not lib.expression_fit(self.evaluator, batch.texts[0], how, seconds, constants, scores):
            raise MemoryError
        values = [constant.value for constant in constants]
        if not all(map(math.isfinite, [scores[lib.FITNESS], *values])):
            return None
        return Fit(values, [constant.linear for constant in constants], scores[lib.FITNESS], int(scores[lib.SIZE]))

    def formula(self, sentence: str) -> str | None:
        """Return the sentence with the numbers that the search gives it."""
        fit = self.fit(sentence)
        return self.language.printed(sentence, fit.values) if fit else None

    def predictions(self, sentence: Sentence, values: Sequence[float] | None = None) -> Array:
        """Return a sentence's value on each row. Without `values`, its constants are those of the search."""
        if values is None and (fit := self.fit(sentence)):
            values = fit.values
        return self._values(sentence, values, None, with_derivatives=False)[0]

    def jacobian(
        self, sentence: Sentence, values: Sequence[float], fixed: Sequence[bool] | None = None
    ) -> tuple[Array, Array]:
        """Return the predictions, and their derivatives as rows by constants.

        The column of a c[i] is at its first use. Those of its later uses are 0, as are those of fixed constants.
        """
        predictions, derivatives, _ = self._values(sentence, values, fixed, with_derivatives=True)
        return predictions, derivatives.T

    def standard_errors(
        self, sentence: Sentence, values: Sequence[float], fixed: Sequence[bool] | None = None
    ) -> list[float]:
        """Return each constant's standard error: 0 if it is fixed, and infinity if the data do not determine it."""
        predictions, derivatives, constants = self._values(sentence, values, fixed, with_derivatives=True)
        free = [place for place, constant in enumerate(constants) if constant.first == place and not constant.fixed]
        errors = np.zeros(len(constants))
        errors[free] = standard_errors(self.loss, self.y, predictions, derivatives[free].T)
        return [float(errors[constant.first]) for constant in constants]

    def _prepared(
        self, sentence: Sentence, values: Sequence[float] | None, fixed: Sequence[bool] | None
    ) -> tuple[Batch, Any]:
        """Return the text and its array of `Constant`, which is None if the text cannot be read."""
        batch = Batch(self.extension, [sentence if isinstance(sentence, str) else write(sentence)])
        count = self.extension.lib.expression_constants(self.evaluator, batch.texts[0])
        if count < 0:
            return batch, None
        values = [math.nan] * count if values is None else values
        fixed = [False] * count if fixed is None else fixed
        if not len(values) == len(fixed) == count:
            raise ValueError(f"The sentence has {count} constants, not {len(values)} values and {len(fixed)} flags.")
        return batch, self.extension.ffi.new("Constant[]", list(zip(values, map(bool, fixed), strict=True)))

    def _values(
        self, sentence: Sentence, values: Sequence[float] | None, fixed: Sequence[bool] | None, with_derivatives: bool
    ) -> tuple[Array, Array, Any]:
        ffi = self.extension.ffi
        batch, constants = self._prepared(sentence, values, fixed)
        predictions = np.full(len(self.y), np.nan)
        derivatives = np.zeros((len(constants) if with_derivatives and constants is not None else 0, len(self.y)))
        outputs = [ffi.from_buffer("double[]", out) if out.size else ffi.NULL for out in (predictions, derivatives)]
        if constants is None or not self.extension.lib.expression_values(
            self.evaluator, batch.texts[0], constants, *outputs
        ):
            raise DataError(f"{ffi.string(batch.texts[0].bytes, 80).decode(errors='replace')!r} is malformed.")
        return predictions, derivatives, constants
