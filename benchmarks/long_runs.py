"""What checkpoints cost, how soon Ctrl-C is answered, and memory over 100,000 generations. About two minutes."""

import os
import signal
import tempfile
import threading
import time
from unittest import mock

import numpy as np

import sgec
from benchmarks.report import memory_used, seconds, show
from sgec.evolution.checkpoint import Checkpoints


def checkpoint_cost() -> None:
    """Time the saves themselves: two runs differ by more than 2% from noise alone."""
    saves, save = [], Checkpoints.save
    timed = mock.patch.object(Checkpoints, "save", lambda *arguments: saves.append(seconds(lambda: save(*arguments))))
    with tempfile.TemporaryDirectory() as folder, timed:
        total = seconds(lambda: sgec.run("pagie", max_time=45, seed=1, out=folder, stop_when_solved=False))
    share = sum(saves) / total
    show("checkpoints in a run of 45 s", f"{len(saves)} saves, {share:.2%} of the time", "under 2%", share < 0.02)


def interruption() -> None:
    x = np.random.default_rng(0).normal(size=(1_000_000, 2))
    problem, module = sgec.Regression(x, x[:, 0], names=["x", "y"]), sgec.compile("pagie")
    threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.perf_counter()
    try:
        sgec.evolve(module, problem, population=50_000, stop_when_solved=False)
    except sgec.Interrupted:
        delay = time.perf_counter() - start - 2
        show("Ctrl-C in a generation of minutes", f"answered in {delay:.2f} s", "under 1 s", delay < 1)


def memory() -> None:
    watch = "lambda progress: progress.generation in (30_000, 100_000) and peak()"
    early, late = memory_used(
        f"sgec.run('ant', population=100, generations=100_000, seed=1, stop_when_solved=False, callback={watch})"
    )
    show("peak memory at 30,000 and 100,000 generations", f"{early:.0f} and {late:.0f} MB", "flat", late < 1.1 * early)


if __name__ == "__main__":
    checkpoint_cost()
    interruption()
    memory()
