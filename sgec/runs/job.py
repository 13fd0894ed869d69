"""A run that is ready to start, and what it writes."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from sgec.errors import DataError, SettingsError
from sgec.evolution.functions import FUNCTION_SETTINGS
from sgec.evolution.loop import Callback, run_search
from sgec.evolution.plot import check_plot_path
from sgec.evolution.result import Result
from sgec.evolution.setup import Setup
from sgec.files import read_text
from sgec.options import Option, check_all, take

OUTPUT_OPTIONS = (
    Option("out", object, None, "A folder for checkpoints and the result."),
    Option("overwrite", bool, None, "Replace a run that is in the folder."),
    Option("checkpoint_every", float, None, "Seconds between checkpoints. Default: 10, or more if they are slow."),
    Option("plot", object, None, "Draw the fitness curve and the best program's behaviour in this file."),
)
FILE_OPTIONS = ("data", "test", "trail", "fitness", "domain", "examples", "helpers", "frame")


@dataclass(frozen=True)
class Job(Setup):
    """A run that has been checked and can start, here or in another process."""

    origin: dict[str, Any] = field(default_factory=dict)  # how to make the problem again

    def start(self, callback: Callback | None = None, **output: Any) -> Result:
        output = take_output(check_all(OUTPUT_OPTIONS, output))
        if "plot" in output:
            check_plot_path(output["plot"], output.get("out"))
        if "out" in output:
            result = self._start_in(Path(output["out"]), callback, output)
        else:
            result = run_search(self, callback)
        if "plot" in output:
            result.plot(output["plot"])
        return result

    def _start_in(self, folder: Path, callback: Callback | None, output: Mapping[str, Any]) -> Result:
        from sgec.evolution.checkpoint import CHECKPOINT, HISTORY, RESULT, Checkpoints, locked

        source = self.module.recipe.source
        from_file = os.path.isfile(source.file) and read_text(source.file) == source.text
        record = {
            "recipe": asdict(self.module.recipe),
            "grammar_path": os.path.abspath(source.file) if from_file else None,
            "problem": self.origin,
            "fingerprint": self.problem.fingerprint(),
            **storable_settings(self.settings),
            "searches": [plan.as_json() for plan in self.searches],
            "seeds": list(self.seeds),
            "guesses": list(self.guesses),
            "checkpoint_every": output.get("checkpoint_every"),
        }
        with locked(folder):
            if not output.get("overwrite") and any((folder / name).exists() for name in (CHECKPOINT, RESULT, HISTORY)):
                raise DataError(f"{folder} already holds a run. Use `sgec resume`, another folder, or --overwrite.")
            return run_search(self, callback, Checkpoints(folder, record))


def take_output(keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove the output options. Their paths are made absolute, since a fitness function may change the folder."""
    output = take(OUTPUT_OPTIONS, keywords)
    for name in output.keys() & {"out", "plot"}:
        if not isinstance(output[name], str | os.PathLike) or output[name] == "":
            raise SettingsError(f"{name} must be a path, not {output[name]!r}.")
        output[name] = Path(output[name]).absolute()
    idle = [name for name in ("overwrite", "checkpoint_every") if output.get(name, False) is not False]
    if idle and "out" not in output:
        raise SettingsError(f"{idle[0]} applies only with --out, the folder for checkpoints.")
    return output


def storable_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Split off the user's functions. Each is stored as FILE.py:FUNCTION and its hash, or else by its name alone."""
    from sgec.workers.script import Script

    functions: dict[str, dict[str, str | None]] = {}
    for name in settings.keys() & FUNCTION_SETTINGS:
        function = settings[name]
        if isinstance(function, Script):
            functions[name] = {"script": f"{function.path}:{function.name}", "identity": function.identity}
        else:
            functions[name] = {"script": None, "identity": getattr(function, "__name__", type(function).__name__)}
    return {"settings": {name: settings[name] for name in settings if name not in functions}, "functions": functions}


def _is_plain(name: str, value: Any) -> bool:
    if name in FILE_OPTIONS:
        return isinstance(value, str | os.PathLike)
    return all(isinstance(item, str | int | float) for item in (value if isinstance(value, list | tuple) else [value]))


def storable(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Split a problem's options into plain values, with paths made absolute, and the names of the rest."""
    plain: dict[str, Any] = {name: value for name, value in inputs.items() if _is_plain(name, value)}
    for name in plain.keys() & FILE_OPTIONS:
        if name != "domain" or os.path.isfile(plain[name]):
            plain[name] = os.path.abspath(plain[name])
    return {"options": plain, "unstored": sorted(inputs.keys() - plain.keys() - {"executor"})}
