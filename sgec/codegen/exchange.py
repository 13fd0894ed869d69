"""A native search's individuals and memories as numpy arrays: the functions of templates/engine/exchange.h."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgec.errors import DataError


@dataclass(frozen=True)
class Genomes:
    """Genomes of any lengths, one after another."""

    lengths: NDArray[np.uint32]
    words: NDArray[np.unsignedinteger[Any]]

    def take(self, places: NDArray[np.integer[Any]]) -> "Genomes":
        ends = self.lengths.cumsum(dtype=np.int64)
        pieces = [self.words[ends[place] - self.lengths[place] : ends[place]] for place in places]
        return Genomes(self.lengths[places], np.concatenate([self.words[:0], *pieces]))


@cache
def constant(lib: Any, name: str) -> int:
    """Return a value of one of api.h's enums."""
    return getattr(lib, name.upper().replace("-", "_"))


class Exchange:
    """A `group` is a name of api.h's Group, such as "members"."""

    ffi: Any
    lib: Any
    search: Any
    word: np.dtype[Any]  # of a genome
    width: int  # of a row of scores

    def count(self, group: str) -> int:
        return self.lib.group_count(self.search, constant(self.lib, group))

    def genomes(self, group: str) -> Genomes:
        lengths = np.empty(self.count(group), np.uint32)
        self.lib.group_lengths(self.search, constant(self.lib, group), self._at("uint32_t", lengths))
        words = np.empty(int(lengths.sum()), self.word)
        self.lib.group_words(self.search, constant(self.lib, group), self._at("uint8_t", words))
        return Genomes(lengths, words)

    def scores(self, group: str, extras: int | None = None) -> NDArray[np.float64]:
        """Return a row for each individual: selection cost, fitness, size, and all the extras or so many."""
        width = self.width if extras is None else min(self.width, self.lib.EXTRAS + extras)
        rows = np.empty((self.count(group), 1 + width))
        self.lib.group_scores(self.search, constant(self.lib, group), width, self._at("double", rows))
        return rows

    def depths(self, group: str) -> NDArray[np.uint32]:
        depths = np.empty(self.count(group), np.uint32)
        self.lib.group_depths(self.search, constant(self.lib, group), self._at("uint32_t", depths))
        return depths

    def phenotypes(self, group: str, count: int | None = None) -> list[str | None]:
        return [None if part is None else part.decode() for part in self._map(group, count, as_text=True)]

    def derivations(self, group: str) -> list[NDArray[np.uint32] | None]:
        return [
            None if part is None else np.frombuffer(part, np.uint32) for part in self._map(group, None, as_text=False)
        ]

    def replace(self, group: str, genomes: Genomes, scores: NDArray[np.float64] | None = None) -> None:
        """Put genomes from outside in a group's place, after checking them."""
        lengths, words = np.ascontiguousarray(genomes.lengths, np.uint32), genomes.words
        same_bits = words.dtype == self.word.str.replace("u", "i")
        words = np.ascontiguousarray(words.view(self.word) if same_bits else words, self.word)
        if lengths.ndim != 1 or words.shape != (lengths.sum(),):
            raise DataError("The genotypes' lengths do not add up.")
        if scores is not None and scores.shape != (len(lengths), 1 + self.width):
            raise DataError("The scores do not fit the genotypes.")
        rows = self.ffi.NULL if scores is None else self._at("double", np.ascontiguousarray(scores, float))
        arrays = self._at("uint32_t", lengths), self._at("uint8_t", words), rows
        taken = self.lib.group_replace(self.search, constant(self.lib, group), len(lengths), *arrays)
        self._need(taken >= 0)
        if taken < len(lengths):
            raise DataError(
                f"Genotype {taken} has the wrong length or a value out of range for this grammar, "
                "or passes a limit such as max_depth or max_steps."
            )

    def memory(self, name: str) -> NDArray[np.uint64]:
        """Return the phenotypes "seen", or those "cached" with their scores, an entry to a row."""
        entries = np.empty(
            (self.lib.memory_count(self.search, constant(self.lib, name)), self._entry_width(name)), np.uint64
        )
        self.lib.memory_read(self.search, constant(self.lib, name), self._at("uint64_t", entries))
        return entries

    def remember(self, name: str, entries: NDArray[np.uint64]) -> None:
        if entries.shape[1:] != (self._entry_width(name),):
            raise DataError("The remembered phenotypes do not fit the problem.")
        pointer = self._at("uint64_t", np.ascontiguousarray(entries, np.uint64))
        self._need(self.lib.memory_write(self.search, constant(self.lib, name), pointer, len(entries)))

    def _map(self, group: str, count: int | None, as_text: bool) -> list[bytes | None]:
        lengths = np.empty(self.count(group) if count is None else min(count, self.count(group)), np.int64)
        pointer = self.lib.group_map(
            self.search, constant(self.lib, group), len(lengths), as_text, self._at("int64_t", lengths)
        )
        self._need(pointer)
        ends = np.maximum(lengths, 0).cumsum().tolist()
        data = self.ffi.buffer(pointer, ends[-1] if ends else 0)[:]
        return [data[end - size : end] if size >= 0 else None for end, size in zip(ends, lengths.tolist(), strict=True)]

    def _entry_width(self, name: str) -> int:
        return 1 if name == "seen" else 1 + self.width

    def _at(self, kind: str, array: NDArray[Any]) -> Any:
        return self.ffi.from_buffer(f"{kind}[]", array)

    def _need(self, allocated: object) -> None:
        if not allocated:
            raise MemoryError("There is not enough memory for the run.")
