"""Python's values, laid out as the native code reads them."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sgec.codegen.build import Extension

_CACHE_LINE = 64


def aligned_array(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return an array, not yet filled, that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.empty(size + _CACHE_LINE, np.uint8)
    return block[-block.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


class Batch:
    """`Batch` of templates/engine/abi.h, for texts that are scored outside a run."""

    def __init__(
        self,
        extension: Extension,
        texts: Sequence[str],
        extras: int = 0,
        cutoff: float = math.inf,
        sample: Sequence[int] | None = None,
    ) -> None:
        ffi, lib = extension.ffi, extension.lib
        self.scores = np.full((len(texts), lib.EXTRAS + extras), np.inf)
        self.outcomes = np.zeros(len(texts), np.uint8)
        encoded = [text.encode(errors="replace") for text in texts]
        self._bytes = ffi.new("char[]", b"\0".join(encoded) + bytes(lib.TEXT_PADDING + 1))
        starts = accumulate((len(text) + 1 for text in encoded), initial=0)
        spans = [(self._bytes + at, len(text)) for at, text in zip(starts, encoded, strict=False)]
        self.texts = ffi.new("Text[]", spans)
        arrays = ffi.from_buffer("double[]", self.scores), ffi.from_buffer("uint8_t[]", self.outcomes)
        self.pointer = ffi.new("Batch *", (len(texts), self.texts, *arrays, cutoff))
        if sample is not None:
            self._cases = ffi.new("uint32_t[]", list(sample))
            self.pointer.cases, self.pointer.case_count = self._cases, len(sample)
