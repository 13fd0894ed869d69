"""Scoring a generation's programs in other processes."""

import logging
import math
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import Any

from sgec.workers.calls import Fault
from sgec.workers.pieces import SLICE, Scoring, score_piece
from sgec.workers.placement import Placement
from sgec.workers.pool import Pool, result_of

POLL_SECONDS = 0.05
SHORTEST_PIECE = 0.005  # seconds; less work than this is not worth a message
BATCHES_PER_THREAD = 4  # on a cluster, which grows only while tasks are waiting
LATE_FACTOR = 4  # times as long as a piece should take

log = logging.getLogger("sgec")


class ParallelScorer:
    """Its processes start with the first batch."""

    def __init__(
        self, function: Callable[[Any], Any], batch: bool, place: Placement, names: Collection[str] = ()
    ) -> None:
        self._names = names
        self._scoring, self._place = Scoring(function, batch, place.time_limit), place
        self._pool: Pool | None = None
        self._cost: float | None = None  # seconds for a program, as last measured

    def score(self, phenotypes: list[str], results: list[Any], stopped: Callable[[], bool]) -> None:
        """Append each phenotype's result, in order, until they are all done or the run is stopped."""
        place, scoring = self._place, self._scoring
        if self._pool is None:
            self._pool = Pool(scoring, place, self._names)
        started, size = time.monotonic(), self._pool.size()
        try:
            pieces = self._pieces(phenotypes, size * BATCHES_PER_THREAD if self._pool.elastic else size)
            futures = [self._pool.submit(score_piece, piece, scoring.batch, scoring.limit) for piece in pieces]
            for at, future in enumerate(futures):
                awaited = time.monotonic()
                while not future.done():
                    if stopped():
                        self._name_if_late(pieces[at], time.monotonic() - awaited)
                        results += _finished(pieces[at:], futures[at:])
                        return
                    wait([future], POLL_SECONDS)
                results += result_of(future)
        finally:
            self._pool.cancel()
        self._cost = (time.monotonic() - started) * min(size, len(pieces)) / len(phenotypes)

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._pool = None

    def _name_if_late(self, piece: list[str], seconds: float) -> None:
        if seconds > LATE_FACTOR * max(POLL_SECONDS, len(piece) * (self._cost or 0)):
            which = "this program" if len(piece) == 1 else f"one of {len(piece)} programs, which start with"
            log.warning("The run has stopped, and a worker was still working on %s:\n%s", which, piece[0])

    def _pieces(self, phenotypes: list[str], workers: int) -> list[list[str]]:
        """Batches are equal. Other pieces shrink towards the end, so that the workers finish together."""
        pieces, start, cost, limit = [], 0, self._cost, self._scoring.limit
        while left := len(phenotypes) - start:
            if self._scoring.batch:
                count = math.ceil(len(phenotypes) / workers)
                if limit and cost:  # a batch that passes the limit is work thrown away
                    count = min(count, math.ceil(limit / (2 * cost)))
            else:
                count = int(max(1, SHORTEST_PIECE / cost, min(left / (2 * workers), SLICE / cost))) if cost else 1
            pieces.append(phenotypes[start : start + count])
            start += len(pieces[-1])
        return pieces


def _finished(pieces: list[list[str]], futures: list[Future[Any]]) -> list[Any]:
    """Return the results that have come in, which may hold the best so far."""
    results: list[Any] = []
    for piece, future in zip(pieces, futures, strict=True):
        has_results = future.done() and not future.cancelled() and not future.exception()
        results += future.result() if has_results else [Fault.UNSCORED] * len(piece)
    return results
