"""A run's folder: its checkpoint and its result. docs/long-runs.md describes the format."""

import json
import logging
import math
import os
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from sgec.errors import DataError, SettingsError
from sgec.evolution.old_checkpoints import from_format_1
from sgec.evolution.rescoring import check_search
from sgec.evolution.result import Result
from sgec.evolution.run import Run
from sgec.files import FilePath
from sgec.signals import signals_held

FORMAT_VERSION = 2
CHECKPOINT, RESULT, HISTORY, MODEL = "checkpoint.npz", "result.json", "history.csv", "model.json"
DEFAULT_INTERVAL = 10.0  # seconds
COST_RATIO = 100  # by default, search at least this many times as long as the last save took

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
    if not isinstance(folder, str | os.PathLike):
        raise SettingsError(f"A run's folder is a path, not {folder!r}.")
    path = Path(folder, CHECKPOINT)
    if not path.is_file():
        raise DataError(f"{path.parent} has no checkpoint. A run makes one if it is started with --out {path.parent}.")
    return path


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """Return the record of how the run was set up. Its "parts" are the state, with the arrays in their places."""
    path = find_checkpoint(folder)
    with reading(path), path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        record = json.loads(archive["run"].tobytes())
        if record["format"] > FORMAT_VERSION:
            raise DataError(
                f"{path} has format {record['format']}, but this sgec reads up to {FORMAT_VERSION}. Upgrade sgec."
            )
        if record["format"] == 1:
            return from_format_1(record, archive)
        return record | {"parts": _with_arrays(record["parts"], archive)}


def _without_arrays(value: Any, path: str, arrays: dict[str, Any]) -> Any:
    """Move a state's arrays to `arrays`, each named by its path, and leave {"array": name} in their places."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if isinstance(value, dict):
        return {name: _without_arrays(item, f"{path}/{name}", arrays) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_arrays(item, f"{path}/{at}", arrays) for at, item in enumerate(value)]
    return value


def _with_arrays(value: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(value, list):
        return [_with_arrays(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array"}:
        return arrays[value["array"]]
    return {name: _with_arrays(item, arrays) for name, item in value.items()}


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
    """Saves one run in a folder that the caller has locked. The record of a run that is resumed has "parts"."""

    def __init__(self, folder: Path, record: dict[str, Any]) -> None:
        self.folder, self.record = folder, record
        self.is_new = "parts" not in record
        self.parts: dict[int, dict[str, Any]] = dict(enumerate(record.pop("parts", ())))
        self.index = 0  # of the part that is being searched
        self.is_open = False  # that part has begun, and has not ended
        self.due = math.inf  # on the monotonic clock

    def restore(self, index: int, run: Run) -> str | None:
        """Load a part's stored state. If it had ended and is not to go further, return why it ended."""
        self.index = index
        if index not in self.parts:
            return None
        state = self.parts[index]
        with reading(self.folder / CHECKPOINT):
            run.restore(state, finished=bool(state["stopped"]))
        for line in run.lines:
            check_search(line[0], f"the run in {self.folder}")
        return state["stopped"]

    @signals_held()
    def begin(self, run: Run) -> None:
        if self.due == math.inf:
            if self.is_new:
                self.save(run)
            else:
                self._schedule(0)
            for name in (RESULT, HISTORY, MODEL):  # of a run that is being overwritten or taken further
                (self.folder / name).unlink(missing_ok=True)
        self.parts.pop(self.index, None)
        self.is_open = True

    def save(self, run: Run) -> None:
        started = time.monotonic()
        self._write(self.parts | {self.index: {"stopped": None, **run.state()}})
        self._schedule(time.monotonic() - started)

    @signals_held()
    def save_after(self, error: BaseException, run: Run) -> None:
        """Keep the work of a run that was interrupted or failed, if each search is between generations."""
        if isinstance(error, DataError | MemoryError):
            return
        with _only_warning():
            if self.is_open and run.is_between_steps:
                self.save(run)
            elif not self.is_open and self.due < math.inf:
                self._write(self.parts)

    @signals_held()
    def save_end(self, run: Run, stopped: str, is_last: bool) -> None:
        """A part before the last is written with the next save, and without the memory of its past phenotypes."""
        self.parts[self.index] = {"stopped": stopped, **run.state(memories=is_last)}
        self.is_open = False
        if is_last:
            with _only_warning():
                self._write(self.parts)
            self.due = math.inf

    @signals_held()
    def write_result(self, result: Result) -> None:
        with _only_warning():
            with replacing(self.folder / RESULT) as file:
                file.write(json.dumps(result.as_json(), indent=2).encode() + b"\n")
            if result.model:
                with replacing(self.folder / MODEL) as file:
                    file.write(json.dumps(result.model.as_json(), indent=1).encode() + b"\n")
            with replacing(self.folder / HISTORY) as file:
                np.savetxt(
                    file, result.history, "%s", ",", header=",".join(result.history.dtype.names or ()), comments=""
                )

    def _write(self, parts: Mapping[int, dict[str, Any]]) -> None:
        arrays: dict[str, Any] = {}
        states = _without_arrays([parts[index] for index in sorted(parts)], "parts", arrays)
        record = {**self.record, "format": FORMAT_VERSION, "parts": states}
        with replacing(self.folder / CHECKPOINT) as file:
            np.savez(file, run=np.frombuffer(json.dumps(record).encode(), np.uint8), **arrays)

    def _schedule(self, cost: float) -> None:
        chosen = self.record["checkpoint_every"]
        self.due = time.monotonic() + (max(DEFAULT_INTERVAL, COST_RATIO * cost) if chosen is None else chosen)
