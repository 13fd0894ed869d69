"""Calling a mapper directly, for what the engine has no part in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.codegen.engine import engine


def encode_derivations(
    mapper: Any, parameters: Sequence[float], derivations: Sequence[Sequence[int]], seed: int
) -> list[NDArray[Any] | None]:
    """Return the genome of each complete derivation, or None for one that does not fit."""
    ffi = engine().ffi
    mapper, bounds = ffi.cast("Mapper *", mapper), ffi.new("Bounds *")
    workspace = mapper.open(list(parameters), bounds)
    if not workspace:
        raise MemoryError("There is not enough memory for the mapper.")
    try:
        words = np.zeros(bounds.words, f"u{mapper.word_size}")
        genome = ffi.new("Genome *", {"words": ffi.from_buffer(words)})
        rng = ffi.new("Rng *", {"state": seed})
        genomes: list[NDArray[Any] | None] = []
        for derivation in derivations:
            steps = ffi.new("uint32_t[]", list(derivation))
            fits = mapper.encode(workspace, rng, ffi.new("Derivation *", (steps, len(derivation))), genome)
            genomes.append(words[: genome.length].copy() if fits else None)
        return genomes
    finally:
        mapper.close(workspace)
