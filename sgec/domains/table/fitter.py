"""An open evaluator, used from Python to score and fit single sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sgec.codegen.arrays import Batch
from sgec.codegen.build import Extension
from sgec.expressions.constants import Constants


@dataclass(frozen=True)
class Fitter:
    extension: Extension
    evaluator: Any  # cffi's pointer
    constants: Constants

    def score(self, texts: Sequence[str]) -> list[list[float]]:
        """Return the fitness and size of each text."""
        batch = Batch(self.extension, texts)
        if not self.extension.lib.expression_score(self.evaluator, batch.pointer):
            raise MemoryError
        return batch.scores.tolist()

    def fit(self, sentence: str, how: str = "AS_SEARCHED") -> tuple[list[float], list[bool]] | None:
        """Return the values of the constants and whether each is linear, or None if there is no finite fit.

        `how` is a name from `enum Fitting` of api.h.
        """
        ffi, count = self.extension.ffi, self.constants.count(sentence)
        values, linear, batch = ffi.new("double[]", count), ffi.new("bool[]", count), Batch(self.extension, [sentence])
        found = self.extension.lib.expression_fit(
            self.evaluator, batch.texts[0], getattr(self.extension.lib, how), values, linear
        )
        return (list(values), list(linear)) if found and all(map(math.isfinite, values)) else None

    def formula(self, sentence: str) -> str | None:
        """Return the sentence with the numbers that the search gives it."""
        fit = self.fit(sentence) if self.constants.count(sentence) else ([], [])
        return fit and self.constants.filled(sentence, fit[0])
