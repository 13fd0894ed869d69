"""A run's folder: its checkpoint and its result. docs/long-runs.md describes the format."""

import json
import logging
import math
import os
import time
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from sgec.codegen.engine import Genomes
from sgec.errors import DataError
from sgec.evolution.result import Result
from sgec.evolution.search import Search
from sgec.files import FilePath
from sgec.signals import signals_held

FORMAT_VERSION = 1
CHECKPOINT, RESULT, HISTORY = "checkpoint.npz", "result.json", "history.csv"
DEFAULT_INTERVAL = 10.0  # seconds
COST_RATIO = 100  # by default, search at least this many times as long as the last save took

_GROUPS = ("members", "front", "unfinished")
_MEMORIES = ("seen", "cached")
_TALLY = (
    "rounds",
    "individuals",
    "evaluations",
    "invalid",
    "malformed",
    "timed_out",
    "crashed",
    "last_new",
    "last_improved",
    "last_restart",
)
_TALLY_REALS = ("population_best", "best", "seconds")

log = logging.getLogger("sgec")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a folder. The system releases the lock even after kill -9."""
    stack = ExitStack()
    try:
        with signals_held():  # or Ctrl-C could leave a notebook holding the lock
            try:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / "lock", timeout=0))
            except Timeout:
                raise DataError(
                    f"Another sgec process is using {folder}. Wait for it, or choose another folder."
                ) from None
            except OSError as error:
                raise DataError(f"Cannot use the folder {folder}: {error.strerror}.") from None
        yield
    finally:
        with signals_held():
            stack.close()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all. Ctrl-C waits, since writers such as zipfile do not survive it."""
    partial = path.with_name(path.name + ".partial")
    with signals_held():
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except OSError as error:
            raise DataError(f"Cannot write {path}: {error.strerror}. What was saved before is unharmed.") from None
        finally:
            partial.unlink(missing_ok=True)


def find_checkpoint(folder: FilePath) -> Path:
    path = Path(folder, CHECKPOINT)
    if not path.is_file():
        raise DataError(f"{path.parent} has no checkpoint. A run makes one if it is started with --out {path.parent}.")
    return path


def read_checkpoint(folder: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return the record of how the run was set up, and the arrays of its state."""
    path = find_checkpoint(folder)
    with reading(path), path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        run = json.loads(archive["run"].tobytes())
        if run["format"] > FORMAT_VERSION:
            raise DataError(
                f"{path} has format {run['format']}, but this sgec reads up to {FORMAT_VERSION}. Upgrade sgec."
            )
        return run, {name: archive[name] for name in archive.files}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report what goes wrong with a checkpoint's contents as damage."""
    try:
        yield
    except DataError:
        raise
    except (
        zipfile.BadZipFile,
        OSError,
        EOFError,
        ArithmeticError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise DataError(f"{path} is damaged, or is not a checkpoint: {type(error).__name__}: {error}") from None


@contextmanager
def _only_warning() -> Iterator[None]:
    """A save that fails at the end of a run must not cost the user the result itself."""
    try:
        yield
    except DataError as failure:
        log.warning("%s", failure)


class Checkpoints:
    """Saves one run in a folder that the caller has locked. `arrays` is the state of a run that is resumed."""

    def __init__(self, folder: Path, run: dict[str, Any], arrays: dict[str, NDArray[Any]] | None = None) -> None:
        self.folder, self.run, self.arrays = folder, run, arrays
        self.due = math.inf  # in seconds of search

    def restore(self, search: Search) -> str | None:
        """Load the stored state. If that run had ended and is not to go further, return why it ended."""
        if self.arrays is None:
            return None
        engine, arrays, stopped = search.engine, self.arrays, self.run["stopped"]
        with reading(self.folder / CHECKPOINT):
            for group in _GROUPS if stopped else _GROUPS[:2]:
                engine.replace(
                    group, Genomes(arrays[f"{group}_lengths"], arrays[f"{group}_words"]), arrays[f"{group}_scores"]
                )
            if engine.count("members") not in (
                0,
                1 if search.settings["search"] == "hill" else search.settings["population"],
            ):
                raise ValueError("the population has the wrong size")
            for name in _MEMORIES:
                engine.remember(name, arrays[name])
            engine.set_history(arrays["history"])
            for names, key in [(_TALLY, "counts"), (_TALLY_REALS, "reals")]:
                for name, value in zip(names, arrays[key].tolist(), strict=True):
                    setattr(engine.tally, name, value)
            if stopped:
                engine.tally.unfinished_individuals, engine.tally.unfinished_evaluations = arrays["unfinished"].tolist()
        arrays.clear()
        return stopped

    @signals_held()
    def begin(self, search: Search) -> None:
        if self.arrays is None:
            self.save(search)
        else:
            self._schedule(search, 0)
        for name in (RESULT, HISTORY):  # of a run that is being overwritten or taken further
            (self.folder / name).unlink(missing_ok=True)

    def save(self, search: Search, stopped: str | None = None) -> None:
        started, engine = time.perf_counter(), search.engine
        run = {**self.run, "format": FORMAT_VERSION, "stopped": stopped}
        arrays: dict[str, Any] = {
            "run": np.frombuffer(json.dumps(run).encode(), np.uint8),
            "counts": np.array([getattr(engine.tally, name) for name in _TALLY], np.uint64),
            "reals": np.array([getattr(engine.tally, name) for name in _TALLY_REALS]),
            "unfinished": np.array(
                [engine.tally.unfinished_individuals, engine.tally.unfinished_evaluations], np.uint64
            ),
            "history": engine.history(),
            **{name: engine.memory(name) for name in _MEMORIES},
        }
        for group in _GROUPS:
            genomes = engine.genomes(group)
            arrays |= {
                f"{group}_lengths": genomes.lengths,
                f"{group}_words": genomes.words,
                f"{group}_scores": engine.scores(group),
            }
        with replacing(self.folder / CHECKPOINT) as file:
            np.savez(file, **arrays)
        self._schedule(search, time.perf_counter() - started)

    @signals_held()
    def save_after(self, error: BaseException, search: Search) -> None:
        """Keep the work of a run that was interrupted or failed, if it stands between two generations."""
        if self.due < math.inf and not search.engine.tally.torn and not isinstance(error, DataError | MemoryError):
            with _only_warning():
                self.save(search)

    @signals_held()
    def save_end(self, search: Search, stopped: str) -> None:
        with _only_warning():
            self.save(search, stopped)
        self.due = math.inf

    @signals_held()
    def write_result(self, result: Result) -> None:
        with _only_warning():
            with replacing(self.folder / RESULT) as file:
                file.write(json.dumps(result.as_json(), indent=2).encode() + b"\n")
            with replacing(self.folder / HISTORY) as file:
                np.savetxt(
                    file, result.history, "%s", ",", header=",".join(result.history.dtype.names or ()), comments=""
                )

    def _schedule(self, search: Search, cost: float) -> None:
        chosen = self.run["checkpoint_every"]
        interval = max(DEFAULT_INTERVAL, COST_RATIO * cost) if chosen is None else chosen
        self.due = search.engine.tally.seconds + interval
