"""An experiment's folder: what was asked for, and a journal of the finished runs."""

import json
import os
import platform
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sgec import __version__
from sgec.errors import DataError
from sgec.evolution.checkpoint import replacing
from sgec.experiments.definition import PLOTS, SECTIONS, Definition
from sgec.experiments.parts import Part, Record, Runs, describe
from sgec.experiments.tables import TABLES

FORMAT_VERSION = 1
MANIFEST, JOURNAL, SUMMARY = "experiment.json", "journal.jsonl", "summary.md"
SYNC_SECONDS = 1.0  # the most work that a power cut can lose

Records = dict[tuple[str, int], Record]  # by part and seed

_WAYS_OUT = "Use another folder (--out), or discard the stored results (--overwrite)."


class Store:
    """The caller has locked the folder."""

    def __init__(self, folder: Path, definition: Definition, parts: Mapping[str, Part], overwrite: bool) -> None:
        self.folder = folder
        self.records: Records = {}
        self._synced = time.monotonic()
        outputs = _outputs({case.table for case in definition.cases}, definition.plot_format)
        manifest = json.loads(json.dumps(_manifest(definition, parts)))
        if overwrite:
            for name in [JOURNAL, *self._earlier_outputs()]:
                (folder / name).unlink(missing_ok=True)
        elif (folder / MANIFEST).exists():
            self._load(manifest)
            self._check_scores(parts)
        elif taken := [name for name in [JOURNAL, *outputs] if (folder / name).exists()]:
            raise DataError(f"{folder} has a {taken[0]} that is not from this experiment. {_WAYS_OUT}")
        with replacing(folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1).encode() + b"\n")

    def add(self, record: Record) -> None:
        try:
            with (self.folder / JOURNAL).open("ab") as file:
                file.write(json.dumps(record).encode() + b"\n")
                if time.monotonic() > self._synced + SYNC_SECONDS:
                    file.flush()
                    os.fsync(file.fileno())
                    self._synced = time.monotonic()
        except OSError as error:
            raise DataError(f"Cannot write {self.folder / JOURNAL}: {error.strerror}. Earlier runs are safe.") from None

    def _read_manifest(self) -> dict[str, Any]:
        with _reading(self.folder / MANIFEST):
            stored = json.loads((self.folder / MANIFEST).read_bytes())
            if stored["format"] > FORMAT_VERSION:
                raise DataError(
                    f"{self.folder} has format {stored['format']}, but this sgec reads up to {FORMAT_VERSION}. "
                    "Upgrade sgec."
                )
            return stored

    def _earlier_outputs(self) -> list[str]:
        try:
            earlier = self._read_manifest()["definition"]
            names = _outputs(earlier.get("analyses", ()), earlier.get("plot_format", "png"))
        except (DataError, KeyError, FileNotFoundError):
            return []
        return [name for name in names if os.sep not in name]

    def _load(self, manifest: Mapping[str, Any]) -> None:
        stored, path, whole = self._read_manifest(), self.folder / JOURNAL, 0
        if not path.exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n"):
                    with _reading(f"{path}:{number}"):
                        record = json.loads(line)
                        if "rows" not in record and len(set(map(len, record["history"].values()))) != 1:
                            raise ValueError("the history's columns differ in length")
                        self.records[record["part"], record["seed"]] = record
                    whole += len(line)
        wanted = manifest["parts"]
        seeds = {name: set(part["seeds"]) for name, part in wanted.items()}
        for name in dict.fromkeys(name for name, _ in self.records if name in wanted):
            is_finished = all((name, seed) in self.records for seed in seeds[name])
            with _reading(self.folder / MANIFEST):
                old, new = stored["parts"][name]["identity"], wanted[name]["identity"]
                # Where only sgec's defaults differ, nothing is mixed as long as no run is added.
                if is_finished and _asks_the_same(stored["definition"], manifest["definition"]):
                    changes = _changes(old, new, wanted[name]["given"])
                    wanted[name]["identity"] = old
                else:
                    changes = _changes(old, new, [*old, *wanted[name]["given"]])
            if changes:
                raise DataError(f"{self.folder} holds results for {name}, and since then {changes}. {_WAYS_OUT}")
        for name, seed in self.records:
            if seed not in seeds.get(name, ()):
                what = f"seed {seed} of {name}" if name in seeds else name
                raise DataError(f"{self.folder} holds results for {what}, which this experiment lacks. {_WAYS_OUT}")
        os.truncate(path, whole)

    def _check_scores(self, parts: Mapping[str, Part]) -> None:
        """A fitness function may read files that nothing here knows of."""
        for name, part in parts.items():
            runs = [self.records[name, seed] for seed in part.seeds if (name, seed) in self.records]
            if isinstance(part, Runs) and runs:
                try:
                    part.check([record["run"] for record in runs], f"the experiment in {self.folder}")
                except DataError as error:
                    raise DataError(f"{name}: {error} {_WAYS_OUT}") from None


def _manifest(definition: Definition, parts: Mapping[str, Part]) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "versions": {
            "sgec": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in ("numpy", "scipy")},
            "platform": platform.platform(),
        },
        "definition": describe(definition.content),
        "parts": {
            name: {"identity": part.identity, "given": list(part.given), "seeds": list(part.seeds)}
            for name, part in parts.items()
        },
    }


def _outputs(analyses: Collection[str], plot_format: str) -> list[str]:
    tables = [f"{name}.csv" for name in (*TABLES, *analyses)]
    return [SUMMARY, *tables, *(f"{name}.{plot_format}" for name in (*PLOTS, *analyses))]


def _asks_the_same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    return all(old.get(section) == new.get(section) for section in SECTIONS)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], names: Iterable[str]) -> str:
    found = []
    for name in dict.fromkeys(names):
        if (before := json.dumps(old.get(name))) != (after := json.dumps(new.get(name))):
            found.append(f"{name} has changed" + (f" from {before} to {after}" if len(before + after) < 60 else ""))
    return ", ".join(found[:3])


@contextmanager
def _reading(place: object) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{place} is damaged: {type(error).__name__}: {error}. {_WAYS_OUT}") from None
