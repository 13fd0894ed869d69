"""Another tool's settings on their way to becoming sgec's options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgec.errors import SettingsError
from sgec.representations import REPRESENTATIONS, representation_named


@dataclass
class Translation:
    """Remembers which of the file's settings have been read, so that the rest can be listed."""

    file: Path
    written: Mapping[str, Any]
    defaults: Mapping[str, Any]
    options: dict[str, Any] = field(default_factory=dict)
    bundled: str | None = None
    fills_with_seeds: bool = False  # the first population is all copies of them
    notes: list[str] = field(default_factory=list)
    _read: set[str] = field(default_factory=set)

    def value(self, name: str) -> Any:
        self._read.add(name)
        return self.written.get(name, self.defaults.get(name))

    def copy(self, name: str, option: str, offset: int = 0) -> None:
        """Give an option a setting's number, if it has one."""
        value = self.value(name)
        if value is None:
            return
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise SettingsError(f"{self.file}: {name} must be a number, not {value!r}.")
        self.options[option] = value + offset

    def choose(self, name: str, meanings: Mapping[str, Mapping[str, Any]]) -> None:
        """Apply the options that an operator stands for. One that has no equivalent stays unread."""
        operator = str(self.value(name)).rpartition(".")[2]
        if operator in meanings:
            self.options.update(meanings[operator])
        else:
            self._read.discard(name)

    def unread(self) -> list[str]:
        """A setting that is switched off needs no equivalent."""
        return [
            f"{name} ({value})"
            for name, value in self.written.items()
            if name not in self._read and value is not None and value is not False
        ]

    def fit_to(self, given: Mapping[str, Any]) -> None:
        """Adjust the options to the user's own, which may make some meaningless."""
        used = representation_named(given.get("representation", self.options["representation"]))
        others = {option.name for name in REPRESENTATIONS for option in representation_named(name).options}
        for name in others - {option.name for option in used.options}:
            self.options.pop(name, None)
        if self.options.get("elites", 0) >= given.get("population", float("inf")):
            del self.options["elites"]
        if self.fills_with_seeds:
            self.options["seeds"] *= given.get("population", self.options["population"]) // len(self.options["seeds"])
        if given.keys() & {"max_time", "max_evaluations"} and "generations" not in given:
            self.notes.append(f"the run still ends after {self.options['generations']} generations, as the file says.")
